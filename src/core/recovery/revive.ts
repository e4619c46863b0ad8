import { isPrompt, isSaid, type Received } from '../observation';
import { queueOf, Task, withProblems } from '../tasks/task';
import { isSlashCommand } from '../text';
import { SECOND } from '../time/durations';
import { notice } from '../wording/notices';
import { cancelWait, onAccepted } from './delivery';
import {
  concludeAfterRestart,
  continueTurn,
  followPrompts,
  INTERRUPTED,
  isJob,
  lastTurnOf,
  OVERTAKEN,
  withTurns,
} from './ending';
import type { History, Revived } from './events';
import { onTurnEnded } from './follow';
import { giveUp, onStop, reportDroppedTime } from './onStop';
import {
  hasPendingWork,
  initialRecovery,
  isCommand,
  isWithClaude,
  jobOf,
  phaseBefore,
  promptsAfter,
  stopOf,
  taskAtWork,
  taskInHand,
  type Job,
} from './state';
import type { Step } from './step';
import { beginTask, endTask, firstPromptOf, letGoOfTask, takeBackTask } from './tasks';

/** The screen shows a turn before Claude Code has run its hooks and dated its prompt. */
const STAMP_LAG = 5 * SECOND;

/**
 * Works out where a conversation has got to while we were not watching. The state can be behind, by a moment or by
 * hours, so the transcript decides which prompts went out and whether their turns were finished.
 */
export function onRevived(step: Step, { history, savedAt, working, afresh }: Revived): void {
  const { state, context } = step;
  const { phase: before, mark } = state;
  const { received, ending } = history;
  const stop = stopOf(before);
  const wasPending = hasPendingWork(state, working);
  state.handled = initialRecovery(context.now).handled;
  state.setback = null;

  const job = jobOf(before) ?? state.inHand?.awaited ?? undefined;
  const since =
    'since' in before
      ? before.since
      : job
        ? Math.min(savedAt, taskInHand(state)?.startedAt ?? savedAt)
        : (stop?.seenAt ?? savedAt);
  const later = promptsAfter(state, received, since);
  const marked = received.findLast(({ id }) => id === mark?.id);
  const turnHasMoved = marked?.ending !== mark?.ending && !(stop && ending.type === 'stopped');
  const wentOn = marked ? turnHasMoved || later.some((each) => each.ending !== undefined) : history.activeAt >= since;
  const hasArrived = job !== undefined && settle(step, job, since, later, wentOn);
  const lastIsOurs = accountFor(step, history, later, hasArrived ? job : undefined);
  const lastSaid = later.findLast(isSaid);
  // The turn that was given up is no longer the last.
  if (hasArrived || lastIsOurs) state.isPassed = false;

  // A prompt from before the state was saved began the very turn that was under way then. So did one that had yet to be written.
  const isUnwritten = mark?.ending !== 'under-way' && lastSaid === later.find(isSaid);
  const ownUntil = savedAt + (isUnwritten ? STAMP_LAG : 0);
  if (wentOn && lastSaid && !lastIsOurs && (!working || lastSaid.at > ownUntil)) {
    // The user has gone on by hand, which ends our wait. A turn of theirs that was cut short is theirs to continue.
    reportDroppedTime(step, 'you have gone on meanwhile');
    state.phase = { name: 'watching' };
    state.isPassed = false;
    step.beginRun(Math.min(lastSaid.at, context.now));
    step.restartCounts();
    step.holdOnlyQueue();
    followPrompts(step, received, later);
    const task = taskAtWork(state);
    if (task && isWithClaude(state) && lastTurnOf(task, history)?.ending !== 'answer') endTask(step, OVERTAKEN);
    else if (state.inHand?.stage.name === 'turn') step.changeHand({ stage: { name: 'ending' } });
    letGoOfTask(step);
    if (ending.type === 'stopped' && wasPending) onStop(step, ending.stop);
  } else if (!state.isPassed && (wentOn || (job ? job.type === 'resume' && !stopOf(state.phase) : working && !stop))) {
    state.phase = { name: 'watching' };
    followPrompts(step, received, later);
    const wasOurs = working || lastIsOurs || before.name !== 'watching' || state.inHand?.stage.name === 'ending';
    if (afresh) reportLostTurn(step);
    else if (wasOurs || ending.type !== 'under-way') takeUpTurn(step, history);
  } else {
    followPrompts(step, received, later);
  }
  if (!context.seen.busy && !state.inHand?.awaited) concludeAfterRestart(step, history);
  if (afresh && state.phase.name === 'waiting')
    giveUp(step, state.phase.wait.stop, 'the conversation to continue was not found');
}

