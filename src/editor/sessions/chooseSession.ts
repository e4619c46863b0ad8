import * as vscode from 'vscode';
import { locale, tell } from '../ui';
import { choose, type Ability, type Situation } from './abilities';
import { stateLabel, withoutMarkup } from './labels';
import { Session } from './session';
import type { Sessions } from './sessions';

/** Why a session does not fit, to follow its name, and what is said when none does. */
const MISFITS: Readonly<Record<Ability, readonly [ofOne: string, ofAll: string]>> = {
  resumeNow: ['has nothing to resume', 'No Claude session has stopped, so there is nothing to resume.'],
  resumeAt: ['has not stopped', 'No Claude session has stopped, so there is nothing to resume.'],
  cancel: ['has no resume pending', 'No resume is pending.'],
  pause: ['is paused already', 'No Claude session can be paused.'],
  unpause: ['is not paused', 'No Claude session is paused.'],
  queue: ['takes no queued prompts', 'No Claude session is running.'],
  startQueueAt: ['has nothing queued', 'Nothing is queued.'],
  clearQueue: ['has nothing queued', 'Nothing is queued.'],
  report: ['has no report', 'There is no Claude session to report on.'],
  skip: ['has no task in hand', 'No task is in hand.'],
  saveScreen: ['has no screen to save', 'No Claude session is running in a terminal of Claude Auto.'],
  show: ['is still at work in the background', 'There is no Claude session to show.'],
  copyDraft: ['has no unsent prompt', 'No closed session has an unsent prompt.'],
  end: ['has nothing pending', 'There is no Claude session to end.'],
};

export function situationOf(sessions: Sessions, calledFrom: unknown): Situation<Session> {
  return {
    sessions: sessions.all,
    named: calledFrom instanceof Session || calledFrom === null ? calledFrom : undefined,
    // Also one that has ended, so that a command in its terminal does not fall on another.
    active: sessions.shownIn(vscode.window.activeTerminal),
  };
}

export function itemOf(session: Session): vscode.QuickPickItem & { session: Session } {
  return {
    label: withoutMarkup(session.name),
    description: withoutMarkup(stateLabel(session.shown, Date.now(), locale())),
    detail: withoutMarkup(session.topic || session.record.cwd),
    session,
  };
}

function misfitOf(session: Session, ability: Ability): string {
  const isOver = session.gone || (!session.isOpen && ability !== 'report' && ability !== 'copyDraft');
  return `${session.name} ${isOver ? 'is not running' : MISFITS[ability][0]}.`;
}

/** The session that the user means, else their pick. */
export async function chooseSession(
  sessions: Sessions,
  ability: Ability,
  calledFrom: unknown,
): Promise<Session | undefined> {
  const choice = choose(situationOf(sessions, calledFrom), ability);
  if (choice.type === 'take') return choice.session;
  const misfit = choice.passedOver && misfitOf(choice.passedOver, ability);
  if (choice.type === 'none') {
    tell('info', misfit ?? MISFITS[ability][1]);
    return undefined;
  }
  const placeHolder = misfit ? `${misfit} Did you mean another session?` : 'Which session?';
  return (await vscode.window.showQuickPick(choice.among.map(itemOf), { placeHolder }))?.session;
}
