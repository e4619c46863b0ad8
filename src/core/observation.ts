import * as z from 'zod/mini';
import type { Quota } from './quota';
import type { Stop } from './stop';

/** The two ends of a prompt, to recognise it in a transcript. Claude Code may break its lines, or put tags around it. */
export interface Fingerprint {
  head: string;
  tail: string;
}

const KEPT = 400;
const COMPARED = 100;

const squeezed = (text: string): string => text.normalize().replace(/[\s\p{Cf}]/gu, '');

export function fingerprintOf(text: string): Fingerprint {
  const whole = squeezed(text);
  return { head: whole.slice(0, KEPT), tail: whole.slice(-KEPT) };
}

/** Whether `found`, from a transcript, is the prompt `text`. */
export function isPrompt(found: Fingerprint, text: string): boolean {
  const whole = squeezed(text);
  if (whole.length < KEPT) return found.head === whole;
  return found.head.includes(whole.slice(0, COMPARED)) && found.tail.includes(whole.slice(-COMPARED));
}

/** The id reaches a command line and a file name. */
export const Conversation = z.object({ id: z.string().check(z.regex(/^\w[\w-]*$/)), cwd: z.string() });
export type Conversation = z.infer<typeof Conversation>;

/** Who began a turn. `claude` is the CLI itself: its own wait, or a background task that has ended. */
export type Actor = 'user' | 'us' | 'claude';

export type Progress = 'none' | 'answering' | 'tool';

/** Whether a prompt can be handed over. `in-use` and `absent` pass by themselves; `blocked` lasts until the user acts. */
export type Input =
  | { state: 'ready' }
  | { state: 'in-use'; typing: boolean }
  /** There is no `claude` until then. */
  | { state: 'absent'; why: 'window-closed' | 'restart'; until: number }
  | { state: 'blocked'; obstacle: string };

/** A prompt or slash command that the transcript holds, with what it shows of the turn that this began. */
export interface Received extends Fingerprint {
  id: string;
  at: number;
  /** Only where Claude Code began the turn by itself: the prompt whose work led to it, or null for another conversation's. */
  wokenBy?: string | null;
  ending?: 'under-way' | 'answer' | 'stopped' | 'interrupted';
  /** Nothing more of the turn will be written. Not every `claude` says so. */
  isClosed?: boolean;
  /** Claude Code means to continue it by itself. */
  armsWait?: boolean;
  /** The question with which its answer ends. */
  question?: string;
  problems?: { type: 'refused' | 'halted'; detail: string }[];
}

/** Work that goes on after its turn, and will wake Claude. */
export interface Background {
  id: string;
  kind: 'shell' | 'agent' | 'wake-up' | 'goal';
  /** Such as its command line. For the user's eyes only. */
  what: string;
  /** The prompt in whose turn it began. */
  promptId: string | null;
}

/** What a turn is doing. */
export interface Activity {
  /** Changes whenever the turn moves. A spinner does not change it. */
  mark: string;
  /** The tool that has been called and has not finished. */
  tool?: string;
  /** What the tool was given, such as its command line. For the user's eyes only, like `message`. */
  detail?: string;
}

/** All that is known of one `claude` at one moment. */
export interface Observation {
  /** Counts the turns of this process; 0 before the first. */
  turn: number;
  startedBy: Actor;
  /** Where that is known. It may be long before the session had a host. */
  startedAt?: number;
  /** A turn is under way, though it may be waiting at a dialog. */
  busy: boolean;
  progress: Progress;
  activity: Activity;
  /** How the last turn ended, once it has. */
  outcome: 'finished' | 'interrupted' | 'stopped' | null;
  stop: Stop | null;
  /** The stop in the CLI's words: for the user's eyes, never for a record, a log or a webhook. */
  message: string | null;
  input: Input;
  /** An obstacle that will last, and that `input` shows only once a prompt has been tried. */
  foreseen: string | null;
  /** Claude has been waiting for an answer for some seconds. */
  dialog: boolean;
  /** When it opened, where that is known. It may be long before the session had a host. */
  dialogSince?: number;
  /** The conversation's latest prompts, oldest first. */
  received: readonly Received[];
  background: readonly Background[];
  /** Claude Code's files can be read, so the transcript will tell of each turn. */
  hasTranscript: boolean;
  /** The turn has failed, and counts as busy only until it is known why. */
  awaitsCause?: boolean;
  /** When Claude last turned a prompt down, as a hook can, or 0. */
  turnedDownAt: number;
  /** Claude Code's own wait is armed, and only `Driver.stopBuiltInWait` can stop it. */
  waitArmed: boolean;
  /** When the user last cancelled that wait, or 0. */
  cancelledAt: number;
  /** The plugin answers. */
  linked: boolean;
  quota: Quota | null;
  /** Claude Code reports the weekly quota, though the last figure may be of a week that is over. */
  reportsWeek: boolean;
}

export const READY: Input = { state: 'ready' };
export const SETTLING: Input = { state: 'in-use', typing: false };

export const NOTHING_SEEN: Observation = {
  turn: 0,
  startedBy: 'claude',
  busy: false,
  progress: 'none',
  activity: { mark: '' },
  outcome: null,
  stop: null,
  message: null,
  input: SETTLING,
  foreseen: null,
  dialog: false,
  received: [],
  background: [],
  hasTranscript: false,
  turnedDownAt: 0,
  waitArmed: false,
  cancelledAt: 0,
  linked: false,
  quota: null,
  reportsWeek: false,
};

/** Whether the transcript shows that Claude got `text` at `since` or later. */
export const hasReceived = (received: readonly Received[], text: string, since: number): boolean =>
  received.some((prompt) => prompt.at >= since && isPrompt(prompt, text));

/** Whether someone sent it to Claude: it is no local command, and no turn of Claude Code's own. */
export const isSaid = ({ head, ending, wokenBy }: Received): boolean =>
  wokenBy === undefined && (ending !== undefined || !head.startsWith('/'));

/** A dialog counts only after some seconds. Until then it shows as an input that is in use, though no one types. */
export const mayBeAtDialog = ({ dialog, input }: Observation): boolean =>
  dialog || (input.state === 'in-use' && !input.typing);

/** Claude is in a turn, or takes no prompt since an agent of its own is at work. */
export const isAtWork = ({ busy, background, input }: Observation): boolean =>
  busy || (input.state !== 'ready' && background.some(({ kind }) => kind === 'agent'));

/** A night never waits for the user, so there the time at a dialog counts too. */
export const canStall = (seen: Observation, isNight: boolean): boolean =>
  seen.dialog ? isNight && !seen.stop : isAtWork(seen);
