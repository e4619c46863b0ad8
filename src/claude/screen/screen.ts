import { flatten, type CustomRules } from '../stops/catalogue';
import { readMessages, type Messages, type Row } from './messages';

/** The terminal's last rows, with the cursor's place among them. */
export interface Grid {
  rows: readonly Row[];
  cursor: { row: number; column: number };
}

/** `other` is every screen on which a key could mean anything: dialogs, pickers, shell mode, the unknown. */
export type Surface = 'prompt' | 'limit-menu' | 'other';

/** The prompt's input box, as far as it is in view. */
export interface InputBox {
  rows: string[];
  cursor: { row: number; column: number };
  /** How many rows of a tall draft have scrolled out of view. */
  above: number;
  below: number;
  /** How many columns a row has for text. */
  width: number;
}

export interface Screen {
  surface: Surface;
  draft: string | null;
  /** There is one while the prompt is drawn, also under a dialog that waits for the draft to go. */
  box: InputBox | null;
  /** Claude Code has taken invisible characters out of the prompt, and wants it submitted again. */
  asksToReview: boolean;
  /** The line with which Claude Code starts in screen reader mode is in view. */
  screenReader: boolean;
  stashed: boolean;
  working: boolean;
  /** The footer, while it says that Claude Code will continue by itself. */
  builtInWait: string | null;
  /** The row above the prompt says that the built-in wait has just been cancelled. */
  waitCancelled: boolean;
  /** The row above the prompt, while it says that work is billed to usage credits. */
  paidUsage: string | null;
  /** The Rewind dialog is open. */
  rewinding: boolean;
  /** Vim mode, in which the first Esc only leaves insert mode. */
  inserting: boolean;
  /** The user has scrolled back, so the end of the conversation is not in view. */
  scrolledBack: boolean;
  /** Null where the footer names no mode, as that of an older Claude Code does not name its default. */
  permissionMode: string | null;
  conversation: Messages;
}

