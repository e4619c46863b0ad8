import { argumentAt } from '../claude/args';
import { fail, succeed, type Result } from '../core/result';
import { FLAG_SETTINGS } from '../core/settings/peerSettings';
import { complaintAbout, type RawSettings, type SettingKey } from '../core/settings/policy';
import { parseDuration } from '../core/time/durations';

export interface Options {
  /** Flags and variables, as the settings that they stand for. */
  overrides: RawSettings;
  logFile: string | undefined;
  verbose: boolean;
  help: boolean;
  version: boolean;
  claudeArgs: string[];
}

const WITHOUT_FLAG: Readonly<Record<string, SettingKey>> = {
  'use-plugin': 'usePlugin',
  'allow-paid-usage': 'allowPaidUsage',
  'ready-by': 'readyBy',
  check: 'check',
  'check-retries': 'checkRetries',
  'check-timeout': 'checkTimeout',
  'background-wait': 'backgroundWait',
};

/** Each name is a variable. */
const SETTING_NAMES: Readonly<Partial<Record<string, SettingKey>>> = {
  ...FLAG_SETTINGS,
  'stall-after': 'stallAfter',
  'weekly-reserve': 'weeklyReserve',
  'webhook-format': 'webhookFormat',
  'webhook-url': 'webhookUrl',
  'stop-at': 'stopAt',
  'max-resumes': 'maxResumes',
  'keep-awake': 'keepAwake',
  ...WITHOUT_FLAG,
};

const SWITCH_NAMES = ['verbose', 'keep-awake', 'use-plugin', 'allow-paid-usage'];
const COUNT_NAMES = ['weekly-reserve', 'max-resumes', 'check-retries', 'max-buffer-bytes'];
const NAMES = [...Object.keys(SETTING_NAMES), 'max-buffer-bytes', 'log', 'verbose'];
const VALUE_FLAGS = NAMES.filter((name) => !SWITCH_NAMES.includes(name) && !(name in WITHOUT_FLAG));

/** Any other word that begins with a dash, such as `-> go`, can be a value. */
const FLAG = /^(?:--$|--?[a-z][\w-]*(?:=|$))/i;

const variableOf = (name: string): string => `CLAUDE_AUTO_${name.toUpperCase().replaceAll('-', '_')}`;

/** Takes our flags out of a command line. A flag wins over its variable; all else is Claude's, untouched. */
export function readOptions(argv: readonly string[], env: Record<string, string | undefined>): Result<Options> {
  const given = new Map<string, { value: string; source: string }>();
  for (const name of NAMES) {
    const value = env[variableOf(name)];
    if (value) given.set(name, { value, source: variableOf(name) });
  }
  const claudeArgs: string[] = [];
  const switches = new Set<string>();
  for (let index = 0; index < argv.length;) {
    const { flag = '', value, words } = argumentAt(argv, index);
    const name = flag.slice(2);
    // The word after our own switch is Claude's, unless it says true or false.
    const isBare = flag === '--keep-awake' && words.length > 1 && !/^(?:true|false)$/i.test(value ?? '');
    index += isBare ? 1 : words.length;
    if (words[0] === '--') {
      // After one of Claude's arguments the dashes are Claude's too, and guard a prompt that begins with a dash.
      const guardsPrompt =
        claudeArgs.some((word) => word !== '--verbose') && !/^--?[a-z]\S*$/i.test(words[1] ?? '--none');
      claudeArgs.push(...words.slice(guardsPrompt ? 0 : 1));
    } else if (flag.startsWith('--') && VALUE_FLAGS.includes(name)) {
      const text = value ?? (FLAG.test(argv[index] ?? '--') ? undefined : argv[index++]);
      if (text === undefined) return fail(`${flag} needs a value.`);
      given.set(name, { value: text, source: flag });
    } else if (['-h', '--help', '--version'].includes(flag)) {
      switches.add(flag);
    } else if (flag === '--keep-awake') {
      given.set(name, { value: isBare ? 'true' : (value ?? 'true'), source: flag });
    } else if (flag === '--verbose') {
      given.set(name, { value: value ?? 'true', source: flag });
      if (value === undefined) claudeArgs.push(flag);
    } else {
      claudeArgs.push(...words);
    }
  }

  const overrides: RawSettings = {};
  for (const [name, { value: text, source }] of given) {
    const key = SETTING_NAMES[name];
    const value = valueOf(name, text);
    const complaint = key ? complaintAbout(key, value) : complaintAboutOwn(name, value);
    if (complaint) return fail(`${source} ${complaint}.`);
    if (key) overrides[key] = value;
  }
  const [least, most] = [given.get('jitter-min'), given.get('jitter-max')];
  if (least && most && (parseDuration(least.value) ?? 0) > (parseDuration(most.value) ?? 0))
    return fail(`${least.source} must not be longer than ${most.source}.`);
  return succeed({
    overrides,
    logFile: given.get('log')?.value,
    verbose: TRUE.test(given.get('verbose')?.value ?? ''),
    help: switches.has('-h') || switches.has('--help'),
    version: switches.has('--version'),
    claudeArgs,
  });
}

/** Where no one is there to be refused, a bad variable is left out and the others still count. */
export function readVariables(env: Record<string, string | undefined>): { overrides: RawSettings; problems: string[] } {
  const problems: string[] = [];
  let usable = {};
  let overrides: RawSettings = {};
  for (const variable of NAMES.map(variableOf)) {
    const tried = { ...usable, [variable]: env[variable] };
    const options = readOptions([], tried);
    if (options.ok) [usable, overrides] = [tried, options.value.overrides];
    else problems.push(`${options.problem} ${variable} is left out.`);
  }
  return { overrides, problems };
}

const TRUE = /^\s*(?:1|t|true|yes|on)\s*$/i;
const FALSE = /^\s*(?:0|f|false|no|off)\s*$/i;

/** The text as the type that settings.json would hold. What does not convert is left for the complaint. */
function valueOf(name: string, text: string): string | number | boolean {
  if (SWITCH_NAMES.includes(name)) return TRUE.test(text) || (FALSE.test(text) ? false : text);
  if (!COUNT_NAMES.includes(name)) return text;
  const digits = name === 'weekly-reserve' ? text.replace(/%\s*$/, '') : text;
  return /^\s*\d+\s*$/.test(digits) ? Number(digits) : text;
}

function complaintAboutOwn(name: string, value: unknown): string | undefined {
  if (typeof value !== 'string' || name === 'log') return undefined;
  return `must be ${name === 'verbose' ? 'true or false' : 'a whole number'}, not ${JSON.stringify(value)}`;
}
