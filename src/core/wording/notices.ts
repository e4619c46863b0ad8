import * as z from 'zod/mini';
import type { Policy } from '../settings/policy';
import { Instant } from '../time/clockTime';
import { DAY } from '../time/durations';

export type NoticeType =
  | 'limit'
  | 'error'
  | 'resumed'
  | 'reset'
  | 'cancelled'
  | 'paused'
  | 'unpaused'
  | 'rescheduled'
  | 'bound'
  | 'gave-up'
  | 'needs-user'
  | 'dialog'
  | 'prompt-sent'
  | 'queue-finished'
  | 'revived'
  | 'takeover'
  | 'left'
  | 'draft'
  | 'result'
  | 'problem';

/** Something that happened to a session. It never quotes the conversation. */
export const Notice = z.object({
  /** A NoticeType, or one that a later version has added. */
  type: z.string(),
  /** `quiet` shows in the timeline alone. */
  level: z.enum(['quiet', 'info', 'problem']),
  /** `{time}` stands for `time`, which each reader formats for its own locale. */
  text: z.string(),
  time: z.optional(Instant),
  /** Tells apart what one type covers. */
  code: z.optional(z.enum(['restart', 'failure', 'check', '/compact', '/login'])),
  taskId: z.optional(z.string()),
  /** Without this it goes to both. */
  only: z.optional(z.enum(['timeline', 'webhook'])),
});
export type Notice = z.infer<typeof Notice>;

export const TimelineEntry = z.extend(Notice, { seq: z.number(), at: Instant });
export type TimelineEntry = z.infer<typeof TimelineEntry>;

export const TIMELINE_LIMIT = 200;

export function notice(type: NoticeType, level: Notice['level'], text: string, time?: number): Notice {
  return { type, level, text, ...(time !== undefined && { time }) };
}

export function entryAfter(timeline: readonly TimelineEntry[], added: Notice, at: number): TimelineEntry {
  return { ...added, at, seq: (timeline.at(-1)?.seq ?? 0) + 1 };
}

export function isWanted({ level }: Notice, setting: Policy['notifications']): boolean {
  return setting !== 'off' && (level === 'problem' || (level === 'info' && setting === 'all'));
}

/** A clock time, with the day where that is not today. */
export function formatTime(at: number, now: number, locale?: string): string {
  const today = new Date(at).toDateString() === new Date(now).toDateString();
  const day =
    Math.abs(at - now) < 6 * DAY ? ({ weekday: 'short' } as const) : ({ month: 'short', day: 'numeric' } as const);
  return new Date(at).toLocaleString(locale, { ...(!today && day), hour: 'numeric', minute: '2-digit' });
}

export function wordingOf({ text, time }: Notice, now: number, locale?: string): string {
  return time === undefined ? text : text.replace('{time}', formatTime(time, now, locale));
}

/** One sentence for all that happened while the user was away. */
export function summarize(entries: readonly Notice[]): string {
  const counted: ReadonlyArray<readonly [NoticeType, once: string, often: string, code?: Notice['code']]> = [
    ['limit', 'hit a usage limit', 'hit # usage limits'],
    ['error', 'stopped on an error', 'stopped on # errors'],
    ['revived', 'was restarted', 'was restarted # times', 'restart'],
    ['resumed', 'has resumed', 'has resumed # times'],
    ['prompt-sent', 'was sent a queued prompt', 'was sent # queued prompts'],
    ['queue-finished', 'finished the queue', 'finished # queues'],
    ['result', 'finished a background run', 'finished # background runs'],
    ['result', 'failed in a background run', 'failed in # background runs', 'failure'],
  ];
  const parts = counted.flatMap(([type, once, often, code]) => {
    const count = entries.filter((entry) => entry.type === type && entry.code === code).length;
    return count === 0 ? [] : [count === 1 ? once : often.replace('#', String(count))];
  });
  return parts.length === 0 ? '' : `Claude ${new Intl.ListFormat('en-GB').format(parts)}.`;
}
