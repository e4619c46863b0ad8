import type { QueuedPrompt, Recovery } from '../../core/recovery/state';
import { titleOf, titlesOf } from '../../core/tasks/task';

type Work = Pick<Recovery, 'tasks' | 'queue'>;

/** Every row asks, and working the titles out reads every prompt whole. */
const known = new WeakMap<Work, Map<string, string>>();

/** The title of one of a session's tasks or queued prompts, less any rules that were put before each. */
export function titleIn(work: Work, { id, text }: QueuedPrompt): string {
  if (!known.has(work)) {
    const all = [...work.tasks, ...work.queue];
    const titles = titlesOf(all.map((each) => each.text));
    known.set(work, new Map(all.map((each, index) => [each.id, titles[index] ?? ''])));
  }
  return known.get(work)?.get(id) ?? titleOf(text);
}
