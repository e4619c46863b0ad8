import { setImmediate } from 'node:timers/promises';
import { parseJson } from '../../core/result';
import { callsIn, Entry, isFromClaudeCode, wordsOf, wordsOfCall, type Call } from './entry';
import { linesOf } from './jsonLines';
import { withLine, type Transcript } from './transcript';

const LONGEST_ANSWER = 100_000;

/** A task's turns, or its times where it has come from a record that did not name them. */
export interface TurnsOfTask {
  promptIds: readonly string[];
  startedAt: number | null;
  endedAt: number | null;
}

/** For each task, the last words that Claude wrote in it, or null. The transcript is read once, in pieces. */
export async function lastAnswers(file: string, tasks: readonly TurnsOfTask[]): Promise<(string | null)[]> {
  const said: { text: string; at: number; turnId: string | undefined }[] = [];
  let transcript: Transcript = {};
  for await (const line of unhurriedLinesOf(file)) {
    if (!line.includes('"timestamp"')) continue;
    const before = transcript;
    transcript = withLine(before, line);
    const { answer = '', answerAt = 0, turnId, promptAt = 0 } = transcript;
    // A prompt can be written after its own answer.
    if (turnId !== before.turnId && answer !== '')
      for (const each of said) if (each.turnId === before.turnId && each.at >= promptAt) each.turnId = turnId;
    if (answer !== before.answer && answer.trim() !== '')
      said.push({ text: answer.trim().slice(0, LONGEST_ANSWER), at: answerAt, turnId });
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

/** What Claude Code itself puts into a conversation in the user's name. */
const NOT_TYPED = /^<(?:command-|local-command|bash-|system-reminder)/;

/** The messages of a transcript, in order. One that cannot be read has none. */
export async function* messagesIn(file: string): AsyncGenerator<Message> {
  const calls = new Map<string | undefined, Call>();
  for await (const line of unhurriedLinesOf(file)) {
    const entry = Entry.safeParse(parseJson(line)).data;
    if (!entry?.message || entry.isSidechain || entry.isCompactSummary || isFromClaudeCode(entry)) continue;
    const at = Date.parse(entry.timestamp);
    const said = (type: Message['type'], text: string): Message => ({ type, text: text.slice(0, LONGEST_ANSWER), at });
    const text = wordsOf(entry).trim();
    if (entry.isApiErrorMessage) yield said('error', text);
    else if (text.startsWith('[Request interrupted by user')) yield said('interrupted', 'You interrupted Claude.');
    else if (text && entry.type === 'assistant' && entry.message.model !== '<synthetic>') yield said('answer', text);
    else if (text && entry.type === 'user' && !NOT_TYPED.test(text)) yield said('prompt', text);
    for (const [id, call] of callsIn(entry)) {
      calls.set(id, call);
      yield said('tool', wordsOfCall(call));
    }
    for (const { tool_use_id: callId } of entry.toolDenialKind ? entry.message.content : []) {
      const call = calls.get(callId);
      if (call) yield said('refused', wordsOfCall(call));
    }
  }
}

/** A transcript can have a gigabyte, and must not hold up the editor. */
async function* unhurriedLinesOf(file: string): AsyncGenerator<string> {
  for (const line of linesOf(file)) yield await setImmediate(line);
}
