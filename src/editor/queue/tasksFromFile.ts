import path from 'node:path';
import * as vscode from 'vscode';
import { succeed } from '../../core/result';
import type { SplitBy } from '../../core/tasks/findTasks';
import { counted } from '../../core/text';
import { readTaskFile } from '../../sessions/readTaskFile';
import { tasksOfFolder } from '../../sessions/store';
import { folderPaths, pathOf } from '../folders';
import { askTime } from '../questions';
import { withoutMarkup } from '../sessions/labels';
import type { Workbench } from '../sessions/sessions';
import { newSession, sessionForNight } from '../sessions/startCommands';
import { tell, type Buttons } from '../ui';
import { enqueue } from './enqueue';
import { askFor, lastChoices, nightRows, settle } from './nightChoices';
import { optionRows, taskRows, type SplitRow } from './queueWording';
import { IN_NEW_SESSION, recipientOf } from './recipient';

const ANOTHER_FILE: vscode.QuickInputButton = {
  iconPath: new vscode.ThemeIcon('folder-opened'),
  tooltip: 'Choose Another File',
};

const READ_BY = {
  sections: { iconPath: new vscode.ThemeIcon('list-tree'), tooltip: 'One Task for Each Section' },
  items: { iconPath: new vscode.ThemeIcon('checklist'), tooltip: 'One Task for Each List Item' },
} satisfies Record<SplitBy, vscode.QuickInputButton>;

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

async function queueFile(
  workbench: Workbench,
  file: vscode.Uri,
  calledFrom: unknown,
  reading?: SplitBy,
): Promise<void> {
  const name = path.posix.basename(file.path);
  const refuse = (problem: string, buttons?: Buttons): void =>
    tell('error', `${name} was not queued: ${problem}.`, buttons);
  // What the user sees counts, saved or not.
  const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === file.toString());
  const text = document ? succeed(document.getText()) : await readTaskFile(file.fsPath);
  if (!text.ok) return refuse(text.problem);
  const { countSkipped, repeatOf, splitTasks, withContext } = await import('../../core/tasks/taskFile');
  const read = splitTasks(text.value, reading);
  const readBy = (other: SplitBy): Promise<void> => queueFile(workbench, file, calledFrom, other);
  if (!read.ok)
    return refuse(
      read.problem,
      read.code === 'fewer-by-section' ? { [READ_BY.sections.tooltip]: () => readBy('sections') } : {},
    );
  const split = read.value;

  const home = vscode.workspace.getWorkspaceFolder(file);
  const folder = home && pathOf(home.uri);
  const recipient = recipientOf(workbench, calledFrom, folder);
  const earlier = (folder ? [folder] : folderPaths()).flatMap(tasksOfFolder);
  const repeats = split.tasks.map((task) => repeatOf(task, earlier, Date.now()));
  const skipped = split.skipped.length > 0 ? ` Skipped: ${countSkipped(split.skipped)}.` : '';
  if (!(await workbench.settings.confirmCheck(folder))) return;
  const choices = lastChoices(workbench, folder);
  const otherRows = [...optionRows(split), ...taskRows(split, repeats)].map(asText);
  const rowsNow = (): SplitRow[] => [...nightRows(choices).map(asText), ...otherRows];
  const preview = {
    titleFor: (count: string, chose: Chose) =>
      `Queue ${count} from ${name}${chose('night') ? ' for a Night' : chose('mode') ? ' for a New Session' : recipient.words}`,
    placeholder: `One task for each ${split.by}.${skipped} Untick what should be left out, and press Enter`,
    buttons: [...(splitTasks(text.value, split.other).ok ? [READ_BY[split.other]] : []), IN_NEW_SESSION, ANOTHER_FILE],
  };

  // Esc at a later step comes back to the list as it was left.
  for (let ticked: readonly SplitRow[] = rowsNow().filter(({ picked }) => picked); ;) {
    const answer = await showSplit({ ...preview, rows: rowsNow() }, ticked);
    if (!answer) return;
    ticked = answer.rows;
    if (answer.button === READ_BY[split.other]) return readBy(split.other);
    if (answer.button === ANOTHER_FILE) {
      const other = await pickFile();
      if (other) return queueFile(workbench, other, calledFrom);
      continue;
    }
    if (answer.edit) {
      await askFor(answer.edit, choices);
      continue;
    }
    const chose = choseIn(answer.rows);
    if (!(await settle(workbench, choices, chose))) continue;
    const picked = split.tasks.filter((_, index) => answer.rows.some(({ task }) => task === index));
    const prompts = chose('context') ? withContext(picked, split.context) : succeed(picked);
    if (!prompts.ok) {
      refuse(prompts.problem);
      continue;
    }
    const at = chose('later')
      ? await askTime('Start Queue At…', (when) => `The first task starts ${when}.`)
      : undefined;
    if (chose('later') && at === undefined) continue;
    const check = (choices.check.picked && choices.check.value) || '';
    const mode = (choices.mode.picked && choices.mode.value) || null;
    const isNew = answer.button === IN_NEW_SESSION || mode !== null;
    const session = await (chose('night')
      ? sessionForNight(workbench, folder, mode)
      : isNew
        ? newSession(workbench, folder, mode)
        : recipient.open());
    if (session) return enqueue(workbench, session, { prompts: prompts.value, fresh: chose('fresh'), at, check });
  }
}

