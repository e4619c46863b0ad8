import * as z from 'zod/mini';
import { Conversation, type Background, type Observation, type Received } from '../observation';
import type { Policy } from '../settings/policy';
import type { Stop } from '../stop';
import { Baseline, Changes, NewPrompt, QUEUE_LIMIT, Range, Task } from '../tasks/task';
import { Instant } from '../time/clockTime';
import type { Notice } from '../wording/notices';
import { Hold } from './state';

/** `restores` undoes `clearQueue`, and so lifts no hold or bound. `at` is then the start that the queue had. */
const Restoring = { at: z.optional(Instant), restores: z.optional(z.enum(['as-it-was', 'cancelled'])) };

/** What the user can ask of a session. */
export const Command = z.discriminatedUnion('type', [
  z.object({ type: z.literal('resumeNow') }),
  z.object({ type: z.literal('resumeAt'), at: Instant }),
  z.object({ type: z.literal('cancel') }),
  z.object({ type: z.literal('pause'), paused: z.boolean() }),
  /** Null lets the work go on as it was, each part at its own time. */
  z.object({ type: z.literal('hold'), why: z.nullable(Hold) }),

  /** All of them or none. `at` holds the queue until then. */
  z.object({
    type: z.literal('enqueue'),
    prompts: z.array(NewPrompt).check(z.minLength(1), z.maxLength(QUEUE_LIMIT)),
    ...Restoring,
  }),
  z.object({ type: z.literal('startQueueAt'), at: Instant }),
  z.object({ type: z.literal('clearQueue') }),
  /** Queues a task that has ended again. `text` goes on in its own conversation instead. */
  z.object({ type: z.literal('retry'), taskId: z.string(), text: z.optional(NewPrompt.shape.text), ...Restoring }),
  z.object({ type: z.literal('skip') }),
  /**
   * Puts `prompts` in the place of the queued tasks that the user has `seen`. One with a known id keeps what it does not
   * give, and is left out if it has been sent meanwhile. Tasks that were queued meanwhile follow.
   */
  z.object({
    type: z.literal('editQueue'),
    seen: z.array(z.string()),
    prompts: z.array(z.partial(NewPrompt, { text: true })).check(z.maxLength(QUEUE_LIMIT)),
  }),
]);
export type Command = z.infer<typeof Command>;

/** What became of a submission. */
export type Delivery =
  | { type: 'accepted' }
  /** Claude did not get it. With no `obstacle` the driver only gave way, which is no failure. */
  | { type: 'not-sent'; obstacle?: string }
  /** Claude turned it down, as a hook can. If that is `final`, another try would fare no better. `words` may quote the prompt. */
  | { type: 'refused'; reason: string; words?: string; final: boolean }
  /** The transcript settles this, and sending again never does. */
  | { type: 'unknown' };

export type Event =
  | Command
  | { type: 'look' }
  | { type: 'delivery'; delivery: Delivery }
  | { type: 'waitStopped'; obstacle?: string }
  | ChoreDone
  | Revived;

export type ChoreDone =
  | { type: 'opened'; taskId: string; baseline: Baseline | null; bringsBack?: boolean }
  | { type: 'withdrawn'; taskId: string }
  /** Work that was set aside does not fit the branch any more. */
  | { type: 'notBroughtBack'; taskId: string; problem: string }
  /** `passed` is null where the check was called off. */
  | { type: 'checked'; taskId: string | null; command: string; passed: boolean | null; output: string }
  | {
      type: 'closed';
      taskId: string;
      changes: Changes | null;
      range: Range | null;
      aside?: string;
      conflicts?: boolean;
    }
  | { type: 'gitFailed'; problem: string };

/** What the transcript says of a conversation whose `claude` we have not been watching. */
export interface History {
  /** Oldest first. */
  received: readonly Received[];
  background: readonly Background[];
  /** When a prompt, an answer or an interrupt was last written, or 0. */
  activeAt: number;
  ending: { type: 'stopped'; stop: Stop } | { type: 'under-way' | 'interrupted' | 'over' };
}

/** Another `claude` has taken the place of the one that the state is about. */
export interface Revived {
  type: 'revived';
  history: History;
  /** When the state was last known to be current. */
  savedAt: number;
  /** The old one was in a turn. */
  working: boolean;
  /** The conversation was not found, so the new one has an empty one. */
  afresh: boolean;
}

/** What a driver's kind of `claude` allows, whatever the settings say. */
export interface RetryRules {
  /** Why it must not be resumed from this stop. */
  barOnRetry?: (stop: Stop) => string | undefined;
  /** Someone is waiting for its result, so by default it tries a limit five times and not for a day. */
  oneShot?: boolean;
}

/** The world at the moment of an event. */
export interface Context extends RetryRules {
  now: number;
  zone: string;
  /** From 0 up to 1. */
  chance: number;
  policy: Policy;
  seen: Observation;
  /** How long the turn has not moved, with sleep left out. */
  quietMs: number;
  /** Undefined while unknown, null while it holds nothing. */
  conversation: Conversation | null | undefined;
  /** The session works in a worktree of its own, and never waits for the user where it can go on. */
  isNight: boolean;
  /** The folder to which a night's `claude` has moved, by `/cd` or into another worktree. */
  strayedTo: string | undefined;
  /** The `claude` in use is ours to end and start again. */
  canAbort: boolean;
  driverBusy: boolean;
  choreBusy: boolean;
}

/** Work for a task that is done on the machine, and not by Claude. After a crash it is simply done again. */
export type Chore =
  | { type: 'open'; task: Task }
  /** Takes work off the branch again that was brought back for a retry which has not followed. */
  | { type: 'withdraw'; task: Task }
  /** With no task, it is the run before the first. */
  | { type: 'check'; taskId: string | null; command: string; timeoutMs: number }
  | { type: 'close'; task: Task; number: number; outcome: 'finished' | 'stopped' };

export type Effect =
  /** `first` is done just before the text is handed over. */
  | { type: 'submit'; text: string; staggered: boolean; first?: Extract<Chore, { type: 'open' }> }
  | { type: 'newConversation'; to?: string }
  /** Ends a `claude` of ours, with its turn and its background work. It is then started again. */
  | { type: 'abort' }
  /** Has the driver show this stop, which it has not seen itself. */
  | { type: 'adopt'; stop: Stop }
  | { type: 'stopBuiltInWait' }
  | { type: 'run'; chore: Chore }
  | { type: 'notify'; notice: Notice };
