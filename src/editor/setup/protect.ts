import os from 'node:os';
import * as vscode from 'vscode';
import { chooseRuntime } from '../../platform/runtime/hostRuntime';
import { installPlugin, isPluginInstalled, pluginFolder, uninstallPlugin } from '../../sessions/link/install';
import { outcomeOfInstall, tryPlugin } from '../../sessions/link/trial';
import { folderPaths } from '../folders';
import { tell } from '../ui';
import type { Workbench } from '../workbench';
import { noteProtection } from './protectOffer';
import { protectionTerms } from './setupWording';

/** What a terminal would have, since `CLAUDE_CONFIG_DIR` and the PATH may be set for terminals alone. */
export const terminalEnvironmentOf = ({ hosts }: Workbench): Promise<Record<string, string>> =>
  hosts.environment(folderPaths()[0] ?? os.homedir());

export async function protectAllSessions(workbench: Workbench): Promise<void> {
  const env = await terminalEnvironmentOf(workbench);
  const { dist } = workbench.hosts;
  const wasInstalled = isPluginInstalled(env);
  const question = 'Resume every Claude Code session after a usage limit?';
  const terms = { modal: true, detail: protectionTerms(pluginFolder(env)) };
  if (!wasInstalled && !(await vscode.window.showInformationMessage(question, terms, 'Protect All Sessions'))) return;
  await chooseRuntime(dist);
  const installed = installPlugin(dist, env);
  if (!installed.ok) return tell('error', installed.problem);
  noteProtection();
  const trial = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: 'Asking Claude Code whether it loads the plugin' },
    () => tryPlugin(workbench.settings.policy(undefined).claudePath, env),
  );
  tell(trial.type === 'fails' ? 'warning' : 'info', outcomeOfInstall(trial));
}

export async function stopProtectingAllSessions(workbench: Workbench): Promise<void> {
  const env = await terminalEnvironmentOf(workbench);
  const removed = uninstallPlugin(env);
  noteProtection();
  if (!removed.ok) return tell('error', removed.problem);
  if (!removed.value) return tell('info', `Nothing was removed: there is no plugin in ${pluginFolder(env)}.`);
  const pending = workbench.sessions.all.filter(({ traits, view }) => !traits.ownsClaude && view.pending);
  const names = new Intl.ListFormat('en').format(pending.map(({ name }) => name));
  const rest =
    names && ` Work that is pending in ${names} goes on only once you close Claude there. End Session drops it.`;
  tell('info', `The plugin is removed. From now on, only sessions that Claude Auto starts are resumed.${rest}`);
}
