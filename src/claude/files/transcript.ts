import * as z from 'zod/mini';
import { fingerprintOf, type Activity, type Background, type Observation, type Received } from '../../core/observation';
import type { History } from '../../core/recovery/events';
import { parseJson } from '../../core/result';
import { Stop } from '../../core/stop';
import { withProblems } from '../../core/tasks/task';
import { isSlashCommand, oneLine } from '../../core/text';
import { MINUTE } from '../../core/time/durations';
import { compacts } from '../prompts';
import { questionIn } from '../question';
import { isCancelByUser } from '../screen/builtInWait';
import { stopFrom, type Reading } from '../stops/stopFrom';
import { afterAside, afterCall, afterCount, afterFork, afterGoal, afterNotification, afterWaking } from './background';
import { callsIn, Entry, errorIn, isFromClaudeCode, refusedCall, wordsOf, type ApiError, type Call } from './entry';

/** What the end of a conversation's transcript says. The format is undocumented, so a line that surprises is skipped. */
export interface Transcript {
  /** The last entry that tells how the turn stands. An answer with a `wrapUp` was cut short by the limit that it names. */
  last?: { at: number } & (
    (ApiError & { command?: string }) | { type: 'answer'; wrapUp?: string } | { type: 'interrupted' | 'under-way' }
  );
  promptAt?: number;
  answerAt?: number;
  answer?: string;
  toolAt?: number;
  waitCancelledAt?: number;
  /** The latest prompts and slash commands, oldest first. */
  received?: Received[];
  /** The one of them that began the last turn. */
  turnId?: string;
  background?: Background[];
  /** The last slash command, with its arguments. */
  command?: string;
  /** The tools that have been called and have no result yet, by the id of the call. */
  calls?: Record<string, Call>;
  /** The last prompt that a hook refused, and the hook's words. */
  refusal?: { at: number; message: string };
  permissionMode?: string;
  /** What `/model` was last set to, as `--model` takes it. */
  chosenModel?: { name: string; at: number };
  /** In this turn a permission was refused because no one was there to answer, as when the chat panel closes. */
  wasUnanswered?: boolean;
  /** In this turn Claude has been told to wrap up. */
  isWrappingUp?: boolean;
  /** The command that began the last turn, where an agent does all of that, as for a forked skill. */
  fork?: string;
  /** When a subagent last wrote to a transcript of its own, and the last that the API gave to one. */
  agentAt?: number;
  agentLast?: Transcript['last'];
  /** The entry to which the next one attaches. */
  tip?: string;
}

/** What the turn is doing, as far as the transcripts show. */
export function activityOf({ last, agentAt, calls = {} }: Transcript): Activity {
  const call = Object.values(calls).at(-1);
  return { mark: `${last?.at} ${agentAt}`, tool: call?.name, detail: call?.detail };
}

/** More than a queue holds, with a resume between each two. */
const RECEIVED_KEPT = 256;

/** The CLI can write a prompt after its own answer, but not later than this. */
const OUT_OF_ORDER = MINUTE;

const ModeEntry = z.object({ type: z.literal('permission-mode'), permissionMode: z.string() });

export function withLine(before: Transcript, line: string): Transcript {
  const data = parseJson(line);
  const entry = Entry.safeParse(data).data;
  if (!entry) {
    const permissionMode = ModeEntry.safeParse(data).data?.permissionMode;
    return permissionMode ? { ...before, permissionMode } : before;
  }
  const at = Date.parse(entry.timestamp);
  if (entry.isSidechain || Number.isNaN(at)) return before;
  // An entry that follows from the one before it is in order, whatever the clock says.
  const follows = entry.parentUuid !== undefined && entry.parentUuid === before.tip;
  const behind = (before.last?.at ?? at) - at;
  if (!follows && behind > 0 && behind <= OUT_OF_ORDER) return withLateEntry(before, entry, at);
  const transcript = behind > 0 ? setBack(before, at) : before;
  return withEnding({ ...transcript, ...READERS[entry.type](entry, at, transcript), tip: entry.uuid });
}

