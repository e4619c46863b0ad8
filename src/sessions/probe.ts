import os from 'node:os';
import { SECOND } from '../core/time/durations';
import { livenessOf } from '../platform/processes/processes';
import { waitFor } from '../platform/timers';
import { HostClient } from './client';
import { isOfThisMachine, type SessionRecord } from './record';

/** Only a host that is `dead` may be followed by another. */
export type Probe =
  | { host: 'alive'; client: HostClient }
  | { host: 'dead' }
  /** It is alive, and speaks another protocol. */
  | { host: 'foreign'; problem: string }
  | { host: 'unknown'; problem: string };

/** A host that is killed loses its socket first, and on a busy machine its process is listed for a while yet. */
const DYING_MS = 3 * SECOND;

/** Connects to a session's host if it has one. The socket decides first, since a list of processes can fail. */
export async function probeHost(record: SessionRecord, timeoutMs?: number): Promise<Probe> {
  if (!record.host) return { host: 'dead' };
  const client = await HostClient.connect(record.host, timeoutMs);
  if (client.ok) return { host: 'alive', client: client.value };
  // A host that has said its last has left the conversation, even if it is still posting to a webhook.
  const hasLeft = record.life !== 'running' || record.host.process === null;
  if (client.code === 'not-listening' && hasLeft) return { host: 'dead' };
  if (!isOfThisMachine(record))
    return { host: 'unknown', problem: `The session belongs to the machine ${record.machine}.` };
  if (client.code === 'other-protocol') return { host: 'foreign', problem: client.problem };
  if (client.code !== 'not-listening') return { host: 'unknown', problem: client.problem };
  // Where processes cannot be listed, a pid from before the last start of the machine is another's for certain.
  const isFromBeforeBoot = record.updatedAt < Date.now() - os.uptime() * SECOND;
  const identity = record.host.process;
  const isDead = async (): Promise<boolean> => {
    const liveness = await livenessOf(identity);
    return liveness === 'dead' || (liveness === 'unknown' && isFromBeforeBoot);
  };
  return (await waitFor(isDead, DYING_MS)) ? { host: 'dead' } : { host: 'unknown', problem: client.problem };
}

/** The same, for a caller that needs no connection. */
export async function hostOf(record: SessionRecord): Promise<Probe['host']> {
  const probe = await probeHost(record);
  if (probe.host === 'alive') probe.client.close();
  return probe.host;
}

export const hasNoHost = async (record: SessionRecord): Promise<boolean> => (await hostOf(record)) === 'dead';
