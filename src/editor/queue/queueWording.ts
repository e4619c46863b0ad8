import type { Split } from '../../core/tasks/taskFile';
import { counted, isSlashCommand, oneLine } from '../../core/text';
import type { SessionView } from '../../sessions/view';

/** A row of the list that shows a split. Rows with no `task` or `option` only inform. */
export interface SplitRow {
  label: string;
  description?: string;
  detail?: string;
  task?: number;
  option?: 'preamble' | 'fresh' | 'later';
}

/** What Claude will not see, and what is skipped, in a sentence or two. Empty if the tasks are all of the file. */
export function leftOutOf({ unseen, ticked, preamble }: Split, withPreamble: boolean): string {
  const lost = unseen.filter(({ text }) => !(withPreamble && (preamble.includes(text) || text.includes(preamble))));
  const passages = lost.slice(0, 3).map(({ line, text }) => `line ${line}, “${oneLine(text, 50)}”`);
  const more = lost.length > 3 ? `; and ${counted(lost.length - 3, 'more passage')}` : '';
  return [
    lost.length > 0 && `Claude will not see: ${passages.join('; ')}${more}`,
    ticked.length > 0 && `${counted(ticked.length, 'ticked task')} ${ticked.length === 1 ? 'is' : 'are'} skipped`,
  ]
    .filter(Boolean)
    .join(' · ');
}

export function optionRows({ preamble }: Split): SplitRow[] {
  const rules: SplitRow = {
    label: 'Put the text above the first task before each task',
    detail: `Without this, Claude will not see: “${oneLine(preamble, 200)}”`,
    option: 'preamble',
  };
  return [
    ...(preamble === '' ? [] : [rules]),
    { label: 'Start each task in a new conversation', option: 'fresh' },
    { label: 'Start later', description: 'at a time that you give next', option: 'later' },
  ];
}

export function taskRows({ tasks }: Split): SplitRow[] {
  return tasks.map(({ title, text }, task) => {
    const rest = text.includes('\n') ? text.slice(text.indexOf('\n')) : '';
    return {
      label: `${task + 1}. ${title}`,
      description: isSlashCommand(text) ? 'runs as a slash command' : oneLine(rest, 100),
      task,
    };
  });
}

/** What will happen if the queue is set to start `at`, which `when` words. */
export function startPromise(
  { paused, state, why, reason, resumeAt, kind }: SessionView,
  when: string,
  at: number,
): string {
  if (paused) return `Auto-resume is paused, so the queue starts ${when} only if you unpause it.`;
  if (why === 'reserve' && at < (resumeAt ?? 0))
    return `The queue will not start ${when}: ${reason} until the week resets. Resume Now overrides that.`;
  if (kind !== null && state !== 'waiting')
    return `Claude has stopped, so the queue starts ${when} only if you have resumed it: ${reason}.`;
  return `The next queued prompt goes out ${when}, or once Claude is free after that.`;
}

/** Why tasks that have just been queued will not go out until the user acts. A pause has a notification of its own. */
export function holdOnTasks({ paused, state, reason, kind, queueHeld }: SessionView): string | undefined {
  const isHeld = state === 'held' || (state === 'needs-user' && (kind !== null || queueHeld));
  if (paused || !(isHeld || queueHeld)) return undefined;
  return `nothing in the queue goes out until you resume, since ${isHeld ? reason : 'it was cancelled or stopped earlier'}.`;
}
