import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Job, Task } from '../core/recovery/state';
import { SECOND } from '../core/time/durations';
import { changesBetween, treeStateOf, type Baseline, type TreeState } from '../sessions/changes';
import type { TaskNote } from '../sessions/record';
import type { Journal } from './journal';

/** A slow repository holds a task back no longer than this. */
const LONGEST_WAIT = 3 * SECOND;
/** The state in which one task left the tree is that in which the next finds it, if that follows this soon. */
const STILL_CURRENT = 3 * SECOND;

const BLANK: TaskNote = { conversation: null, changes: null, baseline: null };

/** Notes for each task what the reducer cannot know: its conversation, and what changed in git while it ran. */
export class TaskNotes {
  private readonly measuring = new Map<string, Promise<void>>();
  /** The last look at the tree, and the prompt that was next in the queue then. */
  private last?: { state: Promise<TreeState | undefined>; at: number; nextId: string | undefined };

  constructor(private readonly journal: Pick<Journal, 'record' | 'update' | 'save'>) {}

  /** Awaited before a job goes to Claude. */
  async before(job: Job): Promise<void> {
    if (job.type !== 'prompt') return;
    const { id } = job.prompt;
    const { last } = this;
    this.last = undefined;
    const isCurrent = last?.nextId === id && Math.abs(Date.now() - last.at) < STILL_CURRENT;
    const noted = (isCurrent ? last.state : treeStateOf(this.folder)).then((state) => {
      this.note(id, { ...BLANK, ...this.journal.record.taskNotes[id], baseline: state?.baseline ?? null });
      // The prompt need not wait for the disk.
      if (state) setImmediate(() => this.journal.save());
    });
    await Promise.race([noted, sleep(LONGEST_WAIT, undefined, { ref: false })]);
  }

  /** Called after every step, with the record up to date. */
  follow(): void {
    const { tasks } = this.journal.record.recovery;
    for (const task of tasks) this.followTask(task, task === tasks.at(-1));
    this.prune();
  }

  /** Resolves when what has been measured is in the record. */
  async settled(): Promise<void> {
    await Promise.race([Promise.all(this.measuring.values()), sleep(LONGEST_WAIT, undefined, { ref: false })]);
  }

  private get folder(): string {
    const { conversation, cwd, recovery, taskNotes } = this.journal.record;
    // A new conversation has no folder of its own until its first prompt.
    return (conversation ?? taskNotes[recovery.tasks.at(-1)?.id ?? '']?.conversation)?.cwd ?? cwd;
  }

  private followTask(task: Task, isLast: boolean): void {
    const { conversation, working, recovery, taskNotes } = this.journal.record;
    const note = taskNotes[task.id] ?? { ...BLANK, conversation };
    const isRunning = task.outcome === 'running';
    // A conversation that the user begins while the task waits is not the task's.
    const atWork = isRunning && (working || recovery.phase.name === 'confirming');
    const isOwn = isLast && (atWork || !note.conversation || note.conversation.id === conversation?.id);
    // A task that has stopped runs again if it is resumed after all, and so keeps its baseline.
    const isOver = note.changes !== null && !(isLast && task.outcome !== 'finished');
    if (!isLast && taskNotes[task.id] && !note.baseline) return;
    this.note(task.id, {
      conversation: (isOwn && conversation) || note.conversation,
      changes: isRunning ? null : note.changes,
      baseline: isOver ? null : note.baseline,
    });
    if (!isRunning && note.baseline && !note.changes && !this.measuring.has(task.id)) this.measure(task, note.baseline);
  }

  private measure(task: Task, baseline: Baseline): void {
    const state = treeStateOf(this.folder, baseline);
    this.last = { state, at: Date.now(), nextId: this.journal.record.recovery.queue[0]?.id };
    const measured = async (): Promise<void> => {
      const after = await state;
      // Reading the commits can wait until the next prompt is on its way.
      await sleep(0);
      const changes = await changesBetween(baseline, task.startedAt, after);
      this.measuring.delete(task.id);
      const { recovery, taskNotes } = this.journal.record;
      const note = taskNotes[task.id];
      if (!note || !recovery.tasks.some(({ id, endedAt }) => id === task.id && endedAt === task.endedAt)) return;
      this.note(task.id, { ...note, changes, baseline: changes && task.outcome === 'stopped' ? baseline : null });
      this.journal.save();
    };
    this.measuring.set(task.id, measured());
  }

  private note(id: string, note: TaskNote): void {
    const { taskNotes } = this.journal.record;
    if (!isDeepStrictEqual(taskNotes[id], note)) this.journal.update({ taskNotes: { ...taskNotes, [id]: note } });
  }

  private prune(): void {
    const { recovery, taskNotes } = this.journal.record;
    const kept = new Set([...recovery.tasks, ...recovery.queue.slice(0, 1)].map(({ id }) => id));
    const notes = Object.entries(taskNotes);
    if (notes.some(([id]) => !kept.has(id)))
      this.journal.update({ taskNotes: Object.fromEntries(notes.filter(([id]) => kept.has(id))) });
  }
}
