import { isDeepStrictEqual } from 'node:util';
import { NOTHING_SEEN, type Observation } from '../core/observation';
import { allowsBuiltInContinue, isStillWanted } from '../core/recovery/act';
import type { Context, Delivery, Effect, Event } from '../core/recovery/events';
import { reduce } from '../core/recovery/reduce';
import { jobOf, stopOf, type Job, type Recovery } from '../core/recovery/state';
import { statusOf, type Status } from '../core/recovery/status';
import { messageOf } from '../core/result';
import type { Policy } from '../core/settings/policy';
import type { Notice } from '../core/wording/notices';
import { UNKNOWN, type Driver } from '../drivers/driver';
import { withStagger } from '../platform/locks';
import { LOCAL_ZONE } from './settings';

/** Timers do not count sleep, so the clock is compared at least this often. */
const CLOCK_CHECK_MS = 2000;
const ACTIVE_CHECK_MS = 500;
/** A longer time between two looks was spent asleep. */
const LONGEST_GAP_MS = 2 * CLOCK_CHECK_MS;

interface Options {
  policy(): Policy;
  /** Called after every step and before anything is sent, so that the intent is saved first. */
  onStep(recovery: Recovery, status: Status, seen: Observation): void;
  /** Awaited before a job is handed to the driver. It may give an obstacle. */
  beforeJob?(job: Job): Promise<string | undefined>;
  /** Completes what the driver has seen. */
  enrich?(seen: Observation): Observation;
  notify(notice: Notice): void;
  log(line: string): void;
}

/** Runs the reducer for one session: gives it the time, chance and what is seen, and carries out its effects. */
export class Supervisor {
  private driver?: Driver;
  private timer?: NodeJS.Timeout;
  private driverBusy = false;
  private stopped = false;
  private quiet = { mark: '', ms: 0, checkedAt: performance.now() };

  constructor(
    private state: Recovery,
    private readonly options: Options,
  ) {}

  /** While there is no driver, commands are taken but nothing is followed or sent. */
  use(driver: Driver | undefined): void {
    this.driver = driver;
    this.driverBusy = false;
  }

  /** Applies an event, then looks at where that leaves things. */
  dispatch(event: Event): void {
    if (event.type !== 'look') this.step(event);
    const stop = stopOf(this.state.phase);
    if (event.type === 'revived' && stop) this.driver?.adopt(stop);
    this.step({ type: 'look' });
  }

  allowsBuiltInContinue(): boolean {
    return allowsBuiltInContinue(this.state, this.context());
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private context(): Context {
    const looked = this.driver?.look() ?? NOTHING_SEEN;
    const seen = this.options.enrich?.(looked) ?? looked;
    return {
      ...this.driver?.retryRules,
      seen,
      now: Date.now(),
      zone: LOCAL_ZONE,
      chance: Math.random(),
      policy: this.options.policy(),
      quietMs: this.quietFor(seen),
      driverBusy: this.driverBusy,
    };
  }

  private quietFor({ busy, dialog, turn, activity }: Observation): number {
    const mark = `${turn} ${activity.mark}`;
    const checkedAt = performance.now();
    const moved = !busy || dialog || mark !== this.quiet.mark;
    const ms = moved ? 0 : this.quiet.ms + Math.min(checkedAt - this.quiet.checkedAt, LONGEST_GAP_MS);
    this.quiet = { mark, ms, checkedAt };
    return ms;
  }

  private step(event: Event): void {
    if (this.stopped) return;
    const { driver, state: before } = this;
    const context = this.context();
    const { state, effects } =
      driver || event.type !== 'look' ? reduce(before, event, context) : { state: before, effects: [] };
    this.state = isDeepStrictEqual(state, before) ? before : state;
    const status = statusOf(state, context);
    if (state.phase.name !== before.phase.name) this.options.log(describeStep(before, state, event, status, context));

    clearTimeout(this.timer);
    const untilDue = (status.resumeAt ?? Infinity) - context.now;
    const active = status.state === 'working' || untilDue <= 0;
    this.timer = setTimeout(
      () => this.step({ type: 'look' }),
      active ? ACTIVE_CHECK_MS : Math.min(untilDue, CLOCK_CHECK_MS),
    );

    for (const effect of effects) if (effect.type === 'notify') this.options.notify(effect.notice);
    this.options.onStep(this.state, status, context.seen);
    for (const effect of effects) if (driver && effect.type !== 'notify') void this.drive(driver, effect);
  }

  private async drive(driver: Driver, effect: Exclude<Effect, { type: 'notify' }>): Promise<void> {
    this.driverBusy = true;
    const event: Event =
      effect.type === 'stopBuiltInWait'
        ? { type: 'waitStopped', obstacle: await this.stopBuiltInWait(driver) }
        : { type: 'delivery', delivery: await this.deliver(driver, effect) };
    // What became of a job under a `claude` that has gone since is for the transcript to say.
    if (this.driver !== driver) return;
    this.driverBusy = false;
    this.dispatch(event);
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
    const job = jobOf(this.state.phase);
    try {
      const obstacle = job && (await this.options.beforeJob?.(job));
      if (obstacle) return { type: 'not-sent', obstacle };
      this.options.log(effect.type === 'submit' ? 'sending a prompt' : 'beginning a new conversation');
      if (effect.type === 'newConversation') return await driver.newConversation(isWanted);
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
