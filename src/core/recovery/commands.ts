import { hasEnded, isQueued, NewPrompt, newTask, promptOf, QUEUE_LIMIT, queueOf, Task } from '../tasks/task';
import { asPlainText } from '../text';
import { notice } from '../wording/notices';
import { REASONS } from '../wording/reasons';
import { cancelWait } from './delivery';
import type { Command } from './events';
import { isInDoubt, nextOf } from './next';
import { quotaWait } from './schedule';
import { jobOf, phaseBefore, QuotaBound, Recovery, stopOf, taskAtWork, taskInHand, waitOf, type Wait } from './state';
import { Status } from './status';
import type { Step } from './step';
import { dropTask, endTask, noteProblems, passOver, reopenTask } from './tasks';

/** The commands that a view lists where they apply. The time of one that takes a time makes no difference. */
export const STEERING = {
  resumeNow: { type: 'resumeNow' },
  cancel: { type: 'cancel' },
  pause: { type: 'pause', paused: true },
  unpause: { type: 'pause', paused: false },
  startQueueAt: { type: 'startQueueAt', at: 0 },
  clearQueue: { type: 'clearQueue' },
  skip: { type: 'skip' },
} satisfies Record<string, Command>;

const ON_ITS_WAY = 'a prompt is on its way to Claude';

/** Until its turn has begun, there is nothing that could be ended. */
const isOnItsWay = ({ phase, handled }: Recovery): boolean =>
  phase.name === 'confirming' ? phase.turn === handled.turn : jobOf(phase) !== undefined;

const isResumable = ({ inHand }: Recovery, { id }: Task): boolean => inHand?.taskId === id && inHand.isResumable;

/** Why a command would do nothing, as a clause. */
export function refusalOf(command: Command, state: Recovery, { why, kind, resumeAt }: Status): string | undefined {
  const { paused, queueStart, queueBlock } = state;
  const queued = queueOf(state).length;
  const unlessRoomFor = (added: number): string | undefined =>
    queued + added <= QUEUE_LIMIT
      ? undefined
      : `a queue holds at most ${QUEUE_LIMIT} prompts, and this one has ${queued}`;
  switch (command.type) {
    case 'resumeNow':
    case 'resumeAt': {
      if (kind !== null || (state.hold && !paused)) return undefined;
      if (
        why === 'git-failed' ||
        (state.inHand?.stage.name === 'mend' && why && REASONS[why].state !== 'working' && !paused)
      )
        return undefined;
      if (why === 'dialog') return 'Claude has asked you something, and waits for your answer';
      const isAtWork = why !== null && (REASONS[why].state === 'working' || why === 'stalled');
      // While Claude works, a queue can still be let go, or held back until a time.
      if (queued === 0 || (command.type === 'resumeNow' && isAtWork && !queueBlock))
        return 'Claude has not stopped, so there is nothing to resume';
      return paused ? 'auto-resume is paused, which holds the queue. Unpause it first' : undefined;
    }
    case 'cancel':
      return resumeAt !== null || (kind === null ? queueStart !== null : why === 'paused')
        ? undefined
        : 'no resume is pending';
    case 'pause':
      return command.paused === paused ? `auto-resume is ${paused ? 'already' : 'not'} paused` : undefined;
    case 'hold':
      return (command.why ?? state.hold) ? undefined : 'its work is no longer held';
    case 'enqueue':
      return unlessRoomFor(command.prompts.length);
    case 'editQueue':
      return unlessRoomFor(editedQueue(state, command).length - queued);
    case 'startQueueAt':
    case 'clearQueue':
      return queued > 0 ? undefined : 'the queue is empty';
    case 'skip':
      if (isOnItsWay(state)) return ON_ITS_WAY;
      return taskToSkip(state) ? undefined : 'no task is in hand';
    case 'retry': {
      const task = state.tasks.find(({ id }) => id === command.taskId);
      if (!task) return 'that task is no longer kept';
      if (!hasEnded(task)) return `that task is still ${task.outcome}`;
      if (isResumable(state, task) && isOnItsWay(state)) return ON_ITS_WAY;
      return command.text !== undefined && !task.conversation
        ? 'that task has no conversation to go on in'
        : unlessRoomFor(1);
    }
  }
}

const GO_ON: ReadonlyArray<Command['type']> = ['resumeNow', 'resumeAt', 'startQueueAt', 'skip'];

