import type { Orders } from '../sessions/link/messages';
import type { Engine } from './engine';

/** The longest that Claude Code lets a request last. */
const TIMEOUT_MS = 600_000;
/**
 * A panel begins no turn while a request of ours awaits its answer. So the host answers at once, and rings within that
 * answer. Where another plugin holds answers back until they are whole, we soon give up.
 */
const FIRST_RING_MS = 2000;
const MOST_TIMEOUTS = 3;

let stage: 'away' | 'coming' | 'waiting' = 'away';
let triedSerial = 0;
let timeouts = 0;

/** Has `onRing` called whenever the host has news, and when the bell is lost. False while we must poll. */
export function waitAtBell($: Engine, { bell, serial }: Orders, onRing: () => void): boolean {
  if (bell && stage === 'away' && serial !== triedSerial && timeouts < MOST_TIMEOUTS) {
    triedSerial = serial;
    void stay($, bell, onRing);
  }
  return stage === 'waiting';
}

async function stay($: Engine, socketPath: string, onRing: () => void): Promise<void> {
  stage = 'coming';
  const leave = new AbortController();
  const patience = $.clock.after(FIRST_RING_MS, () => leave.abort());
  try {
    for await (const _ of $.http.stream(
      'http://localhost/',
      { socketPath, timeoutMs: TIMEOUT_MS },
      { signal: leave.signal },
    )) {
      patience.cancel();
      stage = 'waiting';
      timeouts = 0;
      onRing();
    }
  } catch {
    // The host has gone, or a policy allows no request.
  }
  patience.cancel();
  if (leave.signal.aborted) timeouts++;
  stage = 'away';
  onRing();
}
