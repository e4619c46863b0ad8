import type { Progress } from './conversation';
import type { Surface } from './screen';
import type { Stop } from './stop';

/** Who pressed a key or began a turn. `claude` is the CLI itself: its own wait, or a background task that has ended. */
export type Actor = 'user' | 'us' | 'claude';

/** All that is known of one `claude` at one moment. */
export interface Observation {
  /** Counts the turns of this process; 0 before the first. */
  turn: number;
  startedBy: Actor;
  /** A turn is under way, though it may be waiting at a dialog. */
  busy: boolean;
  progress: Progress;
  /** How the last turn ended, once it has. */
  outcome: 'finished' | 'interrupted' | 'stopped' | null;
  stop: Stop | null;
  /** The stop in the CLI's words: for the user's eyes, never for a record, a log or a webhook. */
  message: string | null;
  surface: Surface;
  draft: string | null;
  stashed: boolean;
  /** Claude Code's own wait is armed, whether or not its footer is in view. */
  waitArmed: boolean;
  /** Counts the times that the user has cancelled that wait. */
  userCancels: number;
}

export const NOTHING_SEEN: Observation = {
  turn: 0,
  startedBy: 'claude',
  busy: false,
  progress: 'none',
  outcome: null,
  stop: null,
  message: null,
  surface: 'other',
  draft: null,
  stashed: false,
  waitArmed: false,
  userCancels: 0,
};
