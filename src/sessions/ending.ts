// Ending a session for good: what that would lose, and doing it.
import { queueOf } from '../core/tasks/task';
import { counted } from '../core/text';
import { endNight } from '../platform/git/night';
import { endCheck } from '../platform/processes/check';
import { MODES } from './modes';
import { isOfThisMachine, type SessionRecord } from './record';
import { removeRecord } from './store';
import type { SessionView } from './view';

/** What ending a session would lose, as sentences. With none, the user need not be asked. */
export function lossesAtEnd(view: SessionView, hasResult: boolean): string[] {
  const { state, kind, pending, hasDraft, tasks } = view;
  const { ownsClaude, takesTasks } = MODES[view.mode];
  const queue = queueOf(view);
  const reported = takesTasks ? tasks.length - queue.length : 0;
  const inTurn = state === 'working' || (pending && kind === null && queue.length === 0);
  return [
    inTurn && ownsClaude && 'Claude will be stopped in the middle of its work.',
    pending && kind !== null && 'Claude will not be resumed.',
    queue.length > 0 && `${counted(queue.length, 'queued prompt')} will be deleted.`,
    hasResult && 'The result of the background run will be deleted.',
    reported > 0 && `The report on ${counted(reported, 'task')} will be deleted.`,
    hasDraft && 'The prompt that you had typed and not sent will be deleted.',
  ].filter((loss) => loss !== false);
}

/** Removes a session that has no host, with what it has left running. A night's branches stay, and so does a worktree that is not clean. */
export async function discard(record: SessionRecord): Promise<void> {
  const { checkProcess, night } = record;
  removeRecord(record);
  if (!isOfThisMachine(record)) return;
  if (checkProcess) await endCheck(checkProcess);
  // Where git fails the worktree stays too, which is all that the user needs to hear.
  if (night) await endNight(night).catch(() => {});
}
