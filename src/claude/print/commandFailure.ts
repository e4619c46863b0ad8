import * as z from 'zod/mini';
import { parseJson } from '../../core/result';
import type { Transcript } from '../files/transcript';
import { flatten, type CustomRules } from '../stops/catalogue';
import { lastPrintedError } from '../stops/printed';

// A slash command that runs outside the conversation's turns, such as /compact or a forked skill, prints the error
// that stopped it as its result, and `claude -p` then exits with 0.

const Event = z.object({
  type: z.string(),
  num_turns: z.optional(z.number()),
  result: z.optional(z.string()),
  compact_error: z.optional(z.string()),
  message: z.optional(
    z.object({ model: z.optional(z.string()), content: z.array(z.object({ text: z.optional(z.string()) })) }),
  ),
});
type Event = z.infer<typeof Event>;

const eventsIn = (line: string): Event[] =>
  [parseJson(line)].flat().flatMap((each) => Event.safeParse(each).data ?? []);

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

interface Attempt {
  output: string;
  beganAt: number;
  transcript: Transcript | undefined;
}

/** The error that stopped a slash command, in an attempt that has exited with 0. */
export function commandFailure(
  { output, beganAt, transcript }: Attempt,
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
