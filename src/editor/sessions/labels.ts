import { isQueued } from '../../core/tasks/task';
import { oneLine } from '../../core/text';
import { formatDuration, formatMinutes, HOUR, MINUTE, SECOND } from '../../core/time/durations';
import { formatTime } from '../../core/wording/notices';
import { MODES } from '../../sessions/modes';
import type { Outside, RevivalBar } from '../../sessions/record';
import { isRunning, SessionView } from '../../sessions/view';

const isWindowless = (view: SessionView): boolean =>
  view.hasHost && isRunning(view) && MODES[view.mode].hasTerminal && !view.attached;

/** A background run is `finished` also where it has failed. */
export const hasFailed = ({ state, reason }: SessionView): boolean => state === 'finished' && reason !== null;

export function countdown(resumeAt: number, now: number, locale?: string, format = formatDuration): string {
  const left = resumeAt - now;
  return `in ${format(left)}${left >= HOUR ? ` (${formatTime(resumeAt, now, locale)})` : ''}`;
}

const verbOf = ({ kind, tasks }: SessionView): string =>
  kind === null && tasks.some(isQueued) ? 'starts the queue' : 'resumes';

export const needsUser = ({ state }: Pick<SessionView, 'state'>): boolean => state === 'needs-user' || state === 'lost';

const STATE_WORDS: Readonly<Partial<Record<SessionView['state'], string>>> = {
  'needs-user': 'needs you',
  lost: 'stopped, with work left',
  unreachable: 'does not answer',
};

const wordsOfState = (view: SessionView): string =>
  hasFailed(view) ? 'failed' : (STATE_WORDS[view.state] ?? view.state);

/** How long until a countdown's text changes. It is never long, since the clock can jump. */
export function countdownStaleIn(resumeAt: number, now: number): number {
  const left = resumeAt - now;
  return left > 0 && left < 11 * MINUTE ? left % SECOND || SECOND : 5 * SECOND;
}

/** It counts in minutes, for lists that are not redrawn every second. */
export function stateLabel(session: SessionView, now: number, locale?: string): string {
  const { state, reason, resumeAt, paused } = session;
  const words = wordsOfState(session);
  const main =
    state === 'waiting' && resumeAt !== null
      ? `waiting, ${verbOf(session)} ${countdown(resumeAt, now, locale, formatMinutes)}`
      : state === 'held'
        ? (reason ?? words)
        : reason && (state === 'finished' || state === 'closed' || state === 'working')
          ? `${words}: ${oneLine(reason, 200)}`
          : words;
  return [main, paused && state !== 'held' && 'paused', isWindowless(session) && 'no window']
    .filter(Boolean)
    .join(' · ');
}

/** It gives a clock time: a tooltip that changed each second would flicker. */
export function tooltipLine(session: SessionView, now: number, locale?: string): string {
  const { name, state, reason, resumeAt } = session;
  const what =
    state === 'waiting' && resumeAt !== null
      ? `${verbOf(session)} at ${formatTime(resumeAt, now, locale)}`
      : wordsOfState(session);
  return `${name}: ${what}${reason ? ` (${oneLine(reason, 200)})` : ''}${isWindowless(session) ? ', no window' : ''}`;
}

export function soonestResume(sessions: readonly SessionView[]): number | undefined {
  const times = sessions.flatMap(({ state, resumeAt }) => (state === 'waiting' && resumeAt !== null ? [resumeAt] : []));
  return times.length > 0 ? Math.min(...times) : undefined;
}

export interface StatusLabel {
  icon: string;
  text: string;
  warning: boolean;
}

type Group = 'running' | 'needy' | 'next' | 'paused' | 'held';

