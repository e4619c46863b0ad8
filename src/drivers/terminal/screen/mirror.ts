import { SerializeAddon } from '@xterm/addon-serialize';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal, type IBufferCell, type IBufferLine, type IFunctionIdentifier } from '@xterm/headless';
import type { Row, Tone } from '../../../claude/screen/messages';
import type { Grid } from '../../../claude/screen/screen';
import type { Size } from '../../../platform/terminal';
import { UnsavedModes } from './unsavedModes';

/** As in VS Code's own terminal. */
export const SCROLLBACK = 1000;
/** In the normal buffer, a menu can push the banner off a low screen. */
const ROWS_ABOVE_SCREEN = 40;

/** What xterm.js has no public API for. Its version is pinned, and tests cover each. */
interface Internals {
  _core: SequenceHooks & { writeSync(data: string): void; _inputHandler: { _parser: { currentState: number } } };
}

/** A headless copy of the terminal. */
export class Mirror {
  readonly terminal: Terminal;
  title = '';
  private readonly serializer = new SerializeAddon();
  private readonly modes: UnsavedModes;
  private readonly core: Internals['_core'];

  constructor(size: Size) {
    this.terminal = new Terminal({ ...size, scrollback: SCROLLBACK, allowProposedApi: true, logLevel: 'off' });
    this.core = (this.terminal as unknown as Internals)._core;
    this.terminal.loadAddon(this.serializer);
    // VS Code's character widths.
    this.terminal.loadAddon(new Unicode11Addon());
    this.terminal.unicode.activeVersion = '11';
    this.terminal.onTitleChange((title) => (this.title = title.slice(0, 200)));
    limitSequences(this.terminal, this.core);
    this.modes = new UnsavedModes(this.terminal);
  }

  get size(): Size {
    return { cols: this.terminal.cols, rows: this.terminal.rows };
  }

  get isBetweenSequences(): boolean {
    return this.core._inputHandler._parser.currentState === 0;
  }

  /** Parses at once. So the mirror never trails what a client was sent, and nothing queues up behind it. */
  write(data: string): void {
    this.core.writeSync(data);
  }

  /** Output that puts an empty terminal into the mirror's state. */
  snapshot(scrollback = SCROLLBACK): string {
    return `${this.modes.before()}${this.serializer.serialize({ scrollback })}${this.modes.after()}\x1b]0;${this.title}\x07`;
  }

  /** The last line on the screen that is not blank. */
  lastLine(): string | null {
    return (
      this.grid()
        .rows.slice(-this.terminal.rows)
        .findLast((row) => row.text.trim() !== '')
        ?.text.trim() ?? null
    );
  }

  /** Valid until the next write. */
  grid(): Grid {
    const buffer = this.terminal.buffer.active;
    const first = Math.max(0, buffer.baseY - ROWS_ABOVE_SCREEN);
    const cell = buffer.getNullCell();
    const rowOf = (line: IBufferLine | undefined): Row => ({
      // One cell can hold any number of combining marks.
      text: line?.translateToString(true).slice(0, 8 * this.terminal.cols) ?? '',
      toneAt: (column) => toneOf(line?.getCell(column, cell)),
    });
    return {
      rows: Array.from({ length: buffer.baseY + this.terminal.rows - first }, (_, index) =>
        rowOf(buffer.getLine(first + index)),
      ),
      cursor: { row: buffer.baseY + buffer.cursorY - first, column: buffer.cursorX },
    };
  }
}

function toneOf(cell: IBufferCell | undefined): Tone {
  if (cell?.isDim()) return 'muted';
  if (!cell || cell.isFgDefault()) return 'plain';
  const colour = cell.getFgColor();
  if (cell.isFgRGB()) return toneOfRgb(colour >> 16, (colour >> 8) & 255, colour & 255);
  if (colour < 16) return [1, 3, 9, 11].includes(colour) ? 'alert' : [7, 8].includes(colour) ? 'muted' : 'other';
  if (colour >= 232) return toneOfRgb(...([0, 0, 0].fill(8 + (colour - 232) * 10) as [number, number, number]));
  const level = (step: number): number => (Math.floor((colour - 16) / step) % 6) * 51;
  return toneOfRgb(level(36), level(6), level(1));
}

function toneOfRgb(red: number, green: number, blue: number): Tone {
  if (Math.max(red, green, blue) - Math.min(red, green, blue) < 20) return red > 60 && red < 210 ? 'muted' : 'other';
  return red >= green && red > blue + 20 ? 'alert' : 'other';
}

/** Tells `explain` that a turn comes before what follows, which one screen by itself cannot show. */
export const TURN_MARKER = 'turn';

/** The screen as an asciicast v2 recording, with its colours and without the scrollback. */
export function screenAsCast(mirror: Mirror, afterTurn: boolean): string {
  const header = {
    version: 2,
    width: mirror.size.cols,
    height: mirror.size.rows,
    timestamp: Math.floor(Date.now() / 1000),
  };
  const events = [...(afterTurn ? [[0, 'm', TURN_MARKER]] : []), [0, 'o', mirror.snapshot(0)]];
  return [header, ...events].map((line) => `${JSON.stringify(line)}\n`).join('');
}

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
function limitSequences(terminal: Terminal, hooks: SequenceHooks): void {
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

/** Where a terminal driver's output goes. */
export interface DisplayPort {
  readonly mirror: Mirror;
  /** The screen may be too small for Claude's prompt. */
  readonly isCramped: boolean;
  show(data: string): void;
  /** Gives the program a screen that can be read, though the terminal cannot show it. */
  makeRoom(): void;
  /** Undoes `makeRoom`. True if the terminal was covered. */
  uncover(): boolean;
}
