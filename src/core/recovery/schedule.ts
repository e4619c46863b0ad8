import type { Quota } from '../quota';
import type { Policy } from '../settings/policy';
import type { Stop } from '../stop';
import { nextOccurrence } from '../time/clockTime';
import { DAY, SECOND } from '../time/durations';
import type { Context } from './events';
import type { Recovery, Wait } from './state';

const INTERRUPTED_DELAY = 5 * SECOND;
const SAFEGUARD_DELAY = 8 * SECOND;
const BACKOFF_JITTER = 0.15;

/** Where `maxRetries` is not set, a limit is tried this often, and in a session for a day at least. */
const USUAL_RETRIES = 5;

/** When the week resets, if these figures have reached `weeklyReserve`. */
export function reservedUntil(quota: Quota | null, { weeklyReserve }: Policy): number | undefined {
  const { usedPercent = 0, resetAt = null } = quota?.weekly ?? {};
  return weeklyReserve > 0 && usedPercent >= 100 - weeklyReserve ? (resetAt ?? undefined) : undefined;
}

/** When the week resets, while `weeklyReserve` holds unattended work back until then. */
export function reserveEnd({ reserveWaived }: Recovery, { policy, seen, now }: Context): number | undefined {
  const end = reservedUntil(seen.quota, policy);
  return !reserveWaived && end !== undefined && end > now ? end : undefined;
}

/** When a wait ends. */
export function dueAt(wait: Wait, state: Recovery, context: Context): number {
  return wait.chosen?.at ?? Math.max(retryAt(wait, state, context), reserveEnd(state, context) ?? 0);
}

/** When the next queued prompt may go out, if that is still to come. */
export function queueDueAt(state: Recovery, context: Context): number | undefined {
  const at = Math.max(state.queueStart ?? 0, reserveEnd(state, context) ?? 0);
  return at > context.now ? at : undefined;
}

function retryAt({ stop, chance }: Wait, state: Recovery, { policy }: Context): number {
  const tries = state.tries[stop.kind] ?? 0;
  if (stop.kind === 'interrupted') return stop.seenAt + INTERRUPTED_DELAY;
  if (stop.kind === 'safeguard') return stop.seenAt + SAFEGUARD_DELAY;
  if (stop.kind === 'transient') {
    const backoff = policy['overload.backoff'];
    const delay = backoff[Math.min(tries, backoff.length - 1)] ?? 0;
    return stop.seenAt + Math.round(delay * (1 + BACKOFF_JITTER * (2 * chance - 1)));
  }
  const doubled = (base: number, times: number): number => Math.min(base * 2 ** times, policy.maxBackoff);
  const jitter = Math.round(policy.jitterMin + chance * (policy.jitterMax - policy.jitterMin));
  const reset =
    stop.resetAt === null
      ? stop.seenAt + doubled(policy.defaultWait, tries)
      : stop.resetAt + (stop.exact ? 0 : policy.resetMargin);
  // A limit that outlasts its own reset is tried less and less often.
  const cooldown = Math.max(policy.cooldown, doubled(policy.cooldown, Math.max(0, tries - 1)));
  // A request reaches the API some time after it is sent, but before its refusal is seen.
  const lastTryAt = tries > 0 ? stop.seenAt : Math.min(state.lastResumeAt ?? -Infinity, stop.seenAt);
  return Math.max(reset + jitter, lastTryAt + cooldown);
}

/** The setting whose bound forbids another automatic resume of this stop. */
export function spentBound(stop: Stop, state: Recovery, { policy, now, oneShot }: Context): string | undefined {
  const tries = state.tries[stop.kind] ?? 0;
  if (stop.kind === 'usage-limit') {
    const hasTimeLeft = policy.maxRetries === null && !oneShot && now - (state.limitedSince ?? now) < DAY;
    return tries >= Math.max(1, policy.maxRetries ?? USUAL_RETRIES) && !hasTimeLeft ? 'maxRetries' : undefined;
  }
  if (stop.kind === 'transient') {
    return now - (state.transientSince ?? now) >= policy['overload.giveUpAfter'] ? 'overload.giveUpAfter' : undefined;
  }
  const key = stop.kind === 'safeguard' ? 'safeguard.retries' : 'interrupted.retries';
  return tries >= policy[key] ? key : undefined;
}

/** What the user has set, and that keeps work from going on by itself. */
export type Bound = { type: 'paused' | 'max-resumes' | 'stop-at' | 'reserve-past-stop-at' };

/** What keeps a resume from going out at its time. */
export function boundOnWait(wait: Wait, state: Recovery, context: Context): Bound | undefined {
  const { maxResumes } = context.policy;
  if (state.paused && !wait.chosen?.forced) return { type: 'paused' };
  if (wait.chosen) return undefined;
  if (maxResumes !== null && state.run.resumes >= maxResumes) return { type: 'max-resumes' };
  return boundByStopAt(Math.max(retryAt(wait, state, context), context.now), state, context);
}

export function boundOnQueue(state: Recovery, context: Context): Bound | undefined {
  if (state.paused) return { type: 'paused' };
  // A start that the user has chosen begins a run of its own.
  return state.queueStart === null ? boundByStopAt(context.now, state, context) : undefined;
}

function boundByStopAt(at: number, state: Recovery, context: Context): Bound | undefined {
  if (isPastStopAt(at, state, context)) return { type: 'stop-at' };
  return isPastStopAt(reserveEnd(state, context) ?? 0, state, context) ? { type: 'reserve-past-stop-at' } : undefined;
}

function isPastStopAt(at: number, { run }: Recovery, { policy, zone }: Context): boolean {
  return policy.stopAt !== null && at >= nextOccurrence(policy.stopAt, run.since, zone);
}
