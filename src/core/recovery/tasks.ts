// A task's life: from the queue into Claude's hands, through its check, and on to its end.
import { canStall, isAtWork } from '../observation';
import { isQueued, Problem, queueOf, Task, withProblems } from '../tasks/task';
import { isSlashCommand } from '../text';
import { notice, Notice } from '../wording/notices';
import { reasonOf } from '../wording/reasons';
import type { Chore, ChoreDone, Context } from './events';
import { backgroundOf, isWithClaude, QueueBlock, Recovery, stopOf, taskAtWork, taskInHand } from './state';
import type { Step } from './step';

const TASKS_KEPT = 200;
const MOST_STOPPED_IN_ROW = 3;

const NO_REPLY = 'This task was queued before your last message, and is no reply to the question in it.';
const CHECK_FAILS =
  'The check fails after your work on this task. Mend the cause, and do not weaken the check. Its output ends:';

/** What Claude is sent to begin a task. */
export function firstPromptOf(task: Task, { question }: Recovery, isFresh: boolean): string {
  if (task.retry?.text) return task.retry.text;
  const couldPassForReply = !isFresh && question?.before.includes(task.id) && !isSlashCommand(task.text);
  return couldPassForReply ? `${NO_REPLY}\n\n${task.text}` : task.text;
}

/** What Claude is sent to mend a failing check. Typed, an @ could bring a file into the prompt. */
export const handBackOf = (state: Recovery): string =>
  `${CHECK_FAILS}\n\n$ ${taskInHand(state)?.checkCommand}\n${state.inHand?.checkOutput}`
    .replace(/(?<=[\s。、？！])@/g, '\\@')
    .trim();

/** The check that a task has broken is still its own to mend when it is retried. */
const brokenCheckOf = (task: Task | undefined): string | null =>
  task?.retry?.after === 'stopped' && task.check === 'failed' ? task.checkCommand : null;

/** Claude has accepted a queued task. */
export function beginTask(step: Step, taskId: string, startedAt: number): void {
  const { state } = step;
  const task = state.tasks.find(({ id }) => id === taskId);
  const broken = brokenCheckOf(task);
  if (broken) state.gate = { command: broken, hasPassed: true, output: '' };
  step.changeTask(taskId, {
    ...(!task?.retry?.text && { conversation: null }),
    promptIds: [],
    outcome: 'running',
    startedAt,
    endedAt: null,
    check: null,
    problems: [],
    spans: [],
    changes: null,
  });
  state.inHand = {
    taskId,
    stage: { name: 'turn' },
    awaited: null,
    isResumable: false,
    mends: 0,
    checkOutput: '',
    waitedSince: {},
  };
  state.clearedFor = null;
  if (!task?.retry?.text) state.returnTo = null;
  state.endIsUntold = true;
  const dropped = state.tasks.filter((each) => !isQueued(each) && each.id !== taskId).slice(0, 1 - TASKS_KEPT);
  state.tasks = state.tasks.filter((each) => !dropped.includes(each));
}

/** Claude had accepted the task, but the conversation lacks it. */
export function takeBackTask(step: Step, taskId: string): void {
  step.changeTask(taskId, { outcome: 'queued', startedAt: null });
  step.state.inHand = null;
}

export function noteProblems(step: Step, problems: readonly Problem[]): void {
  const task = taskInHand(step.state);
  if (task) step.changeTask(task.id, { problems: withProblems(task.problems, problems) });
}

/** Ends the task that is at work, if one is. With a `cause` it has stopped, and otherwise finished. */
export function endTask(step: Step, cause?: Problem, isResumable = false): void {
  const { state, context } = step;
  const task = taskAtWork(state);
  if (!task) return;
  const outcome = cause ? 'stopped' : 'finished';
  const problems = cause ? [...task.problems.filter((each) => each.type !== cause.type), cause] : task.problems;
  // A night's task is not over until git has its work.
  step.changeTask(task.id, { problems, endedAt: context.now, ...((isResumable || !context.isNight) && { outcome }) });
  step.changeHand({ stage: { name: 'closing', outcome }, awaited: null, isResumable });
  if (!isResumable) moveOn(step, cause);
}

/** Ends the task for what has become of a turn. One that comes while the task is being checked is not the task's. */
export function stopTask(step: Step, cause: Problem, isResumable = false): void {
  if (isWithClaude(step.state)) endTask(step, cause, isResumable);
}

