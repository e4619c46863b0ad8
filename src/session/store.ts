import fs from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod/mini';
import { fail, messageOf, parseJson, type Result, succeed } from '../core/result';
import { recordIds, removeSocket, resultPath, statePath, writablePath } from './paths';
import { RECORD_VERSION, SessionRecord } from './record';

const recordPath = (id: string): string => statePath('sessions', `${id}.json`);

/** Undefined where there is no such record. */
export function readRecord(id: string): Result<SessionRecord> | undefined {
  const file = recordPath(id);
  const unusable = (why: string): Result<never> => fail(`The session record ${file} ${why}. It is left as it is.`);
  let data: unknown;
  try {
    data = parseJson(fs.readFileSync(file, 'utf8'));
  } catch (error) {
    return fs.existsSync(file) ? unusable(`cannot be read (${messageOf(error)})`) : undefined;
  }
  const version = z.object({ version: z.number() }).safeParse(data).data?.version ?? 0;
  if (version > RECORD_VERSION) return unusable(`is from a newer version of Claude Auto (format ${version})`);
  const parsed = SessionRecord.safeParse(data);
  if (parsed.data?.id === id) return succeed(parsed.data);
  return unusable(
    `is damaged (${data === undefined ? 'not JSON' : `bad field "${parsed.error?.issues[0]?.path.join('.') ?? 'id'}"`})`,
  );
}

export function readRecords(): { records: SessionRecord[]; problems: string[] } {
  const results = recordIds().flatMap((id) => readRecord(id) ?? []);
  return {
    records: results.flatMap((result) => (result.ok ? [result.value] : [])).sort((a, b) => a.createdAt - b.createdAt),
    problems: results.flatMap((result) => (result.ok ? [] : [result.problem])),
  };
}

export function writeRecord(record: SessionRecord): void {
  writeFileAtomic.sync(writablePath('sessions', `${record.id}.json`), `${JSON.stringify(record, null, 2)}\n`, {
    mode: 0o600,
  });
}

/** Removes all of a session but its log, which the sweep takes later. */
export function removeRecord(record: SessionRecord): void {
  fs.rmSync(recordPath(record.id), { force: true });
  fs.rmSync(resultPath(record.id), { force: true });
  if (record.host) removeSocket(record.host.socket);
}
