import { hasPendingWork } from '../core/recovery/state';
import type { Result } from '../core/result';
import { installLoginItem, uninstallLoginItem } from '../platform/install/loginItem';
import { installPlugin, pluginFolder, uninstallPlugin } from '../sessions/link/install';
import { outcomeOfInstall, tryPlugin } from '../sessions/link/trial';
import { MODES } from '../sessions/modes';
import { readRecords } from '../sessions/store';
import type { Invocation } from './invocation';
import { EXIT, print, refuse } from './output';
import { labelOf } from './session/choose';

function installed(result: Result<string>): number {
  if (!result.ok) return refuse(result.problem, EXIT.failed);
  print(result.value);
  return 0;
}

function removed(result: Result<boolean>, words: string, ifAbsent: string): number {
  if (!result.ok) return refuse(result.problem, EXIT.failed);
  if (!result.value) return refuse(ifAbsent, EXIT.failed);
  print(words);
  return 0;
}

async function protectAllSessions({ dist, env, policy }: Invocation): Promise<number> {
  print(
    [
      `This writes Claude Auto's plugin to ${pluginFolder(env)}, and changes nothing else of Claude's.`,
      'The chat panel, plain "claude" and --bg are then resumed after a limit or an error.',
      'A conversation that waits to be resumed goes on after its window closes, unless you cancel that.',
    ].join('\n'),
  );
  const written = installPlugin(dist, env);
  if (!written.ok) return refuse(written.problem, EXIT.failed);
  const trial = await tryPlugin(policy.claudePath, env);
  const outcome = `${outcomeOfInstall(trial)} --uninstall-plugin removes the plugin.`;
  if (trial.type === 'fails') return refuse(outcome, EXIT.failed);
  print(outcome);
  return 0;
}

function stopProtecting({ env }: Invocation): number {
  const stranded = readRecords().records.filter(
    ({ mode, recovery, working }) => !MODES[mode].ownsClaude && hasPendingWork(recovery, working),
  );
  return removed(
    uninstallPlugin(env),
    [
      `Removed the plugin from ${pluginFolder(env)}. Only sessions that Claude Auto starts are protected now.`,
      ...stranded.map((record) => `${labelOf(record)} has work pending, which goes on only once you close its window.`),
    ].join('\n'),
    `The plugin is not installed in ${pluginFolder(env)}.`,
  );
}

/** The flags that change this user's setup, and run no `claude`. */
export const SETUP_FLAGS = new Map<string, (invocation: Invocation) => number | Promise<number>>([
  ['--install-plugin', protectAllSessions],
  ['--uninstall-plugin', stopProtecting],
  ['--install-login-item', ({ dist, env }) => installed(installLoginItem(dist, env))],
  [
    '--uninstall-login-item',
    ({ env }) =>
      removed(
        uninstallLoginItem(env),
        'Removed the login item. Sessions no longer come back at login.',
        'There is no login item.',
      ),
  ],
]);
