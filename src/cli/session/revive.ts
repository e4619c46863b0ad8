import { hasPendingWork } from '../../core/recovery/state';
import { formatMinutes } from '../../core/time/durations';
import { entryAfter, notice } from '../../core/wording/notices';
import { Webhook } from '../../engine/notify/webhook';
import { Settings } from '../../engine/settings';
import { hostOf } from '../../sessions/probe';
import { needsRevival, type SessionRecord } from '../../sessions/record';
import { barOnRevival, type RevivalBar } from '../../sessions/revival';
import { managerOf, type Invocation } from '../invocation';
import { EXIT, print, refuse, say } from '../output';
import { allSessions, labelOf, restartCommand } from './choose';

/** Brings back each session that has work pending, and says which it leaves alone. */
export async function reviveAll(invocation: Invocation): Promise<number> {
  const records = (await allSessions()).map(({ record }) => record);
  const pending = records.filter(
    ({ life, recovery, working }) => life !== 'finished' && hasPendingWork(recovery, working),
  );
  const revived = await Promise.all(pending.map((record) => revive(record, invocation)));
  if (revived.includes(true)) return 0;
  return refuse(pending.length > 0 ? 'No session was brought back.' : 'No session has work pending.', EXIT.failed);
}

async function revive(record: SessionRecord, invocation: Invocation): Promise<boolean> {
  const reason = await reasonToLeave(record);
  if (reason) {
    print(`Left ${labelOf(record)} alone: ${reason}.`);
    return false;
  }
  const client = await managerOf(invocation).open(record);
  if (!client.ok) {
    say(`${labelOf(record)} was not brought back. ${client.problem}`);
    await post(record, client.problem, invocation);
    return false;
  }
  client.value.close();
  print(`Brought back ${labelOf(record)}, in ${record.cwd}.`);
  return true;
}

async function reasonToLeave(record: SessionRecord): Promise<string | undefined> {
  const bar = barOnRevival(record, Date.now());
  if (bar?.type === 'other-machine') return wordsFor(bar, record);
  const host = await hostOf(record);
  if (host !== 'dead')
    return host === 'unknown' ? 'it may still be running, but does not answer' : 'it is running already';
  if (!needsRevival(record)) return `it was closed. ${byHand(record)}`;
  return bar && wordsFor(bar, record);
}

const byHand = (record: SessionRecord): string =>
  `${restartCommand(record, record.recovery.hold !== null)} goes on with it`;

function wordsFor(bar: RevivalBar, record: SessionRecord): string {
  switch (bar.type) {
    case 'other-machine':
      return `it belongs to another machine, ${record.machine}`;

    case 'late':
      return `its work is over a day late (${formatMinutes(bar.byMs)}). ${byHand(record)}`;
  }
}

/** At login no one reads our output, so the session's webhook is told too. */
async function post(record: SessionRecord, problem: string, { env }: Invocation): Promise<void> {
  const settings = new Settings(say);
  settings.follow(record, env);
  const webhook = new Webhook(settings, env, say);
  webhook.leave();
  await webhook.post(record, entryAfter(record.timeline, notice('needs-user', 'problem', problem), Date.now()));
}
