import { createHash } from 'node:crypto';
import fs from 'node:fs';
import * as vscode from 'vscode';
import { contributes } from '../../../package.json';
import { messageOf } from '../../core/result';
import { partByConfirmation } from '../../core/settings/confirmation';
import type { RawSettings } from '../../core/settings/policy';
import { SETTINGS_VARIABLE, USER_SETTINGS } from '../../platform/environment';
import { innermostOf, readText, replaceFile } from '../../platform/files';
import { statePath, writablePath } from '../../platform/stateFolder';
import type { FolderSettings, SettingsFile } from '../../sessions/folderSettings';
import { folderPaths, pathOf } from '../folders';

const CONFIRMED = 'confirmedClaudeArgs';
const DECLARED = contributes.configuration.flatMap(({ properties }): [string, { scope: string }][] =>
  Object.entries(properties),
);
const keyOf = ([name]: [string, unknown]): string => name.replace('claudeAuto.', '');
const USER_KEYS = DECLARED.map(keyOf);
const WORKSPACE_KEYS = DECLARED.filter(([, { scope }]) => scope !== 'machine').map(keyOf);
/** The editor's own settings that a post follows. Only the user's count: a workspace must not choose where posts go. */
const PROXY_KEYS = ['http.proxy', 'http.noProxy'];

/** This window's settings as the user wrote them. It keeps them stored, for the sessions and the command. */
export class WrittenSettings implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly subscriptions = [
    this.changed,
    this.onDidChange(() => this.store()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => this.changed.fire()),
    vscode.workspace.onDidChangeConfiguration(
      (event) => ['claudeAuto', ...PROXY_KEYS].some((key) => event.affectsConfiguration(key)) && this.changed.fire(),
    ),
  ];
  private readonly fileName: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const workspace = vscode.workspace.workspaceFile?.toString() ?? folderPaths().join();
    this.fileName = `${createHash('sha256').update(workspace).digest('hex').slice(0, 16)}.json`;
    context.environmentVariableCollection.replace(SETTINGS_VARIABLE, statePath('workspaces', this.fileName));
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  ofUser(): RawSettings {
    return { ...layerOf('claudeAuto', USER_KEYS, 'globalValue'), ...layerOf(undefined, PROXY_KEYS, 'globalValue') };
  }

  /** Undefined outside this window's folders. */
  ofFolder(cwd: string | undefined): FolderSettings | undefined {
    const path = cwd === undefined ? undefined : innermostOf(folderPaths(), cwd);
    const folder = vscode.workspace.workspaceFolders?.find(({ uri }) => pathOf(uri) === path);
    return folder && this.ownOf(folder);
  }

  async confirm(values: readonly unknown[]): Promise<void> {
    const confirmed = [...this.confirmed, ...values.map((value) => JSON.stringify(value))];
    await this.context.workspaceState.update(CONFIRMED, confirmed.slice(-20));
    this.changed.fire();
  }

  store(): void {
    const folders = (vscode.workspace.workspaceFolders ?? []).map(
      (each) => [pathOf(each.uri), this.ownOf(each)] as const,
    );
    try {
      write(USER_SETTINGS, { user: this.ofUser() });
      write(this.fileName, { folders: Object.fromEntries(folders) });
    } catch (error) {
      this.log.error(`The settings could not be stored for the sessions: ${messageOf(error)}`);
    }
  }

  private ownOf({ uri }: vscode.WorkspaceFolder): FolderSettings {
    const scopes = ['workspaceValue', 'workspaceFolderValue'] as const;
    return partByConfirmation(
      scopes.map((scope) => layerOf('claudeAuto', WORKSPACE_KEYS, scope, uri)),
      this.confirmed,
    );
  }

  private get confirmed(): string[] {
    return this.context.workspaceState.get(CONFIRMED, []);
  }
}

/** The file that was stored last counts, so one that is unchanged is dated anew. */
function write(name: string, settings: SettingsFile): void {
  const [file, json] = [writablePath('workspaces', name), JSON.stringify(settings)];
  if (readText(file) === json) fs.utimesSync(file, new Date(), new Date());
  else replaceFile(file, json);
}

function layerOf(
  section: string | undefined,
  keys: readonly string[],
  scope: 'globalValue' | 'workspaceValue' | 'workspaceFolderValue',
  folder: vscode.Uri | null = null,
): RawSettings {
  const configuration = vscode.workspace.getConfiguration(section, folder);
  const entries = keys.map((key) => [key, configuration.inspect(key)?.[scope]] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
