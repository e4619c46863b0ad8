import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { Conversation } from '../../core/observation';
import { parseJson } from '../../core/result';
import { readJson } from '../../platform/files';
import { linesOf } from './jsonLines';

const JobFile = z.object({
  state: z.string(),
  /** The flags that it was started with. Its process was made ready beforehand, and has none of them. */
  respawnFlags: z.optional(z.array(z.string())),
  /** It has no transcript of its own until its first prompt. */
  movedFromSessionId: z.optional(Conversation.shape.id),
});

/** What Claude Code keeps of a background session. */
export const readJob = (configDir: string, id: string): z.infer<typeof JobFile> | undefined =>
  readJson(path.join(configDir, 'jobs', id, 'state.json'), JobFile);

/** Whether the user has run `claude stop` or `claude rm` on it. A crash or a reboot leaves it as it was. */
export const isJobStopped = (configDir: string, id: string): boolean =>
  readJob(configDir, id)?.state === 'stopped' || !fs.existsSync(path.join(configDir, 'jobs', id));

/** A job is named after the conversation that it began with. */
export const jobIdOf = ({ id }: Conversation): string => id.slice(0, 8);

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
  const line = [...linesOf(transcriptFile, TAIL_BYTES)].findLast((each) => each.startsWith('{"type":"continued-in"'));
  const entry = ContinuedIn.safeParse(parseJson(line ?? '')).data;
  const at = Date.parse(entry?.timestamp ?? '');
  return entry && at >= since ? { id: entry.continuedInSessionId, at } : undefined;
}
