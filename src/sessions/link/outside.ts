import fs from 'node:fs';
import path from 'node:path';
import { holdersOf } from '../../claude/files/holders';
import { jobIdOf, movedTo } from '../../claude/files/jobs';
import { newLaunch } from '../../claude/launch';
import { currentQuota, type Quota } from '../../core/quota';
import { newRecord, openConversationOf, type SessionRecord } from '../record';
import { readLinks } from './files';
import type { LinkState } from './messages';

/** A `claude` that we did not start, and that runs the installed plugin. */
export interface OutsideLink {
  state: LinkState;
  pid: number;
}

const PLACES = { panel: 'chat panel', terminal: 'terminal', background: 'background' } as const;

/** A transcript is `<config>/projects/<folder>/<id>.jsonl`. */
export const configDirOfLink = ({ transcriptPath }: LinkState): string => path.resolve(transcriptPath, '../../..');

/** The plugin cannot learn its own pid. It starts just after its process, so the last to start before it is that one. */
export async function pidOfLink(state: LinkState): Promise<number | undefined> {
  if (state.ended !== null) return undefined;
  const holders = await holdersOf(configDirOfLink(state), state.conversation.id);
  const earlier = holders.filter(({ startedAt }) => startedAt <= state.startedAt + START_SLACK_MS);
  return earlier.sort((a, b) => b.startedAt - a.startedAt)[0]?.pid;
}

/** Claude Code may write its session file a moment after it has loaded the plugin. */
const START_SLACK_MS = 1000;

/** Where the conversation of this link has gone on, if it has left the link's process. */
export const moveOf = ({ transcriptPath, startedAt }: LinkState): ReturnType<typeof movedTo> =>
  movedTo(transcriptPath, startedAt);

/** Claude Code keeps a background process ready for the next task. */
const isSpare = ({ place, turn, transcriptPath }: LinkState): boolean =>
  place === 'background' && turn.number === 0 && !fs.existsSync(transcriptPath);

/** The latest first, and one for each process. */
export async function outsideLinks(): Promise<OutsideLink[]> {
  const states = readLinks()
    .filter((state) => state.session === null && !isSpare(state) && !moveOf(state))
    .sort((a, b) => b.startedAt - a.startedAt);
  const pids = await Promise.all(states.map(pidOfLink));
  return states.flatMap((state, index) => {
    const pid = pids[index];
    return pid !== undefined && pids.indexOf(pid) === index ? [{ state, pid }] : [];
  });
}

/** Whether a stored session is the one that this link belongs to. */
export function isSessionOf(record: SessionRecord, { link, conversation }: LinkState): boolean {
  if (record.outside?.link === link || record.id === link) return true;
  // A session of ours that has been closed has let its conversation go.
  return (
    openConversationOf(record)?.id === conversation.id && (record.life === 'running' || record.origin === 'outside')
  );
}

/** The session that a link stands for until it has a host. */
export function recordOfLink(state: LinkState, pid: number | null): SessionRecord {
  const { link, place, conversation, configDir, startedAt } = state;
  const { cwd } = conversation;
  return newRecord({
    id: link,
    name: `${path.basename(cwd) || cwd} (${state.isDesktop ? 'Claude Desktop' : PLACES[place]})`,
    mode: 'outside',
    origin: 'outside',
    life: 'closed',
    cwd,
    launch: newLaunch(cwd, [], {
      account: { configDir, salt: '', variables: null },
      doubt: { type: 'unread', names: [] },
    }),
    conversation,
    outside: { link, place, pid, job: place === 'background' ? jobIdOf(conversation) : null, isBehind: false },
    createdAt: startedAt,
  });
}

export function quotaOfLink({ rateLimits, rateLimitsAt }: LinkState, now: number): Quota | null {
  const window = (name: string): Quota['weekly'] => {
    const limit = rateLimits.find(({ kind }) => kind === name);
    return limit ? { usedPercent: limit.percentUsed, resetAt: Date.parse(limit.resetsAt ?? '') || null } : null;
  };
  return currentQuota({ fiveHour: window('five_hour'), weekly: window('seven_day'), seenAt: rateLimitsAt }, now);
}
