import * as z from 'zod/mini';
import { MINUTE, SECOND } from '../durations';
import { parseJson } from '../result';

/** What the end of a conversation's transcript says. The format is undocumented, so a line that surprises is skipped. */
export interface Transcript {
  /** The last entry that tells how the turn stands. */
  last?: { at: number } & (
    { type: 'error'; message: string; exactReset?: number } | { type: 'answer' | 'interrupted' | 'under-way' }
  );
  promptAt?: number;
  answerAt?: number;
  answer?: string;
  toolAt?: number;
  waitCancelledAt?: number;
}

const Content = z.array(z.object({ type: z.string(), text: z.optional(z.string()) }));
const flag = z.optional(z.boolean());
const Entry = z.object({
  type: z.enum(['user', 'assistant', 'system']),
  timestamp: z.string(),
  subtype: z.optional(z.string()),
  content: z.optional(z.string()),
  isSidechain: flag,
  isMeta: flag,
  isCompactSummary: flag,
  isApiErrorMessage: flag,
  quotaLimits: z.catch(z.optional(z.object({ resetsAt: z.int().check(z.minimum(1e9), z.maximum(1e10)) })), undefined),
  message: z.optional(
    z.object({
      model: z.optional(z.string()),
      stop_reason: z.nullish(z.string()),
      content: z.union([
        z.pipe(
          z.string(),
          z.transform((text) => [{ type: 'text', text }]),
        ),
        Content,
      ]),
    }),
  ),
});
type Entry = z.infer<typeof Entry>;

/** The CLI can write a prompt after its own answer. An entry older by more than this means that the clock was set back. */
const OUT_OF_ORDER = MINUTE;

export function withLine(transcript: Transcript, line: string): Transcript {
  const entry = Entry.safeParse(parseJson(line)).data;
  const at = Date.parse(entry?.timestamp ?? '');
  if (!entry || entry.isSidechain || Number.isNaN(at)) return transcript;
  const news = READERS[entry.type](entry, at, transcript);
  const behind = (transcript.last?.at ?? at) - at;
  if (behind <= 0 || behind > OUT_OF_ORDER) return { ...transcript, ...news };
  return { ...news, ...transcript, promptAt: latest(transcript.promptAt, news.promptAt) };
}

const READERS = { system: fromSystem, user: fromUser, assistant: fromAssistant };

const latest = (known: number | undefined, added: number | undefined): number | undefined =>
  added === undefined ? known : Math.max(known ?? added, added);

const textOf = (entry: Entry): string => entry.message?.content.map((block) => block.text ?? '').join('\n') ?? '';

function fromSystem(entry: Entry, at: number, { last }: Transcript): Transcript {
  if (entry.content?.startsWith('Automatic continue cancelled')) return { waitCancelledAt: at };
  return entry.subtype === 'turn_duration' && last?.type === 'under-way' ? { last: { type: 'answer', at } } : {};
}

function fromUser(entry: Entry, at: number): Transcript {
  const text = textOf(entry);
  if (text.startsWith('[Request interrupted by user')) return { last: { type: 'interrupted', at } };
  if (entry.message?.content.some((block) => block.type === 'tool_result')) {
    return { last: { type: 'under-way', at }, toolAt: at };
  }
  const local = entry.isMeta || entry.isCompactSummary || /^<(?:command-name|local-command|bash-)/.test(text);
  return local ? {} : { last: { type: 'under-way', at }, promptAt: at };
}

function fromAssistant(entry: Entry, at: number): Transcript {
  if (entry.isApiErrorMessage) {
    const exactReset = entry.quotaLimits && entry.quotaLimits.resetsAt * SECOND;
    return { last: { type: 'error', at, message: textOf(entry), exactReset } };
  }
  // `--resume` closes an unfinished turn with a filler of its own.
  if (entry.message?.model === '<synthetic>') return {};
  return {
    last: { type: entry.message?.stop_reason === 'end_turn' ? 'answer' : 'under-way', at },
    answerAt: at,
    answer: textOf(entry),
  };
}
