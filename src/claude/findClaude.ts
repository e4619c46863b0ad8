import fs from 'node:fs';
import path from 'node:path';
import { fail, succeed, type Result } from '../core/result';
import { homeOf, type Environment } from '../platform/environment';
import { realPath } from '../platform/files';
import { findPrograms, foldersOnPath } from '../platform/processes/programs';

/** Where Claude Code's installers put it, for when that folder is not on the PATH. */
export function installFolders(platform: string, home: string, env: Environment): string[] {
  const join = (...parts: string[]): string => (platform === 'win32' ? path.win32 : path.posix).join(...parts);
  const inHome = ['.local/bin', '.claude/local', '.bun/bin'].map((folder) => join(home, folder));
  if (platform !== 'win32') {
    return [
      ...inHome,
      join(home, '.npm-global/bin'),
      join(home, '.volta/bin'),
      '/opt/homebrew/bin',
      '/usr/local/bin',
      '/home/linuxbrew/.linuxbrew/bin',
    ];
  }
  const roaming = env.APPDATA ?? join(home, 'AppData/Roaming');
  const local = env.LOCALAPPDATA ?? join(home, 'AppData/Local');
  return [...inHome, join(roaming, 'npm'), join(local, 'Microsoft/WinGet/Links')];
}

/** The program that `claudePath` names: a path, else the first on the PATH, else in an installer's folder. */
export function findClaude(claudePath: string, env: Environment): Result<string> {
  const home = homeOf(env);
  const name = claudePath.replace(/^(["'])(.*)\1$/, '$2').replace(/^~(?=[\\/])/, () => home);
  const found = findPrograms(name, [...foldersOnPath(env), ...installFolders(process.platform, home, env)]);
  const program = found.find((file) => !leadsBackToUs(file));
  if (program) return succeed(program);
  if (found.length > 0)
    return fail(`"${name}" leads back to claude-auto, and no other program of that name was found.`);
  if (/[\\/]/.test(name))
    return fail(`Claude Code was not found: ${name} ${fs.existsSync(name) ? 'is not a program' : 'does not exist'}.`);
  return fail(`Claude Code was not found: there is no "${name}" on the PATH or where its installers put it.`);
}

const LARGEST_WRAPPER = 4096;

/** A link or a wrapper script by which the user has made `claude` mean `claude-auto`. */
function leadsBackToUs(file: string): boolean {
  const target = realPath(file);
  if (target === realPath(process.argv[1] ?? '') || /[\\/]claude-auto(?:\.cmd|[\\/]dist[\\/]cli\.js)?$/.test(target))
    return true;
  return (
    fs.statSync(target).size < LARGEST_WRAPPER &&
    /claude-auto(?:\.cmd)?["']? .*(?:\$@|%\*)/.test(fs.readFileSync(target, 'utf8'))
  );
}
