import type { IFunctionIdentifier, Terminal } from '@xterm/headless';

/** Unlike the public API, xterm.js's core hands a handler the very parameters that its own will then get. */
export interface SequenceHooks {
  registerCsiHandler(id: IFunctionIdentifier, handler: (sequence: { params: Int32Array }) => boolean): unknown;
}

/** Sequences that xterm.js carries out once for each of their count, and the size past which more changes nothing. */
const COUNTED: Readonly<Record<string, 'rows' | 'cols'>> = {
  L: 'rows', // Insert lines
  M: 'rows', // Delete lines
  S: 'rows', // Scroll up
  T: 'rows', // Scroll down
  I: 'cols', // Tab forward
  Z: 'cols', // Tab back
};

/** No real character, with all its marks, is longer. */
const LONGEST_CHARACTER = 32;
const HYPERLINK = 8;

export function isAfterHeapOfMarks({ buffer }: Terminal): boolean {
  const { baseY, cursorX, cursorY } = buffer.active;
  const line = buffer.active.getLine(baseY + cursorY);
  return [1, 2].some((back) => (line?.getCell(cursorX - back)?.getChars().length ?? 0) > LONGEST_CHARACTER);
}

/** Keeps a few bytes of output from costing minutes or gigabytes. */
export function limitSequences(terminal: Terminal, hooks: SequenceHooks): void {
  const clamp = (final: string, most: () => number): unknown =>
    hooks.registerCsiHandler({ final }, ({ params }) => {
      params[0] = Math.min(params[0] ?? 0, most());
      return false;
    });
  for (const [final, size] of Object.entries(COUNTED)) clamp(final, () => terminal[size]);
  // Programs repeat a character to fill a line, and no further.
  clamp('b', () => terminal.cols);
  hooks.registerCsiHandler({ final: 'b' }, () => isAfterHeapOfMarks(terminal));
  // Each link would be kept for as long as its line, and a snapshot holds none.
  terminal.parser.registerOscHandler(HYPERLINK, () => true);
}
