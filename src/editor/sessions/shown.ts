import type { Shown } from '../../core/wording/labels';
import type { Snapshot } from '../../sessions/listing';

/** A session's state as the editor words it. */
export function shownOf(name: string, { state, reason, resumeAt, paused, kind, queue }: Snapshot): Shown {
  return {
    name,
    state: state === 'finished' && reason !== null ? 'failed' : state,
    reason,
    resumeAt,
    startsQueue: kind === null && queue.length > 0,
    paused,
    windowless: false,
  };
}
