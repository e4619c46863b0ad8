import { DateTime, Info } from 'luxon';
import * as z from 'zod/mini';

/** The end of the year 9999. It leaves room to add any wait and still have a date. */
export const LAST_INSTANT = 253_402_300_799_000;

/** Milliseconds since 1970. */
export const Instant = z.number().check(z.minimum(0), z.maximum(LAST_INSTANT));

export interface TimeOfDay {
  hour: number;
  minute: number;
}

/** Reads `07:30`, `7.30am` or `7 PM`. A bare number could be an hour or a count, and is refused. */
export function parseTimeOfDay(text: string): TimeOfDay | undefined {
  const [, hours, minutes, half] = /^(\d{1,2})(?:[:.]([0-5]\d))?\s*(?:([ap])\.?m\.?)?$/i.exec(text.trim()) ?? [];
  const hour = Number(hours);
  const minute = Number(minutes ?? 0);
  if (!half) return minutes !== undefined && hour < 24 ? { hour, minute } : undefined;
  return hour >= 1 && hour <= 12 ? { hour: (hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0), minute } : undefined;
}

/** The first instant after `after` at which clocks in `zone` show this time. */
export function nextOccurrence(time: TimeOfDay, after: number, zone: string): number {
  const start = DateTime.fromMillis(after, { zone });
  const on = (days: number): number =>
    start
      .plus({ days })
      .set({ ...time, second: 0, millisecond: 0 })
      .toMillis();
  return on(0) > after ? on(0) : on(1);
}

const ABBREVIATIONS = new Map(Object.entries({
  Z: 'UTC', UTC: 'UTC', GMT: 'UTC', PT: 'America/Los_Angeles', MT: 'America/Denver', CT: 'America/Chicago', ET: 'America/New_York',
  PST: 'UTC-8', PDT: 'UTC-7', MST: 'UTC-7', MDT: 'UTC-6', CST: 'UTC-6', CDT: 'UTC-5', EST: 'UTC-5', EDT: 'UTC-4',
  BST: 'UTC+1', CET: 'UTC+1', CEST: 'UTC+2', JST: 'UTC+9', KST: 'UTC+9', SGT: 'UTC+8', HKT: 'UTC+8',
})); // prettier-ignore

export const abbreviatedZone = (word: string): string | undefined => ABBREVIATIONS.get(word.toUpperCase());

/** Luxon's name for `PST`, `+05:30`, `GMT+2` or `Europe/Zurich`, in any case. */
export function zoneNamed(name: string): string | undefined {
  const [, hours, minutes = '00'] = /^(?:UTC|GMT)?([+-]\d\d?):?([0-5]\d)?$/i.exec(name) ?? [];
  if (hours) return Math.abs(Number(hours)) <= 14 ? `UTC${hours}:${minutes}` : undefined;
  // Intl knows more abbreviations, but each stands for several zones, such as IST.
  return abbreviatedZone(name) ?? (!/^[a-z]{2,3}t$/i.test(name) && Info.isValidIANAZone(name) ? name : undefined);
}
