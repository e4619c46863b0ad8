import fs from 'node:fs';
import * as z from 'zod/mini';
import { askSystem, powerShell } from './programs';

/** A pid is reused, so a process is known by its pid and its start together. An empty start could not be read. */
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
  if (platform !== 'win32') return ['/bin/ps', [...(pid ? ['-p', String(pid)] : ['-A']), '-o', 'pid=,ppid=,lstart=']];
  const filter = pid ? ` -Filter 'ProcessId=${pid}'` : '';
  const row = `'{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, $_.CreationDate.ToFileTimeUtc()`;
  return powerShell(`Get-CimInstance Win32_Process${filter} | Where-Object CreationDate | ForEach-Object { ${row} }`);
}

/** Undefined where the system does not say. */
export async function listProcesses(pid?: number): Promise<ProcessRow[] | undefined> {
  if (process.platform !== 'linux') {
    const rows = parseProcessList((await askSystem(listCommand(process.platform, pid))) ?? '');
    // A PowerShell that a policy restricts prints nothing, and may still exit with 0.
    return rows.length > 0 ? rows : undefined;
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

/** Windows counts tenths of a microsecond from the year 1601. */
const FILE_TIME_OF_1970 = 116_444_736_000_000_000n;

/** The instant that a start from macOS or Windows stands for, to the second at least. Linux counts from its boot instead. */
export function instantOfStart(started: string): number | undefined {
  if (/^\d+$/.test(started)) return Number((BigInt(started) - FILE_TIME_OF_1970) / 10_000n);
  return /^\w{3} \w{3} /.test(started) ? Date.parse(`${started} UTC`) : undefined;
}
