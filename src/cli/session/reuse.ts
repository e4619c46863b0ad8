// What `queue` does with a session that is left from an earlier evening.
import path from 'node:path';
import { configDirOf } from '../../claude/environment';
import { oneLine } from '../../core/text';
import { MODES } from '../../sessions/modes';
import { barOnRevival, type SessionRecord } from '../../sessions/record';
import type { SessionView } from '../../sessions/view';
import type { Invocation } from '../invocation';

export const isOver = ({ mode }: SessionRecord, { state, pending }: SessionView): boolean =>
  state === 'closed' && !pending && MODES[mode].ownsClaude;

/** Whether the shell names another account than the session's. */
export function isOfOtherAccount({ launch }: SessionRecord, env: Invocation['env']): boolean {
  const own = launch.account.configDir ?? configDirOf({ ...env, CLAUDE_CONFIG_DIR: '' });
  return Boolean(env.CLAUDE_CONFIG_DIR) && path.resolve(configDirOf(env)) !== path.resolve(own);
}

/** Why new tasks must not bring this session back unasked, as a clause. */
export function staleWorkIn(record: SessionRecord, { state, pending }: SessionView): string | undefined {
  const isLeftOver = state === 'lost' || (state === 'closed' && pending);
  if (!isLeftOver || barOnRevival(record, Date.now())?.type !== 'late') return undefined;
  const verb = (name: string): string => `"claude-auto session ${name} ${record.id}"`;
  return `it has work left that is over a day late, and would run first. ${verb('attach')} goes on with that, and ${verb('end')} drops it`;
}

/** What a session that is opened again keeps from its first evening, and a new one would not have. */
export function keptFromEarlier({ id, launch }: SessionRecord, env: Invocation['env']): string | undefined {
  const {
    args,
    account: { configDir },
  } = launch;
  const hasOwnAccount = configDir !== null && path.resolve(configDir) !== path.resolve(configDirOf(env));
  const kept = [
    ...(args.length > 0 ? [`its arguments (${oneLine(args.join(' '), 200)})`] : []),
    ...(hasOwnAccount ? [`its account (${configDir})`] : []),
  ];
  if (kept.length === 0) return undefined;
  return `The session is opened again with ${kept.join(' and ')}. "claude-auto session end ${id}" makes way for a new one.`;
}
