import { DateTime, Info } from 'luxon';
import { abbreviatedZone, Instant, parseTimeOfDay, zoneNamed } from '../../core/time/clockTime';
import { DAY, HOUR, MINUTE, SECOND } from '../../core/time/durations';
import { flatten } from './catalogue';
import { chineseReset } from './chineseReset';

export interface Reset {
  at: number;
  /** False when the seconds were cut off. */
  exact: boolean;
}

/** A clock time this far in the past still means today. */
const JUST_PASSED = 30 * MINUTE;
/** No quota's window is this long, so a later reset is a mistake. */
const FURTHEST = 400 * DAY;

/** z.ai and Zhipu print Beijing time with no zone. They are known by their codes and words, as is any message in Chinese. */
const ON_BEIJING_TIME =
  /\[13\d\d\]|(?:code|type)\W{1,8}13\d\d\b|Usage limit reached for (?:the past )?\d+ (?:hour|day).*\d{4}-\d\d-\d\d \d|Limit Exhausted|Beijing|\p{sc=Han}{2}/u;
const BEIJING = 'Asia/Shanghai';

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];

const CUE = String.raw`\b(?:reset time(?: is)?|resets?|refresh(?:es|ed)?|renew(?:s|ed)?|restored|available|try again|retry|wait|continu\w+ automatically|regain access|until)(?: again)?`;
const SPAN = String.raw`(\d+(?:\.\d+)? ?|an? )(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|weeks?)(?![a-z])`;
const RELATIVE = new RegExp(
  String.raw`${CUE}(?:[ -](?:in|after|for))?:? (?:about |approximately |at least |under |less than |~)?(?<spans>(?:${SPAN}(?:,? and |,? )?)+)`,
  'i',
);

const EPOCH = new RegExp(String.raw`(?:\| ?|${CUE}(?: at)?:? )(\d{10})(\d{3})?(\.\d+)?\b`, 'i');

const MONTH = `(?:${MONTHS.join('|')})[a-z]*\\.?`;
const NAMED_DAY = `today|tomorrow|(?:${WEEKDAYS.join('|')})[a-z]*`;
const DATE = String.raw`\d{4}[/-]\d\d?[/-]\d\d?|\d\d?-\d\d?(?= \d\d?:)|(?:${MONTH} \d{1,2}(?:st|nd|rd|th)?(?![\d:])|\d{1,2} ${MONTH})(?:,? \d{4})?`;
/** "3pm UTC on Tuesday", which is read with its day first. */
const TIME_THEN_DAY = new RegExp(
  String.raw`(?:\bat )?\b(\d{1,2}(?::\d\d){0,2}(?: ?[ap]\.?m\b\.?)?(?: \([^()]+\)| [a-z]{1,3}[tc])?),? (?:(?=today|tomorrow)|on )((?:(?:${NAMED_DAY}),? )?(?:${DATE})|${NAMED_DAY})`,
  'i',
);
const ABSOLUTE = new RegExp(
  [
    String.raw`${CUE}(?:[ -](?:at|on|after))?:? `,
    String.raw`(?:(?<named>${NAMED_DAY}),? ?)?`,
    String.raw`(?<date>${DATE})?`,
    String.raw`(?:T|,? ?(?:at )?)`,
    String.raw`(?:(?<clock>\d{1,2}:\d\d|\d{1,2}(?= ?[ap]\.?m\b))(?::(?<second>\d\d(?:\.\d+)?))?(?<half> ?[ap]\.?m\b\.?)?)?`,
    String.raw`(?<rest>.*)`,
  ].join(''),
  'iy',
);

export const isPlausibleReset = (at: number, now: number): boolean =>
  Instant.safeParse(at).success && at < now + FURTHEST;

