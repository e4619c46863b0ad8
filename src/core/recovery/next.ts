import { canStall, isSaid, READY } from '../observation';
import { mendingCommand } from '../stop';
import { queueOf } from '../tasks/task';
import { oneLine } from '../text';
import { SECOND } from '../time/durations';
import type { Blocked, Waiting } from '../wording/reasons';
import { awaitedBackground, isWritten } from './ending';
import type { Context } from './events';
import { boundOnQueue, boundOnWait, dueAt, quotaWait, retryAt } from './schedule';
import { phaseBefore, Recovery, stopOf, taskInHand, waitOf, type Job, type PhaseOf, type Wait } from './state';
import { choreOf, firstPromptOf, handBackOf } from './tasks';

/** `until` is when a resume, or the start of the queue, is due. */
export type Next =
  | { type: 'idle' }
  | { type: 'send'; job: Job }
  | { type: 'wait'; why: Waiting; until: number | null }
  | { type: 'blocked'; why: Blocked; until: number | null };

/** How long a prompt may be in doubt before the user is asked. */
const DOUBT_TIMEOUT = 30 * SECOND;

const wait = (why: Waiting, until: number | null = null): Extract<Next, { type: 'wait' }> => ({
  type: 'wait',
  why,
  until,
});
const blocked = (why: Blocked, until: number | null = null): Next => ({ type: 'blocked', why, until });

export const isInDoubt = ({ phase }: Recovery, now: number): boolean =>
  phase.name === 'unconfirmed' && now - phase.sentAt >= DOUBT_TIMEOUT;

export const isStalled = ({ seen, isNight, policy, quietMs }: Context): boolean =>
  canStall(seen, isNight) && policy.stallAfter > 0 && quietMs >= policy.stallAfter;

/** The one decision of what a session does next. Acting, the status and "is it still wanted" all read it. */
export function nextOf(state: Recovery, context: Context): Next {
  const { phase } = state;
  const { seen, now } = context;
  if (seen.dialog && !seen.stop) return blocked({ type: 'dialog' });
  const isBeingEnded = state.isPassed && context.canAbort;
  if (isStalled(context) && !isBeingEnded) return blocked({ type: 'stalled' });
  if (state.hold && !seen.busy) return blocked({ type: state.hold });
  if (isInDoubt(state, now)) return blocked({ type: 'unconfirmed' });
  if (seen.busy || phase.name === 'confirming' || phase.name === 'unconfirmed') return wait({ type: 'turn' });
  if (phase.name === 'needs-user') return blocked(blockOfStop(phase, context));
  if (phase.name === 'cancelled' || (phase.name === 'sending' && phase.withdrawn))
    return blocked({ type: 'cancelled' });
  const pending = waitOf(phase);
  return pending ? nextOfWait(pending, state, context) : nextOfQueue(state, context);
}

function blockOfStop({ stop, reason }: PhaseOf<'needs-user'>, { seen }: Context): Blocked {
  const command = mendingCommand(stop);
  const since = seen.received.slice(seen.received.findLastIndex(isSaid) + 1);
  return command && since.some(({ head }) => head.startsWith(command))
    ? { type: 'mended', detail: `Claude has not gone on since your ${command}` }
    : { type: 'gave-up', detail: reason };
}

function nextOfWait(pending: Wait, state: Recovery, context: Context): Next {
  const bound = boundOnWait(pending, state, context);
  if (bound) return blocked(bound);
  const at = dueAt(pending, state, context);
  const quota = !pending.chosen && at > retryAt(pending, state, context) && quotaWait(state, context);
  const meanwhile = wait(quota ? { type: quota.type } : { type: 'stop', detail: pending.stop.cause }, at);
  return context.now < at ? meanwhile : whenFree({ type: 'resume', wait: pending }, meanwhile, state, context);
}

const BACKGROUND_WORDS = {
  shell: 'a background command',
  agent: 'a background agent',
  'wake-up': 'a wake-up',
  goal: 'a goal',
};

function nextOfQueue(state: Recovery, context: Context): Next {
  const { inHand, queueBlock } = state;
  if (state.gitFailure !== null) return blocked({ type: 'git-failed', detail: `git has failed (${state.gitFailure})` });
  const chore = choreOf(state, context);
  if (inHand?.stage.name === 'ending') {
    const [work] = awaitedBackground(state, context);
    return wait(
      work
        ? { type: 'background', detail: `it waits for ${BACKGROUND_WORDS[work.kind]} (${oneLine(work.what, 80)})` }
        : { type: 'writing' },
    );
  }
  if (inHand?.stage.name === 'mend')
    return queueBlock
      ? blocked(queueBlock)
      : whenAllowed({ type: 'prompt', taskId: inHand.taskId, text: handBackOf(state) }, state, context);
  if (chore?.type === 'check') return wait({ type: 'check' });
  if (chore?.type === 'withdraw' || taskInHand(state)?.outcome === 'running') return wait({ type: 'handing-over' });

  const [task] = queueOf(state);
  if (!task) return { type: 'idle' };
  if (queueBlock) return blocked(queueBlock);
  const isFresh = task.fresh || context.isNight;
  const place = task.retry?.text ? task.conversation : isFresh ? { id: undefined } : state.returnTo;
  const job: Job =
    place && state.clearedFor !== task.id
      ? { type: 'clear', taskId: task.id, ...(place.id && { to: place.id }) }
      : { type: 'prompt', taskId: task.id, text: firstPromptOf(task, state, isFresh) };
  const next = whenAllowed(job, state, context, state.queueStart);
  if (next.type !== 'send') return next;
  return chore ? wait({ type: 'handing-over' }) : isWritten(state, context) ? next : wait({ type: 'writing' });
}

/** Pauses, bounds and the quota hold for whatever the queue sends. */
function whenAllowed(job: Job, state: Recovery, context: Context, start: number | null = null): Next {
  const bound = boundOnQueue(state, context);
  if (bound) return blocked(bound);
  const quota = quotaWait(state, context);
  const at = Math.max(start ?? 0, quota?.until ?? 0);
  if (at <= context.now) return whenFree(job, wait({ type: 'handing-over' }), state, context);
  // The user is still here now, and may be asleep by then.
  const { foreseen } = context.seen;
  return foreseen
    ? blocked({ type: 'obstacle', detail: foreseen }, at)
    : wait({ type: at === quota?.until ? quota.type : 'start' }, at);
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
  if (
    (!state.isPassed && seen.stop?.id !== stopOf(phase)?.id) ||
    seen.turn !== handled.turn ||
    (seen.cancelledAt !== 0 && seen.cancelledAt !== handled.cancelledAt)
  )
    return false;
  const before = { ...state, phase: phaseBefore(phase.job), setback: null };
  const next = nextOf(before, { ...context, seen: { ...seen, input: READY, dialog: false, hasTranscript: false } });
  return next.type === 'send' && JSON.stringify(next.job) === JSON.stringify(phase.job);
}
