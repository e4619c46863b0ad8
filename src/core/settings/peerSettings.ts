import * as z from 'zod/mini';
import { fail, messageOf, succeed, type Result } from '../result';
import type { StopKind } from '../stop';
import { complaintAbout, readPolicy, type SettingKey } from './policy';

/** claude-auto's options that are settings here. Its flags, variables and file all use these names. */
export const FLAG_SETTINGS: Readonly<Partial<Record<string, SettingKey>>> = {
  'continue-text': 'continueText',
  'default-wait': 'defaultWait',
  cooldown: 'cooldown',
  'jitter-min': 'jitterMin',
  'jitter-max': 'jitterMax',
  'max-backoff': 'maxBackoff',
};

/** What another tool's file comes to in our settings. */
export interface Imported {
  settings: Partial<Record<SettingKey, unknown>>;
  /** One sentence for each entry that is not carried over. */
  leftOut: string[];
}

const NO_EQUIVALENT = 'has no equivalent';

const CONF_REMARKS: Readonly<Partial<Record<string, string>>> = {
  'max-buffer-bytes': 'is not needed: no such buffer is kept',
  log: `${NO_EQUIVALENT} in the settings: use Show Log, or --log`,
  verbose: `${NO_EQUIVALENT} in the settings: use Show Log, or --verbose`,
};

function carry(into: Imported, name: string, key: SettingKey, value: unknown): void {
  const complaint = complaintAbout(key, value);
  if (complaint) into.leftOut.push(`${name} ${complaint}`);
  else into.settings[key] = value;
}

const SKIP_PERMISSIONS = '--dangerously-skip-permissions';

function carryFlags(into: Imported, flags: string[]): void {
  const kept = flags.filter((flag) => flag !== SKIP_PERMISSIONS);
  if (kept.length > 0) into.settings.claudeArgs = kept;
  if (kept.length < flags.length)
    into.leftOut.push(`${SKIP_PERMISSIONS} is never imported: add it to claudeArgs yourself if you want it`);
}

/** Reads claude-auto's `.claude-auto.conf`. */
export function readAutoConf(text: string): Imported {
  const imported: Imported = { settings: {}, leftOut: [] };
  for (const [index, line] of text
    .split(/\r\n|\r|\n/)
    .map((each) => each.trim())
    .entries()) {
    if (line === '' || line.startsWith('#')) continue;
    const [, written, rest = ''] = /^([\w-]+)\s*=\s*(.*)$/.exec(line) ?? [];
    const name = written?.toLowerCase().replaceAll('_', '-') ?? '';
    const value = /^(["'])(.*?)\1\s*(?:#.*)?$/.exec(rest)?.[2] ?? rest.replace(/(?:^|\s+)#.*/, '');
    const key = Object.hasOwn(FLAG_SETTINGS, name) ? FLAG_SETTINGS[name] : undefined;
    if (!written) imported.leftOut.push(`line ${index + 1} is not of the form key=value`);
    else if (key) carry(imported, name, key, value);
    else if (name === 'claude-flags') carryFlags(imported, value.split(/\s+/).filter(Boolean));
    else imported.leftOut.push(`${name} ${(Object.hasOwn(CONF_REMARKS, name) && CONF_REMARKS[name]) || NO_EQUIVALENT}`);
  }
  return imported;
}

/** Converts a number, also one that was written in quotes. Anything else is left for the complaint. */
const numeric = (convert: (amount: number) => unknown) => (value: unknown) =>
  /^\s*\d+(?:\.\d+)?\s*$/.test(String(value)) ? convert(Number(value)) : value;
const inUnit = (unit: string) => numeric((amount) => `${amount}${unit}`);
const asCount = numeric((amount) => amount);

const RETRY_KEYS = new Map<string, readonly [SettingKey, (value: unknown) => unknown]>([
  ['maxRetries', ['maxRetries', asCount]],
  ['marginSeconds', ['resetMargin', inUnit('s')]],
  ['fallbackWaitHours', ['defaultWait', inUnit('h')]],
  ['retryMessage', ['continueText', (text) => text]],
  ['retryCooldownSeconds', ['cooldown', inUnit('s')]],
  ['overload.backoffSeconds', ['overload.backoff', (value) => (Array.isArray(value) ? value.map(inUnit('s')) : value)]],
  ['overload.maxTotalWaitMinutes', ['overload.giveUpAfter', inUnit('m')]],
  ['safeguard.maxRetries', ['safeguard.retries', numeric((amount) => Math.min(amount, 3))]],
  ['streamInterrupted.maxRetries', ['interrupted.retries', asCount]],
]);

const RETRY_PATTERNS = new Map<string, StopKind>([
  ['customPatterns', 'usage-limit'],
  ['overload.patterns', 'transient'],
  ['safeguard.patterns', 'safeguard'],
  ['streamInterrupted.patterns', 'interrupted'],
]);

/** What `enabled: false` comes to. */
const RETRY_SWITCHES = new Map<string, readonly [SettingKey, unknown]>([
  ['overload.enabled', ['overload.giveUpAfter', '0s']],
  ['safeguard.enabled', ['safeguard.retries', 0]],
  ['streamInterrupted.enabled', ['interrupted.retries', 0]],
]);

const Block = z.record(z.string(), z.unknown());

/** Reads claude-auto-retry's `~/.claude-auto-retry.json`, given the parser for its JSON. */
export function readRetryJson(text: string, parse: (text: string) => unknown): Result<Imported> {
  let file: Record<string, unknown> | undefined;
  try {
    file = Block.safeParse(parse(text)).data;
  } catch (error) {
    return fail(`is not valid JSON (${messageOf(error)})`);
  }
  if (!file) return fail('does not hold a JSON object');
  const entries = Object.entries(file).flatMap(([name, value]): [string, unknown][] => {
    const block = Block.safeParse(value).data;
    return block ? Object.entries(block).map(([inner, each]) => [`${name}.${inner}`, each]) : [[name, value]];
  });

  const imported: Imported = { settings: {}, leftOut: [] };
  const patterns: unknown[] = [];
  for (const [name, value] of entries) {
    const [key, convert] = RETRY_KEYS.get(name) ?? [];
    const kind = RETRY_PATTERNS.get(name);
    if (key && convert) carry(imported, name, key, convert(value));
    else if (kind && Array.isArray(value)) patterns.push(...value.map((pattern: unknown) => ({ pattern, kind })));
    else if (kind) imported.leftOut.push(`${name} must be a list of patterns`);
    else if (!RETRY_SWITCHES.has(name)) imported.leftOut.push(`${name} ${NO_EQUIVALENT}`);
  }
  for (const [name, value] of entries) {
    const [key, off] = RETRY_SWITCHES.get(name) ?? [];
    if (key && value === false) imported.settings[key] = off;
  }
  const { policy, problems } = readPolicy({ customPatterns: patterns });
  if (policy.customPatterns.length > 0) imported.settings.customPatterns = policy.customPatterns;
  imported.leftOut.push(...problems.map(({ message }) => message.replace('claudeAuto.', '')));
  return succeed(withRoomForWait(imported));
}

/** claude-auto-retry has no cap on its wait, so ours must not cut it short. */
function withRoomForWait(imported: Imported): Imported {
  const { policy } = readPolicy(imported.settings);
  if (policy.defaultWait <= policy.maxBackoff) return imported;
  return { ...imported, settings: { ...imported.settings, maxBackoff: imported.settings.defaultWait } };
}
