import type { Observation } from '../core/detection/observation';
import type { Screen } from '../core/detection/screen';
import type { Reading, Stop } from '../core/detection/stop';
import { classifyInput, withoutSuspend } from '../core/keys';
import { configDirOf } from '../session/conversations';
import type { Conversation } from '../session/record';
import type { Claude, Exit, Sight, Submission } from './claude';
import { ClaudeFiles } from './claudeFiles';
import { Detector, LONGEST_UNREAD_MS, QUIET_MS } from './detector';
import type { Display, Source } from './display';
import { Keyboard } from './keyboard';
import { PausablePty, type Program } from './pausablePty';

interface Options extends Program {
  reading: Reading;
  display: Display;
  onChange(): void;
  onExit(exit: Exit): void;
  warn: (problem: string) => void;
}

/** A terminal's own answer to the program-status query, which the detector has answered already. */
// oxlint-disable-next-line no-control-regex
const STATUS_REPLY = /\x1b\]7501;\?[^\x07\x1b]*(?:\x07|\x1b\\)/g;

/** Declining a dialog at the start ends `claude` with an error code, this soon after the key. */
const KEY_TO_EXIT_MS = 3000;
/** A terminal that is too small to read is left to the user until this long after their last key. */
const KEY_TO_COVER_MS = 10_000;

/** One `claude` process in a pty. */
export class InteractiveClaude implements Claude, Source {
  readonly pty: PausablePty;
  private readonly detector: Detector;
  private readonly files: ClaudeFiles;
  private readonly keyboard: Keyboard;
  private screen?: Screen;
  private surface?: Screen['surface'];
  private surfaceSince = performance.now();
  private hasDrawn = false;
  private lastKeyAt = performance.now();
  private hasHadKey = false;
  private lastOutputAt = 0;
  private lookTimer?: NodeJS.Timeout;
  /** The user's keys, kept back while the keyboard is at work. */
  private heldKeys?: string[];

  constructor(private readonly options: Options) {
    const { display, reading } = options;
    this.detector = new Detector(display.mirror, { reading, now: Date.now, answer: (data) => this.pty.write(data) });
    this.files = new ClaudeFiles(configDirOf(options.env), () => this.pty.pid);
    this.pty = new PausablePty(
      options,
      display.mirror.size,
      (data) => this.onOutput(data),
      (exit) => this.onExit(exit),
    );
    this.keyboard = new Keyboard({
      look: () => {
        if (this.pty.exited) return undefined;
        return { ...this.observe(), inserting: this.screen?.inserting ?? false, midFrame: this.detector.midFrame };
      },
      press: (keys) => {
        this.detector.onKey(classifyInput(keys), 'us');
        this.pty.write(keys);
      },
      userIsWaiting: () => (this.heldKeys?.length ?? 0) > 0,
      warn: options.warn,
    });
  }

  get pid(): number {
    return this.pty.pid;
  }

  /** Undefined while unknown, null while there is nothing to resume. */
  get conversation(): Conversation | null | undefined {
    return this.files.conversation;
  }

  look(): Sight {
    const seen = this.observe();
    const now = performance.now();
    // Neither the blank screen of a slow start nor one without room for the prompt is a dialog.
    this.hasDrawn ||= this.options.display.mirror.lastLine() !== null;
    if (seen.surface !== this.surface || !this.hasDrawn || this.lacksRoom(seen)) this.surfaceSince = now;
    this.surface = seen.surface;
    return { seen, keyIdleMs: now - this.lastKeyAt, surfaceAgeMs: now - this.surfaceSince };
  }

  /** While keys may have to be sent, a panel that is dragged nearly shut must not hide the prompt from us. */
  keepReadable(needed: boolean, seen: Observation): void {
    const { display } = this.options;
    if (!needed) display.uncover();
    else if (this.lacksRoom(seen) && performance.now() - this.lastKeyAt >= KEY_TO_COVER_MS) display.makeRoom();
  }

  adopt(stop: Stop): void {
    this.detector.observer.adopt(stop);
  }

  submit(submission: Submission): Promise<string | undefined> {
    return this.withKeysHeld(() => this.keyboard.submit(submission));
  }

  stopBuiltInWait(): Promise<string | undefined> {
    return this.withKeysHeld(() => this.keyboard.stopBuiltInWait());
  }

  input(sent: string): void {
    // No shell is there to continue a `claude` that has suspended itself. On Windows the key means undo.
    const data = process.platform === 'win32' ? sent : withoutSuspend(sent);
    const key = classifyInput(data);
    if (key === 'report') return this.pty.write(data.replace(STATUS_REPLY, ''));
    this.lastKeyAt = performance.now();
    this.hasHadKey = true;
    if (this.heldKeys) return void this.heldKeys.push(data);
    // This key was not meant for a screen that the user could not see.
    if (this.options.display.uncover()) return;
    this.pty.write(data);
    this.detector.onKey(key, 'user');
  }

  onResize(): void {
    this.screen = undefined;
    this.pty.resize(this.options.display.mirror.size);
  }

  private lacksRoom({ surface, busy }: Observation): boolean {
    return surface === 'other' && !busy && this.options.display.isCramped;
  }

  private observe(): Observation {
    this.screen ??= this.detector.screen();
    return this.detector.look(this.screen, this.files.read());
  }

  private async withKeysHeld(typing: () => Promise<string | undefined>): Promise<string | undefined> {
    const held: string[] = (this.heldKeys = []);
    try {
      return await typing();
    } finally {
      this.heldKeys = undefined;
      for (const data of held) this.input(data);
    }
  }

  private onOutput(data: string): void {
    const wasBusy = this.detector.observer.busy;
    this.options.display.show(data);
    // Half a frame is no screen: the last whole one stands for it.
    if (!this.detector.midFrame) this.screen = undefined;
    this.lastOutputAt = performance.now();
    this.lookTimer ??= setTimeout(() => this.lookWhenQuiet(performance.now()), QUIET_MS);
    // The record must know of a turn at once, in case the host is the next to die.
    if (!wasBusy && this.detector.observer.busy) this.options.onChange();
  }

  private lookWhenQuiet(since: number): void {
    const now = performance.now();
    const wait = Math.min(this.lastOutputAt + QUIET_MS, since + LONGEST_UNREAD_MS - QUIET_MS) - now;
    this.lookTimer = wait > 1 ? setTimeout(() => this.lookWhenQuiet(since), wait) : undefined;
    if (this.lookTimer) return;
    if (now - this.lastOutputAt >= QUIET_MS - 1) this.screen = undefined;
    this.options.onChange();
  }

  private onExit(exit: Exit): void {
    clearTimeout(this.lookTimer);
    this.detector.dispose();
    this.files.read();
    const afterKey = this.hasHadKey && performance.now() - this.lastKeyAt < KEY_TO_EXIT_MS;
    this.options.onExit({ ...exit, byUser: afterKey && !exit.signal && !this.conversation });
  }
}
