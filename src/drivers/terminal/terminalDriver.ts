import { setTimeout as sleep } from 'node:timers/promises';
import { configDirOf } from '../../claude/environment';
import { ClaudeFiles } from '../../claude/files/claudeFiles';
import { KeybindingsFile } from '../../claude/files/keybindingsFile';
import type { Transcript } from '../../claude/files/transcript';
import { isReport, KeyClassifier, withoutSuspend } from '../../claude/keys';
import type { Surface } from '../../claude/screen/screen';
import type { Reading } from '../../claude/stops/stopFrom';
import { barOnTyping } from '../../claude/typedPrompt';
import { SETTLING, type Conversation, type Input, type Observation } from '../../core/observation';
import type { Delivery } from '../../core/recovery/events';
import type { Stop } from '../../core/stop';
import { processTree, signalAll } from '../../platform/processes/processes';
import { waitFor } from '../../platform/timers';
import { ACCEPTED, GAVE_WAY, UNKNOWN, type ClaudeProcess, type Exit, type Submission } from '../driver';
import { Keyboard } from './keyboard/keyboard';
import { KeyboardJob } from './keyboard/keyboardJob';
import { FROZEN, obstacleOn, Readiness, SCREEN_READER } from './keyboard/readiness';
import { PausablePty, type Program } from './pty/pausablePty';
import type { DisplayPort } from './screen/mirror';
import { UserDraft } from './screen/userDraft';
import { Watcher, type TerminalState } from './screen/watcher';

/** The program whose output the display shows. */
export interface Source {
  pty: { write(data: string): void; setPaused(paused: boolean): void };
  input(data: string): void;
  onResize(): void;
}

interface Options extends Program {
  reading: Reading;
  transcript: Transcript;
  display: DisplayPort;
  onChange: () => void;
  onExit(exit: Exit): void;
  warn: (problem: string) => void;
}

/** A terminal's own answer to the program-status query, which the watcher has answered already. */
// oxlint-disable-next-line no-control-regex
const STATUS_REPLY = /\x1b\]7501;\?[^\x07\x1b]*(?:\x07|\x1b\\)/g;

/** Declining a dialog at the start ends `claude` with an error code, this soon after the key. */
const KEY_TO_EXIT_MS = 3000;
/** A terminal that is too small to read is left to the user until this long after their last key. */
const KEY_TO_COVER_MS = 10_000;
const RECHECK_MS = 100;
/** Hooks run as a conversation is cleared, before the next one has its id. */
const CLEAR_TIMEOUT_MS = 60_000;

/** One `claude` process in a pty, watched through its screen and driven by keys. */
export class TerminalDriver implements ClaudeProcess, Source {
  readonly pty: PausablePty;
  private readonly files: ClaudeFiles;
  private readonly watcher: Watcher;
  private readonly keybindings: KeybindingsFile;
  private readonly readiness = new Readiness();
  private readonly userKeys = new KeyClassifier();
  private readonly userDraft = new UserDraft();
  private lastJob?: KeyboardJob;
  private hasDrawn = false;
  private isAborted = false;

  constructor(private readonly options: Options) {
    const { display, args, env } = options;
    this.files = new ClaudeFiles(configDirOf(env), () => this.pty.pid);
    const answer = (data: string): void => this.pty.write(data);
    this.watcher = new Watcher(display.mirror, { ...options, files: this.files, now: Date.now, answer });
    this.watcher.screenReader = args.includes('--ax-screen-reader');
    const safeMode = args.includes('--safe-mode') || /^(?:1|true|yes|on)$/i.test(env.CLAUDE_CODE_SAFE_MODE ?? '');
    this.keybindings = new KeybindingsFile(configDirOf(env), safeMode);
    this.pty = new PausablePty(
      options,
      display.mirror.size,
      (data) => {
        this.readiness.onOutput();
        this.watcher.onOutput(() => display.show(data));
      },
      (exit) => this.onExit(exit),
    );
  }

  get pid(): number {
    return this.pty.pid;
  }

  get conversation(): Conversation | null | undefined {
    return this.files.conversation;
  }

  /** Claude Code's id for the conversation, also before anything of it is saved. */
  get conversationId(): string | undefined {
    return this.files.read()?.conversationId;
  }

  get opened(): Conversation | undefined {
    return this.files.opened;
  }

  get model(): string | undefined {
    return this.watcher.model;
  }

  get permissionMode(): string | undefined {
    return this.watcher.permissionMode;
  }

  /** The screen as it was last looked at. */
  get surfaceShown(): Surface | undefined {
    return this.readiness.surface;
  }

  get userIsTyping(): boolean {
    return this.readiness.isTyping;
  }

  get draft(): string | null | undefined {
    return this.job || this.pty.exited ? undefined : this.userDraft.text;
  }

  look(): Observation {
    const seen = this.watcher.look();
    const { readiness } = this;
    // Neither the blank screen of a slow start nor one without room for the prompt is a dialog.
    this.hasDrawn ||= this.options.display.mirror.lastLine() !== null;
    readiness.onSurface(seen.surface, !this.hasDrawn || this.lacksRoom(seen));
    if (!this.job) this.userDraft.look(seen, seen.stashed);
    const showsDialog = this.watcher.screenReader ? seen.asking : seen.surface === 'other';
    return { ...seen, input: this.inputOf(seen), dialog: showsDialog && readiness.isLasting };
  }

