import type { Files } from '../../../claude/files/claudeFiles';
import type { Transcript } from '../../../claude/files/transcript';
import { stopFrom, withExactReset, type Reading } from '../../../claude/stops/stopFrom';
import type { Observation } from '../../../core/observation';
import { outranksCommand } from '../../../core/stop';
import { Turn, type Sources, type Verdict } from './turn';
import type { Enter } from './turnStarter';

export type TurnResult = Pick<Observation, 'stop' | 'message' | 'outcome'>;

export const NO_RESULT: TurnResult = { stop: null, message: null, outcome: null };
const FINISHED: TurnResult = { ...NO_RESULT, outcome: 'finished' };

const nameOf = (command: string): string | undefined => command.split(/\s/)[0];

/**
 * Counts the turns of one `claude`, and keeps the result of the last. We decide why a turn ended once, and
 * that stands until the next turn. So a banner that is redrawn, replayed or scrolled away changes nothing.
 */
export class Turns {
  current: Turn;
  busy = false;
  result = NO_RESULT;
  /** When the last turn ended. */
  idleSince: number;
  /** The last prompt that only the screen has shown to be turned down. */
  refusal: Transcript['refusal'];
  /** How things stood before this turn. A command or a refused prompt leaves them so. */
  private before: { turn: Turn; result: TurnResult };
  /** The transcript may yet show that this turn was a refusal or a failed command. */
  private isRevisable = false;
  /** Only the screen has said that this turn ended in an error. */
  private unconfirmed = false;

  constructor(
    private readonly reading: Reading,
    startedAt: number,
  ) {
    this.current = new Turn(0, undefined, {}, startedAt);
    this.before = { turn: this.current, result: NO_RESULT };
    this.idleSince = startedAt;
  }

  begin(enter: Enter | undefined, earlier: Transcript, now: number): void {
    this.before = { turn: this.current, result: this.busy ? this.before.result : this.result };
    this.current = new Turn(this.current.number + 1, enter, earlier, now);
    this.busy = true;
    this.result = NO_RESULT;
    this.isRevisable = false;
    this.unconfirmed = false;
  }

  /** Sets a result that comes from no turn here: an earlier process's stop, or none after `/clear`. */
  replace(result: TurnResult): void {
    this.busy = false;
    this.result = result;
    this.isRevisable = false;
  }

  follow(sources: Sources, now: number): void {
    const verdict = this.busy ? this.current.follow(sources, now) : undefined;
    if (verdict) this.conclude(verdict, sources.files, now);
    if (!this.busy && this.current.number > 0) this.revise(sources.files, now);
  }

  private conclude(verdict: Verdict, files: Files | undefined, now: number): void {
    const turn = this.current;
    this.busy = false;
    this.idleSince = now;
    this.isRevisable = verdict.type !== 'refused' && !turn.unreportedIn(files);
    this.result = this.resultOf(verdict, now);
    this.unconfirmed = verdict.type === 'error' && !turn.reported && turn.writtenIn(files)?.type !== 'error';
    if (verdict.type !== 'refused') return;
    if (!turn.refusalIn(files)) this.refusal = { at: now, message: verdict.message };
    // Our own refused prompt is reported as a delivery, so it does not count as a turn.
    if (turn.startedBy === 'us') this.current = this.before.turn;
  }

  private resultOf(verdict: Verdict, now: number): TurnResult {
    const { result: earlier } = this.before;
    const { stop } = earlier;
    switch (verdict.type) {
      case 'refused':
        return earlier;
      case 'command':
        return stop && nameOf(stop.command ?? '') !== nameOf(verdict.command) ? earlier : FINISHED;
      case 'error': {
        if (verdict.command && outranksCommand(stop)) return earlier;
        const id = `${this.current.beganAt}-${this.current.number}`;
        return { stop: stopFrom(id, verdict, now, this.reading), message: verdict.message, outcome: 'stopped' };
      }
      case 'interrupted':
        return { ...NO_RESULT, outcome: 'interrupted' };
      case 'answer':
        return FINISHED;
    }
  }

  /** The transcript may be written after the verdict. It alone has the seconds, and it overrules the screen. */
  private revise(files: Files | undefined, now: number): void {
    const { stop } = this.result;
    const written = this.current.writtenIn(files);
    const late = this.isRevisable ? this.current.unreportedIn(files) : undefined;
    // What was written after the turn's end is about a later prompt.
    const writtenAt = late?.type === 'refused' ? files?.transcript.refusal?.at : written?.at;
    if (late && (writtenAt ?? now) <= this.idleSince) return this.conclude(late, files, now);
    if (written?.type === 'answer' && written.wrapUp && this.isRevisable && !stop?.resetAt) {
      const wrapUp = stopFrom(
        `${this.current.beganAt}-${this.current.number}`,
        { message: written.wrapUp },
        this.idleSince,
        this.reading,
      );
      this.result = { stop: wrapUp, message: null, outcome: 'stopped' };
      this.unconfirmed = false;
    }
    if (!stop) return;
    if (written?.type === 'answer' && this.unconfirmed) this.result = FINISHED;
    else if (written?.type === 'error' && !stop.exact)
      this.result = { ...this.result, stop: withExactReset(stop, written.exactReset) };
  }
}