function withLateEntry(transcript: Transcript, entry: Entry, at: number): Transcript {
  const news = READERS[entry.type](entry, at, transcript);
  const isLatest = news.promptAt !== undefined && at >= (transcript.promptAt ?? 0);
  return withEnding({
    ...news,
    ...transcript,
    ...(news.promptAt !== undefined && { received: news.received?.toSorted((a, b) => a.at - b.at) }),
    ...(isLatest && { promptAt: at, turnId: news.turnId }),
  });
}

/** The clock has been set back, so what came earlier must not pass for later. */
function setBack(transcript: Transcript, at: number): Transcript {
  const past = (instant: number | undefined): number | undefined => ((instant ?? 0) < at ? instant : undefined);
  const { answerAt, toolAt, waitCancelledAt, refusal, last } = transcript;
  return {
    ...transcript,
    last: last && { ...last, at },
    answerAt: past(answerAt),
    toolAt: past(toolAt),
    waitCancelledAt: past(waitCancelledAt),
    refusal: past(refusal?.at) ? refusal : undefined,
  };
}

/** Notes beside the turn's prompt how it stands. A command that fails after it says nothing of the turn. */
function withEnding(transcript: Transcript): Transcript {
  const { last, answer = '', received, turnId } = transcript;
  if (!last || (last.type === 'error' && last.command)) return transcript;
  const ending = last.type === 'error' || (last.type === 'answer' && last.wrapUp) ? 'stopped' : last.type;
  if (received?.findLast(({ id }) => id === turnId)?.ending === ending && ending !== 'answer') return transcript;
  return {
    ...transcript,
    ...ofTurn(transcript, () => ({ ending, question: ending === 'answer' ? questionIn(answer) : undefined })),
  };
}

function ofTurn({ received, turnId }: Transcript, changes: (turn: Received) => Partial<Received>): Transcript {
  return received
    ? { received: received.map((each) => (each.id === turnId ? { ...each, ...changes(each) } : each)) }
    : {};
}

const withProblem = (transcript: Transcript, problem: NonNullable<Received['problems']>[number]): Transcript =>
  ofTurn(transcript, ({ problems = [] }) => ({ problems: withProblems(problems, [problem]) }));

const READERS = { system: fromSystem, user: fromUser, assistant: fromAssistant, attachment: fromAttachment };

const idOf = ({ promptId, uuid, timestamp }: Entry): string => promptId ?? uuid ?? timestamp;

const tagged = (tag: string, text: string): string | undefined =>
  new RegExp(`<${tag}>(.*?)</${tag}>`, 's').exec(text)?.[1];

const withReceived = ({ received = [] }: Transcript, added: Received): Received[] =>
  [...received, added].slice(-RECEIVED_KEPT);

function fromCommand(entry: Entry, text: string, at: number, transcript: Transcript): Transcript {
  const last = transcript.command;
  const failure = /^<local-command-std(?:out|err)>(?:Error: )?(Error during compaction: .*?)</s.exec(text)?.[1];
  if (failure && last && compacts(last)) return { last: { type: 'error', at, message: failure, command: last } };
  const { fork, received, turnId, background = [] } = transcript;
  const output = tagged('local-command-stdout', text);
  if (fork && output !== undefined && received?.at(-1)?.id === turnId && transcript.last?.type === 'under-way') {
    const launched = afterFork(background, tagged('forked-skill-launch', text), fork, turnId ?? null);
    // An agent in the background wakes Claude at its end, also after an error.
    return { last: { type: 'answer', at }, answer: output, ...(launched && { background: launched, fork: undefined }) };
  }
  // The picker shows only in the answer, which names the model's family.
  const family = /^<local-command-stdout>Set model to .{0,6}?([A-Z][a-z]+)/.exec(text)?.[1];
  const model = last?.startsWith('/model') && family && (last.split(' ')[1] ?? family.toLowerCase());
  if (model) return { chosenModel: { name: model, at } };
  const name = text.startsWith('<command-') ? tagged('command-name', text) : undefined;
  // Claude Code runs this one by itself.
  if (!name || name === '/rate-limit-options') return {};
  const command = `${name} ${tagged('command-args', text) ?? ''}`.trim();
  // Commands may share a prompt's id.
  const id = transcript.received?.some((each) => each.id === entry.promptId)
    ? (entry.uuid ?? entry.timestamp)
    : idOf(entry);
  return { command, received: withReceived(transcript, { id, at, ...fingerprintOf(command) }) };
}

