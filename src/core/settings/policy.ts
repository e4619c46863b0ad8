import * as z from 'zod/mini';
import { fail, messageOf, succeed, type Result } from '../result';
import { STOP_KINDS } from '../stop';
import { parseTimeOfDay } from '../time/clockTime';
import { DAY, parseDuration } from '../time/durations';

interface Setting<T> {
  schema: z.ZodMiniType<T>;
  /** As it is written in settings.json. */
  default: unknown;
  expects: string;
}

function setting<T>(schema: z.ZodMiniType<T>, fallback: unknown, expects: string): Setting<T> {
  return { schema, default: fallback, expects };
}

const trimmed = z.string().check(z.trim());
const keyword = <const T extends readonly string[]>(words: T): z.ZodMiniType<T[number]> =>
  z.pipe(trimmed.check(z.toLowerCase()), z.enum(words));
const parsed = <T>(parse: (text: string) => T | undefined, result: z.ZodMiniType<T>): z.ZodMiniType<T> =>
  z.pipe(z.pipe(trimmed, z.transform<string, unknown>(parse)), result);
const blankOr = <T>(schema: z.ZodMiniType<T>): z.ZodMiniType<T | null> =>
  z.union([
    z.pipe(
      z.union([z.null(), trimmed.check(z.length(0))]),
      z.transform(() => null),
    ),
    schema,
  ]);

const milliseconds = parsed(parseDuration, z.number().check(z.maximum(30 * DAY)));
const duration = (fallback: string): Setting<number> =>
  setting(milliseconds, fallback, 'a duration of up to 30 days, such as 90s, 10m or 1h30m');
const count = (least: number, most: number): z.ZodMiniType<number> => z.int().check(z.minimum(least), z.maximum(most));
const timeOfDay = setting(
  blankOr(parsed(parseTimeOfDay, z.object({ hour: z.number(), minute: z.number() }))),
  '',
  'a time of day, such as 07:30 or 7:30am',
);
const toggle = (fallback: boolean): Setting<boolean> => setting(z.boolean(), fallback, 'true or false');

const CustomPattern = z.union([
  z.object({ pattern: z.string(), kind: keyword(STOP_KINDS) }),
  z.pipe(
    z.string(),
    z.transform((pattern) => ({ pattern, kind: 'usage-limit' as const })),
  ),
]);
export type CustomPattern = z.infer<typeof CustomPattern>;

const WEBHOOK_FORMATS = ['auto', 'json', 'ntfy', 'slack', 'discord', 'teams', 'google-chat'] as const;

export const SETTINGS = {
  check: setting(blankOr(trimmed), '', 'a shell command'),
  readyBy: timeOfDay,
  keepAwake: toggle(false),
  allowPaidUsage: toggle(false),
  weeklyReserve: setting(count(0, 99), 0, 'a whole number of percent, from 0 to 99'),
  notifications: setting(keyword(['all', 'problems', 'off']), 'all', 'all, problems or off'),
  webhookUrl: setting(blankOr(z.url({ protocol: /^https?$/ })), '', 'an http or https address'),
  webhookFormat: setting(keyword(WEBHOOK_FORMATS), 'auto', `one of ${WEBHOOK_FORMATS.join(', ')}`),
  stopAt: timeOfDay,
  maxResumes: setting(blankOr(count(0, 10_000)), null, 'a whole number from 0 to 10000, or null'),
  stallAfter: duration('30m'),
  backgroundWait: duration('15m'),
  checkRetries: setting(count(0, 100), 2, 'a whole number from 0 to 100'),
  checkTimeout: setting(
    milliseconds.check(z.refine((ms) => ms > 0)),
    '30m',
    'a duration above 0 and of up to 30 days, such as 90s or 10m',
  ),
  claudePath: setting(trimmed.check(z.minLength(1)), 'claude', 'the name or path of a program'),
  claudeArgs: setting(z.array(z.string()), [], 'a list of strings'),
  usePlugin: toggle(true),
  keepRunning: toggle(true),
  continueText: setting(
    trimmed.check(z.maxLength(2000), z.regex(/^[^!\p{Cc}]\P{Cc}*$/u)),
    'continue',
    'one line of up to 2000 characters, with no control characters and no leading "!"',
  ),
  resetMargin: duration('60s'),
  jitterMin: duration('2s'),
  jitterMax: duration('10s'),
  defaultWait: duration('10m'),
  maxBackoff: duration('60m'),
  cooldown: duration('30s'),
  maxRetries: setting(blankOr(count(0, 1000)), null, 'a whole number from 0 to 1000, or null'),
  'overload.backoff': setting(
    z.pipe(
      z.union([z.array(z.string()), parsed((text) => text.split(/[\s,]+/), z.array(z.string()))]),
      z.array(milliseconds).check(z.minLength(1)) as z.ZodMiniType<number[], string[]>,
    ),
    ['30s', '1m', '2m', '4m', '5m'],
    'a list of durations, such as ["30s", "1m"]',
  ),
  'overload.giveUpAfter': duration('2h'),
  'interrupted.retries': setting(count(0, 100), 2, 'a whole number from 0 to 100'),
  'safeguard.retries': setting(count(0, 3), 1, 'a whole number from 0 to 3'),
  customPatterns: setting(z.array(z.unknown()).check(z.maxLength(50)), [], 'a list of up to 50 patterns'),
};

