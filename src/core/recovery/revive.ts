import { isPrompt, lastPromptAt, type Received } from '../observation';
import type { Stop } from '../stop';
import { Problem, queueOf } from '../tasks/task';
import { isSlashCommand } from '../text';
import { SECOND } from '../time/durations';
import { notice } from '../wording/notices';
import { textOf } from './act';
import { cancelWait, onAccepted } from './delivery';
import type { History, Revived } from './events';
import { onTurnEnded } from './follow';
import { giveUp, onStop, reportDroppedTime } from './onStop';
import { hasPendingWork, initialRecovery, phaseBefore, stopOf, type Job } from './state';
import type { Step } from './step';
import { beginTask, endTask, takeBackTask } from './tasks';

const BY_HAND: Problem = { type: 'interrupted', detail: 'You went on with its conversation by hand.' };

/**
 * Works out where a conversation has got to while we were not watching. The state can be behind, by a moment or by
 * hours, so the transcript decides which prompts went out and whether their turns were finished.
 */
export function onRevived(step: Step, { history, savedAt, working, afresh }: Revived): void {
  const { state, context } = step;
  const before = state.phase;
  const stop = stopOf(before);
  const wasPending = hasPendingWork(state, working);
  state.handled = { ...initialRecovery(context.now).handled, promptAt: lastPromptAt(history.received) };
  state.setback = null;

  const inFlight = 'since' in before ? before : undefined;
  const since = inFlight?.since ?? stop?.seenAt ?? savedAt;
  const later = history.received.filter(({ at }) => at >= since);
  const wentOn = history.activeAt >= since;
  if (inFlight) settle(step, inFlight.job, since, later, wentOn);
  const lastIsOurs = removeReceived(step, later, inFlight?.job);

  if (wentOn && !lastIsOurs && (later.at(-1)?.at ?? 0) > savedAt) {
    // The user has gone on by hand, which ends our wait. A turn of theirs that was cut short is theirs to continue.
    reportDroppedTime(step, 'you have gone on meanwhile');
    state.phase = { name: 'watching' };
    step.beginRun();
    step.restartCounts();
    if (history.ending.type === 'stopped' && wasPending) onStop(step, history.ending.stop);
    else endTask(step, history.ending.type === 'over' ? undefined : BY_HAND, history.activeAt);
  } else if (wentOn || (working && !stop && !inFlight)) {
    state.phase = { name: 'watching' };
    const wasOurs = working || lastIsOurs || before.name !== 'watching';
    if (afresh) reportLostTurn(step);
    else if (wasOurs || history.ending.type !== 'under-way') takeUpTurn(step, history);
  }
  if (afresh && state.phase.name === 'waiting')
    giveUp(step, state.phase.wait.stop, 'the conversation to continue was not found');
}

/** Decides whether the job that was on its way reached the conversation. */
function settle(step: Step, job: Job, since: number, later: readonly Received[], wentOn: boolean): void {
  const { state, context } = step;
  const wasAccepted = state.phase.name === 'confirming';
  const found = job.type !== 'clear' && later.some((prompt) => isPrompt(prompt, textOf(job, context)));
  // A slash command may leave no trace in this conversation, and Claude Code may change a prompt as it stores it.
  const isCommand = job.type === 'prompt' && isSlashCommand(job.text);
  if (found || (wasAccepted && (wentOn || isCommand))) {
    if (!wasAccepted) onAccepted(step, job, since);
    if (!wentOn) state.phase = { name: 'watching' };
    return;
  }
  const withdrawn = state.phase.name === 'sending' && state.phase.withdrawn;
  state.phase = phaseBefore(job);
  if (withdrawn) cancelWait(step);
  if (job.type === 'prompt' && wasAccepted) takeBackTask(step, job.taskId);
}

/** Takes out of the queue what went out after the state was saved. True if the last prompt of all was one of ours. */
function removeReceived(step: Step, later: readonly Received[], inFlight: Job | undefined): boolean {
  const { state, context } = step;
  let unmatched = inFlight?.type === 'prompt' ? inFlight : undefined;
  let isOurs = false;
  for (const received of later) {
    // Prompts go out in order, but a slash command may leave no trace.
    const queue = queueOf(state);
    const place = queue.findIndex(({ text }) => isPrompt(received, text) || !isSlashCommand(text));
    const next = queue[place];
    isOurs = true;
    if (unmatched && isPrompt(received, unmatched.text)) {
      unmatched = undefined;
    } else if (next && isPrompt(received, next.text)) {
      for (const { id } of queue.slice(0, place + 1)) beginTask(step, id, received.at);
    } else {
      isOurs = isPrompt(received, context.policy.continueText);
    }
  }
  return isOurs;
}

function reportLostTurn(step: Step): void {
  step.blockQueue();
  endTask(step, { type: 'error', detail: 'Claude had not saved its turn' });
  step.state.endIsUntold = false;
  step.tell(notice('problem', 'problem', 'Claude had not saved the turn that it was in. Send that prompt again.'));
}

function takeUpTurn(step: Step, { ending, activeAt }: History): void {
  const { now, chance, seen } = step.context;
  // A `claude` that we did not start may be in the middle of that very turn.
  if (seen.busy) return;
  if (ending.type === 'stopped') return onStop(step, ending.stop);
  if (ending.type !== 'under-way')
    return onTurnEnded(step, ending.type === 'over' ? 'finished' : 'interrupted', activeAt || now);
  // No retry limit here: the runner gives up after too many crashes.
  step.state.phase = {
    name: 'waiting',
    wait: { stop: cutTurn(Math.max(now - 2 * SECOND, activeAt + 1)), chance, chosen: null },
  };
}

/** The stop of a turn whose `claude` went away in the middle of it. `seenAt` must follow all that the turn wrote. */
export function cutTurn(seenAt: number): Stop {
  const cause = 'it was restarted in the middle of a turn';
  return { id: `revived-${seenAt}`, kind: 'interrupted', cause, seenAt, resetAt: null, exact: false };
}
