import * as z from 'zod/mini';
import { SECOND } from '../time/durations';
import type { Context } from './events';
import { dueAt, HOLD_REASONS, holdOnQueue, holdOnWait, queueDueAt, reserveEnd, type Hold } from './schedule';
import { jobOf, stopOf, waitOf, type Recovery } from './state';

/** A session as its user sees it. */
export const Status = z.object({
  /** `held` has stopped, and will not be resumed unless the user says so. */
  state: z.enum(['working', 'waiting', 'held', 'needs-user', 'idle']),
  reason: z.nullable(z.string()),
  /** The kind of the stop that stands, if one does. */
  kind: z.nullable(z.string()),
  resetAt: z.nullable(z.number()),
  /** Set exactly while a resume, or the start of the queue, is pending. */
  resumeAt: z.nullable(z.number()),
});
export type Status = z.infer<typeof Status>;

export const IDLE: Status = { state: 'idle', reason: null, kind: null, resetAt: null, resumeAt: null };

/** How long a prompt may be in doubt before the user is asked. */
export const DOUBT_TIMEOUT = 30 * SECOND;
export const UNCONFIRMED = 'it is not certain that Claude got the last prompt';
export const AT_DIALOG = 'it is waiting for an answer';
export const QUEUE_PAUSED = 'the queue is paused';
export const STALLED = 'it has made no progress for a long time';
export const RESERVED = 'claudeAuto.weeklyReserve keeps the rest of the weekly quota';

export const isStalled = ({ seen, policy, quietMs }: Context): boolean =>
  seen.busy && !seen.dialog && policy.stallAfter > 0 && quietMs >= policy.stallAfter;

const heldBy = (hold: Hold): Pick<Status, 'state' | 'reason'> => ({
  state: hold === 'paused' ? 'held' : 'needs-user',
  reason: HOLD_REASONS[hold],
});

export function statusOf(state: Recovery, context: Context): Status {
  const { phase } = state;
  const { seen, now } = context;
  const stop = stopOf(phase);
  const stopped = { ...IDLE, kind: stop?.kind ?? null, resetAt: stop?.resetAt ?? null };
  if (seen.dialog && !seen.stop) return { ...IDLE, state: 'needs-user', reason: AT_DIALOG };
  if (isStalled(context)) return { ...IDLE, state: 'needs-user', reason: STALLED };
  if (phase.name === 'unconfirmed' && now - phase.sentAt >= DOUBT_TIMEOUT)
    return { ...stopped, state: 'needs-user', reason: UNCONFIRMED };
  if (seen.busy || phase.name === 'confirming' || phase.name === 'unconfirmed') return { ...IDLE, state: 'working' };
  if (phase.name === 'needs-user') return { ...stopped, state: 'needs-user', reason: phase.reason };
  if (phase.name === 'cancelled' || (phase.name === 'sending' && phase.withdrawn))
    return { ...stopped, state: 'held', reason: 'the resume is cancelled' };

  const { setback, told } = state;
  const obstacle =
    told.includes('obstacle') && (seen.input.state === 'blocked' ? seen.input.obstacle : setback?.reason);
  const reserved = reserveEnd(state, context);
  const wait = waitOf(phase);
  if (wait) {
    const hold = holdOnWait(wait, state, context);
    if (hold) return { ...stopped, ...heldBy(hold) };
    const resumeAt = dueAt(wait, state, context);
    if (obstacle && now >= resumeAt) return { ...stopped, state: 'needs-user', reason: obstacle, resumeAt };
    if (setback && setback.until > resumeAt)
      return { ...stopped, state: 'waiting', reason: setback.reason, resumeAt: setback.until };
    return { ...stopped, state: 'waiting', reason: resumeAt === reserved ? RESERVED : wait.stop.cause, resumeAt };
  }
  if (state.queue.length === 0) return IDLE;
  if (state.queueState === 'cancelled')
    return { ...IDLE, state: 'held', reason: 'the start of the queue is cancelled' };
  if (state.queueState === 'held') return { ...IDLE, state: 'needs-user', reason: state.queueProblem ?? QUEUE_PAUSED };
  const hold = holdOnQueue(state, context);
  if (hold) return { ...IDLE, ...heldBy(hold) };
  const resumeAt = queueDueAt(state, context);
  if (resumeAt !== undefined && seen.foreseen) return { ...IDLE, state: 'needs-user', reason: seen.foreseen, resumeAt };
  if (resumeAt !== undefined)
    return { ...IDLE, state: 'waiting', reason: resumeAt === reserved ? RESERVED : 'the queue starts later', resumeAt };
  if (obstacle) return { ...IDLE, state: 'needs-user', reason: obstacle };
  if (setback && setback.until > now)
    return { ...IDLE, state: 'waiting', reason: setback.reason, resumeAt: setback.until };
  if (seen.input.state === 'in-use' && seen.input.until !== undefined)
    return { ...IDLE, state: 'waiting', reason: 'its window has closed', resumeAt: seen.input.until };
  return { ...IDLE, state: 'working' };
}

/** Whether anything would be lost if the session ended now. */
export function hasPendingWork({ phase, queue }: Recovery, working: boolean): boolean {
  return working || queue.length > 0 || phase.name === 'waiting' || jobOf(phase) !== undefined;
}
