import { asPlainText, counted, oneLine } from '../text';
import { formatDuration } from '../time/durations';
import { formatTime } from '../wording/notices';
import { hasEnded, type Changes, type Problem, type Range, type Task } from './task';
import { gravestOf, standingOf, verdictOf, wordFor, type Standing } from './verdict';

/** Of its `ranges`, those are left that hold its work now. */
export interface ReportedTask extends Task {
  /** Counts from 1 in its batch. */
  number: number;
  /** Claude's last words in this task. */
  answer: string | null;
}

/** What a session has done with its queue. */
export interface Report {
  id: string;
  name: string;
  cwd: string;
  night: { branch: string; worktree: string } | null;
  /** What the session waits for the user to do, as sentences. */
  needs: string[];
  /** When work goes on by itself, if it is waiting to. */
  resumeAt: number | null;
  /** Why it waits, as a clause. */
  waitsFor: string | null;
  waitedMs: number;
  blockedMs: number;
  tasks: ReportedTask[];
  /** Where nothing was ever queued: the last prompt that the user sent, and the stops that it has met, as sentences. */
  lastPrompt: (ReportedTask & { stops: string[] }) | null;
}

export interface PageOptions {
  now: number;
  locale?: string;
  /** Earlier batches too. */
  all?: boolean;
}

/** The report in words. Its text may come from Claude or a repository, so each form of it must keep it text. */
export interface Page {
  needs: string[];
  isAllWell: boolean;
  /** The latest first. There is always one. */
  batches: Batch[];
  branch: string | null;
  facts: string[];
  /** How to take a night's work. */
  steps: Remark[];
}

export interface Batch {
  verdict: string;
  rows: TaskRow[];
}

/** A sentence, and the output, rule or command that it ends in. */
export interface Remark {
  text: string;
  code?: string;
}

export interface TaskRow {
  task: ReportedTask;
  standing: Standing;
  word: string;
  /** The rest of its one line. */
  note: string;
  /** Its times, its check and its changes. */
  summary: string;
  problems: Remark[];
  answer: string | null;
  changes: string[];
}

export function pageOf(report: Report, options: PageOptions): Page {
  const { id, name, cwd, night, needs, tasks, lastPrompt, resumeAt, waitsFor, waitedMs, blockedMs } = report;
  const numbers = [...new Set(tasks.map(({ batch }) => batch))].sort((a, b) => b - a);
  const batches = numbers.slice(0, options.all ? undefined : 1).map((number) => {
    const batch = tasks.filter((task) => task.batch === number);
    return { verdict: verdictOf(batch), rows: batch.map((task) => rowOf(task, report, options)) };
  });
  if (lastPrompt) {
    const row = rowOf(lastPrompt, report, options);
    const problems = [...lastPrompt.stops.map((text) => ({ text })), ...row.problems];
    batches.push({ verdict: `The last prompt: ${row.word}`, rows: [{ ...row, problems }] });
  }
  const latest = batches[0] ?? { verdict: 'No task has been queued', rows: [] };
  const span = (ms: number): string => (ms === 0 ? 'none' : formatDuration(ms));
  const because = waitsFor ? `: ${waitsFor}` : '';
  return {
    needs,
    isAllWell: needs.length === 0 && latest.rows.every(({ standing }) => standing !== 'needs-you'),
    batches: [latest, ...batches.slice(1)],
    branch: night?.branch ?? null,
    facts: [
      ...(resumeAt === null ? [] : [`Work goes on at ${formatTime(resumeAt, options.now, options.locale)}${because}`]),
      ...(resumeAt === null && waitsFor ? [`Nothing is sent for now${because}`] : []),
      `Time waited out on limits: ${span(waitedMs)}`,
      `Time blocked on you: ${span(blockedMs)}`,
      `Session ${name} [${id}], in ${cwd}`,
    ],
    steps: night ? stepsOf(night.branch, tasks, latest.rows) : [],
  };
}

/** What needs the user comes first. */
export const byUrgency = (rows: readonly TaskRow[]): TaskRow[] =>
  rows.toSorted((a, b) => Number(b.standing === 'needs-you') - Number(a.standing === 'needs-you'));

/** Its commits on the night's branch. */
const takenOf = ({ aside, ranges }: Task): Range[] => (aside === null ? ranges : ranges.slice(0, -1));

/** The command that undoes a task of a night, once the branch is merged. */
const revertOf = (task: Task): string =>
  takenOf(task)
    .toReversed()
    .map(({ from, to }) => `git revert --no-edit ${from?.slice(0, 10)}..${to.slice(0, 10)}`)
    .join(' && ');

function stepsOf(branch: string, tasks: readonly Task[], rows: readonly TaskRow[]): Remark[] {
  if (tasks.flatMap(takenOf).length === 0) return [{ text: `No task has left work on ${branch}.` }];
  const reverts = rows.flatMap(({ task }) => {
    const code = revertOf(task);
    return code ? [{ text: `Then, to leave out task ${task.number}:`, code }] : [];
  });
  return [{ text: 'To take the work:', code: `git merge ${branch}` }, ...reverts];
}

