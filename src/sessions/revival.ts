import { reservedUntil } from '../core/recovery/schedule';
import { stopOf, waitOf } from '../core/recovery/state';
import { DAY } from '../core/time/durations';
import { isOfThisMachine, policyOf, type SessionRecord } from './record';

/** Why a session with work pending is brought back only if the user asks for that very session. */
export type RevivalBar = { type: 'other-machine' } | { type: 'late'; byMs: number };

export function barOnRevival(record: SessionRecord, now: number): RevivalBar | undefined {
  if (!isOfThisMachine(record)) return { type: 'other-machine' };

  const { phase, queueStart, waived } = record.recovery;
  const reserveEnd = waived.includes('reserve') ? undefined : reservedUntil(record.quota, policyOf(record));
  const times = [record.updatedAt, stopOf(phase)?.resetAt, waitOf(phase)?.chosen?.at, queueStart, reserveEnd];
  const byMs = now - Math.max(...times.map((time) => time ?? 0));
  return byMs > DAY ? { type: 'late', byMs } : undefined;
}
