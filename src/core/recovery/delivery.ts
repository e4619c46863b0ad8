import type { Stop } from '../stop';
import { queueOf } from '../tasks/task';
import { SECOND } from '../time/durations';
import { notice, type Notice } from '../wording/notices';
import { reportUnstoppedWait } from './act';
import { isJob } from './ending';
import type { Delivery } from './events';
import { giveUp } from './onStop';
import { dueAt } from './schedule';
import {
  hasMoreToSend,
  isWithClaude,
  LONGEST_SETBACK,
  phaseBefore,
  promptsAfter,
  taskAtWork,
  type Job,
  type PhaseOf,
  type Wait,
} from './state';
import type { Step } from './step';
import { beginTask, dropTask, failCheck, noteProblems, numberOf, reopenTask, stopTask } from './tasks';

/** The waits before each further try of a prompt that Claude has turned down. */
const REFUSAL_DELAYS = [5 * SECOND, 15 * SECOND, 30 * SECOND];

export function onDelivery(step: Step, delivery: Delivery): void {
  const { state, context } = step;
  if (state.phase.name !== 'sending') return;
  const { job, since, withdrawn } = state.phase;
  if (delivery.type === 'accepted') return onAccepted(step, job, since);
  if (delivery.type === 'unknown' && job.type !== 'clear') {
    state.phase = { name: 'unconfirmed', job, since, sentAt: context.now };
    return step.forget('unconfirmed');
  }
  state.phase = phaseBefore(job);
  if (withdrawn) return cancelWait(step);
  if (delivery.type === 'refused') return onRefused(step, job, delivery);
  // Beginning a new conversation twice does no harm.
  const obstacle = delivery.type === 'unknown' ? 'it did not go to the conversation of the task' : delivery.obstacle;
  if (obstacle) backOff(step, 'obstacle', obstacle);
}

export function onAccepted(step: Step, job: Job, since: number): void {
  const { state, context } = step;
  state.setback = null;
  step.forget('obstacle');
  if (job.type === 'clear') {
    state.clearedFor = job.taskId;
    state.question = null;
    state.phase = { name: 'watching' };
    // Clearing may have passed for a turn, which is nobody's work.
    state.handled = { ...state.handled, turn: context.seen.turn, outcome: context.seen.turn };
    return;
  }
  state.phase = { name: 'confirming', job, since, sentAt: context.now, turn: state.handled.turn };
  const isFirst = job.type === 'prompt' && queueOf(state).some(({ id }) => id === job.taskId);
  if (job.type === 'resume') {
    reopenTask(step);
    countResume(step, job.wait);
    // Only a typed prompt ends Claude Code's own wait.
    state.builtInWaitIsStale ||= job.wait.stop.kind === 'usage-limit' && context.seen.linked;
  } else if (isFirst) {
    beginTask(step, job.taskId, since);
    const text = `Sent a queued prompt; ${queueOf(state).length} left.`;
    step.tell({ ...notice('prompt-sent', 'quiet', text), taskId: job.taskId });
  } else if (job.taskId === taskAtWork(state)?.id) {
    step.tell({ ...notice('error', 'quiet', 'The check fails, and Claude has been given its output.'), code: 'check' });
  } else {
    step.tell(notice('problem', 'problem', 'A prompt that you took out of the queue had already gone to Claude.'));
  }
  // A stop in a turn of the user's, while the task is being checked, is not the task's.
  if (job.type === 'prompt' ? taskAtWork(state) : isWithClaude(state))
    step.changeHand({ stage: { name: 'turn' }, awaited: job });
}

/** True once it is known whether a prompt reached Claude. Until then nothing else is sent. */
export function settleDoubt(step: Step, { job, since, sentAt }: PhaseOf<'unconfirmed'>): boolean {
  const { state, context } = step;
  const { seen } = context;
  const later = promptsAfter(state, seen.received, since);
  if (job.type === 'clear' || later.some((prompt) => isJob(prompt, job, context))) {
    onAccepted(step, job, since);
    return true;
  }
  if (seen.turnedDownAt >= since && !seen.busy) {
    state.phase = phaseBefore(job);
    onRefused(step, job, { type: 'refused', reason: 'it turned it down after a long wait', final: false });
    return true;
  }
  // Claude takes its input in order, so ours would have come before a later prompt.
  const overtaken = later.some(({ at }) => at > sentAt);
  if (overtaken && !seen.busy) {
    state.phase = phaseBefore(job);
    return true;
  }
  return false;
}

