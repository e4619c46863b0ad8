import * as vscode from 'vscode';
import { fail } from '../../core/result';
import { headingOf } from '../../core/tasks/queueDocument';
import { applyDraft, draftAt, removeDraft, writeDraft, type QueueDraft } from '../../sessions/queueDraft';
import { refusalWords } from '../sessions/labels';
import type { Session } from '../sessions/session';
import type { Sessions } from '../sessions/sessions';
import { run, tell } from '../ui';

const openTabs = (): vscode.Tab[] => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
const draftIn = ({ input }: vscode.Tab): QueueDraft | undefined =>
  input instanceof vscode.TabInputText ? draftAt(input.uri.fsPath) : undefined;

/** Opens the queue as a document, with the cursor in the task that is named. */
export async function editQueue(session: Session, taskId?: string): Promise<void> {
  const open = openTabs()
    .map(draftIn)
    .find((draft) => draft?.sessionId === session.record.id);
  const { file, seen } = open ?? writeDraft(session.reread());
  const document = await vscode.workspace.openTextDocument(file);
  const headings = seen.flatMap((task, index) => (task.id === taskId ? [headingOf(index, task)] : []));
  const heading = document
    .getText()
    .split(/\r?\n/)
    .findIndex((line) => headings.includes(line));
  const selection = heading < 0 ? undefined : new vscode.Range(heading + 2, 0, heading + 2, 0);
  await vscode.window.showTextDocument(document, { preview: false, selection });
}

/** Applies a draft when the user saves it or closes it. Auto Save does not count, or half a prompt could go out. */
export function applyQueueEdits(sessions: Sessions): vscode.Disposable {
  const savedByHand = new WeakSet<vscode.TextDocument>();
  const applying = new Set<string>();
  const apply = async (draft: QueueDraft | undefined): Promise<void> => {
    if (!draft || applying.has(draft.file)) return;
    applying.add(draft.file);
    await finish(draft, sessions).finally(() => applying.delete(draft.file));
  };
  return vscode.Disposable.from(
    vscode.workspace.onWillSaveTextDocument(({ document, reason }) => {
      if (reason === vscode.TextDocumentSaveReason.Manual) savedByHand.add(document);
    }),
    vscode.workspace.onDidSaveTextDocument((document) => {
      if (savedByHand.delete(document)) void apply(draftAt(document.uri.fsPath));
    }),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      // A tab that is dragged to another group is closed in this one.
      for (const draft of closed.map(draftIn)) if (draft && tabsOf(draft).length === 0) void apply(draft);
    }),
  );
}

const tabsOf = ({ file }: QueueDraft): vscode.Tab[] =>
  openTabs().filter(
    ({ input }) => input instanceof vscode.TabInputText && input.uri.fsPath === vscode.Uri.file(file).fsPath,
  );

async function finish(draft: QueueDraft, sessions: Sessions): Promise<void> {
  const session = sessions.all.find(({ record }) => record.id === draft.sessionId);
  const name = session?.name ?? 'Claude Auto';
  const applied = await applyDraft(
    draft,
    async (command) => session?.command(command) ?? fail('the session has ended'),
  );
  const show = { 'Show Your Text': run('vscode.open', vscode.Uri.file(draft.file)) };
  if (!applied.ok) return tell('error', refusalWords(name, 'the queue was not changed', applied.problem), show);
  const { isChanged, tooLate } = applied.value;
  await vscode.window.tabGroups.close(tabsOf(draft));
  if (tooLate) return tell('warning', `${name}: ${tooLate}.`, show);
  removeDraft(draft);
  if (isChanged) vscode.window.setStatusBarMessage('The queue is changed', 3000);
}
