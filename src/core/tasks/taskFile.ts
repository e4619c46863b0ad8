import { fail, succeed, type Result } from '../result';
import { blocksOf, type Block } from './markdownBlocks';
import { PROMPT_LIMIT, QUEUE_LIMIT, titleOf } from './task';

/** A stretch of a task file. `line` counts from 1. */
export interface Passage {
  text: string;
  line: number;
}

export interface FileTask extends Passage {
  /** One short line. */
  title: string;
}

export interface Split {
  by: 'section' | 'list item' | 'paragraph';
  tasks: FileTask[];
  /** The tasks that are ticked off, and so skipped. */
  ticked: FileTask[];
  /** The text that is in no task, but for the file's title and front matter. Claude will not see it. */
  unseen: Passage[];
  /** The part of it that stands above the first task, or ''. */
  preamble: string;
}

const MOST_LINES = 2_000_000;

/** Splits a Markdown file into tasks. A problem is a clause about the file. */
export function splitTasks(text: string): Result<Split> {
  const written = text.replace(/^\uFEFF/, '').split(/\r\n?|\n/, MOST_LINES + 1);
  if (written.length > MOST_LINES) return fail(`it has more than ${MOST_LINES.toLocaleString('en')} lines`);
  const lines = withoutFrontMatter(written);
  const parsed = blocksOf(lines);
  if (!parsed.ok) return fail(`${parsed.problem}, and a queue holds at most ${QUEUE_LIMIT} tasks`);
  const blocks = withBoxesAsItems(parsed.value, lines);
  const mayBeTask = hasTitleAtTaskLevel(blocks);
  const { by, groups } = groupIntoTasks(mayBeTask ? blocks.slice(1) : blocks);
  const passageOf = (group: readonly Block[]): Passage => {
    const start = group[0]?.start ?? 0;
    return {
      text: lines
        .slice(start, group.at(-1)?.end ?? 0)
        .join('\n')
        .trimEnd(),
      line: start + 1,
    };
  };
  const isTicked = (block: Block | undefined): boolean => TICKED.test(lines[block?.start ?? -1] ?? '');
  const isAllDone = (body: readonly Block[]): boolean =>
    body.length > 0 &&
    body.every(
      (block) =>
        block.type === 'item' &&
        isTicked(block) &&
        !lines.slice(block.start, block.end).some((line) => OPEN_BOX.test(line)),
    );
  const found = groups
    .map((group) => ({ task: taskOf(passageOf(group), by), isDone: isTicked(group[0]) || isAllDone(group.slice(1)) }))
    .filter(({ task }) => task.text !== '');
  const tasks = found.filter(({ isDone }) => !isDone).map(({ task }) => task);
  const ticked = found.filter(({ isDone }) => isDone).map(({ task }) => task);
  if (tasks.length === 0 && ticked.length > 0) return fail('all its tasks are ticked off');
  if (tasks.length === 0) return fail(blocks.length === 0 ? 'it is empty' : 'it has no task');
  const problem = problemWithTasks(tasks);
  if (problem) return fail(problem);

  const taken = new Set(groups.flat());
  const title = blocks[0]?.type === 'heading' && !mayBeTask ? blocks[0] : undefined;
  const left = blocks.filter((block) => !taken.has(block) && block !== title && block.type !== 'rule');
  const above = left.filter(({ start }) => start < (groups[0]?.[0]?.start ?? 0));
  // A heading just above the tasks, such as "Tasks", only introduces them.
  const preamble = passageOf(above.slice(0, above.findLastIndex(({ type }) => type !== 'heading') + 1)).text;
  return succeed({ by, tasks, ticked, unseen: runsOf(left).map(passageOf), preamble });
}

/** The tasks, each with the preamble before it. A problem is a clause about the file. */
export function withPreamble(tasks: readonly FileTask[], preamble: string): Result<FileTask[]> {
  const joined = tasks.map((task) => ({ ...task, text: `${preamble}\n\n${task.text}`.trim() }));
  const problem = problemWithTasks(joined);
  return problem ? fail(problem) : succeed(joined);
}

