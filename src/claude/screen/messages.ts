import type { Progress } from '../../core/observation';
import { clears, compacts } from '../prompts';
import { flatten, isRetrying, readsAsError, type CustomRules } from '../stops/catalogue';

/** How a cell is coloured. `alert` is the red or yellow of errors; without colours every cell is `plain`. */
export type Tone = 'plain' | 'muted' | 'alert' | 'other';

export interface Row {
  text: string;
  toneAt(column: number): Tone;
}

/** What the conversation on screen ends with. */
export type Ending =
  | { type: 'error'; message: string; command?: string }
  | { type: 'command'; command: string }
  /** A hook has turned the prompt down, or it names no command. */
  | { type: 'refused'; message: string }
  | { type: 'answer' | 'interrupted' | 'cleared' | 'unanswered' | 'unknown' };

export interface Messages {
  ending: Ending;
  spinning: boolean;
  /** How far the last turn has come. */
  progress: Progress;
  /** The CLI's own remarks around the ending, newest first. */
  notices: string[];
  /** Differs after each prompt, as long as the earlier ones are in view. */
  prompts: string;
  /** The last that was written, less all that changes by itself: spinners, timers, tips and blinking marks. */
  written: string;
}

interface Block {
  role: 'prompt' | 'shell' | 'message' | 'notice' | 'result' | 'status' | 'summary' | 'heading';
  marker: string;
  coloured: boolean;
  tone: Tone;
  text: string;
}

