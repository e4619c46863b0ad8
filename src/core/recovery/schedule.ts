import type { Observation } from '../observation';
import { usedUpUntil, type Quota } from '../quota';
import type { Policy } from '../settings/policy';
import type { Stop } from '../stop';
import { nextOccurrence } from '../time/clockTime';
import { DAY, HOUR, MINUTE, SECOND } from '../time/durations';
import type { Bound } from '../wording/reasons';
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

const WINDOW = 5 * HOUR;
/** Figures this soon after a stop may be those of the request that met it. */
const OWN_FIGURES_MS = 5 * SECOND;

/** Until when work waits so as to spare the week's reserve, or not to be billed. */
export function quotaWait(
  { waived }: Recovery,
  { policy, seen, now }: Context,
): { type: 'reserve' | 'paid'; until: number } | undefined {
  const waits = [
    { type: 'reserve' as const, until: reservedUntil(seen.quota, policy) ?? 0 },
    { type: 'paid' as const, until: policy.allowPaidUsage ? 0 : (usedUpUntil(seen.quota) ?? 0) },
  ];
  return waits.filter(({ type, until }) => until > now && !waived.includes(type)).sort((a, b) => b.until - a.until)[0];
}

/** When a wait ends. */
export function dueAt(wait: Wait, state: Recovery, context: Context): number {
  return wait.chosen?.at ?? Math.max(retryAt(wait, state, context), quotaWait(state, context)?.until ?? 0);
}

/** When newer figures showed room in the window that is supposed to be used up. That is believed once. */
function liftedAt(
  { window, seenAt, resetAt }: Stop,
  { triedBefore }: Recovery,
  { quota }: Observation,
): number | undefined {
  if (!window || !quota || resetAt === null || Math.abs(resetAt - (triedBefore ?? 0)) < MINUTE) return undefined;
  const hasRoom = (quota[window]?.usedPercent ?? 100) < 100;
  return hasRoom && quota.seenAt > seenAt + OWN_FIGURES_MS && quota.seenAt < resetAt ? quota.seenAt : undefined;
}

export function retryAt({ stop, chance }: Wait, state: Recovery, { policy, seen }: Context): number {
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
      : (liftedAt(stop, state, seen) ?? stop.resetAt + (stop.exact ? 0 : policy.resetMargin));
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

/** What keeps a resume from going out at its time. */
export function boundOnWait(wait: Wait, state: Recovery, context: Context): Bound | undefined {
  const { maxResumes } = context.policy;
  if (state.paused && !wait.chosen?.forced) return { type: 'paused' };
  if (wait.chosen) return undefined;
  if (maxResumes !== null && state.run.resumes >= maxResumes) return { type: 'max-resumes' };
  return boundByTime(Math.max(retryAt(wait, state, context), context.now), state, context);
}

export function boundOnQueue(state: Recovery, context: Context): Bound | undefined {
  if (state.paused) return { type: 'paused' };
  // A start that the user has chosen begins a run of its own.
  return state.queueStart === null ? boundByTime(context.now, state, context) : undefined;
}

function boundByTime(at: number, state: Recovery, context: Context): Bound | undefined {
  const quota = quotaWait(state, context);
  const sendAt = Math.max(at, quota?.until ?? 0);
  if (isPastStopAt(quota?.type === 'reserve' ? at : sendAt, state, context)) return { type: 'stop-at' };
  if (isPastStopAt(sendAt, state, context)) return { type: 'reserve-past-stop-at' };
  return spoilsReadyBy(sendAt, state, context) ? { type: 'ready-by' } : undefined;
}

function isPastStopAt(at: number, { run }: Recovery, { policy, zone }: Context): boolean {
  return policy.stopAt !== null && at >= nextOccurrence(policy.stopAt, run.since, zone);
}

/** Whether the five-hour window that work at this time would use, or open, resets only after `readyBy`. */
function spoilsReadyBy(at: number, { run, waived }: Recovery, { policy, zone, seen }: Context): boolean {
  if (policy.readyBy === null || waived.includes('ready-by')) return false;
  const inUse = seen.quota?.fiveHour?.resetAt ?? 0;
  return (inUse > at ? inUse : at + WINDOW) > nextOccurrence(policy.readyBy, run.since, zone);
}
