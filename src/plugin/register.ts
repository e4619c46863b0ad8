// What runs inside Claude Code. It is a wire: it reports, submits what it is handed, and decides nothing.
import type { Engine, On, ConversationRow } from './engine';
import { hasHost, hostHolds, isAwaited, listen } from './host';
import { fileOf, type Link, openLink, report, reportLater, reportSoon } from './link';
import { offerQueue, runQueue, withoutQueuedTask } from './queue';
import { compactAsTurn, hasFailed, mayHaveStopped, onTurnComplete, onTurnStart } from './turns';

/** Claude Code opens the limit menu this soon after the turn. A later one is the user's. */
const MENU_AFTER_TURN_MS = 1500;
const USER_ORIGINS = ['composer', 'sdk', 'bridge'];

let link: Link | undefined;
let menuSeenForTurn = 0;
let isQueueOurs = false;
/** Why we have just held back Claude Code's own continue. */
let heldBack: string | undefined;

async function start($: Engine, isInteractive: boolean): Promise<void> {
  // Claude Auto is only asking whether this `claude` loads the plugin.
  const trial = await $.env.get('CLAUDE_AUTO_TRIAL');
  if (trial) return $.fs.write(trial, '');
  link = await openLink($, isInteractive).catch(() => undefined);
  if (!link) return;
  void report($, link);
  listen($, link);
  isQueueOurs = await offerQueue($);
}

async function end($: Engine, link: Link, reason: string): Promise<void> {
  // These two go on in another conversation.
  if (reason === 'clear' || reason === 'resume') return;
  // A host lets go as it reads this, and has yet to read it again once the process is gone.
  const wasAwaited = isAwaited(link);
  await report($, link, { ended: reason });
  if (wasAwaited || isAwaited(link)) return;
  await $.fs.remove(fileOf(link)).catch(() => {});
  if (link.orders) await $.fs.remove(fileOf(link, 'orders')).catch(() => {});
}

function isAutomaticMenu(link: Link): boolean {
  const { number, end } = link.state.turn;
  const isFirst = menuSeenForTurn !== number;
  menuSeenForTurn = number;
  return isFirst && hasFailed(link) && Date.now() - (end?.at ?? 0) < MENU_AFTER_TURN_MS;
}

function whyHeldBack(link: Link): string {
  const hasResumed = link.state.turn.startedBy === 'us' && !mayHaveStopped(link);
  return hasResumed ? 'Claude Auto has resumed this task already.' : 'Claude Auto decides whether and when to resume.';
}

/** No call ends Claude Code's wait. After one that we held back, it says that the task has not resumed and needs a prompt. */
function withTrueEnding(row: ConversationRow): ConversationRow {
  if (!heldBack || !row.message.content[0]?.text?.startsWith('Automatic continue did not run')) return row;
  const text = `Automatic continue did not run · ${heldBack}`;
  heldBack = undefined;
  return { ...row, message: { ...row.message, content: [{ type: 'text', text }] } };
}

export function register(on: On): void {
  on('session.start', async ($, event, next) => {
    await start($, event.isInteractive);
    return next(event);
  });
  on('session.end', async ($, event, next) => {
    if (link) await end($, link, event.reason);
    return next(event);
  });
  on('session.load', async ($, event, next) => {
    const isRewind = event.messages !== undefined && event.id === link?.state.conversation.id;
    const loaded = await next(event);
    if (link && loaded.skip === undefined)
      void report($, link, isRewind ? { rewoundTurn: link.state.turn.number } : {});
    return loaded;
  });
  on('session.append', { door: 'notice', message: { name: 'informational' } }, ($, row, next) => {
    // The user's cancel of Claude Code's wait shows only in the transcript, which a report has the host read.
    if (link && hasHost(link)) reportLater($, link, {});
    return next(withTrueEnding(row));
  });
  on('session.append', { door: 'command' }, (_, row, next) => next(withoutQueuedTask(row)));
  on('session.state', ($, event, next) => {
    if (link && !link.state.turn.end) link.state.turn.asked ||= event.status === 'waiting';
    if (link) reportSoon($, link, { status: event.status, statusAt: Date.now(), waitingFor: event.waitingFor });
    if (link && event.status === 'idle' && (hasHost(link) || mayHaveStopped(link))) listen($, link);
    return next(event);
  });
  on('session.measure', ($, event, next) => {
    if (link && event.rateLimits?.length)
      reportSoon($, link, { rateLimits: event.rateLimits, rateLimitsAt: Date.now() });
    if (link && mayHaveStopped(link)) listen($, link);
    return next(event);
  });
  on('state.set', { plugin: 'engine', key: 'mode' }, ($, event, next) => {
    if (link) void report($, link, { permissionMode: event.value ?? null });
    return next(event);
  });
  on('classic.PostModelSwitch', ($, event, next) => {
    if (link) reportSoon($, link, {});
    return next(event);
  });
  on('turn.start', ($, event, next) => {
    if (link) onTurnStart($, link, event.agentId);
    return next(event);
  });
  on('turn.complete', ($, event, next) => {
    if (link) onTurnComplete($, link, event.agentId, event.reason);
    if (link?.state.status === 'idle' && mayHaveStopped(link)) listen($, link);
    return next(event);
  });
  on('prompt.submit', async ($, event, next) => {
    const isOwnContinue = event.origin.kind === 'auto-continuation' && /limit/i.test(event.text);
    if (link && isOwnContinue && (await hostHolds($, link, 'continue')))
      return { drop: (heldBack = whyHeldBack(link)) };
    if (link) link.submittedAt = Date.now();
    if (link && event.origin.kind !== 'plugin')
      link.nextStarter = USER_ORIGINS.includes(event.origin.kind) ? 'user' : 'claude';
    return next(event);
  });
  on('command.run', ($, event, next) => {
    if (link) link.submittedAt = Date.now();
    // After an interrupt Claude Code turns our prompts down, until the user sends something.
    if (link?.state.interrupted) reportSoon($, link, { interrupted: false });
    if (link && /^(?:dropped|failed)$/.test(link.state.receipt?.result ?? '')) reportSoon($, link, { receipt: null });
    return next(event);
  });
  on('command.run', { command: 'rate-limit-options' }, async ($, event, next) => {
    if (!link || !isAutomaticMenu(link) || !(await hostHolds($, link, 'limit-menu'))) return next(event);
    return { text: 'Claude Auto is waiting for the reset. /rate-limit-options shows your other choices.' };
  });
  on('command.run', { command: 'queue' }, ($, event, next) =>
    link && isQueueOurs ? runQueue($, link, event.args) : next(event),
  );
  // The classic event does not come under a Team login.
  on('command.run', { command: 'model' }, async ($, event, next) => {
    const output = await next(event);
    if (link) reportSoon($, link, {});
    return output;
  });
  on('command.run', { command: 'compact' }, ($, event, next) => {
    if (!link) return next(event);
    link.nextStarter = 'user';
    return compactAsTurn($, link, isAwaited(link), () => next(event));
  });
}