/** Decides whether a job reached the conversation. One that Claude had accepted, and has not saved, goes out again. */
function settle(step: Step, job: Job, since: number, later: readonly Received[], wentOn: boolean): boolean {
  const { state, context } = step;
  const { phase } = state;
  const wasAccepted = phase.name !== 'sending' && phase.name !== 'unconfirmed';
  const isInTranscript = later.some((prompt) => isJob(prompt, job, context));
  if (isCommand(job) && !isInTranscript && !wentOn && state.inHand?.stage.name === 'ending') {
    endTask(step, { type: 'interrupted', detail: 'Claude ended before the command was over.' });
    return false;
  }
  // A slash command may leave no trace in this conversation, and Claude Code may change a prompt as it stores it.
  if (isInTranscript || (wasAccepted && ((wentOn && later.length > 0) || isCommand(job) || context.seen.busy))) {
    if (!wasAccepted) onAccepted(step, job, since);
    if (!wentOn && jobOf(state.phase)) state.phase = { name: 'watching' };
    if (!wentOn && isCommand(job)) step.changeHand({ stage: { name: 'ending' }, awaited: null });
    return true;
  }
  if (jobOf(phase) || job.type === 'prompt') state.phase = phaseBefore(job);
  if (phase.name === 'sending' && phase.withdrawn) cancelWait(step);
  step.changeHand({ awaited: null });
  if (job.type !== 'prompt' || !wasAccepted) return false;
  if (state.inHand?.mends) step.changeHand({ stage: { name: 'mend' } });
  else takeBackTask(step, job.taskId);
  return false;
}

/** Gives each later prompt of ours to its task, also one that went out after the state was saved. True if the last is ours. */
function accountFor(step: Step, history: History, later: readonly Received[], arrived: Job | undefined): boolean {
  const { state, context } = step;
  const said = later.filter(({ wokenBy }) => wokenBy === undefined);
  const sent = arrived && (said.find((prompt) => isJob(prompt, arrived, context)) ?? said.find(isSaid));
  let isOurs = false;
  for (const prompt of said) {
    // Prompts go out in order, but a slash command may leave no trace.
    const queue = queueOf(state);
    const isTask = (task: Task): boolean =>
      [true, false].some((isFresh) => isPrompt(prompt, firstPromptOf(task, state, isFresh)));
    const place = queue.findIndex((task) => isTask(task) || !isSlashCommand(task.text));
    const next = queue[place];
    const beginsTask = prompt !== sent && next !== undefined && isTask(next);
    if (!beginsTask && !isSaid(prompt) && prompt !== sent) continue;
    for (const { id } of beginsTask ? queue.slice(0, place + 1) : []) {
      endUnwatchedTask(step, history, prompt);
      beginTask(step, id, prompt.at);
    }
    isOurs = beginsTask || prompt === sent || isPrompt(prompt, context.policy.continueText);
    const task = isOurs ? taskAtWork(state) : undefined;
    if (task) step.changeTask(task.id, { promptIds: [...task.promptIds, prompt.id] });
    if (task) step.changeHand({ awaited: null });
  }
  return isOurs;
}

/** The record was behind, and still has a task open that came before the prompt `next`. */
function endUnwatchedTask(step: Step, history: History, next: Received): void {
  const open = taskInHand(step.state);
  if (open?.outcome !== 'running') return;
  const task = { ...open, ...withTurns(open, history.received, history.received) };
  const wasCut = (lastTurnOf(task, history)?.ending ?? 'answer') !== 'answer';
  const problems = wasCut ? withProblems(task.problems, [INTERRUPTED]) : task.problems;
  const hasStopped = wasCut || problems.some(({ type }) => type === 'halted');
  step.changeTask(task.id, { ...task, problems, outcome: hasStopped ? 'stopped' : 'finished', endedAt: next.at });
}

function reportLostTurn(step: Step): void {
  step.blockQueue();
  endTask(step, { type: 'error', detail: 'Claude had not saved its turn' });
  step.state.endIsUntold = false;
  step.tell(notice('problem', 'problem', 'Claude had not saved the turn that it was in. Send that prompt again.'));
}

function takeUpTurn(step: Step, { ending, activeAt }: History): void {
  const { now, seen } = step.context;
  // A `claude` that we did not start may be in the middle of that very turn.
  if (seen.busy) return;
  if (ending.type === 'stopped') onStop(step, ending.stop);
  else if (ending.type === 'under-way') continueTurn(step, 'it was restarted in the middle of a turn', activeAt);
  else onTurnEnded(step, ending.type === 'over' ? 'finished' : 'interrupted', Math.min(now, activeAt || now));
}
