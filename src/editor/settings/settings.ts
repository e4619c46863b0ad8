import * as vscode from 'vscode';
import { readPolicy, type Policy, type RawSettings } from '../../core/settings/policy';
import { quoteForShell } from '../../platform/processes/shell';
import { folderPaths } from '../folders';
import { openSetting, tell } from '../ui';
import type { WrittenSettings } from './writtenSettings';

/** The Settings editor saves a value while it is still being typed. */
const TYPING_MS = 1000;

/** Validates the settings, and takes up with the user what is bad or unconfirmed in them. */
export class EditorSettings implements vscode.Disposable {
  readonly onDidChange: vscode.Event<void>;
  private readonly reported = new Set<string>();
  private readonly subscription: vscode.Disposable;
  private reportTimer?: NodeJS.Timeout;

  constructor(
    private readonly written: WrittenSettings,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.onDidChange = written.onDidChange;
    this.subscription = written.onDidChange(() => this.reportSoon());
  }

  dispose(): void {
    clearTimeout(this.reportTimer);
    this.subscription.dispose();
  }

  raw(cwd: string | undefined): RawSettings {
    return this.written.raw(cwd);
  }

  ofUser(): RawSettings {
    return this.written.ofUser();
  }

  policy(cwd: string | undefined): Policy {
    return readPolicy(this.raw(cwd)).policy;
  }

  unconfirmedArgs(cwd: string | undefined): string[] | undefined {
    return this.written.unconfirmedArgs(cwd);
  }

  /** Names each bad value, once. */
  reportProblems(cwd: string | undefined): void {
    for (const { key, message } of readPolicy(this.raw(cwd)).problems) {
      if (this.reported.has(message)) continue;
      this.reported.add(message);
      this.log.warn(message);
      tell('warning', message, openSetting(key));
    }
  }

  reportSoon(): void {
    clearTimeout(this.reportTimer);
    this.reportTimer = setTimeout(() => {
      const folders = folderPaths();
      for (const folder of folders.length > 0 ? folders : [undefined]) this.reportProblems(folder);
    }, TYPING_MS);
  }

  /** False if the user backs out of starting Claude. */
  async confirmArgs(cwd: string): Promise<boolean> {
    const args = this.written.unconfirmedArgs(cwd);
    if (!args) return true;
    const detail = `${args.map(quoteForShell).join(' ')}\n\nArguments can turn off permission prompts or run commands. You are asked again only if they change.`;
    const use = 'Use These Arguments';
    const answer = await vscode.window.showWarningMessage(
      'This workspace passes arguments to Claude.',
      { modal: true, detail },
      use,
      'Start Without Them',
    );
    if (answer === use) await this.written.confirm(args);
    return answer !== undefined;
  }
}
