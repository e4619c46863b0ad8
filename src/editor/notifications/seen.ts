import type { TimelineEntry } from '../../core/wording/notices';
import type { SessionView } from '../../sessions/view';

/** The last entry of a timeline that this window has dealt with. 0.1.0 stored its `seq` alone. */
export type Seen = number | { seq: number; at: number };

/** An outside session that is ended and stops again begins a new timeline under its old id, so the time counts too. */
export function unseen(timeline: readonly TimelineEntry[], seen: Seen = 0): TimelineEntry[] {
  const { seq, at } = typeof seen === 'number' ? { seq: seen, at: Infinity } : seen;
  return timeline.filter((entry) => entry.seq > seq || entry.at > at);
}

export function seenAfter(timeline: readonly TimelineEntry[], seen: Seen = 0): Seen {
  const last = unseen(timeline, seen).at(-1);
  // The clock may have been set back since an earlier entry.
  return last ? { seq: last.seq, at: Math.max(...timeline.map(({ at }) => at)) } : seen;
}

/** Whether a problem that the user has missed still asks anything of them. */
export function stillHolds(entry: TimelineEntry, view: Pick<SessionView, 'state' | 'pending' | 'timeline'>): boolean {
  const later = view.timeline.filter(({ seq }) => seq > entry.seq).map(({ type }) => type);
  const wentOn = later.some((type) => ['resumed', 'prompt-sent', 'queue-finished'].includes(type));
  switch (entry.type) {
    case 'dialog':
      return view.state === 'needs-user';
    case 'cancelled':
      return !wentOn && (entry.time === undefined || view.state === 'held');
    case 'left':
      return view.pending && !later.includes('revived');
    case 'takeover':
      return view.pending && !wentOn && !later.includes('revived');
    case 'needs-user':
    case 'bound':
    case 'gave-up':
    case 'queue-finished':
      return !wentOn;
    default:
      return true;
  }
}

/** Of a session's missed problems, the last that holds up its work, and the last of the others, such as a failed post. */
export function problemsToTell(
  missed: readonly TimelineEntry[],
  view: Parameters<typeof stillHolds>[1],
): TimelineEntry[] {
  const standing = missed.filter((entry) => entry.level === 'problem' && stillHolds(entry, view));
  const aside = standing.findLast(({ type }) => type === 'problem');
  return [standing.findLast(({ type }) => type !== 'problem'), aside].filter((entry) => entry !== undefined);
}
