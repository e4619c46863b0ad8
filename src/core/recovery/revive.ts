import { stopFrom } from '../detection/stop';
import { SECOND } from '../durations';
import { notice } from '../notices';
import { onSent } from './act';
import { giveUp, onStop } from './follow';
import { initialRecovery, type Revived, stopOf } from './state';
import type { Step } from './step';

/**
 * Works out where a `claude` that died had got to. The record can be behind by a moment, so the transcript decides
 * whether a prompt went out and whether its turn was finished.
 */
export function onRevived(step: Step, revived: Revived): void {
  const { state, context } = step;
  const { transcript, working, afresh } = revived;
  const before = state.phase;
  const stop = stopOf(before);
  const standingSince = 'job' in before ? before.since : (stop?.seenAt ?? Infinity);
  const wentOn = Math.max(transcript.promptAt ?? 0, transcript.answerAt ?? 0) >= standingSince;
  if (wentOn) onSent(step);
  state.handled = initialRecovery(context.now).handled;
  state.setback = null;

  if ('job' in before && !wentOn) {
    const { job } = before;
    state.phase = 'wait' in job ? { name: 'waiting', wait: job.wait } : { name: 'watching' };
    if ('prompt' in job) state.queue = [job.prompt, ...state.queue.filter((prompt) => prompt.id !== job.prompt.id)];
  } else if (wentOn || (working && !stop)) {
    state.phase = { name: 'watching' };
    if (afresh) reportLostTurn(step);
    else takeUpTurn(step, revived);
  }
  if (afresh && state.phase.name === 'waiting')
    giveUp(step, state.phase.wait.stop, 'the conversation to continue was not found');
}

function reportLostTurn(step: Step): void {
  step.state.queueState = 'held';
  step.tell(notice('problem', 'problem', 'Claude had not saved the turn that it was in. Send that prompt again.'));
}

function takeUpTurn(step: Step, { transcript: { last }, custom }: Revived): void {
  const { now, zone, draw } = step.context;
  const id = `revived-${now}`;
  if (last?.type === 'error') onStop(step, stopFrom(id, last, last.at, { zone, custom }));
  if (last?.type !== 'under-way') return;
  // The count of crashes bounds this one.
  const cause = 'it was restarted in the middle of a turn';
  const stop = { id, kind: 'interrupted' as const, cause, seenAt: now - 2 * SECOND, resetAt: null, exact: false };
  step.state.phase = { name: 'waiting', wait: { stop, draw, chosen: null } };
}
