import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod/mini';
import { asPlainText } from '../../core/text';
import { variableIn, type Environment } from '../environment';
import { namesIn, readText } from '../files';
import { trackChild, type CommandLine } from './commandLine';
import { instantOfStart, listProcesses, ProcessIdentity, type ProcessRow } from './processList';
import { endProcessTree, identify, livenessOf } from './processes';
import { askSystem, windowsProgram } from './programs';
import { loginShell } from './shell';

/** A run of the check. All its processes inherit the `mark`, by which they are found once their parent has gone. */
export const CheckProcess = z.extend(ProcessIdentity, { mark: z.string() });
export type CheckProcess = z.infer<typeof CheckProcess>;

export interface CheckOptions {
  command: string;
  cwd: string;
  env: Environment;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Gives what a later host needs for `endCheck`. */
  onStart?: (process: CheckProcess) => void;
}

export interface CheckResult {
  ending: 'passed' | 'failed' | 'timed-out' | 'aborted';
  exitCode: number | null;
  /** The end of what it printed, as plain text. */
  output: string;
}

const MARK = 'CLAUDEAUTO_CHECK_RUN';
const LONGEST_OUTPUT = 4000;
/** Colours and progress bars take many times the room of the text that is left of them. */
const RAW_OUTPUT = 16 * LONGEST_OUTPUT;
const GRACE_MS = 2000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** On Windows the user's shell is cmd.exe, unless Git Bash or the like has named itself. */
export function checkCommandLine(command: string, env: Environment, platform: string = process.platform): CommandLine {
  if (platform !== 'win32') return { file: loginShell(env), args: ['-c', command], verbatim: false };
  const shell = variableIn(env, 'SHELL') ?? '';
  if (/^[a-z]:.*sh(?:\.exe)?$/i.test(shell)) return { file: shell, args: ['-c', command], verbatim: false };
  const file = variableIn(env, 'COMSPEC') ?? windowsProgram('cmd.exe', env);
  // It would drop all lines but the first, and pass on that one alone.
  const line = command.trim().replace(/\s*(&&|\|\|?)?\s*[\r\n]\s*/g, (_, joint = '&&') => ` ${joint} `);
  return { file, args: ['/d', '/s', '/c', `"${line}"`], verbatim: true };
}

/** Runs the user's check. Nothing that it has started runs on afterwards. One that cannot start has failed. */
export async function runCheck({ command, cwd, env, timeoutMs, signal, onStart }: CheckOptions): Promise<CheckResult> {
  const unstarted = (output: string): CheckResult => ({ ending: 'failed', exitCode: null, output });
  if (signal?.aborted) return { ending: 'aborted', exitCode: null, output: '' };
  if (!fs.existsSync(cwd)) return unstarted(`The folder ${cwd} does not exist.`);
  if (command.includes('\0')) return unstarted('The command holds a null character.');
  const { file, args, verbatim } = checkCommandLine(command, env);
  // It would run the check in the Windows folder instead.
  if (verbatim && cwd.startsWith('\\\\'))
    return unstarted(`cmd.exe cannot run in ${cwd}. Give the share a drive letter.`);
  const mark = randomUUID();
  const life: Life = { from: Date.now(), until: Infinity };
  const child = spawn(file, args, {
    cwd,
    env: { ...env, PWD: path.resolve(cwd), [MARK]: mark },
    stdio: ['ignore', 'pipe', 'pipe'],
    // It gets a process group of its own, and no terminal to ask on.
    detached: process.platform !== 'win32',
    windowsVerbatimArguments: verbatim,
    windowsHide: true,
  });
  const failure = new Promise<Error>((resolve) => child.on('error', resolve));
  if (child.pid === undefined) return unstarted(`The shell ${file} did not start: ${(await failure).message}`);
  child.once('exit', trackChild(child)).once('exit', () => (life.until = Date.now()));
  // Once it has ended, its pid may be another's, and Windows hands pids out again at once.
  const isRunning = (): boolean => life.until === Infinity;
  let raw = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => (raw = (raw + text).slice(-RAW_OUTPUT)));
  }
  const closed = new Promise((resolve) => child.once('close', resolve));
  const over = new AbortController();
  const ended = new Promise<CheckResult['ending']>((resolve) => {
    child.once('exit', (code) => resolve(code === 0 ? 'passed' : 'failed'));
    signal?.addEventListener('abort', () => resolve('aborted'), { signal: over.signal });
    sleep(Math.min(timeoutMs, LONGEST_TIMER_MS), undefined, over).then(
      () => resolve('timed-out'),
      () => {},
    );
  });
  const started = { ...(await identify(child.pid)), mark };
  onStart?.(isRunning() ? started : { ...started, started: '' });
  const ending = await ended;
  over.abort();
  const { exitCode } = child;
  if (isRunning()) await endProcessTree(started, GRACE_MS);
  await endLeftBehind(started, life);
  // A process that has escaped all this may hold the output open.
  await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })]);
  child.stdout.destroy();
  child.stderr.destroy();
  return { ending, exitCode, output: endOfOutput(raw) };
}

/** Ends what is left of a check that an earlier host started. */
export async function endCheck(check: CheckProcess): Promise<void> {
  const isOurs = (await livenessOf(check)) === 'alive';
  if (isOurs) await endProcessTree(check, GRACE_MS);
  await endLeftBehind(check, isOurs ? { from: instantOfStart(check.started) ?? 0, until: Date.now() } : undefined);
}

/** The time in which a pid was the check's. */
interface Life {
  from: number;
  until: number;
}

/** On Windows an orphan keeps the pid of its parent, as do those of whoever had that pid before or after. */
export const orphansOf = (pid: number, { from, until }: Life, rows: readonly ProcessRow[]): ProcessRow[] =>
  rows.filter(({ parent, started }) => {
    const began = instantOfStart(started) ?? NaN;
    return parent === pid && from <= began && began <= until;
  });

/** Without a `life`, the check's pid may have gone to another process long since. */
async function endLeftBehind({ pid, mark }: CheckProcess, life: Life | undefined): Promise<void> {
  if (process.platform === 'win32') {
    const orphans = life ? orphansOf(pid, life, (await listProcesses()) ?? []) : [];
    await Promise.all(orphans.map((orphan) => endProcessTree(orphan, GRACE_MS)));
    return;
  }
  const marked = await pidsWith(`${MARK}=${mark}`);
  await Promise.all(marked.map(async (each) => endProcessTree(await identify(each), GRACE_MS)));
  try {
    if (life) process.kill(-pid, 'SIGKILL');
  } catch {
    // Its group is empty.
  }
}

async function pidsWith(variable: string): Promise<number[]> {
  if (process.platform === 'linux') {
    const pids = namesIn('/proc').filter((name) => /^\d+$/.test(name));
    return pids.filter((pid) => readText(`/proc/${pid}/environ`)?.includes(variable)).map(Number);
  }
  const rows = (await askSystem(['/bin/ps', ['-x', '-E', '-ww', '-o', 'pid=,command=']])) ?? '';
  return rows.split('\n').flatMap((row) => (row.includes(variable) ? [Number.parseInt(row)] : []));
}

/** What a terminal would be left showing, from the start of a line where there is one. */
export function endOfOutput(raw: string): string {
  const lines = stripVTControlCharacters(raw).split('\n');
  const text = asPlainText(lines.map((line) => line.trimEnd().split('\r').at(-1)).join('\n'))
    .replace(/^\n+/, '')
    .trimEnd();
  return text.length > LONGEST_OUTPUT ? text.slice(-LONGEST_OUTPUT).replace(/^.{0,200}\n|^\p{Cs}/u, '') : text;
}
