import fs from 'node:fs';
import * as z from 'zod/mini';
import { Conversation } from '../../core/observation';
import { parseJson } from '../../core/result';
import { withFile } from './jsonLines';

const ContinuedIn = z.object({
  type: z.literal('continued-in'),
  timestamp: z.string(),
  continuedInSessionId: Conversation.shape.id,
});

/** Only a few short entries follow the move. */
const TAIL_BYTES = 16 * 1024;

/**
 * Where a conversation has gone since `since`. The left arrow and `/background` hand it to a background process under a
 * new id, and leave behind a process whose plugin still answers but can send nothing.
 */
export function movedTo(transcriptFile: string, since: number): { id: string; at: number } | undefined {
  const line = tailOf(transcriptFile)
    .split('\n')
    .findLast((each) => each.startsWith('{"type":"continued-in"'));
  const entry = ContinuedIn.safeParse(parseJson(line ?? '')).data;
  const at = Date.parse(entry?.timestamp ?? '');
  return entry && at >= since ? { id: entry.continuedInSessionId, at } : undefined;
}

function tailOf(file: string): string {
  try {
    return withFile(file, (descriptor, size) => {
      const tail = Buffer.alloc(Math.min(size, TAIL_BYTES));
      fs.readSync(descriptor, tail, { position: size - tail.length });
      return tail.toString();
    });
  } catch {
    return '';
  }
}
