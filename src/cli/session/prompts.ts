import fs from 'node:fs';
import { fail, succeed, type Result } from '../../core/result';
import { PROMPT_LIMIT } from '../../core/tasks/task';
import type { Split } from '../../core/tasks/taskFile';
import { counted, isSlashCommand, oneLine } from '../../core/text';
import { readTaskFile } from '../../sessions/readTaskFile';
import { ask, canAsk } from '../ask';
import { print, say } from '../output';

export function promptOfText(text: string): Result<string[]> {
  if (text.trim() === '') return fail('Nothing was queued: the prompt is empty.');
  if (text.length > PROMPT_LIMIT)
    return fail(`Nothing was queued: a prompt holds at most ${PROMPT_LIMIT.toLocaleString('en')} characters.`);
  if (/^\S{1,200}\.(?:md|markdown|txt)$/i.test(text) && fs.existsSync(text))
    say(`"${text}" is queued as it is. For the tasks in that file, use --file.`);
  return succeed([text]);
}

/** Shows how a file splits, and asks whether to go on where it can. It gives no prompts if the user says no. */
export async function promptsOfFile(file: string): Promise<Result<string[]>> {
  const name = file === '-' ? 'standard input' : file;
  const refused = (problem: string): Result<never> => fail(`Nothing was queued from ${name}: ${problem}.`);
  const text = await readTaskFile(file === '-' ? process.stdin : file);
  if (!text.ok) return refused(text.problem);
  // The Markdown parser is slow to load, and no other command needs it.
  const { splitTasks, withPreamble } = await import('../../core/tasks/taskFile');
  const split = splitTasks(text.value);
  if (!split.ok) return refused(split.problem);
  print(describe(split.value, name));
  const choice = file !== '-' && canAsk() ? await confirm(split.value) : 'yes';
  if (choice === 'no') return succeed([]);
  const tasks =
    choice === 'preamble' ? withPreamble(split.value.tasks, split.value.preamble) : succeed(split.value.tasks);
  return tasks.ok ? succeed(tasks.value.map((task) => task.text)) : refused(tasks.problem);
}

const PASSAGES_SHOWN = 10;

function describe({ by, tasks, ticked, unseen }: Split, name: string): string {
  const more = unseen.length - PASSAGES_SHOWN;
  return [
    `${counted(tasks.length, 'task')} in ${name}, one for each ${by}:`,
    ...tasks.map(
      ({ title, text }, index) =>
        `${String(index + 1).padStart(4)}. ${title}${isSlashCommand(text) ? ' (runs as a slash command)' : ''}`,
    ),
    ...(ticked.length > 0 ? [`Skipped: ${counted(ticked.length, 'ticked task')}.`] : []),
    ...(unseen.length > 0 ? ['Claude will not see this text, which is in no task:'] : []),
    ...unseen.slice(0, PASSAGES_SHOWN).map(({ line, text }) => `  line ${line}: ${oneLine(text, 200)}`),
    ...(more > 0 ? [`  and ${counted(more, 'more passage')}`] : []),
  ].join('\n');
}

async function confirm({ tasks, preamble }: Split): Promise<'yes' | 'no' | 'preamble'> {
  const choices = preamble ? '[Y/n, or p to put the text above the first task before each]' : '[Y/n]';
  for (;;) {
    const answer = await ask(`Queue ${counted(tasks.length, 'task')}? ${choices} `);
    if (answer.type !== 'typed' || /^no?$/.test(answer.text)) return 'no';
    if (/^(?:y|yes|)$/.test(answer.text)) return 'yes';
    if (preamble && answer.text === 'p') return 'preamble';
  }
}
