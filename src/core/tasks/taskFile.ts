import { fail, parseJson, succeed, type Result } from '../result';
import { asPlainText, counted, isSlashCommand } from '../text';
import { DAY } from '../time/durations';
import { findTasks, type FoundTask, type SplitBy } from './findTasks';
import { blocksOf, type Block } from './markdownBlocks';
import { hasEnded, PROMPT_LIMIT, QUEUE_LIMIT, titleOf, type Task } from './task';
import { columnsOf, isPlaceholder, withoutBox, type TaskState } from './taskWords';

/** A stretch of a task file. `line` counts from 1. */
export interface Passage {
  text: string;
  line: number;
}

export interface FileTask extends Passage {
  /** One short line. */
  title: string;
  /** The headings above it that say what it is about, or ''. They are part of its context. */
  headings: string;
}

export interface Split {
  /** What one task is, such as "section" or "section or list item". */
  by: string;
  /** The reading that this is not. */
  other: SplitBy;
  tasks: FileTask[];
  skipped: { title: string; line: number; progress: TaskState }[];
  /** The text that is in no task, but for the file's title, its front matter and what is skipped. */
  context: Passage[];
}

/** Stands between a task's context and the task, so that Claude does not take the context for more work. */
export const TASK_LINE = 'The text above is background from the task file. Do only this task:';

