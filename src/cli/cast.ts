import * as z from 'zod/mini';
import { fail, parseJson, succeed, type Result } from '../core/result';
import { LAST_INSTANT } from '../core/time/clockTime';
import { DAY, SECOND } from '../core/time/durations';
import { Size } from '../platform/terminal';

const Header = z.object({
  version: z.literal(2),
  width: Size.shape.cols,
  height: Size.shape.rows,
  timestamp: z.optional(z.number().check(z.minimum(0), z.maximum(LAST_INSTANT / SECOND))),
});
const Event = z.tuple([z.number(), z.string(), z.string()]);

const MOST_EVENTS = 500_000;
const LONGEST_RECORDING = 3650 * DAY;

export interface Cast {
  size: Size;
  startedAt: number | undefined;
  /** `offset` is in milliseconds, and counts the jumps of the clock that markers `clock +Ns` stand for. */
  events: { offset: number; code: string; data: string }[];
}

export function readSize(text: string): Size | undefined {
  const [cols, rows] = text.split('x').map(Number);
  return Size.safeParse({ cols, rows }).data;
}

/** Reads an asciicast v2 recording. */
export function readCast(text: string): Result<Cast> {
  const lines = text.matchAll(/\S[^\r\n]*/g);
  const header = Header.safeParse(parseJson(lines.next().value?.[0] ?? '')).data;
  if (!header)
    return fail(
      'is not an asciicast v2 recording: its first line must give version 2, a width and a height of up to 2000, and any timestamp in seconds',
    );
  const events: Cast['events'] = [];
  let jumped = 0;
  for (const { 0: line, index } of lines) {
    const malformed = (problem: string): Result<never> => fail(`is malformed: line ${lineAt(text, index)} ${problem}`);
    const [seconds, code, data] = Event.safeParse(parseJson(line)).data ?? [];
    if (seconds === undefined || code === undefined || data === undefined)
      return malformed('is not an event [time, code, data]');
    if (code === 'r' && !readSize(data)) return malformed('does not give a size such as 80x24');
    if (code === 'm') jumped += Number(/^clock ([+-]\d+)s$/.exec(data)?.[1] ?? 0);
    const offset = (seconds + jumped) * SECOND;
    if (!(Math.abs(offset) <= LONGEST_RECORDING)) return malformed('is over ten years from the start');
    if (events.push({ offset, code, data }) > MOST_EVENTS) return fail('is too long: the limit is 500,000 events');
  }
  if (events.length === 0) return fail('holds no events');
  return succeed({
    size: { cols: header.width, rows: header.height },
    startedAt: header.timestamp && header.timestamp * 1000,
    events,
  });
}

function lineAt(text: string, index: number): number {
  const lineEnd = /\r\n?|\n/g;
  let line = 1;
  while (lineEnd.test(text) && lineEnd.lastIndex <= index) line++;
  return line;
}
