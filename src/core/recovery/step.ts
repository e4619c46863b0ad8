import type { Notice } from '../notices';
import type { Context, Effect, Recovery } from './state';

/** One step of the reducer as it is worked out: a copy of the state, and the effects so far. */
export class Step {
  readonly state: Recovery;
  readonly effects: Effect[] = [];

  constructor(
    before: Recovery,
    readonly context: Context,
  ) {
    // Fields are replaced, never changed in place, so a shallow copy leaves `before` as it was.
    this.state = { ...before };
  }

  tell(notice: Notice): void {
    this.effects.push({ type: 'notify', notice });
  }

  tellOnce(topic: string, notice: Notice): void {
    if (!this.state.told.includes(topic)) this.tell(notice);
    this.mark(topic);
  }

  mark(topic: string): void {
    if (!this.state.told.includes(topic)) this.state.told = [...this.state.told, topic];
  }

  unmark(topic: string): void {
    if (this.state.told.includes(topic)) this.state.told = this.state.told.filter((each) => each !== topic);
  }

  restartCounts(): void {
    this.state.tries = {};
    this.state.transientSince = null;
  }

  /** The user is here and has started work. */
  beginRun(): void {
    this.state.run = { since: this.context.now, resumes: 0 };
    this.unmark('bound');
  }

  releaseQueue(): void {
    if (this.state.queueState === 'held') this.state.queueState = 'ready';
  }
}
