import * as z from 'zod/mini';
import { Conversation } from '../observation';
import { asPlainText, oneLine } from '../text';
import { Instant } from '../time/clockTime';

export const QUEUE_LIMIT = 100;
export const PROMPT_LIMIT = 100_000;

/** What the user hands in to be queued. */
export const NewPrompt = z.object({
  id: z.string(),
  text: z.string().check(z.maxLength(PROMPT_LIMIT), z.regex(/\S/)),
  title: z.optional(z.string()),
  fresh: z.optional(z.boolean()),
  check: z.optional(z.string()),
});
export type NewPrompt = z.infer<typeof NewPrompt>;

/** What went wrong in a task. The detail can hold the conversation's words, so it is never in a log or a post. */
export const Problem = z.object({
  type: z.enum([
    'check-failed',
    'error',
    'halted',
    'stalled',
    'skipped',
    'interrupted',
    'asked',
    'refused',
    'left-running',
    'paid',
  ]),
  detail: z.string(),
});
export type Problem = z.infer<typeof Problem>;

const MOST_PROBLEMS = 20;

/** Each problem is named once. */
export function withProblems<T extends Problem>(known: readonly T[], added: readonly T[]): T[] {
  const isNew = ({ type, detail }: Problem): boolean =>
    !known.some((each) => each.type === type && each.detail === detail);
  const all = [...known, ...added.filter(isNew)];
  return all.filter(({ type }, index) => type !== 'refused' || index < MOST_PROBLEMS);
}

/** How a repository stood: its commit, and a stamp for each uncommitted file. */
export const Baseline = z.object({ head: z.nullable(z.string()), dirty: z.record(z.string(), z.string()) });
export type Baseline = z.infer<typeof Baseline>;

const SomeFiles = z.object({ count: z.number(), paths: z.array(z.string()) });

/** What changed in git. `subjects` and `paths` are the first few. */
export const Changes = z.object({
  commits: z.number(),
  files: z.number(),
  subjects: z.array(z.string()),
  paths: z.array(z.string()),
  /** Files in its commits that had uncommitted changes before it began. */
  earlier: z.optional(SomeFiles),
  /** Files that it changed and did not commit. */
  uncommitted: z.optional(SomeFiles),
});
export type Changes = z.infer<typeof Changes>;

/** The commits of one run of a task. `from` is null where the repository had none yet. */
export const Range = z.object({ from: z.nullable(z.string()), to: z.string() });
export type Range = z.infer<typeof Range>;

export const Task = z.object({
  id: z.string(),
  text: z.string(),
  title: z.string(),
  /** Counts from 1. A batch begins when tasks are queued to a session with none pending. */
  batch: z.number(),
  /** It begins a new conversation. */
  fresh: z.boolean(),
  checkCommand: z.nullable(z.string()),
  outcome: z.enum(['queued', 'running', 'finished', 'stopped']),
  startedAt: z.nullable(Instant),
  endedAt: z.nullable(Instant),
  conversation: z.nullable(Conversation),
  /** The transcript's ids of the prompts that began its turns. */
  promptIds: z.array(z.string()),
  check: z.nullable(z.enum(['passed', 'failed'])),
  problems: z.array(Problem),
  /** When it waited for a stop to pass, and when it was checked. */
  spans: z.array(z.object({ type: z.enum(['wait', 'check']), from: Instant, to: z.nullable(Instant) })),
  /** As it began. It is kept while the task may still go on. */
  baseline: z.nullable(Baseline),
  /** Null outside git, and until it has ended. */
  changes: z.nullable(Changes),
  /** One for each time that it has run, as after a retry. */
  ranges: z.array(Range),
  /** The branch that holds its work, if a night has set that aside. */
  aside: z.nullable(z.string()),
  /** While it is queued again: what is said in its own conversation in place of its text, and its outcome before. */
  retry: z.nullable(z.object({ text: z.nullable(z.string()), after: z.enum(['finished', 'stopped']) })),
});
export type Task = z.infer<typeof Task>;

export function newTask({ id, text, title, fresh = false, check }: NewPrompt, batch: number): Task {
  return {
    id,
    text: asPlainText(text).trim(),
    title: title ? oneLine(title, LONGEST_TITLE) : titleOf(text),
    batch,
    fresh,
    checkCommand: check ?? null,
    outcome: 'queued',
    startedAt: null,
    endedAt: null,
    conversation: null,
    promptIds: [],
    check: null,
    problems: [],
    spans: [],
    baseline: null,
    changes: null,
    ranges: [],
    aside: null,
    retry: null,
  };
}

/** What queues the same task again. */
export function promptOf({ id, text, title, fresh, checkCommand }: Task): NewPrompt {
  return { id, text, title, fresh, check: checkCommand ?? undefined };
}

export const isQueued = ({ outcome }: Pick<Task, 'outcome'>): boolean => outcome === 'queued';

/** It is neither queued nor running. */
export const hasEnded = <T extends Pick<Task, 'outcome'>>(task: T): task is T & { outcome: 'finished' | 'stopped' } =>
  task.outcome === 'finished' || task.outcome === 'stopped';

/** The tasks that are still to be sent, in order. */
export const queueOf = <T extends Pick<Task, 'outcome'>>({ tasks }: { tasks: readonly T[] }): T[] =>
  tasks.filter(isQueued);

/** Task N is the Nth of these. */
export const latestBatch = (tasks: readonly Task[]): Task[] =>
  tasks.filter(({ batch }) => batch === tasks.at(-1)?.batch);

const LONGEST_TITLE = 80;

/** A task's first line, without the marks of a heading. */
export function titleOf(text: string): string {
  const [line = ''] = text.trimStart().slice(0, 500).split('\n');
  return oneLine(line.replace(/^#{1,6}[ \t]+(?:\[[ xX]\] )?/, ''), LONGEST_TITLE);
}

/** Titles for a list of tasks. Paragraphs that neighbours begin with alike, such as rules for all, are passed over. */
export function titlesOf(texts: readonly string[]): string[] {
  return texts.map((text, index) => {
    const neighbours = [texts[index - 1], texts[index + 1]].map((other = text) => sharedStart(text, other));
    return titleOf(text.slice(Math.max(...neighbours)));
  });
}

/** The length of the whole paragraphs with which two different texts both begin. */
function sharedStart(text: string, other: string): number {
  if (text === other) return 0;
  let same = 0;
  while (text[same] === other[same]) same++;
  return Math.max(0, text.slice(0, same).lastIndexOf('\n\n'));
}
