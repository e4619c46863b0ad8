import type { IDisposable } from '@xterm/headless';
import type { ClaudeFiles } from '../../../claude/files/claudeFiles';
import type { Transcript } from '../../../claude/files/transcript';
import type { Key } from '../../../claude/keys';
import { readProgramStatus, readScreen, type Screen } from '../../../claude/screen/screen';
import type { Reading } from '../../../claude/stops/stopFrom';
import type { Actor } from '../../../core/observation';
import { Mirror } from './mirror';
import { Observer, type TerminalObservation } from './observer';

const PROGRAM_STATUS = 7501;
const SYNCHRONIZED_OUTPUT = 2026;
const STATUS_SUPPORTED = `\x1b]${PROGRAM_STATUS};?\x1b\\`;

/** The mirror is read when output has been quiet this long, and at least this often while it flows. */
export const QUIET_MS = 150;
export const LONGEST_UNREAD_MS = 1000;

/** One look at a running `claude`, with all that the keyboard needs. */
export interface TerminalState extends TerminalObservation, Pick<Screen, 'box' | 'asksToReview' | 'conversation'> {
  /** Undefined where vim mode is off. */
  vimMode: 'insert' | 'normal' | undefined;
  midFrame: boolean;
  /** Counts the chunks that it has written. */
  outputs: number;
  /** Undefined where Claude Code's own files cannot be read. */
  conversationId: string | undefined;
  /** When the transcript last got a prompt. */
  promptAt: number | undefined;
}

interface Options {
  reading: Reading;
  /** A recording has none. */
  files?: ClaudeFiles;
  /** What the conversation held before. */
  transcript?: Transcript;
  now: () => number;
  /** Writes to `claude`. */
  answer(data: string): void;
  onChange(): void;
}

/** Tells the observer what one `claude` draws and writes, live or in a recording. It parses the screen only after a change. */
export class Watcher {
  readonly observer: Observer;
  /** Claude Code draws no prompt box in this mode. */
  screenReader = false;
  permissionMode?: string;
  /** The one that the user has chosen since this process began. */
  model?: string;
  private readonly startedAt: number;
  private readonly hooks: IDisposable[];
  private lastWhole?: Screen;
  /** Vim's normal mode looks just like no vim mode. */
  private usesVim = false;
  private outputs = 0;
  private lastOutputAt = 0;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly mirror: Mirror,
    private readonly options: Options,
  ) {
    const { terminal } = mirror;
    this.startedAt = options.now();
    this.observer = new Observer(options.reading, this.startedAt, options.transcript);
    this.hooks = [
      terminal.onTitleChange((title) => this.observer.onTitle(title)),
      terminal.parser.registerOscHandler(PROGRAM_STATUS, (payload) => {
        const status = readProgramStatus(payload);
        if (status) this.observer.onStatus(status, options.now());
        else if (payload === '?') options.answer(STATUS_SUPPORTED);
        return true;
      }),
      // The end of a frame is the same place in the output, however that was split into chunks.
      terminal.parser.registerCsiHandler({ prefix: '?', final: 'l' }, (modes) => {
        if (modes.includes(SYNCHRONIZED_OUTPUT) && this.observer.needsFrames)
          this.observer.onFrame(this.screen(), options.now());
        return false;
      }),
    ];
  }

  /** `claude` is in the middle of drawing. */
  get midFrame(): boolean {
    return this.mirror.terminal.modes.synchronizedOutputMode;
  }

  screen(): Screen {
    return readScreen(this.mirror.grid(), this.options.reading.custom);
  }

  onKey(key: Key, by: Actor): void {
    if (key !== 'report') this.observer.onKey(key, by, () => this.screen(), this.options.now());
  }

  look(): TerminalState {
    const screen = (this.lastWhole ??= this.screen());
    const files = this.options.files?.read();
    this.screenReader = !screen.box && (this.screenReader || screen.screenReader);
    this.usesVim ||= screen.inserting;
    const chosen = files?.transcript.chosenModel;
    if (chosen && chosen.at >= this.startedAt) this.model = chosen.name;
    // A footer that has stopped naming a mode which allows more than the default is back at the default.
    const wasWide = /^(?:acceptEdits|auto|bypassPermissions)$/.test(this.permissionMode ?? '');
    if (screen.box)
      this.permissionMode =
        screen.permissionMode ?? (wasWide && screen.draft !== null ? 'default' : this.permissionMode);
    return {
      ...this.observer.look(screen, files, this.options.now()),
      box: screen.box,
      asksToReview: screen.asksToReview,
      conversation: screen.conversation,
      vimMode: screen.inserting ? 'insert' : this.usesVim ? 'normal' : undefined,
      midFrame: this.midFrame,
      outputs: this.outputs,
      conversationId: files?.conversationId,
      promptAt: files?.transcript.promptAt,
    };
  }

  /** `show` writes a chunk of live output to the mirror. */
  onOutput(show: () => void): void {
    const wasBusy = this.observer.busy;
    show();
    this.outputs++;
    // Half a frame is no screen: the last whole one stands for it.
    if (!this.midFrame) this.forgetScreen();
    this.lastOutputAt = performance.now();
    this.timer ??= setTimeout(() => this.lookWhenQuiet(performance.now()), QUIET_MS);
    // The record must know of a turn at once, in case the host is the next to die.
    if (!wasBusy && this.observer.busy) this.options.onChange();
  }

  forgetScreen(): void {
    this.lastWhole = undefined;
  }

  dispose(): void {
    clearTimeout(this.timer);
    for (const hook of this.hooks) hook.dispose();
  }

  private lookWhenQuiet(since: number): void {
    const now = performance.now();
    const wait = Math.min(this.lastOutputAt + QUIET_MS, since + LONGEST_UNREAD_MS - QUIET_MS) - now;
    this.timer = wait > 1 ? setTimeout(() => this.lookWhenQuiet(since), wait) : undefined;
    if (this.timer) return;
    if (now - this.lastOutputAt >= QUIET_MS - 1) this.forgetScreen();
    this.options.onChange();
  }
}
