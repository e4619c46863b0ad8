import fs from 'node:fs';
import { fail, succeed, type Result } from '../../core/result';
import type { SplitBy } from '../../core/tasks/findTasks';
import { PROMPT_LIMIT, type NewPrompt } from '../../core/tasks/task';
import type { Split } from '../../core/tasks/taskFile';
import { counted, isSlashCommand, oneLine } from '../../core/text';
import { readTaskFile } from '../../sessions/readTaskFile';
import { tasksOfFolder } from '../../sessions/store';
import { askYesOrNo, canAsk } from '../ask';
import { print, say } from '../output';
import type { Arguments } from './arguments';

export type Prompt = Pick<NewPrompt, 'text' | 'title'>;

export function promptOfText(text: string): Result<Prompt[]> {
  if (text.trim() === '') return fail('Nothing was queued: the prompt is empty.');
  if (text.length > PROMPT_LIMIT)
    return fail(`Nothing was queued: a prompt holds at most ${PROMPT_LIMIT.toLocaleString('en')} characters.`);
  if (/^\S{1,200}\.(?:md|markdown|txt)$/i.test(text) && fs.existsSync(text))
    say(`"${text}" is queued as it is. For the tasks in that file, use --file.`);
  return succeed([{ text }]);
}

const READINGS: readonly SplitBy[] = ['sections', 'items'];

/**
 * Shows how a file splits, and asks whether to go on where it can. It gives no prompts if the user says no. `folder` is
 * where the tasks are to run.
 */
export async function promptsOfFile(
  file: string,
  { values, switches }: Arguments,
  folder: string,
): Promise<Result<Prompt[]>> {
  const name = file === '-' ? 'standard input' : file;
  const refused = (problem: string, advice = ''): Result<never> =>
    fail(`Nothing was queued from ${name}: ${problem}.${advice}`);
  const typed = values['--split'];
  const reading = READINGS.find((each) => each === typed?.toLowerCase());
  if (typed !== undefined && !reading) return fail(`--split must be sections or items, not ${JSON.stringify(typed)}.`);
  const text = await readTaskFile(file === '-' ? process.stdin : file);
  if (!text.ok) return refused(text.problem);
  // The Markdown parser is slow to load, and no other command needs it.
  const { countSkipped, repeatOf, splitTasks, withContext } = await import('../../core/tasks/taskFile');
  const split = splitTasks(text.value, reading);
  if (!split.ok)
    return refused(split.problem, split.code === 'fewer-by-section' ? ' --split sections makes fewer.' : '');
  const { tasks, context, skipped, other } = split.value;
  const hasContext = !switches.has('--no-context');
  const prompts = hasContext ? withContext(tasks, context) : succeed(tasks);
  if (!prompts.ok) return refused(prompts.problem, ' --no-context leaves that text out.');

  const earlier = tasksOfFolder(folder);
  const repeats = tasks.map((task) => repeatOf(task, earlier, Date.now()));
  const otherSplit = splitTasks(text.value, other);
  const otherCount = otherSplit.ok ? otherSplit.value.tasks.length : tasks.length;
  print(
    [
      ...describeTasks(split.value, name, repeats),
      ...(skipped.length > 0 ? [`Skipped: ${countSkipped(skipped)}.`] : []),
      ...describeContext(split.value, hasContext),
      ...(otherCount === tasks.length ? [] : [`With --split ${other} it has ${counted(otherCount, 'task')}.`]),
    ].join('\n'),
  );
  const isAsked = file !== '-' && canAsk() && !switches.has('--dry-run');
  return succeed(isAsked ? await confirm(prompts.value, repeats) : prompts.value);
}

function describeTasks({ by, tasks }: Split, name: string, repeats: readonly (string | undefined)[]): string[] {
  return [
    `${counted(tasks.length, 'task')} in ${name}, one for each ${by}:`,
    ...tasks.map(({ title, text }, index) => {
      const notes = [isSlashCommand(text) && 'runs as a slash command', repeats[index]].filter(Boolean).join('; ');
      return `${String(index + 1).padStart(4)}. ${title}${notes && ` (${notes})`}`;
    }),
  ];
}

const PASSAGES_SHOWN = 10;

function describeContext({ context }: Split, hasContext: boolean): string[] {
  if (context.length === 0) return [];
  const more = context.length - PASSAGES_SHOWN;
  return [
    hasContext
      ? 'This text is in no task, and goes with each (--no-context leaves it out):'
      : 'Claude will not see this text, which is in no task:',
    ...context.slice(0, PASSAGES_SHOWN).map(({ line, text }) => `  line ${line}: ${oneLine(text.normalize(), 100)}`),
    ...(more > 0 ? [`  and ${counted(more, 'more passage')}`] : []),
  ];
}

async function confirm(prompts: Prompt[], repeats: readonly (string | undefined)[]): Promise<Prompt[]> {
  const numbers = repeats.flatMap((repeat, index) => (repeat ? [index + 1] : []));
  const again =
    numbers.length === 0 ||
    (await askYesOrNo(`Queue task${numbers.length > 1 ? 's' : ''} ${numbers.join(', ')} again?`, false));
  if (again === undefined) return [];
  const chosen = prompts.filter((_, index) => again || !repeats[index]);
  const isSettled = chosen.length === 0 || numbers.length === prompts.length;
  return isSettled || (await askYesOrNo(`Queue ${counted(chosen.length, 'task')}?`, true)) ? chosen : [];
}
