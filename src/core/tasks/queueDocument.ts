// The queue as one Markdown document, for the user to edit. Each task stands under a heading of ours.
import type { Command } from '../recovery/events';
import { fail, succeed, type Result } from '../result';
import { PROMPT_LIMIT, QUEUE_LIMIT, titleOf, type NewPrompt } from './task';

/** Any number of backslashes may stand before it: a prompt's own line of this form gets one more. */
const HEADING = /^(\\*)# Task(?: (\d+))?( \(new conversation\))?(?::[ \t]*(.*))?[ \t]*$/i;
const HELP = [
  '<!-- Change, reorder or delete these tasks, then save. A line "# Task" begins a new one. -->',
  '<!-- "# Task (new conversation)" gives the new one a conversation of its own. -->',
];

export const headingOf = (index: number, { fresh }: NewPrompt): string =>
  `# Task ${index + 1}${fresh ? ' (new conversation)' : ''}`;

export function queueDocument(queue: readonly NewPrompt[]): string {
  const escaped = (text: string): string[] => text.split('\n').map((line) => (HEADING.test(line) ? `\\${line}` : line));
  const tasks = queue.flatMap((task, index) => [headingOf(index, task), '', ...escaped(task.text), '']);
  return [...HELP, '', ...tasks].join('\n');
}

interface Entry {
  number?: number;
  fresh: boolean;
  text: string;
}

function entriesOf(document: string): Entry[] {
  let lines: string[] = [];
  const entries = [{ number: NaN, fresh: false, lines }];
  for (const line of document.replace(/^\uFEFF/, '').split(/\r\n?|\n/)) {
    const [heading, escape, number, fresh, rest = ''] = HEADING.exec(line) ?? [];
    if (heading && !escape) entries.push({ number: Number(number), fresh: Boolean(fresh), lines: (lines = [rest]) });
    else if (entries.length > 1 || !HELP.includes(line.trim())) lines.push(escape ? line.slice(1) : line);
  }
  return entries.map((entry) => ({ ...entry, text: entry.lines.join('\n').trim() })).filter(({ text }) => text !== '');
}

/** Editors trim the ends of lines as they save. */
const trimmed = (text: string): string =>
  text
    .split('\n')
    .map((line) => line.trimEnd())
    .join('\n')
    .trim();

export interface QueueEdit {
  /** Undefined where the document changes nothing. */
  command?: Extract<Command, { type: 'editQueue' }>;
  /** The tasks that the user has changed or deleted. */
  touched: NewPrompt[];
}

/** What the user has made of the tasks that they have `seen`. A problem is a clause. */
export function editOf(document: string, seen: readonly NewPrompt[], newId: () => string): Result<QueueEdit> {
  const entries = entriesOf(document);
  if (entries.length > QUEUE_LIMIT) return fail(`a queue holds at most ${QUEUE_LIMIT} tasks, not ${entries.length}`);
  const long = entries.find(({ text }) => text.length > PROMPT_LIMIT);
  if (long) return fail(`"${titleOf(long.text)}" has more than ${PROMPT_LIMIT.toLocaleString('en')} characters`);

  const originals = originalsOf(entries, seen);
  const prompts = entries.map((entry, index) => {
    const original = originals[index];
    const { text, fresh } = entry;
    if (!original) return { id: newId(), text, fresh, check: seen.at(-1)?.check };
    const { id, title = '' } = original;
    const isSame = trimmed(text) === trimmed(original.text);
    // A task from a file has its title in the middle.
    const keepsTitle = title !== titleOf(original.text) && text.replaceAll('**', '').includes(title.replace(/…$/, ''));
    return {
      id,
      ...(!isSame && { text, ...(keepsTitle && { title }) }),
      ...(fresh !== Boolean(original.fresh) && { fresh }),
    };
  });
  const isLeftAlone = (task: NewPrompt): boolean =>
    prompts.some((prompt) => prompt.id === task.id && Object.keys(prompt).length === 1);
  const touched = seen.filter((task) => !isLeftAlone(task));
  const isUnchanged = touched.length === 0 && prompts.every(({ id }, index) => id === seen[index]?.id);
  return succeed({
    command: isUnchanged ? undefined : { type: 'editQueue', seen: seen.map(({ id }) => id), prompts },
    touched,
  });
}

/** The task that each entry was. Its words count before its number, since people renumber what they have moved. */
function originalsOf(entries: readonly Entry[], seen: readonly NewPrompt[]): (NewPrompt | undefined)[] {
  const [texts, seenTexts] = [entries, seen].map((all) => all.map(({ text }) => trimmed(text)));
  const hasWords = (entry: number, task: number): boolean => texts?.[entry] === seenTexts?.[task];
  const hasNumber = (entry: number, task: number): boolean => entries[entry]?.number === task + 1;
  const places = entries.map(() => -1);
  for (const tests of [[hasNumber, hasWords], [hasWords], [hasNumber]]) {
    for (const [entry, place] of places.entries()) {
      if (place < 0)
        places[entry] = seen.findIndex((_, task) => !places.includes(task) && tests.every((test) => test(entry, task)));
    }
  }
  return places.map((place) => seen[place]);
}
