// The morning's verbs: the report, a task's diff, and a retry.
import { fail, succeed, type Result } from '../../core/result';
import { reportAsText, type Report, type ReportedTask } from '../../core/tasks/report';
import { latestBatch, Task } from '../../core/tasks/task';
import { asPlainText, counted } from '../../core/text';
import { patchBetween } from '../../platform/git/git';
import type { Listed } from '../../sessions/atRest';
import { currentView } from '../../sessions/listing';
import { MODES } from '../../sessions/modes';
import { diffOf, reportOf } from '../../sessions/report';
import { SessionView } from '../../sessions/view';
import type { Invocation } from '../invocation';
import { isoOf, print, printJson, refuse, say } from '../output';
import type { Arguments } from './arguments';
import { isOutside, labelOf } from './choose';
import { whyQueueWaits } from './queueAdvice';
import { send } from './steer';

export async function reportCommand(session: Listed, { switches }: Arguments): Promise<number> {
  const report = await reportOf(session);
  if (switches.has('--json')) {
    printJson(jsonOf(report));
    return 0;
  }
  const height = process.stdout.rows || undefined;
  process.stdout.write(reportAsText(report, { now: Date.now(), all: switches.has('--all'), height }));
  if (report.needs.length > 0 && !isOutside(session) && MODES[session.record.mode].hasTerminal)
    print(`\n"claude-auto session attach ${report.id}" shows the session.`);
  return 0;
}

export function jsonOf({ id, name, night, waitedMs, blockedMs, tasks, lastPrompt }: Report): unknown {
  const ofTask = (task: ReportedTask): unknown => ({
    batch: task.batch,
    number: task.number,
    title: task.title,
    text: task.text,
    outcome: task.outcome,
    check: task.check,
    problems: task.problems.map(({ type, detail }) => ({ type, detail })),
    startedAt: isoOf(task.startedAt),
    endedAt: isoOf(task.endedAt),
    conversationId: task.conversation?.id ?? null,
    answer: task.answer,
    changes: task.changes && { commits: task.changes.commits, files: task.changes.files },
  });
  const branch = night?.branch ?? null;
  return {
    id,
    name,
    branch,
    waitedMs,
    blockedMs,
    tasks: tasks.map(ofTask),
    lastPrompt: lastPrompt && ofTask(lastPrompt),
  };
}

function taskNumbered({ record }: Listed, number: number): Result<Task> {
  const batch = latestBatch(record.recovery.tasks);
  const task = batch[number - 1];
  if (task) return succeed(task);
  return fail(`${labelOf(record)} has no task ${number}: its latest batch has ${counted(batch.length, 'task')}.`);
}

/** Standard output has the patch alone, and byte for byte unless it is a terminal. */
export async function diffCommand(session: Listed, number: number): Promise<number> {
  const task = taskNumbered(session, number);
  if (!task.ok) return refuse(task.problem);
  const diff = await diffOf(session.record, task.value, patchBetween);
  if (!diff.ok) return refuse(`Task ${number} has no diff: ${diff.problem}.`);
  const { parts, notes } = diff.value;
  for (const patch of parts) process.stdout.write(process.stdout.isTTY ? asPlainText(patch.toString()) : patch);
  for (const note of notes) say(note);
  return 0;
}

export async function retryCommand(
  session: Listed,
  number: number,
  text: string | undefined,
  invocation: Invocation,
): Promise<number> {
  const task = taskNumbered(session, number);
  if (!task.ok) return refuse(task.problem);
  const { id: taskId, title } = task.value;
  const which = `Task ${number} of ${labelOf(session.record)}`;
  const done = await send(session, { type: 'retry', taskId, text }, invocation, { undone: `${which} was not retried` });
  if (!done.ok) return refuse(done.problem);
  print(`${which}, "${title}", ${text === undefined ? 'runs again' : 'goes on in its conversation'}.`);
  const why = whyQueueWaits(done.value);
  if (why) print(why);
  return 0;
}

export async function skipCommand(session: Listed, invocation: Invocation): Promise<number> {
  const before = await currentView(session);
  const done = await send(session, { type: 'skip' }, invocation, { before });
  if (!done.ok) return refuse(done.problem);
  const isSkipped = ({ problems }: SessionView['tasks'][number]): boolean => problems.includes('skipped');
  const task = done.value.tasks.find(
    (each) => isSkipped(each) && !before.tasks.some((old) => old.id === each.id && isSkipped(old)),
  );
  print(`Skipped ${task ? `"${task.title}"` : 'the task in hand'} in ${labelOf(session.record)}.`);
  return 0;
}
