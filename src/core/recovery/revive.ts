import { type Stop, stopFrom } from '../detection/stop';
import type { Transcript } from '../detection/transcript';
import { SECOND } from '../durations';
import { onSent } from './act';
import { initialRecovery, stopOf } from './state';
import type { Step } from './step';

/**
 * Works out where a `claude` that died had got to. The record can be behind by a moment, so the transcript decides
 * whether a prompt went out and whether its turn was finished.
 */
export function onRevived(step: Step, transcript: Transcript, working: boolean): void {
  const { state, context } = step;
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
  } else if (wentOn || (working && !stop) || (!stop && state.queue.length > 0)) {
    const unfinished = unfinishedStop(step, transcript.last, working || wentOn);
    state.phase = unfinished
      ? { name: 'waiting', wait: { stop: unfinished, draw: context.draw, chosen: null } }
      : { name: 'watching' };
    if (unfinished?.kind === 'needs-user')
      state.phase = { name: 'needs-user', stop: unfinished, reason: unfinished.cause };
    if (unfinished?.kind === 'needs-user' || unfinished?.kind === 'safeguard') state.queueState = 'held';
  }
}

function unfinishedStop({ context }: Step, last: Transcript['last'], inTurn: boolean): Stop | undefined {
  const id = `revived-${context.now}`;
  if (!inTurn) return undefined;
  if (last?.type === 'error') return stopFrom(id, last, last.at, { zone: context.zone, custom: () => undefined });
  if (last?.type !== 'under-way') return undefined;
  const cause = 'it was restarted in the middle of a turn';
  return { id, kind: 'interrupted', cause, seenAt: context.now - 2 * SECOND, resetAt: null, exact: false };
}
