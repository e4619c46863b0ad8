import os from 'node:os';
import * as vscode from 'vscode';
import type { Result } from '../../core/result';
import { postTest } from '../../engine/notify/webhook';
import { hasLoginItem, installLoginItem, uninstallLoginItem } from '../../platform/install/loginItem';
import { installShellCommand } from '../../platform/install/shellCommand';
import { chooseRuntime } from '../../platform/runtime/hostRuntime';
import { installPlugin, isPluginInstalled, pluginFolder } from '../../sessions/link/install';
import { outcomeOfInstall, tryPlugin } from '../../sessions/link/trial';
import { stopProtecting } from '../../sessions/link/unprotect';
import { folderPaths } from '../folders';
import type { Workbench } from '../sessions/sessions';
import { openSetting, tell } from '../ui';
import { noteProtection } from './protectOffer';
import { protectionTerms, webhookOutcome } from './setupWording';

const tellOutcome = (outcome: Result<string>): void =>
  outcome.ok ? tell('info', outcome.value) : tell('error', outcome.problem);

export async function startAtLogin({ hosts }: Workbench): Promise<void> {
  await chooseRuntime(hosts.dist);
  tellOutcome(installLoginItem(hosts.dist));
}

export function stopStartingAtLogin(): void {
  const had = hasLoginItem();
  const removed = uninstallLoginItem();
  if (!removed.ok) tell('error', removed.problem);
  else if (had)
    tell('info', 'After a restart of this computer, sessions now come back only when you open their folder.');
  else tell('info', 'Claude Auto was not set to start at login.');
}

export async function putCommandOnPath(workbench: Workbench): Promise<void> {
  const { dist } = workbench.hosts;
  const [env] = await Promise.all([terminalEnvironmentOf(workbench), chooseRuntime(dist)]);
  tellOutcome(installShellCommand(dist, env));
}

export async function testWebhook(workbench: Workbench): Promise<void> {
  const { settings } = workbench;
  const [folder] = folderPaths();
  const { policy, raw } = settings.read(folder);
  if (!policy.webhookUrl)
    return tell('info', 'Set claudeAuto.webhookUrl to an http or https address first.', openSetting('webhookUrl'));
  const answer = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: 'Posting to your webhook' },
    async () => postTest({ policy, raw, env: await terminalEnvironmentOf(workbench) }),
  );
  const text = webhookOutcome(answer, policy.notifications);
  if (answer.ok && answer.value.accepted) tell('info', text);
  else tell('error', text, openSetting('webhookUrl'));
}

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
