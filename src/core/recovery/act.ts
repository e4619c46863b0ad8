import { MINUTE, SECOND } from '../durations';
import { notice } from '../notices';
import { countResume } from './follow';
import {
  DIALOG_AGE,
  dueAt,
  HOLD_REASONS,
  holdOnQueue,
  holdOnWait,
  obstacleOn,
  SETTLE_TIME,
  TYPING_PAUSE,
} from './schedule';
import { type Context, type Job, type Recovery, stopOf, type Wait } from './state';
import type { Step } from './step';

/** Does whatever has fallen due. Nothing else in the reducer asks for a key. */
export function act(step: Step): void {
  const { state, context } = step;
  const { phase } = state;
  if (context.seen.busy) return;
  if (context.seen.waitArmed && mustStopBuiltInWait(state, context)) stopBuiltInWait(step);
  if (phase.name === 'waiting') resume(step, phase.wait);
  else if (phase.name === 'cancelled') announceReset(step, 'you cancelled the resume');
  else if (phase.name === 'watching') sendQueued(step);
}

/** Whether the prompt that the keyboard is typing should still go out. */
export function isStillWanted(state: Recovery, context: Context): boolean {
  if (state.phase.name !== 'sending' || context.seen.busy || context.keyIdleMs < TYPING_PAUSE) return false;
  const { job } = state.phase;
  if (context.seen.stop?.id !== stopOf(state.phase)?.id || context.seen.turn !== state.handled.turn) return false;
  if (context.seen.userCancels !== state.handled.userCancels) return false;
  if ('wait' in job) return !holdOnWait(job.wait, state, context);
  const [next] = state.queue;
  return next?.id === job.prompt.id && next.text === job.prompt.text && !holdOnQueue(state, context);
}

export function onSent(step: Step): void {
  const { state, context } = step;
  if (state.phase.name !== 'sending') return;
  const { job, since } = state.phase;
  state.phase = { name: 'confirming', job, since, sentAt: context.now, turn: state.handled.turn };
  state.setback = null;
  if ('wait' in job) return countResume(step, job.wait);
  state.queue = state.queue.filter((prompt) => prompt.id !== job.prompt.id);
  state.queueState = 'running';
  step.tell(notice('prompt-sent', 'quiet', `Sent a queued prompt; ${state.queue.length} left.`));
}

export function onUnsent(step: Step, obstacle: string | undefined): void {
  const { state } = step;
  if (state.phase.name !== 'sending') return;
  const { job } = state.phase;
  state.phase = 'wait' in job ? { name: 'waiting', wait: job.wait } : { name: 'watching' };
  if (!obstacle) return;
  backOff(step, obstacle);
  reportObstacle(step, obstacle);
}

export function onWaitStopped(step: Step, obstacle: string | undefined): void {
  if (obstacle) {
    backOff(step, obstacle);
    reportUnstoppedWait(step, obstacle);
  } else if (!step.context.seen.waitArmed) {
    step.mark('wait-stopped');
  }
}

function mustStopBuiltInWait(state: Recovery, context: Context): boolean {
  const { phase } = state;
  // Once it has been stopped, only the user can have armed it again.
  if (phase.name === 'cancelled' && !state.told.includes('wait-stopped')) return true;
  if (phase.name === 'needs-user')
    return holdOnWait({ stop: phase.stop, draw: 0, chosen: null }, state, context) !== undefined;
  if (phase.name !== 'waiting') return state.paused && !('job' in phase);
  const { chosen, stop } = phase.wait;
  const postponed = chosen !== null && !chosen.forced && chosen.at > Math.max(stop.resetAt ?? 0, context.now);
  return postponed || holdOnWait(phase.wait, state, context) !== undefined;
}

function stopBuiltInWait(step: Step): void {
  const obstacle = obstacleOn(step.context.seen);
  if (obstacle) reportUnstoppedWait(step, obstacle);
  else if (mayType(step)) step.effects.push({ type: 'stopBuiltInWait' });
}

function resume(step: Step, wait: Wait): void {
  const { state, context } = step;
  const hold = holdOnWait(wait, state, context);
  if (hold) {
    if (hold !== 'paused')
      step.tellOnce('bound', notice('bound', 'problem', `Claude will not be resumed: ${HOLD_REASONS[hold]}.`));
    announceReset(step, HOLD_REASONS[hold]);
  } else if (context.now >= dueAt(wait, state, context)) {
    send(step, { wait }, context.policy.continueText);
  }
}

function sendQueued(step: Step): void {
  const { state, context } = step;
  const [prompt] = state.queue;
  if (!prompt || state.queueState === 'held') return;
  const hold = holdOnQueue(state, context);
  if (!hold) send(step, { prompt }, prompt.text);
  else if (hold !== 'paused')
    step.tellOnce('bound', notice('bound', 'problem', `The next queued prompt is not sent: ${HOLD_REASONS[hold]}.`));
}

function send(step: Step, job: Job, text: string): void {
  const { seen, now, keyIdleMs, surfaceAgeMs } = step.context;
  const obstacle = obstacleOn(seen);
  if (obstacle) {
    if (Math.min(keyIdleMs, surfaceAgeMs) >= DIALOG_AGE) reportObstacle(step, obstacle);
  } else if (mayType(step)) {
    step.state.phase = { name: 'sending', job, since: now };
    const staggered = 'wait' in job && job.wait.stop.kind === 'usage-limit' && !job.wait.chosen;
    step.effects.push({ type: 'submit', text, staggered });
  } else if (
    keyIdleMs < TYPING_PAUSE &&
    'wait' in job &&
    now > dueAt(job.wait, step.state, step.context) + 10 * SECOND
  ) {
    if (keyIdleMs < surfaceAgeMs) announceReset(step, 'you are typing. Claude Auto resumes once you pause');
  }
}

function mayType({ state, context, effects }: Step): boolean {
  const keyboardFree = !context.keyboardBusy && effects.every((effect) => effect.type === 'notify');
  const calm = context.keyIdleMs >= TYPING_PAUSE && context.surfaceAgeMs >= SETTLE_TIME;
  return keyboardFree && calm && context.now >= (state.setback?.until ?? 0);
}

function backOff({ state, context }: Step, reason: string): void {
  const count = (state.setback?.count ?? 0) + 1;
  state.setback = { reason, count, until: context.now + Math.min(2 ** count * SECOND, 5 * MINUTE) };
}

function hasReset({ state, context }: Step): boolean {
  return context.now >= (stopOf(state.phase)?.resetAt ?? Infinity);
}

function announceReset(step: Step, reason: string): void {
  if (hasReset(step))
    step.tellOnce('reset', notice('reset', 'info', `The usage limit has reset. Nothing was sent: ${reason}.`));
}

function reportObstacle(step: Step, obstacle: string): void {
  if (step.state.told.includes('dialog')) return;
  const lead = hasReset(step) ? 'The usage limit has reset, but Claude' : 'Claude';
  step.tellOnce('obstacle', notice('needs-user', 'problem', `${lead} is waiting for you: ${obstacle}.`));
}

function reportUnstoppedWait(step: Step, obstacle: string): void {
  const text = `Claude Code's own auto-continue could not be cancelled safely: ${obstacle}. Press Esc at its empty prompt.`;
  step.tellOnce('unstopped-wait', notice('problem', 'problem', text));
}
