import { formatMinutes } from '../../core/time/durations';
import { entryAfter, notice, TimelineEntry } from '../../core/wording/notices';
import { Webhook } from '../../engine/notify/webhook';
import { Settings } from '../../engine/settings';
import { amendRecord } from '../../sessions/atRest';
import { hasNoHost, hostOf } from '../../sessions/probe';
import {
  barOnRevival,
  hasWork,
  isOfThisMachine,
  needsRevival,
  stillToPost,
  type SessionRecord,
} from '../../sessions/record';
import { managerOf, type Invocation } from '../invocation';
import { print, refuse, say } from '../output';
import { allSessions, labelOf, restartCommand } from './choose';

/** Brings back each session that has work pending, and says which it leaves alone. */
export async function reviveAll(invocation: Invocation): Promise<number> {
  const records = (await allSessions()).map(({ record }) => record);
  const pending = records.filter((record) => record.life !== 'finished' && hasWork(record));
  const revived = await Promise.all(pending.map((record) => revive(record, invocation)));
  const resting = records.filter((record) => !revived[pending.indexOf(record)]);
  await Promise.all(resting.map((record) => postWhatIsLeft(record, invocation)));
  if (revived.includes(true)) return 0;
  return refuse(pending.length > 0 ? 'No session was brought back.' : 'No session has work pending.');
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
    // At login no one reads our output, so the session's webhook is told too.
    await post(
      record,
      entryAfter(record.timeline, notice('needs-user', 'problem', client.problem), Date.now()),
      invocation,
    );
    return false;
  }
  client.value.close();
  print(`Brought back ${labelOf(record)}, in ${record.cwd}.`);
  return true;
}

async function reasonToLeave(record: SessionRecord): Promise<string | undefined> {
  const bar = barOnRevival(record, Date.now());
  if (bar?.type === 'other-machine') return `it belongs to another machine, ${record.machine}`;
  const host = await hostOf(record);
  if (host !== 'dead')
    return host === 'unknown' ? 'it may still be running, but does not answer' : 'it is running already';
  if (!needsRevival(record)) return `it was closed. ${byHand(record)}`;
  return bar && `its work is over a day late (${formatMinutes(bar.byMs)}). ${byHand(record)}`;
}

const byHand = (record: SessionRecord): string =>
  `${restartCommand(record, record.recovery.hold !== null)} goes on with it`;

/** A reboot may have come between the end of the work and the post that tells of it. */
async function postWhatIsLeft(record: SessionRecord, invocation: Invocation): Promise<void> {
  const left = stillToPost(record);
  if (left.length === 0 || !isOfThisMachine(record) || !(await hasNoHost(record))) return;
  let posted = 0;
  for (const entry of left) {
    if (await post(record, entry, invocation)) break;
    posted++;
  }
  await amendRecord(record, (stored) => ({ ...stored, unposted: left.slice(posted) })).catch(() => {});
}

/** Gives the reason if it fails. */
function post(record: SessionRecord, entry: TimelineEntry, { env }: Invocation): Promise<string | undefined> {
  const settings = new Settings(say);
  settings.follow(record, env);
  const webhook = new Webhook(settings, env, say);
  webhook.leave();
  return webhook.post(record, entry);
}
