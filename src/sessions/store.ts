import fs from 'node:fs';
import * as z from 'zod/mini';
import { fail, messageOf, succeed, type Result } from '../core/result';
import { Task } from '../core/tasks/task';
import { isWithin, replaceFile } from '../platform/files';
import { recordIds, removeSocket, resultPath, stateHome, statePath, writablePath } from '../platform/stateFolder';
import { removeLinksOf } from './link/files';
import { parseWithLongTexts, withLongTextsAside, withoutLostPrompts } from './longTexts';
import { AnyRecord } from './migration';
import { isOfThisMachine, RECORD_VERSION, type SessionRecord } from './record';

/** Far more than a full queue of format 1, which held its prompts itself. */
const LARGEST_RECORD = 64 * 1024 * 1024;

/** Several times what a full record has. To parse and check a list or an object takes up to some kilobytes. */
const MOST = { containers: 50_000, commas: 300_000 };

function isCrowded(json: string): boolean {
  let [containers, commas, inString] = [0, 0, false];
  for (let index = 0; index < json.length; index++) {
    const character = json[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') containers++;
    else if (character === ',') commas++;
    if (containers > MOST.containers || commas > MOST.commas) return true;
  }
  return false;
}

export const recordPath = (id: string): string => statePath('sessions', `${id}.json`);

/** Undefined where there is no such record. */
export function readRecord(id: string): Result<SessionRecord> | undefined {
  const file = recordPath(id);
  const unusable = (why: string): Result<never> => fail(`The stored session ${file} ${why}. It is left as it is.`);
  try {
    const stats = fs.statSync(file);
    if (!stats.isFile() || stats.size > LARGEST_RECORD) return unusable('is not a file of up to 64 MB');
    const json = fs.readFileSync(file, 'utf8');
    if (isCrowded(json)) return unusable('is damaged (far too many values)');
    const data = parseWithLongTexts(id, json);
    const version = z.object({ version: z.number() }).safeParse(data).data?.version ?? 0;
    if (version > RECORD_VERSION) return unusable(`is from a newer version of Claude Auto (format ${version})`);
    const parsed = AnyRecord.safeParse(data);
    if (parsed.data?.id === id) return succeed(withoutLostPrompts(parsed.data));
    return unusable(`is damaged (bad field "${parsed.error?.issues[0]?.path.join('.') ?? 'id'}")`);
  } catch (error) {
    if (error instanceof SyntaxError) return unusable('is damaged (not JSON)');
    return fs.existsSync(file) ? unusable(`cannot be read (${messageOf(error)})`) : undefined;
  }
}

/** Undefined also where the record cannot be used. */
export function storedRecord(id: string): SessionRecord | undefined {
  const stored = readRecord(id);
  return stored?.ok ? stored.value : undefined;
}

export const latestRecord = (known: SessionRecord): SessionRecord => storedRecord(known.id) ?? known;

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
