import { asPlainText, counted, oneLine } from '../text';
import { formatDuration } from '../time/durations';
import { formatTime } from '../wording/notices';
import { Task } from './task';

export interface ReportedTask extends Task {
  /** Claude's last words in this task. */
  answer: string | null;
}

/** What a session has done with its queue. */
export interface Report {
  id: string;
  name: string;
  cwd: string;
  /** What the session waits for the user to do, as sentences. */
  needs: string[];
  /** When work goes on by itself, if it is waiting to. */
  resumeAt: number | null;
  /** Why it waits until then, as a clause. */
  waitsFor: string | null;
  waitedMs: number;
  blockedMs: number;
  /** In the order in which they ran, and then will run. */
  tasks: ReportedTask[];
}

export interface PageOptions {
  now: number;
  locale?: string;
}

/** One part of the page. Its text may come from Claude or a repository, so each form must keep it text. */
export type Part =
  | { type: 'heading'; level: 1 | 2 | 3; text: string }
  | { type: 'line'; text: string }
  | { type: 'list'; items: string[] }
  | { type: 'quote'; text: string }
  | { type: 'conversation'; task: ReportedTask; id: string };

/** The page, with what needs the user first. */
export function pageOf(report: Report, options: PageOptions): Part[] {
  const { name, id, cwd, needs, tasks } = report;
  const titles = tasks.map(({ title }) => title);
  const stopped = tasks.flatMap((task, index) => {
    const sentence = `Task ${index + 1}, "${titles[index]}", stopped before its end. ${task.problems.at(-1)?.detail ?? ''}`;
    return task.outcome === 'stopped' ? [sentence.trim()] : [];
  });
  const urgent = [...needs, ...stopped];
  const attention: Part[] =
    urgent.length > 0
      ? [heading(2, 'Needs you'), { type: 'list', items: urgent }]
      : [{ type: 'line', text: 'Nothing needs you.' }];
  return [
    heading(1, `Report on ${name}`),
    ...attention,
    heading(2, 'Summary'),
    { type: 'list', items: [...summaryOf(report, options), `Session ${id}, in ${cwd}`] },
    ...(tasks.length > 0 ? [heading(2, 'Tasks')] : []),
    ...tasks.flatMap((task, index) => partsOfTask(task, `${index + 1}. ${titles[index]}`, options)),
  ];
}

const heading = (level: 1 | 2 | 3, text: string): Part => ({ type: 'heading', level, text });

function summaryOf({ tasks, waitedMs, blockedMs, resumeAt, waitsFor }: Report, { now, locale }: PageOptions): string[] {
  const outcomes = (['finished', 'stopped', 'running', 'queued'] as const).flatMap((outcome) => {
    const count = tasks.filter((task) => task.outcome === outcome).length;
    return count > 0 ? [`${count} ${outcome}`] : [];
  });
  const span = (ms: number): string => (ms === 0 ? 'none' : formatDuration(ms));
  return [
    tasks.length > 0 ? `${counted(tasks.length, 'task')}: ${outcomes.join(', ')}` : 'No task has been queued',
    ...(resumeAt === null
      ? []
      : [`Work goes on at ${formatTime(resumeAt, now, locale)}${waitsFor ? `: ${waitsFor}` : ''}`]),
    `Time waited out on limits: ${span(waitedMs)}`,
    `Time blocked on you: ${span(blockedMs)}`,
  ];
}

/** The page is for a first look, and the conversation has the rest. */
const LONGEST_ANSWER = 2000;

function partsOfTask(task: ReportedTask, title: string, options: PageOptions): Part[] {
  const { answer, changes, conversation } = task;
  const parts: Part[] = [
    heading(3, title),
    { type: 'line', text: [timesOf(task, options), changes && changesOf(changes)].filter(Boolean).join(' ') },
  ];
  if (answer) {
    const shown =
      answer.length > LONGEST_ANSWER ? `${answer.slice(0, LONGEST_ANSWER).replace(/\p{Cs}$/u, '')}…` : answer;
    parts.push({ type: 'quote', text: shown });
  }
  if (changes && changes.commits + changes.files > 0) {
    const { commits, files, subjects, paths } = changes;
    const items = [
      ...subjects.map((subject) => `Commit ${subject}`),
      ...(commits > subjects.length ? [`and ${counted(commits - subjects.length, 'more commit')}`] : []),
      ...(files > 0
        ? [`Files: ${paths.join(', ')}${files > paths.length ? ` and ${files - paths.length} more` : ''}`]
        : []),
    ];
    parts.push({ type: 'list', items });
  }
  if (conversation) parts.push({ type: 'conversation', task, id: conversation.id });
  return parts;
}

function timesOf({ outcome, startedAt, endedAt }: ReportedTask, { now, locale }: PageOptions): string {
  if (startedAt === null) return 'Queued.';
  const start = formatTime(startedAt, now, locale);
  if (endedAt === null) return `Running since ${start}.`;
  const span = `${start} to ${formatTime(endedAt, now, locale)} (${formatDuration(endedAt - startedAt)})`;
  return `${outcome === 'stopped' ? 'Stopped' : 'Finished'}, ${span}.`;
}

const changesOf = ({ commits, files }: { commits: number; files: number }): string =>
  commits + files === 0 ? 'No change in git.' : `${counted(commits, 'commit')}, ${counted(files, 'changed file')}.`;

const inOneLine = (text: string): string => oneLine(text, 2000);

/** The page for a terminal, with no control character. */
export function reportAsText(report: Report, options: PageOptions): string {
  const lines = pageOf(report, options).map((part) => {
    switch (part.type) {
      case 'heading':
        return `${part.level === 1 ? '' : '\n'}${inOneLine(part.text)}`;
      case 'line':
        return `  ${inOneLine(part.text)}`;
      case 'list':
        return part.items.map((item) => `  - ${inOneLine(item)}`).join('\n');
      case 'quote':
        return asPlainText(part.text).replace(/^/gm, '  | ');
      case 'conversation':
        return `  Conversation: claude --resume ${inOneLine(part.id)}`;
    }
  });
  return `${lines.join('\n')}\n`;
}
