import fs from 'node:fs';
import * as z from 'zod/mini';
import { fail, messageOf, succeed, type Result } from '../core/result';
import { Task } from '../core/tasks/task';
import { isWithin, replaceFile } from '../platform/files';
import { recordIds, removeSocket, resultPath, stateHome, statePath, writablePath } from '../platform/stateFolder';
import { removeLinksOf } from './link/files';
import { parseWithLongTexts, withLongTextsAside } from './longTexts';
import { AnyRecord } from './migration';
import { isOfThisMachine, RECORD_VERSION, type SessionRecord } from './record';

/** Far more than a full queue of format 1, which held its prompts itself. */
const LARGEST_RECORD = 64 * 1024 * 1024;

export const recordPath = (id: string): string => statePath('sessions', `${id}.json`);

/** Undefined where there is no such record. */
export function readRecord(id: string): Result<SessionRecord> | undefined {
  const file = recordPath(id);
  const unusable = (why: string): Result<never> => fail(`The stored session ${file} ${why}. It is left as it is.`);
  let data: unknown;
  try {
    const stats = fs.statSync(file);
    if (!stats.isFile() || stats.size > LARGEST_RECORD) return unusable('is not a file of up to 64 MB');
    data = parseWithLongTexts(id, fs.readFileSync(file, 'utf8'));
  } catch (error) {
    if (error instanceof SyntaxError) return unusable('is damaged (not JSON)');
    return fs.existsSync(file) ? unusable(`cannot be read (${messageOf(error)})`) : undefined;
  }
  const version = z.object({ version: z.number() }).safeParse(data).data?.version ?? 0;
  if (version > RECORD_VERSION) return unusable(`is from a newer version of Claude Auto (format ${version})`);
  const parsed = AnyRecord.safeParse(data);
  if (parsed.data?.id === id) return succeed(parsed.data);
  return unusable(`is damaged (bad field "${parsed.error?.issues[0]?.path.join('.') ?? 'id'}")`);
}

export function readRecords(): { records: SessionRecord[]; problems: string[] } {
  const results = recordIds().flatMap((id) => readRecord(id) ?? []);
  return {
    records: results.flatMap((result) => (result.ok ? [result.value] : [])).sort((a, b) => a.createdAt - b.createdAt),
    problems: results.flatMap((result) => (result.ok ? [] : [result.problem])),
  };
}

/** The tasks of every session of this folder. */
export function tasksOfFolder(folder: string): Task[] {
  return readRecords()
    .records.filter((record) => isOfThisMachine(record) && isWithin(folder, record.cwd) && isWithin(record.cwd, folder))
    .flatMap(({ recovery }) => recovery.tasks);
}

export function writeRecord(record: SessionRecord): void {
  const file = writablePath('sessions', `${record.id}.json`);
  // A session that has yet to start loses nothing in a power cut, and its start need not wait for the disk.
  const hasHistory = record.conversation !== null || record.recovery.tasks.length > 0;
  withLongTextsAside(record, (json) => replaceFile(file, json, { fsync: hasHistory }));
}

/** A clause. */
export function whyNotStored(error: unknown): string {
  const isFull = /^(?:ENOSPC|EDQUOT)$/.test((error as NodeJS.ErrnoException).code ?? '');
  return `it cannot be stored in ${stateHome()}: ${isFull ? 'the disk is full (ENOSPC)' : messageOf(error)}`;
}

/** Stores the settings that a session's `claude` is started with, and gives their file. They may hold secrets. */
export function keepLaunchSettings(id: string, json: string): string {
  const file = writablePath('launches', `${id}.json`);
  replaceFile(file, json, { fsync: false });
  return file;
}

/** Removes all of a session but its log, which the sweep takes later. */
export function removeRecord(record: SessionRecord): void {
  fs.rmSync(recordPath(record.id), { force: true });
  fs.rmSync(resultPath(record.id), { force: true });
  fs.rmSync(statePath('launches', `${record.id}.json`), { force: true });
  fs.rmSync(statePath('prompts', record.id), { recursive: true, force: true });
  removeLinksOf(record.id);
  if (record.host) removeSocket(record.host.socket);
}
