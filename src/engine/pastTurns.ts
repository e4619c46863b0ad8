import { conversationsChangedSince, locate } from '../claude/files/conversations';
import type { Transcript } from '../claude/files/transcript';
import { TranscriptTail } from '../claude/files/transcriptTail';
import { hasReceived, type Conversation } from '../core/observation';
import { queueOf } from '../core/tasks/task';
import { isSlashCommand } from '../core/text';
import type { SessionRecord } from '../sessions/record';

interface Past {
  conversation: Conversation | null;
  transcript: Transcript;
}

/**
 * Where a stored session's conversation is now, and what it holds. A record that is behind may not know of the new
 * conversations that its queue has begun, which are known by their prompts.
 */
export function readPast({ conversation: stored, cwd, recovery, watchedAt }: SessionRecord, configDir: string): Past {
  const read = (conversation: Conversation): Transcript => new TranscriptTail(configDir, conversation).read() ?? {};
  let conversation = stored && locate(configDir, stored);
  let transcript = conversation ? read(conversation) : {};
  const { phase } = recovery;
  const queue = queueOf(recovery);
  const texts = [...('job' in phase && phase.job.type === 'prompt' ? [phase.job] : []), ...queue];
  const mayHaveMoved = !stored || queue.some(({ fresh, text }) => fresh || isSlashCommand(text));
  if (!mayHaveMoved || texts.length === 0) return { conversation, transcript };

  const since = 'since' in phase ? phase.since : watchedAt;
  for (const other of conversationsChangedSince(configDir, stored?.cwd ?? cwd, since).reverse()) {
    if (other.id === stored?.id) continue;
    const found = read(other);
    const { received = [] } = found;
    const isOurs = texts.some(({ text }) => !isSlashCommand(text) && hasReceived(received.slice(0, 2), text, since));
    if (!isOurs) continue;
    conversation = other;
    transcript = { ...found, received: [...(transcript.received ?? []), ...received] };
  }
  return { conversation, transcript };
}
