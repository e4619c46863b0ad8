import { formatDuration } from '../../core/time/durations';
import type { Outside } from '../../sessions/record';
import type { RevivalBar } from '../../sessions/revival';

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

/** Where an outside session is that the editor cannot lead to, to follow its name. */
export function whereItRuns(place: Outside['place'], pid: number, cwd: string): string {
  const where = {
    panel: 'in the chat panel of another editor',
    terminal: 'in a terminal outside this window',
    background: 'in the background, where "claude agents" lists it',
  }[place];
  return `runs ${where}. It is process ${pid}, in ${cwd}.`;
}
