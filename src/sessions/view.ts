import * as z from 'zod/mini';
import { Quota } from '../core/quota';
import { refusalOf, STEERING } from '../core/recovery/commands';
import { Command } from '../core/recovery/events';
import { Recovery, taskAtWork } from '../core/recovery/state';
import { Status } from '../core/recovery/status';
import { isQueued, Problem, Task } from '../core/tasks/task';
import { TimelineEntry } from '../core/wording/notices';
import { Mode } from './modes';
import { hasWork, SessionId, SessionRecord } from './record';

/** A view is sent at every change, so it holds only the start of each prompt. The record has the whole. */
export const PREVIEW_LENGTH = 300;

/** A session with no host is `lost` if it has work pending. One that is `unreachable` may have a host, which does not answer. */
const RESTING = ['starting', 'lost', 'closed', 'finished', 'unreachable'] as const;
export type Steering = keyof typeof STEERING;

/** The one shape in which a session is shown, with a host or without. */
export const SessionView = z.extend(Status, {
  state: z.enum([...Status.shape.state.options, ...RESTING]),
  id: SessionId,
  name: z.string(),
  cwd: z.string(),
  /** Null outside a night. */
  branch: z.nullable(z.string()),
  /** It changes when we take an outside conversation over, or hand it back. */
  mode: Mode,
  hasHost: z.boolean(),
  /** The commands that would do something now. */
  commands: z.array(z.enum(Object.keys(STEERING) as Steering[])),
  paused: z.boolean(),
  pending: z.boolean(),
  /** Some terminal shows the session. */
  attached: z.boolean(),
  /** The stop in the CLI's own words, or what a stalled turn was doing. */
  message: z.nullable(z.string()),
  /** The latest batch, and anything else that is queued. */
  tasks: z.array(
    z.extend(z.pick(Task, { id: true, text: true, title: true, fresh: true, outcome: true, check: true }), {
      problems: z.array(Problem.shape.type),
    }),
  ),
  /** The queue goes on only when the user says so, also where `why` names something that comes first. */
  queueHeld: z.boolean(),
  queueStart: z.nullable(z.number()),
  /** The run of the check before the first task. */
  firstCheck: z.nullable(z.enum(['running', 'passed', 'failed'])),
  /** Whether Claude can be given a prompt, or shows something else, such as the question of trust. Null while it starts. */
  input: z.nullable(z.enum(['ready', 'blocked'])),
  hasDraft: z.boolean(),
  timeline: z.array(TimelineEntry),
  linked: z.boolean(),
  /** Why prompts are typed, while they are. */
  unlinkedReason: z.nullable(z.string()),
  quota: z.nullable(Quota),
  /** Claude's permission mode, once a prompt has shown it. */
  permissionMode: z.nullable(z.string()),
});
export type SessionView = z.infer<typeof SessionView>;

export const isRunning = ({ state }: Pick<SessionView, 'state'>): boolean => !RESTING.some((each) => each === state);

/** Its `claude` is running, or is watched over. An outside one needs no host for that. */
export const isOpen = ({ hasHost, linked }: SessionView): boolean => hasHost || linked;

/** The view of a session that has a host, before what only its `claude` shows is added. */
export function viewOf(record: SessionRecord, status: Status): SessionView {
  const { id, name, cwd, mode, recovery, timeline, quota, draft } = record;
  const steering = Object.keys(STEERING) as Steering[];
  const batch = recovery.tasks.at(-1)?.batch;
  return {
    ...status,
    id,
    name,
    cwd,
    branch: record.night?.branch ?? null,
    mode,
    hasHost: true,
    commands: steering.filter((each) => refusalOf(STEERING[each], recovery, status) === undefined),
    paused: recovery.paused,
    pending: hasWork(record),
    attached: false,
    message: null,
    tasks: recovery.tasks
      .filter((task) => task.batch === batch || isQueued(task))
      .map(({ id, text, title, fresh, outcome, check, problems }) => ({
        id,
        text: text.slice(0, PREVIEW_LENGTH),
        title,
        fresh,
        outcome,
        check,
        problems: problems.map(({ type }) => type),
      })),
    queueHeld: recovery.queueBlock !== null,
    queueStart: recovery.queueStart,
    firstCheck: firstCheckOf(recovery, status),
    input: null,
    hasDraft: draft !== null,
    timeline,
    linked: false,
    unlinkedReason: null,
    quota,
    permissionMode: null,
  };
}

function firstCheckOf(recovery: Recovery, { why }: Status): SessionView['firstCheck'] {
  if (why === 'check' && !taskAtWork(recovery)) return 'running';
  return recovery.gate && (recovery.gate.hasPassed ? 'passed' : 'failed');
}

/** Why a command would do nothing to a session, as a clause. */
export function refusalBy(record: SessionRecord, status: Status, command: Command): string | undefined {
  const { mode, outside, conversation, recovery } = record;
  const isAnswer = command.type === 'retry' && command.text !== undefined;
  const own = isAnswer && recovery.tasks.find(({ id }) => id === command.taskId)?.conversation;
  // The chat panel has no `/resume`, so nothing can take it to a task's earlier conversation.
  const isOutOfReach = own && mode === 'outside' && outside?.place === 'panel' && own.id !== conversation?.id;
  return (
    refusalOf(command, recovery, status) ??
    (isOutOfReach
      ? "the chat panel is in another conversation. Open that task's conversation there, and answer in it"
      : undefined)
  );
}
