import { lastPromptAt } from '../observation';
import type { Stop } from '../stop';
import { queueOf } from '../tasks/task';
import { SECOND } from '../time/durations';
import { notice, type Notice } from '../wording/notices';
import { boundOnWait, dueAt, spentBound } from './schedule';
import { stopOf, waitOf, type Phase, type Wait } from './state';
import type { Step } from './step';
import { endTask } from './tasks';

/** Decides what a new stop leads to: a wait, or the user. */
export function onStop(step: Step, stop: Stop): void {
  const { state, context } = step;
  const before = state.phase;
  const unasked = context.seen.startedBy === 'claude';
  step.forgetTurn();
  state.handled = { ...state.handled, promptAt: lastPromptAt(context.seen.received) };
  state.setback = null;
  if (stop.kind === 'safeguard' || stop.kind === 'needs-user') step.blockQueue();
  if (stop.kind === 'safeguard') endTask(step, { type: 'error', detail: `${stop.cause}. ${DROPPED}` });
  if (stop.kind === 'needs-user') {
    endTask(step, { type: 'error', detail: stop.cause });
    reportDroppedTime(step, 'waiting no longer helps');
    state.phase = { name: 'needs-user', stop, reason: stop.cause };
    return step.tell(notice('needs-user', 'problem', `Claude has stopped and needs you: ${stop.cause}.`));
  }
  // A background task that wakes Claude into the same limit does not undo the user's choice.
  if (unasked && before.name === 'cancelled') {
    state.phase = { name: 'cancelled', stop };
    return;
  }
  const bar = context.barOnRetry?.(stop);
  if (bar) return giveUp(step, stop, `${stop.cause}, and ${bar}`);
  if (stop.kind === 'transient') state.transientSince ??= context.now;
  if (stop.kind === 'usage-limit') {
    state.limitedSince ??= context.now;
    // The API has answered, so any outage is over.
    state.transientSince = null;
    state.tries = { ...state.tries, transient: 0 };
  }
  const chosen = chosenTime(step);
  const bound = chosen ? undefined : spentBound(stop, state, context);
  if (bound) return giveUp(step, stop, `${stop.cause}, and claudeAuto.${bound} allows no further try`);

  const wait = { stop, chance: context.chance, chosen };
  state.phase = { name: 'waiting', wait };
  step.tell(stopNotice(step, wait, before));
}

const DROPPED = 'Claude Code has dropped that prompt from the conversation.';

export function giveUp(step: Step, stop: Stop, reason: string): void {
  step.state.phase = { name: 'needs-user', stop, reason };
  step.blockQueue();
  endTask(step, { type: 'error', detail: reason });
  const dropped = stop.kind === 'safeguard' && !step.context.barOnRetry?.(stop) ? ` ${DROPPED}` : '';
  const retry = step.context.oneShot ? '' : ' Resume Now tries again.';
  step.tell(notice('gave-up', 'problem', `Claude Auto has given up and needs you: ${reason}.${dropped}${retry}`));
}

function stopNotice({ state, context }: Step, wait: Wait, before: Phase): Notice {
  const { stop } = wait;
  const due = dueAt(wait, state, context);
  const bound = boundOnWait(wait, state, context);
  // Any other bound gets a notice of its own.
  const paused = bound?.type === 'paused' ? ' Auto-resume is paused, so nothing will be sent.' : '';
  const next = bound ? paused : ' Next try at {time}.';
  if (stop.kind === 'safeguard') {
    const queue = queueOf(state).length > 0 ? ' The queue is paused.' : '';
    return notice('error', 'problem', `Claude has stopped: ${stop.cause}. ${DROPPED}${queue}${next}`, due);
  }
  // Whoever chose the time of a resume wants to hear what came of it.
  const wasChosen = before.name !== 'waiting' && Boolean(waitOf(before)?.chosen);
  const level = (state.tries[stop.kind] ?? 0) > 0 && !wasChosen ? 'quiet' : 'info';
  if (stop.kind !== 'usage-limit') return notice('error', level, `Claude has stopped: ${stop.cause}.${next}`, due);
  if (stop.resetAt === null)
    return notice('limit', level, `Claude has hit a usage limit that names no reset.${next}`, due);
  const known = Math.abs((stopOf(before)?.resetAt ?? Infinity) - stop.resetAt) < 60 * SECOND;
  if (known && wasChosen) return notice('limit', 'info', `The usage limit still holds.${next}`, due);
  const text = `Claude has hit a usage limit, which resets at {time}.${paused}`;
  return notice('limit', known ? 'quiet' : 'info', text, stop.resetAt);
}

/** The time from Resume At…, while it is still to come. */
function chosenTime({ state: { phase }, context }: Step): Wait['chosen'] {
  return phase.name === 'waiting' && (phase.wait.chosen?.at ?? 0) > context.now ? phase.wait.chosen : null;
}

/** To be called before a wait ends for some other reason than its own time. */
export function reportDroppedTime(step: Step, why: string): void {
  const chosen = chosenTime(step);
  if (chosen) step.tell(notice('rescheduled', 'info', `The resume that you set for {time} is off: ${why}.`, chosen.at));
}
