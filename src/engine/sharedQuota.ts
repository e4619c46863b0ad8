import { createHash } from 'node:crypto';
import type { Observation } from '../core/observation';
import { currentQuota, Quota } from '../core/quota';
import { readJson, replaceFile } from '../platform/files';
import { statePath, writablePath } from '../platform/stateFolder';
import type { SessionRecord } from '../sessions/record';
import type { Journal } from './journal';

// Claude Code has no figures before its first answer, so a session starts from those of the last one on its account.

type Account = Pick<SessionRecord, 'configDir' | 'providerVariables'>;

const nameOf = ({ configDir, providerVariables }: Account): string =>
  `${createHash('sha256')
    .update(JSON.stringify([configDir, providerVariables]))
    .digest('hex')
    .slice(0, 16)}.json`;

/** A token in a variable may be anyone's, so such sessions share nothing. */
const isKnown = ({ providerVariables }: Account): boolean =>
  providerVariables?.every((name) => name.endsWith('BASE_URL')) ?? false;

export function readSharedQuota(account: Account): Quota | null {
  return (isKnown(account) && readJson(statePath('quota', nameOf(account)), Quota)) || null;
}

export function shareQuota(account: Account, quota: Quota): void {
  try {
    if (isKnown(account)) replaceFile(writablePath('quota', nameOf(account)), JSON.stringify(quota), { fsync: false });
  } catch {
    // The next session waits for figures of its own.
  }
}

/** The newest figures for the session's account, from this `claude`, an earlier one, or another session. It stores them. */
export function latestQuota(seen: Observation, journal: Journal): Quota | null {
  const { record } = journal;
  const isNews = (quota: Quota | null): quota is Quota => quota !== null && quota.seenAt > (record.quota?.seenAt ?? 0);
  if (isNews(seen.quota)) shareQuota(record, seen.quota);
  // A session that cannot see its quota could not tell when such figures are out of date.
  const quota = [seen.quota, seen.linked ? readSharedQuota(record) : null].find(isNews);
  if (quota) journal.update({ quota });
  return currentQuota(journal.record.quota, Date.now());
}
