import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { asksForPermissions } from '../../claude/args';
import { mentionsFile } from '../../claude/typedPrompt';
import type { NewPrompt } from '../../core/tasks/task';
import { counted } from '../../core/text';
import { usualCheck, wordOnCheck } from '../../sessions/night';
import { isFirstTime } from '../basics';
import { refusalWords, withoutMarkup } from '../sessions/labels';
import type { Session } from '../sessions/session';
import { steer } from '../sessions/sessionCommands';
import type { Workbench } from '../sessions/sessions';
import { run, tell, type Buttons } from '../ui';
import { holdOnTasks } from './queueWording';

const TOLD_OF_PERMISSIONS = 'toldOfPermissions';

export interface Order {
  prompts: Pick<NewPrompt, 'text' | 'title'>[];
  fresh?: boolean;
  at?: number;
  /** Null for none, whatever the settings say. */
  check?: string | null;
}

export function copyButton(texts: readonly string[]): Buttons {
  return {
    [texts.length === 1 ? 'Copy Prompt' : 'Copy Prompts']: () => vscode.env.clipboard.writeText(texts.join('\n\n')),
  };
}

/** Queues all of the prompts or none, and tells the user what they should know before they leave. */
export async function enqueue(
  { context, settings }: Workbench,
  session: Session,
  { prompts: given, fresh, at, check: chosen }: Order,
): Promise<void> {
  const texts = given.map(({ text }) => text);
  const { cwd, night } = session.reread();
  if (chosen === undefined && !(await settings.confirmCheck(cwd)))
    return tell('info', `${session.name}: nothing was queued.`, copyButton(texts));
  const check = chosen === undefined ? usualCheck(session.record, settings.policy(cwd)) : (chosen ?? undefined);
  const onCheck = wordOnCheck(check, cwd);
  const prompts = given.map(({ text, title }) => ({
    id: randomUUID(),
    text,
    title,
    fresh: fresh || night !== null,
    check,
  }));
  const queued = await session.command({ type: 'enqueue', prompts, at });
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
