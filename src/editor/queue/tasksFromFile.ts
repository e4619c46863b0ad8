import path from 'node:path';
import * as vscode from 'vscode';
import { succeed } from '../../core/result';
import type { Split } from '../../core/tasks/taskFile';
import { counted } from '../../core/text';
import { readTaskFile } from '../../sessions/readTaskFile';
import { pathOf } from '../folders';
import { askTime } from '../sessions/askTime';
import { withoutMarkup } from '../sessions/labels';
import { newSession } from '../sessions/startCommands';
import { tell } from '../ui';
import type { Workbench } from '../workbench';
import { enqueue } from './enqueue';
import { leftOutOf, optionRows, taskRows, type SplitRow } from './queueWording';
import { IN_NEW_SESSION, recipientOf } from './recipient';

const ANOTHER_FILE: vscode.QuickInputButton = {
  iconPath: new vscode.ThemeIcon('folder-opened'),
  tooltip: 'Choose Another File',
};

/** `calledFrom` is the file of an editor's or the Explorer's menu, or a session's row. */
export async function queueTasksFromFile(workbench: Workbench, calledFrom: unknown): Promise<void> {
  const active = vscode.window.activeTextEditor?.document;
  const open = active?.languageId === 'markdown' ? active.uri : undefined;
  const file = calledFrom instanceof vscode.Uri ? calledFrom : (open ?? (await pickFile()));
  if (file) await queueFile(workbench, file, calledFrom);
}

async function pickFile(): Promise<vscode.Uri | undefined> {
  const files = await vscode.window.showOpenDialog({
    title: 'Queue Tasks from File',
    openLabel: 'Show Tasks',
    defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
  });
  return files?.[0];
}

async function queueFile(workbench: Workbench, file: vscode.Uri, calledFrom: unknown): Promise<void> {
  const name = path.posix.basename(file.path);
  const refuse = (problem: string): void => tell('error', `${name} was not queued: ${problem}.`);
  // What the user sees counts, saved or not.
  const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === file.toString());
  const text = document ? succeed(document.getText()) : await readTaskFile(file.fsPath);
  const { splitTasks, withPreamble } = await import('../../core/tasks/taskFile');
  const split = text.ok ? splitTasks(text.value) : text;
  if (!split.ok) return refuse(split.problem);

  const home = vscode.workspace.getWorkspaceFolder(file);
  const folder = home && pathOf(home.uri);
  const recipient = recipientOf(workbench, calledFrom, folder);
  const answer = await showSplit(split.value, (count) => `Queue ${count} from ${name}${recipient.words}`);
  if (answer?.button === ANOTHER_FILE) {
    const other = await pickFile();
    return other && queueFile(workbench, other, calledFrom);
  }
  if (!answer) return;
  const chose = (option: SplitRow['option']): boolean => answer.rows.some((row) => row.option === option);
  const picked = split.value.tasks.filter((_, index) => answer.rows.some(({ task }) => task === index));
  const tasks = chose('preamble') ? withPreamble(picked, split.value.preamble) : succeed(picked);
  if (!tasks.ok) return refuse(tasks.problem);
  const at = chose('later') ? await askTime('Start Queue At…', (when) => `The first task starts ${when}.`) : undefined;
  if (chose('later') && at === undefined) return;
  const session = await (answer.button === IN_NEW_SESSION ? newSession(workbench, folder) : recipient.open());
  const texts = tasks.value.map((task) => task.text);
  if (session) await enqueue(workbench, session, { texts, fresh: chose('fresh'), at });
}

interface Answer {
  rows: readonly SplitRow[];
  button?: vscode.QuickInputButton;
}

/** Shows the tasks, each with a box to untick, under the choices and what Claude will not see. */
function showSplit(split: Split, titleFor: (count: string) => string): Promise<Answer | undefined> {
  const asText = ({ label, description, detail, ...row }: SplitRow): SplitRow => ({
    ...row,
    label: withoutMarkup(label),
    description: description && withoutMarkup(description),
    detail: detail && withoutMarkup(detail),
  });
  const heading = (label: string): vscode.QuickPickItem => ({ label, kind: vscode.QuickPickItemKind.Separator });
  const tasks = taskRows(split).map(asText);
  const list = vscode.window.createQuickPick<SplitRow>();
  list.canSelectMany = list.ignoreFocusOut = true;
  list.buttons = [IN_NEW_SESSION, ANOTHER_FILE];
  list.items = [
    heading('options'),
    ...optionRows(split).map(asText),
    heading(`one task for each ${split.by}`),
    ...tasks,
  ];
  list.selectedItems = tasks;
  const countIn = (rows: readonly SplitRow[]): number => rows.filter(({ task }) => task !== undefined).length;
  const describe = (rows: readonly SplitRow[]): void => {
    list.title = titleFor(counted(countIn(rows), 'Task'));
    const withPreamble = rows.some(({ option }) => option === 'preamble');
    list.placeholder = leftOutOf(split, withPreamble) || 'Untick what should be left out, and press Enter';
  };
  describe(tasks);
  return new Promise((resolve) => {
    const accept = (button?: vscode.QuickInputButton): void => {
      if (button !== ANOTHER_FILE && countIn(list.selectedItems) === 0) return;
      resolve({ rows: list.selectedItems, button });
      list.hide();
    };
    list.onDidChangeSelection(describe);
    list.onDidAccept(() => accept());
    list.onDidTriggerButton(accept);
    list.onDidHide(() => {
      resolve(undefined);
      list.dispose();
    });
    list.show();
  });
}
