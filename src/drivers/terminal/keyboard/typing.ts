import {
  comparable,
  firstLetters,
  isShownWhole,
  pasteKeys,
  PLACEHOLDER,
  showsPrompt,
  symbolsIn,
} from '../../../claude/typedPrompt';
import type { TerminalState } from '../screen/watcher';
import { isEmptyPrompt, pressAndSee, settledBindings, until, untilAwake, type KeyboardJob } from './keyboardJob';

const LEFT_BEHIND = "Some of Claude Auto's text may still be in Claude's prompt. Look before you send it.";

/** A paste is given this long to show, and a millisecond more for each character. */
const PASTE_MS = 8000;
const LONGEST_PASTE_MS = 30_000;
/** On a busy machine a prompt that is half drawn can look like a dialog for this long. */
const HALF_DRAWN_MS = 3000;

/** `in-the-way` is text or a screen that the user's own last keys have brought up only now. */
export type Typed = 'shown' | 'in-the-way' | 'failed';

/** As Backspace counts. */
const lengthOf = (text: string): number =>
  /^[ -~]*$/.test(text) ? text.length : [...new Intl.Segmenter().segment(text)].length;

/** The most columns that a text can take. */
const widestOf = (text: string): number => text.replace(/[^ -~]/gu, '  ').length;

/**
 * Types into a prompt that looks empty. Unless the answer is `shown`, none of the text is left there.
 *
 * A few letters go first. Claude reads in order, so once they show, it has read all that the user typed before, and
 * we see whether they stand alone.
 */
export async function typeAlone(job: KeyboardJob, text: string): Promise<Typed> {
  const start = firstLetters(text);
  job.press(pasteKeys(start));
  const showsStart = ({ surface, draft }: TerminalState): boolean =>
    surface === 'prompt' && draft !== null && comparable(draft).includes(comparable(start));
  const answered = await untilAwake(job, (seen) => seen.surface !== 'prompt' || showsStart(seen));
  const first = answered && (await until(job, showsStart, HALF_DRAWN_MS));
  if (!first) {
    // A dialog may only have covered the prompt.
    job.warn(LEFT_BEHIND);
    return answered ? 'in-the-way' : 'failed';
  }
  if (!standsAlone(first, start)) {
    const backspace = (await settledBindings(job))?.editingKey('backspace');
    // That may have taken seconds, in which a dialog can open.
    const seen = job.look();
    const mayErase = backspace && seen && showsStart(seen) && seen.vimMode !== 'normal';
    const isOut = mayErase && (await pressAndSee(job, backspace.input.repeat(lengthOf(start))));
    if (!isOut) job.warn(LEFT_BEHIND);
    return 'in-the-way';
  }
  // A long text becomes one attachment, which must have its first word too.
  const goesOn = isShownWhole(text) && text.startsWith(start);
  if (!goesOn && !(await clearPrompt(job))) return 'failed';
  const rest = goesOn ? text.slice(start.length) : text;
  if (rest !== '') await pressAndSee(job, pasteKeys(rest));
  if (await until(job, (seen) => showsText(seen, text), PASTE_MS + Math.min(text.length, LONGEST_PASTE_MS)))
    return 'shown';
  await clearPrompt(job);
  return 'failed';
}

export const showsText = (seen: TerminalState | undefined, text: string): boolean =>
  seen?.surface === 'prompt' && showsPrompt(seen.draft, text);

function standsAlone({ draft, box }: TerminalState, start: string): boolean {
  if (draft === null || box?.rows.length !== 1 || box.above + box.below > 0) return false;
  if (box.cursor.column > widestOf(start)) return false;
  return comparable(draft) === comparable(start) && symbolsIn(draft).length <= symbolsIn(start).length;
}

/** Empties a prompt that holds nothing but our own text. */
export async function clearPrompt(job: KeyboardJob): Promise<boolean> {
  while (!isEmptyPrompt(job.look())) if (!(await eraseRow(job))) return leaveBehind(job);
  return true;
}

/** Takes `text` off the end of the prompt, where Claude Code puts what a hook has refused: on a line below any draft. */
export async function takeBack(job: KeyboardJob, text: string): Promise<boolean> {
  const lines = text.split('\n');
  const firstWithWords = lines.findIndex((line) => comparable(line) !== '');
  let words = comparable(text);
  // Lines of symbols alone above the first words, such as a rule, are not among `words`.
  let symbols = symbolsIn(lines.slice(0, firstWithWords < 0 ? undefined : firstWithWords).join(''));
  while (words !== '' || symbols !== '') {
    const row = lastRow(job.look());
    if (row === undefined) return leaveBehind(job);
    if (!isShownWhole(text) && PLACEHOLDER.test(row)) words = symbols = '';
    else if (!words.endsWith(comparable(row))) return leaveBehind(job);
    else if (words !== '') words = words.slice(0, words.length - comparable(row).length);
    else if (symbols.endsWith(symbolsIn(row))) symbols = symbols.slice(0, symbols.length - symbolsIn(row).length);
    else return leaveBehind(job);
    if (!(await eraseRow(job))) return leaveBehind(job);
  }
  const seen = job.look();
  return seen?.draft === null || lastRow(seen) !== '' || eraseRow(job);
}

/** Whether the prompt ends in the end of `text`. */
export function endsIn(seen: TerminalState, text: string): boolean {
  const row = seen.draft === null ? '' : (seen.box?.rows.at(-1) ?? '');
  return row !== '' && (comparable(text).endsWith(comparable(row)) || (!isShownWhole(text) && PLACEHOLDER.test(row)));
}

/** The prompt's last row, if the cursor is at its end. */
function lastRow(seen: TerminalState | undefined): string | undefined {
  if (seen?.surface !== 'prompt' || !seen.box) return undefined;
  const { rows, cursor, below } = seen.box;
  const row = rows.at(-1) ?? '';
  // A hint may follow a slash command, and in vim's normal mode the cursor is on the last letter.
  const atEnd = cursor.column >= lengthOf(row) - (seen.vimMode === 'normal' ? 1 : 0) || row.startsWith('/');
  return below === 0 && cursor.row === rows.length - 1 && atEnd ? row : undefined;
}

/** Deletes the last row, or a part of it, or the line break before an empty one. */
async function eraseRow(job: KeyboardJob): Promise<boolean> {
  const bindings = await settledBindings(job);
  const seen = job.look();
  const row = lastRow(seen);
  if (row === undefined) return false;
  if (seen?.vimMode === 'normal' && (await pressAndSee(job, 'A'))?.vimMode !== 'insert') return false;
  const backspace = bindings?.editingKey('backspace')?.input;
  // One Backspace takes a whole placeholder, and the screen does not show the spaces at a row's end.
  const spaces = Math.max(0, (seen?.box?.cursor.column ?? 0) - widestOf(row));
  const count = row === '' || PLACEHOLDER.test(row) ? 1 : lengthOf(row) + spaces;
  const keys = (row === '' ? undefined : bindings?.editingKey('ctrl+u')?.input) ?? backspace?.repeat(count);
  return keys !== undefined && (await pressAndSee(job, keys)) !== undefined;
}

function leaveBehind(job: KeyboardJob): false {
  job.warn(LEFT_BEHIND);
  return false;
}
