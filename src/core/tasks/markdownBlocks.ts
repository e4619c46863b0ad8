import { fromMarkdown } from 'mdast-util-from-markdown';
import { fail, succeed, type Result } from '../result';

/** A top-level part of a Markdown text, up to the next one. Each item of a top-level list is a part of its own. */
export interface Block {
  type: 'heading' | 'item' | 'paragraph' | 'code' | 'quote' | 'rule' | 'other';
  /** Of a heading, from 1. */
  level: number;
  /** Indexes of lines, with `end` just past the last. */
  start: number;
  end: number;
}

/** The parser's time grows faster than its input. This much takes it a few seconds at worst. */
const MOST_MARKUP = 10_000;

/** Nothing inside a paragraph matters here, and that is where a hostile text costs the parser most. */
const UNUSED_SYNTAX = [
  'attention',
  'autolink',
  'codeText',
  'definition',
  'htmlText',
  'labelStartImage',
  'labelStartLink',
];

const TYPES: Readonly<Record<string, Block['type']>> = {
  heading: 'heading',
  listItem: 'item',
  paragraph: 'paragraph',
  code: 'code',
  blockquote: 'quote',
  thematicBreak: 'rule',
};

export function blocksOf(lines: readonly string[]): Result<Block[]> {
  const outline = outlineOf(lines);
  if (!outline) return fail(`it has more than ${MOST_MARKUP.toLocaleString('en')} headings, list items and paragraphs`);
  const tree = fromMarkdown(outline.map(({ text }) => text).join('\n'), {
    extensions: [{ disable: { null: UNUSED_SYNTAX } }],
  });
  const nodes = tree.children.flatMap((node) => (node.type === 'list' ? node.children : [node]));
  const starts = nodes.map(({ position }) => outline[(position?.start.line ?? 1) - 1]?.index ?? 0);
  return succeed(
    nodes.map((node, place) => ({
      type: TYPES[node.type] ?? 'other',
      level: node.type === 'heading' ? node.depth : 0,
      start: starts[place] ?? 0,
      end: starts[place + 1] ?? lines.length,
    })),
  );
}

/** A line that can neither open nor close a block. The match is its indentation. */
const PROSE = /^[ \t]*(?=[^-+*_=#><`~\s\d]|\d+(?![\d.)]))/;
const CONTAINERS = /^(?:[ \t]*(?:>|(?:[-+*]|\d+[.)])[ \t]))*/;

/** The lines that decide where blocks begin, without the middle of long ones. Undefined if they are too many. */
function outlineOf(lines: readonly string[]): { text: string; index: number }[] | undefined {
  const outline = [];
  let markup = 0;
  let shapeBefore: string | undefined;
  for (const [index, line] of lines.entries()) {
    const text = line.length > 200 ? line.slice(0, 150) + line.trimEnd().slice(150).slice(-50) : line;
    // A ">" can close a block of HTML.
    const shape = text.trim() === '' ? 'empty' : text.includes('>') ? undefined : PROSE.exec(text)?.[0];
    if (shape !== undefined && shape === shapeBefore) continue;
    shapeBefore = shape;
    outline.push({ text, index });
    const depth = CONTAINERS.exec(text)?.[0].match(/[-+*>.)]/g)?.length ?? 0;
    if (shape !== 'empty') markup += Math.max(1, depth);
    if (markup > MOST_MARKUP) return undefined;
  }
  return outline;
}
