import * as vscode from 'vscode';
import { registerCommands } from './editor/commands';
import { offerImport } from './editor/importSettings';
import { Launcher } from './editor/launcher';
import { Notifications } from './editor/notifications';
import { Sessions } from './editor/sessions';
import { SessionsView } from './editor/sessionsView';
import { Settings } from './editor/settings';
import { ShellCommand } from './editor/shellCommand';
import { StatusBar } from './editor/statusBar';

/** What can wait does not hold up activation. */
const SETTLE_MS = 100;

export function activate(context: vscode.ExtensionContext): void {
  const dist = context.asAbsolutePath('dist');
  const log = vscode.window.createOutputChannel('Claude Auto', { log: true });
  const settings = new Settings(context.workspaceState, log);
  const launcher = new Launcher(dist, settings, log);
  const sessions = new Sessions({ launcher, settings, log });
  const notifications = new Notifications(sessions, settings, context);
  const shellCommand = new ShellCommand(dist, settings, context, log);
  const later = setTimeout(() => {
    shellCommand.install();
    void sessions.bringBack().then((returned) => notifications.welcomeBack(returned));
    void offerImport(context);
  }, SETTLE_MS);

  context.subscriptions.push(
    new vscode.Disposable(() => clearTimeout(later)),
    log,
    settings,
    sessions,
    notifications,
    shellCommand,
    new StatusBar(sessions),
    new SessionsView(sessions),
    registerCommands({ sessions, settings, launcher, log }),
  );
}
