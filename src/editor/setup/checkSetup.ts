import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { version } from '../../../package.json';
import { findClaude } from '../../claude/findClaude';
import { withPlugin } from '../../claude/plugin';
import { messageOf } from '../../core/result';
import { counted } from '../../core/text';
import type { Environment } from '../../platform/environment';
import { installLauncher } from '../../platform/install/launcher';
import { hasLoginItem } from '../../platform/install/loginItem';
import { chooseRuntime, forgetRuntime } from '../../platform/runtime/hostRuntime';
import { installRuntime } from '../../platform/runtime/runtimeFolder';
import { stateHome, stateHomeProblem } from '../../platform/stateFolder';
import { isPluginInstalled, pluginFolder, refreshPlugin } from '../../sessions/link/install';
import { outputOf, tryPlugin } from '../../sessions/link/trial';
import { readRecords } from '../../sessions/store';
import { folderPaths } from '../folders';
import type { Session } from '../sessions/session';
import type { Workbench } from '../sessions/sessions';
import { settingLine, settingsInEffect } from '../settings/inEffect';
import type { EditorSettings } from '../settings/settings';
import { terminalEnvironmentOf } from './setupCommands';
import { protectionOf, wayInOf, wayInOfNew } from './setupWording';

const PAGE = vscode.Uri.from({ scheme: 'claude-auto-setup', path: '/Claude Auto set-up.md' });
const pageChanged = new vscode.EventEmitter<vscode.Uri>();
let content = '';

/** The page is read-only, so closing it asks nothing. */
export const provideSetupPage = (): vscode.Disposable =>
  vscode.workspace.registerTextDocumentContentProvider(PAGE.scheme, {
    onDidChange: pageChanged.event,
    provideTextDocumentContent: () => content,
  });

/** Opens a report to paste into an issue. */
export async function checkSetup(workbench: Workbench): Promise<void> {
  content = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: 'Checking the set-up' },
    () => report(workbench),
  );
  pageChanged.fire(PAGE);
  await vscode.window.showTextDocument(PAGE);
}

async function report(workbench: Workbench): Promise<string> {
  const { settings, hosts, sessions } = workbench;
  const folders = folderPaths();
  const policy = settings.policy(folders[0]);
  const env = await terminalEnvironmentOf(workbench);
  const claude = findClaude(policy.claudePath, env);
  const [claudeVersion, runtime] = await Promise.all([
    claude.ok ? outcomeOf([claude.value, '--version'], env) : undefined,
    runtimeLines(hosts.dist).catch((error: unknown) => [`- PROBLEM: ${messageOf(error)}`]),
  ]);
  // After the installed plugin has been brought up to date.
  const [installed, own] = await Promise.all([
    isPluginInstalled(env) ? tryPlugin(policy.claudePath, env) : undefined,
    tryPlugin(policy.claudePath, withPlugin(env, path.join(hosts.dist, 'plugin'))),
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
    `- Protect All Sessions: ${protectionOf(installed, pluginFolder(env))}`,
    `- Start at Login: ${hasLoginItem() ? 'on' : 'off'}`,
    `- State folder: ${stateHome()}, with ${counted(records.length, 'stored session')}`,
    ...[stateHomeProblem() ?? [], problems].flat().map((problem) => `- PROBLEM: ${problem}`),
    '',
    '## How prompts reach Claude',
    '',
    `- A new session: ${wayInOfNew(policy, own)}`,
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
  const check = [program, path.join(installRuntime(dist), 'host.js'), '--check-pty'];
  return [
    `- Sessions run on: ${program}, because ${why}`,
    ...(limit ? [`- PROBLEM: ${limit}`] : []),
    `- Pty: ${(await outcomeOf(check, { ...process.env, ...env })) || 'starts'}`,
  ];
}

/** A session's flags and variables win over the folder's settings. */
function sessionLines({ name, view, traits, record: { overrides } }: Session): string[] {
  const own = settingsInEffect(overrides).filter(({ key }) => key in overrides);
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
    `## Settings in effect${folder ? ` for ${folder}` : ''}`,
    '',
    ...(bad.length > 0 ? bad : ['No bad values.']),
    ...unconfirmed.map((key) => `- The workspace's ${key} counts only once you confirm it.`),
    '',
    ...settingsInEffect(raw).map((setting) => `    ${settingLine(setting)}`),
  ];
}

/** What a program prints, or why it failed. */
async function outcomeOf(command: string[], env: Environment): Promise<string> {
  const output = await outputOf(command, env);
  return output.ok ? output.value : `PROBLEM: ${output.problem}`;
}
