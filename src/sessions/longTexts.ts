import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { namesIn } from '../platform/files';
import { statePath, writablePath } from '../platform/stateFolder';

// A record is rewritten at every change, so a long prompt is written once, to a file of its own that the record names.

const LONGEST_INLINE = 2000;

interface WithText {
  id?: unknown;
  text?: unknown;
  textFile?: unknown;
}

/** File names by prompt id, so that a text is hashed once. */
let known = new Map<unknown, { text: string; name: string }>();

/** Writes `record` by `write`, with its long prompts set aside. Files that it no longer names are then removed. */
export function withLongTextsAside(record: { id: string }, write: (json: string) => void): void {
  const folder = statePath('prompts', record.id);
  const present = new Set(namesIn(folder));
  const named: typeof known = new Map();
  const setAside = (_key: string, value: WithText | null): unknown => {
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
  const json = JSON.stringify(record, setAside, 2);
  write(`${json}\n`);
  known = named;
  for (const name of present) if (!json.includes(name)) fs.rmSync(path.join(folder, name), { force: true });
}

/** Parses what `withLongTextsAside` wrote. It throws where the JSON is bad or a file is missing. */
export function parseWithLongTexts(id: string, json: string): unknown {
  return JSON.parse(json, (_key, value: WithText | null) => {
    if (typeof value?.textFile !== 'string') return value;
    const { textFile, ...rest } = value;
    return { ...rest, text: fs.readFileSync(path.join(statePath('prompts', id), path.basename(textFile)), 'utf8') };
  });
}
