import { queueOf } from '../tasks/task';
import { notice } from '../wording/notices';
import { announce } from './announce';
import type { Context } from './events';
import { nextOf } from './next';
import { boundOnWait, reserveEnd } from './schedule';
import { jobOf, type Job, type Recovery } from './state';
import type { Step } from './step';
import { choreOf } from './tasks';

/** Does whatever has fallen due, and says why if something cannot be done. Nothing else in the reducer asks for work. */
export function act(step: Step): void {
  const { state, context } = step;
  const chore = choreOf(state);
  if (chore && !context.choreBusy) step.effects.push({ type: 'run', chore });
  if (!context.seen.busy && state.phase.name === 'watching') tendQueue(step);
  const next = nextOf(state, context);
  announce(step, next);
  if (context.seen.busy) return;
  if (context.seen.waitArmed && mustStopBuiltInWait(state, context)) stopBuiltInWait(step);
  else if (next.type === 'send' && !context.driverBusy) send(step, next.job);
}

function tendQueue(step: Step): void {
  const { state, context } = step;
  if (queueOf(state).length === 0) {
    state.queueStart = null;
    state.reserveWaived = false;
    if (!state.endIsUntold || (state.inHand && state.inHand.stage !== 'closed')) return;
    state.endIsUntold = false;
    step.tell(notice('queue-finished', 'info', 'Claude has finished the queued prompts.'));
  } else if (state.queueStart !== null && context.now >= state.queueStart) {
    state.queueStart = null;
    step.beginRun();
    step.forget('obstacle');
    const text = 'The queue did not start, since it is paused. Resume Now goes on with it.';
    if (state.queueBlock) step.tell(notice('needs-user', 'problem', text));
  }
}

function send(step: Step, job: Job): void {
  const { state, context } = step;
  state.phase = { name: 'sending', job, since: context.now };
  if (job.type === 'clear') return void step.effects.push({ type: 'newConversation' });
  const staggered = job.type === 'resume' && job.wait.stop.kind === 'usage-limit' && !job.wait.chosen;
  const task = queueOf(state).find(({ id }) => job.type === 'prompt' && id === job.taskId);
  step.effects.push({
    type: 'submit',
    text: textOf(job, context),
    staggered,
    ...(task && { first: { type: 'open', task } }),
  });
}

/** What a job hands to Claude. */
export const textOf = (job: Exclude<Job, { type: 'clear' }>, { policy }: Context): string =>
  job.type === 'prompt' ? job.text : (job.wait.stop.command ?? policy.continueText);

/** Whether Claude Code's own continue may run now. If it does, it counts as the resume. */
export function allowsBuiltInContinue(state: Recovery, context: Context): boolean {
  const { name } = state.phase;
  return name !== 'watching' && !jobOf(state.phase) && !context.seen.busy && !mustStopBuiltInWait(state, context);
}

function mustStopBuiltInWait(state: Recovery, context: Context): boolean {
  const { phase } = state;
  if (phase.name === 'cancelled' && !state.builtInWaitStopped) return true;
  if (phase.name === 'needs-user')
    return boundOnWait({ stop: phase.stop, chance: 0, chosen: null }, state, context) !== undefined;
  if (phase.name !== 'waiting') return state.paused && phase.name === 'cancelled';
  const { chosen, stop } = phase.wait;
  const later = chosen?.at ?? reserveEnd(state, context) ?? 0;
  return later > Math.max(stop.resetAt ?? 0, context.now) || boundOnWait(phase.wait, state, context) !== undefined;
}

function stopBuiltInWait(step: Step): void {
  const { seen, driverBusy, now } = step.context;
  if (seen.input.state === 'blocked') reportUnstoppedWait(step, seen.input.obstacle);
  else if (seen.input.state === 'ready' && !driverBusy && now >= (step.state.setback?.until ?? 0))
    step.effects.push({ type: 'stopBuiltInWait' });
}

export function reportUnstoppedWait(step: Step, obstacle: string): void {
  const text = `Claude Code's own auto-continue could not be cancelled safely: ${obstacle}. Press Esc at its empty prompt.`;
  step.tellOnce('unstopped-wait', notice('problem', 'problem', text));
}
