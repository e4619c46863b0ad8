import { createHash } from 'node:crypto';
import { Launch } from '../claude/launch';
import type { Observation } from '../core/observation';
import { currentQuota, Quota } from '../core/quota';
import { readJson, replaceFile } from '../platform/files';
import { statePath, writablePath } from '../platform/stateFolder';
import type { SessionRecord } from '../sessions/record';
import type { Journal } from './journal';

// Claude Code has no figures before its first answer, so a session starts from those of the last one on its account.

/** Undefined where a token in a variable chooses the account, since that may be anyone's. */
function fileOf({ account: { configDir, variables }, doubt }: Launch): string | undefined {
  const names = Object.keys(variables ?? {});
  if (!variables || doubt?.type === 'account' || !names.every((name) => name.endsWith('BASE_URL'))) return undefined;
  return `${createHash('sha256')
    .update(JSON.stringify([configDir, names]))
    .digest('hex')
    .slice(0, 16)}.json`;
}

/** The newest figures for the session's account, from this `claude`, an earlier one, or another session. */
export function latestQuota(seen: Observation, { launch, quota }: SessionRecord): Quota | null {
  // A session that cannot see its quota could not tell when such figures are out of date.
  const file = seen.linked && fileOf(launch);
  const shared = file ? readJson(statePath('quota', file), Quota) : undefined;
  const news = [seen.quota, shared].find((each) => each && each.seenAt > (quota?.seenAt ?? 0));
  return currentQuota(news ?? quota, Date.now());
}

/** Stores new figures in the record, and for the account's other sessions. */
export function keepQuota({ quota }: Observation, journal: Journal): void {
  if (!quota || quota.seenAt <= (journal.record.quota?.seenAt ?? 0)) return;
  journal.update({ quota });
  const file = fileOf(journal.record.launch);
  try {
    if (file && quota.seenAt > (readJson(statePath('quota', file), Quota)?.seenAt ?? 0))
      replaceFile(writablePath('quota', file), JSON.stringify(quota), { fsync: false });
  } catch {
    // The next session waits for figures of its own.
  }
}
