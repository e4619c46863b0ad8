import * as vscode from 'vscode';
import { asksForPermissions } from '../../claude/args';
import { mentionsFile } from '../../claude/typedPrompt';
import { counted } from '../../core/text';
import { enqueueOf, wordOnCheck, type QueueOrder } from '../../sessions/queueOrder';
import { isFirstTime } from '../basics';
import { refusalWords, withoutMarkup } from '../sessions/labels';
import type { Session } from '../sessions/session';
import { steer } from '../sessions/sessionCommands';
import type { Workbench } from '../sessions/sessions';
import { run, tell, type Buttons } from '../ui';
import { holdOnTasks } from './queueWording';

const TOLD_OF_PERMISSIONS = 'toldOfPermissions';

export function copyButton(texts: readonly string[]): Buttons {
  return {
    [texts.length === 1 ? 'Copy Prompt' : 'Copy Prompts']: () => vscode.env.clipboard.writeText(texts.join('\n\n')),
  };
}

/** Queues all of the prompts or none, and tells the user what they should know before they leave. */
export async function enqueue({ context, settings }: Workbench, session: Session, order: QueueOrder): Promise<void> {
  const texts = order.prompts.map(({ text }) => text);
  const { cwd, night } = session.reread();
  if (order.check === undefined && !(await settings.confirmCheck(cwd)))
    return tell('info', `${session.name}: nothing was queued.`, copyButton(texts));
  const command = enqueueOf(order, session.record, settings.policy(cwd));
  const onCheck = wordOnCheck(command, cwd);
  const queued = await session.command(command);
  const { name, view, record, traits } = session;
  if (!queued.ok) return tell('error', refusalWords(name, 'nothing was queued', queued.problem), copyButton(texts));
  vscode.window.setStatusBarMessage(`${counted(texts.length, 'prompt')} queued for ${withoutMarkup(name)}`, 3000);

  if (onCheck) tell('info', onCheck);
  if (view.paused)
    tell('info', `${name}: auto-resume is paused, so nothing goes out until you unpause it.`, {
      Unpause: () => steer(session, { type: 'pause', paused: false }),
    });
  const hold = holdOnTasks(view);
  if (hold) tell('warning', `${name}: ${hold}`, { 'Resume Now': run('claudeAuto.resumeNow', session) });
  if (!traits.ownsClaude && texts.some((text) => mentionsFile(text, record.cwd))) {
    const text = 'an @file goes to this session as plain text, and the file is not attached. Claude can still read it.';
    tell('info', `${name}: ${text}`);
  }
  if (
    !night &&
    asksForPermissions(view.permissionMode ?? record.launch.permissionMode, record.launch.args) !== 'no' &&
    isFirstTime(context, TOLD_OF_PERMISSIONS)
  ) {
    const manual = vscode.Uri.joinPath(context.extensionUri, 'docs', 'permissions.md');
    tell(
      'info',
      `${name}: if Claude asks for a permission, the queue stops until you answer. Claude Auto never answers for you, so choose a permission mode before you leave.`,
      { 'About Permission Modes': run('markdown.showPreview', manual) },
    );
  }
}
