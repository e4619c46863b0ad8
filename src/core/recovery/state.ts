import * as z from 'zod/mini';
import type { Background, Observation, Received } from '../observation';
import { Stop } from '../stop';
import { isQueued, Task } from '../tasks/task';
import { isSlashCommand } from '../text';
import { Instant } from '../time/clockTime';
import { MINUTE } from '../time/durations';

const Wait = z.object({
  stop: Stop,
  /** The random number behind the jitter. The deadline itself is derived, so that it follows the settings. */
  chance: z.number().check(z.minimum(0), z.maximum(1)),
  /** The user's own time, from Resume At… or Resume Now. `forced` overrides the pause that stood when it was chosen. */
  chosen: z.nullable(z.object({ at: Instant, forced: z.boolean() })),
});
export type Wait = z.infer<typeof Wait>;

/** What is being handed to Claude. `clear` goes to the conversation that a task asks for: a new one, or `to`. */
const Job = z.discriminatedUnion('type', [
  z.object({ type: z.literal('resume'), wait: Wait }),
  z.object({ type: z.literal('prompt'), taskId: z.string(), text: z.string() }),
  z.object({ type: z.literal('clear'), taskId: z.string(), to: z.optional(z.string()) }),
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
  z.object({ type: z.enum(['start-cancelled', 'queue-paused', 'check-failed', 'three-stopped']) }),
  z.object({ type: z.enum(['not-taken', 'not-begun']), detail: z.string() }),
]);
export type QueueBlock = z.infer<typeof QueueBlock>;

const Stage = z.discriminatedUnion('name', [
  /** `ending` lasts from the end of a turn until the transcript has it, and its background work is over. */
  z.object({ name: z.enum(['turn', 'ending', 'check', 'mend', 'closed']) }),
  z.object({ name: z.literal('closing'), outcome: z.enum(['finished', 'stopped']) }),
]);
export type Stage = z.infer<typeof Stage>;

/** The task that Claude has been given last, and how far it has come. */
const InHand = z.object({
  taskId: z.string(),
  stage: Stage,
  /** What Claude has accepted for it, until the transcript has that too. */
  awaited: z.nullable(Job),
  /** It has stopped, and runs again if that stop is resumed after all. */
  isResumable: z.boolean(),
  /** How often a failing check has been handed back, and the end of its last output. */
  mends: z.number(),
  checkOutput: z.string(),
  /** Since when each piece of its background work has been waited for. Null for one that has died with its `claude`. */
  waitedSince: z.record(z.string(), z.nullable(Instant)),
});
export type InHand = z.infer<typeof InHand>;

/** What keeps the account's quota from being spent, unless the user overrides it. */
export const QuotaBound = z.enum(['reserve', 'paid', 'ready-by']);
export type QuotaBound = z.infer<typeof QuotaBound>;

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
  'paid',
  'no-quota',
]);
export type Topic = z.infer<typeof Topic>;

/** Why all work stands as it is, wherever it had got to, until the user goes on. */
export const Hold = z.enum(['left', 'cancelled', 'unprotected']);

export const Recovery = z.object({
  phase: Phase,
  hold: z.nullable(Hold),
  paused: z.boolean(),
  /** In the order in which they were to run. */
  tasks: z.array(Task),
  inHand: z.nullable(InHand),
  /** How the check stood before the task in hand. Until it has passed, no task is blamed for it. */
  gate: z.nullable(z.object({ command: z.string(), hasPassed: z.boolean(), output: z.string() })),
  stoppedInRow: z.number(),
  /** The turn that last ended in a question, and the tasks that were queued before it, and so are no reply. */
  question: z.nullable(z.object({ promptId: z.string(), before: z.array(z.string()) })),
  /** The transcript's last prompt that has been accounted for, and how its turn stood then. */
  mark: z.nullable(z.object({ id: z.string(), ending: z.optional(z.string()) })),
  /** The work has moved on from the present turn, so however that ends is no news. */
  isPassed: z.boolean(),
  /** The queued task whose new conversation has been begun. */
  clearedFor: z.nullable(z.string()),
  /** The conversation that a retry has left for its own, and in which the queue goes on. An empty one has no id. */
  returnTo: z.nullable(z.object({ id: z.optional(z.string()) })),
  /** The task whose work was set aside, and is on the night's branch again for its retry. */
  broughtBack: z.nullable(z.string()),
  queueBlock: z.nullable(QueueBlock),
  /** Why a chore has failed. None is tried again until the user goes on. */
  gitFailure: z.nullable(z.string()),
  /** A task has been sent since the end of the queue was last announced. */
  endIsUntold: z.boolean(),
  /** No queued prompt goes out before this. */
  queueStart: z.nullable(Instant),
  /** What Resume Now has overridden, until the work that it held is done. */
  waived: z.array(QuotaBound),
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
  /** The reset before which a resume has been tried, since the limit seemed lifted. */
  triedBefore: z.nullable(Instant),
  /** The unattended run that `maxResumes` and `stopAt` bound. It begins whenever the user starts work. */
  run: z.object({ since: Instant, resumes: z.number() }),
  /** Sending has failed, and is not tried again before `until`. An `obstacle` is one that the user must remove. */
  setback: z.nullable(
    z.object({ type: z.enum(['obstacle', 'retry']), reason: z.string(), count: z.number(), until: Instant }),
  ),
  /** Claude Code's own wait has been stopped, so if it is armed again, the user has armed it. */
  builtInWaitStopped: z.boolean(),
  /** We have gone on from a limit in a way that leaves that wait armed. */
  builtInWaitIsStale: z.boolean(),
  told: z.array(Topic),
  /** How far the Observation has been acted on. */
  handled: z.object({ turn: z.number(), outcome: z.number(), endedAt: z.number(), cancelledAt: z.number() }),
});
export type Recovery = z.infer<typeof Recovery>;