/** The reset that a message names, read at `now` on a machine in `localZone`. */
export function readReset(message: string, now: number, localZone: string): Reset | undefined {
  const flat = flatten(message);
  // CST is then China's, and not Chicago's.
  const [text, zone] = ON_BEIJING_TIME.test(flat) ? [flat.replace(/\bCST\b/g, 'UTC+8'), BEIJING] : [flat, localZone];
  const { instants, spans } = resetFields(text);
  // An instant comes before a span, which was counted from a moment that we do not know.
  return [...instants, text, chineseReset(text) ?? '', ...spans]
    .map((words) => resetInWords(words, now, zone))
    .find((reset) => reset && isPlausibleReset(reset.at, now));
}

function resetInWords(words: string, now: number, zone: string): Reset | undefined {
  const text = words
    .replace(/\b(?:12 ?)?midnight\b/i, '12am')
    .replace(/\b(?:12 ?)?noon\b/i, '12pm')
    .replace(/(?<=\bresets?) (?:daily|(?:every|each) day)\b/i, '')
    .replace(/(?<=\b(?:UTC|GMT)) ?([+-]) ?(?=\d\d?(?::?\d\d)?\b(?! ?[a-z]*(?:hours?|days?|requests)))/, '$1')
    .replace(TIME_THEN_DAY, '$2 at $1');
  const [, epoch, millis, fraction = ''] = EPOCH.exec(text) ?? [];
  if (epoch) return { at: Math.round(Number(`${epoch}${millis ? `.${millis}` : fraction}`) * SECOND), exact: true };
  for (const { index } of text.matchAll(new RegExp(CUE, 'gi'))) {
    ABSOLUTE.lastIndex = index;
    const reset = absoluteReset(ABSOLUTE.exec(text)?.groups ?? {}, now, zone);
    if (reset) return reset;
  }
  return relativeReset(text, now);
}

function relativeReset(text: string, now: number): Reset | undefined {
  const match = RELATIVE.exec(text);
  if (!match?.groups?.spans) {
    const seconds = /\bretry[ -]after:? (\d+)(?=$|[.,)]( |$))/i.exec(text)?.[1];
    return seconds ? { at: now + Number(seconds) * SECOND, exact: true } : undefined;
  }
  const spans = [...match.groups.spans.matchAll(new RegExp(SPAN, 'gi'))].map(([, amount = '', unit = '']) => ({
    amount: /^a/i.test(amount) ? 1 : Number(amount),
    unit: unitLength(unit.toLowerCase()),
  }));
  const wait = spans.reduce((sum, { amount, unit }) => sum + amount * unit, 0);
  // "Try again in 5m" is an instruction; "resets in 5m" is a rounded countdown.
  return { at: now + Math.round(wait), exact: !/^reset/i.test(match[0]) || spans.some(({ unit }) => unit < MINUTE) };
}

function unitLength(unit: string): number {
  if (/^(?:ms|milli)/.test(unit)) return 1;
  return { s: SECOND, m: MINUTE, h: HOUR, w: 7 * DAY }[unit.charAt(0)] ?? DAY;
}

function absoluteReset(parts: Partial<Record<string, string>>, now: number, localZone: string): Reset | undefined {
  const { named = '', date, clock, second, half = '', rest = '' } = parts;
  if (!clock && !date) return undefined;
  const time = clock ? parseTimeOfDay(clock + half) : { hour: 0, minute: 0 };
  const zone = printedZone(rest) ?? localZone;
  if (!time || !Info.normalizeZone(zone).isValid) return undefined;

  const today = DateTime.fromMillis(now, { zone });
  const days = date ? datedDays(date, today) : undatedDays(named.toLowerCase(), today);
  // When clocks go back, one clock time is two instants.
  const instants = days
    .map((day) => DateTime.fromObject({ year: day.year, month: day.month, day: day.day, ...time }, { zone }))
    .filter((candidate) => candidate.isValid)
    .flatMap((candidate) => candidate.getPossibleOffsets())
    .map((candidate) => candidate.toMillis() + Math.round(Number(second ?? 0) * SECOND))
    .sort((a, b) => a - b);
  const at =
    instants.find((instant) => instant >= now && instant < now + HOUR) ??
    instants.find((instant) => instant >= now - JUST_PASSED && instant < now + 300 * DAY) ??
    instants.findLast((instant) => instant < now) ??
    instants[0];
  return at === undefined ? undefined : { at, exact: second !== undefined };
}

