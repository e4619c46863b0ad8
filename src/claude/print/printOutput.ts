import * as z from 'zod/mini';
import { parseJson } from '../../core/result';
import { SECOND } from '../../core/time/durations';

const Event = z.object({
  type: z.string(),
  subtype: z.optional(z.string()),
  session_id: z.optional(z.string()),
  result: z.optional(z.string()),
  is_error: z.optional(z.boolean()),
  error: z.optional(z.unknown()),
  parent_tool_use_id: z.nullish(z.string()),
  rate_limit_info: z.optional(z.object({ status: z.string(), resetsAt: z.optional(z.number()) })),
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
