export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };

/** Also the `pattern` of each duration in package.json, where a regular expression takes no flags. */
export const DURATION_PATTERN = String.raw`^\s*(?:0|(?:\d+(?:\.\d+)?\s*(?:[mM][sS]|[sSmMhHdD])\s*)+)\s*$`;

/** Reads `90s`, `10m` or `1h30m` as milliseconds. A number without a unit is refused, except 0. */
export function parseDuration(text: string): number | undefined {
  if (!new RegExp(DURATION_PATTERN).test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit = ''] of text.toLowerCase().matchAll(/([\d.]+)\s*(ms|[smhd])/g)) {
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
  }
  return Math.round(total);
}

const pad = (value: number): string => String(value).padStart(2, '0');

/** The two largest units of a time left, rounded up: `45s`, `4m 05s`, `2h 13m`, `3d 4h`. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / SECOND));
  if (seconds < 60) return `${seconds}s`;
  return seconds < 600 ? `${Math.floor(seconds / 60)}m ${pad(seconds % 60)}s` : formatMinutes(ms);
}

/** The same, in whole minutes. */
export function formatMinutes(ms: number): string {
  const minutes = Math.max(1, Math.ceil(ms / MINUTE));
  if (minutes < 60) return `${minutes}m`;
  const hours = Math.floor(minutes / 60);
  return hours < 24 ? `${hours}h ${pad(minutes % 60)}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}
