import path from 'node:path';
import * as z from 'zod/mini';
import type { Conversation } from '../../core/observation';
import { parseJson } from '../../core/result';
import { namesIn } from '../../platform/files';
import { findTranscript } from '../files/conversations';
import { linesOf } from '../files/jsonLines';
import { withLine, type Transcript } from '../files/transcript';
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
  configDir: string;
  conversation: Conversation | null;
  transcript: Transcript | undefined;
}

/** The error that stopped a slash command, in an attempt that has exited with 0. */
export function commandFailure(
  attempt: Attempt,
  custom: CustomRules,
): { message: string; exactReset?: number } | undefined {
  const { output, beganAt, transcript } = attempt;
  if ((transcript?.answerAt ?? 0) >= beganAt) return undefined;
  const events = output.split('\n').flatMap(eventsIn);
  const result = events.findLast(({ type }) => type === 'result');
  const message = result ? reportIn(result) : output;
  if (!message) return undefined;
  // A forked skill's answer is printed just as its error is, and only its own transcript tells them apart.
  const ends = endsOfForks(attempt);
  const last = ends.toSorted((a, b) => a.at - b.at).at(-1);
  if (last) return last.type === 'error' ? last : undefined;
  return isError(message, custom) ? { message } : undefined;
}

function endsOfForks({ configDir, conversation, beganAt }: Attempt): NonNullable<Transcript['last']>[] {
  const transcript = conversation && findTranscript(configDir, conversation);
  if (!transcript) return [];
  const folder = path.join(transcript.replace(/\.jsonl$/, ''), 'subagents');
  return namesIn(folder)
    .filter((name) => name.endsWith('.jsonl'))
    .flatMap((name) => [...linesOf(path.join(folder, name))].map(asOwnEntry).reduce(withLine, {}).last ?? [])
    .filter(({ at }) => at >= beganAt);
}

/** A conversation's reader skips what a subagent wrote. */
const asOwnEntry = (line: string): string => line.replace(/"isSidechain": ?true/, '"isSidechain":false');
