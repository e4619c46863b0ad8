import MarkdownIt from 'markdown-it';
import { fail, succeed, type Result } from '../result';

/** A part of a Markdown text, with the parts inside it. */
export interface Block {
  /** A `section` is a heading with all under it. A `lead` is a line such as "Rules:" with the list that it introduces. */
  type: 'section' | 'lead' | 'list' | 'item' | 'table' | 'row' | 'paragraph' | 'code' | 'quote' | 'html' | 'rule';
  /** Of a section, from 1. */
  level: number;
  /** Indexes of lines, with `end` just past the last. */
  start: number;
  end: number;
  /** The first line of a heading, item or paragraph, without `#` or bullet, and without the middle of a long one. */
  label: string;
  /** Of a row. A table has those of its head. */
  cells: string[];
  children: Block[];
}

const TYPES: Readonly<Record<string, Block['type']>> = {
  heading_open: 'section',
  bullet_list_open: 'list',
  ordered_list_open: 'list',
  list_item_open: 'item',
  table_open: 'table',
  tr_open: 'row',
  paragraph_open: 'paragraph',
  fence: 'code',
  code_block: 'code',
  blockquote_open: 'quote',
  html_block: 'html',
  hr: 'rule',
};

const MOST_PARTS = 20_000;
/** A list item, the costliest part, is five tokens. */
const MOST_TOKENS = MOST_PARTS * 5;

const parser = new MarkdownIt({ html: true }).disable('reference');
parser.core.ruler.enableOnly('block');
parser.block.State = class extends parser.block.State {
  override push(...token: Parameters<InstanceType<typeof parser.block.State>['push']>) {
    if (this.tokens.length > MOST_TOKENS) throw new RangeError();
    return super.push(...token);
  }
};

/** The top-level blocks of a text. A problem is a clause about it. */
export function blocksOf(lines: readonly string[]): Result<Block[]> {
  const { source, leads } = asMeant(lines);
  let tokens;
  try {
    tokens = parser.parse(source, {});
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return fail(`it has more than ${MOST_PARTS.toLocaleString('en')} headings, list items, paragraphs and table cells`);
  }
  const top: Block[] = [];
  const open: (Block | undefined)[] = [];
  for (const { type: name, tag, nesting, map, content } of tokens) {
    const parent = open.findLast(Boolean);
    const type = TYPES[name];
    const [start, end] = map ?? [0, 0];
    const level = type === 'section' ? Number(tag.slice(1)) : 0;
    const block = type && { type, level, start, end, label: '', cells: [], children: [] };
    if (block)
      (parent?.children ?? top).push(leads.has(start) ? Object.assign(block, { type: 'lead' as const }) : block);
    if (nesting === 1) open.push(block);
    else if (nesting === -1) open.pop();
    else if (name === 'inline' && parent?.type === 'row') parent.cells.push(content);
    else if (name === 'inline' && parent) {
      parent.label = labelOf(content);
      const item = open.at(-2);
      if (item?.type === 'item' && item.children.length === 1) item.label = parent.label;
    }
  }
  for (const table of top.filter(({ type }) => type === 'table')) table.cells = table.children.shift()?.cells ?? [];
  return succeed(inSections(top));
}

function labelOf(content: string): string {
  const [line = ''] = content.split('\n', 1);
  return line.length > 400 ? `${line.slice(0, 300)}…${line.slice(-100)}` : line;
}

const LOOSE_BULLET = /^( {0,3})(?:[-*](?=\[[ xX]?\] )|• ?)/;
const NO_BULLET = /^( {0,3})(?=(?:\[[ xX]\]|[☐☑☒⬜✅])\uFE0F? )/;
const OPENS_LIST = /^ ?(?:[-+*] |\d{1,9}[.)] |\|)/;
const LEAD =
  /^(?:(?![-+*] |\d+[.)] |[#>|<`~\s]).{1,100}:(?:\*\*|__)?|(?:\*\*|__)[^*_]{1,100}(?:\*\*|__)(?: ?\(.{1,40}\))?\P{L}{0,8})\s*$/u;
const SUMMARY = /^(?:<details[^>]*>)?\s*<summary>(.{1,200})<\/summary>\s*$/;
const TASK_LINE = /^(?:\*\*)?Task \d[\d.]{0,8}(?:\*\*)?(?::| [-–—] )/i;

/** People write lists and headings in ways that Markdown takes for running text. Each line keeps its place. */
function asMeant(lines: readonly string[]): { source: string; leads: Set<number> } {
  const hasTaskHeadings = lines.some((line) => /^#{1,6} \W{0,4}Task \d/i.test(line));
  // A lone box is only a paragraph's.
  const isChecklist = lines.filter((line) => NO_BULLET.test(line)).length > 1;
  const listed = lines.map((line) =>
    line.replace(isChecklist && NO_BULLET.test(line) ? NO_BULLET : LOOSE_BULLET, '$1- '),
  );
  const leads = new Set<number>();
  const meant = listed.map((line, index) => {
    if (!hasTaskHeadings && TASK_LINE.test(line)) return `###### ${line}`;
    if (/^<\/?details[^>]*>\s*$/.test(line)) return '***';
    const next = listed[index + 1]?.trim() ? listed[index + 1] : listed[index + 2];
    if (!OPENS_LIST.test(next ?? '')) return line;
    const lead = LEAD.test(line) ? line : SUMMARY.exec(line)?.[1];
    if (lead === undefined) return line;
    leads.add(index);
    return `###### ${lead}`;
  });
  return { source: meant.join('\n'), leads };
}

function inSections(blocks: readonly Block[]): Block[] {
  const top: Block[] = [];
  const open: Block[] = [];
  const takes = (parent: Block, block: Block): boolean =>
    parent.type === 'lead'
      ? parent.children.length === 0 && (block.type === 'list' || block.type === 'table')
      : block.type !== 'section' || block.level > parent.level;
  for (const block of blocks) {
    open.length = open.findLastIndex((parent) => takes(parent, block)) + 1;
    (open.at(-1)?.children ?? top).push(block);
    for (const parent of open) parent.end = block.end;
    if (block.type === 'section' || block.type === 'lead') open.push(block);
  }
  return top;
}

/** The blocks and all inside them, in the order of the text. */
export function allIn(blocks: readonly Block[]): Block[] {
  return blocks.flatMap((block) => [block, ...allIn(block.children)]);
}
