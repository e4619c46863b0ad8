import fs from 'node:fs';
import * as vscode from 'vscode';
import { STEERING } from '../../core/recovery/commands';
import type { Command } from '../../core/recovery/events';
import { resultPath } from '../../platform/stateFolder';
import { lossesAtEnd } from '../../sessions/ending';
import { isOfThisMachine } from '../../sessions/record';
import { askTime } from '../questions';
import { tell, type Buttons } from '../ui';
import { CAN } from './abilities';
import { itemOf } from './chooseSession';
import { refusalWords } from './labels';
import type { Session } from './session';

/** Gives a session a command. If it refuses, the user is told why, and this is false. */
export async function steer(session: Session, command: Command, buttons?: Buttons): Promise<boolean> {
  const done = await session.command(command);
  if (!done.ok) tell('warning', refusalWords(session.name, 'nothing was changed', done.problem), buttons);
  return done.ok;
}

export async function resumeAt(session: Session): Promise<void> {
  const at = await askTime(`Resume At… (${session.name})`, (when, time) => {
    const early = time < (session.view.resetAt ?? 0) ? ', which is before the limit resets' : '';
    return `Resumes ${when}${early}.${session.view.paused ? ' The pause does not hold this one resume.' : ''}`;
  });
  if (at !== undefined) await steer(session, { type: 'resumeAt', at });
}

/** Where some sessions are paused and some are not, each row says which way it goes. */
export async function pickToPauseOrUnpause(sessions: readonly Session[]): Promise<void> {
  const rows = (ability: 'pause' | 'unpause', verb: string) =>
    sessions
      .filter(CAN[ability])
      .map(itemOf)
      .map((item) => ({ ...item, label: `${verb} ${item.label}`, command: STEERING[ability] }));
  const picked = await vscode.window.showQuickPick([...rows('pause', 'Pause'), ...rows('unpause', 'Unpause')], {
    placeHolder: 'Which session?',
  });
  if (picked) await steer(picked.session, picked.command);
}

/** Asks first where work would be lost. */
export async function endSession(session: Session): Promise<void> {
  const { view, traits, name } = session;
  const losses = lossesAtEnd(view, fs.existsSync(resultPath(view.id)));
  const kept = traits.ownsClaude ? 'The conversation itself is kept.' : 'Claude keeps running where you started it.';
  if (losses.length > 0 && traits.lasting) {
    const detail = `${losses.join('\n')}\n\n${kept}`;
    if (!(await vscode.window.showWarningMessage(`End ${name}?`, { modal: true, detail }, 'End Session'))) return;
  }
  const ended = await session.end();
  if (ended && view.state === 'unreachable' && !isOfThisMachine(ended))
    tell(
      'warning',
      `${name} is removed here. If it is still running on ${ended.machine}, it goes on until you end it there.`,
    );
  else if (ended?.night && fs.existsSync(ended.night.worktree))
    tell(
      'info',
      `${name} has ended. Its worktree stays, as it holds files that are in no commit: ${ended.night.worktree}`,
    );
  else if (ended && !traits.ownsClaude && session.link) tell('info', `${name}: nothing is pending any more. ${kept}`);
}

export async function copyDraft(session: Session): Promise<void> {
  const { draft } = session.reread();
  if (draft === null) return tell('info', `${session.name} has no unsent prompt.`);
  await vscode.env.clipboard.writeText(draft);
  vscode.window.setStatusBarMessage('Your unsent prompt is on the clipboard', 3000);
}

export async function saveScreen(session: Session): Promise<void> {
  const cast = await session.saveScreen();
  if (cast === undefined) return tell('warning', `${session.name} has stopped, so its screen could not be saved.`);
  const defaultUri = vscode.Uri.joinPath(vscode.Uri.file(session.record.cwd), 'claude-screen.cast');
  const file = await vscode.window.showSaveDialog({ defaultUri, title: 'Save Screen' });
  if (!file) return;
  await vscode.workspace.fs.writeFile(file, Buffer.from(cast));
  tell(
    'info',
    `Saved. "claude-auto explain ${file.fsPath}" shows what Claude Auto makes of it. It holds what was on the screen, so read it before you share it.`,
  );
}
