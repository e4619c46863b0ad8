import * as vscode from 'vscode';
import { PROMPT_LIMIT } from '../core/tasks/task';
import { counted } from '../core/text';
import { readResumeTime } from '../core/time/resumeTime';
import { formatTime } from '../core/wording/notices';
import { locale } from './ui';

export function selectedText(): string {
  const editor = vscode.window.activeTextEditor;
  return editor?.document.getText(editor.selection).trim() ?? '';
}

export function complaintAboutPrompt(text: string): string | undefined {
  if (text.trim() === '') return 'Type a prompt.';
  return text.length > PROMPT_LIMIT
    ? `A prompt may have ${PROMPT_LIMIT.toLocaleString('en')} characters at most. Name a file instead.`
    : undefined;
}

/** Asks for a prompt. An input box cannot hold lines, so an empty one stands for the editor's selection. */
export function askPrompt(
  title: string,
  button?: vscode.QuickInputButton,
): Promise<{ text: string; viaButton: boolean } | undefined> {
  const selection = selectedText();
  const box = vscode.window.createInputBox();
  box.title = title;
  box.placeholder = selection
    ? `Press Enter to use the selection (${counted(selection.split('\n').length, 'line')}), or type a prompt`
    : 'What should Claude do?';
  box.prompt =
    'Pasted lines are joined. To keep line breaks, select the text in an editor first, and type nothing here.';
  box.buttons = button ? [button] : [];
  box.ignoreFocusOut = true;
  return new Promise((resolve) => {
    const accept = (viaButton: boolean): void => {
      const text = box.value.trim() || selection;
      box.validationMessage = complaintAboutPrompt(text);
      if (box.validationMessage) return;
      resolve({ text, viaButton });
      box.hide();
    };
    box.onDidChangeValue(() => (box.validationMessage = undefined));
    box.onDidAccept(() => accept(false));
    box.onDidTriggerButton(() => accept(true));
    box.onDidHide(() => {
      resolve(undefined);
      box.dispose();
    });
    box.show();
  });
}

const EXAMPLES = 'such as 15:30, 7.30pm, tonight 11pm, 9am monday or 2h30';

/** Asks for a time to come. `promise` words what will happen then, given "now" or "at 3:00 PM". */
export async function askTime(
  title: string,
  promise: (when: string, at: number) => string,
): Promise<number | undefined> {
  const read = (text: string): number | undefined => readResumeTime(text, Date.now(), 'system');
  const text = await vscode.window.showInputBox({
    title,
    placeHolder: `A time or a duration, ${EXAMPLES}`,
    ignoreFocusOut: true,
    validateInput: (value) => {
      const at = read(value);
      if (at === undefined) return `Give a time within the next 30 days, ${EXAMPLES}.`;
      const when = at <= Date.now() ? 'now' : `at ${formatTime(at, Date.now(), locale())}`;
      return { message: promise(when, at), severity: vscode.InputBoxValidationSeverity.Info };
    },
  });
  return text ? read(text) : undefined;
}
