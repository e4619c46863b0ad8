import { currentQuota } from '../core/quota';
import type { Status } from '../core/recovery/status';
import { stateHomeProblem } from '../platform/stateFolder';
import { isSessionOf, outsideLinks, quotaOfLink, recordOfLink, statusOfLink, type OutsideLink } from './link/outside';
import { probeHost } from './probe';
import { needsRevival, type SessionRecord } from './record';
import { readRecords } from './store';
import { viewOf, type SessionView } from './view';

/** A session that is stored, or that only the plugin knows of. Nothing is stored for the latter until it has a host. */
export interface Listed {
  record: SessionRecord;
  /** The `claude` outside that has its conversation open. */
  link?: OutsideLink;
  /** Its host is known to be gone, whatever the record says. */
  isHostGone?: boolean;
}

/** `lost` has work pending and no host. `unreachable` may have a host, which does not answer. */
export type SessionState = Status['state'] | 'lost' | 'closed' | 'finished' | 'unreachable';
export type Snapshot = Omit<SessionView, 'state'> & { state: SessionState };

/** Every session of this user, oldest first. `problems` name what cannot be read. */
export async function listSessions(): Promise<{ sessions: Listed[]; problems: string[] }> {
  const problem = stateHomeProblem();
  if (problem) return { sessions: [], problems: [problem] };
  const links = await outsideLinks();
  const { records, problems } = readRecords();
  const stored = records.map((record) => ({ record, link: links.find(({ state }) => isSessionOf(record, state)) }));
  const unstored = links
    .filter(({ state }) => !records.some((record) => isSessionOf(record, state)))
    .map((link) => ({ record: recordOfLink(link.state, link.pid), link }));
  return { sessions: [...stored, ...unstored].sort((a, b) => a.record.createdAt - b.record.createdAt), problems };
}

/** How a session stands while it has no host. */
export function restingSnapshot({ record, link }: Listed): Snapshot {
  const view = { ...viewOf(record), reason: record.failure, quota: currentQuota(record.quota, Date.now()) };
  if (needsRevival(record)) return { ...view, state: 'lost' };
  const { phase, handled } = record.recovery;
  if (!link && record.life === 'finished') return { ...view, state: 'finished' };
  const stopped = phase.name === 'needs-user' ? `Claude had stopped, since ${phase.reason}.` : null;
  if (!link) return { ...view, state: 'closed', reason: view.reason ?? stopped };
  const linked = { ...view, mode: 'outside' as const, linked: true, quota: quotaOfLink(link.state, Date.now()) };
  const stopStands = record.outside?.link === link.state.link && handled.turn === link.state.turn.number;
  if (stopStands && phase.name === 'cancelled') return { ...linked, state: 'held', reason: 'the resume is cancelled' };
  if (stopStands && phase.name === 'needs-user') return { ...linked, state: 'needs-user', reason: phase.reason };
  return { ...linked, kind: null, resetAt: null, ...statusOfLink(link.state) };
}

const SNAPSHOT_TIMEOUT_MS = 3000;

/** How a session stands now. It starts nothing. */
export async function snapshotOf(session: Listed): Promise<Snapshot> {
  const probe = await probeHost(session.record, SNAPSHOT_TIMEOUT_MS);
  if (probe.host === 'dead') return restingSnapshot(session);
  if (probe.host === 'unknown') return { ...viewOf(session.record), state: 'unreachable', reason: probe.problem };
  probe.client.close();
  return probe.client.view ?? viewOf(session.record);
}
