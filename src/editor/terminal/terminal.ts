import * as vscode from 'vscode';
import { classifyInput } from '../../claude/keys';
import { asPlainText } from '../../core/text';
import { RESET_MODES, type Size } from '../../platform/terminal';
import type { HostClient } from '../../sessions/client';
import type { HostMessage, Request } from '../../sessions/protocol';
import { tell } from '../ui';
import { SettledSize } from './settledSize';

/** VS Code has no flow control for extensions. But its answer to this query shows that all before it has been parsed. */
const STATUS_QUERY = '\x1b[5n';
const STATUS_REPLY = '\x1b[0n';
/** How long after `close` an `open` may follow, as it does when the user relaunches the terminal. */
const RELAUNCH_MS = 2000;
const NAMES_KEPT = 32;

/** The terminal tab of a session. It outlives any one host. */
export class SessionTerminal implements vscode.Pseudoterminal {
  private readonly output = new vscode.EventEmitter<string>();
  private readonly closing = new vscode.EventEmitter<void>();
  private readonly naming = new vscode.EventEmitter<string>();
  readonly onDidWrite = forLastListener(this.output.event);
  readonly onDidClose = forLastListener(this.closing.event);
  readonly onDidChangeName = forLastListener(this.naming.event);

  readonly options: vscode.ExtensionTerminalOptions;
  /** As the terminal's focus reports tell. */
  hasFocus = true;
  /** The last names that the tab was given here. VS Code reports its name a moment late, so it may be any of them. */
  private given: string[] = [];
  private size?: SettledSize;
  private client?: HostClient;
  private marks: number[] = [];
  private detaching?: NodeJS.Timeout;
  /** Shown in place of a session, with what Enter then does. */
  private parting?: { text: string; onEnter(): void };

  constructor(private name: string) {
    this.options = { name: this.name, pty: this, iconPath: new vscode.ThemeIcon('sparkle'), isTransient: true };
  }

  get tab(): vscode.Terminal | undefined {
    return vscode.window.terminals.find((terminal) => this.is(terminal));
  }

  /** It shows the session, or is about to. */
  get isShowing(): boolean {
    return this.parting === undefined;
  }

  is(terminal: vscode.Terminal | undefined): boolean {
    return terminal !== undefined && 'pty' in terminal.creationOptions && terminal.creationOptions.pty === this;
  }

  open(dimensions: vscode.TerminalDimensions | undefined): void {
    clearTimeout(this.detaching);
    this.size?.dispose();
    this.size = new SettledSize(sizeOf(dimensions ?? { columns: 120, rows: 30 }), {
      onResize: (size) => this.client?.send({ type: 'resize', size }),
      onDisturbed: () => this.redraw(),
    });
    this.showName();
    if (this.parting) this.output.fire(this.parting.text);
    else this.requestScreen();
  }

  /** VS Code calls this at shutdown and at a relaunch too. It only lets go, and not at once, since that can close a session. */
  close(): void {
    this.size?.dispose();
    this.size = undefined;
    clearTimeout(this.detaching);
    this.detaching = setTimeout(() => this.client?.send({ type: 'detach' }), RELAUNCH_MS);
  }

  /** The tab is gone for good. */
  release(): void {
    this.client?.send({ type: 'detach' });
    this.client = undefined;
  }

  setDimensions(dimensions: vscode.TerminalDimensions): void {
    this.size?.report(sizeOf(dimensions));
  }

  handleInput(data: string): void {
    const mark = data === STATUS_REPLY ? this.marks.shift() : undefined;
    if (mark !== undefined) return this.client?.send({ type: 'drawn', mark });
    if (data === '\x1b[I' || data === '\x1b[O') this.hasFocus = data === '\x1b[I';
    if (this.parting && classifyInput(data) === 'enter') this.parting.onEnter();
    else if (this.client?.input(data) === false) tell('error', 'That paste is too large: the limit is 16 MB.');
  }

  attach(client: HostClient): void {
    // A new host starts on an empty mirror, so the terminal must be empty too.
    if (this.client || this.parting) this.output.fire(`\x18${RESET_MODES}\x1bc`);
    this.client = client;
    this.parting = undefined;
    this.requestScreen();
  }

  write(text: string): void {
    this.output.fire(text);
  }

  onMark({ mark, between }: Extract<HostMessage, { type: 'mark' }>): void {
    // In the middle of an escape sequence, the query would break it.
    if (!between) return this.client?.send({ type: 'drawn', mark });
    this.marks.push(mark);
    this.output.fire(STATUS_QUERY);
  }

  rename(name: string): void {
    if (name === this.name) return;
    this.name = name;
    this.showName();
  }

  /** Leaves the screen readable, with a last word under it. */
  part(message: string, onEnter: () => void): void {
    const text = `\x18${RESET_MODES}\r\n\x1b[7m Claude Auto \x1b[27m ${asPlainText(message).replaceAll('\n', '\r\n')}\r\n`;
    this.client = undefined;
    this.parting = { text, onEnter };
    if (this.size) this.output.fire(text);
  }

  exit(): void {
    if (this.size) this.closing.fire();
    else this.tab?.dispose();
  }

  /** No event tells of a rename, but a name that did not come from here is the user's, and stays. */
  private showName(): void {
    const shown = this.tab?.name;
    if (shown && shown !== this.options.name && !this.given.includes(shown)) return;
    this.given = [...this.given, this.name].slice(-NAMES_KEPT);
    this.naming.fire(this.name);
  }

  private redraw(): void {
    if (!this.client) return;
    // The screen comes with its scrollback, which would otherwise be there twice.
    this.output.fire('\x18\x1b[3J');
    this.requestScreen();
  }

  private requestScreen(): void {
    // Queries that are still on their way get their answers, but the host counts anew from here.
    this.marks = this.marks.map(() => 0);
    if (this.size) this.client?.send(attachRequest(this.size.value));
  }
}

/** At a relaunch VS Code listens again and never stops listening, so it would draw everything twice. */
function forLastListener<T>(event: vscode.Event<T>): vscode.Event<T> {
  let last: vscode.Disposable | undefined;
  return (...args) => {
    last?.dispose();
    return (last = event(...args));
  };
}

function attachRequest(size: Size): Request {
  const scrollback = vscode.workspace.getConfiguration('terminal.integrated').get('scrollback');
  return { type: 'attach', size, scrollback: typeof scrollback === 'number' ? scrollback : undefined };
}

const sizeOf = ({ columns, rows }: vscode.TerminalDimensions): Size => ({
  cols: Math.min(Math.max(columns, 2), 2000),
  rows: Math.min(Math.max(rows, 1), 2000),
});
