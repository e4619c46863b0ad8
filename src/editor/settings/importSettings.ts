import os from 'node:os';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { counted } from '../../core/text';
import { findPeerFiles } from '../../platform/findPeerFiles';
import { readPeerFile } from '../../platform/peerFiles';
import { folderPaths, pathOf } from '../folders';
import { pickFolder, run, tell } from '../ui';
import type { Workbench } from '../workbench';
import { effectOfImport } from './inEffect';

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

export async function importSettings({ settings: current }: Workbench): Promise<void> {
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

  const settings = new Map<string, { value: unknown; source: string }>();
  const leftOut: string[] = [];
  for (const file of files) {
    const source = file.startsWith(os.homedir() + path.sep) ? `~${file.slice(os.homedir().length)}` : file;
    const imported = readPeerFile(file);
    if (!imported.ok) leftOut.push(imported.problem);
    else leftOut.push(...imported.value.leftOut.map((remark) => `${source}: ${remark}`));
    for (const [key, value] of Object.entries(imported.ok ? imported.value.settings : {}))
      settings.set(key, { value, source });
  }

  const configuration = vscode.workspace.getConfiguration('claudeAuto', folder?.uri ?? null);
  const changes = [...settings]
    .map(([key, { value, source }]) => ({ key, source, now: configuration.get(key), value }))
    .map((change) =>
      change.key === 'customPatterns' ? { ...change, value: joinPatterns(change.now, change.value) } : change,
    )
    .filter(({ now, value }) => !isDeepStrictEqual(now, value));
  const values = Object.fromEntries(changes.map(({ key, value }) => [key, value]));
  const before = current.raw(cwd);
  const lines = effectOfImport(before, { ...before, ...values }, values).map((effect) => {
    const source = settings.get(effect.key)?.source;
    const why = effect.isAsImported
      ? source
      : source
        ? `adjusted from ${JSON.stringify(values[effect.key])} in ${source}`
        : 'to match';
    return `${effect.key}: ${JSON.stringify(effect.before)} → ${JSON.stringify(effect.after)} (${why})`;
  });
  const overridden = changes.flatMap(({ key, now }) => {
    const { workspaceValue, workspaceFolderValue } = configuration.inspect(key) ?? {};
    return (workspaceFolderValue ?? workspaceValue) === undefined ? [] : [`${key} stays ${JSON.stringify(now)}`];
  });
  const detail = [
    ...section('Will change:', lines),
    ...section("If you choose User Settings, this workspace's own values still win here:", overridden),
    ...section('Not imported:', leftOut),
  ].join('\n');
  const targets = new Map([['User Settings', vscode.ConfigurationTarget.Global]]);
  if (folder)
    targets.set(
      'Workspace Settings',
      folders.length > 1 ? vscode.ConfigurationTarget.WorkspaceFolder : vscode.ConfigurationTarget.Workspace,
    );
  const question = changes.length > 0 ? 'Where should these settings go?' : 'No setting would change.';
  const answer = await vscode.window.showInformationMessage(
    question,
    { modal: true, detail },
    ...(changes.length > 0 ? targets.keys() : []),
  );
  if (!answer) return;
  for (const { key, value } of changes) await configuration.update(key, value, targets.get(answer));
  const after = vscode.workspace.getConfiguration('claudeAuto', folder?.uri ?? null);
  const hidden = changes.filter(({ key, value }) => !isDeepStrictEqual(after.get(key), value));
  const kept = hidden.map(
    ({ key }) => ` Here ${key} stays ${JSON.stringify(after.get(key))}, since another setting overrides it.`,
  );
  tell('info', `Imported ${counted(changes.length, 'setting')}.${kept.join('')}`, {
    'Open Settings': run('workbench.action.openSettings', 'claudeAuto'),
  });
}

const section = (heading: string, lines: string[]): string[] =>
  lines.length > 0 ? [heading, ...lines.map((line) => `• ${line}`), ''] : [];

/** The user's own patterns stay. */
function joinPatterns(own: unknown, imported: unknown): unknown[] {
  const all: unknown[] = [own, imported].filter(Array.isArray).flat();
  return all.filter((pattern, index) => all.findIndex((other) => isDeepStrictEqual(other, pattern)) === index);
}
