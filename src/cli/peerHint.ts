import { FLAG_SETTINGS, type Imported } from '../core/settings/peerSettings';
import { findPeerFiles } from '../platform/findPeerFiles';
import { readPeerFile } from '../platform/peerFiles';
import { quoteForShell } from '../platform/processes/shell';
import { say } from './output';

/** Says that another tool's file is not read, and how to get the same effect. */
export function mentionPeerFiles(cwd: string): void {
  for (const file of findPeerFiles([cwd])) {
    const imported = readPeerFile(file);
    const flags = imported.ok ? flagsFor(imported.value) : '';
    const instead = flags ? `, or pass: ${flags}` : '.';
    say(
      `${file} is not read: settings are the only configuration. Run "Claude Auto: Import Settings" in VS Code${instead}`,
    );
  }
}

function flagsFor({ settings }: Imported): string {
  const own = Object.entries(FLAG_SETTINGS).flatMap(([name, key]) => {
    const value = key && settings[key];
    return typeof value === 'string' ? [`--${name}`, value] : [];
  });
  const claudeArgs =
    Array.isArray(settings.claudeArgs) && settings.claudeArgs.length > 0
      ? ['--', ...settings.claudeArgs.map(String)]
      : [];
  return [...own, ...claudeArgs].map(quoteForShell).join(' ');
}
