import * as z from 'zod/mini';
import { TimelineEntry } from '../core/notices';
import { QueuedPrompt, stopOf } from '../core/recovery/state';
import { hasPendingWork, IDLE, Status } from '../core/recovery/status';
import type { SessionRecord } from './record';

/** What a host tells its clients of the session. */
export const SessionView = z.extend(Status, {
  paused: z.boolean(),
  pending: z.boolean(),
  /** Some terminal shows the session. */
  attached: z.boolean(),
  /** The stop in the CLI's own words. */
  message: z.nullable(z.string()),
  queue: z.array(QueuedPrompt),
  queueHeld: z.boolean(),
  timeline: z.array(TimelineEntry),
});
export type SessionView = z.infer<typeof SessionView>;

/** The part of the view that the record alone gives. */
export function viewOf({ recovery, working, timeline }: SessionRecord): SessionView {
  const stop = stopOf(recovery.phase);
  return {
    ...IDLE,
    kind: stop?.kind ?? null,
    resetAt: stop?.resetAt ?? null,
    paused: recovery.paused,
    pending: hasPendingWork(recovery, working),
    attached: false,
    message: null,
    queue: recovery.queue,
    queueHeld: recovery.queueState === 'held',
    timeline,
  };
}
