import * as z from 'zod/mini';
import { Command } from '../core/recovery/events';
import { Size } from '../platform/terminal';
import { Endpoint, SessionRecord } from './record';
import { SessionView } from './view';

/** Raise this for any change that an older host cannot follow. It refuses our hello, runs on, and is replaced when needed. */
export const PROTOCOL_VERSION = 2;

export const Hello = z.object({ type: z.literal('hello'), protocol: z.number(), token: z.string() });

export const Request = z.discriminatedUnion('type', [
  /** `scrollback` is how many lines the terminal keeps, where that is known. */
  z.object({ type: z.literal('attach'), size: Size, scrollback: z.optional(z.number()) }),
  z.object({ type: z.literal('detach') }),
  z.object({ type: z.literal('resize'), size: Size }),
  /** Output up to this mark has been drawn. */
  z.object({ type: z.literal('drawn'), mark: z.number() }),
  z.object({ type: z.literal('command'), command: Command }),
  /** Types the command that mends a stop, and leaves it to the user to send. */
  z.object({ type: z.literal('offer'), command: z.enum(['/compact', '/login']) }),
  z.object({ type: z.literal('saveScreen') }),
  /** Ends `claude`, and keeps whatever the session holds. */
  z.object({ type: z.literal('close') }),
  z.object({ type: z.literal('end') }),
]);
export type Request = z.infer<typeof Request>;

/** A request that bears a `requestId` gets a `reply`, also where the host does not know the request. */
export const Addressed = z.object({ type: z.string(), requestId: z.optional(z.number()) });

export const Ended = z.object({
  type: z.literal('ended'),
  exitCode: z.number(),
  /** Set when the session did not end by the user's hand. */
  problem: z.nullable(z.string()),
});
export type Ended = z.infer<typeof Ended>;

export const HostMessage = z.discriminatedUnion('type', [
  z.object({ type: z.literal('refused'), problem: z.string() }),
  z.object({ type: z.literal('view'), view: SessionView }),
  /** Asks for `drawn`. Where `between` is set, the output so far ends between two escape sequences. */
  z.object({ type: z.literal('mark'), mark: z.number(), between: z.boolean() }),
  z.object({ type: z.literal('displaced') }),
  z.object({ type: z.literal('title'), title: z.string() }),
  z.object({ type: z.literal('log'), line: z.string() }),
  z.object({ type: z.literal('screen'), cast: z.string() }),
  z.object({ type: z.literal('reply'), requestId: z.number(), problem: z.nullable(z.string()) }),
  Ended,
]);
export type HostMessage = z.infer<typeof HostMessage>;

/** What a new host is told over its IPC channel. It holds the environment, and so is never stored. */
export const HostStart = z.object({
  record: SessionRecord,
  /**
   * `revive` goes on from the stored record, and so does `replace`, where no crash had stopped it. `link` is
   * asked for by the plugin in an outside `claude`, whose session may not be stored yet.
   */
  how: z.enum(['new', 'revive', 'replace', 'link']),
  /** All the arguments of a new session, its prompt among them. */
  firstArgs: z.array(z.string()),
  env: z.record(z.string(), z.string()),
  /** A terminal is about to attach, and `claude` should start at its size. */
  awaitTerminal: z.boolean(),
  logFile: z.optional(z.string()),
  verbose: z.optional(z.boolean()),
  /** What the user must hear of, where whoever starts the host cannot tell them. */
  warnings: z.optional(z.array(z.string())),
  /** How many hosts in a row have failed, and started the next. */
  hostFailures: z.optional(z.number()),
});
export type HostStart = z.infer<typeof HostStart>;

export const HostStarted = z.union([z.object({ endpoint: Endpoint }), z.object({ problem: z.string() })]);
export type HostStarted = z.infer<typeof HostStarted>;
