import { configDirOf } from '../claude/environment';
import { lastAnswers } from '../claude/files/answers';
import { findTranscript } from '../claude/files/conversations';
import { spentUntil } from '../core/recovery/spent';
import type { QueuedPrompt, Task } from '../core/recovery/state';
import { AT_DIALOG } from '../core/recovery/status';
import type { Report, ReportedTask } from '../core/tasks/report';
import { SECOND } from '../core/time/durations';
import { wordingOf } from '../core/wording/notices';
import { changesBetween, treeStateOf } from './changes';
import { snapshotOf, type Listed, type Snapshot } from './listing';
import type { SessionRecord } from './record';
import { readRecord } from './store';

/** What a session has done with its queue, from its record, its transcripts and git. It starts no host. */
export async function reportOf(session: Listed): Promise<Report> {
  const snapshot = await snapshotOf(session);
  const stored = readRecord(session.record.id);
  const record = stored?.ok ? stored.value : session.record;
  const { id, name, cwd, recovery } = record;
  const now = Date.now();
  const answers = await answersOf(record);
  const begun = await Promise.all(recovery.tasks.map((task) => begunTask(task, record, answers.get(task.id) ?? null)));
  // A limit is waited out only until its reset, however long the session then lies lost.
  const isLostWait = snapshot.state === 'lost' && recovery.spent.current?.on === 'waitedMs';
  return {
    id,
    name,
    cwd,
    needs: needsOf(snapshot, record),
    resumeAt: snapshot.state === 'waiting' ? snapshot.resumeAt : null,
    waitsFor: snapshot.state === 'waiting' ? snapshot.reason : null,
    ...spentUntil(recovery.spent, isLostWait ? Math.min(now, snapshot.resetAt ?? now) : now),
    tasks: [...begun, ...recovery.queue.map(queuedTask)],
  };
}

function needsOf(
  { state, reason, message, pending }: Snapshot,
  { recovery: { phase }, failure }: SessionRecord,
): string[] {
  if (reason === AT_DIALOG) return ['Claude is waiting for you: it has asked something, such as a permission.'];
  if (state === 'needs-user') return [`Claude is waiting for you: ${reason}.`, ...(message ? [message] : [])];
  if (state === 'held') return [`Nothing goes on until you say so: ${reason}.`];
  if (state === 'lost')
    return ['Claude was stopped by a crash or a reboot, with work left. Open the session to go on.'];
  if (state === 'unreachable') return [reason ?? 'The session does not answer.'];
  if (state !== 'closed' && state !== 'finished') return [];
  if (failure) return [failure];
  if (phase.name === 'needs-user') return [`Claude has stopped and needs you: ${phase.reason}.`];
  return pending ? ['The session was closed with work left. Open it to go on.'] : [];
}

/** By the task's id. Tasks that share a conversation are told apart by their times. */
async function answersOf({ recovery, taskNotes, configDir }: SessionRecord): Promise<Map<string, string | null>> {
  const config = configDir ?? configDirOf({ HOME: process.env.HOME });
  const byFile = new Map<string, Task[]>();
  const files = new Map<string, string | undefined>();
  // The latest task of a conversation knows where its transcript has moved to.
  for (const task of recovery.tasks.toReversed()) {
    const conversation = taskNotes[task.id]?.conversation;
    if (!conversation) continue;
    const file = files.get(conversation.id) ?? findTranscript(config, conversation);
    files.set(conversation.id, file);
    if (file) byFile.set(file, [task, ...(byFile.get(file) ?? [])]);
  }
  const answers = new Map<string, string | null>();
  for (const [file, tasks] of byFile) {
    const spans = tasks.map(({ startedAt, endedAt }) => ({ from: startedAt, to: endedAt ?? Infinity }));
    const found = await lastAnswers(file, spans);
    tasks.forEach((task, index) => answers.set(task.id, found[index] ?? null));
  }
  return answers;
}

async function begunTask(task: Task, record: SessionRecord, answer: string | null): Promise<ReportedTask> {
  const { conversation = null, changes = null, baseline = null } = record.taskNotes[task.id] ?? {};
  const folder = conversation?.cwd ?? record.cwd;
  const soFar =
    baseline && !changes && (await changesBetween(baseline, task.startedAt, await treeStateOf(folder, baseline)));
  return { ...task, conversation, answer, cause: causeOf(task, record), changes: soFar || changes };
}

/** What the user was told as the task stopped. */
function causeOf({ outcome, endedAt }: Task, { timeline }: SessionRecord): string | null {
  if (outcome !== 'stopped' || endedAt === null) return null;
  const told = timeline.find(
    ({ at, type, level }) =>
      at >= endedAt && at < endedAt + 5 * SECOND && (level === 'problem' || type === 'cancelled' || type === 'paused'),
  );
  return told ? wordingOf(told, Date.now()) : null;
}

function queuedTask({ id, text }: QueuedPrompt): ReportedTask {
  const unknown = { startedAt: null, endedAt: null, conversation: null, answer: null, cause: null, changes: null };
  return { id, text, outcome: 'queued', ...unknown };
}
