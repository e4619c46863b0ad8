import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { queueOf } from '../../core/tasks/task';
import { counted, withStop } from '../../core/text';
import { SECOND } from '../../core/time/durations';
import type { Environment } from '../../platform/environment';
import { quoteForShell } from '../../platform/processes/shell';
import type { Listed } from '../../sessions/atRest';
import { MODES } from '../../sessions/modes';
import { applyDraft, removeDraft, writeDraft } from '../../sessions/queueDraft';
import { latestRecord } from '../../sessions/store';
import { canAsk } from '../ask';
import { managerOf, type Invocation } from '../invocation';
import { print, refuse } from '../output';
import { labelOf } from './choose';
import { send } from './steer';

/** As for git, the variable is a command line, such as "code --wait". */
export function editorCommand(file: string, env: Environment, platform: string = process.platform): string {
  const editor = env.VISUAL || env.EDITOR || (platform === 'win32' ? 'notepad' : 'vi');
  return `${editor} ${platform === 'win32' ? `"${file}"` : quoteForShell(file)}`;
}

/** Whether the editor ended well. */
async function runEditor(file: string, env: Environment): Promise<boolean> {
  // Ctrl+C is the editor's.
  const ignore = (): void => {};
  process.on('SIGINT', ignore);
  const child = spawn(editorCommand(file, env), { env, shell: true, stdio: 'inherit' });
  const [code]: unknown[] = await once(child, 'close').catch(() => []);
  process.off('SIGINT', ignore);
  return code === 0;
}

export async function editQueueCommand(session: Listed, invocation: Invocation): Promise<number> {
  const { env } = invocation;
  const label = labelOf(session.record);
  const unchanged = (why: string): number => refuse(`The queue of ${label} was not changed: ${why}`);
  if (!MODES[session.record.mode].takesTasks) return unchanged('a background run or a demo has no queue.');
  if (!env.VISUAL && !env.EDITOR && !canAsk())
    return unchanged('there is no terminal, and neither VISUAL nor EDITOR is set.');

  const draft = writeDraft(session.record);
  const kept = `Your text is in ${draft.file}`;
  const openedAt = performance.now();
  if (!(await runEditor(draft.file, env))) return unchanged(`the editor ended with an error. ${kept}`);
  const wasQuick = performance.now() - openedAt < 2 * SECOND;
  let queued = 0;
  const applied = await applyDraft(draft, async (command) => {
    // Hours may have passed.
    const done = await managerOf(invocation).command({ ...session, record: latestRecord(session.record) }, command);
    if (done.ok) queued = queueOf(done.value).length;
    return done;
  });
  if (!applied.ok) return unchanged(`${withStop(applied.problem)} ${kept}`);
  const { isChanged, tooLate } = applied.value;
  print(`The queue of ${label} ${isChanged ? `now has ${counted(queued, 'prompt')}` : 'is unchanged'}.`);
  if (tooLate) return refuse(`${tooLate}. ${kept}`);
  if (!isChanged && wasQuick)
    print('If your editor is still open, it needs a flag to wait, as in VISUAL="code --wait".');
  else removeDraft(draft);
  return 0;
}

export async function clearQueueCommand(session: Listed, invocation: Invocation): Promise<number> {
  const label = labelOf(session.record);
  const draft = writeDraft(session.record);
  const done = await send(session, { type: 'clearQueue' }, invocation);
  if (!done.ok) {
    removeDraft(draft);
    return refuse(done.problem);
  }
  print(`Removed ${counted(draft.seen.length, 'prompt')} from the queue of ${label}. A copy is in ${draft.file}`);
  return 0;
}
