import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import escape from 'cross-spawn/lib/util/escape';

export interface CommandLine {
  file: string;
  args: string[];
  /** The arguments are quoted already, and must be joined by spaces as they are. */
  verbatim: boolean;
}

/** Windows runs a `.cmd` shim only through cmd.exe, which reads the arguments once more. */
export function commandLine(
  program: string,
  args: readonly string[],
  platform: string = process.platform,
): CommandLine {
  if (platform !== 'win32' || !/\.(?:cmd|bat)$/i.test(program))
    return { file: program, args: [...args], verbatim: false };
  if (args.some((arg) => /[\r\n]/.test(arg))) {
    throw new Error(
      `An argument with a line break cannot pass through ${program}. Set claudeAuto.claudePath to claude.exe.`,
    );
  }
  const line = [escape.command(program), ...args.map((arg) => escape.argument(arg, true))].join(' ');
  return { file: process.env.ComSpec ?? 'cmd.exe', args: ['/d', '/s', '/c', `"${line}"`], verbatim: true };
}

export function spawnProgram(program: string, args: readonly string[], options: SpawnOptions): ChildProcess {
  const line = commandLine(program, args);
  return spawn(line.file, line.args, { ...options, windowsVerbatimArguments: line.verbatim, windowsHide: true });
}
