import { setTimeout as sleep } from 'node:timers/promises';

/** Waking a process costs more than the little that each of its timers does. So those that run all night wake together. */
export const PULSE_MS = 2000;
/** A timer may fire this much early. */
const SLACK_MS = 5;

/** From `steady`, a time of `performance.now()`, to the next pulse. */
export const untilPulse = (steady: number, period = PULSE_MS): number =>
  period + SLACK_MS - ((steady + SLACK_MS) % period);

/** Calls back at every pulse, or every so many, until the result is called. It keeps no process alive. */
export function onPulse(callback: () => void, every = 1): () => void {
  const arm = (): NodeJS.Timeout =>
    setTimeout(
      () => {
        timer = arm();
        callback();
      },
      untilPulse(performance.now(), every * PULSE_MS),
    ).unref();
  let timer = arm();
  return () => clearTimeout(timer);
}

/** Asks until `probe` gives something, and gives that. Undefined once `timeoutMs` have passed. */
export async function waitFor<T>(
  probe: () => T | false | undefined | Promise<T | false | undefined>,
  timeoutMs: number,
  everyMs = 50,
): Promise<T | undefined> {
  for (const since = performance.now(); ; await sleep(everyMs)) {
    const found = await probe();
    if (found || performance.now() - since >= timeoutMs) return found || undefined;
  }
}

/** Calls `then` after `ms`, and returns what cancels that. */
export function after(ms: number, then: () => void): () => void {
  const timer = setTimeout(then, ms);
  return () => clearTimeout(timer);
}

/** Holds up the whole process, so it is only for a few milliseconds. */
export function block(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}
