import * as vscode from 'vscode';
import { restoring } from '../../core/recovery/commands';
import { promptOf, queueOf, type Task } from '../../core/tasks/task';
import { counted } from '../../core/text';
import { askPrompt, askTime, complaintAboutPrompt, selectedText } from '../questions';
import { withoutMarkup } from '../sessions/labels';
import type { Session } from '../sessions/session';
import { steer } from '../sessions/sessionCommands';
import type { Sessions, Workbench } from '../sessions/sessions';
import { newSession } from '../sessions/startCommands';
import { tell } from '../ui';
import type { PromptNode } from '../view/treeItems';
import { copyButton, enqueue } from './enqueue';
import { startPromise } from './queueWording';
import { IN_NEW_SESSION, recipientOf } from './recipient';

export async function queuePrompt(workbench: Workbench, calledFrom: unknown): Promise<void> {
  const { words, open } = recipientOf(workbench, calledFrom);
  const asked = await askPrompt(`Queue Prompt${words}`, IN_NEW_SESSION);
  const session = asked && (await (asked.viaButton ? newSession(workbench) : open()));
  if (asked && session) await enqueue(workbench, session, { prompts: [{ text: asked.text }] });
}

export async function queueSelection(workbench: Workbench): Promise<void> {
  const text = selectedText();
  const complaint = text ? complaintAboutPrompt(text) : 'Select the text of the prompt first.';
  if (complaint) return tell('error', complaint);
  const session = await recipientOf(workbench, undefined).open();
  if (session) await enqueue(workbench, session, { prompts: [{ text }] });
}

export async function startQueueAt(session: Session): Promise<void> {
  const at = await askTime(`Start Queue At… (${session.name})`, (when, time) => startPromise(session.view, when, time));
  if (at !== undefined) await steer(session, { type: 'startQueueAt', at });
}

export async function clearQueue(session: Session): Promise<void> {
  const texts = queueOf(session.reread().recovery).map(textToSend);
  const restore = queueRestorer(session);
  if (!(await steer(session, { type: 'clearQueue' }))) return;
  tell('info', `${session.name}: ${counted(texts.length, 'prompt')} removed from the queue.`, {
    Undo: restore,
    ...copyButton(texts),
  });
}

/** Gives what puts the queue back as it is now, once it has been emptied. */
function queueRestorer(session: Session): () => Promise<void> {
  const { recovery } = session.reread();
  // A queue that was held, or whose session was not running, must not start because it is back.
  const restores = session.isLive && !session.view.queueHeld ? 'as-it-was' : 'cancelled';
  const at = session.view.queueHeld ? undefined : (recovery.queueStart ?? undefined);
  return () => putBackTasks(session, queueOf(recovery), { at, restores });
}

async function putBackTasks(session: Session, tasks: Task[], how: Parameters<typeof restoring>[2]): Promise<void> {
  const commands = restoring(tasks, session.reread().recovery, how);
  if (commands.length === 0) return tell('info', `${session.name}: that prompt had already gone to Claude.`);
  for (const command of commands) if (!(await steer(session, command, copyButton(tasks.map(textToSend))))) return;
}

const textToSend = ({ retry, text }: Task): string => retry?.text ?? text;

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

export function movePrompt({ session, prompt }: PromptNode, by: number): Promise<boolean> {
  const seen = queuedIds(session);
  const moved = seen
    .filter((id) => id !== prompt.id)
    .toSpliced(Math.max(0, seen.indexOf(prompt.id) + by), 0, prompt.id);
  return steer(session, { type: 'editQueue', seen, prompts: moved.map((id) => ({ id })) });
}

export async function removePrompt({ session, prompt: { id } }: PromptNode): Promise<void> {
  const queue = queueOf(session.reread().recovery);
  const place = queue.findIndex((each) => each.id === id);
  const removed = queue[place];
  if (!removed) return tell('info', `${session.name}: that prompt is no longer in the queue.`);
  const restore = queue.length === 1 ? queueRestorer(session) : undefined;
  if (!(await steer(session, { type: 'editQueue', seen: [id], prompts: [] }))) return;
  const putBack = (): Promise<unknown> => {
    const seen = queuedIds(session);
    if (restore && seen.length === 0) return restore();
    if (removed.retry) return putBackTasks(session, [removed], { restores: 'as-it-was' });
    const next = seen.findIndex((each) => !queue.slice(0, place).some((earlier) => earlier.id === each));
    const others = seen.map((each): { id: string } => ({ id: each }));
    const prompts = others.toSpliced(next < 0 ? seen.length : next, 0, promptOf(removed));
    return steer(session, { type: 'editQueue', seen, prompts }, copyButton([removed.text]));
  };
  tell('info', `${session.name}: "${removed.title}" is removed from the queue.`, {
    Undo: putBack,
    ...copyButton([textToSend(removed)]),
  });
}

const queuedIds = ({ view }: Session): string[] => queueOf(view).map(({ id }) => id);
