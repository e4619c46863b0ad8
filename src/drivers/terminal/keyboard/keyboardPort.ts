import type { Keybindings } from '../../../claude/keybindings';
import type { Screen } from '../../../claude/screen/screen';
import type { TerminalObservation } from '../screen/observer';

/** One look at a running `claude`, with all that the keyboard needs. */
export interface TerminalState extends TerminalObservation, Pick<Screen, 'box' | 'asksToReview' | 'conversation'> {
  /** Undefined where vim mode is off. */
  vimMode: 'insert' | 'normal' | undefined;
  midFrame: boolean;
  /** Counts the chunks that it has written. */
  outputs: number;
  /** Undefined where Claude Code's own files cannot be read. */
  conversationId: string | undefined;
  /** When the transcript last got a prompt. */
  promptAt: number | undefined;
}

/** What the keyboard needs of a running `claude`. */
export interface KeyboardPort {
  /** Undefined just after they have changed, when no key that depends on them is safe. */
  readonly bindings: Keybindings | undefined;
  /** Undefined once it has exited, or the user has taken over. */
  look(): TerminalState | undefined;
  press(keys: string): void;
  /** Enlarges a screen that is too small to type in. False if there was no need. */
  makeRoom(): boolean;
  /** Keeps the user's keys back, or lets them through again. They are held when the keyboard takes over. */
  holdUserKeys(held: boolean): void;
  /** The user has pressed a key that is being kept back. */
  userIsWaiting(): boolean;
  /** `claude` has not answered for so long that nobody should wait for the keyboard, which goes on only to tidy up. */
  onOverdue(): void;
  warn(problem: string): void;
  now(): number;
  sleep(ms: number): Promise<void>;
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
  port: KeyboardPort,
  test: Test,
  isOver: (seen: TerminalState, waitedMs: number) => boolean,
): Promise<TerminalState | undefined> {
  for (let waited = 0; ;) {
    const seen = port.look();
    if (!seen || (!seen.midFrame && test(seen))) return seen;
    if (isOver(seen, waited)) return undefined;
    if (waited >= OVERDUE_MS) port.onOverdue();
    const pause = waited < IN_FLIGHT_MS ? POLL_MS : SLOW_POLL_MS;
    await port.sleep(pause);
    waited += pause;
  }
}

/** The first whole screen on which `test` holds, if one comes in time. */
export const until = (port: KeyboardPort, test: Test, patienceMs = PATIENCE_MS): Promise<TerminalState | undefined> =>
  poll(port, test, (_, waited) => waited >= patienceMs);

/** Like `until`, but the time runs only once `claude` has shown that it is not frozen: until then it may yet read our keys. */
export function untilAwake(port: KeyboardPort, test: Test): Promise<TerminalState | undefined> {
  let outputs = 0;
  let awakeAt = Infinity;
  return poll(port, test, (seen, waited) => {
    if (waited < IN_FLIGHT_MS) outputs = seen.outputs;
    else if (seen.outputs !== outputs) awakeAt = Math.min(awakeAt, waited);
    return waited - awakeAt >= PATIENCE_MS;
  });
}

const stateOf = (seen: TerminalState | undefined): string =>
  JSON.stringify([seen?.surface, seen?.box, seen?.turn, seen?.waitArmed, seen?.vimMode]);

/** Presses keys, and waits until they have changed something. */
export function pressAndSee(port: KeyboardPort, keys: string): Promise<TerminalState | undefined> {
  const before = port.look();
  if (!before) return Promise.resolve(undefined);
  port.press(keys);
  return untilAwake(port, (seen) => stateOf(seen) !== stateOf(before));
}

/** The bindings, once Claude Code has had the time to load them too. */
export async function settledBindings(port: KeyboardPort): Promise<Keybindings | undefined> {
  await until(port, () => port.bindings !== undefined);
  return port.bindings;
}

export const isEmptyPrompt = (seen: TerminalState | undefined): boolean =>
  seen?.surface === 'prompt' && seen.draft === null;
