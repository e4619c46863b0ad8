import { SECOND } from '../time/durations';
import { notice } from '../wording/notices';
import type { Context, Effect } from './events';
import { dueAt, HOLD_REASONS, holdOnQueue, holdOnWait, queueDueAt, reserveEnd } from './schedule';
import { isQueueHeld, jobOf, stopOf, type Job, type Recovery, type Wait } from './state';
import type { Step } from './step';

const OVERRIDE = ' Resume Now goes on all the same.';

/** Does whatever has fallen due. Nothing else in the reducer sends anything to Claude. */
export function act(step: Step): void {
  const { state, context } = step;
  const { phase } = state;
  if (reserveEnd(state, context) === undefined) step.forget('reserve');
  if (context.seen.busy) return;
  if (context.seen.waitArmed && mustStopBuiltInWait(state, context)) stopBuiltInWait(step);
  if (phase.name === 'waiting') resume(step, phase.wait);
  else if (phase.name === 'cancelled') announceReset(step, 'you cancelled the resume');
  else if (phase.name === 'watching') sendQueued(step);
}

/** Whether what the driver is sending should still go out. */
export function isStillWanted(state: Recovery, context: Context): boolean {
  const { phase, handled } = state;
  const { seen } = context;
  if (phase.name !== 'sending' || phase.withdrawn || seen.busy) return false;
  if (seen.stop?.id !== stopOf(phase)?.id || seen.turn !== handled.turn) return false;
  if (seen.cancelledAt > handled.cancelledAt) return false;
  const { job } = phase;
  if (job.type === 'resume') return !holdOnWait(job.wait, state, context) && (job.wait.chosen?.at ?? 0) <= context.now;
  const [next] = state.queue;
  const isNext =
    job.type === 'clear' ? next?.id === job.promptId : next?.id === job.prompt.id && next.text === job.prompt.text;
  return isNext && !holdOnQueue(state, context) && queueDueAt(state, context) === undefined;
}

/** What a job hands to Claude. */
export const textOf = (job: Exclude<Job, { type: 'clear' }>, { policy }: Context): string =>
  job.type === 'prompt' ? job.prompt.text : (job.wait.stop.command ?? policy.continueText);

/** Whether Claude Code's own continue may run now. If it does, it counts as the resume. */
export function allowsBuiltInContinue(state: Recovery, context: Context): boolean {
  const { name } = state.phase;
  return name !== 'watching' && !jobOf(state.phase) && !context.seen.busy && !mustStopBuiltInWait(state, context);
}

function mustStopBuiltInWait(state: Recovery, context: Context): boolean {
  const { phase } = state;
  if (phase.name === 'cancelled' && !state.builtInWaitStopped) return true;
  if (phase.name === 'needs-user')
    return holdOnWait({ stop: phase.stop, chance: 0, chosen: null }, state, context) !== undefined;
  if (phase.name !== 'waiting') return state.paused && phase.name === 'cancelled';
  const { chosen, stop } = phase.wait;
  const later = chosen?.at ?? reserveEnd(state, context) ?? 0;
  return later > Math.max(stop.resetAt ?? 0, context.now) || holdOnWait(phase.wait, state, context) !== undefined;
}

function stopBuiltInWait(step: Step): void {
  const { input } = step.context.seen;
  if (input.state === 'blocked') reportUnstoppedWait(step, input.obstacle);
  else if (maySend(step)) step.effects.push({ type: 'stopBuiltInWait' });
}

function resume(step: Step, wait: Wait): void {
  const { state, context } = step;
  const hold = holdOnWait(wait, state, context);
  if (hold) {
    if (hold !== 'paused')
      step.tellOnce(
        'bound',
        notice(
          'bound',
          'problem',
          `Claude will not be resumed: ${HOLD_REASONS[hold]}.${context.oneShot ? '' : OVERRIDE}`,
        ),
      );
    return announceReset(step, HOLD_REASONS[hold]);
  }
  if (!wait.chosen) reportReserve(step);
  if (context.now >= dueAt(wait, state, context)) send(step, { type: 'resume', wait });
}

