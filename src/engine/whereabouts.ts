import { holdersOf } from '../claude/files/holders';
import { processTree } from '../platform/processes/processes';
import { outsideLinks, type OutsideLink } from '../sessions/link/outside';
import type { SessionRecord } from '../sessions/record';

/** Which process, other than our own `claude`, has a session's conversation open. */
export type Whereabouts = { in: 'link'; link: OutsideLink } | { in: 'other'; pid: number } | { in: 'none' };

export async function whereaboutsOf(record: SessionRecord, configDir: string, ownPid?: number): Promise<Whereabouts> {
  const { conversation, outside } = record;
  const links = await outsideLinks();
  // The link that we follow may have moved to a new conversation, and a reloaded plugin has a new link.
  const link =
    links.find(({ state }) => state.link === outside?.link) ??
    links.find(({ state }) => state.conversation.id === conversation?.id);
  if (link) return { in: 'link', link };
  const holders = (conversation ? await holdersOf(configDir, conversation.id) : []).filter(({ pid }) => pid !== ownPid);
  // A shim starts the real program as its child.
  const own = ownPid && holders.length > 0 ? await processTree(ownPid) : [];
  const other = holders.find((holder) => !own.some(({ pid }) => pid === holder.pid));
  return other ? { in: 'other', pid: other.pid } : { in: 'none' };
}
