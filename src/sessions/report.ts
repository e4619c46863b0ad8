import { spentUntil } from '../core/recovery/status';
import { numberOf } from '../core/recovery/tasks';
import { fail, messageOf, succeed, type Result } from '../core/result';
import { caveatsOn, type Report, type ReportedTask } from '../core/tasks/report';
import { hasEnded, type Range, type Task } from '../core/tasks/task';
import { REASONS } from '../core/wording/reasons';
import { isOnBranch, repositoryOf } from '../platform/git/git';
import type { Listed } from './atRest';
import { changesBetween, changesOfRanges, treeStateOf } from './changes';
import { answersOf, lastPromptOf, messagesOfConversation } from './conversations';
import { currentView } from './listing';
import type { SessionRecord } from './record';
import { latestRecord } from './store';
import type { SessionView } from './view';

/** What a session has done with its queue, from its record, its transcripts and git. It starts no host. */
export async function reportOf(session: Listed): Promise<Report> {
  const view = await currentView(session);
  const record = latestRecord(session.record);
  const { id, name, cwd, night, recovery } = record;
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
    night,
    needs: await needsOf(view, record),
    resumeAt: view.state === 'waiting' ? view.resumeAt : null,
    waitsFor: view.state === 'waiting' || view.state === 'working' || isPlanned(view) ? view.reason : null,
    ...spentUntil(recovery.spent, isLostWait ? Math.min(now, view.resetAt ?? now) : now),
    tasks,
    lastPrompt: tasks.length === 0 ? await lastPromptOf(record, view, now) : null,
  };
}

/** A stop that the user has planned is information. */
const isPlanned = ({ why }: Pick<SessionView, 'why'>): boolean => why === 'stop-at' || why === 'ready-by';

async function needsOf(
  { state, why, reason, message, pending }: SessionView,
  record: SessionRecord,
): Promise<string[]> {
  const {
    recovery: { phase },
    failure,
  } = record;
  if (why === 'dialog') return [await dialogOf(record, message)];
  if (isPlanned({ why })) return [];
  // The reason of a closed session is a whole sentence.
  if (why && REASONS[why].remedy === 'resume')
    return [state === 'closed' ? `${reason} Resume it to go on.` : `Nothing goes on until you resume: ${reason}.`];
  if (state === 'needs-user') return [`Claude is waiting for you: ${reason}.`, ...(message ? [message] : [])];
  if (state === 'held') return [`Nothing goes on until you say so: ${reason}.`];
  if (state === 'lost')
    return ['Claude was stopped by a crash or a reboot, with work left. Open the session to go on.'];
  if (state === 'unreachable') return [reason ?? 'The session does not answer.'];
  if (state !== 'closed' && state !== 'finished') return [];
  if (failure) return [failure];
  if (phase.name === 'needs-user') return [`Claude has stopped: ${phase.reason}.`];
  return pending ? ['The session was closed with work left. Open it to go on.'] : [];
}

/** Which task asks what. A call that waits for its permission is the last thing in the conversation. */
async function dialogOf(record: SessionRecord, message: string | null): Promise<string> {
  if (!record.conversation)
    return 'Claude is waiting for you at its start, where it may ask whether you trust the folder.';
  const task = record.recovery.tasks.find(({ outcome }) => outcome === 'running');
  const last = (await messagesOfConversation(record, record.conversation)).at(-1);
  const what = last?.type === 'tool' ? last.text : message;
  const who = task ? `Task ${numberOf(record.recovery, task)}, "${task.title}",` : 'Claude';
  return `${who} is waiting for your answer to a dialog${what ? `, about ${what}` : '.'}`;
}

async function reportedTask(task: Task, record: SessionRecord, answer: string | null): Promise<ReportedTask> {
  const { conversation, changes, baseline, startedAt } = task;
  const folder = conversation?.cwd ?? record.cwd;
  const soFar =
    baseline &&
    !changes &&
    startedAt !== null &&
    (await changesBetween(baseline, startedAt, await treeStateOf(folder, baseline)));
  const ranges = await rangesOf(task, record);
  // The stored changes are those of its last run alone.
  const hasEarlierRun = ranges.length > (changes?.commits ? 1 : 0);
  const ofAllRuns =
    record.night && changes && hasEarlierRun && (await changesOfRanges(record.night.root, ranges).catch(() => null));
  return { ...task, number: numberOf(record.recovery, task), answer, changes: soFar || ofAllRuns || changes, ranges };
}

/** The commits that hold a task's work now. An earlier run of it may have been set aside. */
async function rangesOf({ ranges, aside }: Task, { night }: SessionRecord): Promise<Range[]> {
  if (!night) return ranges;
  const isKept = await Promise.all(ranges.map(({ to }) => isOnBranch(night.root, to, night.branch).catch(() => true)));
  return ranges.filter((_, index) => isKept[index] || (aside !== null && index === ranges.length - 1));
}

/** A task's diff, as `read` gives it for each range of commits, and what is to be said with it. A problem is a clause. */
export async function diffOf<Part>(
  record: SessionRecord,
  task: Task,
  read: (root: string, from: string | null, to: string) => Promise<Part>,
): Promise<Result<{ parts: Part[]; notes: string[] }>> {
  const { outcome, conversation, changes, aside } = task;
  const root = record.night?.root ?? repositoryOf(conversation?.cwd ?? record.cwd) ?? repositoryOf(record.cwd);
  if (!root) return fail('it did not run in a git repository');
  const ranges = await rangesOf(task, record);
  if (ranges.length === 0 && !hasEnded(task)) return fail(`it is still ${outcome}`);
  const notes = [
    ...(ranges.length > 0 ? [] : [changes?.files === 0 ? 'The task changed nothing.' : 'The task made no commit.']),
    ...(changes ? caveatsOn(changes) : []),
    ...(aside ? [`The work of its last run is set aside, on the branch ${aside}.`] : []),
  ];
  try {
    return succeed({ parts: await Promise.all(ranges.map(({ from, to }) => read(root, from, to))), notes });
  } catch (error) {
    return fail(messageOf(error));
  }
}