function statusGroups<T extends SessionView>(sessions: readonly T[]): Record<Group, T[]> {
  const running = sessions.filter(({ state }) => state !== 'closed' && state !== 'finished');
  const soonest = soonestResume(running);
  return {
    running,
    needy: running.filter(needsUser),
    next: running.filter(({ state, resumeAt }) => state === 'waiting' && resumeAt === soonest),
    paused: running.filter(({ paused }) => paused),
    held: running.filter(({ state }) => state === 'held'),
  };
}

/** Undefined when no session is running. */
export function statusLabel(sessions: readonly SessionView[], now: number, locale?: string): StatusLabel | undefined {
  const { running, needy, next, paused, held } = statusGroups(sessions);
  if (running.length === 0) return undefined;
  const [first] = next;
  const waiting = first?.resumeAt ? `${verbOf(first)} ${countdown(first.resumeAt, now, locale)}` : undefined;
  if (needy.length > 0) {
    const text = needy.length === 1 ? 'Claude needs you' : `${needy.length} Claude sessions need you`;
    return { icon: 'bell-dot', text: waiting ? `${text} · another ${waiting}` : text, warning: true };
  }
  if (waiting) return { icon: 'watch', text: `Claude ${waiting}`, warning: false };
  if (paused.length > 0) return { icon: 'debug-pause', text: 'Claude Auto paused', warning: false };
  if (held.some(({ why }) => why === 'stop-at' || why === 'ready-by'))
    return { icon: 'coffee', text: 'Claude has stopped as planned', warning: false };
  if (held.some(({ why }) => why === 'mended' || why === 'left'))
    return { icon: 'debug-continue', text: 'Claude can be resumed', warning: false };
  if (held.length > 0) return { icon: 'circle-slash', text: 'Claude resume cancelled', warning: false };
  return { icon: 'eye', text: 'Claude Auto', warning: false };
}

/** The sessions that `statusLabel` speaks of, in its order. */
export function statusSubjects<T extends SessionView>(sessions: readonly T[]): T[] {
  const { running, needy, next, paused, held } = statusGroups(sessions);
  return [[...needy, ...next], paused, held].find((group) => group.length > 0) ?? running;
}

/** Claude's title without its spinner, which would redraw the tab twice a second. Its first title says nothing. */
export function topicOf(title: string): string {
  const topic = oneLine(title.replace(/^[^\p{L}\p{N}\s] /u, ''), 60);
  return topic === 'Claude Code' ? '' : topic;
}

/** It begins with the session's name, as the view and notifications give it. */
export function tabName(
  title: string,
  { name, state, paused }: Pick<SessionView, 'name' | 'state' | 'paused'>,
): string {
  const mark = state === 'needs-user' ? 'needs you' : paused ? 'paused' : state === 'waiting' ? 'waiting' : undefined;
  return withoutMarkup(`${[name, topicOf(title)].filter(Boolean).join(' · ')}${mark ? ` (${mark})` : ''}`);
}

/** VS Code finds links in notifications, and icons and variables in labels. A zero-width space keeps them text. */
export const withoutMarkup = (text: string): string => text.replace(/\](?=\()|\$(?=[({])/g, '$&\u200b');

/** What was not done, and why. `problem` is a clause, or a whole sentence. */
export const refusalWords = (name: string, undone: string, problem: string): string =>
  `${name}: ${undone}${problem.endsWith('.') ? `. ${problem}` : `, since ${problem}.`}`;

export function revivalQuestion(bar: RevivalBar): string {
  return bar.type === 'late'
    ? `Claude was to go on ${formatDuration(bar.byMs)} ago, and the folder may have changed since. Resume it now?`
    : 'Claude has work left that was begun on another machine, and may still be running there. Resume it here?';
}

/** Where an outside session is that the editor cannot lead to, to follow its name. */
export function whereItRuns(place: Outside['place'], pid: number, cwd: string): string {
  const where = {
    panel: 'in the chat panel of another editor',
    terminal: 'in a terminal outside this window',
    background: 'in the background, where "claude agents" lists it',
  }[place];
  return `runs ${where}. It is process ${pid}, in ${cwd}.`;
}
