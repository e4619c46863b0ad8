import path from 'node:path';
import * as vscode from 'vscode';
import writeFileAtomic from 'write-file-atomic';
import { messageOf } from '../core/result';
import { launcherScripts } from '../session/launcherScripts';
import { statePath, writablePath } from '../session/paths';
import { installRuntime } from '../session/runtime';
import { SETTINGS_VARIABLE, workspaceSettingsPath, writeWorkspaceSettings } from '../session/workspaceSettings';
import type { Settings } from './settings';
import { folderPaths } from './ui';

/** Puts `claude-auto` on the PATH of integrated terminals, and keeps this window's settings where it reads them. */
export class ShellCommand implements vscode.Disposable {
  private readonly settingsFile = workspaceSettingsPath(
    vscode.workspace.workspaceFile?.toString() ?? folderPaths().join(),
  );
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly dist: string,
    private readonly settings: Settings,
    { environmentVariableCollection: variables }: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    variables.description = 'Adds the claude-auto command';
    // A login shell may set PATH anew, and shell integration runs after that.
    variables.append('PATH', `${path.delimiter}${statePath('bin').replace(/[\\/]$/, '')}`, {
      applyAtProcessCreation: true,
      applyAtShellIntegration: true,
    });
    variables.replace(SETTINGS_VARIABLE, this.settingsFile);
    this.subscription = settings.onDidChange(() => this.attempt(() => this.shareSettings()));
  }

  dispose(): void {
    this.subscription.dispose();
  }

  install(): void {
    this.attempt(() => {
      const scripts = launcherScripts(
        process.platform,
        process.execPath,
        path.join(installRuntime(this.dist), 'cli.js'),
      );
      for (const [name, text] of Object.entries(scripts))
        writeFileAtomic.sync(writablePath('bin', name), text, { mode: 0o700, fsync: false });
      this.shareSettings();
    });
  }

  private shareSettings(): void {
    const folders = Object.fromEntries(folderPaths().map((folder) => [folder, this.settings.raw(folder)]));
    writeWorkspaceSettings(this.settingsFile, { folders, elsewhere: this.settings.raw(undefined) });
  }

  private attempt(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.log.error(`The claude-auto command could not be set up: ${messageOf(error)}`);
    }
  }
}
