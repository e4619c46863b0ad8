import * as vscode from 'vscode';
import { RISKS, type RiskyKey } from '../../core/settings/confirmation';
import type { Policy, RawSettings } from '../../core/settings/policy';
import { readSettings, type StoredSettings } from '../../sessions/folderSettings';
import { folderPaths } from '../folders';
import { openSetting, tell } from '../ui';
import type { WrittenSettings } from './writtenSettings';

/** The Settings editor saves a value while it is still being typed. */
const TYPING_MS = 1000;

/** Validates the settings, and takes up with the user what is bad or unconfirmed in them. */
export class EditorSettings implements vscode.Disposable {
  private readonly reported = new Set<string>();
  private readonly declined = new Set<unknown>();
  private readonly subscription: vscode.Disposable;
  private reportTimer?: NodeJS.Timeout;

  constructor(
    readonly written: WrittenSettings,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.subscription = written.onDidChange(() => this.reportSoon());
  }

  dispose(): void {
    clearTimeout(this.reportTimer);
    this.subscription.dispose();
  }

  read(cwd: string | undefined): StoredSettings {
    return readSettings(this.written.ofUser(), this.written.ofFolder(cwd));
  }

  policy(cwd: string | undefined): Policy {
    return this.read(cwd).policy;
  }

  /** Names each bad value, once. */
  reportProblems(cwd: string | undefined): void {
    for (const { key, message } of this.read(cwd).problems) {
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
      for (const folder of folders) this.offerConfirmation(folder);
    }, TYPING_MS);
  }

  /** Asks about a workspace's values that count only once confirmed. False if the user backs out of what they began. */
  async confirm(cwd: string): Promise<boolean> {
    const keys = this.read(cwd).unconfirmed;
    if (keys.length === 0) return true;
    const values = this.written.ofFolder(cwd)?.unconfirmed ?? {};
    const use = 'Use These Settings';
    const answer = await vscode.window.showWarningMessage(
      `This workspace sets ${LIST.format(keys)}.`,
      { modal: true, detail: confirmationTerms(keys, values) },
      use,
      'Go On Without Them',
    );
    if (answer === use) await this.written.confirm(keys.map((key) => values[key]));
    else if (answer) this.declined.add(values.check);
    return answer !== undefined;
  }

  /** Tasks must not go unchecked for want of a question. A "no" holds while this window is open. */
  async confirmCheck(cwd: string | undefined): Promise<boolean> {
    const isDeclined = this.declined.has(this.written.ofFolder(cwd)?.unconfirmed.check);
    return cwd === undefined || isDeclined || !this.read(cwd).unconfirmed.includes('check') || this.confirm(cwd);
  }

  /** Whoever has just set such a value should not believe that it counts. */
  private offerConfirmation(folder: string): void {
    for (const key of this.read(folder).unconfirmed) {
      const message = `This workspace's claudeAuto.${key} counts only once you confirm it.`;
      if (!this.reported.has(message)) tell('info', message, { 'Review…': () => this.confirm(folder) });
      this.reported.add(message);
    }
  }
}

const LIST = new Intl.ListFormat('en');

function confirmationTerms(keys: readonly RiskyKey[], values: RawSettings): string {
  // As JSON, a line break cannot push a part of the value out of sight.
  const parts = keys.map((key) => `${key}: ${JSON.stringify(values[key])}\n${RISKS[key]}`);
  return [...parts, 'You are asked again only if a value changes.'].join('\n\n');
}
