import * as vscode from 'vscode';
import { contributes } from '../../../package.json';
import type { RawSettings } from '../../core/settings/policy';
import { innermostOf } from '../../platform/files';
import { folderPaths, pathOf } from '../folders';

const CONFIRMED_ARGS = 'confirmedClaudeArgs';
const KEYS = contributes.configuration
  .flatMap(({ properties }) => Object.keys(properties))
  .map((name) => name.replace('claudeAuto.', ''));
/** The editor's own settings that a post to the webhook follows. */
const PROXY_KEYS = ['http.proxy', 'http.noProxy'];

/** The `claudeAuto` settings of each folder, as the user wrote them. */
export class WrittenSettings implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly subscriptions = [
    this.changed,
    vscode.workspace.onDidChangeWorkspaceFolders(() => this.changed.fire()),
    vscode.workspace.onDidChangeConfiguration(
      (event) => ['claudeAuto', ...PROXY_KEYS].some((key) => event.affectsConfiguration(key)) && this.changed.fire(),
    ),
  ];

  constructor(private readonly memory: vscode.Memento) {}

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  /** Arguments that a workspace brings along count only once the user has confirmed them. */
  raw(cwd: string | undefined): RawSettings {
    const configuration = configurationFor(cwd);
    const raw: RawSettings = {
      ...Object.fromEntries(KEYS.map((key) => [key, configuration.get(key)])),
      ...proxySettings(),
    };
    return this.unconfirmedArgs(cwd) ? { ...raw, claudeArgs: configuration.inspect('claudeArgs')?.globalValue } : raw;
  }

  /** The settings as they are where no workspace changes them. */
  ofUser(): RawSettings {
    const configuration = configurationFor(undefined);
    return {
      ...Object.fromEntries(KEYS.map((key) => [key, configuration.inspect(key)?.globalValue])),
      ...proxySettings(),
    };
  }

  /** The settings that the workspace or the folder sets. */
  keysOfWorkspace(cwd: string): string[] {
    const configuration = configurationFor(cwd);
    return KEYS.filter((key) => {
      const { workspaceFolderValue, workspaceValue } = configuration.inspect(key) ?? {};
      return workspaceFolderValue !== undefined || workspaceValue !== undefined;
    });
  }

  unconfirmedArgs(cwd: string | undefined): string[] | undefined {
    const { workspaceFolderValue, workspaceValue } = configurationFor(cwd).inspect('claudeArgs') ?? {};
    const args = workspaceFolderValue ?? workspaceValue;
    // Anything but a list of strings is a bad value, which is reported and never used.
    if (!Array.isArray(args) || !args.every((arg) => typeof arg === 'string')) return undefined;
    return args.length === 0 || this.confirmed.includes(JSON.stringify(args)) ? undefined : args;
  }

  async confirm(args: readonly string[]): Promise<void> {
    await this.memory.update(CONFIRMED_ARGS, [...this.confirmed, JSON.stringify(args)].slice(-20));
    this.changed.fire();
  }

  private get confirmed(): string[] {
    return this.memory.get(CONFIRMED_ARGS, []);
  }
}

/** Only the user's own count: a workspace must not choose where the webhook's address is sent. */
function proxySettings(): RawSettings {
  const configuration = vscode.workspace.getConfiguration();
  return Object.fromEntries(PROXY_KEYS.map((key) => [key, configuration.inspect(key)?.globalValue]));
}

function configurationFor(cwd: string | undefined): vscode.WorkspaceConfiguration {
  const path = cwd === undefined ? undefined : innermostOf(folderPaths(), cwd);
  const folder = vscode.workspace.workspaceFolders?.find(({ uri }) => pathOf(uri) === path);
  return vscode.workspace.getConfiguration('claudeAuto', folder?.uri ?? null);
}
