import { isDeepStrictEqual } from 'node:util';
import type { Observation } from '../core/detection/observation';
import type { Notice } from '../core/notices';
import type { Policy } from '../core/policy';
import { isStillWanted } from '../core/recovery/act';
import { reduce } from '../core/recovery/reduce';
import { type Context, type Effect, type Event, type Recovery, stopOf } from '../core/recovery/state';
import { type Status, statusOf } from '../core/recovery/status';
import { messageOf } from '../core/result';
import type { Claude } from './claude';
import { inTurn } from './turnstile';

/** Timers do not count sleep, so the clock is compared at least this often. */
const CLOCK_CHECK_MS = 2000;
const ACTIVE_CHECK_MS = 500;

export const LOCAL_ZONE = 'system';

interface Options {
  policy(): Policy;
  /** Called after every step and before any key, so that the intent to type is saved first. */
  onStep(recovery: Recovery, status: Status, seen: Observation): void;
  notify(notice: Notice): void;
  log(line: string): void;
}

/** Runs the reducer for one `claude`: gives it the time, chance and what is seen, and carries out its effects. */
export class Supervisor {
  private timer?: NodeJS.Timeout;
  private keyboardBusy = false;
  private stopped = false;

  constructor(
    private readonly claude: Claude,
    private state: Recovery,
    private readonly options: Options,
  ) {}

  /** Applies an event, then looks at where that leaves things. */
  dispatch(event: Event): void {
    if (event.type !== 'look') this.step(event);
    const stop = stopOf(this.state.phase);
    if (event.type === 'revived' && stop) this.claude.adopt(stop);
    this.step({ type: 'look' });
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private context(): Context {
    const { keyboardBusy } = this;
    return {
      ...this.claude.look(),
      now: Date.now(),
      zone: LOCAL_ZONE,
      draw: Math.random(),
      policy: this.options.policy(),
      keyboardBusy,
    };
  }

  private step(event: Event): void {
    if (this.stopped) return;
    const context = this.context();
    const before = this.state;
    const { state, effects } = reduce(before, event, context);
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
    for (const effect of effects) if (effect.type !== 'notify') void this.type(effect);
  }

  private async type(effect: Exclude<Effect, { type: 'notify' }>): Promise<void> {
    this.keyboardBusy = true;
    this.options.log(
      effect.type === 'submit'
        ? 'typing a prompt'
        : "cancelling Claude Code's own wait, which would send what we may not",
    );
    const obstacle = await (effect.type === 'submit' ? this.submit(effect) : this.claude.stopBuiltInWait()).catch(
      messageOf,
    );
    this.keyboardBusy = false;
    this.dispatch({ type: effect.type === 'submit' ? 'unsent' : 'waitStopped', obstacle });
  }

  private async submit({ text, staggered }: Extract<Effect, { type: 'submit' }>): Promise<string | undefined> {
    const { phase } = this.state;
    const isWanted = (): boolean =>
      !this.stopped && this.state.phase === phase && isStillWanted(this.state, this.context());
    const submit = (): Promise<string | undefined> =>
      this.claude.submit({ text, isWanted, onSent: () => this.step({ type: 'sent' }) });
    return staggered ? inTurn(submit) : submit();
  }
}

function describeStep(before: Recovery, after: Recovery, event: Event, status: Status, { seen }: Context): string {
  const stop = stopOf(after.phase);
  const iso = (at: number): string => new Date(at).toISOString();
  const facts = [
    event.type === 'look'
      ? `turn ${seen.turn}, begun by ${seen.startedBy}, is ${seen.outcome ?? 'under way'}`
      : event.type,
    'obstacle' in event && event.obstacle,
    stop && `${stop.kind}: ${stop.cause}`,
    stop?.resetAt && `reset ${iso(stop.resetAt)} (${stop.exact ? 'exact' : 'to the minute'})`,
    status.resumeAt && `resume ${iso(status.resumeAt)}`,
  ];
  return `${before.phase.name} -> ${after.phase.name}: ${facts.filter(Boolean).join('; ')}`;
}
