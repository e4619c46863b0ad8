import { isOfOneTask, mendingCommand, type Stop } from '../stop';
import { queueOf } from '../tasks/task';
import { SECOND } from '../time/durations';
import { notice, type Notice } from '../wording/notices';
import { boundOnWait, dueAt, spentBound } from './schedule';
import { isWithClaude, stopOf, taskAtWork, waitOf, type Phase, type Wait } from './state';
import type { Step } from './step';
import { endTask, numberOf, passOver, stopTask } from './tasks';

/** Decides what a new stop leads to: a wait, or the user. */
export function onStop(step: Step, stop: Stop): void {
  const { state, context } = step;
  const before = state.phase;
  const unasked = context.seen.startedBy === 'claude';
  step.forgetTurn();
  state.handled = { ...state.handled, endedAt: context.now };
  state.setback = null;

  if (stop.kind === 'safeguard' && passesOver(step, stop, stop.cause)) return;
  // A flagged prompt is dropped, so the resume that follows does not take its task up again.
  if (stop.kind === 'safeguard') {
    step.blockQueue();
    stopTask(step, { type: 'error', detail: `${stop.cause}. ${DROPPED}` });
  }
  if (stop.kind === 'needs-user') {
    reportDroppedTime(step, 'waiting no longer helps');
    if (passesOver(step, stop, stop.cause)) return;
    leaveToUser(step, stop, stop.cause);
    const code = context.oneShot ? undefined : mendingCommand(stop);
    const remedy = code ? ` Run ${code} in it, and then Resume Now goes on.` : '';
    const told = notice('needs-user', 'problem', `Claude has stopped and needs you: ${stop.cause}.${remedy}`);
    return step.tell({ ...told, ...(code && { code }) });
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

/** One bad task costs one task, where the next does not share its conversation. */
function passesOver(step: Step, stop: Stop, reason: string, detail = reason): boolean {
  const { state, context } = step;
  const task = taskAtWork(state);
  if (!task || !isOfOneTask(stop) || !(context.isNight || queueOf(state)[0]?.fresh)) return false;
  if (isWithClaude(state)) {
    step.tell({
      ...notice('error', 'problem', `Task ${numberOf(state, task)} has stopped: ${reason}.`),
      taskId: task.id,
    });
    endTask(step, { type: 'error', detail });
  } else if (context.seen.startedBy === 'user') {
    return false;
  }
  passOver(step);
  return true;
}

function leaveToUser(step: Step, stop: Stop, reason: string): void {
  step.state.phase = { name: 'needs-user', stop, reason };
  step.blockQueue();
  stopTask(step, { type: 'error', detail: reason }, true);
}

/** `detail` is the reason with words that may be the conversation's. */
export function giveUp(step: Step, stop: Stop, reason: string, detail = reason): void {
  if (passesOver(step, stop, reason, detail)) return;
  leaveToUser(step, stop, detail);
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
