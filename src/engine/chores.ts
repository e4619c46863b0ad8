import type { Night } from '../platform/git/worktree';
import fs from 'node:fs';
import type { Chore, ChoreDone } from '../core/recovery/events';
import { taskInHand } from '../core/recovery/state';
import { messageOf } from '../core/result';
import { Baseline, Task } from '../core/tasks/task';
import { oneLine } from '../core/text';
import { formatDuration, SECOND } from '../core/time/durations';
import { bringBack, keepWork, openNight, setAside } from '../platform/git/night';
import { CheckProcess, endCheck, runCheck } from '../platform/processes/check';
import { changesBetween, treeStateOf, type TreeState } from '../sessions/changes';
import { Journal } from './journal';

/** The state in which one task left the tree is that in which the next finds it, if that follows this soon. */
const STILL_CURRENT_MS = 3 * SECOND;

/** Does a session's chores: the work for its tasks that is done on the machine. */
export class Chores {
  private last?: { tree: TreeState | undefined; at: number };

  constructor(
    private readonly journal: Pick<Journal, 'record' | 'update' | 'save'>,
    private readonly env: Record<string, string>,
  ) {}

  get isNight(): boolean {
    return this.journal.record.night !== null;
  }

  /** Each result must be stored before the next is asked for. */
  async *run(chore: Chore, signal?: AbortSignal): AsyncGenerator<ChoreDone> {
    const { night } = this.journal.record;
    try {
      await this.endLeftCheck();
      if (chore.type === 'check') yield await this.check(chore, signal);
      else if (chore.type === 'close') yield await (night ? this.closeInNight(chore, night) : this.close(chore.task));
      else if (night && chore.type === 'withdraw') yield await this.withdraw(chore.task, night);
      else if (night) yield* this.openInNight(chore.task, night);
      else
        yield { type: 'opened', taskId: chore.task.id, baseline: await this.baseline(() => treeStateOf(this.folder)) };
    } catch (error) {
      yield { type: 'gitFailed', problem: oneLine(messageOf(error), 300) };
    }
  }

  private async baseline(look: () => Promise<TreeState | undefined>): Promise<Baseline | null> {
    const { last } = this;
    this.last = undefined;
    return (last && performance.now() - last.at < STILL_CURRENT_MS ? last.tree : await look())?.baseline ?? null;
  }

  /** Edits that the user has made in the worktree get a commit of their own, which no task is blamed for. */
  private async *openInNight(
    { id: taskId, title, baseline, aside, ranges, retry }: Task,
    night: Night,
  ): AsyncGenerator<ChoreDone> {
    const head = ranges.at(-1)?.to;
    const comesBack = retry?.text && aside && head ? { branch: aside, head } : undefined;
    // An earlier try may have brought the work back already, and that is no part of the last good commit.
    if (!comesBack || !baseline) {
      const look = async (): Promise<TreeState> =>
        cleanTree(night, (await keepWork(night, 'Keep edits made between tasks')).head);
      yield { type: 'opened', taskId, baseline: await this.baseline(look), bringsBack: Boolean(comesBack) };
    }
    const back = comesBack && (await bringBack(night, comesBack, title));
    if (back && !back.ok) yield { type: 'notBroughtBack', taskId, problem: back.problem };
  }

  /** The task's own side branch still has its work. The spare one keeps any edits that were made since. */
  private async withdraw({ id: taskId, title: message, baseline }: Task, night: Night): Promise<ChoreDone> {
    const good = baseline?.head;
    this.last = undefined;
    if (good) await setAside(night, { good, name: 'kept', key: `${taskId} withdrawn`, message });
    return { type: 'withdrawn', taskId };
  }

  private async check(
    { taskId, command, timeoutMs }: Extract<Chore, { type: 'check' }>,
    signal = new AbortController().signal,
  ): Promise<ChoreDone> {
    const { journal, env } = this;
    const { night } = journal.record;
    this.last = undefined;
    if (night && !fs.existsSync(night.folder)) await openNight(night);
    const onStart = (checkProcess: CheckProcess): void => {
      journal.update({ checkProcess });
      journal.save();
    };
    const { ending, exitCode, output } = await runCheck({ command, cwd: this.folder, env, timeoutMs, signal, onStart });
    journal.update({ checkProcess: null });
    const ended =
      ending === 'timed-out'
        ? `The check was ended after ${formatDuration(timeoutMs)}.`
        : output.trim()
          ? ''
          : `The check exited with code ${exitCode}.`;
    // A shutdown signals the check too, which may die a moment before we hear of it.
    const passed = signal.aborted ? null : ending === 'passed';
    return { type: 'checked', taskId, command, passed, output: `${output.trimEnd()}\n${ended}`.trim() };
  }

  private async endLeftCheck(): Promise<void> {
    const { checkProcess } = this.journal.record;
    if (!checkProcess) return;
    await endCheck(checkProcess);
    this.journal.update({ checkProcess: null });
  }

  private async close(task: Task): Promise<ChoreDone> {
    const tree = task.baseline ? await treeStateOf(this.folder, task.baseline) : undefined;
    this.last = tree && { tree, at: performance.now() };
    return closedAt(task, tree);
  }

  private async closeInNight(
    { task, number, outcome }: Extract<Chore, { type: 'close' }>,
    night: Night,
  ): Promise<ChoreDone> {
    const { id, title: message, startedAt, baseline } = task;
    const good = outcome === 'stopped' && baseline?.head;
    const { head, aside } = good
      ? {
          head: good,
          aside: await setAside(night, { good, name: `task-${number}`, key: `${id} ${startedAt}`, message }),
        }
      : await keepWork(night, message);
    this.last = { tree: cleanTree(night, head), at: performance.now() };
    const closed = await closedAt(task, cleanTree(night, aside?.head ?? head));
    return { ...closed, aside: aside?.branch, conflicts: aside !== null && !good };
  }

  private get folder(): string {
    const { night, conversation, launch, cwd, recovery } = this.journal.record;
    // A new conversation has no folder of its own until its first prompt.
    return night?.folder ?? (conversation ?? taskInHand(recovery)?.conversation)?.cwd ?? launch.folder ?? cwd;
  }
}

const cleanTree = ({ worktree }: Night, head: string): TreeState => ({
  root: worktree,
  baseline: { head, dirty: {} },
  stamps: new Map(),
  uncommitted: [],
});

async function closedAt(
  { id, baseline, startedAt }: Task,
  tree: TreeState | undefined,
): Promise<Extract<ChoreDone, { type: 'closed' }>> {
  const changes = baseline && (await changesBetween(baseline, startedAt ?? 0, tree));
  const head = tree?.baseline.head;
  const range = baseline && head && head !== baseline.head ? { from: baseline.head, to: head } : null;
  return { type: 'closed', taskId: id, changes, range };
}
