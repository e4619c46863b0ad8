import * as z from 'zod/mini';
import { parseJson } from '../../core/result';
import { SECOND } from '../../core/time/durations';
import type { Transcript } from '../files/transcript';
import { flatten, type CustomRules } from '../stops/catalogue';
import { lastPrintedError } from '../stops/printed';

const Event = z.object({
  type: z.string(),
  subtype: z.optional(z.string()),
  session_id: z.optional(z.string()),
  result: z.optional(z.string()),
  is_error: z.optional(z.boolean()),
  error: z.optional(z.unknown()),
  parent_tool_use_id: z.nullish(z.string()),
  rate_limit_info: z.optional(z.object({ status: z.string(), resetsAt: z.optional(z.number()) })),
  num_turns: z.optional(z.number()),
  compact_error: z.optional(z.string()),
  // A message of another shape must not hide its event.
  message: z.catch(
    z.optional(
      z.object({ model: z.optional(z.string()), content: z.array(z.object({ text: z.optional(z.string()) })) }),
    ),
    undefined,
  ),
});
type Event = z.infer<typeof Event>;

/** What `claude -p` says of its run in json or stream-json. */
export interface PrintResult {
  conversationId?: string;
  error?: string;
  exactReset?: number;
}

/** The result, and the limit that led to it, are among a run's last events. */
const EVENTS_READ = 2000;

function lastLines(text: string): string[] {
  let start = text.length;
  for (let count = 0; count < EVENTS_READ && start > 0; count++) start = text.lastIndexOf('\n', start - 1);
  return text.slice(start + 1).split('\n');
}

/** With `--verbose`, json is one line holding an array. */
function eventsIn(line: string): Event[] {
  return [parseJson(line)]
    .flat()
    .slice(-EVENTS_READ)
    .flatMap((value) => Event.safeParse(value).data ?? []);
}

/** Undefined for plain text. */
export function readPrintResult(output: string): PrintResult | undefined {
  const events = lastLines(output.trimEnd())
    .filter((line) => /"(?:result|rate_limit_info)"/.test(line))
    .flatMap(eventsIn);
  const result = events.findLast((event) => event.type === 'result');
  const resetsAt = events.findLast((event) => event.rate_limit_info?.status === 'rejected')?.rate_limit_info?.resetsAt;
  return (
    result && {
      conversationId: result.session_id,
      error: result.is_error ? (result.result ?? result.subtype) : undefined,
      exactReset: resetsAt && resetsAt * SECOND,
    }
  );
}

/** What a line of stream-json is to a run that may be retried. */
export function roleInStream(line: string): 'opening' | 'failure' | 'work' {
  const [event] = eventsIn(line);
  if (event?.type === 'system' && event.subtype === 'init') return 'opening';
  const failedRequest = event?.type === 'assistant' && event.error !== undefined && !event.parent_tool_use_id;
  return failedRequest || event?.is_error || event?.rate_limit_info?.status === 'rejected' ? 'failure' : 'work';
}

// A slash command that runs outside the conversation's turns, such as /compact or a forked skill, prints the error
// that stopped it as its result, and `claude -p` then exits with 0.

/** What an event says in the CLI's own voice, and not in the model's. */
function reportIn({ num_turns, result, compact_error, message }: Event): string | undefined {
  if (message?.model === '<synthetic>') return message.content[0]?.text;
  return num_turns === 0 ? result : compact_error;
}

const isError = (text: string, custom: CustomRules): boolean => lastPrintedError(text, custom) === flatten(text);

/** Whether a line of stream-json reports a command's error. */
export function reportsCommandError(line: string, custom: CustomRules): boolean {
  return eventsIn(line).some((event) => isError(reportIn(event) ?? '', custom));
}

interface PrintRun {
  output: string;
  beganAt: number;
  transcript: Transcript | undefined;
}

/** The error that stopped a slash command, in an attempt that has exited with 0. */
export function commandFailure(
  { output, beganAt, transcript }: PrintRun,
  custom: CustomRules,
): { message: string; exactReset?: number } | undefined {
  if ((transcript?.answerAt ?? 0) >= beganAt) return undefined;
  const events = output.split('\n').flatMap(eventsIn);
  const result = events.findLast(({ type }) => type === 'result');
  const message = result ? reportIn(result) : output;
  if (!message) return undefined;
  // A forked skill's answer is printed just as its error is, and only its own transcript tells them apart.
  const last = transcript?.agentLast;
  if (last && last.at >= beganAt) return last.type === 'error' ? last : undefined;
  return isError(message, custom) ? { message } : undefined;
}
