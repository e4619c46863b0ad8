// Where a conversation's `claude` is. It has one at a time: the user's own while there is one, and else ours.
import * as z from 'zod/mini';
import { READY, SETTLING, type Input } from './observation';
import { hasPendingWork, type Recovery } from './recovery/state';
import { MINUTE, SECOND } from './time/durations';
import { notice, type Notice } from './wording/notices';

/** After a window has gone, this long is left for it to come back, or for the user to cancel. */
const TAKEOVER_GRACE = 10 * SECOND;
/** A `claude` is given this long to load the plugin, or to finish exiting, before it counts as being in the way. */
const HOLDER_GRACE = 5 * SECOND;
/** The wait before each restart in a row. An update can take the program away for a while. */
const RESTART_DELAYS = [0, 2 * SECOND, 4 * SECOND, 8 * SECOND, 30 * SECOND, MINUTE, 2 * MINUTE, 5 * MINUTE];

export type Place =
  /** The host has yet to look. */
  | { in: 'unknown' }
  /** `guest` is a `claude` of the user's that has opened the conversation too, and gets it after our turn. */
  | { in: 'ours'; guest: number | null }
  | { in: 'theirs'; pid: number; link: string }
  /** Theirs is handing it to a background process. */
  | { in: 'moving' }
  /** Theirs has no plugin that answers. */
  | { in: 'unreachable'; pid: number; since: number }
  | { in: 'vacant'; since: number }
  | { in: 'restarting'; since: number; delay: number; crash: string | null };

export interface Placement {
  place: Place;
  /** How often in a row ours has crashed. */
  crashes: number;
  /** The pid of a `claude` of the user's that opened the conversation during our turn, and so lacks that turn. */
  behind: number | null;
}

/** Why no `claude` of ours may take the place of the user's. `names` are flags or variables. */
export const Doubt = z.object({
  type: z.enum(['unread', 'unknown-flag', 'inexact-flag', 'account', 'forked']),
  names: z.array(z.string()),
});
export type Doubt = z.infer<typeof Doubt>;

/** What the processes and files say at one moment. */
export interface Survey {
  /** A `claude` other than ours that has the conversation open. */
  holder: { pid: number; link: string | null; hasHadTurn: boolean } | null;
  /**
   * What became of the one that was followed: the user `left` it or `stopped` it from outside, it has `moved` the
   * conversation (whose new holder is the one above), or it `lingers`, as while its two files disagree around a /clear.
   */
  fate: { type: 'left' | 'stopped' | 'lingers' } | { type: 'moved'; at: number } | null;
}

export type PlacementEvent =
  /** Only a survey starts a `claude`, so none starts beside another. `isWanted`: something is due, or the user looks in. */
  | { type: 'surveyed'; survey: Survey; isWanted: boolean }
  /** Ours is gone and is to come back. `crash` says what went wrong, if something did. */
  | { type: 'lost'; crash: string | null }
  /** Ours has finished a turn, or has sat at its prompt for a while. */
  | { type: 'steady' };

export type PlacementEffect =
  /** Start ours on the conversation, or let go of whichever `claude` is in use, ending it if it is ours. */
  | { type: 'start' | 'let-go' }
  /** Take on what the holder was started with, and drive it if it has a link. */
  | { type: 'adopt' }
  /** Go by the transcript alone. */
  | { type: 'vacate' }
  /** Theirs has closed, has handed the conversation on, or has gone on without our last turn. */
  | { type: 'closed' | 'moved' | 'forked' }
  | { type: 'tell-guest'; text: string }
  | { type: 'notify'; notice: Notice }
  | { type: 'over'; why: 'left' | 'stopped' | 'unkept' }
  | { type: 'failed'; problem: string };

export interface Circumstances {
  now: number;
  /** `sending` may yet come to nothing. */
  work: 'none' | 'sending' | 'turn';
  /** A `claude` of the user's had the conversation when it was last seen. */
  wasOpen: boolean;
  keepRunning: boolean;
  doubt: Doubt | null;
}

interface Placed {
  state: Placement;
  effects: PlacementEffect[];
}

type Holder = NonNullable<Survey['holder']>;

const STILL_AT_WORK =
  'You have opened this conversation again while Claude Auto is at work on it. It finishes this turn, and then hands over.';
const OPEN_AGAIN = 'Close it there, or open it once more';

