import { NOTHING_SEEN } from '../core/observation';
import type { Command, Context } from '../core/recovery/events';
import { reduce } from '../core/recovery/reduce';
import { refusalOf } from '../core/recovery/refusal';
import { cutTurn } from '../core/recovery/revive';
import { jobOf, stopOf } from '../core/recovery/state';
import { statusOf } from '../core/recovery/status';
import { fail, succeed, type Result } from '../core/result';
import { entryAfter, TIMELINE_LIMIT, type Notice } from '../core/wording/notices';
import { takeLock } from '../platform/locks';
import { restingSnapshot, type Snapshot } from './listing';
import { hasNoHost } from './probe';
import { needsRevival, policyOf, type SessionRecord } from './record';
import { readRecord, writeRecord } from './store';
import { viewOf } from './view';

function holdsWorkBack(command: Command): boolean {
  if (command.type === 'pause') return command.paused;
  if (command.type === 'enqueueAll') return command.restores === 'cancelled';
  return /^(?:cancel|clearQueue|(?:edit|move|remove)Prompt)$/.test(command.type);
}

function contextOf(record: SessionRecord): Context {
  const policy = policyOf(record);
  const seen = { ...NOTHING_SEEN, quota: record.quota };
  return { now: Date.now(), zone: 'system', chance: Math.random(), policy, seen, quietMs: 0, driverBusy: false };
}

/** Applies a command to the record of a session that has no host. Undefined where a host must do it. */
export async function commandAtRest(id: string, command: Command): Promise<Result<Snapshot> | undefined> {
  if (!holdsWorkBack(command) || !readRecord(id)) return undefined;
  // The lock under which a host is brought back, so none can start on the record meanwhile.
  const release = await takeLock(id);
  try {
    const stored = readRecord(id);
    if (!stored?.ok) return undefined;
    return (await hasNoHost(stored.value)) ? apply(stored.value, command) : undefined;
  } finally {
    await release().catch(() => {});
  }
}

/** A turn that was cut short, or may have begun, would be continued. So there is a resume to cancel. */
function withCutTurnAsWait(record: SessionRecord, { now, chance }: Context): SessionRecord {
  const stood = record.recovery.phase;
  const mayHaveBegun = stood.name === 'confirming' || jobOf(stood)?.type === 'resume';
  const wasCut = mayHaveBegun || (record.working && !stopOf(stood));
  if (!wasCut || !needsRevival(record)) return record;
  const phase = { name: 'waiting' as const, wait: { stop: cutTurn(now), chance, chosen: null } };
  return { ...record, working: false, recovery: { ...record.recovery, phase } };
}

function apply(stored: SessionRecord, command: Command): Result<Snapshot> {
  const context = contextOf(stored);
  const before = command.type === 'cancel' ? withCutTurnAsWait(stored, context) : stored;
  const status = statusOf(before.recovery, context);
  // A queue that is ready goes on as soon as the session is brought back, so it is as good as pending.
  const goesOn = needsRevival(before) && status.state === 'working' && before.recovery.phase.name === 'watching';
  const refusal = refusalOf(command, { ...viewOf(before), ...status, ...(goesOn && { resumeAt: context.now }) });
  if (refusal) return fail(refusal);
  const { state: recovery, effects } = reduce(before.recovery, command, context);
  const notices = effects.flatMap((effect) => (effect.type === 'notify' ? [effect.notice] : []));
  const record = withNotices({ ...before, recovery }, notices);
  writeRecord(record);
  return succeed(restingSnapshot({ record }));
}

function withNotices(record: SessionRecord, notices: readonly Notice[]): SessionRecord {
  let { timeline } = record;
  for (const notice of notices) timeline = [...timeline, entryAfter(timeline, notice, Date.now())];
  return { ...record, timeline: timeline.slice(-TIMELINE_LIMIT) };
}

/** Stores what a host has learnt after its last save, unless the session has ended or has another host since. */
export async function addToTimeline({ id, host }: SessionRecord, notices: readonly Notice[]): Promise<void> {
  const release = await takeLock(id);
  try {
    const stored = readRecord(id);
    if (stored?.ok && stored.value.host?.socket === host?.socket) writeRecord(withNotices(stored.value, notices));
  } finally {
    await release().catch(() => {});
  }
}
