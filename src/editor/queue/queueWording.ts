import type { Split } from '../../core/tasks/taskFile';
import { isSlashCommand, oneLine } from '../../core/text';
import type { SessionView } from '../../sessions/view';

/** A row of the list that shows a split. Rows with no `task` or `option` only inform. */
export interface SplitRow {
  label: string;
  description?: string;
  detail?: string;
  /** Whether it is ticked at first. */
  picked?: boolean;
  task?: number;
  option?: 'context' | 'fresh' | 'later' | 'night' | 'check' | 'mode';
}

export function optionRows({ context, tasks }: Split): SplitRow[] {
  const text = [...context.map((passage) => passage.text), ...new Set(tasks.map(({ headings }) => headings))].join(' ');
  const withContext: SplitRow = {
    label: 'Send the text that is in no task with each task',
    detail: `“${oneLine(text, 200)}”`,
    picked: true,
    option: 'context',
  };
  return [
    ...(text.trim() === '' ? [] : [withContext]),
    { label: 'Start each task in a new conversation', option: 'fresh' },
    { label: 'Start later', description: 'at a time that you give next', option: 'later' },
  ];
}

/** `repeats` has words for each task that was queued before. */
export function taskRows({ tasks }: Split, repeats: readonly (string | undefined)[]): SplitRow[] {
  return tasks.map(({ title, text }, task) => {
    const rest = text.includes('\n') ? text.slice(text.indexOf('\n')) : '';
    return {
      label: `${task + 1}. ${title}`,
      description: repeats[task] ?? (isSlashCommand(text) ? 'runs as a slash command' : oneLine(rest, 100)),
      picked: !repeats[task],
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
