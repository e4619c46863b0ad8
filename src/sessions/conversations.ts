// What Claude Code's transcripts add to a session's report.
import { configDirOf } from '../claude/environment';
import { lastAnswers, messagesIn, type Message } from '../claude/files/answers';
import { findTranscript } from '../claude/files/conversations';
import type { Transcript } from '../claude/files/transcript';
import { TranscriptTail } from '../claude/files/transcriptTail';
import type { Conversation } from '../core/observation';
import { INTERRUPTED, looseEnds } from '../core/recovery/ending';
import type { Report } from '../core/tasks/report';
import { newTask, type Problem, type Task } from '../core/tasks/task';
import { formatTime, wordingOf } from '../core/wording/notices';
import { policyOf, type SessionRecord } from './record';
import type { SessionView } from './view';

const configOf = ({ launch }: SessionRecord): string =>
  launch.account.configDir ?? configDirOf({ HOME: process.env.HOME });

const MESSAGES_KEPT = 5000;

/** The last few thousand. */
export async function messagesOfConversation(
  record: SessionRecord,
  conversation: Conversation | null,
): Promise<Message[]> {
  const file = conversation && findTranscript(configOf(record), conversation);
  const messages: Message[] = [];
  if (file) for await (const message of messagesIn(file)) if (messages.push(message) > MESSAGES_KEPT) messages.shift();
  return messages;
}

/** By the task's id. */
export async function answersOf(record: SessionRecord): Promise<Map<string, string | null>> {
  const [config, { recovery }] = [configOf(record), record];
  const byFile = new Map<string, Task[]>();
  const files = new Map<string, string | undefined>();
  // The latest task of a conversation knows where its transcript has moved to.
  for (const task of recovery.tasks.toReversed()) {
    const { conversation } = task;
    if (!conversation) continue;
    const file = files.get(conversation.id) ?? findTranscript(config, conversation);
    files.set(conversation.id, file);
    if (file) byFile.set(file, [task, ...(byFile.get(file) ?? [])]);
  }
  const answers = new Map<string, string | null>();
  for (const [file, tasks] of byFile) {
    const found = await lastAnswers(file, tasks);
    tasks.forEach((task, index) => answers.set(task.id, found[index] ?? null));
  }
  return answers;
}

/** The last prompt of the user's, as if it had been a task. Its batch is 0. */
export async function lastPromptOf(
  record: SessionRecord,
  view: SessionView,
  now: number,
): Promise<Report['lastPrompt']> {
  const { conversation, timeline } = record;
  const { continueText } = policyOf(record);
  const messages = await messagesOfConversation(record, conversation);
  // What follows an error and only says to go on is a resume.
  const isResume = ({ text }: Message, index: number): boolean =>
    text === continueText || (text.includes(continueText) && messages[index - 1]?.type === 'error');
  const start = messages.findLastIndex((message, index) => message.type === 'prompt' && !isResume(message, index));
  const [prompt, ...since] = start < 0 ? [] : messages.slice(start);
  if (!prompt || !conversation) return null;

  const last = since.at(-1) ?? prompt;
  const isRunning =
    ['working', 'waiting', 'lost'].includes(view.state) || view.why === 'dialog' || view.why === 'stalled';
  const transcript = new TranscriptTail(configOf(record), conversation).read() ?? {};
  const stops = timeline
    .filter(({ at, type }) => at >= prompt.at && ['limit', 'error', 'resumed', 'revived'].includes(type))
    .map((entry) => `${formatTime(entry.at, now)}: ${wordingOf(entry, now)}`);
  return {
    ...newTask({ id: 'last', text: prompt.text }, 0),
    ...judged(transcript, prompt, isRunning),
    startedAt: prompt.at,
    endedAt: isRunning ? null : last.at,
    number: 1,
    conversation,
    answer: since.findLast(({ type }) => type === 'answer')?.text ?? null,
    stops,
  };
}

/** How the turns since a prompt have gone. An answer is no end where a limit or a closed window has cut the work short. */
function judged(
  { received = [], background = [], last: written }: Transcript,
  prompt: Message,
  isRunning: boolean,
): Pick<Task, 'outcome' | 'problems'> {
  const turns = received.filter(({ at, ending }) => at >= prompt.at && ending);
  const shown = turns.flatMap(({ problems = [] }) => problems);
  // Of a very long turn, only the end has been read.
  const { ending = written?.type, question, problems = [] } = turns.at(-1) ?? {};
  const stopped = (...cause: Problem[]) => ({ outcome: 'stopped' as const, problems: [...shown, ...cause] });
  if (isRunning) return { outcome: 'running', problems: shown };
  if (problems.some(({ type }) => type === 'halted')) return stopped();
  const cause = written?.type === 'error' ? written.message : 'A usage limit made Claude wrap up early.';
  if (ending === 'stopped' || ending === 'error') return stopped({ type: 'error', detail: cause });
  if (ending !== 'answer') return stopped(INTERRUPTED);
  const left = background.filter(({ promptId }) => turns.some(({ id }) => id === promptId));
  return { outcome: 'finished', problems: [...shown, ...looseEnds(question, left)] };
}
