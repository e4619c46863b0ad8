// What the report and the Sessions view offer for one task.
import path from 'node:path';
import * as vscode from 'vscode';
import { hasEnded, Task } from '../../core/tasks/task';
import { counted, oneLine } from '../../core/text';
import { contentOf, filesBetween, type FileVersion } from '../../platform/git/git';
import { messagesOfConversation } from '../../sessions/conversations';
import { diffOf } from '../../sessions/report';
import { complaintAboutPrompt } from '../questions';
import { withoutMarkup } from '../sessions/labels';
import { Session } from '../sessions/session';
import { steer } from '../sessions/sessionCommands';
import type { Workbench } from '../sessions/sessions';
import { showSession } from '../sessions/showSession';
import { tell } from '../ui';
import type { TaskNode } from '../view/treeItems';
import { conversationHtml } from './reportHtml';

const SCHEME = 'claude-auto-commit';

function uriOf(root: string, { path: file, object }: FileVersion): vscode.Uri {
  return vscode.Uri.file(path.join(root, file)).with({ scheme: SCHEME, query: JSON.stringify([root, object]) });
}

/** Serves the two sides of each file in a diff. */
export const provideCommittedFiles = (): vscode.Disposable =>
  vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    async provideTextDocumentContent({ query }) {
      const content = await contentOf(...(JSON.parse(query) as [string, string]));
      return content.includes(0) ? `A binary file of ${counted(content.length, 'byte')}` : content.toString();
    },
  });

export async function showTaskDiff({ record }: Session, task: Task): Promise<void> {
  const diff = await diffOf(record, task, async (root, from, to) =>
    (await filesBetween(root, from, to)).map(({ before, after }) => {
      const [left, right] = [before, after].map((file) => (file ? uriOf(root, file) : undefined));
      return [right ?? left, left, right];
    }),
  );
  if (!diff.ok) return tell('warning', `"${task.title}" has no diff: ${diff.problem}.`);
  const { parts, notes } = diff.value;
  if (notes.length > 0) tell('info', notes.join(' '));
  if (parts.length > 0) await vscode.commands.executeCommand('vscode.changes', withoutMarkup(task.title), parts.flat());
}

export async function retryTask(session: Session, { id, title, problems }: Task): Promise<void> {
  const question = problems.findLast(({ type }) => type === 'asked')?.detail;
  const typed = await vscode.window.showInputBox({
    title: withoutMarkup(`Retry: ${title}`),
    placeHolder: question ? `Your answer to: ${oneLine(question, 200)}` : 'What should Claude do differently?',
    prompt: "Your text goes into the task's conversation. With none, the task runs again from its start.",
    validateInput: (text) => (text.trim() === '' ? undefined : complaintAboutPrompt(text)),
    ignoreFocusOut: true,
  });
  if (typed !== undefined) await steer(session, { type: 'retry', taskId: id, text: typed.trim() || undefined });
}

/** A conversation that goes on is shown live. Any other is a page to read, for which no Claude is started. */
export async function showTaskConversation(workbench: Workbench, session: Session, task: Task): Promise<void> {
  const { conversation, title, outcome } = task;
  if (outcome === 'running' && !session.gone) return showSession(workbench, session);
  if (!conversation) return tell('info', `"${title}" has no conversation.`);
  const html = conversationHtml(title, conversation.id, await messagesOfConversation(session.record, conversation));
  const options = { enableFindWidget: true, localResourceRoots: [] };
  const panel = vscode.window.createWebviewPanel(
    'claudeAuto.conversation',
    withoutMarkup(title),
    vscode.ViewColumn.Active,
    options,
  );
  panel.webview.html = html;
}

export const TASK_ACTIONS = {
  diff: {
    label: 'Diff',
    applies: ({ ranges }: Task) => ranges.length > 0,
    run: (_: Workbench, session: Session, task: Task) => showTaskDiff(session, task),
  },
  retry: {
    label: 'Retry…',
    applies: (task: Task) => task.batch > 0 && hasEnded(task),
    run: (_: Workbench, session: Session, task: Task) => retryTask(session, task),
  },
  conversation: {
    label: 'Conversation',
    applies: ({ conversation }: Task) => conversation !== null,
    run: showTaskConversation,
  },
} satisfies Record<
  string,
  {
    label: string;
    applies(task: Task): boolean;
    run(workbench: Workbench, session: Session, task: Task): Promise<void>;
  }
>;

export type TaskAction = keyof typeof TASK_ACTIONS;

export const actionsFor = (task: Task): TaskAction[] =>
  (Object.keys(TASK_ACTIONS) as TaskAction[]).filter((action) => TASK_ACTIONS[action].applies(task));

/** For a task's row in the view. */
export async function runOnRow(workbench: Workbench, action: TaskAction, calledFrom: unknown): Promise<void> {
  const { session, task: shown } = (calledFrom ?? {}) as Partial<TaskNode>;
  const task = session?.reread().recovery.tasks.find(({ id }) => id === shown?.id);
  if (session && task) await TASK_ACTIONS[action].run(workbench, session, task);
}
