import { fail, succeed, type Result } from '../../core/result';
import { readResumeTime } from '../../core/time/resumeTime';
import { LOCAL_ZONE } from '../../engine/settings';

/** What follows a verb. */
export interface Arguments {
  /** The one word that is no flag: a session, or the text to queue. */
  word?: string;
  /** Comes before the word, where the verb takes a task. */
  task?: number;
  values: Partial<Record<string, string>>;
  switches: Set<string>;
}

export interface Syntax {
  usage: string;
  takesTask?: boolean;
  values?: readonly string[];
  switches?: readonly string[];
}

/** A prompt can begin with a dash, as a list does, so only what looks like a flag is one. */
const FLAG = /^(--?[a-z][\w-]*)(?:=(.*))?$/is;

export const SETTINGS_HINT = 'The verbs take settings only as variables, such as CLAUDE_AUTO_WEEKLY_RESERVE=20.';

export function readArguments(args: readonly string[], syntax: Syntax): Result<Arguments> {
  const misuse = (problem: string): Result<never> => fail(`${problem}\nusage: claude-auto session ${syntax.usage}`);
  const read: Arguments = { values: {}, switches: new Set() };
  const words: string[] = [];
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    const [, flag, attached] = FLAG.exec(arg) ?? [];
    if (arg === '--') words.push(...rest.splice(0));
    else if (flag === undefined) words.push(arg);
    else if (syntax.switches?.includes(arg)) read.switches.add(flag);
    else if (!syntax.values?.includes(flag)) return misuse(`${arg} is not a flag of this command. ${SETTINGS_HINT}`);
    else if (flag in read.values) return misuse(`${flag} is given twice.`);
    else {
      const value = attached ?? (FLAG.test(rest[0] ?? '') ? undefined : rest.shift());
      if (value === undefined) return misuse(`${flag} needs a value.`);
      read.values[flag] = value;
    }
  }
  if (syntax.takesTask) {
    const number = /^#?(\d+)\.?$/.exec(words.shift() ?? '')?.[1];
    if (number === undefined) return misuse('Give the number that the task has in the report.');
    read.task = Number(number);
  }
  if (words.length > 1) return misuse('There are too many words. Put a text, a name or a time with spaces in quotes.');
  return succeed({ ...read, word: words[0] });
}

/** The instant that `--at` names, if it is given. */
export function timeOf({ values }: Arguments): Result<number | undefined> {
  const typed = values['--at'];
  if (typed === undefined) return succeed(undefined);
  const at = readResumeTime(typed, Date.now(), LOCAL_ZONE);
  return at === undefined
    ? fail(`--at must be a time to come, such as 23:30, 3pm, "tomorrow 9am" or 1h30m, not ${JSON.stringify(typed)}.`)
    : succeed(at);
}
