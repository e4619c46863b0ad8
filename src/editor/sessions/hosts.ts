import type * as vscode from 'vscode';
import { Account } from '../../claude/account';
import { environmentForClaude } from '../../claude/environment';
import { messageOf, type Result } from '../../core/result';
import { chooseRuntime } from '../../platform/runtime/hostRuntime';
import type { HostClient } from '../../sessions/client';
import { SessionManager } from '../../sessions/manager';
import type { SessionRecord } from '../../sessions/record';
import type { EditorSettings } from '../settings/settings';
import { terminalEnvironment } from '../terminal/terminalEnvironment';
import { openSetting, SHOW_LOG, tell } from '../ui';

/** A window that has lost its connection cannot open a terminal, and a revival should not wait long for one. */
const FIRST_PROBE_MS = 20_000;
const LATER_PROBE_MS = 3000;

/** How a session gets its host. `start` with `sameAccount` keeps the account that the record names. */
export type Opening = { how: 'start'; firstArgs: string[]; sameAccount?: boolean } | { how: 'open' };

/** Gives the SessionManager what the editor knows, and shows the user what goes wrong. */
export class Hosts {
  private readonly environments = new Map<string, Record<string, string>>();
  private warnedOfRuntime = false;

  constructor(
    readonly dist: string,
    private readonly settings: EditorSettings,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  async environment(cwd: string): Promise<Record<string, string>> {
    const known = this.environments.get(cwd);
    try {
      const env = await terminalEnvironment(cwd, known ? LATER_PROBE_MS : FIRST_PROBE_MS);
      this.environments.set(cwd, env);
      return env;
    } catch (error) {
      this.log.warn(
        `A terminal's environment could not be read (${messageOf(error)}). Using ${known ? 'the last one' : "the editor's own"}.`,
      );
      return (
        known ??
        environmentForClaude({ ...process.env, TERM: 'xterm-256color', COLORTERM: 'truecolor', TERM_PROGRAM: 'vscode' })
      );
    }
  }

  /** A failure has been shown to the user by the time it is returned. */
  async open(record: SessionRecord, opening: Opening, awaitTerminal: boolean): Promise<Result<HostClient>> {
    this.settings.reportProblems(record.cwd);
    this.log.info(`[${record.name}] session ${record.id}: ${opening.how}`);
    const manager = this.manager(opening.how === 'start' && opening.sameAccount ? record.launch.account : undefined);
    const client = await (opening.how === 'start'
      ? manager.start(record, opening.firstArgs, { awaitTerminal })
      : manager.open(record, { awaitTerminal }));
    if (!client.ok) {
      this.log.error(`[${record.name}] ${client.problem}`);
      const buttons = client.code === 'no-claude' ? openSetting('claudePath') : SHOW_LOG;
      tell('error', `${record.name}: ${client.problem}`, buttons);
    }
    if (client.ok) void this.warnOfRuntime();
    return client;
  }

  private async warnOfRuntime(): Promise<void> {
    if (this.warnedOfRuntime) return;
    this.warnedOfRuntime = true;
    const { limit } = await chooseRuntime(this.dist);
    if (limit) tell('warning', limit);
  }

  manager(account?: Account): SessionManager {
    // Another editor or profile may have stored its own since.
    this.settings.written.store();
    const environment = async (cwd: string): Promise<Record<string, string>> => {
      const env = await this.environment(cwd);
      return account ? environmentForClaude({ ...env, CLAUDE_CONFIG_DIR: account.configDir ?? undefined }) : env;
    };
    return new SessionManager({ dist: this.dist, environment });
  }
}
