import { randomUUID } from 'node:crypto';
import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { lastingArgs, onConversation } from '../../claude/args';
import { configDirOf } from '../../claude/environment';
import { latestConversation } from '../../claude/files/conversations';
import { newLaunch } from '../../claude/launch';
import type { Conversation } from '../../core/observation';
import { newTask } from '../../core/tasks/task';
import type { Environment } from '../../platform/environment';
import { realPath } from '../../platform/files';
import { undoNight } from '../../platform/git/night';
import { chooseRuntime } from '../../platform/runtime/hostRuntime';
import { installRuntime } from '../../platform/runtime/runtimeFolder';
import { waitFor } from '../../platform/timers';
import { beginNight, isPendingNight, warningsOnNight, type Warning } from '../../sessions/night';
import { newRecord, type SessionRecord } from '../../sessions/record';
import { folderPaths } from '../folders';
import { askPrompt } from '../questions';
import { enqueue } from '../queue/enqueue';
import { openSetting, pickFolderPath, run, tell, type Buttons } from '../ui';
import { withoutMarkup } from './labels';
import type { Session } from './session';
import type { Workbench } from './sessions';

/** The folder in which to start Claude, once the user has agreed to its arguments. */
async function chooseFolder({ settings }: Workbench, given?: string): Promise<string | undefined> {
  const cwd = given ?? (await pickFolderPath());
  return cwd !== undefined && (await settings.confirm(cwd)) ? cwd : undefined;
}

function addSession({ sessions, settings }: Workbench, cwd: string, particulars: Partial<SessionRecord> = {}): Session {
  const launch = newLaunch(cwd, settings.policy(cwd).claudeArgs);
  const usual = { name: sessions.nameFor(cwd), mode: 'interactive', origin: 'editor', cwd, launch } as const;
  return sessions.add({ record: newRecord({ ...usual, ...particulars }) });
}

/** Starts a session and returns it at once, with the options for its terminal, so that the two come up together. */
function startIn(
  workbench: Workbench,
  cwd: string,
  particulars?: Partial<SessionRecord>,
): [Session, vscode.ExtensionTerminalOptions] {
  const session = addSession(workbench, cwd, particulars);
  const { options } = session.addTerminal();
  void session.open({ how: 'start', firstArgs: workbench.settings.policy(cwd).claudeArgs });
  return [session, options];
}

/** `folder` is chosen by the user if it is not given. */
export async function newSession(
  workbench: Workbench,
  folder?: string,
  permissionMode: string | null = null,
): Promise<Session | undefined> {
  const cwd = await chooseFolder(workbench, folder);
  if (cwd === undefined) return undefined;
  const launch = newLaunch(cwd, workbench.settings.policy(cwd).claudeArgs, { permissionMode });
  const [session, options] = startIn(workbench, cwd, { launch });
  vscode.window.createTerminal(options).show();
  return session;
}

/** The folder's night while it has work pending, and else a new one. The user is told what would cost it. */
export async function sessionForNight(
  workbench: Workbench,
  folder: string | undefined,
  permissionMode: string | null,
): Promise<Session | undefined> {
  const { sessions, settings, hosts } = workbench;
  const refuse = (problem: string): undefined => {
    tell('error', `Nothing was queued. ${problem}`);
  };
  const cwd = await chooseFolder(workbench, folder);
  if (cwd === undefined) return undefined;
  const pending = sessions.all.findLast(
    (each) => realPath(each.record.cwd) === realPath(cwd) && isPendingNight(each.reread()),
  );
  if (pending && (permissionMode === null || permissionMode === pending.record.launch.permissionMode)) return pending;
  if (pending)
    return refuse(`${pending.name} is under way in another permission mode. Untick the mode, or end that night.`);
  const env = await hosts.environment(cwd);
  const launch = newLaunch(cwd, settings.policy(cwd).claudeArgs, { permissionMode });
  const progress = { location: vscode.ProgressLocation.Window, title: "Making the night's worktree" };
  const begun = await vscode.window.withProgress(progress, () => beginNight(launch, env));
  if (!begun.ok) return refuse(begun.problem);
  const { particulars, unseen } = begun.value;
  const session = addSession(workbench, cwd, { ...particulars, name: sessions.nameFor(cwd, ' (night)') });
  session.showTerminal();
  await session.open({ how: 'start', firstArgs: settings.policy(cwd).claudeArgs });
  if (session.isLive) void warnOfNight(session, unseen, env);
  else await undoNight(particulars.night);
  return session.isLive ? session : undefined;
}

/** Claude shows its permission mode with the first prompt, which may be hours away. */
const MODE_PATIENCE_MS = 10_000;

