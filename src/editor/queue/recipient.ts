import * as vscode from 'vscode';
import { choose, withinFolder } from '../sessions/abilities';
import { itemOf, situationOf } from '../sessions/chooseSession';
import type { Session } from '../sessions/session';
import type { Workbench } from '../sessions/sessions';
import { newSession } from '../sessions/startCommands';

export const IN_NEW_SESSION: vscode.QuickInputButton = {
  iconPath: new vscode.ThemeIcon('add'),
  tooltip: 'Queue in a New Session',
};

export interface Recipient {
  /** Ends the title of the box in which the work is asked for. */
  words: string;
  open: () => Promise<Session | undefined>;
}

/** Settled before the user types, so that work goes where the box says, whichever terminal is active by then. */
export function recipientOf(workbench: Workbench, calledFrom: unknown, folder?: string): Recipient {
  const all = situationOf(workbench.sessions, calledFrom);
  // A night gets work only from its own row, or by the choice of a night.
  const sessions = all.sessions.filter((session) => session.view.branch === null || session === all.named);
  const situation = { ...all, sessions, active: all.active?.view.branch ? undefined : all.active };
  const choice = withinFolder(choose(situation, 'queue'), situation, folder);
  const start = (): Promise<Session | undefined> => newSession(workbench, folder);
  if (choice.type === 'none') return { words: ' for a New Session', open: start };
  if (choice.type === 'take')
    return { words: ` for ${choice.session.name}`, open: () => Promise.resolve(choice.session) };
  const pick = async (): Promise<Session | undefined> => {
    // Ours come first, so that a hasty Enter does not send work to a conversation that the user is in.
    const items = choice.among.map(itemOf);
    const ours = items.filter(({ session }) => session.traits.ownsClaude);
    const picked = await vscode.window.showQuickPick(
      [...ours, { label: '$(add) New Session', session: undefined }, ...items.filter((item) => !ours.includes(item))],
      { placeHolder: 'Which session should do this?', ignoreFocusOut: true },
    );
    return picked && (picked.session ?? start());
  };
  return { words: ', Then Pick a Session', open: pick };
}
