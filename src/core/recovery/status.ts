import * as z from 'zod/mini';
import { DIALOG_AGE, dueAt, HOLD_REASONS, holdOnQueue, holdOnWait, obstacleOn } from './schedule';
import { type Context, type Recovery, stopOf } from './state';

/** A session as its user sees it. */
export const Status = z.object({
  /** `held` has stopped, and will not be resumed unless the user says so. */
  state: z.enum(['working', 'waiting', 'held', 'needs-user', 'idle']),
  reason: z.nullable(z.string()),
  /** The kind of the stop that stands, if one does. */
  kind: z.nullable(z.string()),
  resetAt: z.nullable(z.number()),
  /** Set exactly while a resume is pending. */
  resumeAt: z.nullable(z.number()),
});
export type Status = z.infer<typeof Status>;

export const IDLE: Status = { state: 'idle', reason: null, kind: null, resetAt: null, resumeAt: null };

export function statusOf(state: Recovery, context: Context): Status {
  const { phase } = state;
  const { seen, now } = context;
  const atDialog = seen.surface === 'other' && context.surfaceAgeMs >= DIALOG_AGE;
  if (atDialog && !seen.stop) return { ...IDLE, state: 'needs-user', reason: 'it is waiting for an answer' };
  if (seen.busy || phase.name === 'confirming') return { ...IDLE, state: 'working' };

  const stop = stopOf(phase);
  const stopped = { ...IDLE, kind: stop?.kind ?? null, resetAt: stop?.resetAt ?? null };
  if (phase.name === 'needs-user') return { ...stopped, state: 'needs-user', reason: phase.reason };
  if (phase.name === 'cancelled') return { ...stopped, state: 'held', reason: 'the resume is cancelled' };

  const obstacle = state.setback?.reason ?? (state.told.includes('obstacle') ? obstacleOn(seen) : undefined);
  const job = phase.name === 'watching' ? undefined : 'job' in phase ? phase.job : phase;
  if (job && 'wait' in job) {
    const hold = holdOnWait(job.wait, state, context);
    if (hold) return { ...stopped, state: hold === 'paused' ? 'held' : 'needs-user', reason: HOLD_REASONS[hold] };
    const resumeAt = dueAt(job.wait, state, context);
    if (obstacle && now >= resumeAt) return { ...stopped, state: 'needs-user', reason: obstacle, resumeAt };
    return { ...stopped, state: 'waiting', reason: job.wait.stop.cause, resumeAt };
  }
  if (state.queue.length === 0) return IDLE;
  if (state.queueState === 'held') return { ...IDLE, state: 'needs-user', reason: 'the queue is paused' };
  const hold = holdOnQueue(state, context);
  if (hold) return { ...IDLE, state: hold === 'paused' ? 'held' : 'needs-user', reason: HOLD_REASONS[hold] };
  return obstacle ? { ...IDLE, state: 'needs-user', reason: obstacle } : { ...IDLE, state: 'working' };
}

/** Whether anything would be lost if the session ended now. */
export function hasPendingWork({ phase, queue }: Recovery, working: boolean): boolean {
  return working || queue.length > 0 || phase.name === 'waiting' || 'job' in phase;
}
