import fs from 'node:fs';
import * as z from 'zod/mini';
import { parseJson } from '../../core/result';
import { withLine } from './transcript';

/** No answer is this long. A longer entry holds a file or an image. */
const LONGEST_ENTRY = 8 * 1024 * 1024;
const LONGEST_ANSWER = 100_000;

/** For each span of time, the last words that Claude wrote in it, or null. The transcript is read once, in pieces. */
export async function lastAnswers(
  file: string,
  spans: readonly { from: number; to: number }[],
): Promise<(string | null)[]> {
  const answers = spans.map((): string | null => null);
  try {
    for await (const line of linesOf(file)) {
      const { answer = '', answerAt = NaN } = line.includes('"assistant"') ? withLine({}, line.toString()) : {};
      const index = spans.findIndex(({ from, to }) => answerAt >= from && answerAt <= to);
      if (index >= 0 && answer.trim() !== '') answers[index] = answer.trim().slice(0, LONGEST_ANSWER);
    }
  } catch {
    // Claude Code clears out old transcripts, and the rest of a report still holds.
  }
  return answers;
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