export const CALLS_TOOL = /^[\w:.-]+(?: [\w-]+){0,3}(?: \(MCP\))?\(/;

const ROLES: ReadonlyArray<readonly [Block['role'], RegExp]> = [
  ['prompt', /^[❯>]\s/],
  ['shell', /^!\s/],
  ['message', /^[●⏺∷](?:\s|$)/],
  ['notice', /^⚠\s/],
  // Such as "› Prompt from the claude-auto plugin".
  ['heading', /^›\s/],
  ['result', /^ {1,3}⎿\s+/],
  ['status', /^[✻✽✶✳✢·*]\s/],
  ['summary', /^ {2}(?=[A-Z][a-z]+ (?:for )?\d+ [a-z]+)/],
];

const REFUSAL = /^(?:(?:UserPrompt\w+ operation blocked|Operation stopped) by hook|Unknown command: \/)/;

/** Few enough that a tip under the spinner, which pushes rows off the top, changes none of them. */
const WRITTEN_ROWS = 4;
const HINT_INDENT = ' '.repeat(16);

export function readMessages(rows: readonly Row[], custom: CustomRules): Messages {
  const blocks = splitBlocks(rows);
  const failed = (block: Block, index: number): boolean => isError(block, blocks[index - 1], custom);
  const endIndex = blocks.findLastIndex((block, index) => failed(block, index) || endingOf(block));
  const last = blocks[endIndex];
  const before = blocks[endIndex - 1];
  const ending: Ending =
    last && failed(last, endIndex)
      ? { type: 'error', message: last.text, ...(before && failsToCompact(last, before) && { command: before.text }) }
      : ((last && endingOf(last)) ?? { type: 'unknown' });
  const turnStart = blocks.findLastIndex(
    (block, index) => opensTurn(block) || (index < endIndex && (failed(block, index) || isTiming(block))),
  );
  const turn = blocks.slice(turnStart + 1, ending.type === 'error' ? endIndex : undefined);
  const lastError = blocks.findLastIndex(failed);
  return {
    ending,
    spinning: blocks.slice(endIndex + 1).some(isSpinner),
    progress: progressOf(turn),
    notices: blocks
      .slice(Math.min(turnStart, lastError) + 1)
      .filter((block) => block.role === 'notice' || block.role === 'result')
      .map((block) => block.text)
      .reverse(),
    prompts: blocks
      .filter((block) => (block.role === 'prompt' && !block.text.startsWith('/')) || block.role === 'shell')
      .map((block) => block.text)
      .join('\n'),
    written: writtenIn(rows),
  };
}

function writtenIn(rows: readonly Row[]): string {
  const spinner = rows.findLastIndex((row) => /^[✻✽✶✳✢·*]\s.*(?:…|etrying in)/.test(row.text));
  return (
    rows
      .slice(0, spinner < 0 ? undefined : spinner)
      .map((row) => row.text.slice(2).trim())
      // Hints beside the prompt come and go, far to the right.
      .filter((text, index) => text !== '' && !isRetrying(text) && !rows[index]?.text.startsWith(HINT_INDENT))
      .slice(-WRITTEN_ROWS)
      .join('\n')
      .replace(/[ ·(]*\b\d[\d.]*[hms]\b\)?/g, '')
  );
}

function splitBlocks(rows: readonly Row[]): Block[] {
  const blocks: Block[] = [];
  for (const row of rows) {
    const indent = row.text.search(/\S/);
    if (indent < 0) continue;
    const block = blockOpenedBy(row, indent);
    const open = blocks.at(-1);
    if (block) blocks.push(block);
    // Hints under a banner and beside the prompt are drawn in another tone, or far to the right.
    else if (open && indent <= 5 && row.toneAt(indent) === open.tone) open.text += ` ${flatten(row.text)}`;
    // The head of a long answer has scrolled away.
    else if (!open && indent === 2 && row.toneAt(indent) === 'plain') {
      blocks.push({ role: 'message', marker: '', coloured: true, tone: 'plain', text: flatten(row.text) });
    }
  }
  return blocks;
}

function blockOpenedBy(row: Row, indent: number): Block | undefined {
  for (const [role, opener] of ROLES) {
    const width = opener.exec(row.text)?.[0].length;
    if (width === undefined) continue;
    const tone = row.toneAt(width);
    if (role === 'summary' && tone !== 'muted') return undefined;
    const marker = row.text.charAt(indent);
    const text = flatten(row.text.slice(width));
    const remark =
      role === 'message' &&
      (tone === 'muted' ||
        (/^(?:Usage limit (?:reached.* · |reset|has reset)|Automatic continue)/.test(text) &&
          tone !== 'alert' &&
          marker === '∷'));
    return { role: remark ? 'notice' : role, marker, coloured: row.toneAt(indent) !== 'plain', tone, text };
  }
  return undefined;
}

function isError(block: Block, previous: Block | undefined, custom: CustomRules): boolean {
  if ((block.role !== 'message' && block.role !== 'result') || isRetrying(block.text)) return false;
  if (previous && failsToCompact(block, previous)) return true;
  if ((block.coloured && block.tone !== 'alert') || REFUSAL.test(block.text)) return false;
  if (block.role === 'result' && previous && (previous.role === 'shell' || callsTool(previous))) return false;
  if (readsAsError(block.text, custom)) return true;
  // Unknown words count only where nothing but an error is drawn in this colour.
  const fromCommand = previous?.role === 'prompt' && previous.text.startsWith('/');
  return (
    block.coloured &&
    (block.marker === '∷' || (block.role === 'result' && !fromCommand && !/\bhook\b/i.test(block.text)))
  );
}

function endingOf(block: Block): Ending | undefined {
  const { role, text } = block;
  if (role === 'prompt' && text.startsWith('/')) {
    // The old CLI opens the limit menu by running this command itself.
    if (text.startsWith('/rate-limit-options')) return undefined;
    return clears(text) ? { type: 'cleared' } : { type: 'command', command: text };
  }
  if (opensTurn(block)) return role === 'shell' ? { type: 'command', command: `!${text}` } : { type: 'unanswered' };
  if (/^Interrupted (?:·|by user)/.test(text)) return { type: 'interrupted' };
  if ((role === 'message' || role === 'notice') && REFUSAL.test(text)) return { type: 'refused', message: text };
  if (text.startsWith('Args from unknown skill:')) return undefined;
  // The new CLI adds the time of day only to a turn that ended well.
  if (isTiming(block) && / · done\b/.test(text)) return { type: 'answer' };
  return role === 'message' && (block.marker !== '∷' || block.coloured) ? { type: 'answer' } : undefined;
}

/** The old CLI draws this like any other output of a command. */
const failsToCompact = (block: Block, previous: Block): boolean =>
  previous.role === 'prompt' && compacts(previous.text) && /^(?:Error: )?Error during compaction: /.test(block.text);

const opensTurn = (block: Block): boolean =>
  (block.role === 'prompt' && !block.text.startsWith('/rate-limit-options')) ||
  block.role === 'shell' ||
  (block.role === 'notice' && /^Usage limit reset\b/.test(block.text));

const callsTool = (block: Block): boolean => block.role === 'message' && CALLS_TOOL.test(block.text);
const isTiming = (block: Block): boolean => block.role === 'status' && /^\S+ for \d/.test(block.text);
const isSpinner = (block: Block): boolean =>
  (block.role === 'status' && !isTiming(block) && block.text.includes('…')) ||
  ((block.role === 'status' || block.role === 'result') && isRetrying(block.text));

function progressOf(turn: readonly Block[]): Progress {
  const completesTool = (block: Block, index: number): boolean => {
    const previous = turn[index - 1];
    if (block.role === 'summary') return !/^\w+ing\b/.test(block.text);
    return block.role === 'result' && previous !== undefined && callsTool(previous) && !/^\w+ing…/.test(block.text);
  };
  if (turn.some(completesTool)) return 'tool';
  return turn.some((block) => block.role === 'summary' || (block.role === 'message' && block.tone !== 'alert'))
    ? 'answering'
    : 'none';
}
