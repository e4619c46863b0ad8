import * as z from 'zod/mini';
import { UNHASHED } from '../claude/account';
import { jobIdOf } from '../claude/files/jobs';
import { Launch, newLaunch } from '../claude/launch';
import { followingTheirs } from '../claude/takeover';
import { Conversation } from '../core/observation';
import { initialRecovery, Topic } from '../core/recovery/state';
import { newTask, Problem, Task, titlesOf } from '../core/tasks/task';
import { SECOND } from '../core/time/durations';
import { TimelineEntry, wordingOf } from '../core/wording/notices';
import { SessionRecord } from './record';

const Wait1 = z.pipe(
  z.looseObject({ draw: z.number() }),
  z.transform(({ draw, ...wait }) => ({ ...wait, chance: draw })),
);

/** The parts of format 1 that have changed. The rest is carried over, and checked as part of format 2. */
const Format1 = z.looseObject({
  version: z.literal(1),
  recovery: z.looseObject({
    phase: z.looseObject({ wait: z.optional(Wait1), job: z.optional(z.looseObject({ wait: z.optional(Wait1) })) }),
    told: z.array(z.string()),
    handled: z.object({ turn: z.number(), outcome: z.number() }),
  }),
});

function fromFormat1({ recovery, ...record }: z.infer<typeof Format1>): unknown {
  const { phase, told, handled } = recovery;
  const job = phase.job && { job: { ...phase.job, type: phase.job.wait ? 'resume' : 'prompt' } };
  return {
    ...record,
    version: 2,
    settings: null,
    machine: null,
    providerVariables: null,
    outside: null,
    failure: null,
    draft: null,
    quota: null,
    taskNotes: {},
    watchedAt: record.updatedAt,
    recovery: {
      queueProblem: null,
      queueStart: null,
      reserveWaived: false,
      tasks: [],
      spent: { waitedMs: 0, blockedMs: 0, current: null },
      limitedSince: null,
      ...recovery,
      phase: { ...phase, ...job },
      builtInWaitStopped: told.includes('wait-stopped'),
      told: told.filter((topic) => Topic.safeParse(topic).success),
      handled: { ...handled, cancelledAt: 0, promptAt: 0 },
    },
  };
}

const Prompt2 = z.object({ id: z.string(), text: z.string(), fresh: z.optional(z.boolean()) });
const Job2 = z.looseObject({ prompt: z.optional(Prompt2), promptId: z.optional(z.string()) });

/** The parts of format 2 that have changed. */
const Format2 = z.looseObject({
  version: z.literal(2),
  origin: z.string(),
  cwd: z.string(),
  program: z.string(),
  args: z.array(z.string()),
  configDir: z.nullable(z.string()),
  providerVariables: z.nullable(z.array(z.string())),
  conversation: z.nullable(Conversation),
  outside: z.nullable(
    z.looseObject({ place: z.string(), permissionMode: z.nullable(z.string()), barOnTakeover: z.nullable(z.string()) }),
  ),
  taskNotes: z.record(z.string(), z.pick(Task, { conversation: true, changes: true, baseline: true })),
  timeline: z.array(TimelineEntry),
  recovery: z.looseObject({
    phase: z.looseObject({ job: z.optional(Job2) }),
    queue: z.array(Prompt2),
    tasks: z.array(z.pick(Task, { id: true, text: true, outcome: true, startedAt: true, endedAt: true })),
    queueState: z.string(),
    queueProblem: z.nullable(z.string()),
    setback: z.nullable(z.looseObject({})),
    handled: z.looseObject({}),
  }),
});

