import * as vscode from 'vscode';
import { Command } from '../../core/recovery/events';
import { NewPrompt, promptOf, queueOf } from '../../core/tasks/task';
import { counted } from '../../core/text';
import { askTime } from '../sessions/askTime';
import { withoutMarkup } from '../sessions/labels';
import type { Session } from '../sessions/session';
import { steer } from '../sessions/sessionCommands';
import type { Sessions } from '../sessions/sessions';
import { newSession } from '../sessions/startCommands';
import { tell } from '../ui';
import type { PromptNode } from '../view/treeItems';
import type { Workbench } from '../workbench';
import { copyButton, enqueue } from './enqueue';
import { askPrompt, complaintAboutPrompt, selectedText } from './promptInput';
import { startPromise } from './queueWording';
import { IN_NEW_SESSION, recipientOf } from './recipient';

export async function queuePrompt(workbench: Workbench, calledFrom: unknown): Promise<void> {
  const { words, open } = recipientOf(workbench, calledFrom);
  const asked = await askPrompt(`Queue Prompt${words}`, IN_NEW_SESSION);
  const session = asked && (await (asked.viaButton ? newSession(workbench) : open()));
  if (asked && session) await enqueue(workbench, session, { texts: [asked.text] });
}

export async function queueSelection(workbench: Workbench): Promise<void> {
  const text = selectedText();
  const complaint = text ? complaintAboutPrompt(text) : 'Select the text of the prompt first.';
  if (complaint) return tell('error', complaint);
  const session = await recipientOf(workbench, undefined).open();
  if (session) await enqueue(workbench, session, { texts: [text] });
}

export async function startQueueAt(session: Session): Promise<void> {
  const at = await askTime(`Start Queue At… (${session.name})`, (when, time) => startPromise(session.view, when, time));
  if (at !== undefined) await steer(session, { type: 'startQueueAt', at });
}

export async function clearQueue(session: Session): Promise<void> {
  const { recovery } = session.reread();
  const { queueStart } = recovery;
  const queue = queueOf(recovery).map(promptOf);
  const wasLive = session.isLive;
  if (!(await steer(session, { type: 'clearQueue' }))) return;
  tell('info', `${session.name}: ${counted(queue.length, 'prompt')} removed from the queue.`, {
    Undo: () => restoreQueue(session, queue, queueStart, wasLive),
    ...copyButton(queue.map(({ text }) => text)),
  });
}

async function restoreQueue(
  session: Session,
  cleared: NewPrompt[],
  start: number | null,
  wasLive: boolean,
): Promise<void> {
  // One may have been on its way to Claude as the queue was cleared.
  const { tasks } = session.reread().recovery;
  const prompts = cleared.filter(({ id }) => !tasks.some((task) => task.id === id));
  if (prompts.length === 0) return tell('info', `${session.name}: that prompt had already gone to Claude.`);
  // A session that was not running must not start because its queue is back.
  const restores = wasLive ? 'as-it-was' : 'cancelled';
  const command = { type: 'enqueue', prompts, at: start ?? undefined, restores } as const;
  await steer(session, command, copyButton(prompts.map(({ text }) => text)));
}

/** Stands for a line break in an input box, which has one line. */
const LINE_BREAK = '⏎';

/** The prompt whose row was clicked. VS Code forgets a row while it redraws it, and then the user is asked. */
export async function choosePrompt(
  sessions: Sessions,
  calledFrom: unknown,
  verb: string,
): Promise<PromptNode | undefined> {
  if (calledFrom) return calledFrom as PromptNode;
  const items = sessions.all
    .filter(({ traits }) => traits.takesTasks)
    .flatMap((session) =>
      queueOf(session.view).map((prompt, index) => ({
        label: withoutMarkup(`${index + 1}. ${prompt.title}`),
        description: withoutMarkup(session.name),
        node: { type: 'prompt' as const, session, prompt },
      })),
    );
  if (items.length === 0) {
    tell('info', 'Nothing is queued.');
    return undefined;
  }
  return (await vscode.window.showQuickPick(items, { placeHolder: `Which prompt do you want to ${verb}?` }))?.node;
}

export async function editPrompt({ session, prompt: { id } }: PromptNode): Promise<void> {
  const whole = queueOf(session.reread().recovery).find((prompt) => prompt.id === id)?.text;
  if (whole === undefined) return tell('info', `${session.name}: that prompt is no longer in the queue.`);
  const edited = await vscode.window.showInputBox({
    title: 'Edit Queued Prompt',
    value: whole.replaceAll('\n', LINE_BREAK),
    prompt: whole.includes('\n') ? `${LINE_BREAK} is a line break` : undefined,
    validateInput: complaintAboutPrompt,
    ignoreFocusOut: true,
  });
  if (edited === undefined) return;
  const text = edited.replaceAll(LINE_BREAK, '\n');
  await steer(
    session,
    editOf(session, (ids) => ids.map((each) => (each === id ? { id, text } : { id: each }))),
    { 'Copy Edited Prompt': () => vscode.env.clipboard.writeText(text) },
  );
}

export function movePrompt({ session, prompt }: PromptNode, by: number): Promise<boolean> {
  const moved = (ids: string[]): string[] =>
    ids.filter((id) => id !== prompt.id).toSpliced(Math.max(0, ids.indexOf(prompt.id) + by), 0, prompt.id);
  return steer(
    session,
    editOf(session, (ids) => moved(ids).map((id) => ({ id }))),
  );
}

export const removePrompt = ({ session, prompt }: PromptNode): Promise<boolean> =>
  steer(session, { type: 'editQueue', seen: [prompt.id], prompts: [] });

function editOf({ view }: Session, edit: (ids: string[]) => { id: string; text?: string }[]): Command {
  const seen = queueOf(view).map(({ id }) => id);
  return { type: 'editQueue', seen, prompts: edit(seen) };
}
