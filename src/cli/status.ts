import path from 'node:path';
import { currentQuota, type Quota } from '../core/quota';
import { oneLine } from '../core/text';
import { formatDuration } from '../core/time/durations';
import { quotaWords } from '../core/wording/labels';
import { snapshotOf, type Listed, type Snapshot } from '../sessions/listing';
import type { Mode } from '../sessions/modes';
import { EXIT, isoOf, print, printJson, refuse } from './output';
import { allSessions } from './session/choose';
import { lacksQuotaForReserve } from './session/queueAdvice';

type Entry = readonly [Listed, Snapshot];

export async function statusCommand(args: string[]): Promise<number> {
  if (args.some((arg) => arg !== '--json')) return refuse('usage: claude-auto status [--json]', EXIT.usage);
  const sessions = await allSessions();
  const entries = await Promise.all(
    sessions.map(async (session): Promise<Entry> => [session, await snapshotOf(session)]),
  );
  if (args.length > 0) printJson(entries.map(jsonOf));
  else print(entries.flatMap(linesOf).join('\n') || 'No sessions.');
  return 0;
}

function jsonOf([{ record }, snapshot]: Entry): unknown {
  const { state, reason, kind, resetAt, resumeAt, paused, attached, queue, linked } = snapshot;
  const quota = currentQuota(snapshot.quota, Date.now());
  const windowOf = (window: Quota['weekly']): unknown =>
    window && { usedPercent: window.usedPercent, resetAt: isoOf(window.resetAt) };
  return {
    id: record.id,
    name: record.name,
    cwd: record.cwd,
    mode: snapshot.mode ?? record.mode,
    state,
    reason,
    kind,
    resetAt: isoOf(resetAt),
    resumeAt: isoOf(resumeAt),
    paused,
    attached,
    queued: queue.length,
    conversationId: record.conversation?.id ?? null,
    linked,
    quota: quota && { fiveHour: windowOf(quota.fiveHour), weekly: windowOf(quota.weekly) },
  };
}

const MODE_WORDS: Readonly<Partial<Record<Mode, string>>> = { print: 'background run', outside: 'outside' };

function linesOf([session, snapshot]: Entry): string[] {
  const { id, name, cwd, mode } = session.record;
  const { state, reason, resumeAt, paused, queue, attached } = snapshot;
  const countdown = state === 'waiting' && resumeAt !== null && `resumes in ${formatDuration(resumeAt - Date.now())}`;
  const remarks = [
    countdown,
    reason,
    paused && state !== 'held' && 'paused',
    queue.length > 0 && `${queue.length} queued`,
    MODE_WORDS[snapshot.mode ?? mode] ?? (!attached && 'no window'),
    name !== path.basename(cwd) && `named "${oneLine(name, 80)}"`,
  ];
  const quota = quotaWords(snapshot.quota, Date.now());
  const isRunning = !['lost', 'closed', 'finished', 'unreachable'].includes(state);
  const details = [
    quota && `quota: ${quota}`,
    isRunning &&
      lacksQuotaForReserve(session, snapshot) &&
      'weeklyReserve is not in force: the weekly quota is not known',
  ];
  return [
    `${id}  ${state.padEnd(11)}  ${cwd}  ${remarks.filter(Boolean).join(', ')}`.trimEnd(),
    ...details.flatMap((detail) => (detail ? [`          ${detail}`] : [])),
  ];
}
