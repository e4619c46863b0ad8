import { READY } from '../observation';
import { queueOf } from '../tasks/task';
import { SECOND } from '../time/durations';
import type { Context } from './events';
import { boundOnQueue, boundOnWait, dueAt, queueDueAt, reserveEnd, type Bound } from './schedule';
import { phaseBefore, QueueBlock, Recovery, stopOf, waitOf, type Job, type Wait } from './state';
import { choreOf } from './tasks';

/** Why nothing is sent for now. It passes by itself. */
export type Waiting =
  | { type: 'turn' | 'handing-over' | 'reserve' | 'start' | 'window-closed' | 'restart' }
  | { type: 'stop' | 'retry'; detail: string };

/** Why nothing is sent until the user acts. */
export type Block =
  | QueueBlock
  | Bound
  | { type: 'dialog' | 'stalled' | 'unconfirmed' | 'cancelled' }
  | { type: 'gave-up' | 'obstacle'; detail: string };

export type Why = Waiting | Block;

/** `until` is when a resume, or the start of the queue, is due. */
export type Next =
  | { type: 'idle' }
  | { type: 'send'; job: Job }
  | { type: 'wait'; why: Waiting; until: number | null }
  | { type: 'blocked'; why: Block; until: number | null };

/** How long a prompt may be in doubt before the user is asked. */
const DOUBT_TIMEOUT = 30 * SECOND;

const wait = (why: Waiting, until: number | null = null): Extract<Next, { type: 'wait' }> => ({
  type: 'wait',
  why,
  until,
});
const blocked = (why: Block, until: number | null = null): Next => ({ type: 'blocked', why, until });

export const isInDoubt = ({ phase }: Recovery, now: number): boolean =>
  phase.name === 'unconfirmed' && now - phase.sentAt >= DOUBT_TIMEOUT;

/** The one decision of what a session does next. Acting, the status and "is it still wanted" all read it. */
export function nextOf(state: Recovery, context: Context): Next {
  const { phase } = state;
  const { seen, policy, quietMs, now } = context;
  if (seen.dialog && !seen.stop) return blocked({ type: 'dialog' });
  if (seen.busy && !seen.dialog && policy.stallAfter > 0 && quietMs >= policy.stallAfter)
    return blocked({ type: 'stalled' });
  if (isInDoubt(state, now)) return blocked({ type: 'unconfirmed' });
  if (seen.busy || phase.name === 'confirming' || phase.name === 'unconfirmed') return wait({ type: 'turn' });
  if (phase.name === 'needs-user') return blocked({ type: 'gave-up', detail: phase.reason });
  if (phase.name === 'cancelled' || (phase.name === 'sending' && phase.withdrawn))
    return blocked({ type: 'cancelled' });
  const pending = waitOf(phase);
  return pending ? nextOfWait(pending, state, context) : nextOfQueue(state, context);
}

function nextOfWait(pending: Wait, state: Recovery, context: Context): Next {
  const bound = boundOnWait(pending, state, context);
  if (bound) return blocked(bound);
  const at = dueAt(pending, state, context);
  const meanwhile = wait(
    at === reserveEnd(state, context) ? { type: 'reserve' } : { type: 'stop', detail: pending.stop.cause },
    at,
  );
  return context.now < at ? meanwhile : whenFree({ type: 'resume', wait: pending }, meanwhile, state, context);
}

function nextOfQueue(state: Recovery, context: Context): Next {
  const [task] = queueOf(state);
  if (!task) return { type: 'idle' };
  const block = state.queueBlock ?? boundOnQueue(state, context);
  if (block) return blocked(block);
  const at = queueDueAt(state, context);
  const { foreseen } = context.seen;
  // The user is still here now, and may be asleep by then.
  if (at !== undefined && foreseen) return blocked({ type: 'obstacle', detail: foreseen }, at);
  if (at !== undefined) return wait({ type: at === reserveEnd(state, context) ? 'reserve' : 'start' }, at);
  const meanwhile = wait({ type: 'handing-over' });
  const job: Job =
    task.fresh && state.clearedFor !== task.id
      ? { type: 'clear', taskId: task.id }
      : { type: 'prompt', taskId: task.id, text: task.text };
  const next = whenFree(job, meanwhile, state, context);
  return next.type === 'send' && choreOf(state) ? meanwhile : next;
}

/** A job is due, and goes out once Claude can take it. */
function whenFree(
  job: Job,
  meanwhile: Extract<Next, { type: 'wait' }>,
  { phase, setback }: Recovery,
  { seen: { input }, now }: Context,
): Next {
  const isFree = phase.name !== 'sending' && input.state === 'ready' && now >= (setback?.until ?? 0);
  if (isFree) return { type: 'send', job };
  if (input.state === 'absent') return wait({ type: input.why }, input.until);
  if (input.state === 'blocked' && phase.name !== 'sending')
    return blocked({ type: 'obstacle', detail: input.obstacle }, meanwhile.until);
  if (setback?.type === 'obstacle') return blocked({ type: 'obstacle', detail: setback.reason }, meanwhile.until);
  return setback && setback.until > now ? wait({ type: 'retry', detail: setback.reason }, setback.until) : meanwhile;
}

/** Whether what the driver is sending would be sent again now. */
export function isStillWanted(state: Recovery, context: Context): boolean {
  const { phase, handled } = state;
  const { seen } = context;
  if (phase.name !== 'sending' || phase.withdrawn) return false;
  if (seen.stop?.id !== stopOf(phase)?.id || seen.turn !== handled.turn || seen.cancelledAt > handled.cancelledAt)
    return false;
  const before = { ...state, phase: phaseBefore(phase.job), setback: null };
  const next = nextOf(before, { ...context, seen: { ...seen, input: READY, dialog: false } });
  return next.type === 'send' && JSON.stringify(next.job) === JSON.stringify(phase.job);
}