export function applyCommand(step: Step, command: Command): void {
  const { state, context } = step;
  if (GO_ON.includes(command.type)) state.hold = state.gitFailure = null;
  switch (command.type) {
    case 'hold':
      state.hold = command.why;
      return;
    case 'resumeNow':
      waive(step);
      step.beginRun();
      state.queueBlock = null;
      state.setback = null;
      // A stop is resumed first, and a start that was chosen for the queue still holds after it.
      if (!stopOf(state.phase)) state.queueStart = null;
      choose(step, { at: context.now, forced: true });
      return;
    case 'resumeAt':
      // Where there is no stop, or its resume has gone out, the time is the queue's.
      if (stopOf(state.phase) && choose(step, { at: command.at, forced: true }))
        step.tell(notice('rescheduled', 'quiet', 'You set the resume for {time}.', command.at));
      else startQueueAt(step, command.at);
      return;
    case 'cancel':
      // Whether the prompt can still be held back is for the driver to say.
      if (state.phase.name === 'sending') state.phase = { ...state.phase, withdrawn: true };
      else cancelWait(step);
      return;
    case 'pause':
      return pause(step, command.paused);
    case 'enqueue':
      if (command.restores) {
        addTasks(step, command.prompts);
        return restoreStart(step, command);
      }
      enqueue(step, command.prompts);
      if (command.at !== undefined) startQueueAt(step, command.at);
      return;
    case 'startQueueAt':
      return startQueueAt(step, command.at);
    case 'clearQueue':
      state.queueStart = null;
      return replaceQueue(step, []);
    case 'editQueue':
      return replaceQueue(step, editedQueue(state, command));
    case 'skip':
      return skip(step);
    case 'retry':
      return retry(step, command);
  }
}

/** Resume Now overrides what holds the work back at that moment. Trying a limit early allows no bill. */
function waive({ state, context }: Step): void {
  const next = nextOf(state, context);
  const why = 'why' in next ? QuotaBound.safeParse(next.why.type).data : undefined;
  const reserve = quotaWait(state, context)?.type === 'reserve' ? ('reserve' as const) : undefined;
  state.waived = [...new Set([...state.waived, why, reserve])].filter((each) => each !== undefined);
}

/** The task at work, or the one that holds the others up. */
function taskToSkip(state: Recovery): Task | undefined {
  const { inHand, queueBlock } = state;
  const holdsUp = queueBlock?.type === 'check-failed' || queueBlock?.type === 'not-begun';
  if (taskAtWork(state) || inHand?.isResumable || holdsUp) return taskInHand(state);
  return queueBlock?.type === 'not-taken' ? queueOf(state)[0] : undefined;
}

function skip(step: Step): void {
  const { state, context } = step;
  const task = taskToSkip(state);
  if (!task) return;
  const cause = { type: 'skipped' as const, detail: 'You skipped it.' };
  reopenTask(step);
  // The user may have begun a turn of their own since the task's last one ended.
  const { startedBy, busy, stop } = context.seen;
  const stage = state.inHand?.stage.name;
  if (stage === 'turn' || (stage === 'ending' && !(startedBy === 'user' && (busy || stop)))) passOver(step);
  if (taskAtWork(state)) endTask(step, cause);
  else if (isQueued(task)) dropTask(step, task.id, cause);
  else noteProblems(step, [cause]);
  state.queueBlock = null;
  state.endIsUntold = true;
  step.beginRun();
  step.tell({ ...notice('cancelled', 'quiet', 'You skipped the task.'), taskId: task.id });
}

function retry(step: Step, { taskId, text, ...how }: Extract<Command, { type: 'retry' }>): void {
  const { state, context } = step;
  const task = state.tasks.find(({ id }) => id === taskId);
  if (!task || !hasEnded(task)) return;
  if (isResumable(state, task)) {
    if (!context.seen.busy) passOver(step);
    step.changeHand({ isResumable: false });
  }
  if (state.clearedFor === taskId) state.clearedFor = null;
  const isClosing = state.inHand?.taskId === taskId && state.inHand.stage.name === 'closing';
  const keepsBaseline = isClosing || state.broughtBack === taskId;
  const again = { text: text === undefined ? null : asPlainText(text).trim(), after: task.outcome };
  step.changeTask(taskId, { outcome: 'queued', retry: again, ...(!keepsBaseline && { baseline: null }) });
  if (how.restores) return restoreStart(step, how);
  if (state.queueBlock?.type !== 'start-cancelled') state.queueBlock = null;
  if (!context.seen.busy) step.beginRun();
}

function editedQueue(state: Recovery, { seen, prompts }: Extract<Command, { type: 'editQueue' }>): Task[] {
  const queue = queueOf(state);
  const edited = prompts.flatMap(({ text, ...prompt }): Task[] => {
    const known = state.tasks.find(({ id }) => id === prompt.id);
    if (!known) return text === undefined ? [] : [newTask({ ...prompt, text }, batchOfNew(state))];
    if (!isQueued(known)) return [];
    const changed = newTask({ ...prompt, text: text ?? known.text }, known.batch);
    const kept = (prompt.fresh ?? known.fresh) === known.fresh ? known : { ...known, fresh: !known.fresh };
    return [changed.text === known.text ? kept : { ...kept, text: changed.text, title: changed.title }];
  });
  return [...edited, ...queue.filter(({ id }) => !seen.includes(id) && !edited.some((task) => task.id === id))];
}