/** Stops a queued task that Claude has not taken. It is closed like any, since its work may have been brought back. */
export function dropTask(step: Step, taskId: string, cause: Problem): void {
  beginTask(step, taskId, step.context.now);
  endTask(step, cause);
}

function moveOn(step: Step, cause: Problem | undefined): void {
  const { state, context } = step;
  // What it has left in the user's folder is not the next task's fault.
  if (cause && !context.isNight) state.gate = null;
  if (cause?.type === 'skipped' || cause?.type === 'interrupted') return;
  state.stoppedInRow = cause ? state.stoppedInRow + 1 : 0;
  if (state.stoppedInRow < MOST_STOPPED_IN_ROW || queueOf(state).length === 0) return;
  state.stoppedInRow = 0;
  blockAndTell(step, { type: 'three-stopped' });
}

function blockAndTell(step: Step, why: QueueBlock): void {
  step.blockQueue(why);
  step.tell(waitsForUser(reasonOf(why)));
}

const waitsForUser = (reason: string | null): Notice =>
  notice('needs-user', 'problem', `The queue waits for you: ${reason}. Resume Now goes on with it.`);

/** The stop that ended the task in hand is behind us, and has not been resumed. */
export function letGoOfTask(step: Step): void {
  if (!step.state.inHand?.isResumable) return;
  step.changeHand({ isResumable: false });
  if (!step.context.isNight) step.state.gate = null;
}

/** A task that was given up on runs again when the stop that ended it is resumed after all. */
export function reopenTask(step: Step): void {
  const task = taskInHand(step.state);
  if (!task || !step.state.inHand?.isResumable) return;
  const [problems, ranges] = [
    task.problems.slice(0, -1),
    task.ranges.filter(({ from }) => from !== task.baseline?.head),
  ];
  step.changeTask(task.id, { outcome: 'running', endedAt: null, changes: null, problems, ranges });
  step.changeHand({ stage: { name: 'turn' }, isResumable: false });
}

/** Gives up the turn or the stop that Claude is in, or a night's dialog, so that the queue can go on. */
export function passOver(step: Step): void {
  const { state, context } = step;
  if (isAtWork(context.seen) || canStall(context.seen, context.isNight)) step.effects.push({ type: 'abort' });
  state.builtInWaitIsStale ||= stopOf(state.phase)?.kind === 'usage-limit';
  state.phase = { name: 'watching' };
  state.isPassed = true;
  state.setback = null;
  step.restartCounts();
}

export const numberOf = ({ tasks }: Recovery, task: Task): number =>
  tasks.filter(({ batch }) => batch === task.batch).indexOf(task) + 1;

/** Claude is done with the task at work. */
export function onWorkDone(step: Step): void {
  if (taskAtWork(step.state)?.checkCommand) step.changeHand({ stage: { name: 'check' } });
  else endTask(step);
}

/** A night's task is to be set aside, and what it has left running could write into the next one's commit. */
export function mustEndBackground(state: Recovery, { isNight, canAbort, seen }: Context): boolean {
  const { stage, isResumable } = state.inHand ?? {};
  const hasStopped = stage?.name === 'closing' && stage.outcome === 'stopped' && !isResumable;
  return isNight && canAbort && hasStopped && backgroundOf(state, seen).length > 0;
}

/** What is to be done on the machine before anything more of the queue is sent. */
export function choreOf(state: Recovery, context: Context): Chore | undefined {
  const { policy, seen, isNight } = context;
  const { inHand, gate, queueBlock } = state;
  const task = taskInHand(state);
  if (state.gitFailure !== null) return undefined;
  const check = (taskId: string | null, command: string | null | undefined): Chore | undefined =>
    command && !seen.busy ? { type: 'check', taskId, command, timeoutMs: policy.checkTimeout } : undefined;
  if (task && inHand?.stage.name === 'closing') {
    // A night changes the worktree as it closes a task, so nothing may still be at work there, or come back to it.
    const mustWait = isNight && (isAtWork(seen) || inHand.isResumable || mustEndBackground(state, context));
    return mustWait ? undefined : { type: 'close', task, number: numberOf(state, task), outcome: inHand.stage.outcome };
  }
  if (task && inHand?.stage.name === 'check') return check(task.id, task.checkCommand);
  const [next] = queueOf(state);
  const back = state.tasks.find(({ id }) => id === state.broughtBack);
  const isUnwanted = back && !(back === next && back.retry?.text) && (!inHand || inHand.stage.name === 'closed');
  if (isUnwanted && !isAtWork(seen) && state.phase.name === 'watching') return { type: 'withdraw', task: back };
  const isKnown = next?.checkCommand === gate?.command || brokenCheckOf(next);
  return taskAtWork(state) || inHand?.isResumable || queueBlock || isKnown
    ? undefined
    : check(null, next?.checkCommand);
}

