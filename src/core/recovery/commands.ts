import { asPlainText } from '../text';
import { notice } from '../wording/notices';
import { cancelWait } from './delivery';
import type { Command } from './events';
import { reserveEnd } from './schedule';
import { phaseBefore, QUEUE_LIMIT, stopOf, waitOf, type QueuedPrompt, type Wait } from './state';
import type { Step } from './step';

export function applyCommand(step: Step, command: Command): void {
  const { state, context } = step;
  switch (command.type) {
    case 'resumeNow':
      step.beginRun();
      step.releaseQueue();
      state.reserveWaived ||= reserveEnd(state, context) !== undefined;
      state.setback = null;
      // A stop is resumed first, and a start that was chosen for the queue still holds after it.
      if (!stopOf(state.phase)) state.queueStart = null;
      choose(step, { at: context.now, forced: true });
      return;
    case 'resumeAt':
      // Where there is no stop, or its resume has gone out, the time is the queue's.
      if (stopOf(state.phase) && choose(step, { at: command.at, forced: true }))
        step.tell(notice('rescheduled', 'quiet', 'You set the resume for {time}.', command.at));
      else startQueueAt(step, command.at);
      return;
    case 'cancel':
      // Whether the prompt can still be held back is for the driver to say.
      if (state.phase.name === 'sending') state.phase = { ...state.phase, withdrawn: true };
      else cancelWait(step);
      return;
    case 'pause':
      return pause(step, command.paused);
    case 'enqueue':
      return enqueue(step, [command]);
    case 'enqueueAll':
      if (command.restores) return restoreQueue(step, command);
      enqueue(step, command.prompts);
      if (command.at !== undefined) startQueueAt(step, command.at);
      return;
    case 'startQueueAt':
      return startQueueAt(step, command.at);
    case 'clearQueue':
      state.queue = [];
      state.queueStart = null;
      break;
    case 'editPrompt':
      state.queue = state.queue.map((prompt) =>
        prompt.id === command.id ? asPrompt({ ...prompt, text: command.text }) : prompt,
      );
      // What held the queue was this prompt.
      if (state.queueProblem && state.queue[0]?.id === command.id) step.releaseQueue();
      return;
    case 'movePrompt': {
      const moved = state.queue.filter((prompt) => prompt.id === command.id);
      state.queue = state.queue.filter((prompt) => prompt.id !== command.id).toSpliced(command.to, 0, ...moved);
      return;
    }
    case 'removePrompt':
      if (state.queueProblem && state.queue[0]?.id === command.id) step.releaseQueue();
      state.queue = state.queue.filter((prompt) => prompt.id !== command.id);
  }
  // A prompt that is no longer wanted leaves nothing in doubt.
  const { phase } = state;
  const doubted = phase.name === 'unconfirmed' && phase.job.type === 'prompt' ? phase.job.prompt : undefined;
  if (doubted && !state.queue.some(({ id }) => id === doubted.id)) state.phase = { name: 'watching' };
}

const asPrompt = ({ id, text, fresh }: QueuedPrompt): QueuedPrompt => ({
  id,
  text: asPlainText(text).trim(),
  ...(fresh && { fresh }),
});

function choose(step: Step, chosen: Wait['chosen']): boolean {
  const { state, context } = step;
  // Only the user can have a prompt in doubt sent again, and only once they have been told of the doubt.
  if (state.phase.name === 'unconfirmed' && state.told.includes('unconfirmed')) {
    state.phase = phaseBefore(state.phase.job);
    step.forget('unconfirmed');
  }
  const { name } = state.phase;
  const stop = stopOf(state.phase);
  // The driver gives way to a later time, unless the resume is past recall.
  if (state.phase.name === 'sending' && state.phase.job.type === 'resume') {
    state.phase = { ...state.phase, job: { type: 'resume', wait: { ...state.phase.job.wait, chosen } } };
    return true;
  }
  if (!stop || name === 'sending' || name === 'unconfirmed' || name === 'confirming') return false;
  if (name === 'needs-user') {
    step.restartCounts();
    step.releaseQueue();
  }
  state.phase = { name: 'waiting', wait: { stop, chance: context.chance, chosen } };
  step.forget('obstacle');
  return true;
}

function pause(step: Step, paused: boolean): void {
  const { state } = step;
  const { phase } = state;
  if (state.paused !== paused)
    step.tell(notice(paused ? 'paused' : 'unpaused', 'quiet', `Auto-resume is ${paused ? 'paused' : 'on again'}.`));
  state.paused = paused;
  // A time that the user has chosen overrides an earlier pause, but not a later one.
  const wait = waitOf(phase);
  if (!paused || !wait?.chosen) return;
  const held = { ...wait, chosen: { ...wait.chosen, forced: false } };
  if (phase.name === 'waiting') state.phase = { ...phase, wait: held };
  if (phase.name === 'sending') state.phase = { ...phase, job: { type: 'resume', wait: held } };
}

function startQueueAt(step: Step, at: number): void {
  if (step.state.queue.length === 0) return;
  step.state.queueStart = at;
  step.releaseQueue();
  step.tell(notice('rescheduled', 'quiet', 'You set the queue to start at {time}.', at));
}

function restoreQueue(
  { state, context }: Step,
  { prompts, at, restores }: Extract<Command, { type: 'enqueueAll' }>,
): void {
  state.queue = [...state.queue, ...prompts.map(asPrompt)];
  if (restores === 'cancelled' && (at ?? 0) <= context.now) state.queueState = 'cancelled';
  else state.queueStart = at ?? state.queueStart;
}

function enqueue(step: Step, prompts: readonly QueuedPrompt[]): void {
  const { state } = step;
  if (state.queue.length + prompts.length > QUEUE_LIMIT) {
    return step.tell(notice('problem', 'problem', `The prompt was not queued: a queue holds at most ${QUEUE_LIMIT}.`));
  }
  if (state.queue.length === 0) {
    // A hold from a stop that has passed was not meant for this prompt.
    if (state.phase.name !== 'needs-user' && stopOf(state.phase)?.kind !== 'safeguard') step.releaseQueue();
    if (state.phase.name === 'watching' && !step.context.seen.busy) step.beginRun();
  }
  state.queue = [...state.queue, ...prompts.map(asPrompt)];
}
