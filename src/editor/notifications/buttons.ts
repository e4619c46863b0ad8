import fs from 'node:fs';
import type { TimelineEntry } from '../../core/wording/notices';
import { resultPath } from '../../platform/stateFolder';
import { CAN } from '../sessions/abilities';
import type { Session } from '../sessions/session';
import { run, type Buttons } from '../ui';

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
export function buttonsFor(session: Session, { type }: TimelineEntry): Buttons {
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
      return { ...show, 'Cancel Resume': run('claudeAuto.cancelResume', session) };
    case 'takeover':
      // With no time to wait for, the work is a queue or a turn, which only ending the session stops.
      return {
        Cancel: () => run(CAN.cancel(session) ? 'claudeAuto.cancelResume' : 'claudeAuto.endSession', session)(),
      };
    case 'queue-finished':
      return { ...reportButton([session]), ...show };
    case 'draft':
      return { 'Copy Unsent Prompt': run('claudeAuto.copyUnsentPrompt', session) };
    default:
      return show;
  }
}