/** The page is for a first look, and the conversation has the rest. */
const LONGEST_ANSWER = 2000;
const LINES_OF_OUTPUT = 15;

function rowOf(task: ReportedTask, report: Report, options: PageOptions): TaskRow {
  const { answer, changes, outcome, check, aside, problems } = task;
  const gravest = problems.findLast(({ type }) => type === gravestOf(task));
  const isOver = hasEnded(task);
  const isUnchecked = outcome === 'finished' && check === null && task !== report.lastPrompt;
  const changed = changes && (changes.commits + changes.files > 0 ? sizeOf(changes) : isOver && 'changed nothing');
  const notes = gravest
    ? [gistOf(gravest, task), problems.length > 1 && `${counted(problems.length - 1, 'more problem')}`]
    : [isUnchecked && 'not checked', changed];
  const checked =
    check === 'passed' ? `${oneLine(task.checkCommand ?? 'the check', 60)} passed` : isUnchecked && 'not checked';
  const cut = answer && answer.length > LONGEST_ANSWER && `${answer.slice(0, LONGEST_ANSWER).replace(/\p{Cs}$/u, '')}…`;
  return {
    task,
    standing: standingOf(task),
    word: wordFor(task),
    note: [...notes, aside && isOver && 'set aside'].filter(Boolean).join('; '),
    summary: [timesOf(task, options), checked, changed].filter(Boolean).join(' · '),
    problems: [
      ...problems.map((problem) => remarkOn(problem, task, report.night?.worktree ?? report.cwd)),
      ...(aside
        ? [{ text: `${isOver ? 'Its work' : 'The work of its last run'} is set aside, on the branch`, code: aside }]
        : []),
    ],
    answer: cut || answer,
    changes: changes ? listOf(changes) : [],
  };
}

/** A problem in a few words. */
function gistOf({ type, detail }: Problem, { checkCommand }: Task): string {
  if (type === 'asked') return `"${oneLine(detail, 120)}"`;
  if (type !== 'check-failed') return oneLine(detail, 120);
  const lines = detail.split('\n').filter((line) => line.trim() !== '');
  // Most test runners count their failures near the end.
  const count = lines.findLast((line) => /\b[1-9]\d{0,5} (?:tests? )?(?:fail|error)|\bfail\w*:? [1-9]/i.test(line));
  return `${oneLine(checkCommand ?? 'the check', 40)}: ${oneLine(count ?? lines.at(-1) ?? 'no output', 80)}`;
}

function remarkOn({ type, detail }: Problem, { outcome, checkCommand }: Task, folder: string): Remark {
  switch (type) {
    case 'check-failed': {
      const before = outcome === 'finished' ? ', as it did before this task' : '';
      const code = detail.split('\n').slice(-LINES_OF_OUTPUT).join('\n');
      return { text: `The check fails${before}: ${checkCommand}`, code };
    }
    case 'refused':
      return {
        text: `Claude was refused ${detail}. Unless a deny rule forbids it, this in permissions.allow lets it:`,
        code: rulesFor(detail, folder)
          .map((rule) => JSON.stringify(rule))
          .join(', '),
      };
    case 'asked':
      return { text: `Claude asks: ${detail}` };
    case 'halted':
      return { text: `A hook ended the turn: ${detail}` };
    case 'left-running':
      return { text: 'It left this running in the background:', code: detail };
    default:
      return { text: detail.replace(/^\p{Ll}/u, (first) => first.toUpperCase()).replace(/(?<=\w)$/, '.') };
  }
}

