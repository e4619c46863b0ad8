import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';

/** A pid is reused, so a process is known by its pid and its start together. */
export const ProcessIdentity = z.object({ pid: z.int().check(z.minimum(2)), started: z.string() });
export type ProcessIdentity = z.infer<typeof ProcessIdentity>;

export interface ProcessRow extends ProcessIdentity {
  parent: number;
}

/** Reads `/proc/<pid>/stat`, whose second field may hold any character. A zombie has ended. */
export function parseProcStat(stat: string, bootId: string): ProcessRow | undefined {
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (fields[0] === 'Z') return undefined;
  return { pid: Number.parseInt(stat), parent: Number(fields[1]), started: `${bootId}:${fields[19]}` };
}

/** Reads lines of `pid parent start`, as `listCommand` prints them. */
export function parseProcessList(output: string): ProcessRow[] {
  return [...output.matchAll(/^ *(\d+) +(\d+) +(\S.*?)\s*$/gm)].map(([, pid, parent, started = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    started,
  }));
}

export function listCommand(platform: string, pid?: number): [string, string[]] {
  if (platform !== 'win32') return ['ps', [...(pid ? ['-p', String(pid)] : ['-A']), '-o', 'pid=,ppid=,lstart=']];
  const filter = pid ? ` -Filter 'ProcessId=${pid}'` : '';
  const row = `'{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc()`;
  return [
    'powershell.exe',
    [
      '-NoProfile',
      '-Command',
      `Get-CimInstance Win32_Process${filter} | Where-Object CreationDate | ForEach-Object { ${row} }`,
    ],
  ];
}

function listProcesses(pid?: number): ProcessRow[] {
  if (process.platform !== 'linux') {
    try {
      // The start time is printed in the local zone, which may change.
      const env = { ...process.env, TZ: 'UTC', LC_ALL: 'C' };
      return parseProcessList(
        execFileSync(...listCommand(process.platform, pid), { encoding: 'utf8', env, windowsHide: true }),
      );
    } catch {
      return []; // ps fails when no process matches.
    }
  }
  const bootId = fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  return (pid ? [String(pid)] : fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name))).flatMap((name) => {
    try {
      return parseProcStat(fs.readFileSync(`/proc/${name}/stat`, 'utf8'), bootId) ?? [];
    } catch {
      return []; // It has ended.
    }
  });
}

export function identify(pid: number): ProcessIdentity | null {
  const [row] = pid > 1 ? listProcesses(pid) : [];
  return row ? { pid, started: row.started } : null;
}

/** Whether any process has this pid. */
export function pidExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export function isRunning(identity: ProcessIdentity | null): boolean {
  return identity !== null && pidExists(identity.pid) && identify(identity.pid)?.started === identity.started;
}

/** The process and everything below it. */
export function processTree(
  pid: number,
  rows: readonly ProcessRow[] = listProcesses(),
  platform: string = process.platform,
): ProcessRow[] {
  // Windows leaves an orphan the pid of its dead parent, which a later process may have.
  const isChild = (row: ProcessRow, of: ProcessRow): boolean =>
    row.parent === of.pid && (platform !== 'win32' || BigInt(row.started) >= BigInt(of.started));
  const tree = new Set(rows.filter((row) => row.pid === pid));
  for (const member of tree) for (const row of rows) if (isChild(row, member)) tree.add(row);
  return [...tree];
}

/** Hangs up on a process and its children, and kills those that outstay `graceMs`. */
export async function endProcessTree(root: ProcessIdentity | null, graceMs = 3000): Promise<void> {
  if (!root || !isRunning(root)) return;
  const tree = processTree(root.pid);
  signalAll(tree, process.platform === 'win32' ? 'SIGKILL' : 'SIGHUP');
  for (let waited = 0; waited < graceMs && tree.some(isRunning); waited += 50) await sleep(50);
  signalAll(tree.filter(isRunning), 'SIGKILL');
}

function signalAll(members: readonly ProcessIdentity[], signal: NodeJS.Signals): void {
  for (const { pid } of members) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has just ended.
    }
  }
}
