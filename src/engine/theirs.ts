// What a session's record keeps of the user's own `claude`, so that one of ours can take its place.
import { secretsApart } from '../claude/account';
import { configDirOf } from '../claude/environment';
import { readJob } from '../claude/files/jobs';
import { Launch } from '../claude/launch';
import { followingTheirs, launchAfter } from '../claude/takeover';
import { queueOf } from '../core/tasks/task';
import { notice } from '../core/wording/notices';
import type { Environment } from '../platform/environment';
import { commandLineOf } from '../platform/processes/commandLineOf';
import { removeLink } from '../sessions/link/files';
import { LinkState } from '../sessions/link/messages';
import { openConversationOf, SessionRecord } from '../sessions/record';
import type { Parts } from './claudes';
import { Journal } from './journal';
import type { Found } from './whereabouts';

/** Reads, while the user's `claude` runs, what one of ours would need to take its place. */
export async function launchLike(
  record: SessionRecord,
  { holder, report, job }: Found,
  env: Environment,
): Promise<Launch> {
  const { launch, outside, cwd } = record;
  const running = holder ? await commandLineOf(holder.pid) : undefined;
  const flags = job ? readJob(configDirOf(env), job)?.respawnFlags : undefined;
  const isSameProcess = !holder || holder.pid === outside?.pid;
  // A process that is exiting has no command line any more, and its flags are still those that were read.
  if (holder && isSameProcess && !job && !running) return launch;
  const known = isSameProcess && launch.doubt?.type === 'account' ? launch.doubt.names : [];
  const adopted = launchAfter(launch, {
    command: job ? flags && { program: running?.program ?? '', args: flags, exact: true } : running,
    folder: (report?.conversation ?? openConversationOf(record))?.cwd ?? cwd,
    secretsApart: report?.secretVariables ? secretsApart(env, report.secretVariables) : known,
  });
  return isSameProcess && launch.doubt?.type === 'forked'
    ? { ...adopted, doubt: adopted.doubt ?? launch.doubt }
    : adopted;
}

export function noteTheirs(
  journal: Journal,
  launch: Launch,
  { holder, report, job }: Found & { holder: NonNullable<Found['holder']> },
  isBehind: boolean,
): void {
  const { outside: before } = journal.record;
  const place = report?.place ?? (before?.pid === holder.pid ? before.place : 'terminal');
  const outside = { link: holder.link, pid: holder.pid, place, job: job ?? null, isBehind };
  journal.update({ mode: 'outside', launch, outside });
  if (report) followChoices(journal, report);
}

export function followChoices(journal: Journal, { conversation, permissionMode, model }: LinkState): void {
  journal.updateLaunch(followingTheirs(journal.record.launch, { folder: conversation.cwd, permissionMode, model }));
}

export function followMove(journal: Journal, { movedTo, report }: Found): void {
  const { outside, recovery } = journal.record;
  if (outside?.link) removeLink(outside.link);
  journal.update({
    ...(movedTo && { conversation: movedTo, opened: movedTo }),
    outside: outside && { ...outside, link: null },
  });
  const text = `The conversation has moved to the background${report ? ', and is followed there' : ''}.`;
  const held = `${text} Its queue is paused, and Resume Now goes on with it.`;
  const isHeld = recovery.queueBlock !== null && queueOf(recovery).length > 0;
  journal.notify(isHeld ? notice('needs-user', 'problem', held) : notice('revived', 'quiet', text));
}

export async function forgetTheirs({ journal, env }: Parts, found: Found): Promise<void> {
  const { outside, launch } = journal.record;
  if (!outside) return;
  // A background session's flags outlive its process.
  if (outside.job && launch.doubt?.type === 'unread') {
    const adopted = await launchLike(journal.record, { ...found, job: outside.job }, env);
    journal.updateLaunch(followingTheirs(adopted, launch));
  }
  if (outside.link) removeLink(outside.link);
  journal.update({ outside: { ...outside, link: null, pid: null, isBehind: false } });
}
