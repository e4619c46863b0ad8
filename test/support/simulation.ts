import { fingerprintOf, NOTHING_SEEN, READY } from '../../src/core/observation';
import { reduce } from '../../src/core/recovery/reduce';
import { initialRecovery } from '../../src/core/recovery/state';
import { statusOf } from '../../src/core/recovery/status';
import { readPolicy } from '../../src/core/settings/policy';

export const START = Date.parse('2027-01-10T22:00Z');

export const BLOCKED = { state: 'blocked', obstacle: 'a dialog is open' };
export const received = (text, at) => ({ at, ...fingerprintOf(text) });

/** The reducer with a made-up Claude and clock. */
export class Simulation {
  now = START;
  state = initialRecovery(START);
  seen = { ...NOTHING_SEEN, input: READY };
  quietMs = 0;
  oneShot = false;
  chance = 0.5;
  effects = [];

  constructor(settings = {}) {
    this.policy = readPolicy(settings).policy;
  }

  get context() {
    const { now, seen, policy, chance, quietMs, oneShot } = this;
    return { now, seen, policy, chance, quietMs, oneShot, zone: 'UTC', driverBusy: false };
  }

  get status() {
    return statusOf(this.state, this.context);
  }

  get notices() {
    return this.effects.flatMap(({ notice }) => notice ?? []);
  }

  get submitted() {
    return this.effects.filter(({ type }) => type === 'submit').map(({ text }) => text);
  }

  reduce(event) {
    const { state, effects } = reduce(Object.freeze(this.state), event, this.context);
    this.state = state;
    this.effects.push(...effects);
    return this;
  }

  dispatch(event) {
    return (event.type === 'look' ? this : this.reduce(event)).reduce({ type: 'look' });
  }

  deliver(type = 'accepted', fields = {}) {
    return this.dispatch({ type: 'delivery', delivery: { type, ...fields } });
  }

  queue(...texts) {
    return this.dispatch({ type: 'enqueueAll', prompts: texts.map((text) => ({ id: text, text })) });
  }

  see(changes = {}) {
    this.seen = { ...this.seen, ...changes };
    return this.dispatch({ type: 'look' });
  }

  at(now) {
    this.now = now;
    return this.see();
  }

  begin(startedBy = 'user') {
    return this.see({
      turn: this.seen.turn + 1,
      startedBy,
      busy: true,
      progress: 'none',
      outcome: null,
      stop: null,
      waitArmed: false,
    });
  }

  stop(kind, fields = {}) {
    const stop = {
      id: `stop ${this.seen.turn}`,
      kind,
      cause: kind,
      seenAt: this.now,
      resetAt: null,
      exact: true,
      ...fields,
    };
    return this.see({ busy: false, outcome: 'stopped', stop });
  }

  finish() {
    return this.see({ busy: false, outcome: 'finished', progress: 'answering' });
  }

  /** Lets the pending resume go out, and returns how long it was waited for. */
  resume() {
    const waited = this.status.resumeAt - this.now;
    this.at(this.status.resumeAt).deliver().begin('us');
    return waited;
  }
}
