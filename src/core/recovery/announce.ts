// What the user is told, once, of a reason for which nothing is sent.
import { formatMinutes, MINUTE, SECOND } from '../time/durations';
import { notice } from '../wording/notices';
import { type Blocked, reasonOf, REASONS, type Why } from '../wording/reasons';
import type { Next } from './next';
import { quotaWait } from './schedule';
import { stopOf, Topic, waitOf } from './state';
import { Step } from './step';

export function announce(step: Step, next: Next): void {
  const { seen, now } = step.context;
  const why = 'why' in next ? next.why : undefined;
  if (!seen.dialog) for (const topic of ['dialog', 'lasting-dialog'] as const) step.forget(topic);
  if (why?.type !== 'stalled') step.forget('stalled');
  if (!quotaWait(step.state, step.context)) for (const topic of ['reserve', 'paid'] as const) step.forget(topic);
  if (next.type === 'blocked') return announceBlock(step, next.why);
  if (next.type === 'idle' || (why && why.type !== 'handing-over' && REASONS[why.type].state === 'working')) return;
  if (!waitOf(step.state.phase)?.chosen) announceQuota(step, why);
  const overdue = next.type === 'wait' && why?.type === 'stop' ? now - (next.until ?? now) : 0;
  if (seen.input.state !== 'in-use' || overdue < (seen.input.typing ? 10 * SECOND : MINUTE)) return;
  const doing = seen.input.typing
    ? 'you are typing. Claude Auto resumes once you pause'
    : 'Claude takes no prompt while it is at work in the background. Claude Auto resumes once that is over';
  step.tellOnce(
    'reset',
    notice(
      'reset',
      'info',
      `${hasReset(step) ? 'The usage limit has reset' : 'The resume is due'}. Nothing was sent: ${doing}.`,
    ),
  );
}

function announceBlock(step: Step, why: Blocked): void {
  const { seen, quietMs, oneShot } = step.context;
  const reason = reasonOf(why) ?? '';
  const needsUser = (topic: Topic, text: string): void => step.tellOnce(topic, notice('needs-user', 'problem', text));
  switch (why.type) {
    case 'dialog':
      return announceDialog(step);
    case 'stalled': {
      const doing = seen.activity.tool ? `, in the tool ${seen.activity.tool}` : '';
      const span = formatMinutes(quietMs - SECOND);
      return needsUser(
        'stalled',
        `Claude has made no progress for ${span}${doing}. It may be stuck, and is left as it is.`,
      );
    }
    case 'unconfirmed':
      return needsUser(
        'unconfirmed',
        `Claude is waiting for you: ${reason}. It is not sent again unless you choose Resume Now.`,
      );
    case 'obstacle':
      return needsUser(
        'obstacle',
        `${hasReset(step) ? 'The usage limit has reset, but ' : ''}Claude is waiting for you: ${reason}.`,
      );
    case 'cancelled':
      return announceReset(step, 'you cancelled the resume');
    case 'paused':
      return announceReset(step, reason);
    case 'max-resumes':
    case 'stop-at':
    case 'ready-by':
    case 'reserve-past-stop-at': {
      const what = waitOf(step.state.phase) ? 'Claude will not be resumed' : 'The next queued prompt is not sent';
      const override = oneShot ? '' : ' Resume Now goes on all the same.';
      step.tellOnce(
        'bound',
        notice('bound', REASONS[why.type].state === 'held' ? 'info' : 'problem', `${what}: ${reason}.${override}`),
      );
      return announceReset(step, reason);
    }
  }
}

/** The editor tells at once. A post is for a user who has gone, and not for one who is still reading. */
function announceDialog(step: Step): void {
  const { seen, now } = step.context;
  if (seen.input.state !== 'blocked') return;
  const waiting = notice('dialog', 'problem', 'Claude is waiting for you.');
  step.tellOnce('dialog', { ...waiting, only: 'timeline' });
  const since = seen.dialogSince ?? step.state.spent.current?.since ?? now;
  if (now - since >= MINUTE) step.tellOnce('lasting-dialog', { ...waiting, only: 'webhook' });
}

function announceQuota(step: Step, why: Why | undefined): void {
  const { seen, policy } = step.context;
  const { type, until: end } = quotaWait(step.state, step.context) ?? {};
  if (why?.type === 'paid') {
    const text = `Nothing is sent: ${reasonOf(why)}. Work goes on at {time}, or with Resume Now or claudeAuto.allowPaidUsage.`;
    step.tellOnce('paid', notice('bound', 'problem', text, end));
  }
  if (type === 'reserve') {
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
