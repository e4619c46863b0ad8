// The bulk of the extension, in a bundle of its own that `Standby` loads on first need.
import { commandsOf, keepPaletteCurrent } from './commands';
import { offerImport } from './importSettings';
import { Launcher } from './launcher';
import { Notifications } from './notifications';
import { Sessions } from './sessions';
import { SessionsView } from './sessionsView';
import { Settings } from './settings';
import type { Awake, Basics, TreeSlot } from './standby';
import { provideTerminalProfile } from './startCommands';
import { StatusBar } from './statusBar';
import { linkRelativePaths } from './terminalLinks';

export function start({ context, dist, log, written }: Basics, slot: TreeSlot): Awake {
  const settings = new Settings(written, log);
  const launcher = new Launcher(dist, settings, log);
  const sessions = new Sessions({ launcher, settings, log });
  const notifications = new Notifications(sessions, settings, context);
  const tree = new SessionsView(sessions, slot);
  const workbench = { sessions, settings, launcher, log };
  context.subscriptions.push(
    settings,
    sessions,
    notifications,
    tree,
    new StatusBar(sessions),
    keepPaletteCurrent(sessions),
    linkRelativePaths(sessions),
  );

  void sessions.bringBack().then((returned) => notifications.welcomeBack(returned));
  void offerImport(context);
  return {
    commands: commandsOf(workbench),
    tree,
    provideTerminalProfile: () => provideTerminalProfile(workbench),
    reportBadSettings: () => settings.reportSoon(),
  };
}
