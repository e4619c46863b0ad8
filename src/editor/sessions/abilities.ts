import { isWithin } from '../../platform/files';
import { MODES } from '../../sessions/modes';
import { isOpen, SessionView, type Steering } from '../../sessions/view';

type Able = (view: SessionView) => boolean;

/** A session that is over is not steered, though the command may. */
const takes =
  (name: Steering): Able =>
  (view) =>
    view.commands.includes(name) && (isOpen(view) || view.pending);

const takesTasks: Able = ({ mode }) => MODES[mode].takesTasks;

const ABLE = {
  resumeNow: takes('resumeNow'),
  resumeAt: (view) => isOpen(view) && view.kind !== null,
  cancel: takes('cancel'),
  pause: takes('pause'),
  unpause: takes('unpause'),
  queue: (view) => isOpen(view) && takesTasks(view),
  startQueueAt: (view) => takesTasks(view) && takes('startQueueAt')(view),
  clearQueue: (view) => takesTasks(view) && takes('clearQueue')(view),
  report: takesTasks,
  skip: takes('skip'),
  saveScreen: ({ hasHost, mode }) => hasHost && MODES[mode].hasTerminal,
  show: ({ hasHost, mode }) => !MODES[mode].hasResult || !hasHost,
  copyDraft: ({ hasHost, hasDraft, timeline }) =>
    hasDraft && (!hasHost || timeline.findLast(({ type }) => type === 'draft' || type === 'revived')?.type === 'draft'),
  // Of an outside session to which nothing has happened, nothing is ours to end.
  end: ({ hasHost, linked, timeline, tasks }) => hasHost || !linked || timeline.length + tasks.length > 0,
} satisfies Record<string, Able>;

export type Ability = keyof typeof ABLE;
export const ABILITIES = Object.keys(ABLE) as Ability[];

/** What can be done with a session. Commands, the palette and the view's inline actions all go by this table. */
export const CAN = Object.fromEntries(
  ABILITIES.map((ability) => [ability, ({ shown }: { shown: SessionView }) => ABLE[ability](shown)]),
) as Record<Ability, (session: { shown: SessionView }) => boolean>;

/** What a command does about its session. `passedOver` is the one that the user seemed to mean, and that does not fit. */
export type Choice<T> =
  { type: 'take'; session: T } | { type: 'ask'; among: T[]; passedOver?: T } | { type: 'none'; passedOver?: T };

export interface Situation<T> {
  sessions: readonly T[];
  /** The session whose row or notification was clicked. Null for a row that VS Code has forgotten. */
  named?: T | null;
  /** The session in the active terminal. */
  active?: T;
}

/** The session that the user means without saying so: the active terminal's, else the only one. */
export function impliedSession<T extends { shown: SessionView }>(
  { sessions, named, active }: Situation<T>,
  ability: Ability,
): T | undefined {
  // A forgotten row may have been any session's.
  if (named === null) return sessions.length === 1 ? sessions[0] : undefined;
  const candidates = sessions.filter((session) => isOpen(session.shown) || CAN[ability](session));
  return active ?? (candidates.length === 1 ? candidates[0] : undefined);
}

/** A command acts unasked only on the session that the user means. It never falls back on another. */
export function choose<T extends { shown: SessionView }>(situation: Situation<T>, ability: Ability): Choice<T> {
  const { sessions, named } = situation;
  const fitting = sessions.filter(CAN[ability]);
  if (named) return fitting.includes(named) ? { type: 'take', session: named } : { type: 'none', passedOver: named };
  const implied = impliedSession(situation, ability);
  const passedOver = implied && !fitting.includes(implied) ? implied : undefined;
  if (fitting.length === 0) return { type: 'none', passedOver };
  // The user's own `claude` gets work only when they pick it.
  const mustBePicked = ability === 'queue' && !(implied && MODES[implied.shown.mode].ownsClaude);
  return implied && !passedOver && !mustBePicked
    ? { type: 'take', session: implied }
    : { type: 'ask', among: fitting, passedOver };
}

/** The tasks of a file in one of the workspace's folders do not go to another folder's session unasked. */
export function withinFolder<T extends { shown: SessionView }>(
  choice: Choice<T>,
  { sessions }: Situation<T>,
  folder?: string,
): Choice<T> {
  const isElsewhere = choice.type === 'take' && folder !== undefined && !isWithin(folder, choice.session.shown.cwd);
  return isElsewhere ? { type: 'ask', among: sessions.filter(CAN.queue) } : choice;
}

/** Whether the palette offers a command. Pause would unpause the session that is meant, if that is paused. */
export function isOffered<T extends { shown: SessionView }>(situation: Situation<T>, ability: Ability): boolean {
  const choice = choose(situation, ability);
  return choice.type === 'take' || (choice.type === 'ask' && !(ability === 'pause' && choice.passedOver?.shown.paused));
}
