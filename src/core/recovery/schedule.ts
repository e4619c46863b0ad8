import type { Observation } from '../detection/observation';
import type { Stop } from '../detection/stop';
import { SECOND } from '../durations';
import { nextOccurrence } from '../timeOfDay';
import type { Context, Recovery, Wait } from './state';

const INTERRUPTED_DELAY = 5 * SECOND;
const SAFEGUARD_DELAY = 8 * SECOND;
const BACKOFF_JITTER = 0.15;

/** No key is sent until the user's last one is this old. */
export const TYPING_PAUSE = 3 * SECOND;
/** Nor is one sent to a screen that has only just appeared. */
export const SETTLE_TIME = SECOND;
/** A screen must have stood this long to count as a dialog: `claude` passes through others as it starts and redraws. */
export const DIALOG_AGE = 4 * SECOND;

/** When a wait ends. */
export function dueAt({ stop, draw, chosen }: Wait, state: Recovery, { policy }: Context): number {
  if (chosen) return chosen.at;
  const tries = state.tries[stop.kind] ?? 0;
  if (stop.kind === 'interrupted') return stop.seenAt + INTERRUPTED_DELAY;
  if (stop.kind === 'safeguard') return stop.seenAt + SAFEGUARD_DELAY;
  if (stop.kind === 'transient') {
    const backoff = policy['overload.backoff'];
    const delay = backoff[Math.min(tries, backoff.length - 1)] ?? 0;
    return stop.seenAt + Math.round(delay * (1 + BACKOFF_JITTER * (2 * draw - 1)));
  }
  const doubled = (base: number, times: number): number => Math.min(base * 2 ** times, policy.maxBackoff);
  const jitter = Math.round(policy.jitterMin + draw * (policy.jitterMax - policy.jitterMin));
  const reset =
    stop.resetAt === null
      ? stop.seenAt + doubled(policy.defaultWait, tries)
      : stop.resetAt + (stop.exact ? 0 : policy.resetMargin);
  // A limit that outlasts its own reset is tried less and less often.
  const cooldown = Math.max(policy.cooldown, doubled(policy.cooldown, Math.max(0, tries - 1)));
  // A request reaches the API some time after its Enter, but before its refusal is seen.
  const lastTryAt = tries > 0 ? stop.seenAt : Math.min(state.lastResumeAt ?? -Infinity, stop.seenAt);
  return Math.max(reset + jitter, lastTryAt + cooldown);
}

/** The setting whose bound forbids another automatic resume of this stop. */
export function spentBound(stop: Stop, state: Recovery, { policy, now }: Context): string | undefined {
  const tries = state.tries[stop.kind] ?? 0;
  if (stop.kind === 'usage-limit') return tries >= Math.max(1, policy.maxRetries) ? 'maxRetries' : undefined;
  if (stop.kind === 'transient') {
    return now - (state.transientSince ?? now) >= policy['overload.giveUpAfter'] ? 'overload.giveUpAfter' : undefined;
  }
  const key = stop.kind === 'safeguard' ? 'safeguard.retries' : 'interrupted.retries';
  return tries >= policy[key] ? key : undefined;
}

export type Hold = 'paused' | 'maxResumes' | 'stopAt';

export const HOLD_REASONS: Readonly<Record<Hold, string>> = {
  paused: 'auto-resume is paused',
  maxResumes: 'this run has used up claudeAuto.maxResumes',
  stopAt: 'it would be past claudeAuto.stopAt',
};

/** What keeps a resume from going out at its time. */
export function holdOnWait(wait: Wait, state: Recovery, context: Context): Hold | undefined {
  const { maxResumes } = context.policy;
  if (state.paused && !wait.chosen?.forced) return 'paused';
  if (wait.chosen) return undefined;
  if (maxResumes !== null && state.run.resumes >= maxResumes) return 'maxResumes';
  return isPastStopAt(Math.max(dueAt(wait, state, context), context.now), state, context) ? 'stopAt' : undefined;
}

export function holdOnQueue(state: Recovery, context: Context): Hold | undefined {
  if (state.paused) return 'paused';
  return isPastStopAt(context.now, state, context) ? 'stopAt' : undefined;
}

function isPastStopAt(at: number, { run }: Recovery, { policy, zone }: Context): boolean {
  return policy.stopAt !== null && at >= nextOccurrence(policy.stopAt, run.since, zone);
}

/** Why no key may be sent to this screen. */
export function obstacleOn({ surface, draft, stashed }: Observation): string | undefined {
  if (surface === 'other') return 'a dialog or another screen is open';
  // The stash has one slot.
  return draft !== null && stashed ? 'the prompt holds a draft, and another is stashed' : undefined;
}
