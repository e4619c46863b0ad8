import type { Command } from '../../core/recovery/events';
import { fail, type Result } from '../../core/result';
import { queueOf } from '../../core/tasks/task';
import { counted, withStop } from '../../core/text';
import type { Listed } from '../../sessions/atRest';
import { currentView } from '../../sessions/listing';
import type { SessionView } from '../../sessions/view';
import { managerOf, type Invocation } from '../invocation';
import { print, refuse, whenOf } from '../output';
import { labelOf } from './choose';
import { whyQueueWaits } from './queueAdvice';

export type Steer = Extract<Command, { type: 'cancel' | 'pause' | 'resumeNow' | 'resumeAt' | 'startQueueAt' }>;

export async function steerCommand(session: Listed, command: Steer, invocation: Invocation): Promise<number> {
  const before = await currentView(session);
  const done = await send(session, command, invocation, { before });
  if (!done.ok) return refuse(`${done.problem}${stillWaits(command, before)}`);
  const words = wordsFor(command, labelOf(session.record), { ...before, kind: before.kind ?? done.value.kind });
  print(`${words}${stillWaits(command, done.value)}`);
  return 0;
}

/** What else keeps the queue from going on as the command asks, after a space. */
function stillWaits(command: Steer, view: SessionView): string {
  const { state, resumeAt } = view;
  const isHeldLonger = state === 'needs-user' || (resumeAt ?? 0) > ('at' in command ? command.at : Date.now());
  const letsGo = command.type === 'pause' ? !command.paused : 'at' in command;
  const why = letsGo && isHeldLonger && queueOf(view).length > 0 && whyQueueWaits(view);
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

/** Has a session carry out a command. A problem is a sentence that begins with `undone`. */
export async function send(
  session: Listed,
  command: Command,
  invocation: Invocation,
  { before, undone = `Nothing was done to ${labelOf(session.record)}` }: { before?: SessionView; undone?: string } = {},
): Promise<Result<SessionView>> {
  const done = await managerOf(invocation).command(session, command, before);
  return done.ok ? done : fail(`${undone}: ${withStop(done.problem)}`);
}
