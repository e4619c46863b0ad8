// Chooses what runs the hosts, for `chooseRuntime`.
import { hostRuntime } from './platform/runtime/hostRuntime';

hostRuntime();
