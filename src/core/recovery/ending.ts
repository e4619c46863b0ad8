// When Claude is really done with a task, and how that went. The transcript decides, by its ids and their order.
import { isPrompt, isSaid, mayBeAtDialog, type Background, type Observation, type Received } from '../observation';
import { usedUpUntil } from '../quota';
import { Stop } from '../stop';
import { Problem, queueOf, Task, withProblems } from '../tasks/task';
import { SECOND } from '../time/durations';
import type { Context, History } from './events';
import { backgroundOf, isCommand, jobOf, promptsAfter, Recovery, taskAtWork, taskInHand, type Job } from './state';
import type { Step } from './step';
import { endTask, noteProblems, onWorkDone } from './tasks';

/** The transcript trails the end of a turn. The first is how long it usually may, and the last when it is not waited for. */
const [FLUSH_MS, CHANGED_PROMPT_MS, LATEST_MS] = [300, 2 * SECOND, 5 * SECOND];

type Written = Pick<Observation, 'received' | 'background'>;

/** Notes the conversation of the task in hand. One that the user begins while the task waits is not the task's. */
export function followConversation(step: Step): void {
  const { state, context } = step;
  const { conversation, seen } = context;
  const task = taskInHand(state);
  if (!task || !conversation) return;
  const isInTurn =
    state.inHand?.stage.name === 'turn' &&
    ((seen.busy && seen.startedBy !== 'user') || state.phase.name === 'confirming');
  const isOwn = task.conversation ? task.conversation.id === conversation.id : taskAtWork(state) !== undefined;
  if (isInTurn || isOwn) step.changeTask(task.id, { conversation });
  if (isInTurn && context.strayedTo) noteProblems(step, [strayed(context.strayedTo)]);
}

/** Accounts for the prompts since the mark: ours and the turns that follow from them are the task's. */
export function followPrompts(
  step: Step,
  received: readonly Received[],
  later = promptsAfter(step.state, received),
): void {
  const { state, context } = step;
  const last = received.at(-1);
  // After a crash, what lies past the mark tells whether a job has arrived.
  if (!last || jobOf(state.phase)) return;
  const awaited = state.inHand?.awaited;
  const task = taskAtWork(state);
  const promptIds = [...(task?.promptIds ?? [])];
  if (awaited) {
    // Claude Code may change a prompt as it stores it.
    const isOverdue = !context.seen.busy && context.now - state.handled.endedAt >= CHANGED_PROMPT_MS;
    const ours =
      later.findLast((each) => isJob(each, awaited, context)) ?? (isOverdue ? later.find(isSaid) : undefined);
    if (!ours) return;
    promptIds.push(ours.id);
    step.changeHand({ awaited: null });
  }
  if (task) step.changeTask(task.id, withTurns({ ...task, promptIds }, later, received));
  state.mark = { id: last.id, ...(last.ending && { ending: last.ending }) };
  const turn = received.findLast(({ ending }) => ending !== undefined);
  if (!turn?.question) state.question = null;
  else if (turn.id !== state.question?.promptId)
    state.question = { promptId: turn.id, before: queueOf(state).map(({ id }) => id) };
}

/** A task's turns, with those of `later` that follow from them, and the problems that they show. */
export function withTurns(
  task: Task,
  later: readonly Received[],
  received: readonly Received[],
): Pick<Task, 'promptIds' | 'problems'> {
  const ids = new Set(task.promptIds);
  for (const { id, wokenBy } of later) if (wokenBy && ids.has(wokenBy)) ids.add(id);
  const shown = turnsOf([...ids], received).flatMap(({ problems = [] }) => problems);
  return { promptIds: [...ids], problems: withProblems(task.problems, shown) };
}

/** What a job hands to Claude. */
export const textOfJob = (job: Exclude<Job, { type: 'clear' }>, { policy }: Context): string =>
  job.type === 'prompt' ? job.text : (job.wait.stop.command ?? policy.continueText);

export const isJob = (prompt: Received, job: Job, context: Context): boolean =>
  job.type !== 'clear' && isPrompt(prompt, textOfJob(job, context));

const turnsOf = (promptIds: readonly string[], received: readonly Received[]): Received[] =>
  received.filter(({ id }) => promptIds.includes(id));

export const lastTurnOf = (task: Task, { received }: Written): Received | undefined =>
  turnsOf(task.promptIds, received).at(-1);

/** Whether the transcript has all that it will get of the turn that has just ended. */
export function isWritten(state: Recovery, { seen, now }: Context): boolean {
  const task = taskAtWork(state);
  const turn = task && lastTurnOf(task, seen);
  const waited = Math.abs(now - Math.max(state.handled.endedAt, turn?.ending === 'under-way' ? turn.at : 0));
  if (!seen.hasTranscript || waited >= LATEST_MS) return true;
  if (task && (state.inHand?.awaited || turn?.ending === 'under-way')) return false;
  return turn?.isClosed === true || waited >= FLUSH_MS || isLastTaskWritten(state, seen);
}

