import { once } from 'node:events';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import * as vscode from 'vscode';
import { version } from '../../../package.json';
import { findClaude } from '../../claude/findClaude';
import { messageOf } from '../../core/result';
import { counted, oneLine } from '../../core/text';
import type { Environment } from '../../platform/environment';
import { installLauncher } from '../../platform/install/launcher';
import { hasLoginItem } from '../../platform/install/loginItem';
import { spawnProgram } from '../../platform/processes/commandLine';
import { chooseRuntime, forgetRuntime } from '../../platform/runtime/hostRuntime';
import { installRuntime } from '../../platform/runtime/runtimeFolder';
import { stateHome, stateHomeProblem } from '../../platform/stateFolder';
import { isPluginInstalled, pluginFolder, refreshPlugin } from '../../sessions/link/install';
import { readRecords } from '../../sessions/store';
import { folderPaths } from '../folders';
import type { Session } from '../sessions/session';
import { settingLine, settingsInEffect } from '../settings/inEffect';
import type { EditorSettings } from '../settings/settings';
import type { Workbench } from '../workbench';
import { terminalEnvironmentOf } from './protect';
import { wayInOf, wayInOfNew } from './setupWording';

const TIMEOUT_MS = 15_000;

/** Opens a report to paste into an issue. */
export async function checkSetup(workbench: Workbench): Promise<void> {
  const content = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: 'Checking the set-up' },
    () => report(workbench),
  );
  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'markdown', content }));
}

async function report(workbench: Workbench): Promise<string> {
  const { settings, hosts, sessions } = workbench;
  const folders = folderPaths();
  const policy = settings.policy(folders[0]);
  const env = await terminalEnvironmentOf(workbench);
  const claude = findClaude(policy.claudePath, env);
  const [claudeVersion, runtime] = await Promise.all([
    claude.ok ? outcomeOf(() => [claude.value, '--version'], env) : undefined,
    runtimeLines(hosts.dist).catch((error: unknown) => [`- PROBLEM: ${messageOf(error)}`]),
  ]);
  const { records, problems } = readRecords();
  const lines = [
    '# Claude Auto: set-up',
    '',
    `- Claude Auto: ${version}`,
    `- Editor: ${vscode.env.appName} ${vscode.version}, ${vscode.env.remoteName ? 'remote' : 'local'}, Node ${process.versions.node}`,
    `- System: ${process.platform} ${process.arch} ${os.release()}, zone ${Intl.DateTimeFormat().resolvedOptions().timeZone}`,
    `- claude: ${claude.ok ? `${claude.value}, ${claudeVersion}` : `PROBLEM: ${claude.problem}`}`,
    ...runtime,
    `- Protect All Sessions: ${isPluginInstalled(env) ? 'on, with the plugin' : 'off, with no plugin'} in ${pluginFolder(env)}`,
    `- Start at Login: ${hasLoginItem() ? 'on' : 'off'}`,
    `- State folder: ${stateHome()}, with ${counted(records.length, 'stored session')}`,
    ...[stateHomeProblem() ?? [], problems].flat().map((problem) => `- PROBLEM: ${problem}`),
    '',
    '## How prompts reach Claude',
    '',
    `- A new session: ${wayInOfNew(policy, claudeVersion)}`,
    ...sessions.all.filter(({ isOpen, traits }) => isOpen && !traits.hasResult).flatMap(sessionLines),
    ...(folders.length > 0 ? folders : [undefined]).flatMap((folder) => settingsSection(folder, settings)),
  ];
  return `${lines.join('\n').replaceAll(`${os.homedir()}${path.sep}`, `~${path.sep}`)}\n`;
}

/** The runtime is chosen anew, since the user may have installed Node as they were advised to. */
async function runtimeLines(dist: string): Promise<string[]> {
  forgetRuntime();
  const { program, env, why, limit } = await chooseRuntime(dist);
  installLauncher(dist);
  refreshPlugin(dist);
  const check = (): string[] => [program, path.join(installRuntime(dist), 'host.js'), '--check-pty'];
  return [
    `- Sessions run on: ${program}, because ${why}`,
    ...(limit ? [`- PROBLEM: ${limit}`] : []),
    `- Pty: ${(await outcomeOf(check, { ...process.env, ...env })) || 'starts'}`,
  ];
}

/** A session's flags and variables win over the folder's settings. */
function sessionLines({ name, view, traits, record: { settings, overrides } }: Session): string[] {
  const own = settingsInEffect({ ...settings, ...overrides }).filter(({ key }) => key in overrides);
  return [
    `- ${name}: ${wayInOf(view, traits.hasTerminal)}`,
    ...(own.length > 0 ? [`  - Its own settings: ${own.map(settingLine).join(', ')}`] : []),
  ];
}

function settingsSection(folder: string | undefined, settings: EditorSettings): string[] {
  const { raw, problems, unconfirmed } = settings.read(folder);
  const bad = problems.map(({ message }) => `- PROBLEM: ${message}`);
  return [
    '',
    `## Settings in effect${folder ? ` for ${path.basename(folder)}` : ''}`,
    '',
    ...(bad.length > 0 ? bad : ['No bad values.']),
    ...unconfirmed.map((key) => `- The workspace's ${key} counts only once you confirm it.`),
    '',
    ...settingsInEffect(raw).map((setting) => `    ${settingLine(setting)}`),
  ];
}

/** What a program prints, or why it failed. */
async function outcomeOf(command: () => string[], env: Environment): Promise<string> {
  try {
    const [program = '', ...args] = command();
    const child = spawnProgram(program, args, { env, timeout: TIMEOUT_MS, stdio: ['ignore', 'pipe', 'pipe'] });
    const [[code], stdout, stderr] = await Promise.all([
      once(child, 'close'),
      child.stdout && text(child.stdout),
      child.stderr && text(child.stderr),
    ]);
    return code === 0
      ? oneLine(stdout ?? '', 200)
      : `PROBLEM: it failed with ${code ?? 'a time-out'}. ${oneLine(/^.*Error.*$/m.exec(stderr ?? '')?.[0] ?? stderr ?? '', 400)}`;
  } catch (error) {
    return `PROBLEM: ${messageOf(error)}`;
  }
}