function fromFormat2(old: z.infer<typeof Format2>): unknown {
  const { recovery, taskNotes, ...record } = old;
  const { conversation, outside } = old;
  const { phase, queue, queueState, queueProblem, setback, reserveWaived, handled } = recovery;
  const all = [...recovery.tasks, ...queue];
  const titles = titlesOf(all.map(({ text }) => text));
  const tasks = all.map((each, index): Task => {
    const task = { ...newTask({ ...each, title: titles[index] }, 1), ...each, ...taskNotes[each.id] };
    return task.outcome === 'stopped' ? { ...task, problems: [causeInFormat2(task, record.timeline)] } : task;
  });
  const last = tasks[recovery.tasks.length - 1];
  const { prompt, promptId } = phase.job ?? {};
  const job = phase.job && { job: { ...phase.job, taskId: prompt?.id ?? promptId, text: prompt?.text } };
  const held = queueProblem === null ? { type: 'queue-paused' } : { type: 'not-taken', detail: queueProblem };
  return {
    ...record,
    version: 3,
    launch: launchInFormat2(old),
    night: null,
    checkProcess: null,
    unposted: [],
    opened: null,
    outside: outside && {
      ...outside,
      job: old.mode === 'outside' && outside.place === 'background' && conversation ? jobIdOf(conversation) : null,
      isBehind: false,
    },
    recovery: {
      ...initialRecovery(0),
      ...recovery,
      phase: { ...phase, ...job },
      tasks,
      inHand: last
        ? {
            taskId: last.id,
            stage: { name: last.outcome === 'running' ? 'turn' : 'closed' },
            awaited: null,
            isResumable: last.outcome === 'stopped',
            mends: 0,
            checkOutput: '',
            waitedSince: {},
          }
        : null,
      waived: reserveWaived ? ['reserve'] : [],
      // A plugin that is still loaded may yet ask about the wait of a limit that was resumed.
      builtInWaitIsStale: recovery.lastResumeAt !== null,
      handled: { ...handled, endedAt: 0 },
      queueBlock: { held, cancelled: { type: 'start-cancelled' } }[queueState] ?? null,
      endIsUntold: queueState === 'running',
      setback: setback && { ...setback, type: 'retry' },
    },
  };
}

/** Format 2 did not count these as choosing the account, so a session may or may not have had them. */
const UNCOUNTED_IN_FORMAT_2 =
  `CLAUDE_CODE_USE_ANTHROPIC_AWS CLAUDE_CODE_SKIP_ANTHROPIC_AWS_AUTH CLAUDE_CODE_SKIP_BEDROCK_AUTH
  CLAUDE_CODE_SKIP_MANTLE_AUTH CLAUDE_CODE_SKIP_VERTEX_AUTH CLAUDE_CODE_SKIP_FOUNDRY_AUTH CLAUDE_CODE_CLIENT_CERT
  ANTHROPIC_FEDERATION_RULE_ID ANTHROPIC_ORGANIZATION_ID ANTHROPIC_SERVICE_ACCOUNT_ID ANTHROPIC_WORKSPACE_ID
  ANTHROPIC_IDENTITY_TOKEN_FILE ANTHROPIC_CONFIG_DIR AWS_PROFILE AWS_ACCESS_KEY_ID AWS_ROLE_ARN AWS_CONFIG_FILE
  AWS_SHARED_CREDENTIALS_FILE GOOGLE_CLOUD_PROJECT GCLOUD_PROJECT AZURE_CLIENT_ID AZURE_TENANT_ID`.split(/\s+/);

function launchInFormat2(old: z.infer<typeof Format2>): Launch {
  const { cwd, program, args, origin, configDir, providerVariables, conversation, outside } = old;
  const variables = providerVariables && {
    ...Object.fromEntries(UNCOUNTED_IN_FORMAT_2.map((name) => [name, UNHASHED.optional])),
    ...Object.fromEntries(providerVariables.map((name) => [name, UNHASHED.set])),
  };
  const account = { configDir, salt: '', variables };
  const launch = newLaunch(cwd, [], {
    program,
    args,
    account,
    mayHoldPrompt: origin === 'shell',
    folder: conversation?.cwd ?? null,
  });
  if (old.mode !== 'outside' || !outside) return launch;
  // It read no flags of a background session.
  const isUnread = outside.barOnTakeover !== null || outside.place === 'background';
  const doubt = isUnread ? { type: 'unread' as const, names: [] } : null;
  return followingTheirs({ ...launch, doubt }, { permissionMode: outside.permissionMode ?? 'default' });
}

/** Format 2 kept why a task stopped only as what the user was told then. */
function causeInFormat2({ endedAt }: Task, timeline: readonly TimelineEntry[]): Problem {
  const told = timeline.find(
    ({ at, type, level }) =>
      endedAt !== null &&
      at >= endedAt &&
      at < endedAt + 5 * SECOND &&
      (level === 'problem' || type === 'cancelled' || type === 'paused'),
  );
  const detail = told ? wordingOf(told, told.at) : 'It stopped before its end.';
  return { type: told?.level === 'problem' ? 'error' : 'interrupted', detail };
}

const upgraded = <Old>(format: z.ZodMiniType<Old>, upgrade: (old: Old) => unknown, data: unknown): unknown => {
  const old = format.safeParse(data);
  return old.success ? upgrade(old.data) : data;
};

/** A record in any released format, as today's. */
export const AnyRecord = z.pipe(
  z.transform((data: unknown) => upgraded(Format2, fromFormat2, upgraded(Format1, fromFormat1, data))),
  SessionRecord,
);