function fromSystem(entry: Entry, at: number, transcript: Transcript): Transcript {
  const { content = '', subtype } = entry;
  const { last } = transcript;
  if (isCancelByUser(content)) return { waitCancelledAt: at };
  if (/^(?:UserPrompt\w+ operation blocked by hook|Operation stopped by hook|Unknown command: )/.test(content))
    return { refusal: { at, message: content } };
  if (subtype === 'local_command') return fromCommand(entry, content, at, transcript);
  const continuesAt = /^Usage limit reached.*continu\w+ automatically at ([^·]+)/.exec(content)?.[1];
  if (continuesAt) {
    const armed = ofTurn(transcript, () => ({ armsWait: true }));
    return last?.type === 'answer' && last.wrapUp
      ? { ...armed, last: { ...last, wrapUp: `${LIMIT} · resets ${continuesAt}` } }
      : armed;
  }
  if (subtype !== 'turn_duration') return {};
  const { pendingBackgroundAgentCount: agents = 0, pendingWorkflowCount: workflows = 0 } = entry;
  return {
    ...ofTurn(transcript, () => ({ isClosed: true })),
    background: afterCount(transcript.background ?? [], agents + workflows, transcript.turnId ?? null),
    ...(last?.type === 'under-way' && { last: answered(at, transcript) }),
  };
}

const LIMIT = 'Usage limit reached';
const answered = (at: number, { isWrappingUp }: Transcript): Transcript['last'] => ({
  type: 'answer',
  at,
  ...(isWrappingUp && { wrapUp: LIMIT }),
});

function fromAttachment({ attachment }: Entry, at: number, transcript: Transcript): Transcript {
  const { background = [], turnId = null } = transcript;
  switch (attachment?.type) {
    case 'hook_stopped_continuation': {
      const detail = oneLine(attachment.message || 'A hook ended the turn, and gave no reason.', 500);
      return { ...withProblem(transcript, { type: 'halted', detail }), last: { type: 'answer', at }, calls: {} };
    }
    case 'queued_command':
      return { background: afterNotification(background, attachment.prompt ?? '') };
    case 'goal_status':
      // It is written just before the turn that sets it.
      return { background: afterGoal(background, attachment, attachment.sentinel ? null : turnId) };
    default:
      return {};
  }
}

