import * as z from 'zod/mini';
import { Quota } from '../core/quota';
import { isQueueHeld, QueuedPrompt, stopOf } from '../core/recovery/state';
import { hasPendingWork, IDLE, Status } from '../core/recovery/status';
import { TimelineEntry } from '../core/wording/notices';
import { Mode } from './modes';
import type { SessionRecord } from './record';

/** A view is sent at every change, so it holds only the start of each prompt. The record has the whole. */
export const PREVIEW_LENGTH = 300;

/** What a host tells its clients of the session. A host of 0.1.0 leaves out the fields that have a default. */
export const SessionView = z.extend(Status, {
  paused: z.boolean(),
  pending: z.boolean(),
  /** Some terminal shows the session. */
  attached: z.boolean(),
  /** The stop in the CLI's own words, or what a stalled turn was doing. */
  message: z.nullable(z.string()),
  queue: z.array(QueuedPrompt),
  queueHeld: z.boolean(),
  timeline: z.array(TimelineEntry),
  /** It changes when we take an outside conversation over, or hand it back. Null from a host that does not reply. */
  mode: z._default(z.nullable(Mode), null),
  queueStart: z._default(z.nullable(z.number()), null),
  linked: z._default(z.boolean(), false),
  /** Why prompts are typed, while they are. */
  unlinkedReason: z._default(z.nullable(z.string()), 'the session was started by Claude Auto 0.1.0'),
  quota: z._default(z.nullable(Quota), null),
  /** Claude's permission mode, once a prompt has shown it. */
  permissionMode: z._default(z.nullable(z.string()), null),
});
export type SessionView = z.infer<typeof SessionView>;

/** The part of the view that the record alone gives. */
export function viewOf({ recovery, working, timeline, mode, quota }: SessionRecord): SessionView {
  const stop = stopOf(recovery.phase);
  return {
    ...IDLE,
    kind: stop?.kind ?? null,
    resetAt: stop?.resetAt ?? null,
    paused: recovery.paused,
    pending: hasPendingWork(recovery, working),
    attached: false,
    message: null,
    queue: recovery.queue.map((prompt) => ({ ...prompt, text: prompt.text.slice(0, PREVIEW_LENGTH) })),
    queueHeld: isQueueHeld(recovery),
    timeline,
    mode,
    queueStart: recovery.queueStart,
    linked: false,
    unlinkedReason: null,
    quota,
    permissionMode: null,
  };
}
