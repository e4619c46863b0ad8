import path from 'node:path';
import { currentQuota, quotaWords, type Quota } from '../core/quota';
import { queueOf } from '../core/tasks/task';
import { oneLine } from '../core/text';
import { formatDuration } from '../core/time/durations';
import type { Listed } from '../sessions/atRest';
import { currentView } from '../sessions/listing';
import type { Mode } from '../sessions/modes';
import { isRunning, type SessionView } from '../sessions/view';
import { EXIT, isoOf, print, printJson, refuse } from './output';
import { allSessions } from './session/choose';
import { lacksQuotaForReserve } from './session/queueAdvice';

type Entry = readonly [Listed, SessionView];

export async function statusCommand(args: string[]): Promise<number> {
  if (args.some((arg) => arg !== '--json')) return refuse('usage: claude-auto status [--json]', EXIT.usage);
  const sessions = await allSessions();
  const entries = await Promise.all(
    sessions.map(async (session): Promise<Entry> => [session, await currentView(session)]),
  );
  if (args.length > 0) printJson(entries.map(jsonOf));
  else print(entries.flatMap(linesOf).join('\n') || 'No sessions.');
  return 0;
}

function jsonOf([{ record }, view]: Entry): unknown {
  const { state, reason, kind, resetAt, resumeAt, paused, attached, linked } = view;
  const quota = currentQuota(view.quota, Date.now());
  const windowOf = (window: Quota['weekly']): unknown =>
    window && { usedPercent: window.usedPercent, resetAt: isoOf(window.resetAt) };
  return {
    id: record.id,
    name: record.name,
    cwd: record.cwd,
    branch: view.branch,
    mode: view.mode,
    state,
    reason,
    kind,
    resetAt: isoOf(resetAt),
    resumeAt: isoOf(resumeAt),
    paused,
    attached,
    queued: queueOf(view).length,
    conversationId: record.conversation?.id ?? null,
    linked,
    quota: quota && { fiveHour: windowOf(quota.fiveHour), weekly: windowOf(quota.weekly) },
  };
}

const MODE_WORDS: Readonly<Partial<Record<Mode, string>>> = { print: 'background run', outside: 'outside' };

function linesOf([session, view]: Entry): string[] {
  const { id, name, cwd, mode, state, reason, resumeAt, paused, attached } = view;
  const queue = queueOf(view);
  const countdown = state === 'waiting' && resumeAt !== null && `resumes in ${formatDuration(resumeAt - Date.now())}`;
  const remarks = [
    countdown,
    reason,
    view.branch && `on ${view.branch}`,
    paused && state !== 'held' && 'paused',
    queue.length > 0 && `${queue.length} queued`,
    MODE_WORDS[mode] ?? (!attached && 'no window'),
    name !== path.basename(cwd) && `named "${oneLine(name, 80)}"`,
  ];
  const quota = quotaWords(view.quota, Date.now());

  const details = [
    quota && `quota: ${quota}`,
    isRunning(view) &&
      lacksQuotaForReserve(session, view) &&
      'weeklyReserve is not in force: the weekly quota is not known',
  ];
  return [
    `${id}  ${state.padEnd(11)}  ${cwd}  ${remarks.filter(Boolean).join(', ')}`.trimEnd(),
    ...details.flatMap((detail) => (detail ? [`          ${detail}`] : [])),
  ];
}
