import { Task } from '../../core/tasks/task';
import { formatTime, wordingOf, type NoticeType, type TimelineEntry } from '../../core/wording/notices';

/** A side bar is narrow, so each entry leads with a word or two. */
const HEADINGS: Readonly<Partial<Record<string, readonly [heading: string, icon: string]>>> = {
  limit: ['Usage limit', 'watch'],
  error: ['Stopped', 'zap'],
  resumed: ['Resumed', 'debug-continue'],
  reset: ['Limit reset', 'info'],
  cancelled: ['Cancelled', 'circle-slash'],
  paused: ['Paused', 'debug-pause'],
  unpaused: ['Unpaused', 'debug-start'],
  rescheduled: ['Rescheduled', 'calendar'],
  bound: ['Held back', 'warning'],
  'gave-up': ['Gave up', 'warning'],
  'needs-user': ['Needed you', 'bell'],
  dialog: ['Needed you', 'bell'],
  'prompt-sent': ['Prompt sent', 'send'],
  'queue-finished': ['Queue finished', 'check-all'],
  revived: ['Restarted', 'debug-restart'],
  left: ['Left', 'debug-pause'],
  takeover: ['Window closed', 'debug-disconnect'],
  draft: ['Unsent prompt kept', 'edit'],
  result: ['Result', 'output'],
} satisfies Record<Exclude<NoticeType, 'problem'>, [string, string]>;

export interface EntryRow {
  heading: string;
  icon: string;
  text: string;
}

/** A timeline never quotes a prompt, since it is posted too. So a task's title is looked up. */
export function entryRow(
  entry: TimelineEntry,
  tasks: readonly Pick<Task, 'id' | 'title'>[],
  now: number,
  locale?: string,
): EntryRow {
  const [heading, icon] =
    HEADINGS[entry.type] ?? (entry.level === 'problem' ? ['Problem', 'warning'] : ['Note', 'info']);
  const task = entry.type === 'prompt-sent' ? tasks.find(({ id }) => id === entry.taskId) : undefined;
  const text = `${formatTime(entry.at, now, locale)} · ${wordingOf(entry, now, locale)}`;
  if (entry.code === 'check') return { heading: 'Check failed', icon: 'beaker', text };
  const isReopening = entry.type === 'revived' && entry.level === 'quiet';
  return { heading: task ? `Sent: ${task.title}` : isReopening ? 'Reopened' : heading, icon, text };
}