type Chose = (option: SplitRow['option']) => boolean;
const choseIn =
  (rows: readonly SplitRow[]): Chose =>
  (option) =>
    rows.some((row) => row.option === option);

const CHANGE: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon('edit'), tooltip: 'Change…' };

const asText = ({ label, description, detail, ...row }: SplitRow): SplitRow => ({
  ...row,
  label: withoutMarkup(label),
  description: description && withoutMarkup(description),
  detail: detail && withoutMarkup(detail),
  ...((row.option === 'check' || row.option === 'mode') && { buttons: [CHANGE] }),
});

interface Preview {
  rows: readonly SplitRow[];
  titleFor: (count: string, chose: Chose) => string;
  placeholder: string;
  buttons: vscode.QuickInputButton[];
}

interface Answer {
  rows: readonly SplitRow[];
  button?: vscode.QuickInputButton;
  /** The choice whose value is to be changed. */
  edit?: 'check' | 'mode';
}

/** Shows the tasks, each with a box to untick, under the choices. */
function showSplit(
  { rows, titleFor, placeholder, buttons }: Preview,
  ticked: readonly SplitRow[],
): Promise<Answer | undefined> {
  const heading = (label: string): vscode.QuickPickItem => ({ label, kind: vscode.QuickPickItemKind.Separator });
  const isTask = ({ task }: SplitRow): boolean => task !== undefined;
  const list = vscode.window.createQuickPick<SplitRow>();
  list.canSelectMany = list.ignoreFocusOut = true;
  list.buttons = buttons;
  list.placeholder = placeholder;
  list.items = [heading('options'), ...rows.filter((row) => !isTask(row)), heading('tasks'), ...rows.filter(isTask)];
  list.selectedItems = rows.filter((row) => ticked.includes(row) || (!isTask(row) && choseIn(ticked)(row.option)));
  const count = (chosen: readonly SplitRow[]): void => {
    list.title = titleFor(counted(chosen.filter(isTask).length, 'Task'), choseIn(chosen));
  };
  count(ticked);
  return new Promise((resolve) => {
    const accept = (button?: vscode.QuickInputButton): void => {
      const queues = button === undefined || button === IN_NEW_SESSION;
      if (queues && !list.selectedItems.some(isTask)) return;
      resolve({ rows: list.selectedItems, button });
      list.hide();
    };
    list.onDidChangeSelection(count);
    list.onDidAccept(() => accept());
    list.onDidTriggerButton(accept);
    list.onDidTriggerItemButton(({ item }) => {
      resolve({ rows: list.selectedItems, edit: item.option === 'check' ? 'check' : 'mode' });
      list.hide();
    });
    list.onDidHide(() => {
      resolve(undefined);
      list.dispose();
    });
    list.show();
  });
}
