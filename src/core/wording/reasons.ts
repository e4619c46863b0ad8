// Why nothing is sent: each reason, with its words.
import { QueueBlock, Recovery } from '../recovery/state';
import { queueOf } from '../tasks/task';
import { counted } from '../text';

/** What the user has set, and that keeps work from going on by itself. */
export type Bound = { type: 'paused' | 'max-resumes' | 'stop-at' | 'reserve-past-stop-at' | 'ready-by' };

/** Why nothing is sent for now. It passes by itself. */
export type Waiting =
  | { type: 'turn' | 'writing' | 'check' | 'handing-over' | 'reserve' | 'paid' | 'start' | 'window-closed' | 'restart' }
  | { type: 'stop' | 'retry' | 'background'; detail: string };

/** Why nothing is sent until the user acts. */
export type Blocked =
  | QueueBlock
  | Bound
  | { type: 'dialog' | 'stalled' | 'unconfirmed' | 'cancelled' | 'left' | 'unprotected' }
  | { type: 'gave-up' | 'mended' | 'obstacle' | 'git-failed'; detail: string };

export type Why = Waiting | Blocked;

interface Wording {
  /** `held` is the user's own doing, and `needs-user` is not. */
  state: 'working' | 'waiting' | 'held' | 'needs-user';
  /** A clause. Without one, the reason's own `detail` is said. */
  says?: string;
  /** What lets the work go on: Resume Now, unpausing, or going to the session. */
  remedy?: 'resume' | 'unpause' | 'show';
}

/** Each reason for which nothing is sent, as the editor, the command and the report word it. */
export const REASONS: Readonly<Record<Why['type'], Wording>> = {
  turn: { state: 'working' },
  'handing-over': { state: 'working' },
  writing: { state: 'working' },
  background: { state: 'working' },
  check: { state: 'working', says: 'the check is running' },
  stop: { state: 'waiting' },
  retry: { state: 'waiting' },
  reserve: { state: 'waiting', says: 'claudeAuto.weeklyReserve keeps the rest of the weekly quota' },
  paid: { state: 'waiting', says: "the plan's limit is used up, and more work would be billed to usage credits" },
  start: { state: 'waiting', says: 'the queue starts later' },
  'window-closed': { state: 'waiting', says: 'its window has closed' },
  restart: { state: 'waiting', says: 'Claude is being restarted' },
  cancelled: { state: 'held', says: 'the resume is cancelled', remedy: 'resume' },
  left: { state: 'held', says: 'you left Claude while work was pending', remedy: 'resume' },
  unprotected: { state: 'held', says: 'you have stopped protecting it', remedy: 'resume' },
  'start-cancelled': { state: 'held', says: 'the start of the queue is cancelled', remedy: 'resume' },
  mended: { state: 'held', remedy: 'resume' },
  paused: { state: 'held', says: 'auto-resume is paused', remedy: 'unpause' },
  'max-resumes': { state: 'needs-user', says: 'this run has used up claudeAuto.maxResumes', remedy: 'resume' },
  'ready-by': {
    state: 'held',
    says: 'it would use the five-hour window that claudeAuto.readyBy keeps for you',
    remedy: 'resume',
  },
  'stop-at': { state: 'held', says: 'it would be past claudeAuto.stopAt', remedy: 'resume' },
  'reserve-past-stop-at': {
    state: 'needs-user',
    says: 'claudeAuto.weeklyReserve keeps the rest of this week, and its reset is past claudeAuto.stopAt',
    remedy: 'resume',
  },
  'queue-paused': { state: 'needs-user', says: 'the queue is paused', remedy: 'resume' },
  'check-failed': { state: 'needs-user', says: 'the check still fails after the last task', remedy: 'resume' },
  'three-stopped': { state: 'needs-user', says: 'three tasks in a row have stopped', remedy: 'resume' },
  'git-failed': { state: 'needs-user', remedy: 'resume' },
  'not-taken': { state: 'needs-user', remedy: 'show' },
  'not-begun': { state: 'needs-user', remedy: 'show' },
  'gave-up': { state: 'needs-user', remedy: 'show' },
  obstacle: { state: 'needs-user', remedy: 'show' },
  dialog: { state: 'needs-user', says: 'it is waiting for an answer', remedy: 'show' },
  stalled: { state: 'needs-user', says: 'it has made no progress for a long time', remedy: 'show' },
  unconfirmed: { state: 'needs-user', says: 'it is not certain that Claude got the last prompt', remedy: 'show' },
};

export const reasonOf = (why: Why): string | null => REASONS[why.type].says ?? ('detail' in why ? why.detail : null);

/** What the user is told who has left Claude with work pending. */
export function keptWords(recovery: Recovery): string {
  const queued = queueOf(recovery).length;
  const kept = queued > 0 ? `Its work is kept, with ${counted(queued, 'queued prompt')}.` : 'Its work is kept.';
  return `You have left Claude, so nothing more is sent. ${kept}`;
}
