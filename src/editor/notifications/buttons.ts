import fs from 'node:fs';
import type { TimelineEntry } from '../../core/wording/notices';
import { resultPath } from '../../platform/stateFolder';
import { CAN } from '../sessions/abilities';
import { refusalWords } from '../sessions/labels';
import type { Session } from '../sessions/session';
import { steer } from '../sessions/sessionCommands';
import { run, tell, type Buttons } from '../ui';

export const SHOW_SESSIONS: Buttons = { 'Show Sessions': run('claudeAuto.sessions.focus') };

export function showButton(session: Session): Buttons {
  const { traits, record, isOpen } = session;
  const show = run('claudeAuto.showSession', session);
  if (traits.hasResult) return fs.existsSync(resultPath(record.id)) ? { 'Open Result': show } : SHOW_SESSIONS;
  return { [traits.hasTerminal && isOpen ? 'Show Terminal' : 'Show Conversation']: show };
}

/** With several sessions that have a report, the command asks which. */
export function reportButton(sessions: readonly Session[]): Buttons {
  const [first, second] = sessions.filter(CAN.report);
  return first ? { 'Show Report': run('claudeAuto.showReport', second ? null : first) } : {};
}

export const draftButton = (session: Session): Buttons =>
  CAN.copyDraft(session) ? { 'Copy Unsent Prompt': run('claudeAuto.copyUnsentPrompt', session) } : {};

/** What the user can do about a notice. */
export function buttonsFor(session: Session, { type, time, code }: TimelineEntry): Buttons {
  const show = showButton(session);
  switch (type) {
    case 'reset':
    case 'bound':
    case 'gave-up':
      return CAN.resumeNow(session) && !(type === 'gave-up' && session.traits.hasResult)
        ? { ...show, 'Resume Now': run('claudeAuto.resumeNow', session) }
        : show;
    case 'limit':
    case 'error':
      if (session.view.why === 'paused') return { ...show, Unpause: run('claudeAuto.unpauseAutoResume', session) };
      return { ...show, 'Cancel Resume': run('claudeAuto.cancelResume', session) };
    case 'needs-user':
      if (code !== '/compact' && code !== '/login') return show;
      return {
        ...(session.traits.hasTerminal ? { [`Type ${code}`]: () => offer(session, code) } : show),
        'Resume Now': run('claudeAuto.resumeNow', session),
      };
    case 'cancelled':
      return time === undefined ? show : { 'Resume After All': () => resumeAfterAll(session, time), ...show };
    case 'left':
      return {
        'Go On': () => goOn(session),
        ...draftButton(session),
        'End Session': run('claudeAuto.endSession', session),
      };
    case 'takeover':
      return { Cancel: () => cancelTakeover(session) };
    case 'queue-finished':
      return { ...reportButton([session]), ...show };
    case 'draft':
      return { 'Copy Unsent Prompt': run('claudeAuto.copyUnsentPrompt', session) };
    default:
      return show;
  }
}

/** A notification may be hours old when its button is pressed. */
async function cancelTakeover(session: Session): Promise<unknown> {
  const { name, view, gone } = session;
  if (CAN.cancel(session)) return steer(session, { type: 'cancel' });
  if (gone || !view.pending) return tell('info', `${name}: nothing is pending, so there is nothing to cancel.`);
  return tell('info', `${name}: no resume is pending any more, so there is nothing to cancel. Its work has gone on.`, {
    ...showButton(session),
    'End Session': run('claudeAuto.endSession', session),
  });
}

async function resumeAfterAll(session: Session, at: number): Promise<unknown> {
  if (session.view.why === 'cancelled') return steer(session, { type: 'resumeAt', at });
  return tell('info', `${session.name}: that resume is no longer cancelled, so nothing was changed.`);
}

async function goOn(session: Session): Promise<void> {
  if ((await steer(session, { type: 'hold', why: null })) && session.traits.hasTerminal) await session.show();
}

async function offer(session: Session, command: '/compact' | '/login'): Promise<void> {
  if (session.view.state !== 'needs-user' && session.isLive)
    return tell('info', `${session.name} no longer needs that.`);
  await session.show();
  const typed = await session.offer(command);
  if (!typed.ok) tell('info', refusalWords(session.name, `${command} was not typed`, typed.problem));
}
