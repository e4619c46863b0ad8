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