export function onWaitStopped(step: Step, obstacle: string | undefined): void {
  if (obstacle) {
    backOff(step, 'retry', obstacle);
    reportUnstoppedWait(step, obstacle);
  } else if (!step.context.seen.waitArmed) {
    step.state.builtInWaitStopped = true;
    step.state.builtInWaitIsStale = false;
  }
}

/** Counts an automatic resume, ours or Claude Code's own, toward the bounds. */
export function countResume({ state, context }: Step, wait: Wait): void {
  if (wait.chosen) return;
  const { kind } = wait.stop;
  // Time spent asleep or behind a dialog is not time spent on an outage.
  const late = Math.max(0, context.now - dueAt(wait, state, context));
  if (state.transientSince !== null) state.transientSince += late;
  state.tries = { ...state.tries, [kind]: (state.tries[kind] ?? 0) + 1 };
  state.run = { ...state.run, resumes: state.run.resumes + 1 };
  if (kind !== 'usage-limit') return;
  state.lastResumeAt = context.now;
  if (context.now < (wait.stop.resetAt ?? 0)) state.triedBefore = wait.stop.resetAt;
}

/** `dueWas` lets the notice offer the resume back. */
export function cancelResume(step: Step, stop: Stop, level: Notice['level'], text: string, dueWas?: number): void {
  step.state.phase = { name: 'cancelled', stop };
  step.state.builtInWaitStopped = false;
  stopTask(step, { type: 'interrupted', detail: text }, true);
  step.state.endIsUntold = false;
  step.tell(notice('cancelled', level, text, dueWas));
}

/** Cancels the pending resume, or else the pending start of the queue. */
export function cancelWait(step: Step): void {
  const { state } = step;
  if (state.phase.name === 'waiting') {
    cancelResume(step, state.phase.wait.stop, 'quiet', 'You cancelled the resume.');
  } else if ((state.phase.name === 'watching' || state.queueStart !== null) && hasMoreToSend(state)) {
    state.queueBlock = { type: 'start-cancelled' };
    state.queueStart = null;
    step.tell(notice('cancelled', 'quiet', 'You cancelled the start of the queue. Its prompts are kept.'));
  }
}

function onRefused(step: Step, job: Job, { reason, words, final }: Extract<Delivery, { type: 'refused' }>): void {
  const { state, context } = step;
  const detail = words ? `${reason} (${words})` : reason;
  const count = state.setback?.count ?? 0;
  const delay = final ? undefined : REFUSAL_DELAYS[count];
  if (delay !== undefined) {
    state.setback = { type: 'retry', reason: detail, count: count + 1, until: context.now + delay };
    const text = `Claude did not take the prompt: ${reason}. Next try at {time}.`;
    return step.tell(notice('error', 'quiet', text, context.now + delay));
  }
  state.setback = null;
  if (job.type === 'resume') return giveUp(step, job.wait.stop, reason, detail);
  if (taskAtWork(state)) {
    noteProblems(step, [{ type: 'error', detail: `It could not be given the check's output: ${detail}` }]);
    return failCheck(step);
  }
  const task = queueOf(state).find(({ id }) => id === job.taskId);
  if (task && job.type === 'prompt' && context.isNight) {
    const text = `Task ${numberOf(state, task)} was not sent: ${reason}.`;
    step.tell({ ...notice('error', 'problem', text), taskId: task.id });
    return dropTask(step, task.id, { type: 'error', detail: `It was not sent: ${detail}` });
  }
  step.blockQueue({ type: 'not-taken', detail });
  const text = `The next queued prompt was not sent: ${reason}. It is still in the queue, and Resume Now tries again.`;
  step.tell(notice('needs-user', 'problem', text));
}

function backOff({ state, context }: Step, type: 'obstacle' | 'retry', reason: string): void {
  const count = (state.setback?.count ?? 0) + 1;
  state.setback = { type, reason, count, until: context.now + Math.min(2 ** count * SECOND, LONGEST_SETBACK) };
}