/** The prompt alone has a no-break space after its mark: menus and the agents view have a plain one. */
const PROMPT_MARK = /^[❯>]\u00a0/;
const MARK_WIDTH = 2;
const PLACEHOLDER =
  /^(?:Send a message to try again|Once fixed, send a message|Try ".*|Press up to edit queued messages)$/;

/** A line that a plugin has pinned under the prompt. */
const PLUGIN_STATUS = /^ *⚠ [\w.@-]+: /;
const DIALOG_ABOVE = /^ {2}Send or clear your message to answer/;

/** The footer begins the mode's name with a mark, which a status line of the user's does not. */
const MODE_LABELS = [
  [/⏸ plan mode/, 'plan'],
  [/⏵⏵ don['’]t ask/, 'dontAsk'],
  [/⏵⏵ accept edits/, 'acceptEdits'],
  [/⏵⏵ auto mode/, 'auto'],
  [/⏵⏵ bypass permissions/, 'bypassPermissions'],
  [/⏸ manual mode|\? for shortcuts/, 'default'],
] as const;

const isRule = (row: Row): boolean => /^[─▔]/.test(row.text);
const textOfRows = (rows: readonly Row[]): string => flatten(rows.map((row) => row.text).join(' '));

export function readScreen(grid: Grid, custom: CustomRules): Screen {
  const { rows } = grid;
  const box = promptBox(grid);
  const end = box?.top ?? conversationEnd(rows);
  const conversation = readMessages(rows.slice(0, end), custom);
  const footer = box ? textOfRows(rows.slice(box.bottom + 1).filter((row) => !PLUGIN_STATUS.test(row.text))) : '';
  const hints = box ? textOfRows(rows.slice(Math.max(0, box.top - 1), box.top)) : '';
  const waiting = /Continuing (?:automatically|shortly)|^⚠ Usage limit reached/.test(footer);
  const asking =
    box &&
    rows.slice(Math.max(0, end - 3), end).some((row) => DIALOG_ABOVE.test(row.text) && row.toneAt(2) === 'muted');
  return {
    surface: box ? (asking ? 'other' : 'prompt') : showsLimitMenu(textOfRows(rows.slice(end))) ? 'limit-menu' : 'other',
    draft: box ? draftIn(grid, box) : null,
    box: box ? inputBoxOf(grid, box) : null,
    asksToReview: /Removed \d+ invisible/.test(`${hints} ${footer}`),
    screenReader: !box && rows.some((row) => row.text.startsWith('[Screen Reader Mode: on')),
    stashed: /(?:draft|›) stashed/.test(`${hints} ${footer}`),
    working: conversation.spinning || /\besc to interrupt/i.test(footer),
    builtInWait: waiting ? footer.replace(/^⚠ /, '') : null,
    waitCancelled: /automatic continue cancelled/i.test(`${hints} ${footer}`),
    permissionMode: MODE_LABELS.find(([label]) => label.test(footer))?.[1] ?? null,
    paidUsage: /(?:now using (?:usage credits|extra usage)).*/i.exec(`${hints} ${footer}`)?.[0] ?? null,
    rewinding: !box && rows.slice(end).some((row) => row.text.trim() === 'Rewind'),
    inserting: footer.includes('-- INSERT --'),
    scrolledBack: /(?:Jump to bottom|\d+ new messages?)[^↓]{0,20}↓/.test(
      textOfRows(rows.slice(Math.max(0, end - 3), end)),
    ),
    conversation,
  };
}

interface Box {
  top: number;
  bottom: number;
}

/** The rules above and below the ordinary prompt. It must hold the cursor: a search keeps the box but takes the keys. */
function promptBox({ rows, cursor }: Grid): Box | undefined {
  const top = rows.findLastIndex((row, index) => index < cursor.row && isRule(row));
  const bottom = rows.findIndex((row, index) => index > cursor.row && isRule(row));
  if (top < 0 || bottom < 0) return undefined;
  const [first, ...more] = rows.slice(top + 1, bottom);
  if (!first || more.some((row) => /^ ?\S/.test(row.text))) return undefined;
  if (!PROMPT_MARK.test(first.text)) return isScrolledDraft(rows.slice(top)) ? { top, bottom } : undefined;
  // While a subagent's conversation is in view, the prompt speaks to that agent.
  return first.text.startsWith('Message @', MARK_WIDTH) ? undefined : { top, bottom };
}

/** A tall draft scrolls the prompt's mark away. Shell mode, whose rule is red, and lists must not pass for one. */
function isScrolledDraft([rule, ...below]: readonly Row[]): boolean {
  if (!rule || !/^─+ ↑ \d+ more /.test(rule.text) || rule.toneAt(0) === 'alert') return false;
  return !below.some((row) => /^\s*❯|^ {2}! for shell mode/.test(row.text));
}

/** Where a dialog begins: at the first rule below the last thing that Claude wrote. */
function conversationEnd(rows: readonly Row[]): number {
  const lastWritten = rows.findLastIndex((row) => /^(?:[●⏺∷✻]| {2}⎿)/.test(row.text));
  const rule = rows.findIndex((row, index) => index > lastWritten && isRule(row));
  return rule < 0 ? Math.min(rows.length, lastWritten + 6) : rule;
}

function showsLimitMenu(dialog: string): boolean {
  if (/\d\. Stop and wait for limit to reset/.test(dialog)) return true;
  return /What do you want to do\?.*\d\. .*(?:limit to reset|usage credits|extra usage|upgrade your plan).*enter to confirm/i.test(
    dialog,
  );
}

function inputBoxOf({ rows, cursor }: Grid, { top, bottom }: Box): InputBox {
  const hidden = (rule: number): number => Number(/^─+ [↑↓] (\d+) more /.exec(rows[rule]?.text ?? '')?.[1] ?? 0);
  return {
    rows: rows.slice(top + 1, bottom).map((row) => row.text.slice(MARK_WIDTH).trimEnd()),
    cursor: { row: cursor.row - top - 1, column: cursor.column - MARK_WIDTH },
    above: hidden(top),
    below: hidden(bottom),
    // Claude Code keeps a margin on the right as well.
    width: (rows[bottom]?.text.length ?? 0) - 2 * MARK_WIDTH,
  };
}

function draftIn({ rows, cursor }: Grid, { top, bottom }: Box): string | null {
  const lines = rows.slice(top + 1, bottom);
  const text = lines
    .map((row) => row.text.slice(MARK_WIDTH).trimEnd())
    .join('\n')
    .trim();
  const [first] = lines;
  if (text === '' || !first) return null;
  if (cursor.row !== top + 1 || cursor.column !== MARK_WIDTH) return text;
  // A suggestion is muted, but for the character under the cursor.
  const columns = Array.from(first.text, (_, column) => column).filter(
    (column) => column > MARK_WIDTH && first.text.charAt(column).trim() !== '',
  );
  const muted = columns.length > 0 && columns.every((column) => first.toneAt(column) === 'muted');
  const colourless = rows[top]?.toneAt(0) === 'plain';
  return muted || (colourless && PLACEHOLDER.test(text)) ? null : text;
}

/** A report that the CLI sends as OSC 7501. */
export interface ProgramStatus {
  state: string;
  kind?: string;
  message: string;
}

/** Reads `state=error:app=claude-code:msg=<base64>`. Reports with an id are about a subtask, and are left out. */
export function readProgramStatus(payload: string): ProgramStatus | undefined {
  const fields = new Map(payload.split(':').map((field) => field.split('=', 2) as [string, string | undefined]));
  const state = fields.get('state');
  if (!state || fields.has('id')) return undefined;
  return { state, kind: fields.get('kind'), message: Buffer.from(fields.get('msg') ?? '', 'base64').toString() };
}
