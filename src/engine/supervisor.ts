import { isDeepStrictEqual } from 'node:util';
import { canStall, NOTHING_SEEN, type Observation } from '../core/observation';
import { allowsBuiltInContinue } from '../core/recovery/act';
import type { Chore, Context, Delivery, Effect, Event } from '../core/recovery/events';
import { isStillWanted } from '../core/recovery/next';
import { reduce } from '../core/recovery/reduce';
import { stopOf, type Recovery } from '../core/recovery/state';
import { statusOf, type Status } from '../core/recovery/status';
import { choreOf } from '../core/recovery/tasks';
import { messageOf } from '../core/result';
import type { Policy } from '../core/settings/policy';
import type { Notice } from '../core/wording/notices';
import { UNKNOWN, type Driver } from '../drivers/driver';
import { withStagger } from '../platform/locks';
import { after, PULSE_MS, untilPulse } from '../platform/timers';
import { Chores } from './chores';
import { LOCAL_ZONE } from './settings';

/** Timers do not count sleep, so the clock is compared at least this often. */
const CLOCK_CHECK_MS = PULSE_MS;
const ACTIVE_CHECK_MS = 500;
/** The transcript trails the end of a turn by about a tenth of a second, and the next task waits for it. */
const WRITING_CHECK_MS = 20;
const RESTING_CHECK_MS = 60_000;
/** Longer than the short waits that end with no event, such as for a dialog to count or a small terminal to be covered. */
const AT_REST_AFTER_MS = 14_000;
/** A longer time between two looks was spent asleep. */
const LONGEST_GAP_MS = 2 * CLOCK_CHECK_MS;

interface Options {
  policy(): Policy;
  /** Called after every step and before anything is sent, so that the intent is saved first. */
  onStep(recovery: Recovery, status: Status, seen: Observation): void;
  /** Awaited before a job is handed to the driver. It may give an obstacle. */
  beforeJob?(): Promise<string | undefined>;
  /** A session that takes no tasks has none. */
  chores?: Pick<Chores, 'isNight' | 'run'>;
  /** With no driver, whether the session is followed all the same, by what `enrich` says. Nothing is sent. */
  isVacant?(): boolean;
  strayedTo?(): Context['strayedTo'];
  /** Completes what the driver has seen. */
  enrich?(seen: Observation): Observation;
  notify(notice: Notice): void;
  log(line: string): void;
}

/** Time and chance. `steady` counts milliseconds, and is never set. */
export interface Clock {
  now(): number;
  steady(): number;
  chance(): number;
  zone: string;
  /** Calls `then` after `ms`, and returns what cancels that. */
  after(ms: number, then: () => void): () => void;
}

const SYSTEM_CLOCK: Clock = {
  now: () => Date.now(),
  steady: () => performance.now(),
  chance: Math.random,
  zone: LOCAL_ZONE,
  after,
};

/** Runs the reducer for one session: gives it the time, chance and what is seen, and carries out its effects. */
export class Supervisor {
  private driver?: Driver;
  private cancelTimer?: () => void;
  private driverBusy = false;
  private chore?: { of: Chore; calledOff: AbortController; done: Promise<void> };
  private stopped = false;
  /** When something last happened, by the steady clock. */
  private stirredAt = 0;
  private quiet = { mark: '', ms: 0, checkedAt: 0 };

  constructor(
    private state: Recovery,
    private readonly options: Options,
    private readonly clock: Clock = SYSTEM_CLOCK,
  ) {}

  /** While there is no driver, commands are taken but nothing is followed or sent. */
  use(driver: Driver | undefined): void {
    this.driver = driver;
    this.driverBusy = false;
  }

  /** Applies an event, then looks at where that leaves things. */
  dispatch(event: Event): void {
    this.stirredAt = this.clock.steady();
    if (event.type === 'delivery' || event.type === 'waitStopped') this.driverBusy = false;
    if (['closed', 'withdrawn', 'checked', 'gitFailed'].includes(event.type)) this.chore = undefined;
    if (event.type !== 'look') this.step(event);
    const stop = stopOf(this.state.phase);
    if (event.type === 'revived' && stop) this.driver?.adopt(stop);
    this.step({ type: 'look' });
  }

