import fs from 'node:fs';
import path from 'node:path';
import { DAY, MINUTE } from '../core/time/durations';
import { modifiedAt, namesIn } from '../platform/files';
import { isNeededByLauncher } from '../platform/install/launcher';
import { livenessOf } from '../platform/processes/processes';
import { recordIds, removeSocket, stateHomeProblem, statePath } from '../platform/stateFolder';
import { discard } from './ending';
import { migrateSettings } from './folderSettings';
import { linkIds, readLink, removeLink } from './link/files';
import { runtimeOfPlugin } from './link/install';
import { pidOfLink } from './link/outside';
import { MODES } from './modes';
import { hasNoHost } from './probe';
import { hasWork, isOfThisMachine, type SessionRecord } from './record';
import { readRecords } from './store';

const KEEP_FOR = 7 * DAY;
const LOGS_KEPT = 50;

/** Whether a session without a host has nothing left to offer. */
function isStale(record: SessionRecord, now: number): boolean {
  if (!MODES[record.mode].lasting) return true;
  if (record.life !== 'finished' && hasWork(record)) return false;
  return (
    now - record.updatedAt > KEEP_FOR ||
    (record.life === 'running' && !record.conversation && !record.draft && record.recovery.tasks.length === 0)
  );
}

/** The socket has the last word: in a container that shares the state folder, a live host's pid names no process. */
const isHostGone = async (record: SessionRecord): Promise<boolean> =>
  isOfThisMachine(record) && (await livenessOf(record.host?.process ?? null)) === 'dead' && hasNoHost(record);

/**
 * Clears what ended sessions have left, and gives the ids of those that have no host for certain. Records that cannot
 * be read are kept, and so is all that bears their id.
 */
export async function sweep(tell: (words: string) => void, now: number = Date.now()): Promise<string[]> {
  if (stateHomeProblem()) return [];
  const { records } = readRecords();
  const gone = await Promise.all(records.map(isHostGone));
  const running = records.filter((_, index) => !gone[index]);
  const hostless = records.filter((_, index) => gone[index]);
  for (const record of hostless) {
    if (isStale(record, now)) await expire(record, tell);
    else if (record.host) removeSocket(record.host.socket);
  }

  await sweepLinks(records, now);
  migrateSettings();
  const ids = recordIds();
  const orphans = (folder: string): string[] =>
    filesByAge(folder).filter((file) => !ids.some((id) => path.basename(file).startsWith(id)));
  const olderThan = (age: number) => (file: string) => now - modifiedAt(file) > age;
  const runtimesInUse = [runtimeOfPlugin(), ...running.map((record) => record.host?.runtime)];
  const doomed = [
    // A host that is just starting has a socket before it has a record.
    ...orphans(statePath('sockets')).filter(olderThan(MINUTE)),
    ...orphans(statePath('logs')).filter((file, index) => index >= LOGS_KEPT || olderThan(KEEP_FOR)(file)),
    ...orphans(statePath('results')),
    ...filesByAge(statePath('edits')).filter(olderThan(KEEP_FOR)),
    ...filesByAge(statePath('leases')).filter(
      (file) => !records.some(({ conversation }) => conversation?.id === path.basename(file)) && olderThan(DAY)(file),
    ),
    ...orphans(statePath('prompts')).filter(olderThan(MINUTE)),
    ...filesByAge(statePath('sessions')).filter((file) => /\.json\.\d+$/.test(file) && olderThan(MINUTE)(file)),
    ...filesByAge(statePath('runtime'))
      .slice(1)
      .filter(
        (folder) => !runtimesInUse.includes(folder) && !isNeededByLauncher(folder) && olderThan(KEEP_FOR)(folder),
      ),
  ];
  for (const file of doomed) {
    try {
      fs.rmSync(file, { recursive: true, force: true });
    } catch {
      // Windows keeps what is in use, and the next sweep tries again.
    }
  }
  return hostless.map(({ id }) => id);
}

async function expire(record: SessionRecord, tell: (words: string) => void): Promise<void> {
  await discard(record);
  const worktree = record.night?.worktree;
  if (worktree && fs.existsSync(worktree))
    tell(`An old night's session is gone. Its worktree stays, as it holds files that are in no commit: ${worktree}`);
}

/** A `claude` that was killed has left its plugin's files. A session that still names them has yet to read its end. */
async function sweepLinks(records: readonly SessionRecord[], now: number): Promise<void> {
  for (const link of linkIds()) {
    if (now - modifiedAt(statePath('links', `${link}.json`)) < DAY) continue;
    if (records.some(({ outside }) => outside?.link === link)) continue;
    const state = readLink(link);
    if (!state || (await pidOfLink(state)) === undefined) removeLink(link);
  }
}

/** Newest first. */
function filesByAge(folder: string): string[] {
  return namesIn(folder)
    .map((name) => path.join(folder, name))
    .sort((a, b) => modifiedAt(b) - modifiedAt(a));
}
