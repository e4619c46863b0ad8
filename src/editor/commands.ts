import * as vscode from 'vscode';
import { STEERING } from '../core/recovery/commands';
import { editQueue } from './queue/editQueue';
import {
  choosePrompt,
  clearQueue,
  movePrompt,
  queuePrompt,
  queueSelection,
  removePrompt,
  startQueueAt,
} from './queue/queueCommands';
import { queueTasksFromFile } from './queue/tasksFromFile';
import type { ReportPages } from './report/reportPages';
import { runOnRow } from './report/taskActions';
import { ABILITIES, CAN, impliedSession, isOffered, type Ability } from './sessions/abilities';
import { chooseSession, situationOf } from './sessions/chooseSession';
import type { Session } from './sessions/session';
import { copyDraft, endSession, pickToPauseOrUnpause, resumeAt, saveScreen, steer } from './sessions/sessionCommands';
import type { Sessions, Workbench } from './sessions/sessions';
import { continueLastConversation, showSession } from './sessions/showSession';
import { newSession, runPromptInBackground, tryADemo } from './sessions/startCommands';
import { importSettings } from './settings/importSettings';
import { checkSetup } from './setup/checkSetup';
import {
  protectAllSessions,
  putCommandOnPath,
  startAtLogin,
  stopProtectingAllSessions,
  stopStartingAtLogin,
  testWebhook,
} from './setup/setupCommands';
import { showActions } from './status/statusMenu';
import { openFolderOf, type SessionsView } from './view/sessionsView';
import type { PromptNode, TaskNode } from './view/treeItems';

type Handler = (calledFrom: unknown) => unknown;

export function commandsOf(workbench: Workbench, reports: ReportPages, tree: SessionsView): Record<string, Handler> {
  const { sessions, log } = workbench;
  const onSession =
    (ability: Ability, action: (session: Session) => unknown): Handler =>
    async (calledFrom) => {
      const session = await chooseSession(sessions, ability, calledFrom);
      if (session) await action(session);
    };
  const steering = (ability: 'resumeNow' | 'cancel' | 'pause' | 'unpause'): Handler =>
    onSession(ability, (session) => steer(session, STEERING[ability]));
  const onPrompt =
    (verb: string, action: (node: PromptNode) => unknown): Handler =>
    async (calledFrom) => {
      const node = await choosePrompt(sessions, calledFrom, verb);
      if (node) await action(node);
    };
  // For a key binding. The palette and the menus offer Pause only where it pauses.
  const togglePause: Handler = (calledFrom) => {
    const situation = situationOf(sessions, calledFrom);
    const meant = situation.named ?? impliedSession(situation, 'pause');
    const isMixed = !meant && sessions.all.some(CAN.pause) && sessions.all.some(CAN.unpause);
    if (isMixed) return pickToPauseOrUnpause(sessions.all);
    return steering((meant ? meant.view.paused : !isOffered(situation, 'pause')) ? 'unpause' : 'pause')(calledFrom);
  };
  return {
    newSession: () => newSession(workbench),
    continueLastConversation: () => continueLastConversation(workbench),
    runPromptInBackground: () => runPromptInBackground(workbench),
    tryADemo: () => tryADemo(workbench),
    resumeNow: steering('resumeNow'),
    resumeAt: onSession('resumeAt', resumeAt),
    cancelResume: steering('cancel'),
    pauseAutoResume: togglePause,
    unpauseAutoResume: steering('unpause'),
    endSession: onSession('end', endSession),
    showSession: onSession('show', (session) => showSession(workbench, session)),
    showReport: onSession('report', (session) => reports.show(session)),
    showTaskDiff: (calledFrom) => runOnRow(workbench, 'diff', calledFrom),
    retryTask: (calledFrom) => runOnRow(workbench, 'retry', calledFrom),
    showTaskConversation: (calledFrom) => runOnRow(workbench, 'conversation', calledFrom),
    skipTask: (calledFrom) =>
      onSession('skip', (session) => steer(session, { type: 'skip' }))(
        (calledFrom as TaskNode | null)?.session ?? calledFrom,
      ),
    copyUnsentPrompt: onSession('copyDraft', copyDraft),
    saveScreen: onSession('saveScreen', saveScreen),
    queuePrompt: (calledFrom) => queuePrompt(workbench, calledFrom),
    queueSelection: () => queueSelection(workbench),
    queueTasksFromFile: (calledFrom) => queueTasksFromFile(workbench, calledFrom),
    startQueueAt: onSession('startQueueAt', startQueueAt),
    clearQueue: onSession('clearQueue', clearQueue),
    editQueue: onSession('clearQueue', editQueue),
    editPrompt: onPrompt('edit', ({ session, prompt }) => editQueue(session, prompt.id)),
    movePromptUp: onPrompt('move up', (node) => movePrompt(node, -1)),
    movePromptDown: onPrompt('move down', (node) => movePrompt(node, 1)),
    removePrompt: async (calledFrom) => {
      // A key binding can name no row, and passes this in its place.
      if (calledFrom !== 'focused') return onPrompt('remove', removePrompt)(calledFrom);
      const node = await tree.focusedPrompt();
      return node && removePrompt(node);
    },
    openFolderInNewWindow: openFolderOf,
    showActions: () => showActions(sessions),
    showLog: () => log.show(),
    importSettings: () => importSettings(workbench),
    checkSetup: () => checkSetup(workbench),
    protectAllSessions: () => protectAllSessions(workbench),
    stopProtectingAllSessions: () => stopProtectingAllSessions(workbench),
    startAtLogin: () => startAtLogin(workbench),
    stopStartingAtLogin: () => stopStartingAtLogin(),
    installShellCommand: () => putCommandOnPath(workbench),
    testWebhook: () => testWebhook(workbench),
  };
}

/** Hides the commands that cannot act. */
export function keepPaletteCurrent(sessions: Sessions): vscode.Disposable {
  const offered = new Map<Ability, boolean>();
  const updatePalette = (): void => {
    const situation = situationOf(sessions, undefined);
    for (const ability of ABILITIES) {
      const can = isOffered(situation, ability);
      if (can !== offered.get(ability))
        void vscode.commands.executeCommand('setContext', `claudeAuto.can.${ability}`, can);
      offered.set(ability, can);
    }
  };
  // A new extension host inherits the keys that the last one set.
  updatePalette();
  return vscode.Disposable.from(
    sessions.onDidChange(updatePalette),
    vscode.window.onDidChangeActiveTerminal(updatePalette),
  );
}
