import * as z from 'zod/mini';
import { fingerprintOf, type Received } from '../../core/observation';
import { parseJson } from '../../core/result';
import { MINUTE, SECOND } from '../../core/time/durations';
import { compacts } from '../prompts';
import { isCancelByUser } from '../screen/builtInWait';

/** What the end of a conversation's transcript says. The format is undocumented, so a line that surprises is skipped. */
export interface Transcript {
  /** The last entry that tells how the turn stands. */
  last?: { at: number } & (
    | { type: 'error'; message: string; exactReset?: number; command?: string }
    | { type: 'answer' | 'interrupted' | 'under-way' }
  );
  promptAt?: number;
  answerAt?: number;
  answer?: string;
  toolAt?: number;
  waitCancelledAt?: number;
  /** The latest prompts and slash commands, oldest first. */
  received?: Received[];
  /** The last slash command, with its arguments. */
  command?: string;
  /** The tool that has been called and has no result yet, and what it was given. */
  tool?: { name: string; detail?: string };
  /** The last prompt that a hook refused, and the hook's words. */
  refusal?: { at: number; message: string };
  permissionMode?: string;
  /** What `/model` was last set to, as `--model` takes it. */
  chosenModel?: { name: string; at: number };
  /** When a permission was last refused because no one was there to answer, as when the chat panel closes. */
  unansweredAt?: number;
}

/** More than a queue holds, with a resume between each two. */
const RECEIVED_KEPT = 256;

const word = z.catch(z.optional(z.string()), undefined);
const ToolInput = z.object({ command: word, file_path: word, url: word, description: word });
const Content = z.array(
  z.object({ type: z.string(), text: word, name: word, input: z.catch(z.optional(ToolInput), undefined) }),
);
type Content = z.infer<typeof Content>;
const flag = z.optional(z.boolean());
const Entry = z.object({
  type: z.enum(['user', 'assistant', 'system']),
  timestamp: z.string(),
  subtype: z.optional(z.string()),
  content: z.optional(z.string()),
  permissionMode: word,
  toolDenialUnanswered: word,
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
          z.transform((text): Content => [{ type: 'text', text }]),
        ),
        Content,
      ]),
    }),
  ),
});
type Entry = z.infer<typeof Entry>;

/** The CLI can write a prompt after its own answer. An entry older by more than this means that the clock was set back. */
const OUT_OF_ORDER = MINUTE;

const ModeEntry = z.object({ type: z.literal('permission-mode'), permissionMode: z.string() });

export function withLine(transcript: Transcript, line: string): Transcript {
  const data = parseJson(line);
  const entry = Entry.safeParse(data).data;
  if (!entry) {
    const permissionMode = ModeEntry.safeParse(data).data?.permissionMode;
    return permissionMode ? { ...transcript, permissionMode } : transcript;
  }
  const at = Date.parse(entry.timestamp);
  if (entry.isSidechain || Number.isNaN(at)) return transcript;
  const news = READERS[entry.type](entry, at, transcript);
  const behind = (transcript.last?.at ?? at) - at;
  if (behind <= 0 || behind > OUT_OF_ORDER) return { ...transcript, ...news };
  return {
    ...news,
    ...transcript,
    ...(news.received && { received: news.received }),
    promptAt: latest(transcript.promptAt, news.promptAt),
  };
}

const READERS = { system: fromSystem, user: fromUser, assistant: fromAssistant };

const latest = (known: number | undefined, added: number | undefined): number | undefined =>
  added === undefined ? known : Math.max(known ?? added, added);

const wordsOf = (entry: Entry): string => entry.message?.content.map((block) => block.text ?? '').join('\n') ?? '';

const tagged = (tag: string, text: string): string | undefined =>
  new RegExp(`<${tag}>(.*?)</${tag}>`, 's').exec(text)?.[1];

const withReceived = ({ received = [] }: Transcript, text: string, at: number): Received[] =>
  [...received, { at, ...fingerprintOf(text) }].sort((a, b) => a.at - b.at).slice(-RECEIVED_KEPT);

