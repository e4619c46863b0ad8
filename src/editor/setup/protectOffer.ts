import fs from 'node:fs';
import * as vscode from 'vscode';
import { hostCommandPath } from '../../platform/stateFolder';
import { isFirstTime } from '../basics';

const OFFERED = 'offeredProtection';

/** Whether the plugin is installed for any account. Asking about one account takes a terminal, and the main bundle. */
export const isProtecting = (): boolean => fs.existsSync(hostCommandPath());

/** Lets the empty Sessions view know. */
export function noteProtection(): void {
  void vscode.commands.executeCommand('setContext', 'claudeAuto.isProtecting', isProtecting());
}

export async function offerProtection(context: vscode.ExtensionContext): Promise<void> {
  if (!isFirstTime(context, OFFERED) || isProtecting()) return;
  const offer = 'Claude Auto can also resume Claude Code in its chat panel, and in any terminal, after a usage limit.';
  if (await vscode.window.showInformationMessage(offer, 'Protect All Sessions…'))
    await vscode.commands.executeCommand('claudeAuto.protectAllSessions');
}
