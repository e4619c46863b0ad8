import * as z from 'zod/mini';
import { Instant } from './time/clockTime';

export const STOP_KINDS = ['usage-limit', 'transient', 'interrupted', 'safeguard', 'needs-user'] as const;
export type StopKind = (typeof STOP_KINDS)[number];

/** One occasion on which Claude stopped. It holds none of the message's text, so it may be stored and sent. */
export const Stop = z.object({
  /** Stays the same while the stop stands, however often it is redrawn. */
  id: z.string(),
  kind: z.enum(STOP_KINDS),
  cause: z.string(),
  seenAt: Instant,
  resetAt: z.nullable(Instant),
  exact: z.boolean(),
  /** What is at fault, where waiting does not help and the account is not to blame as a whole. */
  fault: z.optional(z.enum(['context', 'request', 'login'])),
  /** The window of the quota that is used up, where the message names one. */
  window: z.optional(z.enum(['fiveHour', 'weekly'])),
  /** The slash command that met this stop. It left no turn to continue, so it is run again. */
  command: z.optional(z.string()),
});
export type Stop = z.infer<typeof Stop>;

/** Work that was cut short, and will be continued, matters more than what becomes of a command meanwhile. */
export const outranksCommand = (stop: Stop | null | undefined): boolean =>
  !!stop && !stop.command && ['usage-limit', 'transient', 'interrupted'].includes(stop.kind);

/** Whether another task, in a new conversation, would be spared this stop. */
export const isOfOneTask = ({ kind, fault }: Stop): boolean =>
  kind === 'safeguard' || kind === 'interrupted' || fault === 'context' || fault === 'request';

/** The command of Claude Code's with which the user mends a stop. */
export const mendingCommand = ({ fault, command }: Stop): '/compact' | '/login' | undefined =>
  fault === 'login' ? '/login' : fault === 'context' && !command ? '/compact' : undefined;
