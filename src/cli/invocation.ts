import type { Policy, RawSettings } from '../core/policy';
import type { Options } from './options';

/** What one run of the command works from. */
export interface Invocation extends Options {
  /** The folder of the bundles. */
  dist: string;
  env: Record<string, string>;
  /** The workspace's settings, without the flags. */
  settings: RawSettings;
  policy: Policy;
}