async function warnOfNight(session: Session, unseen: readonly string[], env: Environment): Promise<void> {
  const modeOf = (): string | null => session.view.permissionMode ?? session.record.launch.permissionMode;
  await waitFor(modeOf, MODE_PATIENCE_MS);
  const buttons: Partial<Record<Warning['type'], Buttons>> = {
    sleep: openSetting('keepAwake'),
    mode: { 'End Session': run('claudeAuto.endSession', session) },
  };
  for (const { type, text } of await warningsOnNight(session.reread(), { unseen, shownMode: modeOf(), env }))
    tell('warning', `${session.name}: ${text}`, buttons[type]);
}

/** Starts a session on a conversation that none has open, with the account of the session `from` that it ran in. */
export async function reopenConversation(
  workbench: Workbench,
  conversation: Conversation,
  from?: SessionRecord,
): Promise<void> {
  const cwd = await chooseFolder(workbench, conversation.cwd);
  if (cwd === undefined) return;
  // Only a session from a shell is looked for below the window's folder.
  const origin = folderPaths().some((folder) => realPath(folder) === realPath(cwd)) ? 'editor' : 'shell';
  const { claudeArgs } = workbench.settings.policy(cwd);
  const launch = newLaunch(cwd, claudeArgs, from && { account: from.launch.account });
  const session = addSession(workbench, cwd, { conversation, launch, origin });
  session.showTerminal();
  const firstArgs = onConversation(claudeArgs, conversation.id);
  await session.open({ how: 'start', firstArgs, sameAccount: from !== undefined });
}

export async function provideTerminalProfile(workbench: Workbench): Promise<vscode.TerminalProfile | undefined> {
  const cwd = await chooseFolder(workbench);
  if (cwd === undefined) return undefined;
  const [session, options] = startIn(workbench, cwd);
  // VS Code can focus its last terminal before it has made this one.
  const opening = vscode.window.onDidOpenTerminal((terminal) => {
    if (!session.terminal?.is(terminal)) return;
    opening.dispose();
    terminal.show();
  });
  return new vscode.TerminalProfile(options);
}

export async function lastConversationIn({ hosts }: Workbench, cwd: string): Promise<Conversation | undefined> {
  return latestConversation(configDirOf(await hosts.environment(cwd)), cwd);
}

export async function runPromptInBackground(workbench: Workbench): Promise<void> {
  const asked = await askPrompt('Run Prompt in Background');
  const cwd = asked && (await chooseFolder(workbench));
  if (!asked || !cwd) return;
  const last = await lastConversationIn(workbench, cwd);
  const holder = last && workbench.sessions.withConversation(last.id);
  const description = holder?.isOpen
    ? `queue it in ${withoutMarkup(holder.name)}, which has it open`
    : 'go on with the latest in this folder';
  const choices = [
    { label: 'New Conversation', conversation: null },
    { label: 'Last Conversation', description, conversation: last ?? null },
  ];
  const choice = last
    ? await vscode.window.showQuickPick(choices, { placeHolder: 'Where should the prompt go?' })
    : choices[0];
  if (!choice) return;
  if (choice.conversation && holder?.isOpen) return enqueue(workbench, holder, { prompts: [{ text: asked.text }] });
  const prompt = { id: randomUUID(), text: asked.text };
  const args = ['-p', ...lastingArgs(workbench.settings.policy(cwd).claudeArgs)];
  const name = workbench.sessions.nameFor(cwd, ' (background)');
  const launch = newLaunch(cwd, args);
  const session = addSession(workbench, cwd, { mode: 'print', name, launch, conversation: choice.conversation });
  session.record = { ...session.record, recovery: { ...session.record.recovery, tasks: [newTask(prompt, 1)] } };
  await session.open({ how: 'start', firstArgs: args });
}

export async function tryADemo(workbench: Workbench): Promise<void> {
  const { program } = await chooseRuntime(workbench.hosts.dist);
  const args = [path.join(installRuntime(workbench.hosts.dist), 'demo.js')];
  const cwd = folderPaths()[0] ?? os.homedir();
  // The user's own settings could stretch the demo, stop it from resuming, or post its made-up limit.
  const overrides = {
    jitterMin: '1s',
    jitterMax: '2s',
    continueText: 'continue',
    maxResumes: null,
    stopAt: '',
    readyBy: '',
    weeklyReserve: 0,
    customPatterns: [],
    notifications: 'all',
    keepAwake: false,
    webhookUrl: '',
  };
  const session = addSession(workbench, cwd, {
    mode: 'demo',
    name: 'Demo',
    launch: newLaunch(cwd, args, { program }),
    overrides,
  });
  session.showTerminal();
  void session.open({ how: 'start', firstArgs: args });
}
