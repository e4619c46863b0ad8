import * as z from 'zod/mini';
import { Instant } from './time/clockTime';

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
