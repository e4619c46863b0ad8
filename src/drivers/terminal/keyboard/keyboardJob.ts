import { setTimeout as sleep } from 'node:timers/promises';
import type { Keybindings } from '../../../claude/keybindings';
import type { DisplayPort } from '../screen/mirror';
import type { TerminalState } from '../screen/watcher';

/** The `claude` that a job types into. */
export interface Target {
  display: Pick<DisplayPort, 'isCramped' | 'makeRoom' | 'uncover'>;
  /** Undefined just after they have changed. */
  bindings(): Keybindings | undefined;
  /** Undefined once it has exited. */
  look(): TerminalState | undefined;
  press(keys: string): void;
  /** Passes on a key of the user's. */
  pass(data: string): void;
  warn(problem: string): void;
}

/** One job of typing into a `claude`. The user's keys are kept back meanwhile, and passed on afterwards. */
export class KeyboardJob {
  /** `claude` has left a key unanswered for a long time. The job goes on, to tidy up when it wakes. */
  isOverdue = false;
  isOver = false;
  private held: string[] | undefined = [];
  private hasCovered = false;
  private giveUp = (): void => {};

  constructor(private readonly target: Target) {}

  get bindings(): Keybindings | undefined {
    return this.target.bindings();
  }

  /** Gives the result of `work`, or that of `whenOverdue` without waiting for it. */
  run<T>(work: () => Promise<T>, whenOverdue: () => T): Promise<T> {
    const overdue = new Promise<T>((resolve) => (this.giveUp = () => resolve(whenOverdue())));
    return Promise.race([work().finally(() => this.end()), overdue]);
  }

  /** True if the key is kept back. */
  keepsBack(data: string): boolean {
    // The user must be able to reach a `claude` that never answers us.
    if (this.isOverdue && this.held) this.end();
    this.held?.push(data);
    return this.held !== undefined;
  }

  /** Undefined once it has exited, or the user has taken over. */
  look(): TerminalState | undefined {
    return this.isOver ? undefined : this.target.look();
  }

  press(keys: string): void {
    if (!this.isOver) this.target.press(keys);
  }

  /** Enlarges a screen that is too small to type in. False if there was no need. */
  makeRoom(): boolean {
    const { display } = this.target;
    this.hasCovered = display.isCramped;
    if (this.hasCovered) display.makeRoom();
    return this.hasCovered;
  }

  holdUserKeys(hold: boolean): void {
    const { held = [] } = this;
    this.held = hold && !this.isOver ? held : undefined;
    if (this.held) return;
    if (this.hasCovered) this.target.display.uncover();
    this.hasCovered = false;
    for (const data of held) this.target.pass(data);
  }

  /** The user has pressed a key that is being kept back. */
  userIsWaiting(): boolean {
    return this.isOverdue || (this.held?.length ?? 0) > 0;
  }

  onOverdue(): void {
    this.isOverdue = true;
    this.giveUp();
  }

  warn(problem: string): void {
    // What was in the prompt of a `claude` that has exited is gone with it.
    if (this.target.look()) this.target.warn(problem);
  }

  now(): number {
    return Date.now();
  }

  sleep(ms: number): Promise<void> {
    return sleep(ms);
  }

  private end(): void {
    this.isOver = true;
    this.holdUserKeys(false);
  }
}

type Test = (seen: TerminalState) => boolean;

const POLL_MS = 25;
const SLOW_POLL_MS = 200;
const PATIENCE_MS = 8000;
/** Output that comes this soon after a key may have been written before it. */
const IN_FLIGHT_MS = 2000;
const OVERDUE_MS = 60_000;

/** Polls until `test` holds or `isOver`. Time is counted in polls, so a machine that sleeps uses none of it up. */
async function poll(
  job: KeyboardJob,
  test: Test,
  isOver: (seen: TerminalState, waitedMs: number) => boolean,
): Promise<TerminalState | undefined> {
  for (let waited = 0; ;) {
    const seen = job.look();
    if (!seen || (!seen.midFrame && test(seen))) return seen;
    if (isOver(seen, waited)) return undefined;
    if (waited >= OVERDUE_MS) job.onOverdue();
    const pause = waited < IN_FLIGHT_MS ? POLL_MS : SLOW_POLL_MS;
    await job.sleep(pause);
    waited += pause;
  }
}

/** The first whole screen on which `test` holds, if one comes in time. */
export const until = (job: KeyboardJob, test: Test, patienceMs = PATIENCE_MS): Promise<TerminalState | undefined> =>
  poll(job, test, (_, waited) => waited >= patienceMs);

/** Like `until`, but the time runs only once `claude` has shown that it is not frozen: until then it may yet read our keys. */
export function untilAwake(job: KeyboardJob, test: Test): Promise<TerminalState | undefined> {
  let outputs = 0;
  let awakeAt = Infinity;
  return poll(job, test, (seen, waited) => {
    if (waited < IN_FLIGHT_MS) outputs = seen.outputs;
    else if (seen.outputs !== outputs) awakeAt = Math.min(awakeAt, waited);
    return waited - awakeAt >= PATIENCE_MS;
  });
}

const stateOf = (seen: TerminalState | undefined): string =>
  JSON.stringify([seen?.surface, seen?.box, seen?.turn, seen?.waitArmed, seen?.vimMode]);

/** Presses keys, and waits until they have changed something. */
export function pressAndSee(job: KeyboardJob, keys: string): Promise<TerminalState | undefined> {
  const before = job.look();
  if (!before) return Promise.resolve(undefined);
  job.press(keys);
  return untilAwake(job, (seen) => stateOf(seen) !== stateOf(before));
}

/** The bindings, once Claude Code has had the time to load them too. */
export async function settledBindings(job: KeyboardJob): Promise<Keybindings | undefined> {
  await until(job, () => job.bindings !== undefined);
  return job.bindings;
}

export const isEmptyPrompt = (seen: TerminalState | undefined): boolean =>
  seen?.surface === 'prompt' && seen.draft === null;