function fromCommand(text: string, at: number, transcript: Transcript): Transcript {
  const last = transcript.command;
  const failure = /^<local-command-std(?:out|err)>(?:Error: )?(Error during compaction: .*?)</s.exec(text)?.[1];
  if (failure && last && compacts(last)) return { last: { type: 'error', at, message: failure, command: last } };
  // The picker shows only in the answer, which names the model's family.
  const family = /^<local-command-stdout>Set model to .{0,6}?([A-Z][a-z]+)/.exec(text)?.[1];
  const model = last?.startsWith('/model') && family && (last.split(' ')[1] ?? family.toLowerCase());
  if (model) return { chosenModel: { name: model, at } };
  const name = text.startsWith('<command-') ? tagged('command-name', text) : undefined;
  // Claude Code runs this one by itself.
  if (!name || name === '/rate-limit-options') return {};
  const command = `${name} ${tagged('command-args', text) ?? ''}`.trim();
  return { command, received: withReceived(transcript, command, at) };
}

function fromSystem({ content = '', subtype }: Entry, at: number, transcript: Transcript): Transcript {
  if (isCancelByUser(content)) return { waitCancelledAt: at };
  if (/^(?:UserPrompt\w+ operation blocked by hook|Operation stopped by hook|Unknown command: )/.test(content))
    return { refusal: { at, message: content } };
  if (subtype === 'local_command') return fromCommand(content, at, transcript);
  return subtype === 'turn_duration' && transcript.last?.type === 'under-way' ? { last: { type: 'answer', at } } : {};
}

function fromUser(entry: Entry, at: number, transcript: Transcript): Transcript {
  const text = wordsOf(entry);
  if (text.startsWith('[Request interrupted by user')) return { last: { type: 'interrupted', at }, tool: undefined };
  if (entry.message?.content.some((block) => block.type === 'tool_result')) {
    return {
      last: { type: 'under-way', at },
      toolAt: at,
      tool: undefined,
      ...(entry.toolDenialUnanswered && { unansweredAt: at }),
    };
  }
  // A hook that stops a prompt, rather than block it, leaves it in the transcript.
  if (text.startsWith('Operation stopped by hook'))
    return {
      last: { type: 'interrupted', at },
      received: transcript.received?.slice(0, -1),
      refusal: { at, message: text },
    };
  if (entry.isMeta || entry.isCompactSummary || text.startsWith('<bash-')) return {};
  if (/^<(?:command-name|local-command)/.test(text)) return fromCommand(text, at, transcript);
  const { permissionMode = transcript.permissionMode } = entry;
  const prompt = { last: { type: 'under-way' as const, at }, promptAt: at, permissionMode, tool: undefined };
  // A skill is a command that begins a turn.
  return { ...prompt, received: withReceived(transcript, text, at), ...fromCommand(text, at, transcript) };
}

function fromAssistant(entry: Entry, at: number, { unansweredAt = 0, promptAt = 0 }: Transcript): Transcript {
  if (entry.isApiErrorMessage) {
    const exactReset = entry.quotaLimits && entry.quotaLimits.resetsAt * SECOND;
    return { last: { type: 'error', at, message: wordsOf(entry), exactReset } };
  }
  // `--resume` closes an unfinished turn with a filler of its own.
  if (entry.message?.model === '<synthetic>') return {};
  const { name, input } = entry.message?.content.findLast(({ type }) => type === 'tool_use') ?? {};
  const detail = (input?.command ?? input?.file_path ?? input?.url ?? input?.description)?.slice(0, 300);
  // Claude then ends its turn as usual, but with its work not done.
  const ending = unansweredAt > promptAt ? 'interrupted' : 'answer';
  return {
    tool: name === undefined ? undefined : { name, detail },
    last: { type: entry.message?.stop_reason === 'end_turn' ? ending : 'under-way', at },
    answerAt: at,
    answer: wordsOf(entry),
  };
}
