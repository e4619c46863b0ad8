import assert from 'node:assert/strict';
import { readPolicy } from '../../../src/core/settings/policy';
import { Supervisor } from '../../../src/engine/supervisor';
import { BLOCKED, Simulation, START } from '../../support/simulation';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const SETTINGS = { jitterMin: '0s', jitterMax: '0s' };

/** A supervisor that goes on from this simulation, driven by its own timers alone. */
function leftAlone({ state, seen }) {
  const run = { steady: 0, shift: 0, looks: 0, sentAt: [], notices: [] };
  const now = () => START + run.steady + run.shift;
  let timer;
  const after = (ms, fire) => ((timer = { at: run.steady + ms, fire }), () => (timer = undefined));
  const options = {
    policy: () => readPolicy(SETTINGS).policy,
    onStep: () => run.looks++,
    notify: ({ type, only }) => run.notices.push([type, only, run.steady]),
    log() {},
  };
  const supervisor = new Supervisor(state, options, {
    now,
    steady: () => run.steady,
    chance: () => 0,
    zone: 'UTC',
    after,
  });
  supervisor.drive = () => run.sentAt.push(now());
  supervisor.use({ look: () => seen });
  supervisor.dispatch({ type: 'look' });
  run.pass = (ms) => {
    const end = run.steady + ms;
    while (timer.at <= end) {
      run.steady = timer.at;
      timer.fire();
    }
    run.steady = end;
    return run;
  };
  return run;
}

const waitingUntil = (resetAt) => leftAlone(new Simulation(SETTINGS).begin().stop('usage-limit', { resetAt }));

describe('a session that is left alone', () => {
  it('is looked at once a minute while it waits, and resumed at the very instant', () => {
    const run = waitingUntil(START + HOUR + 777).pass(MINUTE);
    run.looks = 0;
    assert.equal(run.pass(10 * MINUTE).looks, 10);
    assert.deepEqual(run.pass(HOUR).sentAt, [START + HOUR + 777]);
  });

  for (const [name, shift, sentAfter] of [
    ['a sleep past the reset', 2 * HOUR, 2 * SECOND],
    ['a clock that is set forward', 30 * MINUTE, 29 * MINUTE],
    ['a clock that is set back', -HOUR, 119 * MINUTE],
  ]) {
    it(`is resumed in time after ${name}`, () => {
      const run = waitingUntil(START + HOUR).pass(MINUTE);
      run.shift = shift;
      assert.equal(run.pass(sentAfter - 1).sentAt.length, 0);
      assert.equal(run.pass(1).sentAt.length, 1);
    });
  }

  for (const [name, dialogSince, postedAt] of [
    ['that has just opened', undefined, MINUTE],
    ['that opened before there was a host', START - 50 * SECOND, 10 * SECOND],
  ]) {
    it(`tells the editor at once of a dialog ${name}, and the webhook when it is a minute old`, () => {
      const { state, seen } = new Simulation().begin();
      const run = leftAlone({ state, seen: { ...seen, dialog: true, dialogSince, input: BLOCKED } });
      assert.deepEqual(run.pass(HOUR).notices, [
        ['dialog', 'timeline', 0],
        ['dialog', 'webhook', postedAt],
      ]);
    });
  }
});