const tell = (...parts: Parameters<typeof notice>): PlacementEffect => ({ type: 'notify', notice: notice(...parts) });
const to = (state: Placement, place: Place, ...effects: PlacementEffect[]): Placed => ({
  state: { ...state, place },
  effects,
});
const ledBy = (effects: PlacementEffect[], placed: Placed): Placed => ({
  ...placed,
  effects: [...effects, ...placed.effects],
});
const stay = (state: Placement, ...effects: PlacementEffect[]): Placed => ({ state, effects });
/** A clock that is set back must not stretch a wait. */
const hasPassed = (ms: number, since: number, now: number): boolean => Math.abs(now - since) >= ms;

export function place(state: Placement, event: PlacementEvent, circumstances: Circumstances): Placed {
  if (event.type === 'steady') return stay({ ...state, crashes: 0 });
  if (event.type === 'lost') return onLost(state, event.crash, circumstances.now);
  const { place: at } = state;
  if (at.in === 'ours') return whileOurs(state, at.guest, event.survey.holder, circumstances);
  if (at.in === 'restarting') return whileRestarting(state, at, event.survey.holder, circumstances.now);
  return whileOutside(state, event.survey, event.isWanted, circumstances);
}

function onLost(state: Placement, crash: string | null, now: number): Placed {
  const crashes = crash ? state.crashes + 1 : 0;
  const delay = crash ? RESTART_DELAYS[crashes - 1] : 0;
  if (delay !== undefined)
    return to({ ...state, crashes }, { in: 'restarting', since: now, delay, crash }, { type: 'let-go' });
  const problem = `Claude has crashed ${crashes} times in a row, and is not started again until you open the session. ${crash}.`;
  return stay({ ...state, crashes }, { type: 'failed', problem });
}

function whileRestarting(
  state: Placement,
  { since, delay, crash }: Extract<Place, { in: 'restarting' }>,
  holder: Holder | null,
  now: number,
): Placed {
  if (holder) {
    const text = 'The conversation is open in another Claude, so no second one was started.';
    return ledBy([tell('revived', 'info', text)], heldBy(state, holder, now));
  }
  if (!hasPassed(delay, since, now)) return stay(state);
  if (!crash) return start(state, tell('revived', 'quiet', 'The session was reopened.'));
  // One word is enough while it keeps failing.
  const restarted = notice('revived', state.crashes === 1 ? 'info' : 'quiet', `Claude was restarted. ${crash}.`);
  return start(state, { type: 'notify', notice: { ...restarted, code: 'restart' } });
}

const start = (state: Placement, told: PlacementEffect): Placed =>
  to({ ...state, behind: null }, { in: 'ours', guest: null }, told, { type: 'start' });

function whileOurs(
  state: Placement,
  guest: number | null,
  holder: Holder | null,
  { work, now }: Circumstances,
): Placed {
  if (!holder) return to({ ...state, behind: null }, { in: 'ours', guest: null });
  if (work === 'none') {
    const stale =
      state.behind === holder.pid ? ` It lacks the latest turn, so nothing is sent to it. ${OPEN_AGAIN}.` : '';
    const text = `The conversation is back in the Claude that you have opened.${stale}`;
    return ledBy([{ type: 'let-go' }, tell('revived', 'info', text)], heldBy(state, holder, now));
  }
  const behind = work === 'turn' ? holder.pid : state.behind;
  const placed = to(
    { ...state, behind },
    { in: 'ours', guest: holder.pid },
    { type: 'tell-guest', text: STILL_AT_WORK },
  );
  return guest === holder.pid ? placed : ledBy([tell('problem', 'problem', STILL_AT_WORK)], placed);
}

function whileOutside(state: Placement, { holder, fate }: Survey, isWanted: boolean, given: Circumstances): Placed {
  const { now } = given;
  if (fate?.type === 'moved') {
    if (!holder?.link && !hasPassed(TAKEOVER_GRACE, fate.at, now)) return to(state, { in: 'moving' });
    const arrived = { ...state, place: { in: 'unknown' as const } };
    return ledBy([{ type: 'moved' }], whileOutside(arrived, { holder, fate: null }, false, given));
  }
  if (fate?.type === 'left' || (fate?.type === 'stopped' && !holder))
    return stay(state, { type: 'over', why: fate.type });
  if (fate?.type === 'lingers' && state.place.in === 'theirs' && !holder?.link) return stay(state);
  if (holder) return heldBy(state, holder, now);
  if (state.place.in !== 'vacant' && given.wasOpen && !given.keepRunning)
    return stay(state, { type: 'over', why: 'unkept' });
  const closed: PlacementEffect[] = given.wasOpen ? [{ type: 'closed' }] : [];
  const vacant =
    state.place.in === 'vacant'
      ? stay(state)
      : to({ ...state, behind: null }, { in: 'vacant', since: now }, { type: 'vacate' }, ...closed);
  // A `claude` that has only now been found gone gets its grace first.
  if (!isWanted || given.doubt || state.place.in !== 'vacant') return vacant;
  return start(state, tell('revived', 'quiet', 'The conversation goes on in a session of Claude Auto.'));
}

