import * as z from 'zod/mini';
import { Conversation } from '../../core/observation';
import { Instant } from '../../core/time/clockTime';
import { SessionId } from '../record';

// The link is a few small files in the state folder, since the plugin has no socket that works on every system.
// An installed plugin outlives our updates until its `claude` ends, so fields may be added here but never changed.

/** `<link>.json`, which the plugin rewrites at every change. */
export const LinkState = z.object({
  link: SessionId,
  /** The session of ours that loaded the plugin. Null for the installed copy. */
  session: z.nullable(SessionId),
  place: z.enum(['panel', 'terminal', 'background']),
  /** The panel is that of Claude's Desktop app. */
  isDesktop: z.optional(z.boolean()),
  configDir: z.nullable(z.string()),
  transcriptPath: z.string(),
  conversation: Conversation,
  startedAt: Instant,
  status: z.enum(['idle', 'busy', 'waiting']),
  statusAt: Instant,
  /** Which dialog is open, in Claude Code's words, such as `permission prompt`. */
  waitingFor: z.optional(z.string()),
  /** The model in use, as `--model` takes it. */
  model: z.optional(z.string()),
  /** Claude Code's version. */
  version: z.optional(z.string()),
  /** The names of the account's secrets that are set. Claude Code may withhold them from a host that the plugin starts. */
  secretVariables: z.optional(z.array(z.string())),
  /** The last turn of the main conversation. `/compact` counts as one, unless it succeeds after a turn that failed. */
  turn: z.object({
    number: z.number(),
    startedBy: z.enum(['user', 'us', 'claude']),
    startedAt: Instant,
    conversationId: z.string(),
    isCompact: z.optional(z.boolean()),
    /** It has waited for the user. If they refused, Claude Code still calls its end an answer. */
    asked: z.boolean(),
    /** Null while it runs. `reason` is Claude Code's: answer, aborted, refusal or error. */
    end: z.nullable(z.object({ reason: z.string(), at: Instant })),
  }),
  /** The turn after which the user last rewound the conversation. That leaves no trace in the transcript. */
  rewoundTurn: z.optional(z.number()),
  /** The user has interrupted the last turn, and has sent no command since. */
  interrupted: z.boolean(),
  permissionMode: z.nullable(z.string()),
  rateLimits: z.array(z.object({ kind: z.string(), percentUsed: z.number(), resetsAt: z.optional(z.string()) })),
  rateLimitsAt: Instant,
  /** Only in our own sessions. */
  draft: z.nullable(z.string()),
  /** The `serial` of the last orders that were read. */
  heard: z.number(),
  /** Claude Code is about to do this, and waits for the host's answer. */
  question: z.nullable(z.object({ id: z.number(), about: z.enum(['continue', 'limit-menu']) })),
  /** The last handover that was taken, and what came of it once that is known. */
  receipt: z.nullable(
    z.object({
      id: z.string(),
      takenAt: Instant,
      result: z.nullable(z.enum(['accepted', 'not-idle', 'dropped', 'failed'])),
      detail: z.string(),
    }),
  ),
  /** Claude Code's reason, once the process ends or unloads the plugin. */
  ended: z.nullable(z.string()),
});
export type LinkState = z.infer<typeof LinkState>;

/** Runs `cli/outside.ts` for the link whose id is added to it. The installed plugin finds it in `links/launcher.json`. */
export const HostCommand = z.object({ argv: z.array(z.string()), env: z.record(z.string(), z.string()) });
export type HostCommand = z.infer<typeof HostCommand>;

/** `<link>.orders.json`, which the host writes, or a client that wants a host. */
export const Orders = z.object({
  serial: z.number(),
  /** `wanted` asks the plugin to start one. `present` is repeated every few seconds to one that polls, so silence means a crash. */
  host: z.enum(['wanted', 'present', 'left']),
  /** A Unix socket, at which the answer to a request grows with each new order. That spares the polling. */
  bell: z.optional(z.string()),
  /** For a session of ours, which needs no installed plugin. */
  helper: z.optional(HostCommand),
  /** The plugin follows the draft meanwhile. */
  userIsTyping: z.optional(z.boolean()),
  /** A handover is likely at about this time, so the plugin looks for one more often. */
  expectAt: z.nullable(z.number()),
  /** A line to show under Claude's prompt. */
  statusLine: z.nullable(z.string()),
  answer: z.nullable(z.object({ id: z.number(), hold: z.boolean() })),
  /** The user has ended the session at this turn, so its stop starts no host. */
  dismissedTurn: z.number(),
});
export type Orders = z.infer<typeof Orders>;

/** `<link>.handover.json`. The plugin takes it by renaming it, and the host withdraws it by removing it: only one can. */
export interface Handover {
  id: string;
  /** A `command` has no slash. A `draft` is put into the empty prompt, and not submitted. */
  kind: 'prompt' | 'command' | 'draft';
  text: string;
  /** It is void once another turn has begun. */
  afterTurn: number;
  expiresAt: number;
}
