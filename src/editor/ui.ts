import * as vscode from 'vscode';
import { MACHINE_KEYS, type SettingKey } from '../core/settings/policy';
import { pathOf } from './folders';
import { withoutMarkup } from './sessions/labels';

export type Buttons = Record<string, () => unknown>;

const SHOW = {
  info: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

/** Shows a notification, as plain text, and runs the button that is pressed. Nothing waits for it. */
export function tell(severity: keyof typeof SHOW, message: string, buttons: Buttons = {}): void {
  void SHOW[severity](withoutMarkup(message), ...Object.keys(buttons)).then(
    (pressed) => pressed && buttons[pressed]?.(),
  );
}

export const run =
  (command: string, ...args: unknown[]) =>
  (): Thenable<unknown> =>
    vscode.commands.executeCommand(command, ...args);

export function openSetting(key: SettingKey): Buttons {
  // In a remote window, the user's own settings do not list the machine's.
  const page = vscode.env.remoteName && MACHINE_KEYS.includes(key) ? 'openRemoteSettings' : 'openSettings';
  return { 'Open Setting': run(`workbench.action.${page}`, { query: `claudeAuto.${key}` }) };
}

/** The path of the workspace's folder, asking which where there are several. */
export async function pickFolderPath(): Promise<string | undefined> {
  const folder = await pickFolder();
  return folder && pathOf(folder.uri);
}

export const SHOW_LOG: Buttons = { 'Show Log': run('claudeAuto.showLog') };

/** English is the display language of many who write their dates otherwise, so it leaves the choice to the system. */
export const locale = (): string | undefined =>
  /^(?:en|qps-ploc)$/.test(vscode.env.language) ? undefined : vscode.env.language;

/** The workspace's folder, asking which where there are several. */
export async function pickFolder(): Promise<vscode.WorkspaceFolder | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length > 1)
    return vscode.window.showWorkspaceFolderPick({ placeHolder: 'Which folder should Claude work in?' });
  if (folders.length === 0)
    tell('error', 'No folder is open, and Claude needs one to work in.', { 'Open Folder': run('vscode.openFolder') });
  return folders[0];
}
