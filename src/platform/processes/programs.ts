import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import which from 'which';
import { variableIn, type Environment } from '../environment';

/** What Windows can start. Its PATHEXT also names scripts, such as `.js`, which it would hand to another program. */
const PROGRAM_ENDINGS = '.EXE;.COM;.CMD;.BAT';

/** The folders on the PATH. A relative one would be a project's, and is left out. */
export const foldersOnPath = (env: Environment): string[] =>
  (variableIn(env, 'PATH') ?? '')
    .split(path.delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, '$1'))
    .filter((folder) => path.isAbsolute(folder));

/** The programs of this name in these folders, or at this path. Unlike Windows, it never tries the current folder. */
export function findPrograms(name: string, folders: readonly string[]): string[] {
  const files = path.basename(name) === name ? folders.map((folder) => path.join(folder, name)) : [path.resolve(name)];
  const pathExt = PROGRAM_ENDINGS.toLowerCase();
  return [...new Set(files.flatMap((file) => which.sync(file, { pathExt, all: true, nothrow: true }) ?? []))];
}

/** A program that comes with Windows, by a name that a project's file of the same name cannot answer to. */
export const windowsProgram = (name: string, env: Environment = process.env): string =>
  findPrograms(name, foldersOnPath(env))[0] ??
  path.win32.join(
    variableIn(env, 'SYSTEMROOT') ?? 'C:\\Windows',
    'System32',
    name === 'powershell.exe' ? 'WindowsPowerShell\\v1.0' : '',
    name,
  );

export type SystemCommand = [program: string, args: string[]];

const TIMEOUT_MS = 10_000;
/** On a Mac, the processes with their environments come to megabytes. */
const LARGEST_OUTPUT = 64 * 1024 * 1024;

export const powerShell = (script: string): SystemCommand => [
  windowsProgram('powershell.exe'),
  ['-NoProfile', '-NonInteractive', '-Command', script],
];

/** What one of the system's programs prints, or undefined if it is missing, blocked, failing or slow. */
export async function askSystem([program, args]: SystemCommand): Promise<string | undefined> {
  // Times are printed in the local zone, which may change, and macOS garbles what is not ASCII in the C locale.
  const env = { ...process.env, TZ: 'UTC', LC_ALL: '', LC_TIME: 'C', LC_CTYPE: 'UTF-8' };
  try {
    const asking = promisify(execFile)(program, args, {
      env,
      windowsHide: true,
      timeout: TIMEOUT_MS,
      maxBuffer: LARGEST_OUTPUT,
    });
    // PowerShell waits for the end of its input.
    asking.child.stdin?.end();
    return (await asking).stdout;
  } catch {
    return undefined;
  }
}
