import { Task } from '../tasks/task';
import type { Notice } from '../wording/notices';
import type { Context, Effect } from './events';
import { hasMoreToSend, QueueBlock, withNothingAhead, type InHand, type Recovery, type Topic } from './state';

/** One step of the reducer as it is worked out: a copy of the state, and the effects so far. */
export class Step {
  readonly state: Recovery;
  readonly effects: Effect[] = [];

  constructor(
    before: Recovery,
    readonly context: Context,
  ) {
    // Fields are replaced, never changed in place, so a shallow copy leaves `before` as it was.
    this.state = withNothingAhead(before, context.now);
  }

  tell(notice: Notice): void {
    this.effects.push({ type: 'notify', notice });
  }

  tellOnce(topic: Topic, notice: Notice): void {
    if (this.state.told.includes(topic)) return;
    this.tell(notice);
    this.state.told = [...this.state.told, topic];
  }

  /** Lets these topics be told again. */
  forget(...topics: Topic[]): void {
    this.state.told = this.state.told.filter((each) => !topics.includes(each));
  }

  /** A new stop, or the end of a turn, is news again. What is said of the quota holds for longer. */
  forgetTurn(): void {
    this.state.told = this.state.told.filter((topic) => ['reserve', 'paid', 'no-quota'].includes(topic));
    this.state.builtInWaitStopped = false;
  }

  restartCounts(): void {
    this.state.tries = {};
    this.state.transientSince = this.state.limitedSince = null;
  }

  /** The user has gone on by hand. That work is resumed like any, but they have not asked for the old queue. */
  holdOnlyQueue(): void {
    if (this.state.hold && hasMoreToSend(this.state)) this.state.queueBlock = { type: 'start-cancelled' };
    this.state.hold = null;
  }

  /** The user is here and has started work. */
  beginRun(since = this.context.now): void {
    this.state.run = { since, resumes: 0 };
    this.forget('bound');
  }

  blockQueue(why: QueueBlock = { type: 'queue-paused' }): void {
    // The user's next prompt must not lift a cancel.
    if (this.state.queueBlock?.type !== 'start-cancelled') this.state.queueBlock = why;
  }

  changeHand(changes: Partial<InHand>): void {
    this.state.inHand &&= { ...this.state.inHand, ...changes };
  }

  changeTask(id: string, changes: Partial<Task>): void {
    this.state.tasks = this.state.tasks.map((task) => (task.id === id ? { ...task, ...changes } : task));
  }
}
