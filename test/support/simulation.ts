import { historyOf, withLine, writtenOf } from '../../src/claude/files/transcript';
import { closed, failed, prompt } from './entries';
import { readingIn } from './fixtures';
import { fingerprintOf, NOTHING_SEEN, READY } from '../../src/core/observation';
import { refusalOf } from '../../src/core/recovery/commands';
import { queueOf } from '../../src/core/tasks/task';
import { Supervisor } from '../../src/engine/supervisor';
import { initialRecovery } from '../../src/core/recovery/state';
import { statusOf } from '../../src/core/recovery/status';
import { readPolicy } from '../../src/core/settings/policy';

export const START = Date.parse('2027-01-10T22:00Z');

export const BLOCKED = { state: 'blocked', obstacle: 'a dialog is open' };
export const received = (text, at) => ({ id: crypto.randomUUID(), at, ending: 'under-way', ...fingerprintOf(text) });

/** The supervisor, with the test in the place of its driver and its chores. */
class Steered extends Supervisor {
  drive(_driver, effect) {
    this.options.onEffect(effect);
  }

  run(chore) {
    this.options.onChore(chore);
    return new Promise(() => {});
  }
}

/** A session with a made-up Claude and clock. */
export class Simulation {
  now = START;
  steady = 0;
  seen = { ...NOTHING_SEEN, input: READY };
  conversation = null;
  oneShot = false;
  chance = 0.5;
  effects = [];
  chores = [];
  isNight = false;
  closesAtOnce = true;
  transcript = {};

  constructor(settings = {}) {
    this.policy = readPolicy(settings).policy;
    this.restart(initialRecovery(START));
  }

  /** Goes on from a stored state, as a new host does. */
  restart(state) {
    const { driver } = this;
    this.state = state;
    this.chore = undefined;
    const options = {
      policy: () => this.policy,
      onStep: (recovery) => (this.state = Object.freeze(recovery)),
      onEffect: (effect) => this.effects.push(effect),
      onChore: (chore) => this.chores.push((this.chore = chore)),
      notify: (notice) => this.effects.push({ type: 'notify', notice }),
      log() {},
      strayedTo: () => this.strayedTo,
      chores: Object.defineProperty({}, 'isNight', { get: () => this.isNight }),
    };
    const clock = {
      now: () => this.now,
      steady: () => this.steady,
      chance: () => this.chance,
      zone: 'UTC',
      after: () => () => {},
    };
    this.supervisor = new Steered(state, options, clock);
    this.supervisor.use(driver);
    return this;
  }

  get driver() {
    const adopt = (stop) => (this.seen = { ...this.seen, stop, outcome: 'stopped' });
    return Object.defineProperties(
      { look: () => this.seen, adopt, abort: () => this.effects.push({ type: 'abort' }) },
      { retryRules: { get: () => ({ oneShot: this.oneShot }) }, conversation: { get: () => this.conversation } },
    );
  }

  get context() {
    return this.supervisor.context();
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

  get queued() {
    return queueOf(this.state).map(({ text }) => text);
  }

  refusalOf(command) {
    return refusalOf(command, this.state, this.status);
  }

  dispatch(event) {
    this.supervisor.dispatch(event);
    return this.closesAtOnce && this.chore?.type === 'close'
      ? this.endChore({ type: 'closed', changes: null, range: null })
      : this;
  }

  endChore(result) {
    const taskId = this.chore.task?.id;
    this.chore = undefined;
    return this.dispatch({ taskId, ...result });
  }

  /** Adds entries to the transcript, each following from the last. */
  write(entries, transcript = this.transcript) {
    const added = (before, entry) => {
      const chain = { uuid: crypto.randomUUID(), parentUuid: before.tip, timestamp: new Date(this.now).toISOString() };
      return withLine(before, JSON.stringify({ ...entry, ...chain }));
    };
    this.transcript = entries.flat(2).reduce(added, transcript);
    return this.see({ ...writtenOf(this.transcript), hasTranscript: true });
  }

  /** Lets the turn stand still for so long. */
  stall(ms) {
    for (const end = this.steady + ms; this.steady < end; this.see()) this.steady += 2000;
    return this;
  }

  deliver(type = 'accepted', fields = {}) {
    return this.dispatch({ type: 'delivery', delivery: { type, ...fields } });
  }

  queue(...texts) {
    return this.dispatch({ type: 'enqueue', prompts: texts.map((text) => ({ id: text, text })) });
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

/** A session whose Claude writes a transcript. */
export class Session extends Simulation {
  add(fields, ...texts) {
    return this.dispatch({ type: 'enqueue', prompts: texts.map((text) => ({ id: text, text, ...fields })) });
  }

  /** Claude takes what is being sent, and writes these entries. */
  take(...entries) {
    if (this.state.phase.job.type === 'clear') this.deliver().write([], {}).see({ stop: null, outcome: null });
    return this.deliver()
      .begin('us')
      .write([prompt(this.submitted.at(-1)), ...entries]);
  }

  work(...entries) {
    return this.take(...entries)
      .write([closed])
      .finish();
  }

  turn(by, ...entries) {
    return this.begin(by)
      .write([...entries, closed])
      .finish();
  }

  fail(kind, fields) {
    return this.take(failed("You've hit your 5-hour limit · resets 11pm (UTC)")).stop(kind, fields);
  }

  check(passed, output = '1 failing') {
    const { taskId, command } = this.chore;
    return this.endChore({ type: 'checked', taskId, command, passed, output });
  }

  crash(transcript = this.transcript) {
    const { busy: working } = this.seen;
    this.seen = { ...NOTHING_SEEN, input: READY };
    this.restart(JSON.parse(JSON.stringify(this.state)));
    this.transcript = transcript;
    const history = historyOf(transcript, readingIn('UTC'));
    return this.dispatch({ type: 'revived', history, savedAt: this.now, working, afresh: false }).write([]);
  }

  later(ms) {
    return this.at(this.now + ms);
  }

  get outcomes() {
    return this.state.tasks.map(({ outcome, problems }) => [outcome, ...problems.map(({ type }) => type)].join(' '));
  }

  get details() {
    return this.state.tasks.flatMap(({ problems }) => problems.map(({ detail }) => detail));
  }
}
