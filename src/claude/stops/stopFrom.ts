import type { Stop } from '../../core/stop';
import { classifyError, type CustomRules } from './catalogue';
import { isPlausibleReset, readReset } from './resetTime';

export interface Reading {
  zone: string;
  custom: CustomRules;
}

/** No wording is this long, and the patterns need not meet a megabyte. */
const MESSAGE_LIMIT = 2000;

const FAULTS: Readonly<Partial<Record<string, Stop['fault']>>> = {
  'too-long': 'context',
  refusal: 'request',
  'bad-request': 'request',
  unknown: 'request',
  login: 'login',
};

/** A limit on one model has no figure of its own. */
export function windowNamedIn(message: string): Stop['window'] {
  const name = /\byour (5-hour|session|weekly) limit/i.exec(message)?.[1]?.toLowerCase();
  return name === undefined ? undefined : name === 'weekly' ? 'weekly' : 'fiveHour';
}

/** The stop that an error message stands for. `exactReset` is the instant that the API gave, where it is known. */
export function stopFrom(
  id: string,
  error: { message: string; exactReset?: number; command?: string },
  now: number,
  reading: Reading,
): Stop {
  const message = error.message.slice(0, MESSAGE_LIMIT);
  const rule = classifyError(message, reading.custom);
  const printed = rule.kind === 'usage-limit' || rule.limitIfTimed ? readReset(message, now, reading.zone) : undefined;
  const stop = { id, kind: printed ? ('usage-limit' as const) : rule.kind, cause: rule.cause, seenAt: now };
  const reset = { resetAt: printed?.at ?? null, exact: printed?.exact ?? false };
  const [fault, window] = [FAULTS[rule.id ?? ''], windowNamedIn(message)];
  return withExactReset(
    {
      ...stop,
      ...reset,
      ...(fault && { fault }),
      ...(window && { window }),
      ...(error.command && { command: error.command }),
    },
    error.exactReset,
  );
}

export function withExactReset(stop: Stop, exactReset: number | undefined): Stop {
  const isUsable = exactReset !== undefined && isPlausibleReset(exactReset, stop.seenAt);
  return stop.kind === 'usage-limit' && isUsable ? { ...stop, resetAt: exactReset, exact: true } : stop;
}
