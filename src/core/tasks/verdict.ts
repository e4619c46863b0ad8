// How a task has turned out, in a word, and how a batch has, in a line. Neither holds the conversation's words.
import { counted } from '../text';
import { hasEnded, type Problem, type Task } from './task';

export type Standing = 'passed' | 'finished' | 'needs-you' | 'skipped' | 'running' | 'queued';

/** A task, or what a session's view has of it. */
type Judged = Pick<Task, 'outcome' | 'check'> & { problems: readonly (Problem | Problem['type'])[] };

/** The word for each problem, the gravest first. */
const PROBLEM_WORDS: Readonly<Record<Problem['type'], string>> = {
  skipped: 'skipped',
  error: 'stopped',
  halted: 'halted',
  stalled: 'stalled',
  interrupted: 'interrupted',
  'check-failed': 'failed',
  refused: 'refused',
  asked: 'asked',
  'left-running': 'left running',
  paid: 'paid',
};

export function gravestOf({ problems }: Pick<Judged, 'problems'>): Problem['type'] | undefined {
  const types = problems.map((problem) => (typeof problem === 'string' ? problem : problem.type));
  return (Object.keys(PROBLEM_WORDS) as Problem['type'][]).find((type) => types.includes(type));
}

/** A user deals with a problem by skipping the task, or by a retry, which begins with none. */
export function standingOf(task: Judged): Standing {
  const problem = gravestOf(task);
  if (problem === 'skipped') return 'skipped';
  if (task.outcome === 'queued') return 'queued';
  if (problem || task.outcome === 'stopped') return 'needs-you';
  return task.outcome === 'finished' && task.check === 'passed' ? 'passed' : task.outcome;
}

export function wordFor(task: Judged): string {
  const problem = gravestOf(task);
  if (!hasEnded(task)) return task.outcome;
  return problem ? PROBLEM_WORDS[problem] : task.outcome === 'stopped' ? 'stopped' : standingOf(task);
}

/** As in "8 tasks: 5 passed, 3 need you". */
export function verdictOf(tasks: readonly Judged[]): string {
  const standings = tasks.map(standingOf);
  const counts = (['passed', 'finished', 'needs-you', 'skipped', 'running', 'queued'] as const).flatMap((standing) => {
    const count = standings.filter((each) => each === standing).length;
    const word = standing !== 'needs-you' ? standing : count === 1 ? 'needs you' : 'need you';
    return count > 0 ? [`${count} ${word}`] : [];
  });
  return `${counted(tasks.length, 'task')}: ${counts.join(', ')}`;
}
