import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { counted } from '../../core/text';
import { findPeerFiles } from '../../platform/findPeerFiles';
import { folderPaths, pathOf } from '../folders';
import type { Workbench } from '../sessions/sessions';
import { pickFolder, run, tell } from '../ui';
import { planImport } from './importPlan';

const OFFERED = 'offeredImport';

/** Offers Import Settings once for each file. */
export async function offerImport({ globalState }: vscode.ExtensionContext): Promise<void> {
  const offered = globalState.get<string[]>(OFFERED, []);
  const files = findPeerFiles(folderPaths()).filter((file) => !offered.includes(file));
  if (files.length === 0) return;
  await globalState.update(OFFERED, [...offered, ...files]);
  const names = [...new Set(files.map((file) => path.basename(file)))].join(' and ');
  tell('info', `Claude Auto does not read ${names}, but can import what is set there.`, {
    'Import Settings': run('claudeAuto.importSettings'),
  });
}

export async function importSettings({ settings }: Workbench): Promise<void> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const folder = folders.length > 1 ? await pickFolder() : folders[0];
  if (folders.length > 1 && !folder) return;
  const cwd = folder && pathOf(folder.uri);
  const files = findPeerFiles(cwd ? [cwd] : []);
  if (files.length === 0)
    return tell(
      'info',
      'There is nothing to import: no .claude-auto.conf here or in your home folder, and no ~/.claude-auto-retry.json.',
    );

  const { changes, detail } = planImport(files, os.homedir(), settings.written.ofUser(), settings.read(cwd).raw);
  const question = changes.length > 0 ? 'Import these settings?' : 'No setting would change.';
  const buttons = changes.length > 0 ? ['Import'] : [];
  if (!(await vscode.window.showInformationMessage(question, { modal: true, detail }, ...buttons))) return;
  const { Global, Workspace, WorkspaceFolder } = vscode.ConfigurationTarget;
  const targets = { user: Global, folder: vscode.workspace.workspaceFile ? WorkspaceFolder : Workspace };
  const configuration = vscode.workspace.getConfiguration('claudeAuto', folder?.uri ?? null);
  for (const { key, value, scope } of changes) await configuration.update(key, value, targets[scope]);
  tell('info', `Imported ${counted(changes.length, 'setting')}.`, {
    'Open Settings': run('workbench.action.openSettings', 'claudeAuto'),
  });
}
