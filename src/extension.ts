import path from 'node:path';
import * as vscode from 'vscode';
import { messageOf } from './core/result';
import { WrittenSettings } from './editor/settings/writtenSettings';
import { offerProtection } from './editor/setup/protectOffer';
import { Standby } from './editor/standby';
import { installLauncher } from './platform/install/launcher';
import { noteFolders } from './platform/install/ourFiles';
import { chooseRuntime } from './platform/runtime/hostRuntime';
import { statePath } from './platform/stateFolder';

/** What touches the disk does not hold up activation. */
const SETTLE_MS = 100;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('Claude Auto', { log: true });
  const written = new WrittenSettings(context, log);
  const dist = context.asAbsolutePath('dist');
  const standby = new Standby({ context, dist, log, written }, () => import('./editor/main'));
  const variables = context.environmentVariableCollection;
  variables.description = 'Adds the claude-auto command';
  // A login shell may set PATH anew, and shell integration runs after that.
  const when = { applyAtProcessCreation: true, applyAtShellIntegration: true };
  variables.append('PATH', `${path.delimiter}${statePath('bin')}`, when);
  const later = setTimeout(() => {
    chooseRuntime(dist)
      .then(() => {
        installLauncher(dist);
        noteFolders(dist, process.env);
      })
      .catch((error: unknown) => log.error(`The claude-auto command could not be set up: ${messageOf(error)}`));
    written.store();
    standby.lookForWork();
    void offerProtection(context);
  }, SETTLE_MS);
  context.subscriptions.push(new vscode.Disposable(() => clearTimeout(later)), log, written, standby);
}
