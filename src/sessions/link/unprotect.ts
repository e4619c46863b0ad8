// Claude Code unloads a plugin within seconds of its removal, also from a session that is waiting to be resumed.
import { once } from 'node:events';
import path from 'node:path';
import { configDirOf } from '../../claude/environment';
import { succeed, type Result } from '../../core/result';
import type { Environment } from '../../platform/environment';
import { realPath } from '../../platform/files';
import { commandAtRest } from '../atRest';
import { listSessions } from '../listing';
import { MODES } from '../modes';
import { probeHost } from '../probe';
import { hasWork, SessionRecord } from '../record';
import { removeLink } from './files';
import { uninstallPlugin } from './install';
import { configDirOfLink } from './outside';

/** Removes the plugin, and holds the work of the sessions that it reached. Gives what to tell the user; undefined if there was none. */
export async function stopProtecting(env: Environment): Promise<Result<string | undefined>> {
  const removed = uninstallPlugin(env);
  if (!removed.ok || !removed.value) return removed.ok ? succeed(undefined) : removed;
  const held: string[] = [];
  for (const { record, link } of (await listSessions()).sessions) {
    if (!link || realPath(configDirOfLink(link.state)) !== realPath(path.resolve(configDirOf(env)))) continue;
    if (!MODES[record.mode].ownsClaude && hasWork(record) && (await letGo(record))) held.push(record.name);
    removeLink(link.state.link);
  }
  const names = new Intl.ListFormat('en').format(held);
  const rest = `Nothing more is sent to ${names}. What was pending there is kept, and Claude Code's own wait, if it shows one, still goes on.`;
  return succeed(`The plugin is removed, so only sessions that Claude Auto starts are resumed.${names && ` ${rest}`}`);
}

async function letGo(record: SessionRecord): Promise<boolean> {
  const hold = { type: 'hold', why: 'unprotected' } as const;
  const probe = await probeHost(record);
  if (probe.host !== 'alive') return (await commandAtRest(record.id, hold))?.ok ?? false;
  const done = await probe.client.command(hold);
  const closed = once(probe.client, 'close');
  probe.client.send({ type: 'close' });
  if (!probe.client.closed) await closed;
  return done.ok;
}
