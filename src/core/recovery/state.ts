import * as z from 'zod/mini';
import type { Observation } from '../detection/observation';
import { Stop } from '../detection/stop';
import type { CustomRules } from '../detection/stops';
import type { Transcript } from '../detection/transcript';
import type { Notice } from '../notices';
import type { Policy } from '../policy';

export const QUEUE_LIMIT = 100;
export const PROMPT_LIMIT = 100_000;

export const QueuedPrompt = z.object({ id: z.string(), text: z.string() });
export type QueuedPrompt = z.infer<typeof QueuedPrompt>;

const Wait = z.object({
  stop: Stop,
  /** The random draw behind the jitter. The deadline itself is derived, so that it follows the settings. */
  draw: z.number(),
  /** The user's own time, from Resume At… or Resume Now. Only the latter overrides a pause. */
  chosen: z.nullable(z.object({ at: z.number(), forced: z.boolean() })),
});
export type Wait = z.infer<typeof Wait>;

const Job = z.union([z.object({ wait: Wait }), z.object({ prompt: QueuedPrompt })]);
export type Job = z.infer<typeof Job>;

const Phase = z.discriminatedUnion('name', [
  z.object({ name: z.literal('watching') }),
  z.object({ name: z.literal('waiting'), wait: Wait }),
  z.object({ name: z.literal('cancelled'), stop: Stop }),
  z.object({ name: z.literal('needs-user'), stop: Stop, reason: z.string() }),
  z.object({ name: z.literal('sending'), job: Job, since: z.number() }),
  z.object({ name: z.literal('confirming'), job: Job, since: z.number(), sentAt: z.number(), turn: z.number() }),
]);
export type Phase = z.infer<typeof Phase>;

export const Recovery = z.object({
  phase: Phase,
  paused: z.boolean(),
  queue: z.array(QueuedPrompt),
  /** `held` waits for the user; `running` has sent a prompt and not yet reported the end. */
  queueState: z.enum(['ready', 'running', 'held']),
  /** Automatic resumes since the last progress, by kind of stop. */
  tries: z.record(z.string(), z.number()),
  transientSince: z.nullable(z.number()),
  lastResumeAt: z.nullable(z.number()),
  /** The unattended run that `maxResumes` and `stopAt` bound. It begins whenever the user starts work. */
  run: z.object({ since: z.number(), resumes: z.number() }),
  /** Typing has failed, and is not tried again before `until`. */
  setback: z.nullable(z.object({ reason: z.string(), count: z.number(), until: z.number() })),
  /** What the user has been told of the present stop or turn, so that nothing is said twice. */
  told: z.array(z.string()),
  /** How far the Observation's counters have been acted on. */
  handled: z.object({ turn: z.number(), outcome: z.number(), userCancels: z.number() }),
});
export type Recovery = z.infer<typeof Recovery>;

export function initialRecovery(now: number): Recovery {
  return {
    phase: { name: 'watching' },
    paused: false,
    queue: [],
    queueState: 'ready',
    tries: {},
    transientSince: null,
    lastResumeAt: null,
    run: { since: now, resumes: 0 },
    setback: null,
    told: [],
    handled: { turn: 0, outcome: 0, userCancels: 0 },
  };
}

const promptText = z.string().check(z.maxLength(PROMPT_LIMIT), z.regex(/\S/));

/** What the user can ask of a session. */
export const Command = z.discriminatedUnion('type', [
  z.object({ type: z.literal('resumeNow') }),
  z.object({ type: z.literal('resumeAt'), at: z.int().check(z.minimum(0), z.maximum(8e15)) }),
  z.object({ type: z.literal('cancel') }),
  z.object({ type: z.literal('pause'), paused: z.boolean() }),
  z.object({ type: z.literal('enqueue'), id: z.string(), text: promptText }),
  z.object({ type: z.literal('editPrompt'), id: z.string(), text: promptText }),
  z.object({ type: z.literal('movePrompt'), id: z.string(), to: z.int().check(z.minimum(0)) }),
  z.object({ type: z.literal('removePrompt'), id: z.string() }),
]);
export type Command = z.infer<typeof Command>;

export type Event =
  | Command
  | { type: 'look' }
  /** Enter has been pressed. */
  | { type: 'sent' }
  /** The keyboard has finished without Enter. No `obstacle` means that it gave way, which is no failure. */
  | { type: 'unsent'; obstacle?: string }
  | { type: 'waitStopped'; obstacle?: string }
  | Revived;

/** A new `claude` has taken the place of one that died. */
export interface Revived {
  type: 'revived';
  transcript: Transcript;
  /** The old one was in a turn. */
  working: boolean;
  /** The conversation was not found, so the new one has an empty one. */
  afresh: boolean;
  custom: CustomRules;
}

/** The world at the moment of an event. */
export interface Context {
  now: number;
  zone: string;
  /** From 0 up to 1. */
  draw: number;
  policy: Policy;
  seen: Observation;
  /** Time since the user's last key, and since the surface last changed, by a clock that cannot be set. */
  keyIdleMs: number;
  surfaceAgeMs: number;
  keyboardBusy: boolean;
  /** Why this `claude` must not be resumed from a stop, whatever the settings allow. */
  barOnRetry?: (stop: Stop) => string | undefined;
}

export type Effect =
  | { type: 'submit'; text: string; staggered: boolean }
  | { type: 'stopBuiltInWait' }
  | { type: 'notify'; notice: Notice };

/** The stop that a phase is about. */
export function stopOf(phase: Phase): Stop | undefined {
  if ('job' in phase) return 'wait' in phase.job ? phase.job.wait.stop : undefined;
  if ('wait' in phase) return phase.wait.stop;
  return 'stop' in phase ? phase.stop : undefined;
}
