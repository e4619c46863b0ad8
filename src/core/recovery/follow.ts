import { isSaid, mayBeAtDialog, type Observation } from '../observation';
import type { Stop } from '../stop';
import { queueOf } from '../tasks/task';
import { SECOND } from '../time/durations';
import { notice } from '../wording/notices';
import { cancelResume, countResume, settleDoubt } from './delivery';
import { followConversation, followEnding, followPrompts, INTERRUPTED, isJob, lastTurnOf, OVERTAKEN } from './ending';
import { giveUp, onStop, reportDroppedTime } from './onStop';
import { boundOnWait, dueAt } from './schedule';
import {
  hasMoreToSend,
  isCommand,
  isWithClaude,
  promptsAfter,
  stopOf,
  taskAtWork,
  taskInHand,
  type PhaseOf,
} from './state';
import type { Step } from './step';
import { endTask, failCheck, letGoOfTask, stopTask } from './tasks';

/** A prompt that has begun no turn after this long never will. A slash command need not begin one. */
const TURN_TIMEOUT = 30 * SECOND;
const COMMAND_TIMEOUT = 4 * SECOND;

/** Brings the phase into line with what Claude is doing. */
export function follow(step: Step): void {
  const { state } = step;
  const { seen } = step.context;
  followConversation(step);
  if (state.phase.name === 'unconfirmed' && !settleDoubt(step, state.phase)) return;
  if (seen.turn !== state.handled.turn) onTurnBegun(step);
  else if (!seen.busy && !seen.outcome && !seen.stop) onConversationLeft(step);
  if (state.phase.name === 'confirming' && seen.turn === state.phase.turn && awaitsTurn(step, state.phase)) return;
  if (seen.progress === 'tool' || seen.outcome === 'finished') step.restartCounts();
  if (state.phase.name === 'confirming') confirm(step, state.phase);

  const stop = state.isPassed ? null : seen.stop;
  const stood = stopOf(state.phase);
  // A turn that has shown nothing yet may be a command, after which the old stop still stands.
  const hasGoneOn = seen.busy ? seen.progress !== 'none' : stop?.id !== stood?.id;
  if (hasGoneOn && stood && seen.startedBy === 'user' && state.phase.name !== 'confirming') {
    if (isWithClaude(state)) endTask(step, OVERTAKEN);
    letGoOfTask(step);
  }

  if (seen.busy) {
    if (hasGoneOn) watch(step);
  } else if (!stop) {
    watch(step);
    if (seen.outcome && !state.isPassed && state.handled.outcome !== seen.turn) onTurnEnded(step, seen.outcome);
  } else if (hasGoneOn) {
    onStop(step, stop);
  } else if (state.phase.name === 'waiting') {
    const { wait } = state.phase;
    state.phase = { name: 'waiting', wait: { ...wait, stop: { ...stop, seenAt: wait.stop.seenAt } } };
    endWaitIfOvertaken(step, wait.stop);
  }
  if (seen.cancelledAt !== 0 && seen.cancelledAt !== state.handled.cancelledAt) onUserCancel(step);
  followPrompts(step, seen.received);
  if (state.phase.name !== 'watching' || seen.busy) return;
  // No word has come of how its turn ended, as where Claude was left in the middle of it.
  if (state.inHand?.stage.name === 'turn') endTurnOfTask(step, seen);
  onTaskLeft(step);
  followEnding(step);
}

/** Between its turns a task still needs its conversation: for what its background work comes to, or for the check's output. */
function onTaskLeft(step: Step): void {
  const { state } = step;
  const { conversation, seen } = step.context;
  const own = taskAtWork(state)?.conversation;
  if (!state.inHand || !own || conversation === undefined || conversation?.id === own.id) return;
  const { stage, waitedSince } = state.inHand;
  // A `claude` that is starting may not have opened it yet.
  if (stage.name === 'mend' && seen.input.state === 'ready') failCheck(step);
  if (stage.name !== 'ending' || Object.values(waitedSince).every((since) => since === null)) return;
  leaveConversation(step, 'You have left the conversation of a task that waited for its background work.');
}

function endTurnOfTask(step: Step, written: Pick<Observation, 'received' | 'background'>): void {
  const task = taskAtWork(step.state);
  if (task && lastTurnOf(task, written)?.ending === 'answer') step.changeHand({ stage: { name: 'ending' } });
  else endTask(step, INTERRUPTED);
}

function watch(step: Step): void {
  letGoOfTask(step);
  reportDroppedTime(step, 'Claude has gone on meanwhile');
  step.state.phase = { name: 'watching' };
}

/** The stop has gone with no turn, as by /clear or /resume. The queue was meant for the conversation that was left. */
function onConversationLeft(step: Step): void {
  const { state } = step;
  if (state.phase.name !== 'waiting' && !(state.phase.name === 'cancelled' && queueOf(state).length > 0)) return;
  state.phase = { name: 'watching' };
  leaveConversation(step, 'You have left the conversation that had stopped, so it is not resumed.');
}

function leaveConversation(step: Step, text: string): void {
  const { state } = step;
  const hasQueue = queueOf(state).length > 0;
  stopTask(step, { type: 'interrupted', detail: 'You left its conversation.' });
  state.endIsUntold = false;
  if (hasQueue) step.blockQueue();
  const queue = hasQueue ? ' The queue waits for your next prompt, or for Resume Now.' : '';
  step.tell(notice('cancelled', hasQueue ? 'problem' : 'info', `${text}${queue}`));
}

