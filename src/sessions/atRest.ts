import { NOTHING_SEEN, READY } from '../core/observation';
import { currentQuota } from '../core/quota';
import { cutTurn } from '../core/recovery/ending';
import type { Command, Context } from '../core/recovery/events';
import { reduce } from '../core/recovery/reduce';
import { jobOf, stopOf } from '../core/recovery/state';
import { IDLE, Status, statusOf } from '../core/recovery/status';
import { fail, succeed, type Result } from '../core/result';
import { entryAfter, TIMELINE_LIMIT, type Notice } from '../core/wording/notices';
import { withLock } from '../platform/locks';
import { quotaOfLink, type OutsideLink } from './link/outside';
import { hasNoHost } from './probe';
import { needsRevival, policyOf, type SessionRecord } from './record';
import { readRecord, storedRecord, whyNotStored, writeRecord } from './store';
import { refusalBy, viewOf, type SessionView } from './view';

/** A session that is stored, or that only the plugin knows of. Nothing is stored for the latter until it has a host. */
export interface Listed {
  record: SessionRecord;
  /** The `claude` outside that has its conversation open. */
  link?: OutsideLink;
  /** Its host is known to be gone, whatever the record says. */
  isHostGone?: boolean;
}

/** How the reducer would find a session that has no host. Whatever is due goes out as soon as it has one. */
function situationOf({ record, link }: Listed): { record: SessionRecord; context: Context; status: Status } {
  const now = Date.now();
  const { status: activity } = link?.state ?? {};
  const input = { state: 'absent', why: 'restart', until: now } as const;
  const seen = {
    ...NOTHING_SEEN,
    input,
    quota: record.quota,
    busy: activity === 'busy',
    dialog: activity === 'waiting',
  };
  const idle = {
    quietMs: 0,
    conversation: null,
    isNight: record.night !== null,
    strayedTo: undefined,
    canAbort: false,
    driverBusy: false,
    choreBusy: false,
  };
  const context = { ...idle, now, zone: 'system', chance: Math.random(), policy: policyOf(record), seen };
  const current = link && !needsRevival(record) ? withoutPastStop(record, link) : withCutTurnAsWait(record, context);
  return { record: current, context, status: statusOf(current.recovery, context) };
}

/** A turn that was cut short, or may have begun, would be continued. So there is a resume to cancel. */
function withCutTurnAsWait(record: SessionRecord, { now, chance }: Context): SessionRecord {
  const stood = record.recovery.phase;
  const mayHaveBegun = stood.name === 'confirming' || jobOf(stood)?.type === 'resume';
  if (!mayHaveBegun && !(record.working && !stopOf(stood))) return record;
  const phase = { name: 'waiting' as const, wait: { stop: cutTurn(now), chance, chosen: null } };
  return { ...record, working: false, recovery: { ...record.recovery, phase } };
}

function withoutPastStop(record: SessionRecord, { state }: OutsideLink): SessionRecord {
  const stands = record.outside?.link === state.link && record.recovery.handled.turn === state.turn.number;
  return stands ? record : { ...record, recovery: { ...record.recovery, phase: { name: 'watching' } } };
}

/** How a session stands while it has no host. */
export function restingView(session: Listed): SessionView {
  const { record, link } = session;
  const { record: current, status } = situationOf(session);
  const view = { ...viewOf(current, status), hasHost: false, quota: currentQuota(record.quota, Date.now()) };
  const stop = stopOf(record.recovery.phase);
  const resting = {
    ...view,
    ...IDLE,
    kind: stop?.kind ?? null,
    resetAt: stop?.resetAt ?? null,
    reason: record.failure,
  };
  if (needsRevival(record)) return { ...resting, state: 'lost', linked: link !== undefined };
  // With no host, nothing is being waited for.
  const shown = status.state === 'waiting' ? IDLE : status;
  if (link) return { ...view, ...shown, mode: 'outside', linked: true, quota: quotaOfLink(link.state, Date.now()) };
  if (record.life === 'finished') return { ...resting, state: 'finished' };
  if (record.recovery.hold)
    return { ...resting, state: 'closed', why: status.why, reason: `Nothing is sent, since ${status.reason}.` };
  const stopped = status.why === 'gave-up' ? `Claude had stopped, since ${status.reason}.` : null;
  return { ...resting, state: 'closed', reason: record.failure ?? stopped };
}

/** How a session stands whose host speaks another protocol, and keeps its record up to date. */
export function foreignView(session: Listed): SessionView {
  const { record, link } = session;
  const { context } = situationOf(session);
  const seen = { ...context.seen, input: READY, busy: context.seen.busy || record.working };
  return { ...viewOf(record, statusOf(record.recovery, { ...context, seen })), linked: link !== undefined };
}

/** Why a command would do nothing to a session that has no host. */
export function refusalAtRest(session: Listed, command: Command): string | undefined {
  const { record, status } = situationOf(session);
  return refusalBy(record, status, meantAtRest(command, record));
}

/** Only the transcript can say whether a prompt that was on its way has arrived. A cancel holds the work either way. */
function meantAtRest(command: Command, { recovery: { phase } }: SessionRecord): Command {
  const isOpenQuestion = jobOf(phase) !== undefined && phase.name !== 'confirming' && !stopOf(phase);
  return command.type === 'cancel' && isOpenQuestion ? { type: 'hold', why: 'cancelled' } : command;
}

function holdsWorkBack(command: Command): boolean {
  if (command.type === 'pause') return command.paused;
  if (command.type === 'hold') return command.why !== null;
  if (command.type === 'enqueue') return command.restores === 'cancelled';
  return command.type === 'cancel' || command.type === 'clearQueue' || command.type === 'editQueue';
}

/** Applies a command to the record of a session that has no host. Undefined where a host must do it. */
export async function commandAtRest(id: string, command: Command): Promise<Result<SessionView> | undefined> {
  if (!holdsWorkBack(command) || !readRecord(id)) return undefined;
  // The lock under which a host is brought back, so none can start on the record meanwhile.
  return withLock(id, async () => {
    const stored = storedRecord(id);
    return stored && (await hasNoHost(stored)) ? apply(stored, meantAtRest(command, stored)) : undefined;
  });
}

function apply(stored: SessionRecord, command: Command): Result<SessionView> {
  const { record: current, context, status } = situationOf({ record: stored });
  const refusal = refusalBy(current, status, command);
  if (refusal) return fail(refusal);
  // Only a cancel settles a turn that was cut short. After anything else the transcript is still to be asked.
  const before = command.type === 'cancel' ? current : stored;
  const { state: recovery, effects } = reduce(before.recovery, command, context);
  const notices = effects.flatMap((effect) => (effect.type === 'notify' ? [effect.notice] : []));
  const record = withNotices({ ...before, recovery }, notices);
  try {
    writeRecord(record);
  } catch (error) {
    return fail(whyNotStored(error));
  }
  return succeed(restingView({ record }));
}

export function withNotices(record: SessionRecord, notices: readonly Notice[]): SessionRecord {
  let { timeline } = record;
  for (const notice of notices) timeline = [...timeline, entryAfter(timeline, notice, Date.now())];
  return { ...record, timeline: timeline.slice(-TIMELINE_LIMIT) };
}

/** Stores what was learnt after a host's last save, unless the session has ended or has another host since. */
export async function amendRecord(
  { id, host }: SessionRecord,
  change: (stored: SessionRecord) => SessionRecord,
): Promise<void> {
  await withLock(id, () => {
    const stored = storedRecord(id);
    if (stored && stored.host?.socket === host?.socket) writeRecord(change(stored));
  });
}
