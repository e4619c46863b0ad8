import { stateHomeProblem } from '../platform/stateFolder';
import { foreignView, restingView, type Listed } from './atRest';
import { isSessionOf, outsideLinks, recordOfLink } from './link/outside';
import { probeHost } from './probe';
import { readRecords } from './store';
import type { SessionView } from './view';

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

const VIEW_TIMEOUT_MS = 3000;

/** How a session stands now. It starts nothing. */
export async function currentView(session: Listed): Promise<SessionView> {
  const probe = await probeHost(session.record, VIEW_TIMEOUT_MS);
  if (probe.host === 'dead') return restingView(session);
  if (probe.host === 'foreign') return foreignView(session);
  if (probe.host === 'unknown')
    return { ...restingView(session), commands: [], state: 'unreachable', reason: probe.problem };
  probe.client.close();
  return probe.client.view ?? restingView(session);
}