export function onChoreDone(step: Step, done: ChoreDone): void {
  switch (done.type) {
    case 'opened':
      if (done.bringsBack) step.state.broughtBack = done.taskId;
      return step.changeTask(done.taskId, { baseline: done.baseline });
    case 'withdrawn':
      step.state.broughtBack = null;
      return step.changeTask(done.taskId, { baseline: null });
    case 'notBroughtBack': {
      step.state.broughtBack = null;
      const task = step.state.tasks.find(({ id }) => id === done.taskId);
      const cause = { type: 'error' as const, detail: `Its work could not be brought back: ${done.problem}` };
      step.changeTask(done.taskId, {
        outcome: 'stopped',
        retry: null,
        baseline: null,
        problems: withProblems(task?.problems ?? [], [cause]),
      });
      const text = 'The task was not retried, since its work does not fit the branch any more. The report says why.';
      return step.tell({ ...notice('problem', 'problem', text), taskId: done.taskId });
    }
    case 'checked':
      return done.taskId === null ? onFirstCheck(step, done) : onTaskChecked(step, done);
    case 'closed':
      return onClosed(step, done);
    case 'gitFailed':
      step.state.gitFailure = done.problem;
      return step.tell(waitsForUser('git has failed'));
  }
}

type Checked = Extract<ChoreDone, { type: 'checked' }>;

function onFirstCheck(step: Step, { command, passed, output }: Checked): void {
  if (passed === null) return;
  step.state.gate = { command, hasPassed: passed, output: passed ? '' : output };
  const text = 'The check fails before the next task has begun. Until it first passes, no task is blamed for it.';
  if (!passed) step.tell(notice('problem', 'problem', text));
}

function onTaskChecked(step: Step, { taskId, command, passed, output }: Checked): void {
  const { state, context } = step;
  const { inHand, gate } = state;
  if (passed === null || inHand?.taskId !== taskId || inHand.stage.name !== 'check') return;
  step.changeTask(inHand.taskId, { check: passed ? 'passed' : 'failed' });
  if (passed) state.gate = { command, hasPassed: true, output: '' };
  if (passed || gate?.hasPassed === false) {
    if (!passed) noteProblems(step, [{ type: 'check-failed', detail: output }]);
    return endTask(step);
  }
  step.changeHand({ checkOutput: output });
  if (inHand.mends < context.policy.checkRetries) step.changeHand({ stage: { name: 'mend' }, mends: inHand.mends + 1 });
  else failCheck(step);
}

/** The check's output is not handed back any more. */
export function failCheck(step: Step): void {
  const { state, context } = step;
  endTask(step, { type: 'check-failed', detail: state.inHand?.checkOutput ?? '' });
  if (!context.isNight && queueOf(state).length > 0 && !state.queueBlock) blockAndTell(step, { type: 'check-failed' });
}

function onClosed(
  step: Step,
  { taskId, changes, range, aside, conflicts }: Extract<ChoreDone, { type: 'closed' }>,
): void {
  const { inHand } = step.state;
  const task = taskInHand(step.state);
  if (task?.id !== taskId || inHand?.stage.name !== 'closing') return;
  if (step.state.broughtBack === taskId) step.state.broughtBack = null;
  if (conflicts)
    noteProblems(step, [{ type: 'error', detail: "Its work is on another branch, which conflicts with the night's." }]);
  step.changeTask(taskId, {
    // It may have been queued again meanwhile.
    ...(!isQueued(task) && { outcome: conflicts ? 'stopped' : inHand.stage.outcome, retry: null }),
    changes,
    baseline: inHand.isResumable ? task.baseline : null,
    // What was set aside earlier has come back within this range, or been done anew.
    ranges: [...(task.aside ? task.ranges.slice(0, -1) : task.ranges), ...(range ? [range] : [])],
    aside: aside ?? null,
  });
  step.changeHand({ stage: { name: 'closed' } });
}
