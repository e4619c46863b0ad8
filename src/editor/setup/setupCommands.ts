import * as vscode from 'vscode';
import type { Result } from '../../core/result';
import { testWebhook as postTest } from '../../engine/notify/webhook';
import { hasLoginItem, installLoginItem, uninstallLoginItem } from '../../platform/install/loginItem';
import { installShellCommand as installCommand } from '../../platform/install/shellCommand';
import { chooseRuntime } from '../../platform/runtime/hostRuntime';
import { folderPaths } from '../folders';
import type { Workbench } from '../sessions/sessions';
import { openSetting, tell } from '../ui';
import { terminalEnvironmentOf } from './protect';
import { webhookOutcome } from './setupWording';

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

export async function installShellCommand(workbench: Workbench): Promise<void> {
  const { dist } = workbench.hosts;
  const [env] = await Promise.all([terminalEnvironmentOf(workbench), chooseRuntime(dist)]);
  tellOutcome(installCommand(dist, env));
}

export async function testWebhook(workbench: Workbench): Promise<void> {
  const { settings } = workbench;
  const [folder] = folderPaths();
  const policy = settings.policy(folder);
  if (!policy.webhookUrl)
    return tell('info', 'Set claudeAuto.webhookUrl to an http or https address first.', openSetting('webhookUrl'));
  const answer = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: 'Posting to your webhook' },
    async () => postTest({ policy, raw: settings.raw(folder), env: await terminalEnvironmentOf(workbench) }),
  );
  const text = webhookOutcome(answer, policy.notifications);
  if (answer.ok && answer.value.accepted) tell('info', text);
  else tell('error', text, openSetting('webhookUrl'));
}
