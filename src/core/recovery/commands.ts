import { asPlainText } from '../keys';
import { notice } from '../notices';
import { type Command, QUEUE_LIMIT, stopOf, type Wait } from './state';
import type { Step } from './step';

export function obey(step: Step, command: Command): void {
  const { state, context } = step;
  switch (command.type) {
    case 'resumeNow':
      step.beginRun();
      step.releaseQueue();
      state.setback = null;
      if (state.phase.name !== 'sending') choose(step, { at: context.now, forced: true });
      return;
    case 'resumeAt':
      if (choose(step, { at: command.at, forced: false }))
        step.tell(notice('rescheduled', 'quiet', 'You set the resume for {time}.', command.at));
      return;
    case 'cancel':
      return cancel(step);
    case 'pause':
      return pause(step, command.paused);
    case 'enqueue':
      return enqueue(step, command);
    case 'editPrompt':
      state.queue = state.queue.map((prompt) => (prompt.id === command.id ? asPrompt(command) : prompt));
      return;
    case 'movePrompt': {
      const moved = state.queue.filter((prompt) => prompt.id === command.id);
      state.queue = state.queue.filter((prompt) => prompt.id !== command.id).toSpliced(command.to, 0, ...moved);
      return;
    }
    case 'removePrompt':
      state.queue = state.queue.filter((prompt) => prompt.id !== command.id);
  }
}

const asPrompt = ({ id, text }: { id: string; text: string }): { id: string; text: string } => ({
  id,
  text: asPlainText(text).trim(),
});

function choose(step: Step, chosen: Wait['chosen']): boolean {
  const { state, context } = step;
  const stop = stopOf(state.phase);
  if (!stop || state.phase.name === 'confirming') return false;
  if (state.phase.name === 'needs-user') {
    step.restartCounts();
    step.releaseQueue();
  }
  state.phase = { name: 'waiting', wait: { stop, draw: context.draw, chosen } };
  step.unmark('obstacle');
  return true;
}

function pause(step: Step, paused: boolean): void {
  const { state } = step;
  const { phase } = state;
  if (state.paused !== paused)
    step.tell(notice(paused ? 'paused' : 'unpaused', 'quiet', `Auto-resume is ${paused ? 'paused' : 'on again'}.`));
  state.paused = paused;
  // Resume Now overrides an earlier pause, but not a later one.
  const job = phase.name === 'sending' ? phase.job : phase;
  if (paused && 'wait' in job && job.wait.chosen?.forced) choose(step, { ...job.wait.chosen, forced: false });
}

function cancel(step: Step): void {
  const { state } = step;
  const stop = stopOf(state.phase);
  if (!stop || (state.phase.name !== 'waiting' && state.phase.name !== 'sending')) return;
  state.phase = { name: 'cancelled', stop };
  step.unmark('wait-stopped');
  step.tell(notice('cancelled', 'quiet', 'You cancelled the resume.'));
}

function enqueue(step: Step, prompt: { id: string; text: string }): void {
  const { state } = step;
  if (state.queue.length >= QUEUE_LIMIT) {
    return step.tell(notice('problem', 'problem', `The prompt was not queued: a queue holds at most ${QUEUE_LIMIT}.`));
  }
  if (state.queue.length === 0) {
    // A hold from a stop that has passed was not meant for this prompt.
    if (state.phase.name !== 'needs-user' && stopOf(state.phase)?.kind !== 'safeguard') step.releaseQueue();
    if (state.phase.name === 'watching' && !step.context.seen.busy) step.beginRun();
  }
  state.queue = [...state.queue, asPrompt(prompt)];
}
