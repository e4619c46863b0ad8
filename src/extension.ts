import * as vscode from 'vscode';
import { ShellCommand } from './editor/setup/shellCommand';
import { offerProtection } from './editor/setup/protectOffer';
import { Standby } from './editor/standby';
import { WrittenSettings } from './editor/settings/writtenSettings';

/** What touches the disk does not hold up activation. */
const SETTLE_MS = 100;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('Claude Auto', { log: true });
  const written = new WrittenSettings(context, log);
  const basics = { context, dist: context.asAbsolutePath('dist'), log, written };
  const standby = new Standby(basics, () => import('./editor/main'));
  const shellCommand = new ShellCommand(basics);
  const later = setTimeout(() => {
    shellCommand.install();
    written.store();
    standby.lookForWork();
    void offerProtection(context);
  }, SETTLE_MS);
  context.subscriptions.push(new vscode.Disposable(() => clearTimeout(later)), log, written, standby);
}
