import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import escape from 'cross-spawn/lib/util/escape';
import type { Environment } from '../environment';
import { readText } from '../files';
import { findPrograms, foldersOnPath, windowsProgram } from './programs';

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

/** The lines with which npm's shims find their own folder and Node. */
const BOILERPLATE =
  /^@?(?:echo off|goto start|:find_dp0|set dp0=%~dp0|exit \/b|:start|setlocal|call :find_dp0|if exist "%dp0%\\node\.exe" \(|set "_prog=(?:%dp0%\\node\.exe|node)"|\)(?: else \()?|set PATHEXT=%PATHEXT:;\.JS;=;%|)$/i;
const CALL = /^(?:endLocal & .* & )?@?((?:"[^"]+" +){1,2})%\*$/i;

/** The program, and its script if it has one, of a batch file that does nothing but pass its arguments on. */
export function readShim(text: string, folder: string): string[] | undefined {
  const [call = '', ...others] = text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => !BOILERPLATE.test(line));
  const words = others.length === 0 ? CALL.exec(call)?.[1]?.match(/(?<=")[^" ][^"]*(?=")/g) : undefined;
  if (!words || words.some((word) => /%/.test(word.replace(/^(?:%dp0%|%~dp0|%_prog%$)/, '')))) return undefined;
  return words.map((word) =>
    word === '%_prog%' ? 'node' : path.win32.normalize(word.replace(/^(?:%dp0%|%~dp0)/, () => `${folder}\\`)),
  );
}

/** What to run in place of such a batch file. */
function behindShim(file: string, env: Environment): string[] | undefined {
  const folder = path.dirname(file);
  const [named, ...script] = readShim(readText(file) ?? '', folder) ?? [];
  const program = named === 'node' ? findPrograms('node.exe', [folder, ...foldersOnPath(env)])[0] : named;
  const isProgram = program && /\.exe$/i.test(program) && path.isAbsolute(program) && fs.existsSync(program);
  return isProgram ? [program, ...script] : undefined;
}