function fromUser(entry: Entry, at: number, transcript: Transcript): Transcript {
  const text = wordsOf(entry);
  if (text.startsWith('[Request interrupted by user')) return { last: { type: 'interrupted', at }, calls: {} };
  const result = entry.message?.content.find((block) => block.type === 'tool_result');
  if (result) return fromResult(entry, result.tool_use_id ?? '', at, transcript);
  // A hook that stops a prompt, rather than block it, leaves it in the transcript.
  if (text.startsWith('Operation stopped by hook'))
    return {
      last: { type: 'interrupted', at },
      received: transcript.received?.slice(0, -1),
      refusal: { at, message: text },
    };
  if (entry.queueTranscriptOnly) return { background: afterAside(transcript.background ?? [], text) };
  if (entry.usageLimitNote) return { isWrappingUp: entry.usageLimitNote === 'wrap_up' };
  if ((entry.isMeta && !entry.turnOrigin) || entry.isCompactSummary || text.startsWith('<bash-')) return {};
  const { permissionMode = transcript.permissionMode } = entry;
  const begun = (turnId: string, background = transcript.background): Transcript => ({
    last: { type: 'under-way', at },
    promptAt: at,
    permissionMode,
    turnId,
    background: background?.map((work) => ({ ...work, promptId: work.promptId ?? turnId })),
    answer: undefined,
    calls: {},
    wasUnanswered: undefined,
    isWrappingUp: undefined,
    // Any other command is written with tags around it.
    fork: isSlashCommand(text) ? text : undefined,
  });
  // A command such as /goal goes on into a turn, and a skill is a command that begins one.
  const command = fromCommand(entry, text, at, transcript);
  const commandId = (command.received ?? transcript.received)?.at(-1)?.id ?? idOf(entry);
  if (/^<(?:command-name|local-command)/.test(text))
    return entry.turnOrigin ? { ...command, ...begun(commandId) } : command;
  if (command.received) return { ...command, ...begun(commandId) };

  const cause = { text, scheduledTaskId: entry.scheduledTaskId, isWakeUp: entry.wakeupSource !== undefined };
  const woken = isFromClaudeCode(entry)
    ? afterWaking(transcript.background ?? [], cause, transcript.turnId ?? null)
    : undefined;
  const added = { id: idOf(entry), at, ...fingerprintOf(text), ...(woken && { wokenBy: woken.by }) };
  return { ...begun(added.id, woken?.background), received: withReceived(transcript, added) };
}

function fromResult(entry: Entry, callId: string, at: number, transcript: Transcript): Transcript {
  const { [callId]: call, ...calls } = transcript.calls ?? {};
  const { background = [], turnId = null } = transcript;
  const refused = refusedCall(call, entry);
  return {
    last: { type: 'under-way', at },
    toolAt: at,
    calls,
    ...(call && { background: afterCall(background, call, entry.toolUseResult, turnId) }),
    ...(refused && withProblem(transcript, refused)),
    ...(entry.toolDenialUnanswered && { wasUnanswered: true }),
  };
}

function fromAssistant(entry: Entry, at: number, transcript: Transcript): Transcript {
  if (entry.isApiErrorMessage) return { last: errorIn(entry, at) };
  // `--resume` closes an unfinished turn with a filler of its own.
  if (entry.message?.model === '<synthetic>') return {};
  const called = callsIn(entry);

  // After an unanswered permission Claude ends its turn as usual, but with its work not done.
  const ended = transcript.wasUnanswered ? { type: 'interrupted' as const, at } : answered(at, transcript);
  const isOver = entry.message?.stop_reason === 'end_turn';
  return {
    calls: isOver ? {} : { ...transcript.calls, ...Object.fromEntries(called) },
    last: isOver ? ended : { type: 'under-way', at },
    answerAt: at,
    answer: wordsOf(entry),
  };
}

/** What a transcript adds to an Observation. */
export const writtenOf = ({
  received = [],
  background = [],
}: Transcript): Pick<Observation, 'received' | 'background'> => ({ received, background });

/** The stop with which a turn has ended, by the transcript's last word on it. */
function stopWritten(id: string, last: Transcript['last'], seenAt: number, reading: Reading): Stop | undefined {
  if (last?.type === 'error') return stopFrom(id, last, seenAt, reading);
  return last?.type === 'answer' && last.wrapUp ? stopFrom(id, { message: last.wrapUp }, seenAt, reading) : undefined;
}

export function historyOf(transcript: Transcript, reading: Reading): History {
  const { last, promptAt, answerAt } = transcript;
  const stop = last && stopWritten(`written-${last.at}`, last, last.at, reading);
  return {
    ...writtenOf(transcript),
    activeAt: Math.max(promptAt ?? 0, answerAt ?? 0, last?.type === 'interrupted' ? last.at : 0),
    ending: stop
      ? { type: 'stopped', stop }
      : { type: last?.type === 'under-way' || last?.type === 'interrupted' ? last.type : 'over' },
  };
}
