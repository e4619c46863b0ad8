// The morning's verbs: the report, a task's diff, and a retry.
import { fail, succeed, type Result } from '../../core/result';
import { reportAsText, type Report, type ReportedTask } from '../../core/tasks/report';
import { latestBatch, Task } from '../../core/tasks/task';
import { asPlainText, counted } from '../../core/text';
import { patchBetween } from '../../platform/git/git';
import type { Listed } from '../../sessions/atRest';
import { MODES } from '../../sessions/modes';
import { diffOf, reportOf } from '../../sessions/report';
import { EXIT, isoOf, print, printJson, refuse, say } from '../output';
import type { Arguments } from './arguments';
import { isOutside, labelOf } from './choose';

export async function reportCommand(session: Listed, { switches }: Arguments): Promise<number> {
  const report = await reportOf(session);
  if (switches.has('--json')) {
    printJson(jsonOf(report));
    return 0;
  }
  process.stdout.write(reportAsText(report, { now: Date.now(), all: switches.has('--all') }));
  if (report.needs.length > 0 && !isOutside(session) && MODES[session.record.mode].hasTerminal)
    print(`\n"claude-auto session attach ${report.id}" shows the session.`);
  return 0;
}

export function jsonOf({ id, name, night, waitedMs, blockedMs, tasks, lastPrompt }: Report): unknown {
  const ofTask = ({
    batch,
    number,
    title,
    text,
    outcome,
    check,
    problems,
    startedAt,
    endedAt,
    conversation,
    answer,
    changes,
  }: ReportedTask): unknown => ({
    batch,
    number,
    title,
    text,
    outcome,
    check,
    problems: problems.map(({ type, detail }) => ({ type, detail })),
    startedAt: isoOf(startedAt),
    endedAt: isoOf(endedAt),
    conversationId: conversation?.id ?? null,
    answer,
    changes: changes && { commits: changes.commits, files: changes.files },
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
  if (!task.ok) return refuse(task.problem, EXIT.failed);
  const diff = await diffOf(session.record, task.value, patchBetween);
  if (!diff.ok) return refuse(`Task ${number} has no diff: ${diff.problem}.`, EXIT.failed);
  const { parts, notes } = diff.value;
  for (const patch of parts) process.stdout.write(process.stdout.isTTY ? asPlainText(patch.toString()) : patch);
  for (const note of notes) say(note);
  return 0;
}