function sendQueued(step: Step): void {
  const { state, context } = step;
  const [prompt] = state.queue;
  if (!prompt) {
    state.queueStart = null;
    state.reserveWaived = false;
    return;
  }
  if (state.queueStart !== null && context.now >= state.queueStart) {
    state.queueStart = null;
    step.beginRun();
    step.forget('obstacle');
    if (isQueueHeld(state))
      step.tell(
        notice('needs-user', 'problem', 'The queue did not start, since it is paused. Resume Now goes on with it.'),
      );
  }
  if (isQueueHeld(state)) return;
  const hold = holdOnQueue(state, context);
  if (hold === 'paused') return;
  if (hold)
    return step.tellOnce(
      'bound',
      notice('bound', 'problem', `The next queued prompt is not sent: ${HOLD_REASONS[hold]}.${OVERRIDE}`),
    );
  reportReserve(step);
  if (queueDueAt(state, context) === undefined)
    send(step, prompt.fresh ? { type: 'clear', promptId: prompt.id } : { type: 'prompt', prompt });
  // The user is still here now, and may be asleep by then.
  else if (context.seen.foreseen) reportObstacle(step, context.seen.foreseen);
}

function send(step: Step, job: Job): void {
  const { state, context } = step;
  const { input } = context.seen;
  if (input.state === 'blocked') {
    reportObstacle(step, input.obstacle);
  } else if (maySend(step)) {
    state.phase = { name: 'sending', job, since: context.now };
    step.effects.push(effectOf(job, context));
  } else if (input.state === 'in-use' && input.typing && job.type === 'resume') {
    if (context.now > dueAt(job.wait, state, context) + 10 * SECOND)
      announceReset(step, 'you are typing. Claude Auto resumes once you pause');
  }
}

function effectOf(job: Job, context: Context): Effect {
  if (job.type === 'clear') return { type: 'newConversation' };
  const staggered = job.type === 'resume' && job.wait.stop.kind === 'usage-limit' && !job.wait.chosen;
  return { type: 'submit', text: textOf(job, context), staggered };
}

function maySend({ state, context, effects }: Step): boolean {
  const driverFree = !context.driverBusy && effects.every((effect) => effect.type === 'notify');
  return driverFree && context.seen.input.state === 'ready' && context.now >= (state.setback?.until ?? 0);
}

function reportReserve(step: Step): void {
  const { state, context } = step;
  const { seen, policy } = context;
  const end = reserveEnd(state, context);
  if (end !== undefined) {
    const used = `${Math.round(seen.quota?.weekly?.usedPercent ?? 0)}% of the weekly quota is used`;
    const text = `${used}, and claudeAuto.weeklyReserve keeps the rest. Work goes on at {time}, or when you choose Resume Now.`;
    step.tellOnce('reserve', notice('bound', 'problem', text, end));
  }
  // The plugin has no figures before Claude's first answer.
  const blind = seen.linked ? seen.outcome === 'finished' && !seen.reportsWeek : seen.input.state === 'ready';
  if (policy.weeklyReserve > 0 && !seen.quota?.weekly && blind) {
    const text = 'claudeAuto.weeklyReserve is not in force: this session cannot see its weekly quota.';
    step.tellOnce('no-quota', notice('problem', 'problem', text));
  }
}

const hasReset = ({ state, context }: Step): boolean => context.now >= (stopOf(state.phase)?.resetAt ?? Infinity);

function announceReset(step: Step, reason: string): void {
  if (hasReset(step))
    step.tellOnce('reset', notice('reset', 'info', `The usage limit has reset. Nothing was sent: ${reason}.`));
}

export function reportObstacle(step: Step, obstacle: string): void {
  if (step.state.told.includes('dialog')) return;
  const lead = hasReset(step) ? 'The usage limit has reset, but Claude' : 'Claude';
  step.tellOnce('obstacle', notice('needs-user', 'problem', `${lead} is waiting for you: ${obstacle}.`));
}

export function reportUnstoppedWait(step: Step, obstacle: string): void {
  const text = `Claude Code's own auto-continue could not be cancelled safely: ${obstacle}. Press Esc at its empty prompt.`;
  step.tellOnce('unstopped-wait', notice('problem', 'problem', text));
}
