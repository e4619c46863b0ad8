import fs from 'node:fs';
import { parseArgs, stripVTControlCharacters } from 'node:util';
import { DateTime } from 'luxon';
import { readPrintResult } from '../claude/print/printOutput';
import { CHARACTERS_READ, lastPrintedError } from '../claude/stops/printed';
import { stopFrom, type Reading } from '../claude/stops/stopFrom';
import { fail, messageOf, succeed, type Result } from '../core/result';
import type { RawSettings } from '../core/settings/policy';
import { Instant } from '../core/time/clockTime';
import { Settings } from '../engine/settings';
import { readCast } from './cast';
import { EXIT, refuse, say } from './output';
import { replay, type Finding } from './replay';

const LARGEST_FILE = 32 * 1024 * 1024;

export function explainCommand(args: string[], raw: RawSettings): number {
  let request;
  try {
    request = parseArgs({ args, allowPositionals: true, options: { now: { type: 'string' } } });
  } catch (error) {
    return refuse(messageOf(error), EXIT.usage);
  }
  const [file, ...more] = request.positionals;
  if (!file || more.length > 0) return refuse('usage: claude-auto explain FILE [--now ISO]', EXIT.usage);
  const now = request.values.now === undefined ? undefined : DateTime.fromISO(request.values.now.trim()).toMillis();
  if (now !== undefined && !Instant.safeParse(now).success)
    return refuse(`--now must be an ISO time such as 2027-01-10T09:00:00Z, not "${request.values.now}".`, EXIT.usage);

  // A dependency listens for these signals, and its listener could not run during the replay, so Ctrl+C would do nothing.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.removeAllListeners(signal);
  const settings = new Settings(say);
  settings.apply(raw);
  const text = readInput(file);
  const finding = text.ok ? explain(text.value, /\.cast$/i.test(file), now, settings.reading) : text;
  if (!finding.ok) return refuse(`${file} ${finding.problem}.`, EXIT.usage);
  const { stop, ...screen } = finding.value;
  const resetAt = stop?.resetAt == null ? null : new Date(stop.resetAt).toISOString();
  process.stdout.write(
    `${JSON.stringify({ kind: stop?.kind ?? 'none', resetAt, ...screen, cause: stop?.cause ?? null })}\n`,
  );
  return 0;
}

export function explain(text: string, isCast: boolean, now: number | undefined, reading: Reading): Result<Finding> {
  if (isCast || /^\{\s*"version"\s*:\s*\d.*"(?:width|term)"/.test(text)) {
    const cast = readCast(text);
    return cast.ok ? replay(cast.value, now, reading) : cast;
  }
  const plain = stripVTControlCharacters(text.trimEnd().slice(-CHARACTERS_READ));
  // With `--verbose`, json is one line of any length.
  const result = readPrintResult(text) ?? readPrintResult(plain);
  const message = result ? result.error : lastPrintedError(plain, reading.custom);
  const stop =
    message === undefined
      ? null
      : stopFrom('printed', { message, exactReset: result?.exactReset }, now ?? Date.now(), reading);
  const limited = stop?.kind === 'usage-limit';
  return succeed({
    stop,
    menuOpen: limited && /\d\. Stop and wait for limit/.test(plain),
    builtInWait: limited && /continuing (?:automatically at|shortly)/i.test(plain),
    draft: null,
  });
}

function readInput(file: string): Result<string> {
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (!stats) return fail('does not exist');
    if (!stats.isFile()) return fail('is not a file');
    if (stats.size > LARGEST_FILE) return fail('is too large: the limit is 32 MB');
    const text = new TextDecoder().decode(fs.readFileSync(file));
    if (text.includes('\0')) return fail('is not UTF-8 text');
    if (hasCrowdedJson(text)) return fail('has too much JSON in one line: the limit is a million values');
    return text.trim() === '' ? fail('is empty') : succeed(text);
  } catch (error) {
    return fail(`cannot be read (${messageOf(error)})`);
  }
}

/** Parsing takes up to 100 bytes for each value, which may be a single byte of the file. */
const MOST_VALUES = 1_000_000;

/** Whether some line holds a list or an object with too many values to parse. */
function hasCrowdedJson(text: string): boolean {
  let [depth, values, inString] = [0, 0, false];
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '\n') [depth, values, inString] = [0, 0, false];
    else if (character === '"') inString = !inString;
    else if (inString) index += character === '\\' && text[index + 1] !== '\n' ? 1 : 0;
    else if (character === '[' || character === '{') values = depth++ === 0 ? 1 : values + 1;
    else if (character === ']' || character === '}') depth = Math.max(0, depth - 1);
    else if (character === ',' && depth > 0) values++;
    if (values > MOST_VALUES) return true;
  }
  return false;
}
