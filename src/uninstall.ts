// The editor runs this once the extension has been uninstalled. The sessions' records and logs stay.
import fs from 'node:fs';
import { messageOf } from './core/result';
import { uninstallLoginItem } from './platform/install/loginItem';
import { notedFolders } from './platform/install/ourFiles';
import { uninstallShellCommand } from './platform/install/shellCommand';
import { statePath } from './platform/stateFolder';
import { uninstallPluginEverywhere } from './sessions/link/install';

function complain(problem: string): void {
  console.error(problem);
  process.exitCode = 1;
}

const inherited = process.env;
for (const folders of [{}, ...notedFolders(__dirname)]) {
  process.env = { ...inherited, ...folders };
  for (const remove of [uninstallLoginItem, uninstallShellCommand]) {
    const removed = remove();
    if (!removed.ok) complain(removed.problem);
  }
  try {
    uninstallPluginEverywhere();
    // The command would go on following settings that nothing can change any more.
    fs.rmSync(statePath('workspaces'), { recursive: true, force: true });
  } catch (error) {
    complain(`The plugin or the stored settings could not be removed: ${messageOf(error)}`);
  }
}
