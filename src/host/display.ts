import { Mirror, SCROLLBACK, type DisplayPort } from '../drivers/terminal/screen/mirror';
import type { Source } from '../drivers/terminal/terminalDriver';
import { CLEAR_SCREEN, RESET_MODES, type Size } from '../platform/terminal';
import type { Client } from './clients';

/** Flow control counts characters. The pty is paused while more than a window of them is undrawn. */
const WINDOW = 192 * 1024;
const MARK_EVERY = 48 * 1024;
/** A terminal that holds the pty up for this long is sent nothing more, and a snapshot once it has caught up. */
const PATIENCE_MS = 2000;

/** A terminal that holds a flood up for this long, and keeps no more lines than the mirror, skips to its end. */
const SKIP_AFTER_MS = 300;
/** A flood is over when output has paused for this long. */
const FLOOD_GAP_MS = 100;

/** Cancels a sequence that was cut short, and leaves a blank screen in no mode. */
const WIPE = `\x18${RESET_MODES}${CLEAR_SCREEN}`;

const UNATTACHED_SIZE: Size = { cols: 120, rows: 30 };
/** Below this, Claude Code may leave its prompt or its menu partly undrawn. */
const SMALLEST_READABLE: Size = { cols: 30, rows: 12 };
const COVER = 'Too small to resume in, so Claude runs out of view. Enlarge this terminal, or press a key.';

interface Terminal {
  client: Client;
  size: Size;
  /** The mirror has been made larger than this terminal, which shows a notice instead. */
  covered: boolean;
  sent: number;
  marked: number;
  drawn: number;
  behind: boolean;
  maySkip: boolean;
}

/** Carries output to the mirror and to the one terminal that is attached, and that terminal's input back. */
export class Display implements DisplayPort {
  readonly mirror = new Mirror(UNATTACHED_SIZE);
  source?: Source;
  private terminal?: Terminal;
  private blank = true;
  private patience?: NodeJS.Timeout;
  /** When output last came, or was let through again. */
  private flowedAt = 0;
  private heldUpSince?: number;

  constructor() {
    // Each query gets one answer: from the terminal if it was sent the query, else from the mirror.
    this.mirror.terminal.onData((reply) => {
      if (!this.follower) this.source?.pty.write(reply);
    });
  }

  get attached(): boolean {
    return this.terminal !== undefined;
  }

  get isCramped(): boolean {
    const { cols, rows } = this.mirror.size;
    return cols < SMALLEST_READABLE.cols || rows < SMALLEST_READABLE.rows;
  }

  show(data: string): void {
    if (!this.isFlooding) this.heldUpSince = undefined;
    const terminal = this.follower;
    if (terminal) this.send(terminal, data);
    this.blank = false;
    this.mirror.write(data);
    this.flowedAt = performance.now();
    if (terminal) this.pace(terminal);
  }

  /** Makes room for a new process. */
  reset(): void {
    if (!this.blank) this.show(WIPE);
  }

  attach(client: Client, size: Size, scrollback = Infinity): void {
    if (this.terminal?.client !== client) this.terminal?.client.send({ type: 'displaced' });
    this.release();
    const maySkip = scrollback <= SCROLLBACK;
    this.terminal = { client, size, covered: false, sent: 0, marked: 0, drawn: 0, behind: false, maySkip };
    this.resizeMirror(size);
    if (!this.blank) this.send(this.terminal, `${RESET_MODES}${CLEAR_SCREEN}${this.mirror.snapshot()}`);
  }

  /** True if this client was the attached one. */
  detach(client: Client): boolean {
    if (this.terminal?.client !== client) return false;
    this.terminal = undefined;
    this.release();
    return true;
  }

  input(client: Client, data: string): void {
    if (this.terminal?.client === client) this.source?.input(data);
  }

  resize(client: Client, size: Size): void {
    if (this.terminal?.client !== client) return;
    this.terminal.size = size;
    if (!this.uncover()) this.resizeMirror(size);
  }

  /** Gives the program a screen that can be read, though the terminal cannot show it. */
  makeRoom(): void {
    if (this.terminal) {
      Object.assign(this.terminal, { covered: true, behind: false });
      this.send(this.terminal, `${WIPE}${COVER}`);
      this.release();
    }
    this.resizeMirror(UNATTACHED_SIZE);
  }

  /** Undoes `makeRoom`. True if the terminal was covered. */
  uncover(): boolean {
    const { terminal } = this;
    if (!terminal?.covered) return false;
    terminal.covered = false;
    this.resizeMirror(terminal.size);
    this.redraw(terminal, SCROLLBACK);
    return true;
  }

  drawn(client: Client, mark: number): void {
    const { terminal } = this;
    if (terminal?.client !== client || mark > terminal.marked) return;
    terminal.drawn = Math.max(terminal.drawn, mark);
    if (terminal.sent - terminal.drawn < WINDOW) this.release();
    if (!terminal.behind || terminal.drawn < terminal.marked) return;
    if (!terminal.maySkip || !this.isFlooding) return this.catchUp();
    // Until the flood ends, it is shown the screen alone, as often as it can draw one.
    this.redraw(terminal, 0);
    this.mark(terminal, true);
  }

  /** Sends the present screen to a terminal that has missed output. */
  catchUp(): void {
    if (this.uncover() || !this.terminal?.behind) return;
    this.terminal.behind = false;
    this.redraw(this.terminal, SCROLLBACK);
  }

  /** The terminal, while it is sent all output. */
  private get follower(): Terminal | undefined {
    return this.terminal?.behind || this.terminal?.covered ? undefined : this.terminal;
  }

  private get isFlooding(): boolean {
    return this.patience !== undefined || performance.now() - this.flowedAt < FLOOD_GAP_MS;
  }

  private resizeMirror({ cols, rows }: Size): void {
    const { size } = this.mirror;
    if (cols === size.cols && rows === size.rows) return;
    this.mirror.terminal.resize(cols, rows);
    this.source?.onResize();
  }

  private redraw(terminal: Terminal, scrollback: number): void {
    this.send(terminal, `${WIPE}\x1b[3J${this.mirror.snapshot(scrollback)}`);
  }

  private mark(terminal: Terminal, between: boolean): void {
    terminal.marked = terminal.sent;
    terminal.client.send({ type: 'mark', mark: terminal.marked, between });
  }

  private send(terminal: Terminal, data: string): void {
    terminal.client.sendOutput(data);
    terminal.sent += data.length;
  }

  private pace(terminal: Terminal): void {
    const unmarked = terminal.sent - terminal.marked;
    const between = this.mirror.isBetweenSequences;
    if (unmarked >= (between ? MARK_EVERY : WINDOW / 2)) this.mark(terminal, between);
    if (terminal.sent - terminal.drawn < WINDOW || this.patience) return;
    this.heldUpSince ??= this.flowedAt;
    terminal.behind = terminal.maySkip && this.flowedAt - this.heldUpSince >= SKIP_AFTER_MS;
    if (terminal.behind) return;
    this.source?.pty.setPaused(true);
    this.patience = setTimeout(() => {
      terminal.behind = true;
      this.release();
    }, PATIENCE_MS);
  }

  private release(): void {
    if (this.patience) this.flowedAt = performance.now();
    clearTimeout(this.patience);
    this.patience = undefined;
    this.source?.pty.setPaused(false);
  }
}
