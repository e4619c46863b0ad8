// A task's life: from the queue into Claude's hands, and on to its end.
import type { Event } from './events';
import { isQueued, Problem } from '../tasks/task';
import type { Chore } from './events';
import { Recovery, taskInHand } from './state';
import { Step } from './step';

const TASKS_KEPT = 200;

/** Claude has accepted a queued task. */
export function beginTask(step: Step, taskId: string, startedAt: number): void {
  const { state } = step;
  endTask(step, undefined, startedAt);
  step.changeTask(taskId, { outcome: 'running', startedAt, endedAt: null });
  state.inHand = { taskId, stage: 'turn' };
  state.clearedFor = null;
  state.endIsUntold = true;
  const dropped = state.tasks.filter((task) => !isQueued(task) && task.id !== taskId).slice(0, 1 - TASKS_KEPT);
  state.tasks = state.tasks.filter((task) => !dropped.includes(task));
}

/** Ends the task that is running, if one is. With a `cause` it has stopped, and otherwise finished. */
export function endTask(step: Step, cause?: Problem, endedAt = step.context.now): void {
  const task = taskInHand(step.state);
  if (task?.outcome !== 'running') return;
  const problems = cause ? [...task.problems, cause] : task.problems;
  step.changeTask(task.id, { outcome: cause ? 'stopped' : 'finished', endedAt, problems });
  step.state.inHand = { taskId: task.id, stage: 'closing' };
}

/** A task that was given up on runs again when the stop that ended it is resumed after all. */
export function reopenTask(step: Step): void {
  const task = taskInHand(step.state);
  if (task?.outcome !== 'stopped') return;
  const [problems, ranges] = [
    task.problems.slice(0, -1),
    task.ranges.filter(({ from }) => from !== task.baseline?.head),
  ];
  step.changeTask(task.id, { outcome: 'running', endedAt: null, changes: null, problems, ranges });
  step.state.inHand = { taskId: task.id, stage: 'turn' };
}

/** Claude had accepted the task, but the conversation lacks it. */
export function takeBackTask(step: Step, taskId: string): void {
  step.changeTask(taskId, { outcome: 'queued', startedAt: null });
  step.state.inHand = null;
}

/** What comes next is not the task's, and neither is a resume of it. */
export function letGoOfTask({ state }: Step): void {
  if (state.inHand?.stage === 'closed') state.inHand = null;
}

/** Notes the conversation of the task in hand. One that the user begins while the task waits is not the task's. */
export function followConversation(step: Step): void {
  const { conversation, seen } = step.context;
  const task = taskInHand(step.state);
  if (!task || !conversation) return;
  const isAtWork = task.outcome === 'running' && (seen.busy || step.state.phase.name === 'confirming');
  if (isAtWork || (task.conversation?.id ?? conversation.id) === conversation.id)
    step.changeTask(task.id, { conversation });
}

/** What is to be done on the machine before the next task. */
export function choreOf(state: Recovery): Chore | undefined {
  const task = taskInHand(state);
  return task && state.inHand?.stage === 'closing' ? { type: 'close', task } : undefined;
}

export function onClosed(step: Step, { taskId, changes, range }: Extract<Event, { type: 'closed' }>): void {
  const task = taskInHand(step.state);
  if (task?.id !== taskId || step.state.inHand?.stage !== 'closing') return;
  const baseline = task.outcome === 'stopped' ? task.baseline : null;
  step.changeTask(taskId, { changes, baseline, ranges: range ? [...task.ranges, range] : task.ranges });
  step.state.inHand = { taskId, stage: 'closed' };
}
