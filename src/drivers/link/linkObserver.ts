import { activityOf, writtenOf, type Transcript } from '../../claude/files/transcript';
import { SHUT_OUT } from '../../claude/plugin';
import { stopFrom, withExactReset, type Reading } from '../../claude/stops/stopFrom';
import { NOTHING_SEEN, READY, SETTLING, type Input, type Observation, type Progress } from '../../core/observation';
import { usedUpUntil } from '../../core/quota';
import { outranksCommand, type Stop } from '../../core/stop';
import { MINUTE, SECOND } from '../../core/time/durations';
import type { LinkState } from '../../sessions/link/messages';
import { quotaOfLink } from '../../sessions/link/outside';

/** The plugin says that a turn has failed, and the transcript says how. It may be written this much later. */
const TRANSCRIPT_LAG = 10 * SECOND;
/** Claude Code does not wait for a plugin to note a turn's start. On a busy machine a turn can have failed by then. */
const PLUGIN_LAG = MINUTE;
/** A dialog that the user answers sooner is no news. */
const DIALOG_AGE = 4 * SECOND;

type Ending = Pick<Observation, 'busy' | 'outcome' | 'stop' | 'message'>;

const UNDER_WAY: Ending = { busy: true, outcome: null, stop: null, message: null };
const NO_TURN: Ending = { ...UNDER_WAY, busy: false };
const FINISHED: Ending = { ...NO_TURN, outcome: 'finished' };
const INTERRUPTED: Ending = { ...NO_TURN, outcome: 'interrupted' };

/** Turns the plugin's reports and the transcript into an Observation. */
export class LinkObserver {
  private judged?: { turn: number; ending: Ending };
  private adopted?: { turn: number; ending: Ending; conversationId: string };

  /** What happened up to `dismissedTurn` is not ours to resume. */
  constructor(
    private readonly reading: Reading,
    private readonly dismissedTurn: number,
  ) {}

  adopt(stop: Stop, { turn, conversation }: LinkState): void {
    const ending: Ending = { ...NO_TURN, outcome: 'stopped', stop };
    if (turn.end) this.adopted = { turn: turn.number, ending, conversationId: conversation.id };
  }

  look(state: LinkState, transcript: Transcript, now: number): Observation {
    const { turn, receipt } = state;
    const ending = this.endingOf(state, transcript, now);
    const { toolAt = 0, answerAt = 0, waitCancelledAt = 0 } = transcript;
    const activity = activityOf(transcript);
    const progress: Progress = toolAt >= turn.startedAt ? 'tool' : answerAt >= turn.startedAt ? 'answering' : 'none';
    const dialog = state.status === 'waiting' && now - state.statusAt >= DIALOG_AGE;
    return {
      ...NOTHING_SEEN,
      ...ending,
      turn: turn.number,
      startedBy: turn.startedBy,
      startedAt: turn.startedAt,
      progress: turn.number > 0 ? progress : 'none',
      activity: { ...activity, mark: `${state.statusAt} ${activity.mark}` },
      input: inputOf(state, dialog, ending.busy),
      foreseen: state.interrupted ? SHUT_OUT : null,
      dialog,
      dialogSince: dialog ? state.statusAt : undefined,
      ...writtenOf(transcript),
      hasTranscript: true,
      awaitsCause: ending.busy && turn.end !== null && turn.end.reason !== 'answer',
      turnedDownAt: receipt?.result && receipt.result !== 'accepted' ? receipt.takenAt : 0,
      cancelledAt: waitCancelledAt >= turn.startedAt ? waitCancelledAt : 0,
      linked: true,
      quota: quotaOfLink(state, now),
      reportsWeek: Boolean(quotaOfLink(state, 0)?.weekly),
    };
  }

