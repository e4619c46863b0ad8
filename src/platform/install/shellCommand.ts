import fs from 'node:fs';
import path from 'node:path';
import { fail, messageOf, succeed, type Result } from '../../core/result';
import { homeOf, variableIn, type Environment } from '../environment';
import { findPrograms, foldersOnPath } from '../processes/programs';
import { quoteForShell } from '../processes/shell';
import { stateHome, statePath } from '../stateFolder';
import { forwardingScripts, installLauncher } from './launcher';
import { isAnothersFile, removeOurFile, writeOurFile } from './ourFiles';

/** Folders that need no administrator, best first. Claude Code's installer uses the first on every system. */
function commandFolders(platform: string, env: Environment): [string, ...string[]] {
  const paths = platform === 'win32' ? path.win32 : path.posix;
  const home = homeOf(env, platform);
  const usual = paths.join(home, '.local', 'bin');
  if (platform !== 'win32')
    return [usual, paths.join(home, 'bin'), ...(platform === 'darwin' ? ['/opt/homebrew/bin', '/usr/local/bin'] : [])];
  return [
    usual,
    paths.join(variableIn(env, 'LOCALAPPDATA') ?? paths.join(home, 'AppData/Local'), 'Microsoft/WindowsApps'),
  ];
}

/** How to put a folder on the PATH for good. */
export function pathAdvice(platform: string, shell: string, folder: string): string {
  if (platform === 'win32')
    return 'Add it to Path under "Edit environment variables for your account" in the Start menu';
  const name = path.posix.basename(shell);
  if (name === 'fish') return `Run: fish_add_path ${quoteForShell(folder)}`;
  const file = name === 'zsh' ? '~/.zshrc' : name === 'bash' && platform === 'linux' ? '~/.bashrc' : '~/.profile';
  return `Add this line to ${file}: export PATH=${quoteForShell(folder)}:"$PATH"`;
}

/** Puts `claude-auto` where any terminal finds it. `env` is a terminal's. Gives a sentence for the user either way. */
export function installShellCommand(dist: string, env: Environment = process.env): Result<string> {
  // Only the editor's terminals have the launcher's own folder.
  const onPath = foldersOnPath(env).filter((folder) => !isSame(folder, statePath('bin')));
  const isOnPath = (folder: string): boolean => onPath.some((each) => isSame(each, folder));
  const folders = commandFolders(process.platform, env);
  const folder = folders.find((each) => isOnPath(each) && (each === folders[0] || isWritable(each))) ?? folders[0];
  try {
    const scripts = Object.entries(forwardingScripts(process.platform, installLauncher(dist), stateHome(), env));
    const taken = scripts.map(([name]) => path.join(folder, name)).find(isAnothersFile);
    if (taken) return fail(`${taken} is another program, so it was left as it is. Move it away, and try again.`);
    for (const [name, text] of scripts) writeOurFile(path.join(folder, name), text, 0o755);
  } catch (error) {
    return fail(`The claude-auto command could not be installed in ${folder}: ${messageOf(error)}.`);
  }
  const done = `The claude-auto command is now in ${folder}.`;
  if (!isOnPath(folder))
    return succeed(`${done} That folder is not on your PATH. ${pathAdvice(process.platform, env.SHELL ?? '', folder)}`);
  const [first] = findPrograms('claude-auto', onPath);
  const isHidden = first !== undefined && !isSame(path.dirname(first), folder);
  return succeed(isHidden ? `${done} ${first} comes before it on your PATH, and is the one that will run.` : done);
}

/** Removes only what `installShellCommand` wrote. True if there was any. */
export function uninstallShellCommand(env: Environment = process.env): Result<boolean> {
  const files = commandFolders(process.platform, env).flatMap((folder) =>
    ['claude-auto', 'claude-auto.cmd'].map((name) => path.join(folder, name)),
  );
  try {
    return succeed(files.filter((file) => fs.existsSync(file) && removeOurFile(file)).length > 0);
  } catch (error) {
    return fail(`The claude-auto command could not be removed: ${messageOf(error)}.`);
  }
}

const isSame = (one: string, other: string): boolean => path.relative(one, other) === '';

function isWritable(folder: string): boolean {
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
