import { spawnSync } from 'node:child_process';
import os from 'node:os';

export type Environment = Record<string, string | undefined>;

/** Windows ignores the case of a variable's name, but a copy of its environment does not. */
export const variableIn = (env: Environment, name: string): string | undefined =>
  env[name] ?? Object.entries(env).find(([key]) => key.toUpperCase() === name)?.[1];

/** The home folder as programs find it. Git Bash and others may set a HOME on Windows that they do not use. */
export const homeOf = (env: Environment, platform: string = process.platform): string =>
  (platform === 'win32' ? variableIn(env, 'USERPROFILE') : env.HOME) || os.homedir();

/** Names the file in which the editor leaves a window's settings for the `claude-auto` command. */
export const SETTINGS_VARIABLE = 'CLAUDE_AUTO_WORKSPACE_SETTINGS';
/** The file beside it that holds the user's own. */
export const USER_SETTINGS = 'user.json';

let nameOfMac: string | undefined;

/** Tells this machine from others that share the home folder. */
export function machineName(): string {
  if (process.platform !== 'darwin') return os.hostname();
  const query = ['-rd1', '-c', 'IOPlatformExpertDevice'];
  nameOfMac ??= macNameIn(spawnSync('/usr/sbin/ioreg', query, { encoding: 'utf8', timeout: 3000 }).stdout ?? '');
  return nameOfMac ?? os.hostname();
}

/** A Mac takes its host name from the network that it is on, so it is named after its hardware. */
export function macNameIn(registry: string): string | undefined {
  const id = /"IOPlatformUUID" = "([\dA-F]{8})/.exec(registry)?.[1];
  return id && `Mac-${id}`;
}