  /** While keys may have to be sent, a panel that is dragged nearly shut must not hide the prompt from us. */
  afterStep(needed: boolean): void {
    const { display } = this.options;
    if (this.job) return;
    if (!needed) display.uncover();
    else if (this.lacksRoom(this.watcher.look()) && this.readiness.keyIdleMs >= KEY_TO_COVER_MS) display.makeRoom();
  }

  adopt(stop: Stop): void {
    this.watcher.observer.adopt(stop);
  }

  async submit(submission: Submission): Promise<Delivery> {
    const bar = barOnTyping(submission.text);
    if (bar) return { type: 'refused', reason: bar, final: true };
    for (; submission.isWanted() && !this.pty.exited; await sleep(RECHECK_MS)) {
      const { input } = this.look();
      if (input.state === 'blocked') return { type: 'not-sent', obstacle: input.obstacle };
      if (input.state === 'in-use') continue;
      return this.type(
        (keyboard) => keyboard.submit(submission),
        (keyboard) => (keyboard.hasPressedSubmit ? UNKNOWN : { type: 'not-sent', obstacle: FROZEN }),
      );
    }
    return GAVE_WAY;
  }

  /** A key could meet a dialog, or a `claude` that is frozen, and a hang-up would pass for the user leaving. */
  abort(): void {
    this.isAborted = true;
    void processTree(this.pid).then((tree) => signalAll([{ pid: this.pid }, ...tree], 'SIGKILL'));
  }

  async newConversation(isWanted: () => boolean, to?: string): Promise<Delivery> {
    const before = this.watcher.look();
    // Just after a turn, the transcript may be unwritten.
    const isOnScreen = before.conversation.prompts !== '' || before.conversation.progress !== 'none';
    if (to ? to === before.conversationId : !this.files.read()?.transcript.last && !isOnScreen) return ACCEPTED;
    const delivery = await this.submit({ text: to ? `/resume ${to}` : '/clear', isWanted });
    if (delivery.type !== 'accepted' || before.conversationId === undefined) return delivery;
    const hasBegun = (): boolean => this.conversationId !== before.conversationId;
    await waitFor(() => hasBegun() || this.pty.exited, CLEAR_TIMEOUT_MS);
    return hasBegun() ? ACCEPTED : UNKNOWN;
  }

  stopBuiltInWait(): Promise<string | undefined> {
    if (this.job) return Promise.resolve(undefined);
    return this.type(
      (keyboard) => keyboard.stopBuiltInWait(),
      () => FROZEN,
    );
  }

  restoreDraft(text: string): Promise<boolean> {
    if (this.job) return Promise.resolve(false);
    this.userDraft.onPaste(text);
    return this.type(
      (keyboard) => keyboard.fill(text),
      () => false,
    );
  }

  input(sent: string): void {
    // No shell is there to continue a `claude` that has suspended itself. On Windows the key means undo.
    const data = process.platform === 'win32' ? sent : withoutSuspend(sent);
    if (isReport(data)) return this.pty.write(data.replace(STATUS_REPLY, ''));
    this.readiness.onUserInput(data);
    if (this.job?.keepsBack(data)) return;
    // This key was not meant for a screen that the user could not see.
    if (this.options.display.uncover()) return;
    this.pty.write(data);
    this.userDraft.onInput(data);
    this.watcher.onKey(this.userKeys.classify(data, this.keybindings.known), 'user');
  }

  onResize(): void {
    this.watcher.forgetScreen();
    this.pty.resize(this.options.display.mirror.size);
  }

  private get job(): KeyboardJob | undefined {
    return this.lastJob?.isOver ? undefined : this.lastJob;
  }

  private inputOf(seen: TerminalState): Input {
    if (this.job) return this.job.isOverdue && !seen.busy ? { state: 'blocked', obstacle: FROZEN } : SETTLING;
    const bindings = this.keybindings.read();
    if (!bindings) return SETTLING;
    return this.readiness.input(this.watcher.screenReader ? SCREEN_READER : obstacleOn(seen, bindings));
  }

  private lacksRoom({ surface, busy, asking }: TerminalState): boolean {
    return surface === 'other' && !busy && !asking && !this.watcher.screenReader && this.options.display.isCramped;
  }

  private type<T>(work: (keyboard: Keyboard) => Promise<T>, whenOverdue: (keyboard: Keyboard) => T): Promise<T> {
    const { display, warn } = this.options;
    this.lastJob = new KeyboardJob({
      display,
      warn,
      bindings: () => this.keybindings.read(),
      look: () => (this.pty.exited ? undefined : this.watcher.look()),
      press: (keys) => {
        this.watcher.onKey(new KeyClassifier().classify(keys, this.keybindings.known), 'us');
        this.pty.write(keys);
      },
      pass: (data) => this.input(data),
    });
    const keyboard = new Keyboard(this.lastJob);
    return this.lastJob.run(
      () => work(keyboard),
      () => whenOverdue(keyboard),
    );
  }

  private onExit(exit: Exit): void {
    this.watcher.dispose();
    this.files.read();
    const afterKey = this.readiness.hasHadKey && this.readiness.keyIdleMs < KEY_TO_EXIT_MS;
    this.options.onExit({ ...exit, byUs: this.isAborted, byUser: afterKey && !exit.signal && !this.conversation });
  }
}
