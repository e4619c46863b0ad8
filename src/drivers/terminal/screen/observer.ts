import type { Files } from '../../../claude/files/claudeFiles';
import { activityOf, writtenOf, type Transcript } from '../../../claude/files/transcript';
import type { Key } from '../../../claude/keys';
import { BuiltInWait } from '../../../claude/screen/builtInWait';
import type { ProgramStatus, Screen } from '../../../claude/screen/screen';
import { readReset } from '../../../claude/stops/resetTime';
import { windowNamedIn, type Reading } from '../../../claude/stops/stopFrom';
import type { Actor, Observation } from '../../../core/observation';
import { currentQuota, Quota } from '../../../core/quota';
import type { Stop } from '../../../core/stop';
import { HOUR, MINUTE, SECOND } from '../../../core/time/durations';
import { isAsking } from './turn';
import { NO_RESULT, Turns } from './turns';
import { TurnStarter } from './turnStarter';

/** An Observation with the state of the prompt. It lacks `input` and `dialog`, which depend on when the user last typed. */
export interface TerminalObservation
  extends Omit<Observation, 'input' | 'dialog'>, Pick<Screen, 'surface' | 'draft' | 'stashed'> {
  /** Claude Code has said that it waits for a permission or an answer. */
  asking: boolean;
  /** The last prompt that was turned down, in Claude Code's words. */
  refusal: Transcript['refusal'];
}

/** The prompt is back some frames before the conversation above it is cut. */
const REWIND_LAG = 10 * SECOND;

/** Joins program status, transcript, screen and keys into one Observation. */
export class Observer {
  private readonly turns: Turns;
  private readonly starter = new TurnStarter();
  private readonly stash = new Stash();
  private readonly wait = new BuiltInWait();
  private status?: ProgramStatus;
  private titleSpins = false;
  private files?: Files;
  private quota: Quota | null = null;
  /** The conversation's prompts as the Rewind dialog was opened over them, and when that was last seen. */
  private promptsBefore = '';
  private rewindSeenAt = -Infinity;

  /** `inherited` is what the conversation held before this `claude`. None of that is its turn, whatever the clock says. */
  constructor(
    private readonly reading: Reading,
    startedAt: number,
    private readonly inherited: Transcript = {},
  ) {
    this.turns = new Turns(reading, startedAt);
  }

  get busy(): boolean {
    return this.turns.busy;
  }

  /** A short turn shows only in single frames: it can be over before the CLI reports that it is working. */
  get needsFrames(): boolean {
    return !this.busy && (!this.status || this.starter.isExpecting);
  }

  /** Takes over the stop at which an earlier process stood. */
  adopt(stop: Stop): void {
    this.turns.replace({ stop, message: null, outcome: 'stopped' });
  }

  onStatus(status: ProgramStatus, now: number): void {
    if (status.state === 'clear') return;
    this.status = status;
    if (status.state === 'working' && (!this.busy || this.turns.current.reported)) this.beginShownTurn(now);
    else if (this.busy) this.turns.current.onStatus(status);
  }

  onTitle(title: string): void {
    this.titleSpins = /^[\u2800-\u28ff◐◑◒◓]/.test(title);
  }

  onKey(key: Key, by: Actor, screen: () => Screen, now: number): void {
    this.starter.onKey(key, by, screen, now);
    this.stash.onKey(key, by, screen);
    if (key === 'enter' && screen().rewinding) this.rewindSeenAt = now;
  }

  onFrame(screen: Screen, now: number): void {
    if (screen.paidUsage) this.notePaidUsage(screen.paidUsage, now);
    const submitted = this.starter.wasSubmitted(screen, now);
    const showsWork = !this.status && (screen.working || this.titleSpins);
    if (this.needsFrames && (showsWork || submitted)) this.beginShownTurn(now);
  }

