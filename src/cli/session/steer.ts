import type { Command } from '../../core/recovery/events';
import { refusalOf } from '../../core/recovery/refusal';
import { fail, type Result } from '../../core/result';
import { counted } from '../../core/text';
import { snapshotOf, type Listed, type Snapshot } from '../../sessions/listing';
import { managerOf, type Invocation } from '../invocation';
import { EXIT, print, refuse, whenOf } from '../output';
import { labelOf } from './choose';
import { whyQueueWaits } from './queueAdvice';

export type Steering = Extract<Command, { type: 'cancel' | 'pause' | 'resumeNow' | 'resumeAt' | 'startQueueAt' }>;

export async function steer(session: Listed, command: Steering, invocation: Invocation): Promise<number> {
  const label = labelOf(session.record);
  const before = await snapshotOf(session);
  const done = await send(session, before, command, invocation);
  if (!done.ok)
    return refuse(`Nothing was done to ${label}: ${done.problem}.${stillWaits(command, before, session)}`, EXIT.failed);
  print(
    `${wordsFor(command, label, { ...before, kind: before.kind ?? done.value.kind })}${stillWaits(command, done.value, session)}`,
  );
  return 0;
}

/** What else keeps the queue from going on as the command asks, after a space. */
function stillWaits(command: Steering, snapshot: Snapshot, { record }: Listed): string {
  const { state, queue, resumeAt } = snapshot;
  const isHeldLonger = state === 'needs-user' || (resumeAt ?? 0) > ('at' in command ? command.at : Date.now());
  const letsGo = command.type === 'pause' ? !command.paused : 'at' in command;
  const why = letsGo && isHeldLonger && queue.length > 0 && whyQueueWaits(snapshot, record.id);
  return why ? ` ${why}` : '';
}

function wordsFor(command: Steering, label: string, { kind, queue, paused }: Snapshot): string {
  const ofQueue = (kind === null && queue.length > 0) || command.type === 'startQueueAt';
  switch (command.type) {
    case 'cancel': {
      const kept = queue.length > 0 ? ` The queue keeps its ${counted(queue.length, 'prompt')}.` : '';
      const what = ofQueue ? 'the start of the queue' : 'the resume';
      return `Cancelled ${what} of ${label}.${kept} "claude-auto session resume" goes on.`;
    }
    case 'pause':
      return command.paused
        ? `Paused ${label}. A running turn finishes, and nothing more is sent until "claude-auto session unpause".`
        : `Unpaused ${label}. Auto-resume is on again.`;
    case 'resumeNow':
      return ofQueue ? `Starting the queue of ${label} now.` : `Resuming ${label} now.`;
    case 'resumeAt':
    case 'startQueueAt':
      if (!ofQueue) return `${label} resumes ${whenOf(command.at)}.`;
      return `The queue of ${label} is set to start ${whenOf(command.at)}${paused ? ', if you unpause the session by then' : ''}.`;
  }
}

/** Has a session carry out a command. No `claude` is started only to refuse it. A problem has no full stop. */
export async function send(
  session: Listed,
  before: Snapshot,
  command: Command,
  invocation: Invocation,
): Promise<Result<Snapshot>> {
  const refusal = refusalFromSnapshot(command, before);
  if (refusal) return fail(refusal);
  const done = await managerOf(invocation).command(session.record, command);
  return done.ok ? done : fail(done.problem.replace(/\.$/, ''));
}

function refusalFromSnapshot(command: Command, snapshot: Snapshot): string | undefined {
  const { state, reason, pending, resumeAt, kind, queue } = snapshot;
  if (state === 'unreachable') return reason?.replace(/\.$/, '');
  if (state !== 'lost' && state !== 'closed' && state !== 'finished') return refusalOf(command, { ...snapshot, state });
  // Only a running session works out when it resumes, so any work that is left may be due.
  const due = { state: 'idle' as const, resumeAt: pending ? Date.now() : resumeAt };
  const hasCutTurn = pending && kind === null && queue.length === 0;
  return refusalOf(command, { ...snapshot, ...due, ...(hasCutTurn && { kind: 'interrupted' }) });
}