  /** The state that an event would lead to. Nothing is done. */
  stateAfter(event: Event): Recovery {
    return reduce(this.state, event, this.context()).state;
  }

  allowsBuiltInContinue(): boolean {
    return allowsBuiltInContinue(this.state, this.context());
  }

  /** Resolves when a chore that is under way has ended, with the state that holds its result. */
  async stop(): Promise<Recovery> {
    this.stopped = true;
    this.cancelTimer?.();
    this.chore?.calledOff.abort();
    await this.chore?.done;
    return this.state;
  }

  protected context(): Context {
    const looked = this.driver?.look() ?? NOTHING_SEEN;
    const seen = this.options.enrich?.(looked) ?? looked;
    const isNight = this.options.chores?.isNight ?? false;
    return {
      ...this.driver?.retryRules,
      seen,
      now: this.clock.now(),
      zone: this.clock.zone,
      chance: this.clock.chance(),
      policy: this.options.policy(),
      quietMs: this.quietFor(seen, isNight),
      conversation: this.driver?.conversation,
      isNight,
      strayedTo: this.options.strayedTo?.(),
      canAbort: this.driver?.abort !== undefined,
      driverBusy: this.driverBusy || !this.driver,
      choreBusy: this.chore !== undefined,
    };
  }

  private quietFor(seen: Observation, isNight: boolean): number {
    const mark = `${seen.turn} ${seen.activity.mark}`;
    const checkedAt = this.clock.steady();
    const moved = !canStall(seen, isNight) || mark !== this.quiet.mark;
    const ms = moved ? 0 : this.quiet.ms + Math.min(checkedAt - this.quiet.checkedAt, LONGEST_GAP_MS);
    this.quiet = { mark, ms, checkedAt };
    return ms;
  }

  private step(event: Event): void {
    if (this.stopped) return;
    const { driver, state: before } = this;
    const context = this.context();
    const { state, effects } =
      driver || event.type !== 'look' || this.options.isVacant?.()
        ? reduce(before, event, context)
        : { state: before, effects: [] };
    this.state = isDeepStrictEqual(state, before) ? before : state;
    const status = statusOf(state, context);
    if (state.phase.name !== before.phase.name) this.options.log(describeStep(before, state, event, status, context));

    if (this.state !== before) this.stirredAt = this.clock.steady();
    this.lookAgain(context.now, this.restAfter(status, context.now));

    for (const effect of effects) if (effect.type === 'notify') this.options.notify(effect.notice);
    this.options.onStep(this.state, status, context.seen);
    // A check is of no use once its task has been skipped, or Claude is at work on the files again.
    if (this.chore && !isDeepStrictEqual(this.chore.of, choreOf(this.state, context))) this.chore.calledOff.abort();
    for (const effect of effects) {
      if (effect.type === 'run') {
        const calledOff = new AbortController();
        this.chore = { of: effect.chore, calledOff, done: this.run(effect.chore, calledOff.signal) };
      } else if (effect.type === 'adopt') driver?.adopt(effect.stop);
      else if (effect.type === 'abort') driver?.abort?.();
      else if (driver && effect.type !== 'notify') {
        this.driverBusy = true;
        void this.drive(driver, effect);
      }
    }
  }

  /** Drivers tell of what happens, so a session at rest is looked at only in case one has missed something. */
  private restAfter({ state, why, resumeAt }: Status, now: number): number {
    const untilDue = (resumeAt ?? Infinity) - now;
    if (why === 'writing') return WRITING_CHECK_MS;
    if (state === 'working' || untilDue <= 0) return ACTIVE_CHECK_MS;
    const isAtRest = why !== 'dialog' && this.clock.steady() - this.stirredAt >= AT_REST_AFTER_MS;
    return Math.min(untilDue, isAtRest ? RESTING_CHECK_MS : CLOCK_CHECK_MS);
  }

