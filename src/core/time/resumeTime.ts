import { DateTime } from 'luxon';
import { parseTimeOfDay, zoneNamed, type TimeOfDay } from './clockTime';
import { DAY, HOUR, MINUTE, SECOND } from './durations';

const FURTHEST = 30 * DAY;

/**
 * What a user types for Resume At…: `now`, a wait such as `2h30`, or a time such as `9am monday`.
 * Undefined unless all of the text is understood, and it names an instant within the next 30 days.
 */
export function readResumeTime(typed: string, now: number, localZone: string): number | undefined {
  if (typed.length > 100) return undefined;
  const text = typed
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/(?<=\w)\.$/, '');
  const wait = /^(?:now|0)$/.test(text) ? 0 : readWait(text);
  const at = wait === undefined ? readInstant(text, now, localZone) : now + Math.round(wait);
  return at !== undefined && at < now + FURTHEST ? at : undefined;
}

const UNITS: ReadonlyArray<readonly [RegExp, number]> = [
  [/^(?:w|weeks?)$/, 7 * DAY],
  [/^(?:d|days?)$/, DAY],
  [/^(?:h|hrs?|hours?)$/, HOUR],
  [/^(?:m|mins?|minutes?)$/, MINUTE],
  [/^(?:s|secs?|seconds?)$/, SECOND],
  [/^(?:ms|milliseconds?)$/, 1],
];

function readWait(text: string): number | undefined {
  const spans = text
    .replace(/^(?:(?:in|after|for) |\+ ?)?(?:about |at least |~)?| from now$/g, '')
    .replace(/^half an hour$/, '30m')
    .replace(/\ban? /g, '1 ')
    .replace(/^(\d+):([0-5]\d) ?(?:h|hrs?|hours?)$/, '$1h$2m')
    // In `2h30` the number after the hours is minutes. One digit could as well be tenths.
    .replace(/(\d ?(?:h|hrs?|hours?) ?[0-5]\d)$/, '$1m');
  const parts = [...spans.matchAll(/(\d+(?:\.\d+)?) ?([a-z]+)(?:,? and (?=\d)|,? ?)/gy)];
  if (spans === '' || parts.map(([part]) => part).join('') !== spans) return undefined;
  const lengths = parts.map(
    ([, amount, unit = '']) => Number(amount) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? NaN),
  );
  return lengths.some(Number.isNaN) ? undefined : lengths.reduce((sum, length) => sum + length);
}

const MONTH =
  'jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?';
const WEEKDAY = 'mon(?:day)?|tue(?:s|sday)?|wed(?:nesday)?|thu(?:rs?|rsday)?|fri(?:day)?|sat(?:urday)?|sun(?:day)?';
const ORDINAL = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`;
const YEAR = String.raw`(?:,? (?<year>\d{4}))?`;

/** A time is made of these, in any order, and each at most once. */
const PARTS = [
  String.raw`(?:on )?(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)(?:t(?=\d))?`,
  String.raw`(?:at |after |until )?(?:12(?::00)? ?)?(?<clock>noon|midnight)\b`,
  String.raw`(?:at |after |until )?(?<clock>\d\d?(?:[:.]\d\d)?(?= ?[ap]\.?m)|\d\d?[:.]\d\d)(?::(?<second>[0-5]\d(?:\.\d+)?))?(?<half> ?[ap]\.?m\b\.?)?`,
  String.raw`(?:on )?(?<month>${MONTH})\.? ${ORDINAL}(?![\d:]|\.\d| ?[ap]\.?m)${YEAR}`,
  String.raw`(?:on )?${ORDINAL} (?<month>${MONTH})\b\.?${YEAR}`,
  String.raw`(?:on )?(?<weekday>${WEEKDAY})\b\.?`,
  String.raw`(?<named>today|tonight|tomorrow)\b`,
  String.raw`\((?<zone>[^()]+)\)`,
  String.raw`(?<zone>[a-z_]+(?:/[\w+-]+)+|(?:utc|gmt)?[+-]\d\d?(?::?\d\d)?|[a-z]{1,4}\b)`,
].map((part) => new RegExp(`^${part},? ?`));

type Parts = Partial<Record<string, string>>;

function splitIntoParts(text: string): Parts | undefined {
  const parts: Parts = {};
  for (let rest = text; rest !== '';) {
    const match = PARTS.map((part) => part.exec(rest)).find(Boolean);
    const found = Object.entries(match?.groups ?? {}).filter(([, value]) => value !== undefined);
    if (!match || found.some(([name]) => name in parts)) return undefined;
    Object.assign(parts, Object.fromEntries(found));
    rest = rest.slice(match[0].length);
  }
  return parts;
}

function readInstant(text: string, now: number, localZone: string): number | undefined {
  const parts = splitIntoParts(text);
  const time = parts && timeIn(parts);
  const zone = parts?.zone === undefined ? localZone : zoneNamed(parts.zone);
  if (!parts || !time || !zone) return undefined;
  const today = DateTime.fromMillis(now, { zone }).startOf('day');
  // The night's small hours, and the midnight that ends a day, belong to the next date.
  const isAfterMidnight =
    (parts.named === 'tonight' && time.hour < 12) || (parts.named === 'today' && parts.clock === 'midnight');
  const isStillNight = parts.named === 'tonight' && today.set(time).toMillis() > now;
  const first = isAfterMidnight && !isStillNight ? today.plus({ days: 1 }) : today;
  return (
    Array.from({ length: FURTHEST / DAY + 1 }, (_, days) => first.plus({ days }))
      .filter((date, days) => isDayOf(parts, date, days))
      // When clocks go back, one clock time is two instants.
      .flatMap((date): DateTime[] => date.set(time).getPossibleOffsets())
      .map((instant) => instant.toMillis() + Math.round(Number(parts.second ?? 0) * SECOND))
      .sort((a, b) => a - b)
      .find((instant) => instant > now)
  );
}

function timeIn({ clock, half = '', day, named }: Parts): TimeOfDay | undefined {
  if (clock === undefined) return day === undefined ? undefined : { hour: 0, minute: 0 };
  const time = parseTimeOfDay({ noon: '12pm', midnight: '12am' }[clock] ?? clock + half);
  if (!time || named !== 'tonight' || half || clock.startsWith('0')) return time;
  // "Tonight 11:30" is in the evening, "tonight 12:30" and "tonight 2:00" after midnight, and noon is neither.
  if (clock === 'noon') return undefined;
  return time.hour >= 6 && time.hour <= 12 ? { ...time, hour: (time.hour + 12) % 24 } : time;
}

function isDayOf({ named, weekday, year, month, day }: Parts, date: DateTime, daysAhead: number): boolean {
  const isNamed = (word: string, token: string): boolean =>
    word.startsWith(date.toFormat(token, { locale: 'en-US' }).toLowerCase());
  return (
    (named === undefined || daysAhead === (named === 'tomorrow' ? 1 : 0)) &&
    (weekday === undefined || isNamed(weekday, 'ccc')) &&
    (year === undefined || Number(year) === date.year) &&
    (month === undefined || Number(month) === date.month || isNamed(month, 'LLL')) &&
    (day === undefined || Number(day) === date.day)
  );
}
