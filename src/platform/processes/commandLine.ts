import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import escape from 'cross-spawn/lib/util/escape';
import { windowsProgram } from './programs';
import { behindShim } from './shims';

export interface CommandLine {
  file: string;
  args: string[];
  /** The arguments are quoted already, and must be joined by spaces as they are. */
  verbatim: boolean;
}

/** Windows runs a `.cmd` file only through cmd.exe, which cannot take a line break. So a mere shim is passed over. */
export function commandLine(
  program: string,
  args: readonly string[],
  platform: string = process.platform,
): CommandLine {
  if (platform !== 'win32' || !/\.(?:cmd|bat)$/i.test(program))
    return { file: program, args: [...args], verbatim: false };
  const [direct, ...script] = behindShim(program, process.env) ?? [];
  if (direct) return { file: direct, args: [...script, ...args], verbatim: false };
  if (args.some((arg) => /[\r\n]/.test(arg))) {
    throw new Error(
      `${program} is a batch file, which cannot take a line break. Pipe the text in, or set claudeAuto.claudePath to claude.exe.`,
    );
  }
  const line = [escape.batchCommand(program), ...args.map((arg) => escape.batchArgument(arg))].join(' ');
  return {
    file: process.env.ComSpec ?? windowsProgram('cmd.exe'),
    args: ['/d', '/e:on', '/v:off', '/s', '/c', `"${line}"`],
    verbatim: true,
  };
}

export function spawnProgram(program: string, args: readonly string[], options: SpawnOptions): ChildProcess {
  const line = commandLine(program, args);
  const child = spawn(line.file, line.args, { ...options, windowsVerbatimArguments: line.verbatim, windowsHide: true });
  const forget = trackChild(child);
  // A program that could not be started has no exit, but its streams close.
  return child.once('exit', forget).once('close', forget);
}

// The programs that this process has started and not yet seen end. Their pids cannot be another's, so they can be
// ended even where the system will not list its processes.

/** On Windows a pty learns its pid a moment after its start. */
interface Child {
  readonly pid?: number | undefined;
}

const children = new Set<Child>();

/** Returns what to call when the child has ended. */
export function trackChild(child: Child): () => void {
  children.add(child);
  return () => children.delete(child);
}

export const isOwnChild = (pid: number): boolean => [...children].some((child) => child.pid === pid);
