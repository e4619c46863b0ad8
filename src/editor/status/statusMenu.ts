import * as vscode from 'vscode';
import { CAN, type Ability } from '../sessions/abilities';
import { stateLabel, statusSubjects, withoutMarkup } from '../sessions/labels';
import type { Session } from '../sessions/session';
import type { Sessions } from '../sessions/sessions';
import { locale, run } from '../ui';

const QUEUE_PROMPT = '$(comment) Queue Prompt';

const ACTIONS: ReadonlyArray<readonly [label: string, command: string, needs: Ability]> = [
  ['$(debug-continue) Resume Now', 'resumeNow', 'resumeNow'],
  ['$(watch) Resume At…', 'resumeAt', 'resumeAt'],
  ['$(circle-slash) Cancel Resume', 'cancelResume', 'cancel'],
  ['$(calendar) Start Queue At…', 'startQueueAt', 'startQueueAt'],
  ['$(debug-pause) Pause Auto-Resume', 'pauseAutoResume', 'pause'],
  ['$(debug-start) Unpause Auto-Resume', 'unpauseAutoResume', 'unpause'],
  ['$(terminal) Show Session', 'showSession', 'show'],
  ['$(checklist) Show Report', 'showReport', 'report'],
  [QUEUE_PROMPT, 'queuePrompt', 'queue'],
];

type Item = vscode.QuickPickItem & { act?: () => Thenable<unknown> };

const separator = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator });
const stateOf = ({ shown }: Session): string => stateLabel(shown, Date.now(), locale());

/** A background run that is at work has nothing to show yet, and must still have a row. */
function actionsOf(session: Session): typeof ACTIONS {
  const actions = ACTIONS.filter(([, , needs]) => CAN[needs](session));
  return actions.length > 0 ? actions : [['$(trash) End Session', 'endSession', 'end']];
}

/** What a click on the status bar offers: the actions of every session, first of those that the bar speaks of. */
export async function showActions(sessions: Sessions): Promise<void> {
  const subjects = statusSubjects(sessions.all.map((session) => ({ ...session.shown, session }))).map(
    ({ session }) => session,
  );
  const items = [...new Set([...subjects, ...sessions.all])].flatMap((session): Item[] => [
    separator(withoutMarkup(stateOf(session))),
    ...actionsOf(session).map(([label, command]) => ({
      label,
      description: withoutMarkup(session.name),
      act: run(`claudeAuto.${command}`, session),
    })),
  ]);
  items.push(separator(''));
  if (!items.some(({ label }) => label === QUEUE_PROMPT))
    items.push({ label: QUEUE_PROMPT, act: run('claudeAuto.queuePrompt') });
  items.push({ label: '$(list-tree) Show Sessions View', act: run('claudeAuto.sessions.focus') });
  const placeHolder = subjects.map((session) => `${session.name}: ${stateOf(session)}`).join('; ') || 'Claude Auto';
  await (await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true }))?.act?.();
}