export type SettingKey = keyof typeof SETTINGS;
export const SETTING_KEYS = Object.keys(SETTINGS) as SettingKey[];
/** A workspace may not set these. */
export const MACHINE_KEYS: readonly SettingKey[] = ['claudePath', 'webhookUrl', 'webhookFormat'];

/** Settings as the user wrote them. They travel in this form, and each process reads them for itself. */
export const RawSettings = z.record(z.string(), z.unknown());
export type RawSettings = z.infer<typeof RawSettings>;

type Values = { [Key in SettingKey]: (typeof SETTINGS)[Key] extends Setting<infer T> ? T : never };
export type Policy = Omit<Values, 'customPatterns'> & { customPatterns: CustomPattern[] };

export interface SettingProblem {
  key: SettingKey;
  message: string;
}

/** Why `value` will not do for this setting, to follow its name in a sentence. */
export function complaintAbout(key: SettingKey, value: unknown): string | undefined {
  const { schema, expects }: Setting<unknown> = SETTINGS[key];
  if (schema.safeParse(value).success) return undefined;
  // A webhook's address is its password.
  return key === 'webhookUrl' ? `must be ${expects}` : `must be ${expects}, not ${JSON.stringify(value)?.slice(0, 80)}`;
}

export interface SettingsRead {
  policy: Policy;
  /** The layers as one, without their bad values. */
  raw: RawSettings;
  problems: SettingProblem[];
}

/** Reads every setting, from layers of which the later wins. A bad value is reported, and the next good one holds. */
export function readPolicy(...layers: RawSettings[]): SettingsRead {
  const problems: SettingProblem[] = [];
  const raw: RawSettings = Object.assign({}, ...layers);
  const read = (key: SettingKey): [SettingKey, unknown] => {
    const { schema, default: fallback }: Setting<unknown> = SETTINGS[key];
    const written = layers.map((layer) => layer[key]).filter((value) => value !== undefined);
    const good = written.findLastIndex((value) => !complaintAbout(key, value));
    if (good < 0) delete raw[key];
    else raw[key] = written[good];
    const instead = good < 0 ? 'Its default' : `The next good value, ${JSON.stringify(raw[key]).slice(0, 80)},`;
    for (const bad of new Set(
      written.slice(good + 1).flatMap((value) => (value === null ? [] : complaintAbout(key, value))),
    ))
      problems.push({
        key,
        message: `claudeAuto.${key} ${bad}. ${key === 'webhookUrl' ? 'It is left out' : `${instead} is used`}.`,
      });
    return [key, schema.parse(good < 0 ? fallback : raw[key])];
  };
  const values = Object.fromEntries(SETTING_KEYS.map(read)) as Values;
  const customPatterns = values.customPatterns.map(readCustomPattern).flatMap((result) => {
    if (!result.ok) problems.push({ key: 'customPatterns', message: `claudeAuto.customPatterns: ${result.problem}` });
    return result.ok ? [result.value] : [];
  });
  return { policy: { ...values, ...jitterRange(values, problems), customPatterns }, raw, problems };
}

function readCustomPattern(entry: unknown): Result<CustomPattern> {
  const { data } = CustomPattern.safeParse(entry);
  const skipped = `${JSON.stringify(data?.pattern ?? entry)?.slice(0, 120)} is skipped`;
  if (!data) return fail(`${skipped}. It needs a "pattern", and a "kind" out of ${STOP_KINDS.join(', ')}.`);
  try {
    const pattern = new RegExp(data.pattern, 'i');
    return pattern.test('') && pattern.test('\0') ? fail(`${skipped}. It matches every message.`) : succeed(data);
  } catch (error) {
    return fail(`${skipped}. ${messageOf(error)}`);
  }
}

/** If the user sets only one end, past the other's default, the other moves to match. Setting both in reverse is an error. */
function jitterRange({ jitterMin, jitterMax }: Values, problems: SettingProblem[]): Partial<Values> {
  if (jitterMin <= jitterMax) return {};
  const usualMin = milliseconds.parse(SETTINGS.jitterMin.default);
  const usualMax = milliseconds.parse(SETTINGS.jitterMax.default);
  if (jitterMin === usualMin) return { jitterMin: jitterMax };
  if (jitterMax === usualMax) return { jitterMax: jitterMin };
  problems.push({
    key: 'jitterMin',
    message: 'claudeAuto.jitterMin is longer than jitterMax. Their defaults are used.',
  });
  return { jitterMin: usualMin, jitterMax: usualMax };
}