function heldBy(before: Placement, { pid, link, hasHadTurn }: Holder, now: number): Placed {
  const { place: at } = before;
  const hasForked = before.behind === pid && hasHadTurn;
  const state = { ...before, behind: before.behind === pid && !hasForked ? pid : null };
  const forked: PlacementEffect[] = hasForked ? [{ type: 'forked' }] : [];
  if (link === null) {
    const isKnown = at.in === 'unreachable' && at.pid === pid;
    return isKnown
      ? stay(state)
      : to(state, { in: 'unreachable', pid, since: now }, { type: 'adopt' }, { type: 'vacate' });
  }
  // A plugin that is reloaded after an update has a new link, and the old one just falls silent.
  if (at.in === 'theirs' && at.link === link) return stay(state, ...forked);
  return to(state, { in: 'theirs', pid, link }, { type: 'adopt' }, ...forked);
}

/** Theirs has only just gone. Its window may come back, and Claude Code may yet write down that it was stopped. */
export const hasJustClosed = (at: Place, now: number): boolean =>
  at.in === 'vacant' && !hasPassed(TAKEOVER_GRACE, at.since, now);

/** Whether anything may be sent, as far as the place decides. Undefined where that is for its `claude` to say. */
export function inputAt({ place: at, behind }: Placement, doubt: Doubt | null, now: number): Input | undefined {
  switch (at.in) {
    case 'ours':
      return at.guest === null ? undefined : SETTLING;
    case 'theirs':
      return behind === at.pid
        ? blocked(`the Claude that you have opened lacks the latest turn. ${OPEN_AGAIN}`)
        : undefined;
    case 'unreachable':
      if (!hasPassed(HOLDER_GRACE, at.since, now)) return SETTLING;
      return blocked(`its conversation is open in another Claude (process ${at.pid}), which Claude Auto cannot reach`);
    case 'vacant':
      if (doubt) return blocked(`its window has closed, and ${wordsOfDoubt(doubt)}. Open the conversation again`);
      if (!hasJustClosed(at, now)) return READY;
      return { state: 'absent', why: 'window-closed', until: at.since + TAKEOVER_GRACE };
    default:
      return SETTLING;
  }
}

const blocked = (obstacle: string): Input => ({ state: 'blocked', obstacle });

/** A clause. */
export function wordsOfDoubt({ type, names }: Doubt): string {
  const named = names.join(', ');
  return {
    unread: 'the flags that it was started with could not be read',
    'unknown-flag': `it was started with ${named}, which Claude Auto cannot carry over`,
    'inexact-flag': `its ${named} could not be read exactly`,
    account: `a Claude of ours would run on another account (${named})`,
    forked: 'its conversation has branched, so a Claude of ours might go on with the wrong branch',
  }[type];
}

const WINDOWS = { panel: 'The chat panel', terminal: 'Its terminal', background: 'The background session' } as const;
/** The panel does not open a conversation that another process has, but offers this. */
const WAY_BACK = 'To have it back before the work is done, choose "Open here anyway" in the panel.';
/** The panel never asks this, and we never answer it. */
const TRUST_HINT =
  'If you have never run claude in a terminal in this folder, do that once now: it asks whether you trust the folder.';

/** What the user is told when their `claude` has closed, if that bears on any work. */
export function closedNotice(
  window: keyof typeof WINDOWS,
  recovery: Recovery,
  working: boolean,
  doubt: Doubt | null,
): Notice | undefined {
  if (!hasPendingWork(recovery, working) || recovery.hold || recovery.phase.name === 'cancelled') return undefined;
  const closed = `${WINDOWS[window]} has closed`;
  if (doubt)
    return notice(
      'needs-user',
      'problem',
      `${closed}, and ${wordsOfDoubt(doubt)}. The work goes on once you open the conversation again.`,
    );
  if (recovery.queueBlock && recovery.phase.name !== 'waiting')
    return notice('needs-user', 'problem', `${closed}, and the queue is paused. Resume Now goes on with it.`);
  const text = `${closed}. Claude Auto will go on with the conversation in a session of its own, unless you cancel.`;
  return notice('takeover', 'problem', window === 'panel' ? `${text} ${WAY_BACK} ${TRUST_HINT}` : text);
}