interface Day {
  year: number;
  month: number;
  day: number;
}

function datedDays(date: string, today: DateTime): Day[] {
  const numbers = (date.match(/\d+/g) ?? []).map(Number);
  const namedMonth = MONTHS.findIndex((name) => date.toLowerCase().includes(name)) + 1;
  // In figures the largest unit comes first, and the year may be missing.
  const [day = 0, month = 0, year] = namedMonth ? [numbers[0], namedMonth, numbers[1]] : numbers.reverse();
  return (year ? [year] : [today.year - 1, today.year, today.year + 1]).map((each) => ({ year: each, month, day }));
}

function undatedDays(named: string, today: DateTime): Day[] {
  const offsets = { '': [-1, 0, 1], today: [0], tomorrow: [1] }[named] ?? [-1, 0, 1, 2, 3, 4, 5, 6, 7];
  const weekday = WEEKDAYS.indexOf(named.slice(0, 3)) + 1;
  return offsets.map((days) => today.plus({ days })).filter((day) => weekday === 0 || day.weekday === weekday);
}

function printedZone(rest: string): string | undefined {
  // A narrow terminal can break a zone's name in the middle.
  const bracketed = /^ ?\(([^()]+)\)/.exec(rest)?.[1]?.replaceAll(' ', '');
  const known = bracketed ? zoneNamed(bracketed) : abbreviatedZone(/^ ([a-z]{2,4})\b(?![+/-])/i.exec(rest)?.[1] ?? '');
  if (known) return known;
  const name = /^,? ?([A-Za-z_]+(?:\/[\w+-]+)+|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|(?:[A-Z]{1,4}T|UTC|Z)\b)/.exec(
    bracketed ?? rest,
  )?.[1];
  // A zone that we do not know stays as it is, and no time is read.
  return name && (zoneNamed(name) ?? name);
}

/** `"resets_at": 1799689622` or `retryDelay=30s`, also where a gateway has quoted the JSON again, or cut it short. */
const FIELD =
  /(?<![\w-])([a-z][\w-]{4,40})(?:\\*["'] ?:|=|(?<=[a-z][_-]\w+|reset[AT]\w+):) ?\\*["']?(\d[\w:.+-]*(?: \d\d:[\d:.]+(?: ?[+-][\d:]+| ?[A-Z]{1,4}\b)?)?)/gi;

/** Tested without case, `_` or `-`. */
const NAMES_RESET =
  /(?:resets?(?:at|time|timestamp|date|in|after|delay|requests|tokens)?|retry(?:after|delay|in|at)|(?:available|flush|refresh)(?:at|time)|cooldown(?:until)?)(?:in)?(?<unit>ms|millis|milliseconds|s|secs?|seconds|minutes|hours|utc|unix|epoch|iso)?$/;

/** No span is this many seconds, and no epoch in seconds is a thousand times as much. */
const LEAST_EPOCH = 1e9;

/** The resets that the fields in a message give, each in words that a message might use. */
function resetFields(text: string): { instants: string[]; spans: string[] } {
  const instants: string[] = [];
  const spans: string[] = [];
  for (const [, key = '', value = ''] of text.matchAll(FIELD)) {
    const name = NAMES_RESET.exec(key.toLowerCase().replace(/[_-]/g, ''));
    const amount = Number(value);
    if (!name || amount === 0 || /^(?:last|prev)/i.test(key)) continue;
    if (amount >= LEAST_EPOCH || /^\d{4}[/-]/.test(value)) instants.push(`resets ${value}`);
    else spans.push(`wait ${Number.isNaN(amount) ? value : `${amount * unitOf(name.groups?.unit)}ms`}`);
  }
  return { instants, spans };
}

function unitOf(suffix = ''): number {
  if (/^(?:ms|milli)/.test(suffix)) return 1;
  return { minutes: MINUTE, hours: HOUR }[suffix] ?? SECOND;
}
