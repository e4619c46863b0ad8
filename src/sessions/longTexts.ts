import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { jobOf } from '../core/recovery/state';
import { queueOf, Task } from '../core/tasks/task';
import { counted } from '../core/text';
import { entryAfter, notice } from '../core/wording/notices';
import { namesIn } from '../platform/files';
import { statePath, writablePath } from '../platform/stateFolder';
import { SessionRecord } from './record';

// A record is rewritten at every change, so a long prompt is written once, to a file of its own that the record names.

const LONGEST_INLINE = 2000;
/** Far more than the longest prompt takes. */
const LARGEST_FILE = 4 * 1024 * 1024;

interface WithText {
  id?: unknown;
  text?: unknown;
  textFile?: unknown;
}

/** File names by prompt id, so that a text is hashed once. */
let known = new Map<unknown, { text: string; name: string }>();

/** Writes `record` by `write`, with its long prompts set aside. Files that it no longer names are then removed. */
export function withLongTextsAside(record: SessionRecord, write: (json: string) => void): void {
  const folder = statePath('prompts', record.id);
  const present = new Set(namesIn(folder));
  const named: typeof known = new Map();
  const setAside = (value: (WithText & Record<string, unknown>) | null | undefined): unknown => {
    if (typeof value?.text !== 'string' || value.text.length <= LONGEST_INLINE) return value;
    const { text, ...rest } = value;
    const earlier = known.get(rest.id);
    const name =
      earlier?.text === text ? earlier.name : `${createHash('sha256').update(text).digest('hex').slice(0, 32)}.txt`;
    named.set(rest.id, { text, name });
    if (!present.has(name)) {
      fs.mkdirSync(writablePath('prompts', record.id), { recursive: true, mode: 0o700 });
      writeFileAtomic.sync(path.join(folder, name), text, { mode: 0o600 });
      present.add(name);
    }
    return { ...rest, textFile: name };
  };
  // A replacer would make this several times slower, and it is done at every change.
  const { tasks, phase, inHand } = record.recovery;
  const recovery = {
    ...record.recovery,
    tasks: tasks.map((task) => setAside({ ...task, retry: setAside(task.retry) })),
    phase: { ...phase, job: setAside(jobOf(phase)) },
    inHand: inHand && { ...inHand, awaited: setAside(inHand.awaited) },
  };
  const json = JSON.stringify({ ...record, recovery });
  write(`${json}\n`);
  known = named;
  for (const name of present) if (!json.includes(name)) fs.rmSync(path.join(folder, name), { force: true });
}

/** Parses what `withLongTextsAside` wrote. A text whose file is missing is empty. It throws where the JSON is bad. */
export function parseWithLongTexts(id: string, json: string): unknown {
  const texts = new Map<string, string>();
  const read = (name: string): string => {
    const file = path.join(statePath('prompts', id), name);
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (stats && (!stats.isFile() || stats.size > LARGEST_FILE)) throw new Error(`${file} is not a prompt`);
    return stats ? fs.readFileSync(file, 'utf8') : '';
  };
  return JSON.parse(json, (_key, value: WithText | null) => {
    if (typeof value?.textFile !== 'string') return value;
    const { textFile, ...rest } = value;
    const name = path.basename(textFile);
    if (!texts.has(name)) texts.set(name, read(name));
    return { ...rest, text: texts.get(name) };
  });
}

/** A queued task whose text is lost stops, so that nothing is sent in its place and the others go on. */
export function withoutLostPrompts(record: SessionRecord): SessionRecord {
  const { recovery, timeline, updatedAt } = record;
  const lost = queueOf(recovery).filter(({ text }) => text === '');
  if (lost.length === 0) return record;
  const detail = `its text is missing from ${statePath('prompts', record.id)}`;
  const stopped = (task: Task): Task => ({ ...task, outcome: 'stopped', problems: [{ type: 'error', detail }] });
  const tasks = recovery.tasks.map((task) => (lost.includes(task) ? stopped(task) : task));
  const job = jobOf(recovery.phase);
  const isOfLost = job !== undefined && job.type !== 'resume' && lost.some(({ id }) => id === job.taskId);
  const text = `${counted(lost.length, 'queued prompt')} cannot be sent, since the text is missing from the state folder.`;
  return {
    ...record,
    recovery: { ...recovery, tasks, phase: isOfLost ? { name: 'watching' } : recovery.phase },
    timeline: [...timeline, entryAfter(timeline, notice('problem', 'problem', text), updatedAt)],
  };
}
