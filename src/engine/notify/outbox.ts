import pLimit from 'p-limit';
import { MINUTE, SECOND } from '../../core/time/durations';
import { after } from '../../platform/timers';

export interface Failure {
  reason: string;
  /** Trying again would not help. */
  isFinal: boolean;
  /** How long the server has asked us to stay away. */
  retryAfter?: number;
}

/** One try, which must end within `timeout`. Undefined means that it worked. */
export type Attempt = (timeout: number) => Promise<Failure | undefined>;

/** It stands still while the machine sleeps, so that sleep uses up no post's time. */
interface SteadyClock {
  now(): number;
  /** Calls `then` after `ms`, and returns what cancels that. */
  after(ms: number, then: () => void): () => void;
}

export const TRY_TIMEOUT = 10 * SECOND;
/** The last one repeats. */
const PAUSES = [2 * SECOND, 5 * SECOND, 15 * SECOND, 30 * SECOND, MINUTE, 2 * MINUTE, 5 * MINUTE];
const GIVE_UP_AFTER = 45 * MINUTE;
const PAUSES_WHEN_LEAVING = [SECOND, 2 * SECOND, 3 * SECOND];
const LEAVE_WITHIN = 10 * SECOND;

/** The posts of one session. They go in order, and each is tried until it arrives or its time is up. */
export class Outbox {
  private readonly inTurn = pLimit(1);
  private leaveBy = Infinity;
  private readonly lastPauses = [...PAUSES_WHEN_LEAVING];
  /** The server's Retry-After, which holds for the posts behind as well. */
  private notBefore = 0;
  private cutPauseShort?: () => void;

  constructor(private readonly clock: SteadyClock = { now: () => performance.now(), after }) {}

  /** The process wants to end, so the posts get only a few more tries. */
  leave(): void {
    if (this.leaveBy !== Infinity) return;
    this.leaveBy = this.clock.now() + LEAVE_WITHIN;
    this.cutPauseShort?.();
  }

  /** Resolves with the reason if the post fails for good. */
  send(attempt: Attempt): Promise<string | undefined> {
    const giveUpAt = this.clock.now() + GIVE_UP_AFTER;
    // The server may be back, and news should not sit out an older post's pause.
    if (this.leaveBy === Infinity) this.cutPauseShort?.();
    return this.inTurn(() => this.deliver(attempt, giveUpAt));
  }

  /** The address has changed, so what the last server asked for is void. */
  startAfresh(): void {
    this.notBefore = 0;
    this.cutPauseShort?.();
  }

  private async deliver(attempt: Attempt, giveUpAt: number): Promise<string | undefined> {
    let reason: string | undefined;
    for (let tries = 0; ; tries++) {
      while (this.clock.now() < this.notBefore) {
        if (this.notBefore >= Math.min(giveUpAt, this.leaveBy)) return reason ?? 'the server has asked for a pause';
        await this.pause(this.notBefore - this.clock.now());
      }
      const timeout = Math.ceil(Math.min(TRY_TIMEOUT, this.leaveBy - this.clock.now()));
      if (timeout <= 0) return reason ?? 'the session ended before it could be sent';
      const failure = await attempt(timeout);
      if (!failure || failure.isFinal) return failure?.reason;
      reason = failure.reason;
      const now = this.clock.now();
      // A server that asks for more must not silence the posts of the days to come.
      this.notBefore = now + Math.min(failure.retryAfter ?? 0, GIVE_UP_AFTER);
      const pause = this.leaveBy === Infinity ? PAUSES[Math.min(tries, PAUSES.length - 1)] : this.lastPauses.shift();
      if (pause === undefined || Math.max(now + pause, this.notBefore) >= Math.min(giveUpAt, this.leaveBy))
        return reason;
      await this.pause(pause);
    }
  }

  private pause(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const cancel = this.clock.after(ms, resolve);
      this.cutPauseShort = () => {
        cancel();
        resolve();
      };
    });
  }
}
