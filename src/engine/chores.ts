import type { Event } from '../core/recovery/events';
import type { Chore } from '../core/recovery/events';
import { taskInHand } from '../core/recovery/state';
import { Task } from '../core/tasks/task';
import { SECOND } from '../core/time/durations';
import { changesBetween, treeStateOf, type TreeState } from '../sessions/changes';
import { Journal } from './journal';

/** The state in which one task left the tree is that in which the next finds it, if that follows this soon. */
const STILL_CURRENT_MS = 3 * SECOND;

/** Does a session's chores: the work for its tasks that is done on the machine. */
export class Chores {
  private last?: { tree: TreeState | undefined; at: number };

  constructor(private readonly journal: Pick<Journal, 'record'>) {}

  run({ type, task }: Chore): Promise<Event> {
    return type === 'open' ? this.open(task) : this.close(task);
  }

  private async open(task: Task): Promise<Event> {
    const { last } = this;
    this.last = undefined;
    const tree = last && performance.now() - last.at < STILL_CURRENT_MS ? last.tree : await treeStateOf(this.folder);
    return { type: 'opened', taskId: task.id, baseline: tree?.baseline ?? null };
  }

  private async close({ id, baseline, startedAt }: Task): Promise<Event> {
    const tree = baseline ? await treeStateOf(this.folder, baseline) : undefined;
    this.last = tree && { tree, at: performance.now() };
    const changes = baseline && (await changesBetween(baseline, startedAt ?? 0, tree));
    const head = tree?.baseline.head;
    const range = baseline && head && head !== baseline.head ? { from: baseline.head, to: head } : null;
    return { type: 'closed', taskId: id, changes, range };
  }

  private get folder(): string {
    const { conversation, cwd, recovery } = this.journal.record;
    // A new conversation has no folder of its own until its first prompt.
    return (conversation ?? taskInHand(recovery)?.conversation)?.cwd ?? cwd;
  }
}
