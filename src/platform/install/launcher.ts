import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../environment';
import { readText, replaceFile } from '../files';
import { quoteForShell } from '../processes/shell';
import { hostRuntime } from '../runtime/hostRuntime';
import { installRuntime } from '../runtime/runtimeFolder';
import { statePath, writablePath } from '../stateFolder';
import { batchFile } from './batchFile';

/** Runs the latest build's command from a path that no update changes. On Windows there is a `.cmd` file beside it. */
const launcherPath = (): string => statePath('bin', 'claude-auto');

export function installLauncher(dist: string): string {
  const scripts = launcherScripts(process.platform, hostRuntime(), path.join(installRuntime(dist), 'cli.js'));
  for (const [name, text] of Object.entries(scripts)) {
    const file = writablePath('bin', name);
    if (readText(file) !== text) replaceFile(file, text, { mode: 0o700 });
  }
  return launcherPath();
}

/** Points the launcher at this build, if there is a launcher. */
export function refreshLauncher(dist: string): void {
  if (fs.existsSync(launcherPath())) installLauncher(dist);
}

/** Whether the launcher needs this folder of the runtime area, however old it is. */
export const isNeededByLauncher = (folder: string): boolean =>
  readText(launcherPath())?.includes(`${path.sep}${path.basename(folder)}${path.sep}`) ?? false;

/** In each file that we put outside the state folder, so that no other program's is overwritten or removed. */
export const OUR_MARK = 'Written by Claude Auto';

interface Runtime {
  program: string;
  env: Record<string, string>;
}

/**
 * The files, by name, that run `cli`. If the runtime has since been removed, as by an upgrade of Node, they take the
 * `node` on the PATH. Windows gets the shell script too, for Git Bash.
 */
export function launcherScripts(
  platform: string,
  { program, env }: Runtime,
  cli: string,
  userEnv: Environment = process.env,
): Record<string, string> {
  const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const script = [
    '#!/bin/sh',
    `runtime=${quoteForShell(program)}`,
    '[ -x "$runtime" ] || runtime=node',
    [...settings, 'exec "$runtime"', quoteForShell(cli), '"$@"\n'].join(' '),
  ].join('\n');
  if (platform !== 'win32') return { 'claude-auto': script };
  const lines = [
    ...settings.map((setting) => `set ${setting}`),
    // A bare name would be looked for in the current folder first.
    'if not exist "%_runtime%" for %%n in (node.exe) do set "_runtime=%%~$PATH:n"',
    '"%_runtime%" "%_cli%" %*',
  ];
  return { 'claude-auto': script, 'claude-auto.cmd': batchFile({ _runtime: program, _cli: cli }, lines, userEnv) };
}

/** The files, by name, that run the launcher from another folder, on the state folder `home` unless another is set. */
export function forwardingScripts(
  platform: string,
  launcher: string,
  home: string,
  userEnv: Environment = process.env,
): Record<string, string> {
  const script = [
    '#!/bin/sh',
    `# ${OUR_MARK}`,
    `[ -n "$CLAUDE_AUTO_HOME" ] || export CLAUDE_AUTO_HOME=${quoteForShell(home)}`,
    `exec ${quoteForShell(launcher)} "$@"\n`,
  ].join('\n');
  if (platform !== 'win32') return { 'claude-auto': script };
  const lines = [
    `rem ${OUR_MARK}`,
    'if not defined CLAUDE_AUTO_HOME set "CLAUDE_AUTO_HOME=%_home%"',
    // Without `call`, which would expand the arguments a second time. This file's own variables end with it.
    '"%_launcher%" %*',
  ];
  const batch = batchFile({ _home: home, _launcher: `${launcher}.cmd` }, lines, userEnv);
  return { 'claude-auto': script, 'claude-auto.cmd': batch };
}
