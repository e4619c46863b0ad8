import { configDirOf } from '../claude/environment';
import { lastAnswers } from '../claude/files/answers';
import { findTranscript } from '../claude/files/conversations';
import { spentUntil } from '../core/recovery/status';
import type { Report, ReportedTask } from '../core/tasks/report';
import type { Task } from '../core/tasks/task';
import type { Listed } from './atRest';
import { changesBetween, treeStateOf } from './changes';
import { currentView } from './listing';
import type { SessionRecord } from './record';
import { readRecord } from './store';
import type { SessionView } from './view';

/** What a session has done with its queue, from its record, its transcripts and git. It starts no host. */
export async function reportOf(session: Listed): Promise<Report> {
  const view = await currentView(session);
  const stored = readRecord(session.record.id);
  const record = stored?.ok ? stored.value : session.record;
  const { id, name, cwd, recovery } = record;
  const now = Date.now();
  const answers = await answersOf(record);
  const tasks = await Promise.all(
    recovery.tasks.map((task) => reportedTask(task, record, answers.get(task.id) ?? null)),
  );
  // A limit is waited out only until its reset, however long the session then lies lost.
  const isLostWait = view.state === 'lost' && recovery.spent.current?.on === 'waitedMs';
  return {
    id,
    name,
    cwd,
    needs: needsOf(view, record),
    resumeAt: view.state === 'waiting' ? view.resumeAt : null,
    waitsFor: view.state === 'waiting' ? view.reason : null,
    ...spentUntil(recovery.spent, isLostWait ? Math.min(now, view.resetAt ?? now) : now),
    tasks,
  };
}

function needsOf(
  { state, why, reason, message, pending }: SessionView,
  { recovery: { phase }, failure }: SessionRecord,
): string[] {
  if (why === 'dialog') return ['Claude is waiting for you: it has asked something, such as a permission.'];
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
async function answersOf({ recovery, configDir }: SessionRecord): Promise<Map<string, string | null>> {
  const config = configDir ?? configDirOf({ HOME: process.env.HOME });
  const byFile = new Map<string, Task[]>();
  const files = new Map<string, string | undefined>();
  // The latest task of a conversation knows where its transcript has moved to.
  for (const task of recovery.tasks.toReversed()) {
    const { conversation } = task;
    if (!conversation) continue;
    const file = files.get(conversation.id) ?? findTranscript(config, conversation);
    files.set(conversation.id, file);
    if (file) byFile.set(file, [task, ...(byFile.get(file) ?? [])]);
  }
  const answers = new Map<string, string | null>();
  for (const [file, tasks] of byFile) {
    const spans = tasks.map(({ startedAt, endedAt }) => ({ from: startedAt ?? Infinity, to: endedAt ?? Infinity }));
    const found = await lastAnswers(file, spans);
    tasks.forEach((task, index) => answers.set(task.id, found[index] ?? null));
  }
  return answers;
}

async function reportedTask(task: Task, record: SessionRecord, answer: string | null): Promise<ReportedTask> {
  const { conversation, changes, baseline, startedAt } = task;
  const folder = conversation?.cwd ?? record.cwd;
  const soFar =
    baseline &&
    !changes &&
    startedAt !== null &&
    (await changesBetween(baseline, startedAt, await treeStateOf(folder, baseline)));
  return { ...task, answer, changes: soFar || changes };
}
