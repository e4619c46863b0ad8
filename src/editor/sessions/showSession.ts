import fs from 'node:fs';
import * as vscode from 'vscode';
import { configDirOf } from '../../claude/environment';
import { holdersOf } from '../../claude/files/holders';
import type { Conversation } from '../../core/observation';
import { wordsOfDoubt } from '../../core/placement';
import { processTree } from '../../platform/processes/processes';
import { resultPath } from '../../platform/stateFolder';
import { waitFor } from '../../platform/timers';
import type { SessionRecord } from '../../sessions/record';
import { pickFolderPath, run, tell } from '../ui';
import { whereItRuns } from './labels';
import type { Session } from './session';
import type { Workbench } from './sessions';
import { lastConversationIn, reopenConversation } from './startCommands';

const CHAT_PANEL = 'anthropic.claude-code';

/** Leads to where the user can read the session: its terminal, its result, or the place where they started it. */
export async function showSession(workbench: Workbench, session: Session): Promise<void> {
  const { id, life, failure, conversation } = session.reread();
  if (!session.traits.ownsClaude) return showOutside(session);
  if (fs.existsSync(resultPath(id))) {
    await vscode.window.showTextDocument(vscode.Uri.file(resultPath(id)));
    return;
  }
  if (life !== 'finished') return session.show();
  const open = conversation && { 'Open Conversation': () => showConversation(workbench, conversation, session.record) };
  tell('warning', `${session.name} has no result. ${failure ?? ''}`, { ...open });
}

/** Shows a conversation of the session `from`, in whichever session has it, or else in a new one. */
async function showConversation(workbench: Workbench, conversation: Conversation, from?: SessionRecord): Promise<void> {
  const holder = workbench.sessions.withConversation(conversation.id);
  if (holder?.traits.hasResult) return tell('info', `${holder.name} is still at work on that conversation.`);
  if (holder) return showSession(workbench, holder);
  if (from?.outside?.place === 'panel' && (await showInPanel(conversation))) return;
  // The `claude` of a session that has just been ended takes a moment to exit.
  await waitFor(() => !workbench.sessions.known.some(({ ending }) => ending), Infinity);
  const configDir = from?.launch.account.configDir ?? configDirOf(await workbench.hosts.environment(conversation.cwd));
  const [other] = await holdersOf(configDir, conversation.id);
  if (!other) return reopenConversation(workbench, conversation, from);
  const terminal = await terminalThatRuns(other.pid);
  if (terminal) return terminal.show();
  const text = `That conversation is open in another Claude (process ${other.pid}), such as the chat panel. Go on there, or close it first.`;
  tell('info', text);
}

export async function continueLastConversation(workbench: Workbench): Promise<void> {
  const cwd = await pickFolderPath();
  if (cwd === undefined) return;
  const last = await lastConversationIn(workbench, cwd);
  if (last) await showConversation(workbench, last);
  else tell('info', `Claude has no conversation in ${cwd} yet.`, { 'New Session': run('claudeAuto.newSession') });
}

async function showOutside(session: Session): Promise<void> {
  const { record, link, name } = session;
  const conversation = link?.state.conversation ?? record.conversation;
  const place = link?.state.place ?? record.outside?.place ?? 'terminal';
  if (conversation && place === 'panel' && (await showInPanel(conversation))) return;
  const pid = (session.isLive ? record.outside?.pid : link?.pid) ?? undefined;
  if (pid !== undefined) {
    const terminal = await terminalThatRuns(pid);
    return terminal ? terminal.show() : tell('info', `${name} ${whereItRuns(place, pid, record.cwd)}`);
  }
  const bar = record.launch.doubt && wordsOfDoubt(record.launch.doubt);
  if (bar)
    return tell('info', `${name} has been closed, and ${bar}. Open it with "claude --resume ${conversation?.id}".`);
  session.showTerminal();
  await session.show();
}

/** False where Claude Code's own extension is not installed. */
async function showInPanel({ id }: Conversation): Promise<boolean> {
  if (!vscode.extensions.getExtension(CHAT_PANEL)) return false;
  const query = new URLSearchParams({ session: id }).toString();
  return vscode.env.openExternal(
    vscode.Uri.from({ scheme: vscode.env.uriScheme, authority: CHAT_PANEL, path: '/open', query }),
  );
}

async function terminalThatRuns(pid: number): Promise<vscode.Terminal | undefined> {
  const native = vscode.window.terminals.filter(({ creationOptions }) => !('pty' in creationOptions));
  const runsIt = await Promise.all(
    native.map(async ({ processId }) => {
      const shell = await processId;
      return shell !== undefined && (await processTree(shell)).some((row) => row.pid === pid);
    }),
  );
  return native[runsIt.indexOf(true)];
}
