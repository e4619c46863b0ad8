import * as z from 'zod/mini';
import { Instant } from './time/clockTime';
import { formatMinutes, MINUTE } from './time/durations';
import { formatTime } from './wording/notices';

const Window = z.nullable(z.object({ usedPercent: z.number(), resetAt: z.nullable(Instant) }));

/** How much of the account's limits was used, as Claude Code reported it at `seenAt`. */
export const Quota = z.object({ fiveHour: Window, weekly: Window, seenAt: Instant });
export type Quota = z.infer<typeof Quota>;

/** The figures that still hold: one whose window has reset says nothing of the new window. */
export function currentQuota(quota: Quota | null, now: number): Quota | null {
  if (!quota) return null;
  const [fiveHour = null, weekly = null] = [quota.fiveHour, quota.weekly].map((window) =>
    (window?.resetAt ?? Infinity) > now ? window : null,
  );
  return fiveHour || weekly ? { ...quota, fiveHour, weekly } : null;
}

/** The figures that still hold, with their age. Undefined where there are none. */
export function quotaWords(quota: Quota | null, now: number, locale?: string): string | undefined {
  const current = currentQuota(quota, now);
  if (!current) return undefined;
  const windows = [['five-hour', current.fiveHour] as const, ['weekly', current.weekly] as const];
  const parts = windows.flatMap(([name, window]) => {
    if (!window) return [];
    const reset = window.resetAt === null ? '' : ` (resets ${formatTime(window.resetAt, now, locale)})`;
    return [`${name} ${Math.round(window.usedPercent)}% used${reset}`];
  });
  const age = now - current.seenAt;
  return `${parts.join(', ')}, as of ${age < MINUTE ? 'under a minute' : formatMinutes(age)} ago`;
}

/** When the plan has room again, while a window is used up. Work before then is refused, or billed to usage credits. */
export function usedUpUntil(quota: Quota | null): number | undefined {
  const resets = [quota?.fiveHour, quota?.weekly].flatMap(
    (window) => (window && window.usedPercent >= 100 && window.resetAt) || [],
  );
  return resets.length > 0 ? Math.max(...resets) : undefined;
}
