import { classifyInput } from '../claude/keys';
import type { Reading } from '../claude/stops/stopFrom';
import { fail, succeed, type Result } from '../core/result';
import type { Stop } from '../core/stop';
import { isAfterHeapOfMarks, Mirror, TURN_MARKER } from '../drivers/terminal/screen/mirror';
import { LAG } from '../drivers/terminal/screen/turn';
import { LONGEST_UNREAD_MS, QUIET_MS, Watcher, type TerminalState } from '../drivers/terminal/screen/watcher';
import type { Size } from '../platform/terminal';
import { readSize, type Cast } from './cast';

/** How a recording or a printed text ends. */
export interface Finding {
  stop: Stop | null;
  menuOpen: boolean;
  builtInWait: boolean;
  draft: string | null;
}

/** The time is checked after each piece of output of this length. */
const PIECE = 128;
/** Processor time that a recording may take: this much, and a little more for each character that has been played. */
const BASE_MICROSECONDS = 3_000_000;
const MICROSECONDS_A_CHARACTER = 0.3;
const TOO_COSTLY = fail('takes too long to play: it redraws far more than Claude Code does');
/** xterm.js keeps every combining mark, at 30 times its size. This many pieces may end in a heap of them. */
const MOST_HEAPS = 1000;
const TOO_MANY_MARKS = fail('piles up far more combining marks than any text has');

/** Plays a recording to the watcher, which looks at the moments at which it would in a live session. */
export function replay({ size, startedAt, events }: Cast, now: number | undefined, reading: Reading): Result<Finding> {
  const start = startedAt ?? (now ?? Date.now()) - (events.at(-1)?.offset ?? 0);
  let clock = start;
  let lookedAt = start;
  const mirror = new Mirror(size);
  const watcher = new Watcher(mirror, { reading, now: () => clock, answer() {}, onChange() {} });
  const look = (): TerminalState => {
    watcher.forgetScreen();
    return watcher.look();
  };
  // Where keys were not recorded, any change on the screen may have followed an Enter.
  const keysRecorded = events.some(({ code }) => code === 'i');
  const began = process.cpuUsage();
  let played = 0;
  let heaps = 0;
  const isOverTime = (): boolean =>
    process.cpuUsage(began).user > BASE_MICROSECONDS + played * MICROSECONDS_A_CHARACTER;

  for (const { offset, code, data } of events) {
    if (isOverTime()) return TOO_COSTLY;
    const at = Math.round(start + offset);
    if (!watcher.midFrame && (at - clock >= QUIET_MS || at - lookedAt >= LONGEST_UNREAD_MS)) {
      lookedAt = clock;
      look();
      if (!keysRecorded && watcher.screen().surface === 'prompt') watcher.onKey('enter', 'user');
    }
    clock = at;
    if (code === 'r') resize(mirror, readSize(data) ?? mirror.size);
    for (let from = 0; code === 'o' && from < data.length; from += PIECE) {
      const piece = data.slice(from, from + PIECE);
      mirror.write(piece);
      played += piece.length;
      if (isAfterHeapOfMarks(mirror.terminal) && ++heaps > MOST_HEAPS) return TOO_MANY_MARKS;
      if (isOverTime()) return TOO_COSTLY;
    }
    if (code === 'i') watcher.onKey(classifyInput(data), 'user');
    if (code === 'm' && data === TURN_MARKER) watcher.observer.onFrame({ ...watcher.screen(), working: true }, clock);
  }
  look();
  // Nothing follows, so a source that has not spoken yet never will.
  clock += LAG;
  const { stop, surface, draft } = look();
  return succeed({
    stop,
    menuOpen: surface === 'limit-menu',
    builtInWait: watcher.screen().builtInWait !== null,
    draft,
  });
}

/** By steps, since xterm.js rewraps every line before it drops any, and 2000 columns into 2 would make millions. */
function resize({ terminal }: Mirror, { cols, rows }: Size): void {
  while (terminal.cols > 8 * Math.max(cols, 2)) terminal.resize(Math.ceil(terminal.cols / 8), terminal.rows);
  terminal.resize(cols, rows);
}