function problemWithTasks(tasks: readonly FileTask[]): string | undefined {
  if (tasks.length > QUEUE_LIMIT) return `it has ${tasks.length} tasks, and a queue holds at most ${QUEUE_LIMIT}`;
  const long = tasks.find(({ text }) => text.length > PROMPT_LIMIT);
  if (!long) return undefined;
  const [length, limit] = [long.text.length, PROMPT_LIMIT].map((count) => count.toLocaleString('en'));
  return `the task at line ${long.line} has ${length} characters, and a prompt holds at most ${limit}`;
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

/** A first `#` heading with nothing under it, above others that all have text. It is named as unseen, in case it was a task. */
function hasTitleAtTaskLevel(blocks: readonly Block[]): boolean {
  const isBare = (block: Block, index: number): boolean => block.level === 1 && (blocks[index + 1]?.level ?? 1) === 1;
  const bare = blocks.filter(isBare);
  return bare.length === 1 && bare[0] === blocks[0] && groupIntoTasks(blocks.slice(1)).groups.length > 1;
}

function groupIntoTasks(blocks: readonly Block[]): { by: Split['by']; groups: Block[][] } {
  const level = [1, 2, 3, 4, 5, 6].find((each) => blocks.filter((block) => block.level === each).length > 1);
  if (level) {
    const isBelow = (block: Block): boolean => block.type !== 'heading' || block.level > level;
    return { by: 'section', groups: groupsOf(blocks, (block) => block.level === level, isBelow) };
  }
  // Code belongs to the words that lead up to it, also where it is not indented under them.
  const isCode = ({ type }: Block): boolean => type === 'code';
  if (blocks.some(({ type }) => type === 'item'))
    return { by: 'list item', groups: groupsOf(blocks, ({ type }) => type === 'item', isCode) };
  const isQuoted = (block: Block): boolean => isCode(block) || block.type === 'quote';
  const begins = (block: Block): boolean => block.type === 'paragraph' || isQuoted(block);
  return { by: 'paragraph', groups: groupsOf(blocks, begins, isQuoted) };
}

type Test = (block: Block) => boolean;

function groupsOf(blocks: readonly Block[], begins: Test, continues: Test): Block[][] {
  const groups: Block[][] = [];
  let open: Block[] | undefined;
  for (const block of blocks) {
    if (open && continues(block)) open.push(block);
    else if (begins(block)) groups.push((open = [block]));
    else open = undefined;
  }
  return groups;
}

/** The blocks, with those that follow each other in one group. */
function runsOf(blocks: readonly Block[]): Block[][] {
  const ends = new Set(blocks.map(({ end }) => end));
  return groupsOf(
    blocks,
    () => true,
    ({ start }) => ends.has(start),
  );
}

const BULLET = /^ {0,3}(?:[-+*]|\d+[.)])[ \t]*/;
const OPEN_BOX = /^\s*(?:(?:[-+*]|\d+[.)])\s*)?\[ \](?:\s|$)/;
const BOX = /^ {0,3}\[[ xX]\](?:\s+|$)/;
const TICKED = /^ {0,3}(?:#+[ \t]+)?(?:(?:[-+*]|\d+[.)])[ \t]*)?\[[xX]\](?:\s|$)/;

/** People write a checklist without bullets too, and Markdown takes that for one paragraph. A lone box stays one. */
function withBoxesAsItems(blocks: Block[], lines: readonly string[]): Block[] {
  const withItems = blocks.flatMap((block) => boxesAsItems(block, lines));
  return withItems.length > blocks.length ? withItems : blocks;
}

function boxesAsItems(block: Block, lines: readonly string[]): Block[] {
  if (block.type !== 'paragraph' || !BOX.test(lines[block.start] ?? '')) return [block];
  const starts = lines
    .slice(block.start, block.end)
    .flatMap((line, row) => (BOX.test(line) ? [block.start + row] : []));
  return starts.map((start, place) => ({ type: 'item', level: 0, start, end: starts[place + 1] ?? block.end }));
}

function taskOf({ text: written, line }: Passage, by: Split['by']): FileTask {
  const boxed = by === 'list item' ? withoutBullet(written) : written;
  const text = by === 'section' ? boxed : boxed.replace(BOX, '');
  return { title: titleOf(text), text, line };
}

/** An item's own text: without its bullet, and without the indentation that only keeps lines in the item. */
function withoutBullet(item: string): string {
  const width = BULLET.exec(item)?.[0].length ?? 0;
  const [first = '', ...rest] = item.slice(width).split('\n');
  const indentation = new RegExp(`^(?: {${width}}|\\t)`);
  // Code that follows the item at the margin keeps every space.
  const margin = rest.findIndex((line) => /^(?:```|~~~)/.test(line));
  const dedented = rest.map((line, index) => (margin < 0 || index < margin ? line.replace(indentation, '') : line));
  return [first, ...dedented].join('\n').trim();
}
