// Waking a process costs more than the little that each of its timers does. So those that run all night wake together.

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
