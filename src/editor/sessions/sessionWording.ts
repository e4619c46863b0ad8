import { queueOf } from '../../core/tasks/task';
import { counted } from '../../core/text';
import { formatDuration } from '../../core/time/durations';
import { MODES } from '../../sessions/modes';
import type { Outside, SessionRecord } from '../../sessions/record';
import type { RevivalBar } from '../../sessions/revival';
import type { SessionView } from '../../sessions/view';

/** The start of the id tells namesakes apart, and the command takes it too. */
export const distinctName = ({ name, id }: Pick<SessionRecord, 'name' | 'id'>, taken: readonly string[]): string =>
  taken.includes(name) ? `${name} #${id.slice(0, 4)}` : name;

/** What was not done, and why. `problem` is a clause, or a whole sentence. */
export const refusalWords = (name: string, undone: string, problem: string): string =>
  `${name}: ${undone}${problem.endsWith('.') ? `. ${problem}` : `, since ${problem}.`}`;

export function revivalQuestion(bar: RevivalBar): string {
  switch (bar.type) {
    case 'late':
      return `Claude was to go on ${formatDuration(bar.byMs)} ago, and the folder may have changed since. Resume it now?`;

    case 'other-machine':
      return 'Claude has work left that was begun on another machine, and may still be running there. Resume it here?';
  }
}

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

/** Where an outside session is that the editor cannot lead to, to follow its name. */
export function whereItRuns(place: Outside['place'], pid: number, cwd: string): string {
  const where = {
    panel: 'in the chat panel of another editor',
    terminal: 'in a terminal outside this window',
    background: 'in the background, where "claude agents" lists it',
  }[place];
  return `runs ${where}. It is process ${pid}, in ${cwd}.`;
}