function replaceQueue({ state }: Step, queue: readonly Task[]): void {
  // What held the queue, or was in doubt, was its first prompt.
  const [first] = queueOf(state);
  if (state.queueBlock?.type === 'not-taken' && first !== queue[0]) state.queueBlock = null;
  const doubted = state.phase.name === 'unconfirmed' && state.phase.job.type === 'prompt' && state.phase.job.taskId;
  // A task that has run keeps its number, and its place in the report.
  const left = queue.filter(({ retry }) => !retry);
  const kept = (task: Task): Task[] => {
    if (!isQueued(task)) return [task];
    if (!task.retry) return left.splice(0, 1);
    return [queue.find(({ id }) => id === task.id) ?? { ...task, outcome: task.retry.after, retry: null }];
  };
  state.tasks = [...state.tasks.flatMap(kept), ...left];
  if (doubted && !state.tasks.some(({ id }) => id === doubted)) state.phase = { name: 'watching' };
}

function batchOfNew({ tasks, inHand }: Recovery): number {
  const isPending = inHand?.isResumable || !tasks.every(hasEnded);
  return (tasks.at(-1)?.batch ?? 0) + (isPending ? 0 : 1);
}

function choose(step: Step, chosen: Wait['chosen']): boolean {
  const { state, context } = step;
  // Only the user can have a prompt in doubt sent again, and only once they have been asked.
  if (state.phase.name === 'unconfirmed' && isInDoubt(state, context.now)) {
    state.phase = phaseBefore(state.phase.job);
    step.forget('unconfirmed');
  }
  if (state.phase.name === 'sending' && state.phase.withdrawn) state.phase = { ...state.phase, withdrawn: false };
  const { name } = state.phase;
  const stop = stopOf(state.phase);
  // The driver gives way to a later time, unless the resume is past recall.
  if (state.phase.name === 'sending' && state.phase.job.type === 'resume') {
    state.phase = { ...state.phase, job: { type: 'resume', wait: { ...state.phase.job.wait, chosen } } };
    return true;
  }
  if (!stop || name === 'sending' || name === 'unconfirmed' || name === 'confirming') return false;
  if (name === 'needs-user') {
    step.restartCounts();
    step.state.queueBlock = null;
  }
  state.phase = { name: 'waiting', wait: { stop, chance: context.chance, chosen } };
  step.forget('obstacle');
  return true;
}

function pause(step: Step, paused: boolean): void {
  const { state } = step;
  const { phase } = state;
  if (state.paused !== paused)
    step.tell(notice(paused ? 'paused' : 'unpaused', 'quiet', `Auto-resume is ${paused ? 'paused' : 'on again'}.`));
  state.paused = paused;
  // A time that the user has chosen overrides an earlier pause, but not a later one.
  const wait = waitOf(phase);
  if (!paused || !wait?.chosen) return;
  const held = { ...wait, chosen: { ...wait.chosen, forced: false } };
  if (phase.name === 'waiting') state.phase = { ...phase, wait: held };
  if (phase.name === 'sending') state.phase = { ...phase, job: { type: 'resume', wait: held } };
}

function startQueueAt(step: Step, at: number): void {
  if (queueOf(step.state).length === 0) return;
  step.state.queueStart = at;
  step.state.queueBlock = null;
  step.tell(notice('rescheduled', 'quiet', 'You set the queue to start at {time}.', at));
}

type Restoring = Pick<Extract<Command, { type: 'enqueue' }>, 'at' | 'restores'>;

/** What puts tasks back that were taken out of the queue. One may have been on its way to Claude, and is left out. */
export function restoring(removed: readonly Task[], { tasks }: Recovery, how: Restoring): Command[] {
  const retries = removed.flatMap(({ id, retry, startedAt }): Command[] =>
    retry && tasks.some((task) => task.id === id && !task.retry && task.startedAt === startedAt)
      ? [{ type: 'retry', taskId: id, text: retry.text ?? undefined, ...how }]
      : [],
  );
  const prompts = removed.filter(({ id }) => !tasks.some((task) => task.id === id)).map(promptOf);
  return prompts.length > 0 ? [...retries, { type: 'enqueue', prompts, ...how }] : retries;
}

function restoreStart({ state, context }: Step, { at, restores }: Restoring): void {
  if (restores === 'cancelled' && (at ?? 0) <= context.now) state.queueBlock = { type: 'start-cancelled' };
  else state.queueStart = at ?? state.queueStart;
}

function enqueue(step: Step, prompts: readonly NewPrompt[]): void {
  const { state } = step;
  if (queueOf(state).length === 0) {
    // A block from a stop that has passed was not meant for this prompt.
    if (state.phase.name !== 'needs-user' && stopOf(state.phase)?.kind !== 'safeguard') state.queueBlock = null;
    if (state.phase.name === 'watching' && !step.context.seen.busy) step.beginRun();
  }
  addTasks(step, prompts);
}

function addTasks({ state }: Step, prompts: readonly NewPrompt[]): void {
  const batch = batchOfNew(state);
  if (batch !== state.tasks.at(-1)?.batch) Object.assign(state, { gate: null, stoppedInRow: 0 });
  // A client that has had no reply may ask again.
  const added = prompts.filter(({ id }) => !state.tasks.some((task) => task.id === id));
  state.tasks = [...state.tasks, ...added.map((prompt) => newTask(prompt, batch))];
}
