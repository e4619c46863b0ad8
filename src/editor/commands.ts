import * as vscode from 'vscode';
import { ABILITIES, type Ability, CAN } from './abilities';
import { checkSetup } from './checkSetup';
import { chooseSession } from './chooseSession';
import { importSettings } from './importSettings';
import { editPrompt, movePrompt, queuePrompt, queueSelection } from './queueCommands';
import type { Services, Session } from './session';
import { resumeAt, saveScreen, showSession } from './sessionCommands';
import type { Sessions } from './sessions';
import type { PromptNode } from './sessionsView';
import { continueLastConversation, newSession, runPromptInBackground, tryADemo } from './startCommands';
import { showActions } from './statusMenu';
import { tell } from './ui';

/** What commands work with. */
export interface Workbench extends Services {
  sessions: Sessions;
}

type Handler = (calledFrom: unknown) => unknown;

export function commandsOf(workbench: Workbench): Record<string, Handler> {
  const { sessions, log } = workbench;
  const onSession =
    (ability: Ability, action: (session: Session) => unknown): Handler =>
    async (calledFrom) => {
      const session = await chooseSession(sessions, ability, calledFrom);
      if (session) await action(session);
    };
  const onPrompt =
    (action: (node: PromptNode) => unknown): Handler =>
    (node) =>
      node
        ? action(node as PromptNode)
        : tell('info', 'The list was being redrawn, so nothing was changed. Try again.');
  return {
    newSession: () => newSession(workbench),
    continueLastConversation: () => continueLastConversation(workbench),
    runPromptInBackground: () => runPromptInBackground(workbench),
    tryADemo: () => tryADemo(workbench),
    resumeNow: onSession('resumeNow', (session) => session.send({ type: 'resumeNow' })),
    resumeAt: onSession('resumeAt', resumeAt),
    cancelResume: onSession('cancel', (session) => session.send({ type: 'cancel' })),
    pauseAutoResume: onSession('pause', (session) => session.send({ type: 'pause', paused: !session.view.paused })),
    unpauseAutoResume: onSession('unpause', (session) => session.send({ type: 'pause', paused: false })),
    endSession: onSession('end', (session) => session.end()),
    showSession: onSession('show', showSession),
    saveScreen: onSession('saveScreen', saveScreen),
    queuePrompt: (calledFrom) => queuePrompt(workbench, calledFrom),
    queueSelection: () => queueSelection(workbench),
    editPrompt: onPrompt(editPrompt),
    movePromptUp: onPrompt((node) => movePrompt(node, -1)),
    movePromptDown: onPrompt((node) => movePrompt(node, 1)),
    removePrompt: onPrompt(({ session, prompt }) => session.send({ type: 'removePrompt', id: prompt.id })),
    showActions: () => showActions(sessions),
    showLog: () => log.show(),
    importSettings: () => importSettings(),
    checkSetup: () => checkSetup(workbench),
  };
}

/** Hides the commands that cannot act. */
export function keepPaletteCurrent(sessions: Sessions): vscode.Disposable {
  const possible = new Map<Ability, boolean>();
  const updatePalette = (): void => {
    for (const ability of ABILITIES) {
      const can = sessions.all.some(CAN[ability]);
      if (can !== possible.get(ability))
        void vscode.commands.executeCommand('setContext', `claudeAuto.can.${ability}`, can);
      possible.set(ability, can);
    }
  };
  // A new extension host inherits the keys that the last one set.
  updatePalette();
  return sessions.onDidChange(updatePalette);
}
