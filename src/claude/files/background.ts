// What goes on after a turn, and will wake Claude: how the transcript shows it begin and end.
import * as z from 'zod/mini';
import type { Background } from '../../core/observation';
import { parseJson } from '../../core/result';
import type { Call } from './entry';

/** A conversation has one of each at most, and a new one takes the place of the last. */
const [WAKE_UP, GOAL] = ['wake-up', 'goal'];
/** Stands for the agents that Claude Code counts, and whose start we have not seen. */
const UNSEEN_AGENT = 'unseen-agent';

const id = z.catch(z.optional(z.string()), undefined);
const Outcome = z.object({
  backgroundTaskId: id,
  agentId: id,
  resumedAgentId: id,
  background: z.optional(z.unknown()),
  taskId: id,
  task_id: id,
  id,
  status: id,
  scheduledFor: z.optional(z.unknown()),
  task: z.catch(z.optional(z.object({ task_id: id, status: id })), undefined),
});

/** A slow MCP call is moved to the background, and only the words of its result say so. */
const MovedCall = z.tuple([z.object({ text: z.string() })]);
const MOVED = /^MCP tool ".{1,200}" is still running\b.{0,100} the background as task (\w+)/;

const without = (background: readonly Background[], ...ids: (string | undefined)[]): Background[] =>
  background.filter((work) => !ids.includes(work.id));

export function afterCall(
  background: Background[],
  call: Call,
  result: unknown,
  promptId: string | null,
): Background[] {
  const outcome = Outcome.safeParse(result).data ?? {};
  const commandId = outcome.backgroundTaskId ?? MOVED.exec(MovedCall.safeParse(result).data?.[0].text ?? '')?.[1];
  const begun = (kind: Background['kind'], workId: string | undefined): Background[] =>
    workId === undefined
      ? background
      : [...without(background, workId), { id: workId, kind, what: call.detail ?? call.name, promptId }];
  if (commandId) return begun('shell', commandId);
  if (outcome.status?.endsWith('_launched') || outcome.background === true)
    return begun('agent', outcome.agentId ?? outcome.taskId);
  if (outcome.resumedAgentId) return begun('agent', outcome.resumedAgentId);
  switch (call.name) {
    case 'Monitor':
      return begun('shell', outcome.taskId);
    case 'ScheduleWakeup':
      return outcome.scheduledFor ? begun('wake-up', WAKE_UP) : without(background, WAKE_UP);
    case 'CronCreate':
      return begun('wake-up', outcome.id);
    case 'CronDelete':
    case 'TaskStop':
      return without(background, outcome.id, outcome.task_id);
    // Claude has asked for the result, and is then not told of it again.
    case 'GetTask':
      return outcome.status === 'working' ? background : without(background, outcome.taskId);
    default:
      return /^(?:completed|failed|killed)$/.test(outcome.task?.status ?? '')
        ? without(background, outcome.task?.task_id)
        : background;
  }
}

/** Undefined unless a command's `launch` names an agent that it has left at work. */
export function afterFork(
  background: readonly Background[],
  launch: string | undefined,
  command: string,
  promptId: string | null,
): Background[] | undefined {
  const agentId = Outcome.safeParse(parseJson(launch ?? '')).data?.agentId;
  return agentId ? [...background, { id: agentId, kind: 'agent', what: command.slice(0, 300), promptId }] : undefined;
}

/** In a terminal, Claude Code says at the end of a turn how many agents are still at work, however they began. */
export function afterCount(background: readonly Background[], agents: number, promptId: string | null): Background[] {
  const known = without(background, UNSEEN_AGENT);
  if (agents <= known.filter(({ kind }) => kind === 'agent').length) return known;
  const unseen = background.find((work) => work.id === UNSEEN_AGENT);
  return [...known, unseen ?? { id: UNSEEN_AGENT, kind: 'agent', what: 'an agent', promptId }];
}

/** An agent is said to have completed also where it only waits for a command of its own, and will report again. */
const INTERIM = /<note>[^<]*\bof its own still running/;

const notificationsIn = (text: string): { id: string; isOver: boolean }[] =>
  text.split('<task-notification>').flatMap((each) =>
    [...each.matchAll(/<task-id>([^<]+)<\/task-id>/g)].map(([, workId = '']) => ({
      id: workId,
      isOver: /<status>(?!running)/.test(each) && !INTERIM.test(each),
    })),
  );

export function afterNotification(background: readonly Background[], text: string): Background[] {
  return without(background, ...notificationsIn(text).flatMap((each) => (each.isOver ? each.id : [])));
}

/** A notification that begins no turn. Work that it calls `stopped` went with an earlier `claude`, and is still owed. */
export const afterAside = (background: Background[], text: string): Background[] =>
  text.includes('<status>stopped<') ? background : afterNotification(background, text);

export function afterGoal(
  background: readonly Background[],
  { condition = '', met, failed }: { condition?: string; met?: boolean; failed?: boolean },
  promptId: string | null,
): Background[] {
  const others = without(background, GOAL);
  return met || failed
    ? others
    : [...others, { id: GOAL, kind: 'goal', what: `/goal ${condition.slice(0, 300)}`, promptId }];
}

/** Claude Code has begun a turn by itself. `by` is the turn whose work that follows from, or null for another conversation's. */
export function afterWaking(
  background: readonly Background[],
  { text, scheduledTaskId, isWakeUp }: { text: string; scheduledTaskId: string | undefined; isWakeUp: boolean },
  lastTurn: string | null,
): { by: string | null; background: Background[] } {
  const fired = isWakeUp ? WAKE_UP : scheduledTaskId;
  const ids = fired === undefined ? notificationsIn(text).map((each) => each.id) : [fired];
  // One that names no work, such as its own continue, goes on from the turn before.
  const cause =
    background.findLast((work) => ids.includes(work.id)) ?? background.find((work) => work.id === UNSEEN_AGENT);
  const by = ids.length === 0 ? lastTurn : (cause?.promptId ?? null);
  return { by, background: without(afterNotification(background, text), fired) };
}
