import * as z from 'zod/mini';
import { reasonOf, REASONS, type Why } from '../wording/reasons';
import type { Context } from './events';
import { nextOf } from './next';
import { quotaWait } from './schedule';
import { Recovery, stopOf, taskAtWork, taskInHand } from './state';
import { Step } from './step';

/** `Next`, as the user sees it. */
export const Status = z.object({
  /** `held` has stopped, and will not be resumed unless the user says so. */
  state: z.enum(['working', 'waiting', 'held', 'needs-user', 'idle']),
  /** The code to decide by, and the clause to show. */
  why: z.nullable(z.enum(Object.keys(REASONS) as Why['type'][])),
  reason: z.nullable(z.string()),
  /** The kind of the stop that stands, if one does. */
  kind: z.nullable(z.string()),
  resetAt: z.nullable(z.number()),
  /** Set exactly while a resume, or the start of the queue, is pending. */
  resumeAt: z.nullable(z.number()),
});
export type Status = z.infer<typeof Status>;

export const IDLE: Status = { state: 'idle', why: null, reason: null, kind: null, resetAt: null, resumeAt: null };

export function statusOf(state: Recovery, context: Context): Status {
  const next = nextOf(state, context);
  if (next.type === 'idle') return IDLE;
  const { why, until } = next.type === 'send' ? { why: { type: 'handing-over' as const }, until: null } : next;
  // Once Claude is in a turn again, the stop is behind it.
  const stop = ['turn', 'dialog', 'stalled'].includes(why.type) ? undefined : stopOf(state.phase);
  return {
    state: REASONS[why.type].state,
    why: why.type,
    reason: reasonOf(why),
    kind: stop?.kind ?? null,
    resetAt: stop?.resetAt ?? null,
    resumeAt: until,
  };
}

type Spent = Recovery['spent'];

/** The time waited out on limits and the time blocked on the user, up to `now`. */
export function spentUntil({ current, ...totals }: Spent, now: number): Omit<Spent, 'current'> {
  return current ? { ...totals, [current.on]: totals[current.on] + Math.max(0, now - current.since) } : totals;
}

/** The totals change only when the session's state does, so that a wait does not rewrite the record. */
export function countTime(step: Step): void {
  const { state, context } = step;
  const { now } = context;
  const status = statusOf(state, context);
  const limited =
    status.state === 'waiting' && (status.kind === 'usage-limit' || quotaWait(state, context) !== undefined);
  const on = limited ? 'waitedMs' : status.state === 'needs-user' ? 'blockedMs' : undefined;
  if (on !== state.spent.current?.on)
    state.spent = { ...spentUntil(state.spent, now), current: on ? { on, since: now } : null };
  noteSpan(step, status.why === 'check' ? 'check' : status.state === 'waiting' ? 'wait' : undefined);
}

const SPANS_KEPT = 100;

function noteSpan(step: Step, doing: 'wait' | 'check' | undefined): void {
  const { now } = step.context;
  const task = taskInHand(step.state);
  const type = taskAtWork(step.state) && doing;
  if (!task || task.spans.find(({ to }) => to === null)?.type === type) return;
  const ended = task.spans.map((span) => ({ ...span, to: span.to ?? Math.max(span.from, now) }));
  step.changeTask(task.id, { spans: [...ended, ...(type ? [{ type, from: now, to: null }] : [])].slice(-SPANS_KEPT) });
}
