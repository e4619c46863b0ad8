import type { Observation } from '../detection/observation';
import type { Stop } from '../detection/stop';
import { SECOND } from '../durations';
import { type Notice, notice } from '../notices';
import { DIALOG_AGE, dueAt, holdOnWait, spentBound } from './schedule';
import { type Phase, stopOf, type Wait } from './state';
import type { Step } from './step';

/** A prompt that has begun no turn after this long was not taken. A slash command need not begin one. */
const ACCEPT_TIMEOUT = 30 * SECOND;
const COMMAND_TIMEOUT = 4 * SECOND;

/** Brings the phase into line with what Claude is doing. */
export function follow(step: Step): void {
  const { state } = step;
  const { seen, now } = step.context;
  if (seen.turn !== state.handled.turn) onTurnBegun(step);
  if (state.phase.name === 'confirming' && seen.turn === state.phase.turn) return awaitTurn(step, state.phase, now);
  if (seen.progress === 'tool' || seen.outcome === 'finished') step.restartCounts();
  if (state.phase.name === 'confirming') confirm(step, state.phase);

  if (seen.busy) {
    // A turn that has shown nothing yet may be a command, after which the old stop still stands.
    if (seen.progress !== 'none') state.phase = { name: 'watching' };
  } else if (!seen.stop) {
    state.phase = { name: 'watching' };
    if (seen.outcome && state.handled.outcome !== seen.turn) onTurnEnded(step, seen.outcome);
  } else if (seen.stop.id !== stopOf(state.phase)?.id) {
    onStop(step, seen.stop);
  } else if (state.phase.name === 'waiting') {
    state.phase = { name: 'waiting', wait: { ...state.phase.wait, stop: seen.stop } };
  }
  if (seen.userCancels !== state.handled.userCancels) onUserCancel(step);
  reportDialog(step);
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

function onTurnBegun(step: Step): void {
  const { state } = step;
  const { seen, now } = step.context;
  const { phase, handled } = state;
  state.handled = { ...handled, turn: seen.turn };
  state.setback = null;
  if (seen.startedBy === 'user') {
    step.beginRun();
    step.restartCounts();
    step.releaseQueue();
    if (phase.name === 'confirming') state.phase = { name: 'watching' };
  } else if (phase.name === 'waiting' && now >= (phase.wait.stop.resetAt ?? Infinity)) {
    countResume(step, { ...phase.wait, chosen: null });
    state.phase = { name: 'confirming', job: { wait: phase.wait }, since: now, sentAt: now, turn: handled.turn };
  }
}

type Confirming = Extract<Phase, { name: 'confirming' }>;

function awaitTurn(step: Step, { job, sentAt }: Confirming, now: number): void {
  const { state } = step;
  const isCommand = 'prompt' in job && job.prompt.text.startsWith('/');
  if (now - sentAt < (isCommand ? COMMAND_TIMEOUT : ACCEPT_TIMEOUT)) return;
  state.phase = { name: 'watching' };
  if (isCommand) return onTurnEnded(step, 'finished');
  const reason = 'the prompt was sent, but Claude did not start on it';
  if ('wait' in job) state.phase = { name: 'needs-user', stop: job.wait.stop, reason };
  state.queueState = 'held';
  step.tell(notice('needs-user', 'problem', `Claude is waiting for you: ${reason}.`));
}

function confirm(step: Step, { job }: Confirming): void {
  const { seen } = step.context;
  const progressed = seen.progress === 'tool' || seen.outcome === 'finished' || (seen.busy && seen.progress !== 'none');
  if (progressed && 'wait' in job) {
    const { kind, resetAt } = job.wait.stop;
    const afterReset = kind === 'usage-limit' && step.context.now >= (resetAt ?? 0);
    step.tell(
      notice(
        'resumed',
        'info',
        afterReset ? 'The usage limit has reset, and Claude has resumed.' : 'Claude has resumed.',
      ),
    );
  }
  if (progressed) step.state.phase = { name: 'watching' };
  // The prompt changed nothing, as when continueText is a command. Sending it again would not either.
  else if ('wait' in job && seen.stop?.id === job.wait.stop.id)
    giveUp(step, seen.stop, 'what was typed did not resume it');
}

function onTurnEnded(step: Step, outcome: Observation['outcome']): void {
  const { state } = step;
  const { seen } = step.context;
  state.handled = { ...state.handled, outcome: seen.turn };
  state.told = [];
  if (outcome === 'interrupted') {
    state.queueState = state.queue.length > 0 ? 'held' : 'ready';
    if (state.queue.length > 0)
      step.tell(notice('paused', 'quiet', 'The queue is paused, as the turn was interrupted.'));
  } else if (state.queueState === 'running' && state.queue.length === 0) {
    state.queueState = 'ready';
    step.tell(notice('queue-finished', 'info', 'Claude has finished the queued prompts.'));
  }
}

export function onStop(step: Step, stop: Stop): void {
  const { state, context } = step;
  const before = state.phase;
  const unasked = context.seen.startedBy === 'claude';
  state.told = [];
  state.setback = null;
  if (stop.kind === 'safeguard' || stop.kind === 'needs-user') state.queueState = 'held';
  if (stop.kind === 'needs-user') {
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
  const bound = spentBound(stop, state, context);
  if (bound) return giveUp(step, stop, `${stop.cause}, and claudeAuto.${bound} allows no further try`);

  const wait = { stop, draw: context.draw, chosen: unasked && before.name === 'waiting' ? before.wait.chosen : null };
  state.phase = { name: 'waiting', wait };
  step.tell(stopNotice(step, wait, stopOf(before)));
}

const DROPPED = 'Claude Code has dropped that prompt from the conversation.';

export function giveUp(step: Step, stop: Stop, reason: string): void {
  step.state.phase = { name: 'needs-user', stop, reason };
  step.state.queueState = 'held';
  const dropped = stop.kind === 'safeguard' && !step.context.barOnRetry?.(stop) ? ` ${DROPPED}` : '';
  step.tell(notice('gave-up', 'problem', `Claude Auto has given up and needs you: ${reason}.${dropped}`));
}

function stopNotice({ state, context }: Step, wait: Wait, previous: Stop | undefined): Notice {
  const { stop } = wait;
  const due = dueAt(wait, state, context);
  const next = holdOnWait(wait, state, context) ? '' : ' Next try at {time}.';
  if (stop.kind === 'safeguard') {
    const queue = state.queue.length > 0 ? ' The queue is paused.' : '';
    return notice('error', 'problem', `Claude has stopped: ${stop.cause}. ${DROPPED}${queue}${next}`, due);
  }
  const retried = (state.tries[stop.kind] ?? 0) > 0;
  if (stop.kind !== 'usage-limit')
    return notice('error', retried ? 'quiet' : 'info', `Claude has stopped: ${stop.cause}.${next}`, due);
  if (stop.resetAt === null) {
    return notice('limit', retried ? 'quiet' : 'info', `Claude has hit a usage limit that names no reset.${next}`, due);
  }
  const known = previous?.resetAt != null && Math.abs(previous.resetAt - stop.resetAt) < 60 * SECOND;
  return notice(
    'limit',
    known ? 'quiet' : 'info',
    'Claude has hit a usage limit, which resets at {time}.',
    stop.resetAt,
  );
}

function onUserCancel(step: Step): void {
  const { state } = step;
  state.handled = { ...state.handled, userCancels: step.context.seen.userCancels };
  step.mark('wait-stopped');
  if (state.phase.name !== 'waiting') return;
  state.phase = { name: 'cancelled', stop: state.phase.wait.stop };
  step.tell(notice('cancelled', 'quiet', "You cancelled Claude Code's own wait, so the resume is cancelled too."));
}

function reportDialog(step: Step): void {
  const { seen, keyIdleMs, surfaceAgeMs } = step.context;
  if (seen.surface !== 'other') step.unmark('dialog');
  else if (!seen.stop && Math.min(keyIdleMs, surfaceAgeMs) >= DIALOG_AGE) {
    step.tellOnce('dialog', notice('dialog', 'problem', 'Claude is waiting for you.'));
  }
}
