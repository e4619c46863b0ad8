import os from 'node:os';
import * as vscode from 'vscode';
import { chooseRuntime } from '../../platform/runtime/hostRuntime';
import { installPlugin, isPluginInstalled, pluginFolder } from '../../sessions/link/install';
import { outcomeOfInstall, tryPlugin } from '../../sessions/link/trial';
import { stopProtecting } from '../../sessions/link/unprotect';
import { folderPaths } from '../folders';
import type { Workbench } from '../sessions/sessions';
import { tell } from '../ui';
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
  const said = await stopProtecting(env);
  noteProtection();
  if (said.ok) tell('info', said.value ?? `Nothing was removed: there is no plugin in ${pluginFolder(env)}.`);
  else tell('error', said.problem);
}
