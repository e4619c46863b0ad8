// The bulk of the extension, in a bundle of its own that `Standby` loads on first need.
import { chooseRuntime } from '../platform/runtime/hostRuntime';
import { refreshPlugin } from '../sessions/link/install';
import type { Basics, TreeSlot } from './basics';
import { commandsOf, keepPaletteCurrent } from './commands';
import { Notifications } from './notifications/notifications';
import { applyQueueEdits } from './queue/editQueue';
import { ReportPages } from './report/reportPages';
import { Hosts } from './sessions/hosts';
import { Sessions } from './sessions/sessions';
import { provideTerminalProfile } from './sessions/startCommands';
import { offerImport } from './settings/importSettings';
import { EditorSettings } from './settings/settings';
import { provideSetupPage } from './setup/checkSetup';
import { isProtecting, noteProtection } from './setup/protectOffer';
import type { Awake } from './standby';
import { StatusBar } from './status/statusBar';
import { linkRelativePaths } from './terminal/terminalLinks';
import { SessionsView } from './view/sessionsView';

export function start({ context, dist, log, written }: Basics, slot: TreeSlot, earlier: readonly string[]): Awake {
  const settings = new EditorSettings(written, log);
  const hosts = new Hosts(dist, settings, log);
  const sessions = new Sessions({ hosts, settings, log });
  const notifications = new Notifications(sessions, settings, context);
  const tree = new SessionsView(sessions, slot);
  const workbench = { context, sessions, settings, hosts, log };
  const reports = new ReportPages(workbench);
  context.subscriptions.push(
    settings,
    sessions,
    notifications,
    tree,
    reports,
    new StatusBar(sessions),
    keepPaletteCurrent(sessions),
    applyQueueEdits(sessions),
    linkRelativePaths(sessions),
    sessions.onDidScan(noteProtection),
    provideSetupPage(),
  );

  void sessions.bringBack(earlier).then((returned) => notifications.welcomeBack(returned));
  void offerImport(context);
  // An installed plugin follows our updates.
  if (isProtecting()) void chooseRuntime(dist).then(() => refreshPlugin(dist));
  return {
    commands: commandsOf(workbench, reports, tree),
    tree,
    provideTerminalProfile: () => provideTerminalProfile(workbench),
    reportBadSettings: () => settings.reportSoon(),
  };
}