/** Claude Code's permission rules for a call that is given as "Tool: input". A path in `folder` holds in any checkout. */
export function rulesFor(call: string, folder: string): string[] {
  const [, tool = call, input] = /^([\w-]+): (.+)$/s.exec(call) ?? [];
  if (input === undefined) return [tool];
  if (tool === 'Bash' || tool === 'PowerShell') {
    // Each part of a compound command needs its own rule.
    const parts = input.match(/(?:"[^"]*"|'[^']*'|\\.|[<>]&|[^;&|\n])+/gs) ?? [];
    return [...new Set(parts.map((part) => part.trim()).filter(Boolean))].map((part) => `${tool}(${part})`);
  }
  if (tool === 'WebFetch') return [`WebFetch(domain:${/^\w+:\/\/(?:[^/@]*@)?([^/:?#]+)/.exec(input)?.[1] ?? input})`];
  if (!/^(?:Read|Edit|Write|NotebookEdit)$/.test(tool)) return [tool];
  const [file, top] = [input, `${folder}/`].map((each) =>
    each.replaceAll('\\', '/').replace(/^([a-z]):/i, (_, drive: string) => `/${drive.toLowerCase()}`),
  ) as [string, string];
  const pattern = file.startsWith(top) ? `/${file.slice(top.length)}` : file.startsWith('/') ? `/${file}` : file;
  return [`${tool === 'Read' ? 'Read' : 'Edit'}(${pattern})`];
}

function timesOf({ startedAt, endedAt }: Task, { now, locale }: PageOptions): string {
  if (startedAt === null) return '';
  const start = formatTime(startedAt, now, locale);
  if (endedAt === null) return `Since ${start}`;
  return `${start} to ${formatTime(endedAt, now, locale)} (${formatDuration(endedAt - startedAt)})`;
}

const sizeOf = ({ commits, files }: Changes): string =>
  [commits > 0 && counted(commits, 'commit'), counted(files, 'changed file')].filter(Boolean).join(', ');

const someOf = (paths: readonly string[], count: number): string =>
  `${paths.join(', ')}${count > paths.length ? ` and ${count - paths.length} more` : ''}`;

function listOf(changes: Changes): string[] {
  const { commits, files, subjects, paths } = changes;
  return [
    ...subjects.map((subject) => `Commit ${subject}`),
    ...(commits > subjects.length ? [`and ${counted(commits - subjects.length, 'more commit')}`] : []),
    ...(files > 0 ? [`Files: ${someOf(paths, files)}`] : []),
    ...caveatsOn(changes),
  ];
}

/** Where a task's commits are not just its work. */
export function caveatsOn({ earlier, uncommitted }: Changes): string[] {
  return [
    ...(earlier
      ? [`Its commits also hold work that was uncommitted before it began, in ${someOf(earlier.paths, earlier.count)}.`]
      : []),
    ...(uncommitted
      ? [`It left changes uncommitted, which its diff lacks, in ${someOf(uncommitted.paths, uncommitted.count)}.`]
      : []),
  ];
}

const LONGEST_TITLE = 44;

/** The page for a terminal, with no control character. Where it is taller than `height`, its opening is said again at its end. */
export function reportAsText(report: Report, options: PageOptions & { height?: number }): string {
  const { needs, isAllWell, batches, branch, facts, steps } = pageOf(report, options);
  const line = (text: string): string => oneLine(text, 2000);
  const indented = (prefix: string, text: string): string => asPlainText(text).replace(/^/gm, prefix);
  const session = (verb: string): string => `claude-auto session ${verb} --session ${report.id}`;

  const table = (rows: readonly TaskRow[]): string[] => {
    const cells = byUrgency(rows).map(({ task, word, note }) => [
      `${task.number}`,
      word,
      oneLine(task.title, LONGEST_TITLE),
      line(note),
    ]);
    const widths = [0, 1, 2].map((column) => Math.max(...cells.map((each) => each[column]?.length ?? 0)));
    return cells.map((each) =>
      each
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    );
  };
  const details = ({ task, summary, problems, answer, changes }: TaskRow): string[] => [
    '',
    `${task.number}. ${line(task.title)}`,
    `  ${line(summary)}`,
    ...problems.flatMap(({ text, code }) => [`  ! ${line(text)}`, ...(code ? [indented('      ', code)] : [])]),
    ...(answer ? [indented('  | ', answer)] : []),
    ...changes.map((item) => `  - ${line(item)}`),
    ...(task.conversation ? [`  Conversation: claude --resume ${task.conversation.id}`] : []),
  ];
  const opening = ({ verdict, rows }: Batch): string[] => [
    `${verdict}${branch ? `    on branch ${line(branch)}` : ''}`,
    ...needs.map((need) => `Needs you: ${line(need)}`),
    ...table(rows),
  ];
  const lines = batches.flatMap(({ verdict, rows }, index) => [
    ...(index === 0
      ? [...opening({ verdict, rows }), '', ...(isAllWell ? ['Nothing needs you.'] : []), ...facts.map(line)]
      : ['', `Earlier, ${verdict}`, ...table(rows)]),
    ...rows.filter(({ task }) => task.startedAt !== null).flatMap(details),
  ]);
  const next = [
    ...(report.tasks.some(({ ranges }) => ranges.length > 0)
      ? [{ text: 'To see what task N changed:', code: session('diff N') }]
      : []),
    ...(!report.lastPrompt && batches[0]?.rows.some(({ standing }) => standing === 'needs-you')
      ? [{ text: 'To run it again, or to answer it:', code: session('retry N [TEXT]') }]
      : []),
    ...steps,
  ];
  const width = Math.max(...next.map(({ text, code }) => (code ? text.length : 0)));
  const closing = next.map(({ text, code }) => (code ? `${text.padEnd(width)}  ${line(code)}` : line(text)));
  const ending = closing.length > 0 ? ['', ...closing] : [];
  const isTall = [...lines, ...ending].join('\n').split('\n').length >= (options.height ?? Infinity);
  const again = isTall && batches[0] ? ['', ...opening(batches[0])] : [];
  return `${[...lines, ...again, ...ending].join('\n')}\n`;
}
