import type { Result } from '../core/result';
import { installLoginItem, uninstallLoginItem } from '../platform/install/loginItem';
import { installPlugin, pluginFolder } from '../sessions/link/install';
import { outcomeOfInstall, tryPlugin } from '../sessions/link/trial';
import { stopProtecting } from '../sessions/link/unprotect';
import type { Invocation } from './invocation';
import { print, refuse } from './output';

function installed(result: Result<string>): number {
  if (!result.ok) return refuse(result.problem);
  print(result.value);
  return 0;
}

function removed(result: Result<boolean>, words: string, ifAbsent: string): number {
  if (!result.ok) return refuse(result.problem);
  if (!result.value) return refuse(ifAbsent);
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
  if (!written.ok) return refuse(written.problem);
  const trial = await tryPlugin(policy.claudePath, env);
  const outcome = `${outcomeOfInstall(trial)} --uninstall-plugin removes the plugin.`;
  if (trial.type === 'fails') return refuse(outcome);
  print(outcome);
  return 0;
}

async function removePlugin({ env }: Invocation): Promise<number> {
  const said = await stopProtecting(env);
  if (!said.ok) return refuse(said.problem);
  if (!said.value) return refuse(`The plugin is not installed in ${pluginFolder(env)}.`);
  print(said.value);
  return 0;
}

/** The flags that change this user's setup, and run no `claude`. */
export const SETUP_FLAGS = new Map<string, (invocation: Invocation) => number | Promise<number>>([
  ['--install-plugin', protectAllSessions],
  ['--uninstall-plugin', removePlugin],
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
