import type { Conversation, Observation } from '../core/observation';
import type { Delivery, RetryRules } from '../core/recovery/events';
import type { Status } from '../core/recovery/status';
import type { Stop } from '../core/stop';

export interface Submission {
  text: string;
  /** Asked before each step that cannot be taken back. */
  isWanted: () => boolean;
}

/** One way of watching a `claude` and handing it prompts. */
export interface Driver {
  readonly retryRules?: RetryRules;
  /** Undefined while unknown, null while there is nothing to resume. */
  readonly conversation: Conversation | null | undefined;
  look(): Observation;
  /** Takes over the stop at which an earlier process stood. */
  adopt(stop: Stop): void;
  submit(submission: Submission): Promise<Delivery>;
  /** `accepted` once the next prompt would go into the conversation `to`, or begin a new one. It may take no step. */
  newConversation(isWanted: () => boolean, to?: string): Promise<Delivery>;
  /** Ends the turn that is under way, by ending a `claude` that is ours. It is then restarted. */
  abort?(): void;
  /** Gives the obstacle, if there is one. */
  stopBuiltInWait(): Promise<string | undefined>;
}

export interface Exit {
  code: number;
  /** It was killed. */
  signal: number | undefined;
  /** It is no crash, whatever the code. */
  byUser?: boolean;
  /** `Driver.abort` has ended it. */
  byUs?: boolean;
}

export const ACCEPTED: Delivery = { type: 'accepted' };
export const GAVE_WAY: Delivery = { type: 'not-sent' };
export const UNKNOWN: Delivery = { type: 'unknown' };

/** What the session means to do next. */
export interface Outlook {
  status: Status;
  hasQueue: boolean;
  allowsBuiltInContinue: () => boolean;
}

/** A driver with the `claude` that it drives, as the session knows it. */
export interface ClaudeProcess extends Driver {
  /** Only of a process that we have started, and so may end. */
  readonly pid: number | undefined;
  /** The user's unsent text. Undefined while it cannot be seen. */
  readonly draft?: string | null;
  /** The conversation that it has open, also before anything of that is saved. */
  readonly opened?: Conversation;
  /** What the user has last chosen, where that shows. */
  readonly permissionMode?: string;
  readonly model?: string;
  /** Why prompts are typed, while they are. */
  readonly unlinkedReason?: string;
  /** Puts text into the empty prompt, and does not submit it. False if that could not be done. */
  restoreDraft?(text: string): Promise<boolean>;
  /** Called after each step. `needed` says that a prompt may still have to be sent. */
  afterStep?(needed: boolean): void;
  /** Called after each step, for a driver that prepares for what comes. */
  plan?(outlook: Outlook): void;
  /** It will not be used again. */
  release?(): void;
  /** What a `claude -p` has printed. A driver that has this is done once nothing is pending. */
  result?(): string;
}