  private endingOf(state: LinkState, transcript: Transcript, now: number): Ending {
    const { turn, conversation } = state;
    if (state.rewoundTurn === turn.number) {
      this.judged = this.adopted = undefined;
      return NO_TURN;
    }
    if (this.adopted?.conversationId !== conversation.id) this.adopted = undefined;
    if (this.adopted?.turn === turn.number) {
      // The screen may have shown it before the transcript had its seconds.
      const { stop } = this.adopted.ending;
      const exactReset = transcript.last?.type === 'error' ? transcript.last.exactReset : undefined;
      return { ...this.adopted.ending, stop: stop && !stop.exact ? withExactReset(stop, exactReset) : stop };
    }
    if (!turn.end) return UNDER_WAY;
    if (turn.number <= this.dismissedTurn) return NO_TURN;
    // A stop does not follow the user into another conversation.
    if (turn.conversationId !== conversation.id) return turn.end.reason === 'answer' ? FINISHED : NO_TURN;
    const { last } = transcript;
    // After the clock has been set back, the turn's start or an earlier turn's entry may lie ahead.
    const startedAt = turn.startedAt <= turn.end.at ? turn.startedAt : turn.end.at - SECOND;
    const isOfTurn = (since: number): boolean => last !== undefined && last.at >= since && last.at <= now;
    if (
      turn.end.reason === 'answer' &&
      last?.type === 'answer' &&
      last.wrapUp &&
      isOfTurn(startedAt) &&
      !turn.isCompact
    ) {
      const exactReset = usedUpUntil(quotaOfLink(state, 0));
      const stop = stopFrom(
        `${state.link}-${turn.number}`,
        { message: last.wrapUp, exactReset },
        turn.end.at,
        this.reading,
      );
      this.judged = { turn: turn.number, ending: { ...NO_TURN, outcome: 'stopped', stop } };
    }
    if (this.judged?.turn === turn.number) return this.judged.ending;

    const hasWaited = Math.abs(now - turn.end.at) >= TRANSCRIPT_LAG;
    // At first such an error may be the turn before's, with this turn's still to be written.
    const since = startedAt - (hasWaited && transcript.last?.type === 'error' ? PLUGIN_LAG : 0);
    const earlier = turn.isCompact ? this.endingBefore(turn.number, transcript) : undefined;
    const written = isOfTurn(since) ? last : undefined;
    const ending = outranksCommand(earlier?.stop) ? earlier : judge(state, turn.end, written, this.reading);
    if (ending) this.judged = { turn: turn.number, ending };
    if (ending || !hasWaited) return ending ?? UNDER_WAY;
    // The transcript has not spoken, so nothing more is sent unless it does.
    if (turn.end.reason === 'answer') return INTERRUPTED;
    const stop = stopFrom(`${state.link}-${turn.number}?`, { message: '' }, turn.end.at, this.reading);
    return { ...NO_TURN, outcome: 'stopped', stop };
  }

  /** A report that was missed may have told of another /compact, which leaves the transcript's last turn stopped. */
  private endingBefore(number: number, { received = [] }: Transcript): Ending | undefined {
    const known = (this.judged?.turn ?? -1) > (this.adopted?.turn ?? -1) ? this.judged : this.adopted;
    const stillStands = received.findLast(({ ending }) => ending !== undefined)?.ending === 'stopped';
    return known?.turn === number - 1 || stillStands ? known?.ending : undefined;
  }
}

/** Undefined while the plugin's word is not enough, and the transcript has yet to add its own. */
function judge(
  { link, turn }: LinkState,
  end: { reason: string; at: number },
  written: Transcript['last'],
  reading: Reading,
): Ending | undefined {
  if (end.reason === 'aborted' || written?.type === 'interrupted') return INTERRUPTED;
  if (end.reason === 'answer') return !turn.asked || written?.type === 'answer' ? FINISHED : undefined;
  if (written?.type !== 'error') return undefined;
  const stop = stopFrom(`${link}-${turn.number}`, written, end.at, reading);
  return { busy: false, outcome: 'stopped', stop, message: written.message };
}

function inputOf({ status, question }: LinkState, dialog: boolean, busy: boolean): Input {
  if (dialog) return { state: 'blocked', obstacle: 'a dialog or another screen is open' };
  return status === 'idle' && !question && !busy ? READY : SETTLING;
}
