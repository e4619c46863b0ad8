// A queue that is being edited: the document, and beside it the tasks as they were shown. It outlives whoever opened it.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import type { Command } from '../core/recovery/events';
import type { Recovery } from '../core/recovery/state';
import { fail, succeed, type Result } from '../core/result';
import { editOf, queueDocument } from '../core/tasks/queueDocument';
import { isQueued, NewPrompt, promptOf, queueOf } from '../core/tasks/task';
import { isWithin, readJson, replaceFile } from '../platform/files';
import { statePath, writablePath } from '../platform/stateFolder';
import { readTaskFile } from './readTaskFile';
import { SessionId, type SessionRecord } from './record';
import { storedRecord } from './store';

const Shown = z.object({ sessionId: SessionId, seen: z.array(NewPrompt) });
export type QueueDraft = z.infer<typeof Shown> & { file: string };

const shownPath = (file: string): string => path.join(path.dirname(file), 'shown.json');

export function writeDraft({ id, recovery }: SessionRecord): QueueDraft {
  const file = path.join(fs.mkdtempSync(writablePath('edits', `${id}-`)), 'queue.md');
  const shown = { sessionId: id, seen: queueOf(recovery).map(promptOf) };
  replaceFile(shownPath(file), JSON.stringify(shown), { fsync: false });
  replaceFile(file, queueDocument(shown.seen), { fsync: false });
  return { ...shown, file };
}

/** Undefined for any other file, and for a draft that has been applied. */
export function draftAt(file: string): QueueDraft | undefined {
  const shown = isWithin(statePath('edits'), file) ? readJson(shownPath(file), Shown) : undefined;
  return shown && { ...shown, file };
}

export function removeDraft({ file }: QueueDraft): void {
  fs.rmSync(path.dirname(file), { recursive: true, force: true });
}

export interface Applied {
  isChanged: boolean;
  /** Names the changes that came too late. The document is then kept. */
  tooLate?: string;
}

/** Has the session take over what the document says. A problem is a clause, and leaves the draft as it is. */
export async function applyDraft(
  draft: QueueDraft,
  send: (command: Command) => Promise<Result<unknown>>,
): Promise<Result<Applied>> {
  const document = await readTaskFile(draft.file);
  const edit = document.ok ? editOf(document.value, draft.seen, randomUUID) : document;
  if (!edit.ok) return edit;
  const { command, touched } = edit.value;
  if (!command) return succeed({ isChanged: false });

  const before = waitingIn(storedRecord(draft.sessionId)?.recovery);
  const isLate = (id: string): boolean => draft.seen.some((task) => task.id === id) && !before.includes(id);
  // With its id alone, a task that is on its way stays as it is, and one that has gone stays gone.
  const prompts = command.prompts.map((prompt) => (isLate(prompt.id) ? { id: prompt.id } : prompt));
  const done = await send({ ...command, prompts });
  if (!done.ok) return fail(done.problem);

  const after = storedRecord(draft.sessionId)?.recovery;
  const late = touched.filter(({ id, text }) => {
    const wanted = command.prompts.find((prompt) => prompt.id === id);
    const task = after?.tasks.find((each) => each.id === id);
    if (!wanted) return task !== undefined && !isQueued(task);
    return isLate(id) || (wanted.text !== undefined && task?.text === text);
  });
  if (late.length === 0) return succeed({ isChanged: true });
  fs.rmSync(shownPath(draft.file), { force: true });
  const titles = late.map(({ title }) => `"${title}"`).join(' and ');
  return succeed({
    isChanged: true,
    tooLate: `${titles} had left the queue meanwhile, so your change to that was not made`,
  });
}

/** The ids of the queued tasks, but for one that is being handed to Claude. */
function waitingIn(recovery: Recovery | undefined): string[] {
  if (!recovery) return [];
  const { phase } = recovery;
  const leaving = phase.name === 'sending' && phase.job.type === 'prompt' ? phase.job.taskId : undefined;
  return queueOf(recovery).flatMap(({ id }) => (id === leaving ? [] : [id]));
}
