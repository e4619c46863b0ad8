import type { Command } from '../../core/recovery/events';
import { fail, type Result } from '../../core/result';
import { queueOf } from '../../core/tasks/task';
import { counted } from '../../core/text';
import { refusalAtRest, type Listed } from '../../sessions/atRest';
import { currentView } from '../../sessions/listing';
import type { SessionView } from '../../sessions/view';
import { managerOf, type Invocation } from '../invocation';
import { EXIT, print, refuse, whenOf } from '../output';
import { labelOf } from './choose';
import { whyQueueWaits } from './queueAdvice';

export type Steer = Extract<Command, { type: 'cancel' | 'pause' | 'resumeNow' | 'resumeAt' | 'startQueueAt' }>;

export async function steer(session: Listed, command: Steer, invocation: Invocation): Promise<number> {
  const label = labelOf(session.record);
  const before = await currentView(session);
  const done = await send(session, before, command, invocation);
  if (!done.ok)
    return refuse(`Nothing was done to ${label}: ${done.problem}.${stillWaits(command, before, session)}`, EXIT.failed);
  print(
    `${wordsFor(command, label, { ...before, kind: before.kind ?? done.value.kind })}${stillWaits(command, done.value, session)}`,
  );
  return 0;
}

/** What else keeps the queue from going on as the command asks, after a space. */
function stillWaits(command: Steer, view: SessionView, { record }: Listed): string {
  const { state, resumeAt } = view;
  const isHeldLonger = state === 'needs-user' || (resumeAt ?? 0) > ('at' in command ? command.at : Date.now());
  const letsGo = command.type === 'pause' ? !command.paused : 'at' in command;
  const why = letsGo && isHeldLonger && queueOf(view).length > 0 && whyQueueWaits(view, record.id);
  return why ? ` ${why}` : '';
}

function wordsFor(command: Steer, label: string, view: SessionView): string {
  const { kind, paused } = view;
  const queue = queueOf(view);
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
  before: SessionView,
  command: Command,
  invocation: Invocation,
): Promise<Result<SessionView>> {
  const refusal =
    before.state === 'unreachable'
      ? before.reason?.replace(/\.$/, '')
      : !before.hasHost && refusalAtRest(session, command);
  if (refusal) return fail(refusal);
  const done = await managerOf(invocation).command(session.record, command);
  return done.ok ? done : fail(done.problem.replace(/\.$/, ''));
}
