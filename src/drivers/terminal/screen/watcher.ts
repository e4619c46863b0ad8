import type { ClaudeFiles } from '../../../claude/files/claudeFiles';
import type { Screen } from '../../../claude/screen/screen';
import type { TerminalState } from '../keyboard/keyboardPort';
import { LONGEST_UNREAD_MS, QUIET_MS, type Detector } from './detector';

/** Reads a live `claude`'s screen and files. It parses the screen only after a change, and calls `onChange` then. */
export class Watcher {
  /** Claude Code draws no prompt box in this mode. */
  screenReader = false;
  permissionMode?: string;
  /** The one that the user has chosen since this process began. */
  model?: string;
  private readonly startedAt = Date.now();
  private screen?: Screen;
  /** Vim's normal mode looks just like no vim mode. */
  private usesVim = false;
  private outputs = 0;
  private lastOutputAt = 0;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly detector: Detector,
    private readonly files: ClaudeFiles,
    private readonly onChange: () => void,
  ) {}

  look(): TerminalState {
    const screen = (this.screen ??= this.detector.screen());
    const files = this.files.read();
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
      ...this.detector.look(screen, files),
      box: screen.box,
      asksToReview: screen.asksToReview,
      conversation: screen.conversation,
      vimMode: screen.inserting ? 'insert' : this.usesVim ? 'normal' : undefined,
      midFrame: this.detector.midFrame,
      outputs: this.outputs,
      conversationId: files?.conversationId,
      promptAt: files?.transcript.promptAt,
    };
  }

  /** `show` writes a chunk to the mirror. */
  onOutput(show: () => void): void {
    const { detector } = this;
    const wasBusy = detector.observer.busy;
    show();
    this.outputs++;
    // Half a frame is no screen: the last whole one stands for it.
    if (!detector.midFrame) this.forgetScreen();
    this.lastOutputAt = performance.now();
    this.timer ??= setTimeout(() => this.lookWhenQuiet(performance.now()), QUIET_MS);
    // The record must know of a turn at once, in case the host is the next to die.
    if (!wasBusy && detector.observer.busy) this.onChange();
  }

  forgetScreen(): void {
    this.screen = undefined;
  }

  dispose(): void {
    clearTimeout(this.timer);
  }

  private lookWhenQuiet(since: number): void {
    const now = performance.now();
    const wait = Math.min(this.lastOutputAt + QUIET_MS, since + LONGEST_UNREAD_MS - QUIET_MS) - now;
    this.timer = wait > 1 ? setTimeout(() => this.lookWhenQuiet(since), wait) : undefined;
    if (this.timer) return;
    if (now - this.lastOutputAt >= QUIET_MS - 1) this.forgetScreen();
    this.onChange();
  }
}
