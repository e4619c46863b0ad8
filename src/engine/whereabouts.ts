// What Claude Code's processes and files say of a session's conversation: who has it, and how far it has got.
import fs from 'node:fs';
import path from 'node:path';
import { conversationsAfter, isResumable, locate } from '../claude/files/conversations';
import { holdersOf } from '../claude/files/holders';
import { isJobStopped, readJob } from '../claude/files/jobs';
import type { Transcript } from '../claude/files/transcript';
import { TranscriptTail } from '../claude/files/transcriptTail';
import { hasReceived, type Conversation } from '../core/observation';
import type { Survey } from '../core/placement';
import { queueOf } from '../core/tasks/task';
import { isSlashCommand } from '../core/text';
import { pidExists, processTree } from '../platform/processes/processes';
import { hasReport, readLink, watchLinks } from '../sessions/link/files';
import type { LinkState } from '../sessions/link/messages';
import { moveOf, outsideLinks } from '../sessions/link/outside';
import { openConversationOf, type SessionRecord } from '../sessions/record';

const LEFT_BY_USER = ['prompt_input_exit', 'logout'];

/** A survey, with what it takes to act on it. */
export interface Found extends Survey {
  /** The holder's report, and its background job. */
  report?: LinkState;
  job?: string;
  /** The last report of the `claude` that was followed. */
  lastWords?: LinkState;
  movedTo?: Conversation;
}

export async function survey(record: SessionRecord, configDir: string, ownPid: number | undefined): Promise<Found> {
  const { link = null, pid = null, job = null } = record.outside ?? {};
  const here = await holderOf(openConversationOf(record)?.id, link, configDir, ownPid);
  const isAlive = pid !== null && pidExists(pid);
  // Read only now, so that a `claude` found gone has said its last: how it ended, and in which mode.
  const lastWords = link ? readLink(link) : undefined;
  const move = lastWords && moveOf(lastWords);
  if (move) {
    const movedTo = { ...lastWords.conversation, id: move.id };
    return { ...(await holderOf(move.id, null, configDir)), lastWords, movedTo, fate: { type: 'moved', at: move.at } };
  }
  const fate = (): Survey['fate'] => {
    if (LEFT_BY_USER.includes(lastWords?.ended ?? '')) return { type: 'left' };
    // A report cannot be read while it is being written.
    if (isAlive && link && !lastWords?.ended && hasReport(link)) return { type: 'lingers' };
    return job && isJobStopped(configDir, job) ? { type: 'stopped' } : null;
  };
  return { ...here, lastWords, fate: fate() };
}

async function holderOf(
  conversationId: string | undefined,
  followed: string | null,
  configDir: string,
  ownPid?: number,
): Promise<Omit<Found, 'fate'>> {
  const links = await outsideLinks();
  // The link that we follow may have moved to a new conversation, and a reloaded plugin has a new link.
  const linked =
    links.find(({ state }) => state.link === followed) ??
    links.find(({ state }) => state.conversation.id === conversationId);
  const id = linked?.state.conversation.id ?? conversationId;
  const holders = (id ? await holdersOf(configDir, id) : []).filter(({ pid }) => pid !== ownPid);
  if (linked) {
    const { pid, state } = linked;
    const holder = { pid, link: state.link, hasHadTurn: state.turn.number > 0 };
    return { holder, report: state, job: holders.find((each) => each.pid === pid)?.jobId };
  }
  // A shim starts the real program as its child.
  const own = ownPid && holders.length > 0 ? await processTree(ownPid) : [];
  const other = holders.find((holder) => !own.some(({ pid }) => pid === holder.pid));
  return { holder: other ? { pid: other.pid, link: null, hasHadTurn: false } : null, job: other?.jobId };
}

/** Calls back when a `claude` may have opened or left a conversation. `isRoutine` picks out reports that cannot say so. */
export function watchHolders(configDir: string, isRoutine: (link: string) => boolean, onChange: () => void): void {
  watchLinks((link) => isRoutine(link) || onChange());
  try {
    fs.watch(path.join(configDir, 'sessions'), onChange)
      .on('error', () => {})
      .unref();
  } catch {
    // The session also surveys by the clock.
  }
}

interface Past extends Pick<SessionRecord, 'conversation' | 'opened'> {
  transcript: Transcript;
}

/** Where a stored session's conversation is now, and what it holds. */
export function readPast(record: SessionRecord, configDir: string): Past {
  const { opened, outside, recovery, watchedAt } = record;
  const read = (conversation: Conversation): Transcript => new TranscriptTail(configDir, conversation).read() ?? {};
  const movedFrom = outside?.job && readJob(configDir, outside.job)?.movedFromSessionId;
  const named = [opened, record.conversation, opened && movedFrom ? { ...opened, id: movedFrom } : null];
  const stored = named.find((each) => each && isResumable(configDir, each)) ?? record.conversation;
  if (!stored) return { conversation: null, opened, transcript: {} };
  const conversation = locate(configDir, stored);
  let past: Past = { conversation, opened, transcript: read(conversation) };

  // A record that a full disk has left behind does not know of the new conversations that its queue has begun.
  const { phase } = recovery;
  const queue = queueOf(recovery);
  if (!queue.some(({ fresh, text }) => fresh || isSlashCommand(text))) return past;
  const since = 'since' in phase ? phase.since : watchedAt;
  for (const later of conversationsAfter(configDir, conversation, since)) {
    const found = read(later);
    const { received = [] } = found;
    if (!queue.some(({ text }) => !isSlashCommand(text) && hasReceived(received.slice(0, 2), text, since))) continue;
    const transcript = { ...found, received: [...(past.transcript.received ?? []), ...received] };
    past = { conversation: later, opened: later, transcript };
  }
  return past;
}
