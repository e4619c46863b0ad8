import { HOUR, MINUTE, SECOND } from '../../core/time/durations';

/** `"resets_at": 1799689622` or `retryDelay=30s`, also where a gateway has quoted the JSON again, or cut it short. */
const FIELD =
  /(?<![\w-])([a-z][\w-]{4,40})(?:\\*["'] ?:|=|(?<=[a-z][_-]\w+|reset[AT]\w+):) ?\\*["']?(\d[\w:.+-]*(?: \d\d:[\d:.]+(?: ?[+-][\d:]+| ?[A-Z]{1,4}\b)?)?)/gi;

/** Tested without case, `_` or `-`. */
const NAMES_RESET =
  /(?:resets?(?:at|time|timestamp|date|in|after|delay|requests|tokens)?|retry(?:after|delay|in|at)|(?:available|flush|refresh)(?:at|time)|cooldown(?:until)?)(?:in)?(?<unit>ms|millis|milliseconds|s|secs?|seconds|minutes|hours|utc|unix|epoch|iso)?$/;

/** No span is this many seconds, and no epoch in seconds is a thousand times as much. */
const LEAST_EPOCH = 1e9;

/** The resets that the fields in a message give, each in words that a message might use. */
export function resetFields(text: string): { instants: string[]; spans: string[] } {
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