  /** Looks after `ms` by the wall clock, and also as soon as that is found to have jumped. */
  private lookAgain(now: number, ms: number): void {
    const sleep = ms > CLOCK_CHECK_MS ? Math.min(ms, untilPulse(this.clock.steady())) : ms;
    this.cancelTimer?.();
    this.cancelTimer = this.clock.after(sleep, () => {
      const slept = this.clock.now() - now;
      if (Math.abs(slept - sleep) >= CLOCK_CHECK_MS) this.dispatch({ type: 'look' });
      else if (sleep === ms || slept >= ms) this.step({ type: 'look' });
      else this.lookAgain(now + slept, ms - slept);
    });
  }

  protected async run(chore: Chore, signal: AbortSignal): Promise<void> {
    for await (const done of this.options.chores?.run(chore, signal) ?? []) {
      if (this.stopped) this.state = reduce(this.state, done, this.context()).state;
      else this.dispatch(done);
    }
  }

  /** Readies the folder for a task. */
  private async open(chore: Chore | undefined): Promise<void> {
    for await (const done of (chore && this.options.chores?.run(chore)) ?? []) this.step(done);
  }

  protected async drive(
    driver: Driver,
    effect: Exclude<Effect, { type: 'notify' | 'run' | 'adopt' | 'abort' }>,
  ): Promise<void> {
    const event: Event =
      effect.type === 'stopBuiltInWait'
        ? { type: 'waitStopped', obstacle: await this.stopBuiltInWait(driver) }
        : { type: 'delivery', delivery: await this.deliver(driver, effect) };
    // What became of a job under a `claude` that has gone since is for the transcript to say.
    if (this.driver === driver) this.dispatch(event);
  }

  private stopBuiltInWait(driver: Driver): Promise<string | undefined> {
    this.options.log("cancelling Claude Code's own wait, which would send what we may not");
    return driver.stopBuiltInWait().catch(messageOf);
  }

  private async deliver(
    driver: Driver,
    effect: Extract<Effect, { type: 'submit' | 'newConversation' }>,
  ): Promise<Delivery> {
    const isWanted = (): boolean =>
      !this.stopped && this.driver === driver && isStillWanted(this.state, this.context());
    const first = effect.type === 'submit' ? effect.first : undefined;
    try {
      const [obstacle] = await Promise.all([this.options.beforeJob?.(), this.open(first)]);
      if (obstacle) return { type: 'not-sent', obstacle };
      this.options.log(effect.type === 'submit' ? 'sending a prompt' : 'beginning a new conversation');
      if (effect.type === 'newConversation') return await driver.newConversation(isWanted, effect.to);
      const submit = (): Promise<Delivery> => driver.submit({ text: effect.text, isWanted });
      return await (effect.staggered ? withStagger(submit) : submit());
    } catch (error) {
      this.options.log(`sending failed: ${messageOf(error)}`);
      return UNKNOWN;
    }
  }
}

function describeStep(before: Recovery, after: Recovery, event: Event, status: Status, { seen }: Context): string {
  const stop = stopOf(after.phase);
  const iso = (at: number): string => new Date(at).toISOString();
  const delivery = event.type === 'delivery' ? event.delivery : undefined;
  const facts = [
    event.type === 'look'
      ? `turn ${seen.turn}, begun by ${seen.startedBy}, is ${seen.outcome ?? 'under way'}`
      : (delivery?.type ?? event.type),
    delivery?.type === 'not-sent' && delivery.obstacle,
    stop && `${stop.kind}: ${stop.cause}`,
    stop?.resetAt && `reset ${iso(stop.resetAt)} (${stop.exact ? 'exact' : 'to the minute'})`,
    status.resumeAt && `resume ${iso(status.resumeAt)}`,
  ];
  return `${before.phase.name} -> ${after.phase.name}: ${facts.filter(Boolean).join('; ')}`;
}