function onTurnBegun(step: Step): void {
  const { state } = step;
  const { seen, now } = step.context;
  const { phase, handled } = state;
  state.handled = { ...handled, turn: seen.turn };
  state.isPassed = false;
  // The turn that follows an acceptance is ours, whoever pressed a key meanwhile.
  if (phase.name === 'confirming' && seen.turn === phase.turn + 1 && phase.turn === handled.turn) return;
  state.setback = null;
  if (seen.startedBy === 'user') {
    step.beginRun(Math.min(now, seen.startedAt ?? now));
    state.builtInWaitIsStale = false;
    step.restartCounts();
    state.clearedFor = null;
    // The queue follows the user into a conversation of their choice.
    if (step.context.conversation?.id !== taskInHand(state)?.conversation?.id) state.returnTo = null;
    step.holdOnlyQueue();
    if (state.queueBlock?.type !== 'start-cancelled') state.queueBlock = null;
    if (phase.name === 'confirming') state.phase = { name: 'watching' };
  } else if (phase.name === 'waiting' && now >= (phase.wait.stop.resetAt ?? Infinity)) {
    reportDroppedTime(step, 'Claude has gone on by itself');
    countResume(step, { ...phase.wait, chosen: null });
    const job = { type: 'resume' as const, wait: phase.wait };
    state.phase = { name: 'confirming', job, since: now, sentAt: now, turn: handled.turn };
  }
}

/** True while the prompt may yet begin a turn. */
function awaitsTurn(step: Step, { job, sentAt }: PhaseOf<'confirming'>): boolean {
  const { state } = step;
  const { seen, now } = step.context;
  if (now - sentAt < (isCommand(job) ? COMMAND_TIMEOUT : TURN_TIMEOUT)) return true;
  state.phase = { name: 'watching' };
  // What a command has left at work or open is the task's.
  const isInTranscript = promptsAfter(state, seen.received).some((prompt) => isJob(prompt, job, step.context));
  if (!isCommand(job) || !(isInTranscript || mayBeAtDialog(seen))) step.changeHand({ awaited: null });
  if (isCommand(job)) {
    // Of a turn that was given up, only a stop outlasts a command.
    state.isPassed &&= seen.stop !== null;
    onTurnEnded(step, 'finished', sentAt);
    return false;
  }
  const reason = 'the prompt was sent, but Claude did not start on it';
  if (job.type === 'resume') state.phase = { name: 'needs-user', stop: job.wait.stop, reason };
  step.blockQueue({ type: 'not-begun', detail: reason });
  stopTask(step, { type: 'error', detail: reason }, job.type === 'resume');
  step.tell(notice('needs-user', 'problem', `Claude is waiting for you: ${reason}.`));
  return false;
}

function confirm(step: Step, { job }: PhaseOf<'confirming'>): void {
  const { seen, now } = step.context;
  const progressed = seen.progress === 'tool' || seen.outcome === 'finished' || (seen.busy && seen.progress !== 'none');
  if (progressed) step.state.phase = { name: 'watching' };
  if (job.type !== 'resume') return;
  const { id, kind, resetAt } = job.wait.stop;
  if (progressed) {
    const afterReset = kind === 'usage-limit' && now >= (resetAt ?? 0);
    const text = afterReset ? 'The usage limit has reset, and Claude has resumed.' : 'Claude has resumed.';
    step.tell(notice('resumed', 'info', text));
  } else if (seen.stop?.id === id) {
    // The prompt changed nothing, as when continueText is a command. Sending it again would not either.
    giveUp(step, seen.stop, 'what was sent did not resume it');
  }
}

export function onTurnEnded(step: Step, outcome: Observation['outcome'], endedAt = step.context.now): void {
  const { state } = step;
  state.handled = { ...state.handled, outcome: step.context.seen.turn, endedAt };
  step.forgetTurn();
  const isTasksTurn = state.inHand?.stage.name === 'turn';
  if (outcome !== 'interrupted') return isTasksTurn ? step.changeHand({ stage: { name: 'ending' } }) : undefined;
  // The turn that was interrupted may have followed the task's own.
  if (isTasksTurn && state.inHand?.awaited) endTask(step, INTERRUPTED);
  else if (isTasksTurn) endTurnOfTask(step, step.context.seen);
  state.endIsUntold = false;
  // A queue that is set for later was not what the user meant to stop.
  const isForLater = (state.queueStart ?? 0) > step.context.now;
  if (!hasMoreToSend(state) || isForLater || state.queueBlock?.type === 'start-cancelled') return;
  step.blockQueue();
  step.tell(notice('paused', 'quiet', 'The queue is paused, as the turn was interrupted.'));
}

/** A prompt that began no turn here was sent in another `claude` on the same conversation, which ours has not seen. */
function endWaitIfOvertaken(step: Step, stop: Stop): void {
  const { state, context } = step;
  if (!promptsAfter(state, context.seen.received).some((prompt) => isSaid(prompt) && prompt.at > stop.seenAt)) return;
  if (state.inHand?.awaited) return;
  const text = 'You have gone on with this conversation in another Claude, so the resume is cancelled here.';
  cancelResume(step, stop, queueOf(state).length > 0 ? 'problem' : 'info', text);
}

function onUserCancel(step: Step): void {
  const { state } = step;
  state.handled = { ...state.handled, cancelledAt: step.context.seen.cancelledAt };
  if (state.phase.name === 'waiting') {
    // Ctrl+C does this too, where the user may only have meant to wipe a draft.
    const text = "You cancelled Claude Code's own wait with Esc or Ctrl+C, so the resume is cancelled too.";
    const { wait } = state.phase;
    const due = boundOnWait(wait, state, step.context) ? undefined : dueAt(wait, state, step.context);
    cancelResume(step, wait.stop, due === undefined ? 'quiet' : 'problem', text, due);
  }
  state.builtInWaitStopped = true;
}
