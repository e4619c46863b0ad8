import * as vscode from 'vscode';
import { type Policy, type RawSettings, readPolicy, SETTING_KEYS } from '../core/policy';
import { isWithin } from '../session/paths';
import { quoteForShell } from '../session/shellQuoting';
import { openSetting, tell } from './ui';

const CONFIRMED_ARGS = 'confirmedClaudeArgs';
/** The Settings editor saves a value while it is still being typed. */
const TYPING_MS = 1000;

/** The `claudeAuto` settings of each folder. */
export class Settings implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly reported = new Set<string>();
  private readonly subscriptions: vscode.Disposable[];
  private reportTimer?: NodeJS.Timeout;

  constructor(
    private readonly memory: vscode.Memento,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.subscriptions = [
      this.changed,
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.changed.fire()),
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('claudeAuto') && this.onChange()),
    ];
  }

  dispose(): void {
    clearTimeout(this.reportTimer);
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  /** The values as written. Arguments that a workspace brings along count only once the user has confirmed them. */
  raw(cwd: string | undefined): RawSettings {
    const configuration = configurationFor(cwd);
    const raw: RawSettings = Object.fromEntries(SETTING_KEYS.map((key) => [key, configuration.get(key)]));
    return this.unconfirmedArgs(cwd) ? { ...raw, claudeArgs: configuration.inspect('claudeArgs')?.globalValue } : raw;
  }

  policy(cwd: string | undefined): Policy {
    return readPolicy(this.raw(cwd)).policy;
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

  /** False if the user backs out of starting Claude. */
  async confirmArgs(cwd: string): Promise<boolean> {
    const args = this.unconfirmedArgs(cwd);
    if (!args) return true;
    const detail = `${args.map(quoteForShell).join(' ')}\n\nArguments can turn off permission prompts or run commands. You are asked again only if they change.`;
    const use = 'Use These Arguments';
    const answer = await vscode.window.showWarningMessage(
      'This workspace passes arguments to Claude.',
      { modal: true, detail },
      use,
      'Start Without Them',
    );
    if (answer === use) {
      await this.memory.update(
        CONFIRMED_ARGS,
        [...this.memory.get<string[]>(CONFIRMED_ARGS, []), JSON.stringify(args)].slice(-20),
      );
      this.changed.fire();
    }
    return answer !== undefined;
  }

  private unconfirmedArgs(cwd: string | undefined): string[] | undefined {
    const { workspaceFolderValue, workspaceValue } = configurationFor(cwd).inspect('claudeArgs') ?? {};
    const args = readPolicy({ claudeArgs: workspaceFolderValue ?? workspaceValue }).policy.claudeArgs;
    return args.length > 0 && !this.memory.get<string[]>(CONFIRMED_ARGS, []).includes(JSON.stringify(args))
      ? args
      : undefined;
  }

  private onChange(): void {
    this.changed.fire();
    clearTimeout(this.reportTimer);
    this.reportTimer = setTimeout(() => {
      for (const folder of vscode.workspace.workspaceFolders ?? [undefined]) this.reportProblems(folder?.uri.fsPath);
    }, TYPING_MS);
  }
}

function configurationFor(cwd: string | undefined): vscode.WorkspaceConfiguration {
  const [innermost] = (vscode.workspace.workspaceFolders ?? [])
    .filter((folder) => cwd !== undefined && isWithin(folder.uri.fsPath, cwd))
    .sort((a, b) => b.uri.fsPath.length - a.uri.fsPath.length);
  return vscode.workspace.getConfiguration('claudeAuto', innermost?.uri ?? null);
}
