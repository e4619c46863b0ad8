import { isDeepStrictEqual } from 'node:util';
import { readPolicy, SETTING_KEYS, SETTINGS, type RawSettings, type SettingKey } from '../../core/settings/policy';

export interface InEffect {
  key: SettingKey;
  /** As it would be written in settings.json. */
  value: unknown;
  /** What was written instead, if that is not what takes effect. */
  written?: unknown;
}

/** Each setting as it takes effect: a bad value gives way to its default, and one end of the jitter follows the other. */
export function settingsInEffect(raw: RawSettings): InEffect[] {
  const { policy } = readPolicy(raw);
  const writtenFor = (key: SettingKey): unknown => raw[key] ?? SETTINGS[key].default;
  return SETTING_KEYS.map((key) => {
    const written = writtenFor(key);
    const { schema, default: fallback } = SETTINGS[key];
    if (key === 'customPatterns') {
      const areAllUsed = Array.isArray(written) && written.length === policy.customPatterns.length;
      return areAllUsed ? { key, value: written } : { key, value: policy.customPatterns, written };
    }
    const means = (value: unknown): boolean => isDeepStrictEqual(schema.safeParse(value).data, policy[key]);
    if (means(written)) return { key, value: written };
    return {
      key,
      value: means(fallback) ? fallback : writtenFor(key === 'jitterMin' ? 'jitterMax' : 'jitterMin'),
      written,
    };
  });
}

/** One line of a report. A webhook's address is its password. */
export function settingLine({ key, value, written }: InEffect): string {
  if (key === 'webhookUrl') return `${key}: ${value ? '(set, not shown)' : '""'}`;
  return `${key}: ${JSON.stringify(value)}${written === undefined ? '' : ` (in place of ${JSON.stringify(written)})`}`;
}
