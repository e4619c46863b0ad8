import pLimit from 'p-limit';
import { MINUTE } from '../../core/time/durations';
import { waitFor } from '../timers';
import { isOwnChild } from './commandLine';
import { instantOfStart, listProcesses, type ProcessIdentity, type ProcessRow } from './processList';
import { askSystem, windowsProgram } from './programs';

export async function identify(pid: number): Promise<ProcessIdentity> {
  return { pid, started: (await listProcesses(pid))?.[0]?.started ?? '' };
}

/** Whether any process has this pid. */
export function pidExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    // On Windows that may be our own host, started by an editor that ran as administrator.
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/**
 * Tells whether macOS or Windows says that the process with a pid began after `instant`, and so is not the one seen then.
 * Asking starts a program, so one list serves every question, until it is too old to hold that process, or stale.
 */
export function startChecker(list = listProcesses, now = Date.now): (pid: number, instant: number) => Promise<boolean> {
  const inTurn = pLimit(1);
  let listed: { at: number; rows: ProcessRow[] | undefined } | undefined;
  return (pid, instant) =>
    inTurn(async () => {
      const at = now();
      const isTooEarly = listed && listed.at < instant && instant <= at;
      if (!listed || isTooEarly || Math.abs(at - listed.at) > LIST_LASTS_MS) listed = { at, rows: await list() };
      const began = instantOfStart(listed.rows?.find((row) => row.pid === pid)?.started ?? '');
      return began !== undefined && began > instant + CLOCK_SLACK_MS;
    });
}

export const beganAfter = startChecker();

const LIST_LASTS_MS = 5 * MINUTE;
/** A clock is corrected by this much at times. */
const CLOCK_SLACK_MS = 5000;

export type Liveness = 'alive' | 'dead' | 'unknown';

export async function livenessOf(identity: ProcessIdentity | null): Promise<Liveness> {
  if (!identity || !pidExists(identity.pid)) return 'dead';
  const rows = await listProcesses(identity.pid);
  if (rows?.length === 0 || !pidExists(identity.pid)) return 'dead';
  if (!rows || identity.started === '') return 'unknown';
  return rows[0]?.started === identity.started ? 'alive' : 'dead';
}

export const processTree = async (pid: number): Promise<ProcessRow[]> => treeOf(pid, (await listProcesses()) ?? []);

/** The process and everything below it. */
export function treeOf(pid: number, rows: readonly ProcessRow[], platform: string = process.platform): ProcessRow[] {
  // Windows leaves an orphan the pid of its dead parent, which a later process may have.
  const isChild = (row: ProcessRow, of: ProcessRow): boolean =>
    row.parent === of.pid && (platform !== 'win32' || BigInt(row.started) >= BigInt(of.started));
  const tree = new Set(rows.filter((row) => row.pid === pid));
  for (const member of tree) for (const row of rows) if (isChild(row, member)) tree.add(row);
  return [...tree];
}

/**
 * Hangs up on a process and its children, and kills those that outstay `graceMs`. It ends only a child of this process,
 * or one that the system confirms.
 */
export async function endProcessTree(root: ProcessIdentity | null, graceMs = 3000): Promise<void> {
  if (!root || !(isOwnChild(root.pid) || (await livenessOf(root)) === 'alive')) return;
  const isWindows = process.platform === 'win32';
  // Windows has no hang-up, and taskkill finds the children without PowerShell.
  if (isWindows) await askSystem([windowsProgram('taskkill.exe'), ['/pid', String(root.pid), '/t', '/f']]);
  const tree = isWindows ? [] : await processTree(root.pid);
  let left = await stillRunning(tree.length > 0 ? tree : [root]);
  signalAll(left, isWindows ? 'SIGKILL' : 'SIGHUP');
  await waitFor(async () => (left = await stillRunning(left)).length === 0, graceMs);
  signalAll(left, 'SIGKILL');
}

/** Only Linux lists processes fast enough to ask this often. */
async function stillRunning(members: readonly ProcessIdentity[]): Promise<ProcessIdentity[]> {
  if (process.platform !== 'linux') return members.filter(({ pid }) => pidExists(pid));
  const liveness = await Promise.all(members.map(livenessOf));
  return members.filter((_, index) => liveness[index] !== 'dead');
}

export function signalAll(members: readonly { pid: number }[], signal: NodeJS.Signals): void {
  for (const { pid } of members) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has just ended.
    }
  }
}
