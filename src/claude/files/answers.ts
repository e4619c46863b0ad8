import fs from 'node:fs';
import * as z from 'zod/mini';
import { parseJson } from '../../core/result';
import { withLine, type Transcript } from './transcript';

/** No answer is this long. A longer entry holds a file or an image. */
const LONGEST_ENTRY = 8 * 1024 * 1024;
const LONGEST_ANSWER = 100_000;

/** A task's turns, or its times where it has come from a record that did not name them. */
export interface Turns {
  promptIds: readonly string[];
  startedAt: number | null;
  endedAt: number | null;
}

/** For each task, the last words that Claude wrote in it, or null. The transcript is read once, in pieces. */
export async function lastAnswers(file: string, tasks: readonly Turns[]): Promise<(string | null)[]> {
  const said: { text: string; at: number; turnId: string | undefined }[] = [];
  let transcript: Transcript = {};
  try {
    for await (const line of linesOf(file)) {
      if (!line.includes('"timestamp"')) continue;
      const before = transcript;
      transcript = withLine(before, line.toString());
      const { answer = '', answerAt = 0, turnId, promptAt = 0 } = transcript;
      // A prompt can be written after its own answer.
      if (turnId !== before.turnId && answer !== '')
        for (const each of said) if (each.turnId === before.turnId && each.at >= promptAt) each.turnId = turnId;
      if (answer !== before.answer && answer.trim() !== '')
        said.push({ text: answer.trim().slice(0, LONGEST_ANSWER), at: answerAt, turnId });
    }
  } catch {
    // Claude Code clears out old transcripts, and the rest of a report still holds.
  }
  return tasks.map(({ promptIds, startedAt, endedAt }) => {
    const isOwn = ({ turnId = '', at }: (typeof said)[number]): boolean =>
      promptIds.length > 0 ? promptIds.includes(turnId) : at >= (startedAt ?? Infinity) && at <= (endedAt ?? Infinity);
    return said.findLast(isOwn)?.text ?? null;
  });
}

/** A part of a conversation, for people to read. A call of a tool reads "Tool: input". */
export interface Message {
  type: 'prompt' | 'answer' | 'tool' | 'refused' | 'error' | 'interrupted';
  text: string;
  at: number;
}

const word = z.catch(z.optional(z.string()), undefined);
const flag = z.optional(z.boolean());
const Block = z.object({
  type: z.string(),
  text: word,
  id: word,
  tool_use_id: word,
  name: word,
  input: z.catch(z.optional(z.object({ command: word, file_path: word, url: word, description: word })), undefined),
});
const Said = z.object({
  type: z.enum(['user', 'assistant']),
  timestamp: z.string(),
  isSidechain: flag,
  isMeta: flag,
  isCompactSummary: flag,
  isApiErrorMessage: flag,
  toolDenialKind: word,
  message: z.object({ model: word, content: z.union([z.string(), z.array(Block)]) }),
});

/** What Claude Code itself puts into a conversation in the user's name. */
const NOT_TYPED = /^<(?:command-|local-command|bash-|task-notification|system-reminder)/;

/** The messages of a transcript, in order. One that cannot be read has none. */
export async function* messagesIn(file: string): AsyncGenerator<Message> {
  const calls = new Map<string | undefined, string>();
  try {
    for await (const line of linesOf(file)) {
      const entry = Said.safeParse(parseJson(line.toString())).data;
      if (!entry || entry.isSidechain || entry.isMeta || entry.isCompactSummary) continue;
      const { content, model } = entry.message;
      const blocks: z.infer<typeof Block>[] = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
      const said = (type: Message['type'], text: string): Message => ({
        type,
        text: text.slice(0, LONGEST_ANSWER),
        at: Date.parse(entry.timestamp),
      });
      const text = blocks
        .map((block) => block.text ?? '')
        .join('\n')
        .trim();
      if (entry.isApiErrorMessage) yield said('error', text);
      else if (text.startsWith('[Request interrupted by user')) yield said('interrupted', 'You interrupted Claude.');
      else if (text && entry.type === 'assistant' && model !== '<synthetic>') yield said('answer', text);
      else if (text && entry.type === 'user' && !NOT_TYPED.test(text)) yield said('prompt', text);
      for (const { type, id, tool_use_id: callId, name = '', input } of blocks) {
        const given = input?.command ?? input?.file_path ?? input?.url ?? input?.description;
        const call = type === 'tool_use' ? `${name}${given ? `: ${given.slice(0, 300)}` : ''}` : calls.get(callId);
        if (call && id) calls.set(id, call);
        if (call && (id || entry.toolDenialKind)) yield said(id ? 'tool' : 'refused', call);
      }
    }
  } catch {
    // Claude Code has cleared it out.
  }
}

async function* linesOf(file: string): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let size = 0;
  for await (const chunk of fs.createReadStream(file) as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf('\n', start);
      const end = newline < 0 ? chunk.length : newline + 1;
      size += end - start;
      if (size <= LONGEST_ENTRY) pieces.push(chunk.subarray(start, end));
      start = end;
      if (newline < 0) continue;
      if (size <= LONGEST_ENTRY) yield Buffer.concat(pieces);
      [pieces, size] = [[], 0];
    }
  }
}
