import * as z from 'zod/mini';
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
  taskNotes: z.record(z.string(), z.pick(Task, { conversation: true, changes: true, baseline: true })),
  timeline: z.array(TimelineEntry),
  recovery: z.looseObject({
    phase: z.looseObject({ job: z.optional(Job2) }),
    queue: z.array(Prompt2),
    tasks: z.array(z.pick(Task, { id: true, text: true, outcome: true, startedAt: true, endedAt: true })),
    queueState: z.string(),
    queueProblem: z.nullable(z.string()),
    setback: z.nullable(z.looseObject({})),
  }),
});

function fromFormat2({ recovery, taskNotes, ...record }: z.infer<typeof Format2>): unknown {
  const { phase, queue, queueState, queueProblem, setback } = recovery;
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
    recovery: {
      ...initialRecovery(0),
      ...recovery,
      phase: { ...phase, ...job },
      tasks,
      inHand: last ? { taskId: last.id, stage: last.outcome === 'running' ? 'turn' : 'closed' } : null,
      queueBlock: { held, cancelled: { type: 'start-cancelled' } }[queueState] ?? null,
      endIsUntold: queueState === 'running',
      setback: setback && { ...setback, type: 'retry' },
    },
  };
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
