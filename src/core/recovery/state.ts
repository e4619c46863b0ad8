import * as z from 'zod/mini';
import { Stop } from '../stop';
import { isQueued, Task } from '../tasks/task';
import { Instant } from '../time/clockTime';

const Wait = z.object({
  stop: Stop,
  /** The random number behind the jitter. The deadline itself is derived, so that it follows the settings. */
  chance: z.number().check(z.minimum(0), z.maximum(1)),
  /** The user's own time, from Resume At… or Resume Now. `forced` overrides the pause that stood when it was chosen. */
  chosen: z.nullable(z.object({ at: Instant, forced: z.boolean() })),
});
export type Wait = z.infer<typeof Wait>;

/** What is being handed to Claude. `clear` begins the new conversation that a fresh prompt asks for. */
const Job = z.discriminatedUnion('type', [
  z.object({ type: z.literal('resume'), wait: Wait }),
  z.object({ type: z.literal('prompt'), taskId: z.string(), text: z.string() }),
  z.object({ type: z.literal('clear'), taskId: z.string() }),
]);
export type Job = z.infer<typeof Job>;

const Phase = z.discriminatedUnion('name', [
  z.object({ name: z.literal('watching') }),
  z.object({ name: z.literal('waiting'), wait: Wait }),
  z.object({ name: z.literal('cancelled'), stop: Stop }),
  z.object({ name: z.literal('needs-user'), stop: Stop, reason: z.string() }),
  /** The driver is at work. `withdrawn` is a cancel that came meanwhile, and may be too late. */
  z.object({ name: z.literal('sending'), job: Job, since: Instant, withdrawn: z.optional(z.boolean()) }),
  /** The driver cannot say whether Claude got it. Only the transcript or the user settles that. */
  z.object({ name: z.literal('unconfirmed'), job: Job, since: Instant, sentAt: Instant }),
  /** Claude has accepted it, and has made no progress yet. */
  z.object({ name: z.literal('confirming'), job: Job, since: Instant, sentAt: Instant, turn: z.number() }),
]);
export type Phase = z.infer<typeof Phase>;
export type PhaseOf<Name extends Phase['name']> = Extract<Phase, { name: Name }>;

/** Why the queue goes on only when the user says so. Their next prompt lifts any but a cancel. */
export const QueueBlock = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['start-cancelled', 'queue-paused']) }),
  z.object({ type: z.literal('not-taken'), detail: z.string() }),
]);
export type QueueBlock = z.infer<typeof QueueBlock>;

/** What is said once for each stop or turn. That it was said decides nothing else. */
export const Topic = z.enum([
  'bound',
  'reset',
  'obstacle',
  'dialog',
  'lasting-dialog',
  'unstopped-wait',
  'unconfirmed',
  'stalled',
  'reserve',
  'no-quota',
]);
export type Topic = z.infer<typeof Topic>;

export const Recovery = z.object({
  phase: Phase,
  paused: z.boolean(),
  /** In the order in which they were to run. */
  tasks: z.array(Task),
  /** The task that Claude has been given last, until the user or the queue moves on. */
  inHand: z.nullable(z.object({ taskId: z.string(), stage: z.enum(['turn', 'closing', 'closed']) })),
  /** The queued task whose new conversation has been begun. */
  clearedFor: z.nullable(z.string()),
  queueBlock: z.nullable(QueueBlock),
  /** A task has been sent since the end of the queue was last announced. */
  endIsUntold: z.boolean(),
  /** No queued prompt goes out before this. */
  queueStart: z.nullable(Instant),
  /** Resume Now has overridden `weeklyReserve`, until the work that it held is done. */
  reserveWaived: z.boolean(),
  /** Time waited out on limits and blocked on the user, and which of the two has been running up since when. */
  spent: z.object({
    waitedMs: z.number(),
    blockedMs: z.number(),
    current: z.nullable(z.object({ on: z.enum(['waitedMs', 'blockedMs']), since: Instant })),
  }),
  /** Automatic resumes since the last progress, by kind of stop. */
  tries: z.record(z.string(), z.number()),
  /** When the present outage began, and the present series of limits. */
  transientSince: z.nullable(z.number()),
  limitedSince: z.nullable(Instant),
  lastResumeAt: z.nullable(Instant),
  /** The unattended run that `maxResumes` and `stopAt` bound. It begins whenever the user starts work. */
  run: z.object({ since: Instant, resumes: z.number() }),
  /** Sending has failed, and is not tried again before `until`. An `obstacle` is one that the user must remove. */
  setback: z.nullable(
    z.object({ type: z.enum(['obstacle', 'retry']), reason: z.string(), count: z.number(), until: Instant }),
  ),
  /** Claude Code's own wait has been stopped, so if it is armed again, the user has armed it. */
  builtInWaitStopped: z.boolean(),
  told: z.array(Topic),
  /** How far the Observation has been acted on. */
  handled: z.object({ turn: z.number(), outcome: z.number(), cancelledAt: z.number(), promptAt: z.number() }),
});
export type Recovery = z.infer<typeof Recovery>;

export function initialRecovery(now: number): Recovery {
  return {
    phase: { name: 'watching' },
    paused: false,
    tasks: [],
    inHand: null,
    clearedFor: null,
    queueBlock: null,
    endIsUntold: false,
    queueStart: null,
    reserveWaived: false,
    spent: { waitedMs: 0, blockedMs: 0, current: null },
    tries: {},
    transientSince: null,
    limitedSince: null,
    lastResumeAt: null,
    run: { since: now, resumes: 0 },
    setback: null,
    builtInWaitStopped: false,
    told: [],
    handled: { turn: 0, outcome: 0, cancelledAt: 0, promptAt: 0 },
  };
}

/** The job that has been handed to the driver, or to Claude. */
export const jobOf = (phase: Phase): Job | undefined =>
  phase.name === 'sending' || phase.name === 'unconfirmed' || phase.name === 'confirming' ? phase.job : undefined;

/** The wait that a phase is about, also while its resume goes out. */
export function waitOf(phase: Phase): Wait | undefined {
  if (phase.name === 'waiting') return phase.wait;
  const job = jobOf(phase);
  return job?.type === 'resume' ? job.wait : undefined;
}

/** The stop that a phase is about. */
export const stopOf = (phase: Phase): Stop | undefined =>
  phase.name === 'cancelled' || phase.name === 'needs-user' ? phase.stop : waitOf(phase)?.stop;

/** The phase to go back to when a job did not reach Claude. */
export const phaseBefore = (job: Job): Phase =>
  job.type === 'resume' ? { name: 'waiting', wait: job.wait } : { name: 'watching' };

export const taskInHand = ({ tasks, inHand }: Recovery): Task | undefined =>
  tasks.find(({ id }) => id === inHand?.taskId);

/** Whether anything would be lost if the session ended now. */
export function hasPendingWork({ phase, tasks }: Recovery, working: boolean): boolean {
  return working || tasks.some(isQueued) || phase.name === 'waiting' || jobOf(phase) !== undefined;
}
