import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { messageOf, succeed } from '../core/result';
import { withLock } from '../platform/locks';
import { prepareSocket, removeSocket } from '../platform/stateFolder';
import { probeHost } from '../sessions/probe';
import { HostStart, type HostStarted } from '../sessions/protocol';
import { Endpoint, isOfThisMachine, needsRevival, SessionRecord } from '../sessions/record';
import { spawnHost } from '../sessions/spawnHost';
import { readRecord, writeRecord } from '../sessions/store';
import { checkPty } from './checkPty';
import { Display } from './display';
import { Host } from './host';

const MOST_FAILURES = 5;
/** A host that has run this long has not failed "in a row". */
const STABLE_AFTER_S = 600;

function newEndpoint({ id }: SessionRecord): Endpoint {
  return { socket: prepareSocket(`${id}-${randomBytes(3).toString('hex')}`), token: randomBytes(24).toString('hex') };
}

/** Others find a host by its record. If that cannot be written, as on a full disk, it listens where the record says. */
function findableEndpoint(stored: SessionRecord): Endpoint {
  try {
    writeRecord(stored);
    return newEndpoint(stored);
  } catch (error) {
    if (!stored.host) throw error;
    return { socket: stored.host.socket, token: stored.host.token };
  }
}

async function open(start: HostStart, display: Display, endpoint = newEndpoint(start.record)): Promise<HostStarted> {
  const host = new Host(start, endpoint, display);
  let leaving: Promise<unknown> | undefined;
  const leave = (how: () => Promise<unknown>): void => void (leaving ??= how().finally(() => process.exit(1)));
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => leave(() => host.abandon(signal)));
  process.on('uncaughtException', (error) => leave(() => handOn(host, start, error)));
  await host.open();
  return { endpoint };
}

/** There may be no window to bring the session back, so a host that has failed starts the next one itself. */
async function handOn(host: Host, start: HostStart, error: Error): Promise<void> {
  if (!(await host.abandon(error.stack ?? error.message)) || !needsRevival(host.record)) return;
  const hostFailures = process.uptime() < STABLE_AFTER_S ? (start.hostFailures ?? 0) + 1 : 1;
  if (hostFailures >= MOST_FAILURES)
    return host.giveUp(
      `Claude Auto has failed ${hostFailures} times in a row, and has closed the session. Its log says why.`,
    );
  const { record } = host;
  await spawnHost(__dirname, succeed({ ...start, record, how: 'revive', awaitTerminal: false, hostFailures }));
}

/** Two windows may both want the session back. Under the lock, the second finds the first one's host. */
async function reopen(start: HostStart, display: Display): Promise<HostStarted> {
  const stored = readRecord(start.record.id);
  if (stored?.ok === false) return { problem: stored.problem };
  if (!stored) return start.how === 'link' ? open(start, display) : { problem: 'the session has ended.' };
  const { host } = stored.value;
  const probe = await probeHost(stored.value);
  if (probe.host === 'alive') probe.client.close();
  if (probe.host === 'alive' && host) return { endpoint: host };
  if ('problem' in probe && isOfThisMachine(stored.value)) return { problem: probe.problem };
  if (host) removeSocket(host.socket);
  const {
    mode,
    working,
    overrides,
    launch: { program, account, folder },
  } = start.record;
  const launch = { ...stored.value.launch, program, account, ...(folder === null && { folder }) };
  const ofLink = start.how === 'link' && { mode, working };
  return open(
    { ...start, record: { ...stored.value, launch, overrides, ...ofLink } },
    display,
    findableEndpoint(stored.value),
  );
}

async function main(): Promise<void> {
  // The editor needs a moment to learn the environment, so what takes time is made meanwhile.
  const display = new Display();
  // With no message and no channel there is nothing left to wait for, and the process ends.
  const [message] = await once(process, 'message');
  let reply: HostStarted;
  try {
    const start = HostStart.parse(message);
    reply = await (start.how === 'new'
      ? open(start, display)
      : withLock(start.record.id, () => reopen(start, display)));
  } catch (error) {
    reply = { problem: messageOf(error) };
  }
  // The window that started us may be gone already.
  process.send?.(reply, undefined, {}, () => 'problem' in reply && process.exit(1));
}

if (process.argv[2] === '--check-pty') checkPty();
else void main();
