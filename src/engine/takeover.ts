// Going on with the user's conversation in a `claude` of ours, once theirs is gone.
import fs from 'node:fs';
import { findClaude } from '../claude/findClaude';
import { permissionArgs, takeoverArgs, withoutPermissionMode } from '../claude/takeover';
import { hasPendingWork } from '../core/recovery/state';
import { notice, type Notice } from '../core/wording/notices';
import { commandLineOf } from '../platform/processes/commandLineOf';
import type { Outside, SessionRecord } from '../sessions/record';
import type { Journal } from './journal';

const WINDOWS = { panel: 'The chat panel', terminal: 'Its terminal', background: 'The background session' } as const;
/** The panel never asks this, and we never answer it. */
const TRUST_HINT =
  'If you have never run claude in a terminal in this folder, do that once now: it asks whether you trust the folder.';

/** Notes, while the process runs, what a `claude` of ours would need to take its place. */
export async function noteProcess(journal: Journal, pid: number, changes: Partial<Outside>): Promise<void> {
  const commandLine = await commandLineOf(pid);
  const args = takeoverArgs(commandLine);
  const outside = {
    link: null,
    place: 'terminal' as const,
    permissionMode: null,
    ...journal.record.outside,
    ...changes,
    pid,
  };
  // A session that began as ours keeps its own program and arguments.
  if (journal.record.origin !== 'outside') return journal.update({ outside: { ...outside, barOnTakeover: null } });
  journal.update({
    outside: { ...outside, barOnTakeover: args.ok ? null : args.problem },
    program: commandLine?.program ?? '',
    args: args.ok ? args.value : [],
  });
}

/** What the user is told when the window has closed, if that bears on any work. */
export function closedWindowNotice({ recovery, working }: SessionRecord, outside: Outside): Notice | undefined {
  if (!hasPendingWork(recovery, working) || outside.barOnTakeover || recovery.phase.name === 'cancelled')
    return undefined;
  const closed = `${WINDOWS[outside.place]} has closed`;
  if (recovery.queueBlock && recovery.phase.name !== 'waiting')
    return notice('needs-user', 'problem', `${closed}, and the queue is paused. Resume Now goes on with it.`);
  const text = `${closed}. Claude Auto will go on with the conversation in a session of its own, unless you cancel.`;
  return notice('takeover', 'problem', outside.place === 'panel' ? `${text} ${TRUST_HINT}` : text);
}

/** The changes that make an outside session one of ours. */
export function takenOver(record: SessionRecord, env: Record<string, string>): Partial<SessionRecord> {
  const { origin, args, outside, program } = record;
  const found = fs.existsSync(program) ? undefined : findClaude('claude', env);
  const mode = permissionArgs(outside?.permissionMode ?? undefined);
  return {
    mode: 'interactive',
    program: found?.ok ? found.value : program,
    args: origin === 'outside' ? [...withoutPermissionMode(args), ...mode] : args,
  };
}
