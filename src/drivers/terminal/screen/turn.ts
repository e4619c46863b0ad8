import type { Files } from '../../../claude/files/claudeFiles';
import type { Transcript } from '../../../claude/files/transcript';
import { compacts, relaunches } from '../../../claude/prompts';
import type { ProgramStatus, Screen } from '../../../claude/screen/screen';
import type { Actor, Progress } from '../../../core/observation';
import { SECOND } from '../../../core/time/durations';
import type { Enter } from './turnStarter';

export type Verdict =
  | { type: 'error'; message: string; exactReset?: number; command?: string }
  | { type: 'refused'; message: string }
  | { type: 'command'; command: string }
  | { type: 'answer' | 'interrupted' };

/** How long the transcript may trail the screen, or the screen a key, before we stop waiting for it. */
export const LAG = 2 * SECOND;
/** An answer can be drawn exactly like an error, and on a busy machine the transcript that tells them apart is late. */
export const ERROR_LAG = 10 * SECOND;

/** What each source says at one moment. */
export interface Sources {
  screen: Screen;
  files: Files | undefined;
  status: ProgramStatus | undefined;
  titleSpins: boolean;
}

export const isAsking = (status: ProgramStatus | undefined): boolean =>
  status?.state === 'blocked' && /^(?:permission|question)$/.test(status.kind ?? '');

/** One turn: how far it has come, and how it has ended. */
export class Turn {
  readonly startedBy: Actor;
  /** The earliest time that a transcript entry of this turn can bear. */
  readonly beganAt: number;
  progress: Progress = 'none';
  /** How the program status says that it ended. */
  reported?: Verdict;
  private idleSince?: number;

  /** `earlier` is the transcript as it stood before. */
  constructor(
    readonly number: number,
    private readonly enter: Enter | undefined,
    private readonly earlier: Transcript,
    now: number,
  ) {
    this.startedBy = enter?.by ?? 'claude';
    this.beganAt = Math.min(now - LAG, enter?.at ?? now);
  }

  onStatus({ state, kind, message }: ProgramStatus): void {
    if (state === 'error' || kind === 'auth') this.reported ??= { type: 'error', message };
    if (state === 'done') this.reported ??= { type: 'answer' };
    if (state === 'idle') this.reported ??= { type: 'interrupted' };
  }

  /** The transcript's last word on this turn. */
  writtenIn(files: Files | undefined): Transcript['last'] {
    const last = files?.transcript.last;
    return this.isFresh(last?.at, this.earlier.last?.at) ? last : undefined;
  }

  /** The transcript's word that the prompt which began this turn was turned down. */
  refusalIn(files: Files | undefined): Verdict | undefined {
    const refusal = files?.transcript.refusal;
    if (!refusal || this.isFresh(files.transcript.answerAt, this.earlier.answerAt)) return undefined;
    const isOwn = this.enter ? refusal.at >= this.enter.at : this.isFresh(refusal.at, this.earlier.refusal?.at);
    return isOwn ? { type: 'refused', message: refusal.message } : undefined;
  }

  /** A refusal, or a command that has failed. After either the program status only repeats what it said before. */
  unreportedIn(files: Files | undefined): Verdict | undefined {
    const written = this.writtenIn(files);
    return this.refusalIn(files) ?? (written?.type === 'error' && written.command ? written : undefined);
  }

  /** Gives the verdict once the turn has ended. */
  follow(sources: Sources, now: number): Verdict | undefined {
    const working = this.isWorking(sources);
    const progress = this.progressShown(sources, working);
    if (progress === 'tool' || this.progress === 'none') this.progress = progress;
    this.idleSince = working || isAsking(sources.status) ? undefined : (this.idleSince ?? now);
    return this.idleSince === undefined ? undefined : this.judge(sources, now - this.idleSince);
  }

  private isFresh(at: number | undefined, before: number | undefined): boolean {
    return at !== undefined && at !== before && at >= this.beganAt;
  }

  private isWorking({ screen, files, status, titleSpins }: Sources): boolean {
    if (this.reported) return false;
    const written = this.writtenIn(files);
    // Background work keeps the status at `working` after the conversation itself has stopped.
    if (!screen.working && (written?.type === 'error' || (status && this.refusalIn(files)))) return false;
    if (!screen.working && files?.busy === false && written && written.type !== 'under-way') return false;
    if (status) return status.state === 'working';
    return screen.working || titleSpins || (files?.busy === true && written?.type === 'under-way');
  }

  private progressShown({ screen: { conversation }, files }: Sources, working: boolean): Progress {
    const transcript = files?.transcript;
    if (this.isFresh(transcript?.toolAt, this.earlier.toolAt)) return 'tool';
    if (this.isFresh(transcript?.answerAt, this.earlier.answerAt)) return 'answering';
    // At the start of a turn the screen may still show the turn before.
    if (conversation.ending.type === 'error' && (working || transcript?.last)) return 'none';
    if (conversation.ending.type === 'refused') return 'none';
    return transcript?.last && conversation.progress === 'tool' ? 'answering' : conversation.progress;
  }

  /** Decides by the program status, else the transcript, else the screen. Undefined leaves the turn open, as at a dialog. */
  private judge(sources: Sources, idleFor: number): Verdict | undefined {
    const { screen, files, status } = sources;
    const { ending } = screen.conversation;
    const { reported } = this;
    const last = this.writtenIn(files);
    const written = last?.type === 'under-way' ? undefined : (last as Verdict | undefined);
    const unreported = this.unreportedIn(files);
    if (unreported) return unreported;
    const command = this.enter?.draft ?? '';
    if (!last && relaunches(command)) return { type: 'command', command };
    if (!written && (ending.type === 'refused' || (ending.type === 'error' && ending.command)))
      return (files ?? status) && idleFor < LAG ? undefined : ending;
    // After /compact the program status repeats the error of the turn before.
    if (reported && !written && ending.type === 'command' && compacts(ending.command)) return ending;
    if (reported?.type === 'error') return written?.type === 'error' ? written : reported;
    if (reported && ending.type === 'command') return ending;
    if (reported) return ending.type === 'cleared' ? { type: 'answer' } : reported;
    if (written) return written;
    const mayBeAnswer = ending.type === 'error' && screen.surface === 'prompt' && !screen.builtInWait;
    if ((files ?? status) && idleFor < (files && mayBeAnswer ? ERROR_LAG : LAG)) return undefined;
    return judgeByScreen(screen, idleFor);
  }
}

function judgeByScreen(screen: Screen, idleFor: number): Verdict | undefined {
  const { ending } = screen.conversation;
  if (ending.type === 'error' && !screen.scrolledBack) return ending;
  // A turn that a plugin began leaves Claude Code's own wait armed, however it ends.
  if (screen.builtInWait && ending.type !== 'answer') return { type: 'error', message: screen.builtInWait };
  if (screen.surface === 'limit-menu') return { type: 'error', message: 'Usage limit reached' };
  if (screen.surface === 'other' || screen.scrolledBack || ending.type === 'error') return undefined;
  if (ending.type === 'command' || ending.type === 'refused') return ending;
  if (ending.type === 'unanswered' || ending.type === 'unknown')
    return idleFor < LAG ? undefined : { type: 'interrupted' };
  return { type: ending.type === 'cleared' ? 'answer' : ending.type };
}
