// One line of a transcript, and what it says by itself.
import * as z from 'zod/mini';
import { SECOND } from '../../core/time/durations';

const optional = <T extends z.ZodMiniType>(schema: T): z.ZodMiniCatch<z.ZodMiniOptional<T>> =>
  z.catch(z.optional(schema), undefined);
const word = optional(z.string());
const flag = optional(z.boolean());
const Content = z.array(
  z.object({
    type: z.string(),
    text: word,
    id: word,
    tool_use_id: word,
    name: word,
    input: optional(
      z.object({
        command: word,
        file_path: word,
        url: word,
        description: word,
        reason: word,
        prompt: word,
        skill: word,
        summary: word,
        questions: optional(z.array(z.object({ question: z.string() }))),
      }),
    ),
  }),
);
type Content = z.infer<typeof Content>;
export const Entry = z.object({
  type: z.enum(['user', 'assistant', 'system', 'attachment']),
  timestamp: z.string(),
  uuid: word,
  parentUuid: word,
  promptId: word,
  turnOrigin: word,
  origin: optional(z.object({ kind: z.string() })),
  subtype: word,
  content: word,
  permissionMode: word,
  toolDenialKind: word,
  toolDenialUnanswered: word,
  permissionDecision: optional(z.object({ source: word })),
  toolUseResult: z.optional(z.unknown()),
  pendingBackgroundAgentCount: optional(z.number()),
  pendingWorkflowCount: optional(z.number()),
  scheduledTaskId: word,
  wakeupSource: word,
  usageLimitNote: word,
  attachment: optional(
    z.object({
      type: z.string(),
      message: word,
      prompt: word,
      condition: word,
      met: flag,
      failed: flag,
      sentinel: flag,
    }),
  ),
  isSidechain: flag,
  isMeta: flag,
  isCompactSummary: flag,
  queueTranscriptOnly: flag,
  isApiErrorMessage: flag,
  quotaLimits: optional(z.object({ resetsAt: z.int().check(z.minimum(1e9), z.maximum(1e10)) })),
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
export type Entry = z.infer<typeof Entry>;

export const wordsOf = (entry: Entry): string =>
  entry.message?.content.map((block) => block.text ?? '').join('\n') ?? '';

/** Claude Code has written it in the user's name, as when it continues by itself. */
export const isFromClaudeCode = (entry: Entry): boolean =>
  entry.isMeta || entry.origin?.kind === 'auto-continuation' || wordsOf(entry).startsWith('<task-notification>');

/** A call of a tool, and what it was given, such as its command line. */
export interface Call {
  name: string;
  detail?: string;
}

/** The problem, if this result refuses the call, and that was not the user's doing. */
export function refusedCall(call: Call | undefined, result: Entry): { type: 'refused'; detail: string } | undefined {
  const { toolDenialKind: kind, toolDenialUnanswered, permissionDecision } = result;
  const isRefused = call && kind && !toolDenialUnanswered && !/user/.test(`${permissionDecision?.source} ${kind}`);
  return isRefused ? { type: 'refused', detail: wordsOfCall(call) } : undefined;
}

/** The tools that an entry calls, by the id of each call. */
export function callsIn({ message }: Entry): (readonly [id: string, call: Call])[] {
  return (message?.content ?? []).flatMap(({ type, id = '', name = '', input = {} }) => {
    const { command, file_path: file, url, description, reason, prompt, skill, summary, questions } = input;
    const detail =
      command ?? file ?? url ?? description ?? reason ?? prompt ?? skill ?? summary ?? questions?.[0]?.question;
    return type === 'tool_use' ? [[id, { name, detail: detail?.slice(0, 300) }] as const] : [];
  });
}

export const wordsOfCall = ({ name, detail }: Call): string => (detail ? `${name}: ${detail}` : name);

export interface ApiError {
  type: 'error';
  at: number;
  message: string;
  exactReset?: number;
}

export function errorIn(entry: Entry, at: number): ApiError | undefined {
  const exactReset = entry.quotaLimits && entry.quotaLimits.resetsAt * SECOND;
  return entry.isApiErrorMessage ? { type: 'error', at, message: wordsOf(entry), exactReset } : undefined;
}
