import path from 'node:path';
import { messageOf } from '../../core/result';
import { installLauncher } from '../../platform/install/launcher';
import { noteFolders } from '../../platform/install/ourFiles';
import { chooseRuntime } from '../../platform/runtime/hostRuntime';
import { statePath } from '../../platform/stateFolder';
import type { Basics } from '../basics';

/** Puts `claude-auto` on the PATH of integrated terminals. */
export class ShellCommand {
  constructor(private readonly basics: Basics) {
    const variables = basics.context.environmentVariableCollection;
    variables.description = 'Adds the claude-auto command';
    // A login shell may set PATH anew, and shell integration runs after that.
    variables.append('PATH', `${path.delimiter}${statePath('bin')}`, {
      applyAtProcessCreation: true,
      applyAtShellIntegration: true,
    });
  }

  install(): void {
    const { dist, log } = this.basics;
    chooseRuntime(dist)
      .then(() => {
        installLauncher(dist);
        noteFolders(dist, process.env);
      })
      .catch((error: unknown) => log.error(`The claude-auto command could not be set up: ${messageOf(error)}`));
  }
}