/** Nothing has been said since the last task's own turn. */
function isLastTaskWritten({ inHand, handled, tasks }: Recovery, { startedBy }: Observation): boolean {
  const endedAt = tasks.find(({ id }) => id === inHand?.taskId)?.endedAt ?? 0;
  return startedBy !== 'user' && endedAt >= handled.endedAt;
}

/** The background work that is still waited for. While an agent is at work Claude takes no prompt, so it is waited for however long. */
export function awaitedBackground(state: Recovery, { seen, now, policy }: Context): Background[] {
  return backgroundOf(state, seen).filter(
    ({ id, kind }) =>
      now - (state.inHand?.waitedSince[id] ?? now) < policy.backgroundWait ||
      (kind === 'agent' && seen.input.state !== 'ready'),
  );
}

/** Called while no turn is under way and no stop stands. */
export function followEnding(step: Step): void {
  const { state, context } = step;
  const { inHand } = state;
  if (inHand?.stage.name !== 'ending' || !isWritten(state, context)) return;
  // A command such as /permissions reaches the transcript only once its dialog is closed.
  if (isCommand(inHand.awaited) && mayBeAtDialog(context.seen)) return;
  const begun = Object.fromEntries(
    backgroundOf(state, context.seen).map(({ id }) => [id, state.handled.endedAt || context.now]),
  );
  step.changeHand({ waitedSince: { ...begun, ...inHand.waitedSince } });
  conclude(step, context.seen, awaitedBackground(state, context).length > 0);
}

/** Its `claude` has gone, and the task's background work with it, so Claude will never be woken. */
export function concludeAfterRestart(step: Step, history: History): void {
  const { state } = step;
  const lost = backgroundOf(state, history);
  const waitedSince = { ...state.inHand?.waitedSince, ...Object.fromEntries(lost.map(({ id }) => [id, null])) };
  step.changeHand({ waitedSince });
  if (state.inHand?.stage.name !== 'ending' || state.phase.name !== 'watching') return;
  if (lost.length > 0) continueTurn(step, 'it was restarted while it waited for background work', history.activeAt);
  else conclude(step, history, false);
}

function conclude(step: Step, written: Written, isStillWaiting: boolean): void {
  const { state, context } = step;
  const task = taskAtWork(state);
  if (!task) return;
  const turn = lastTurnOf(task, written);
  const halt = task.problems.find(({ type }) => type === 'halted');
  if (halt) return endTask(step, halt);
  if (turn?.ending === 'interrupted') return endTask(step, INTERRUPTED);
  if (turn?.ending === 'stopped' && !state.inHand?.awaited) {
    // What looked like Claude going on with it was the end of other work, or a prompt of the user's.
    const last = written.received.findLast(({ ending }) => ending !== undefined);
    return last && last !== turn && isSaid(last)
      ? endTask(step, OVERTAKEN)
      : continueTurn(step, 'its work is still to be continued', 0);
  }
  if (isStillWaiting) return;
  if (context.strayedTo) return endTask(step, strayed(context.strayedTo));
  noteProblems(step, [
    ...looseEnds(turn?.question, backgroundOf(state, written)),
    ...(usedUpUntil(context.seen.quota) ? [{ type: 'paid' as const, detail: 'It ran on usage credits.' }] : []),
  ]);
  step.changeHand({ awaited: null });
  onWorkDone(step);
}

/** The problems of work that Claude has ended with a question, or with something still running. */
export const looseEnds = (question: string | undefined, running: readonly Background[]): Problem[] => [
  ...(question ? [{ type: 'asked' as const, detail: question }] : []),
  ...running.map(({ what }) => ({ type: 'left-running' as const, detail: what })),
];

const strayed = (folder: string): Problem => ({
  type: 'error',
  detail: `It moved to ${folder}. What it did there is neither checked nor on the night's branch.`,
});

export const OVERTAKEN: Problem = { type: 'interrupted', detail: 'You sent a prompt of your own while it waited.' };
export const INTERRUPTED: Problem = { type: 'interrupted', detail: 'Its turn was interrupted.' };

/** Claude's work was cut short, though no stop of Claude Code's says so. There is no retry limit: restarts have their own. */
export function continueTurn(step: Step, cause: string, activeAt: number): void {
  const { now, chance } = step.context;
  const stop = cutTurn(Math.min(now, Math.max(now - 2 * SECOND, activeAt + 1)), cause);
  step.state.phase = { name: 'waiting', wait: { stop, chance, chosen: null } };
  if (step.state.inHand?.stage.name === 'ending') step.changeHand({ stage: { name: 'turn' } });
  step.effects.push({ type: 'adopt', stop });
}

/** The stop of a turn whose `claude` went away in the middle of it. */
export function cutTurn(seenAt: number, cause = 'it was restarted in the middle of a turn'): Stop {
  return { id: `revived-${seenAt}`, kind: 'interrupted', cause, seenAt, resetAt: null, exact: false };
}