  look(screen: Screen, files: Files | undefined, now: number): TerminalObservation {
    const { turns, wait, status, titleSpins } = this;
    this.onFrame(screen, now);
    this.followRewind(screen, now);
    if (files) this.readFiles(files);
    if (!turns.busy && screen.conversation.ending.type === 'cleared') turns.replace(NO_RESULT);
    turns.follow({ screen, files: this.files, status, titleSpins }, now);
    if (this.wasOnlyStarting) turns.replace(NO_RESULT);
    const transcript = files?.transcript ?? {};
    if (turns.result.stop) wait.look(screen, transcript.waitCancelledAt, this.starter.lastKeyBy, now);
    else wait.lookWithNoStop(screen, now);

    const { number: turn, startedBy, progress } = turns.current;
    const activity = activityOf(transcript);
    return {
      ...turns.result,
      turn,
      startedBy,
      progress,
      busy: turns.busy,
      activity: { ...activity, mark: `${activity.mark} ${screen.conversation.written}` },
      surface: isAsking(status) ? 'other' : screen.surface,
      asking: isAsking(status),
      draft: screen.draft,
      stashed: this.stash.isTaken(screen),
      waitArmed: wait.armed,
      cancelledAt: wait.userCancelledAt,
      ...writtenOf(transcript),
      hasTranscript: files !== undefined,
      refusal: (turns.refusal?.at ?? 0) > (transcript.refusal?.at ?? 0) ? turns.refusal : transcript.refusal,
      turnedDownAt: transcript.refusal?.at ?? 0,
      foreseen: null,
      linked: false,
      quota: this.quota,
      reportsWeek: false,
    };
  }

  /** The screen says this only for a moment, and gives no figure otherwise. */
  private notePaidUsage(words: string, now: number): void {
    if (currentQuota(this.quota, now)) return;
    const printed = readReset(words, now, this.reading.zone)?.at;
    // The seconds are cut off.
    const window = { usedPercent: 100, resetAt: printed === undefined ? now + HOUR : printed + MINUTE };
    this.quota = { fiveHour: null, weekly: null, [windowNamedIn(words) ?? 'fiveHour']: window, seenAt: now };
  }

  /** A rewind leaves no trace in the transcript until the next prompt. */
  private followRewind({ rewinding, surface, conversation, scrolledBack }: Screen, now: number): void {
    if (rewinding) this.rewindSeenAt = now;
    if (surface !== 'prompt' || scrolledBack) return;
    const mayRewind = Math.abs(now - this.rewindSeenAt) < REWIND_LAG && !this.turns.busy;
    const isShorter = !conversation.prompts.endsWith(
      this.promptsBefore.slice(this.promptsBefore.lastIndexOf('\n') + 1),
    );
    if (mayRewind && isShorter) this.turns.replace(NO_RESULT);
    if (!mayRewind || isShorter) this.promptsBefore = conversation.prompts;
  }

  /** As it opens a conversation, Claude Code can show work that is no turn. So the first takes a key, or the transcript. */
  private beginShownTurn(now: number): void {
    const isOpening = this.turns.current.number === 0 && this.written.last !== undefined && !this.starter.isExpecting;
    if (!isOpening) this.beginTurn(now);
  }

  /** Before a prompt from its command line it shows work and then none, just as for an interrupt. That takes a key. */
  private get wasOnlyStarting(): boolean {
    const { result, current } = this.turns;
    const isUntouched = current.number === 1 && this.starter.lastKeyBy === 'claude';
    return result.outcome === 'interrupted' && isUntouched && !current.writtenIn(this.files);
  }

  private beginTurn(now: number): void {
    this.turns.begin(this.starter.claim(now), this.written, now);
  }

  private get written(): Transcript {
    return this.files?.transcript ?? this.inherited;
  }

  private readFiles(files: Files): void {
    const { turns, files: before } = this;
    if (!turns.busy) {
      if (before && files.conversationId !== before.conversationId) turns.replace(NO_RESULT);
      const began = turnWrittenAt(files.transcript);
      if (began > turns.idleSince && began !== turnWrittenAt(before?.transcript ?? this.inherited))
        this.beginTurn(began);
    }
    this.files = files;
  }
}

/** When the last turn that a transcript holds was written: a prompt, or a command that has failed. */
const turnWrittenAt = ({ promptAt = 0, last }: Transcript): number =>
  last?.type === 'error' && last.command ? last.at : promptAt;
/** Knows whether Claude Code's one stash slot is taken, also while another hint hides the one that says so. */
class Stash {
  private filledByUser = false;

  onKey(key: Key, by: Actor, screen: () => Screen): void {
    if (key !== 'enter' && key !== 'stash') return;
    const { surface, draft } = screen();
    // A submission empties the stash, and so does its key at an empty prompt.
    if (surface === 'prompt' && (draft || key === 'stash'))
      this.filledByUser = key === 'stash' && by === 'user' && draft !== null;
  }

  isTaken(screen: Screen): boolean {
    return screen.stashed || this.filledByUser;
  }
}