export function initialRecovery(now: number): Recovery {
  return {
    phase: { name: 'watching' },
    hold: null,
    paused: false,
    tasks: [],
    inHand: null,
    gate: null,
    stoppedInRow: 0,
    question: null,
    mark: null,
    isPassed: false,
    clearedFor: null,
    returnTo: null,
    broughtBack: null,
    queueBlock: null,
    gitFailure: null,
    endIsUntold: false,
    queueStart: null,
    waived: [],
    spent: { waitedMs: 0, blockedMs: 0, current: null },
    tries: {},
    transientSince: null,
    limitedSince: null,
    lastResumeAt: null,
    triedBefore: null,
    run: { since: now, resumes: 0 },
    setback: null,
    builtInWaitStopped: false,
    builtInWaitIsStale: false,
    told: [],
    handled: { turn: 0, outcome: 0, endedAt: 0, cancelledAt: 0 },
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

export const isCommand = (job: Job | null | undefined): boolean => job?.type === 'prompt' && isSlashCommand(job.text);

/** The phase to go back to when a job did not reach Claude. */
export const phaseBefore = (job: Job): Phase =>
  job.type === 'resume' ? { name: 'waiting', wait: job.wait } : { name: 'watching' };

export const taskInHand = ({ tasks, inHand }: Recovery): Task | undefined =>
  tasks.find(({ id }) => id === inHand?.taskId);

/** The task in hand, until it has come to an end. */
export const taskAtWork = (state: Recovery): Task | undefined =>
  state.inHand?.stage.name === 'closing' || state.inHand?.stage.name === 'closed' ? undefined : taskInHand(state);

/** The work that the task in hand has begun, and that still goes on. */
export function backgroundOf(state: Recovery, { background }: Pick<Observation, 'background'>): Background[] {
  const promptIds = taskInHand(state)?.promptIds ?? [];
  return background.filter(
    ({ id, promptId }) => promptIds.includes(promptId ?? '') && state.inHand?.waitedSince[id] !== null,
  );
}

/** Claude is not yet done with the task in hand. */
export const isWithClaude = ({ inHand }: Recovery): boolean =>
  inHand?.stage.name === 'turn' || inHand?.stage.name === 'ending';

/** Whether the queue may yet send a prompt: a task, or a check's output. */
export const hasMoreToSend = ({ tasks, inHand }: Recovery): boolean =>
  tasks.some(isQueued) || inHand?.stage.name === 'check' || inHand?.stage.name === 'mend';

/** Whether anything would be lost if the session ended now. */
export function hasPendingWork(state: Recovery, working: boolean): boolean {
  const { phase, tasks, inHand } = state;
  const isBetweenTurns = inHand?.stage.name !== 'turn' && taskInHand(state)?.outcome === 'running';
  if (state.broughtBack !== null && inHand?.stage.name === 'closed') return true;
  return working || isBetweenTurns || tasks.some(isQueued) || phase.name === 'waiting' || jobOf(phase) !== undefined;
}

/** The prompts that have come since the mark. Where the conversation lacks that, as a new one does, `since` decides. */
export function promptsAfter({ mark }: Recovery, received: readonly Received[], since = 0): readonly Received[] {
  const index = received.findLastIndex(({ id }) => id === mark?.id);
  return index < 0 ? received.filter(({ at }) => at >= since) : received.slice(index + 1);
}

/** After the clock has been set back, what has happened must not lie ahead, or all that counts from it would be late. */
export function withNothingAhead(state: Recovery, now: number): Recovery {
  const past = <T extends number | null>(at: T): T => (at !== null && at > now ? (now as T) : at);
  const { phase, handled, run, spent, inHand } = state;
  const stop = phase.name === 'waiting' && { ...phase.wait.stop, seenAt: past(phase.wait.stop.seenAt) };
  const waitedSince = Object.entries(inHand?.waitedSince ?? {}).map(([id, at]) => [id, past(at)] as const);
  return {
    ...state,
    phase: stop
      ? { ...phase, wait: { ...phase.wait, stop } }
      : 'sentAt' in phase
        ? { ...phase, sentAt: past(phase.sentAt) }
        : phase,
    handled: handled.endedAt > now ? { ...handled, endedAt: now } : handled,
    run: { ...run, since: past(run.since) },
    spent: { ...spent, current: spent.current && { ...spent.current, since: past(spent.current.since) } },
    inHand: inHand && { ...inHand, waitedSince: Object.fromEntries(waitedSince) },
    transientSince: past(state.transientSince),
    limitedSince: past(state.limitedSince),
    lastResumeAt: past(state.lastResumeAt),
    setback: state.setback && { ...state.setback, until: Math.min(state.setback.until, now + LONGEST_SETBACK) },
  };
}

export const LONGEST_SETBACK = 5 * MINUTE;
