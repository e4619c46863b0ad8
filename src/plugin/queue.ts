import type { CommandOutput, Engine, ConversationRow } from './engine';
import { hasHost, listen, runHelper } from './host';
import type { Link } from './link';

const FIRST_ORDERS_MS = 5000;
const NO_HELPER = 'Nothing was queued: Claude Auto could not be started. Run "Claude Auto: Check Setup".';

/** A task has been queued, and the row of its command is still to be stored. */
let hasJustQueued = false;

/** False if the user has a command of that name, which Claude Code lets no plugin take. */
export function offerQueue($: Engine): Promise<boolean> {
  const description = 'Queue a task for when Claude is done, or list the queue (Claude Auto)';
  return $.command.register({ name: 'queue', description, argumentHint: '[task]', immediate: true }).then(
    () => true,
    () => false,
  );
}

export async function runQueue($: Engine, link: Link, task: string): Promise<CommandOutput> {
  // A session of ours that has only just begun has yet to hear from its host.
  for (let waited = 0; link.state.session !== null && !hasHost(link) && waited < FIRST_ORDERS_MS; waited += 100)
    await $.clock.sleep(100);
  const ran = await runHelper($, link, { verb: 'queue', stdin: task });
  listen($, link);
  const text = ran?.stdout.trim() || NO_HELPER;
  hasJustQueued = ran?.exitCode === 0 && task.trim() !== '';
  // In the middle of an answer, Claude Code draws a command's output only once that is over.
  if (!link.state.turn.end) $.ui.toast(text);
  return { text, isTextDisplayOnly: true };
}

/** Claude reads the row of a command with its next request, and would begin the task before its turn. */
export function withoutQueuedTask(row: ConversationRow): ConversationRow {
  const [block] = row.message.content;
  if (!hasJustQueued || !block?.text?.includes('<command-name>/queue<')) return row;
  hasJustQueued = false;
  const text = block.text.replace(/<command-args>.*<\/command-args>/s, '<command-args>…</command-args>');
  return { ...row, message: { ...row.message, content: [{ ...block, text }] } };
}
