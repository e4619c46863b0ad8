import { isAtWork } from '../observation';
import { usedUpUntil } from '../quota';
import { latestBatch, queueOf, type Task } from '../tasks/task';
import { standingOf, verdictOf } from '../tasks/verdict';
import { formatMinutes, MINUTE, SECOND } from '../time/durations';
import { notice, type Notice } from '../wording/notices';
import { announce } from './announce';
import { textOfJob } from './ending';
import type { Context } from './events';
import { isStalled, nextOf } from './next';
import { boundOnWait, quotaWait } from './schedule';
import { hasPendingWork, isWithClaude, jobOf, taskAtWork, type Job, type Recovery } from './state';
import type { Step } from './step';
import { choreOf, mustEndBackground, passOver, stopTask } from './tasks';

/** Does whatever has fallen due, and says why if something cannot be done. Nothing else in the reducer asks for work. */
export function act(step: Step): void {
  const { state, context } = step;
  const holdsUpNight = context.isNight && !state.isPassed && hasPendingWork(state, isWithClaude(state));
  // What Claude asks before the first task, such as whether the folder is trusted, it would ask again.
  const isAtStart = context.seen.dialog && state.inHand === null;
  if (holdsUpNight && !isAtStart && isStalled(context)) stopStalled(step);
  if (!context.seen.busy && state.phase.name === 'watching') {
    if (mustEndBackground(state, context)) restartClaude(step);
    tendQueue(step);
  }
  const chore = choreOf(state, context);
  if (chore && !context.choreBusy) step.effects.push({ type: 'run', chore });
  const next = nextOf(state, context);
  announce(step, next);
  // Until the user acts they may change the conversation, and going to the task's twice does no harm.
  if (next.type === 'blocked') state.clearedFor = null;
  if (context.seen.busy) return;
  if (context.seen.waitArmed && mustStopBuiltInWait(state, context)) stopBuiltInWait(step);
  else if (next.type === 'send' && !context.driverBusy && !context.choreBusy) send(step, next.job);
}

function restartClaude({ state, effects }: Step): void {
  state.isPassed = true;
  effects.push({ type: 'abort' });
}

function stopStalled(step: Step): void {
  const { state, context } = step;
  const { tool, detail } = context.seen.activity;
  const span = formatMinutes(context.quietMs - SECOND);
  const what = isWithClaude(state)
    ? 'its task is stopped'
    : isAtWork(context.seen)
      ? 'its turn is stopped'
      : 'it is restarted';
  step.tell(notice('error', 'problem', `Claude has made no progress for ${span}, so ${what}.`));
  stopTask(step, {
    type: 'stalled',
    detail: `It made no progress for ${span}${tool ? `, in ${[tool, detail].filter(Boolean).join(': ')}` : ''}.`,
  });
  if (isAtWork(context.seen)) passOver(step);
  else restartClaude(step);
}

function tendQueue(step: Step): void {
  const { state, context } = step;
  // A waiver of the bill is for the one window.
  if (!usedUpUntil(context.seen.quota)) state.waived = state.waived.filter((each) => each !== 'paid');
  if (queueOf(state).length === 0) {
    state.queueStart = null;
    if (state.inHand && state.inHand.stage.name !== 'closed') return;
    state.waived = [];
    state.returnTo = null;
    if (!state.endIsUntold) return;
    state.endIsUntold = false;
    step.tell(endOfQueue(latestBatch(state.tasks)));
  } else if (state.queueStart !== null && context.now >= state.queueStart) {
    state.queueStart = null;
    step.beginRun();
    step.forget('obstacle');
    // The user may have worked in the folder since the check was first run.
    if (!context.isNight && !taskAtWork(state)) state.gate = null;
    const text = 'The queue did not start, since it is paused. Resume Now goes on with it.';
    if (state.queueBlock) step.tell(notice('needs-user', 'problem', text));
  }
}

function endOfQueue(batch: readonly Task[]): Notice {
  const told = notice('queue-finished', 'info', `Claude has finished the queued prompts. ${verdictOf(batch)}.`);
  return batch.map(standingOf).includes('needs-you') ? { ...told, level: 'problem', code: 'failure' } : told;
}

function send(step: Step, job: Job): void {
  const { state, context } = step;
  // A new conversation would begin in the folder that the last has moved to.
  if (job.type === 'clear' && context.strayedTo && context.canAbort) return restartClaude(step);
  state.phase = { name: 'sending', job, since: context.now };
  if (job.type === 'clear' && job.to && context.conversation !== undefined && job.to !== context.conversation?.id)
    state.returnTo ??= context.conversation ? { id: context.conversation.id } : {};
  if (job.type === 'clear') return void step.effects.push({ type: 'newConversation', ...(job.to && { to: job.to }) });
  const staggered = job.type === 'resume' && job.wait.stop.kind === 'usage-limit' && !job.wait.chosen;
  const task = queueOf(state).find(({ id }) => job.type === 'prompt' && id === job.taskId);
  step.effects.push({
    type: 'submit',
    text: textOfJob(job, context),
    staggered,
    ...(task && { first: { type: 'open', task } }),
  });
}

/** Whether Claude Code's own continue may run now. It is held back only for a reason that we know, and else counts as the resume. */
export function allowsBuiltInContinue(state: Recovery, context: Context): boolean {
  return !jobOf(state.phase) && !mustStopBuiltInWait(state, context);
}

function mustStopBuiltInWait(state: Recovery, context: Context): boolean {
  const { phase } = state;
  // A turn that has armed it anew met a limit, though we may not have seen that.
  const isArmedAnew = !state.isPassed && context.seen.received.at(-1)?.armsWait;
  if (phase.name === 'cancelled' || phase.name === 'needs-user') return !state.builtInWaitStopped || state.paused;
  if (phase.name !== 'waiting') return state.builtInWaitIsStale && !isArmedAnew;
  const { chosen, stop } = phase.wait;
  if (stop.kind !== 'usage-limit' && state.builtInWaitIsStale) return true;
  const later = chosen?.at ?? quotaWait(state, context)?.until ?? 0;
  return (
    later > Math.max(stop.resetAt ?? 0, context.now) + (chosen ? 0 : MINUTE) ||
    boundOnWait(phase.wait, state, context) !== undefined
  );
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
