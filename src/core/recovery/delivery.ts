import { hasReceived } from '../observation';
import type { Stop } from '../stop';
import { queueOf } from '../tasks/task';
import { MINUTE, SECOND } from '../time/durations';
import { notice, type Notice } from '../wording/notices';
import { reportUnstoppedWait, textOf } from './act';
import type { Delivery } from './events';
import { giveUp } from './onStop';
import { dueAt } from './schedule';
import { phaseBefore, type Job, type PhaseOf, type Wait } from './state';
import type { Step } from './step';
import { beginTask, endTask, letGoOfTask, reopenTask } from './tasks';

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
  const obstacle = delivery.type === 'unknown' ? 'a new conversation did not begin' : delivery.obstacle;
  if (obstacle) backOff(step, 'obstacle', obstacle);
}

export function onAccepted(step: Step, job: Job, since: number): void {
  const { state, context } = step;
  state.setback = null;
  step.forget('obstacle');
  if (job.type === 'clear') {
    state.clearedFor = job.taskId;
    state.phase = { name: 'watching' };
    // Clearing may have passed for a turn, which is nobody's work.
    state.handled = { ...state.handled, turn: context.seen.turn, outcome: context.seen.turn };
    return;
  }
  state.phase = { name: 'confirming', job, since, sentAt: context.now, turn: state.handled.turn };
  if (job.type === 'resume') {
    // A flagged prompt is dropped, so the resume that follows does not take its task up again.
    if (job.wait.stop.kind === 'safeguard') letGoOfTask(step);
    else reopenTask(step);
    return countResume(step, job.wait);
  }
  beginTask(step, job.taskId, since);
  step.tell({
    ...notice('prompt-sent', 'quiet', `Sent a queued prompt; ${queueOf(state).length} left.`),
    taskId: job.taskId,
  });
}

/** True once it is known whether a prompt reached Claude. Until then nothing else is sent. */
export function settleDoubt(step: Step, { job, since, sentAt }: PhaseOf<'unconfirmed'>): boolean {
  const { state, context } = step;
  const { seen } = context;
  if (job.type === 'clear' || hasReceived(seen.received, textOf(job, context), since)) {
    onAccepted(step, job, since);
    return true;
  }
  if (seen.turnedDownAt >= since && !seen.busy) {
    state.phase = phaseBefore(job);
    onRefused(step, job, { type: 'refused', reason: 'it turned it down after a long wait', final: false });
    return true;
  }
  // Claude takes its input in order, so ours would have come before a later prompt.
  const overtaken = seen.received.some(({ at }) => at > sentAt);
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
  if (kind === 'usage-limit') state.lastResumeAt = context.now;
}

/** `dueWas` lets the notice offer the resume back. */
export function cancelResume(step: Step, stop: Stop, level: Notice['level'], text: string, dueWas?: number): void {
  step.state.phase = { name: 'cancelled', stop };
  step.state.builtInWaitStopped = false;
  endTask(step, { type: 'interrupted', detail: text });
  step.state.endIsUntold = false;
  step.tell(notice('cancelled', level, text, dueWas));
}

/** Cancels the pending resume, or else the pending start of the queue. */
export function cancelWait(step: Step): void {
  const { state } = step;
  if (state.phase.name === 'waiting') {
    cancelResume(step, state.phase.wait.stop, 'quiet', 'You cancelled the resume.');
  } else if ((state.phase.name === 'watching' || state.queueStart !== null) && queueOf(state).length > 0) {
    state.queueBlock = { type: 'start-cancelled' };
    state.queueStart = null;
    step.tell(notice('cancelled', 'quiet', 'You cancelled the start of the queue. Its prompts are kept.'));
  }
}

function onRefused(step: Step, job: Job, { reason, final }: Extract<Delivery, { type: 'refused' }>): void {
  const { state, context } = step;
  const count = state.setback?.count ?? 0;
  const delay = final ? undefined : REFUSAL_DELAYS[count];
  if (delay !== undefined) {
    state.setback = { type: 'retry', reason, count: count + 1, until: context.now + delay };
    const text = `Claude did not take the prompt: ${reason}. Next try at {time}.`;
    return step.tell(notice('error', 'quiet', text, context.now + delay));
  }
  state.setback = null;
  if (job.type === 'resume') return giveUp(step, job.wait.stop, reason);
  step.blockQueue({ type: 'not-taken', detail: reason });
  const text = `The next queued prompt was not sent: ${reason}. It is still in the queue, and Resume Now tries again.`;
  step.tell(notice('needs-user', 'problem', text));
}

function backOff({ state, context }: Step, type: 'obstacle' | 'retry', reason: string): void {
  const count = (state.setback?.count ?? 0) + 1;
  state.setback = { type, reason, count, until: context.now + Math.min(2 ** count * SECOND, 5 * MINUTE) };
}
