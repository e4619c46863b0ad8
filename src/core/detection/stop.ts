import * as z from 'zod/mini';
import { readReset } from './resetTime';
import { classifyError, type CustomRules, STOP_KINDS } from './stops';

/** One occasion on which Claude stopped. It holds none of the message's text, so it may be stored and sent. */
export const Stop = z.object({
  /** Stays the same while the stop stands, however often it is redrawn. */
  id: z.string(),
  kind: z.enum(STOP_KINDS),
  cause: z.string(),
  seenAt: z.number(),
  resetAt: z.nullable(z.number()),
  exact: z.boolean(),
});
export type Stop = z.infer<typeof Stop>;

export interface Reading {
  zone: string;
  custom: CustomRules;
}

/** No wording is this long, and the patterns need not meet a megabyte. */
const MESSAGE_LIMIT = 2000;

/** The stop that an error message stands for. `exactReset` is the instant that the API gave, where it is known. */
export function stopFrom(
  id: string,
  error: { message: string; exactReset?: number },
  now: number,
  reading: Reading,
): Stop {
  const message = error.message.slice(0, MESSAGE_LIMIT);
  const rule = classifyError(message, reading.custom);
  const printed = rule.kind === 'usage-limit' || rule.limitIfTimed ? readReset(message, now, reading.zone) : undefined;
  const stop = { id, kind: printed ? ('usage-limit' as const) : rule.kind, cause: rule.cause, seenAt: now };
  return withExactReset({ ...stop, resetAt: printed?.at ?? null, exact: printed?.exact ?? false }, error.exactReset);
}

export function withExactReset(stop: Stop, exactReset: number | undefined): Stop {
  return stop.kind === 'usage-limit' && exactReset !== undefined ? { ...stop, resetAt: exactReset, exact: true } : stop;
}
