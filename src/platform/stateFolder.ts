import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Environment } from './environment';
import { namesIn } from './files';

export function stateHome(
  env: Environment = process.env,
  platform: string = process.platform,
  home: string = os.homedir(),
): string {
  const paths = platform === 'win32' ? path.win32 : path.posix;
  if (env.CLAUDE_AUTO_HOME) return paths.resolve(env.CLAUDE_AUTO_HOME);
  if (platform === 'win32') return paths.join(env.LOCALAPPDATA ?? paths.join(home, 'AppData', 'Local'), 'claude-auto');
  if (platform === 'darwin') return paths.join(home, 'Library', 'Application Support', 'claude-auto');
  return paths.join(env.XDG_STATE_HOME || paths.join(home, '.local', 'state'), 'claude-auto');
}

type Area =
  | 'sessions'
  | 'edits'
  | 'sockets'
  | 'locks'
  | 'logs'
  | 'results'
  | 'launches'
  | 'runtime'
  | 'bin'
  | 'system'
  | 'workspaces'
  | 'prompts'
  | 'links'
  | 'leases'
  | 'quota';

export const statePath = (area: Area, name = ''): string => path.join(stateHome(), area, name);

/** Why the state folder must not be used. Another user could read the prompts there, or plant a session. */
export function stateHomeProblem(): string | undefined {
  const owner = fs.statSync(stateHome(), { throwIfNoEntry: false })?.uid;
  if (owner === undefined || owner === (process.getuid?.() ?? owner)) return undefined;
  return `The state folder ${stateHome()} belongs to another user (uid ${owner}). Set CLAUDE_AUTO_HOME to a folder of your own.`;
}

/** As `statePath`, having made the owner-only folder. */
export function writablePath(area: Area, name = ''): string {
  const problem = stateHomeProblem();
  if (problem) throw new Error(problem);
  fs.mkdirSync(statePath(area), { recursive: true, mode: 0o700 });
  return statePath(area, name);
}

export const logPath = (id: string): string => statePath('logs', `${id}.log`);
export const resultPath = (id: string): string => statePath('results', `${id}.md`);

/** Tells an installed plugin how to start a host. Plugins that are loaded already know it by this name. */
export const hostCommandPath = (): string => statePath('links', 'launcher.json');

export function recordIds(): string[] {
  if (stateHomeProblem()) return [];
  return namesIn(statePath('sessions')).flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);
}

/** macOS allows 104 bytes, the last of them a NUL. */
export const LONGEST_SOCKET_PATH = 103;

export function socketAddress(name: string, platform: string, home: string, uid: number): string {
  if (platform === 'win32') return `\\\\.\\pipe\\claude-auto-${name}`;
  const preferred = path.posix.join(home, 'sockets', `${name}.sock`);
  return Buffer.byteLength(preferred) <= LONGEST_SOCKET_PATH ? preferred : `/tmp/claude-auto-${uid}/${name}.sock`;
}

/** An address to listen on, in a folder that only this user can enter. */
export function prepareSocket(name: string): string {
  const uid = process.getuid?.() ?? 0;
  const address = socketAddress(name, process.platform, stateHome(), uid);
  if (process.platform === 'win32') return address;
  const folder = path.dirname(address);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = fs.lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== uid) throw new Error(`${folder} belongs to another user`);
  fs.chmodSync(folder, 0o700);
  return address;
}

export function removeSocket(address: string): void {
  // A named pipe goes by itself.
  if (!address.startsWith('\\\\.\\pipe')) fs.rmSync(address, { force: true });
}