const MOST_LINES = 2_000_000;
const COLOUR_CODE = /\p{Cc}(?<![\t\r\n])\[[\d;]*m/gu;
const NAMES: Partial<Record<Block['type'], string>> = { section: 'section', item: 'list item', row: 'table row' };

/** Splits a Markdown file into tasks, by its own signs unless a `reading` is given. A problem is a clause about the file. */
export function splitTasks(text: string, reading?: SplitBy): Result<Split> {
  const written = text
    .replace(/^\uFEFF/, '')
    .replace(COLOUR_CODE, '')
    .split(/\r\n?|\n/, MOST_LINES + 1);
  if (written.length > MOST_LINES) return fail(`it has more than ${MOST_LINES.toLocaleString('en')} lines`);
  if (/^\s*[[{]\s*["{]/.test(text) && parseJson(text.slice(0, 1e6).trim())) return fail('it is JSON, and not Markdown');
  const lines = withoutFrontMatter(written);
  // Pasted text has spaces that Markdown does not know. Claude gets them as they are.
  const spaced = lines.map((line) =>
    line.replace(/[\u00A0\u2000-\u200A\u202F\u3000]/g, ' ').replace(/[\u200B\u2060]/g, ''),
  );
  const blocks = blocksOf(spaced);
  if (!blocks.ok) return fail(`${blocks.problem}, and a queue holds at most ${QUEUE_LIMIT} tasks`);
  if (blocks.value.length === 0) return fail('it is empty');
  const { body, found, withheld } = findTasks(blocks.value, spaced, reading);
  const open = found.filter(({ progress }) => progress === 'open');
  if (open.length > QUEUE_LIMIT) {
    const isGrouped = open.every(({ blocks: [first], under }) => first.type !== 'section' && under.length > 0);
    const problem = `it has ${open.length} tasks, and a queue holds at most ${QUEUE_LIMIT}`;
    return fail(problem, isGrouped ? 'fewer-by-section' : undefined);
  }
  const skipped = found
    .filter(({ progress }) => progress !== 'open')
    .map((each) => {
      const { title, line } = taskOf(each, lines, new Set());
      return { title, line, progress: each.progress };
    });
  const tasks = open.map((each) => taskOf(each, lines, withheld)).filter((task) => task.text !== '');
  if (tasks.length === 0) return fail(whyNoTask(skipped, reading));
  const problem = problemWithLength(tasks, '');
  if (problem) return fail(problem);

  const kinds = new Set(open.map(({ blocks: [{ type }] }) => NAMES[type] ?? 'paragraph'));
  const taken = new Set([...withheld, ...found.flatMap((each) => each.blocks)]);
  return succeed({
    by: [...kinds].join(' or '),
    other: kinds.has('section') ? 'items' : 'sections',
    tasks,
    skipped,
    context: body.flatMap((block) => contextIn(block, lines, taken)),
  });
}

/** Each task as it is sent with the file's context. A slash command goes alone, since it must come first. */
export function withContext(tasks: readonly FileTask[], context: readonly Passage[]): Result<FileTask[]> {
  const passages = context.map(({ text }) => text).join('\n\n');
  // A path at the very start would make the whole prompt a slash command.
  const background = passages && `${isSlashCommand(passages) ? '\\' : ''}${passages}\n\n${TASK_LINE}`;
  const joined = tasks.map((task) =>
    isSlashCommand(task.text) ? task : { ...task, text: paragraphs(background, task.headings, task.text) },
  );
  const problem = problemWithLength(joined, ' with the text that is in no task');
  return problem ? fail(problem) : succeed(joined);
}

/** Whether a prompt is this task, with whatever context. The rest of a file changes as its tasks are ticked off. */
function isPromptOf({ text, headings }: FileTask, prompt: string): boolean {
  return [text, paragraphs(headings, text)].some((own) => prompt === own || prompt.endsWith(`${TASK_LINE}\n\n${own}`));
}

/** Words for a task that is queued already, or was finished in the last week. */
export function repeatOf(task: FileTask, earlier: readonly Task[], now: number): string | undefined {
  const stored = { ...task, text: asPlainText(task.text).trim() };
  const same = earlier.filter(({ text }) => isPromptOf(stored, text));
  if (!same.every(hasEnded)) return 'queued already';
  const isRecent = ({ outcome, endedAt }: Task): boolean => outcome === 'finished' && now - (endedAt ?? 0) < 7 * DAY;
  return same.some(isRecent) ? 'finished here in the last week' : undefined;
}

const paragraphs = (...texts: string[]): string => texts.filter(Boolean).join('\n\n');

const SKIPPED: Readonly<Record<string, string>> = {
  done: 'done',
  dropped: 'dropped',
  blocked: 'blocked',
  unknown: 'with a status that is not known',
};

/** Such as "3 done, 1 blocked (line 12)". */
export function countSkipped(skipped: Split['skipped']): string {
  return Object.entries(SKIPPED)
    .flatMap(([progress, words]) => {
      const lines = skipped.filter((task) => task.progress === progress).map(({ line }) => line);
      const shown = `line${lines.length > 1 ? 's' : ''} ${lines.slice(0, 5).join(', ')}${lines.length > 5 ? ', …' : ''}`;
      return lines.length === 0 ? [] : [`${lines.length} ${words} (${shown})`];
    })
    .join(', ');
}

function whyNoTask(skipped: Split['skipped'], reading: SplitBy | undefined): string {
  if (skipped.length > 0 && skipped.every(({ progress }) => progress === 'done'))
    return `all its tasks are ticked off or marked as done (${counted(skipped.length, 'task')})`;
  if (skipped.length > 0) return `none of its tasks is open: ${countSkipped(skipped)}`;
  if (reading) return `it has no ${reading === 'items' ? 'list item' : 'section'} that is a task`;
  return 'it has no task, only a title, notes or a table with no column "Task" or "Status"';
}

function problemWithLength(tasks: readonly FileTask[], how: string): string | undefined {
  const long = tasks.find(({ text }) => text.length > PROMPT_LIMIT);
  if (!long) return undefined;
  const [length, limit] = [long.text.length, PROMPT_LIMIT].map((count) => count.toLocaleString('en'));
  return `the task at line ${long.line} has ${length} characters${how}, and a prompt holds at most ${limit}`;
}

/** Front matter becomes empty lines, so that the others keep their numbers. */
function withoutFrontMatter(lines: string[]): string[] {
  const open = lines.findIndex((line) => line.trim() !== '');
  const fence = lines[open]?.trim();
  if (fence !== '---' && fence !== '+++') return lines;
  const close = lines.findIndex((line, index) => index > open && [fence, '...'].includes(line.trimEnd()));
  // Three dashes can also be a rule above the first task, which an empty line and "Task: …" may follow.
  const inside = lines.slice(open + 1, close);
  const first = inside.find((line) => !/^\s*(?:#|$)/.test(line))?.slice(0, 200) ?? '';
  const opensSection = /^#{1,6}\s/.test(inside.find((line) => line.trim() !== '') ?? '');
  const isProse =
    inside.some((line) => /^#{2,6}\s/.test(line)) ||
    (inside[0]?.trim() === '' && (opensSection || /^\p{Lu}/u.test(first)));
  const hasKeys = !isProse && /^["']?[\p{L}\d_.-]+["']?\s*(?::(?:\s|$)|=)/u.test(first);
  return close > open && hasKeys ? lines.fill('', 0, close + 1) : lines;
}

/** The lines of a block as written, but for those of the parts that are left out. */
function linesOf(block: Block, lines: readonly string[], leftOut: ReadonlySet<Block>): string[] {
  if (leftOut.has(block)) return [];
  const parts: string[][] = [];
  let next = block.start;
  for (const child of block.children) {
    parts.push(lines.slice(next, child.start), linesOf(child, lines, leftOut));
    next = child.end;
  }
  return [...parts, lines.slice(next, block.end)].flat();
}

/** What a block says beside its tasks. A heading, a lead or a table's head is kept only with something under it. */
function contextIn(block: Block, lines: readonly string[], taken: ReadonlySet<Block>): Passage[] {
  const { type, start, end, children } = block;
  if (taken.has(block) || type === 'rule') return [];
  const passage = (text: string): Passage[] => (text.trim() === '' ? [] : [{ text: text.trimEnd(), line: start + 1 }]);
  if (type === 'section' || type === 'lead') {
    const inner = children.flatMap((child) => contextIn(child, lines, taken)).map(({ text }) => text);
    const heading = lines.slice(start, children[0]?.start ?? end).join('\n');
    return inner.length === 0 ? [] : passage(paragraphs(heading.trimEnd(), ...inner));
  }
  const isEmptied = (part: Block): boolean => {
    const entries = part.children.slice(part.type === 'item' ? 1 : 0);
    return taken.has(part) || isPlaceholder(part.label) || (entries.length > 0 && entries.every(isEmptied));
  };
  if (isEmptied(block)) return [];
  const text = linesOf(block, lines, taken).join('\n');
  return passage(type === 'html' && text.trimStart().startsWith('<!--') ? (text.split('-->').at(-1) ?? '') : text);
}

function taskOf({ blocks, under, table }: FoundTask, lines: readonly string[], withheld: ReadonlySet<Block>): FileTask {
  const [first] = blocks;
  const whole = { ...first, end: blocks.at(-1)?.end ?? first.end, children: blocks };
  const written = linesOf(whole, lines, withheld)
    .join('\n')
    .trimEnd()
    .replace(/\n\n {0,3}(?:---+|\*\*\*+)$/, '')
    .trimEnd();
  const text =
    first.type === 'row'
      ? textOfRow(first.cells, table?.cells ?? [])
      : first.type === 'item'
        ? withoutBox(withoutBullet(written))
        : withoutBox(written);
  const headings = under.map(({ start }) => lines[start]?.trim()).join('\n');
  return {
    title: titleOf(
      text
        .slice(0, 500)
        .replace(/[^\S\n]/g, ' ')
        .replace(/\*\*(.+?)\*\*/g, '$1'),
    ),
    text,
    line: first.start + 1,
    headings,
  };
}

/** A row's task, and under it the other cells by name. */
function textOfRow(cells: readonly string[], head: readonly string[]): string {
  const { status, task } = columnsOf(head);
  const filled = cells
    .map((cell, column) => ({ cell, column }))
    .filter(({ cell, column }) => column !== status && cell !== '' && !isPlaceholder(cell));
  // A column "Task" may hold only a number.
  const main =
    filled.find(({ cell, column }) => column === task && !/^\S{0,9}\d$/.test(cell)) ??
    filled.toSorted((a, b) => b.cell.length - a.cell.length)[0];
  const others = filled.filter((each) => each !== main).map(({ cell, column }) => `${head[column]}: ${cell}`);
  return paragraphs(main?.cell ?? '', others.join('\n'));
}

const BULLET = /^\s*(?:[-+*•]|\d+[.)])?[^\S\n]*/;

/** An item's own text: without its bullet, and without the indentation that only keeps lines in the item. */
function withoutBullet(item: string): string {
  const width = BULLET.exec(item)?.[0].length ?? 0;
  const [first = '', ...rest] = item.slice(width).split('\n');
  const indentation = new RegExp(`^(?: {${width}}|\\t)`);
  // Code or steps that follow the item at the margin keep every space.
  const margin = rest.findIndex((line) => /^(?:```|~~~|[-+*] )/.test(line));
  const dedented = rest.map((line, index) => (margin < 0 || index < margin ? line.replace(indentation, '') : line));
  return [first, ...dedented].join('\n').trim();
}
