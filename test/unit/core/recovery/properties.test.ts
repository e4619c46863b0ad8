import assert from 'node:assert/strict';
import { READY, SETTLING } from '../../../../src/core/observation';
import { isStillWanted } from '../../../../src/core/recovery/next';
import { Recovery } from '../../../../src/core/recovery/state';
import { STOP_KINDS } from '../../../../src/core/stop';
import { seeded } from '../../../support/random';
import { BLOCKED, Simulation } from '../../../support/simulation';

const SETTINGS = { maxRetries: 2, 'interrupted.retries': 2, 'safeguard.retries': 1, maxResumes: 6 };
const BOUNDS = { 'usage-limit': 2, interrupted: 2, safeguard: 1, transient: Infinity, 'needs-user': 0 };

/** Plays random events, and keeps its own account of what may be sent. Returns how many resumes went out. */
function play(seed) {
  const random = seeded(seed);
  const run = new Simulation(SETTINGS);
  const [resumed, cancelled, sentPrompts] = [new Set(), new Set(), new Set()];
  let [tries, resumes, asked, forced, paused, turnIsOurs] = [{}, 0, false, false, false, false];

  const enter = () => {
    if (!isStillWanted(run.state, run.context) || run.seen.input !== READY) return run.deliver('not-sent');
    const { stop, busy } = run.seen;
    const { taskId } = run.state.phase.job;
    assert.ok(!busy && (!paused || forced), 'typed into a turn, or through a pause');
    if (taskId) {
      assert.ok(
        !stop && !sentPrompts.has(taskId) && Number(taskId) > Math.max(-1, ...sentPrompts),
        'a prompt out of turn',
      );
      sentPrompts.add(taskId);
    } else {
      assert.ok(!resumed.has(stop.id), 'typed twice for one stop');
      assert.ok(!cancelled.has(stop.id), 'typed after a cancel');
      resumed.add(stop.id);
      if (!asked) {
        assert.ok(run.now >= (stop.resetAt ?? 0), 'typed before the reset');
        assert.ok(
          (tries[stop.kind] = (tries[stop.kind] ?? 0) + 1) <= BOUNDS[stop.kind],
          `past the bound for ${stop.kind}`,
        );
        assert.ok(++resumes <= SETTINGS.maxResumes, 'past maxResumes');
      }
    }
    [asked, forced, turnIsOurs] = [false, false, true];
    return run.deliver();
  };
  const ask = (command) => {
    // The user's own word starts afresh.
    for (const set of [cancelled, resumed]) if (run.state.phase.name !== 'confirming') set.delete(run.seen.stop?.id);
    [asked, forced, tries, resumes] = [true, true, {}, 0];
    run.dispatch(command);
  };
  const cancel = (how) => {
    if (run.status.resumeAt !== null && run.seen.stop) cancelled.add(run.seen.stop.id);
    how();
  };
  const begin = () => {
    const by = turnIsOurs ? 'us' : random.pick(['user', 'claude']);
    if (by === 'user') [tries, resumes] = [{}, 0];
    turnIsOurs = false;
    run.begin(by);
  };
  const progress = (how) => {
    tries = {};
    how();
  };
  const stop = (kind) =>
    run.stop(kind, { resetAt: kind === 'usage-limit' ? random.pick([null, run.now - 5000, run.now + 60_000]) : null });

  const whileBusy = [
    () => stop(random.pick(STOP_KINDS)),
    () => stop('usage-limit'),
    () => stop('interrupted'),
    () => run.see({ progress: run.seen.progress === 'tool' ? 'tool' : 'answering' }),
    () => progress(() => (random.chance(0.5) ? run.finish() : run.see({ progress: 'tool' }))),
  ];
  const rarely = [
    begin,
    () => ask({ type: 'resumeNow' }),
    () => ask({ type: 'resumeAt', at: run.now + 30_000 }),
    () => cancel(() => run.dispatch({ type: 'cancel' })),
    () => cancel(() => run.see({ cancelledAt: run.seen.cancelledAt + 1 })),
    () => run.dispatch({ type: 'pause', paused: (paused = random.chance(0.3)) }),
    () => run.see({ input: random.pick([READY, READY, READY, BLOCKED, SETTLING]) }),
    () => run.deliver('not-sent', { obstacle: 'stuck' }),
    (step) => {
      if (run.queued.length === 0 && !run.seen.stop) resumes = 0;
      run.dispatch({ type: 'enqueue', prompts: [{ id: String(step), text: 'queued' }] });
    },
  ];

  for (let step = 0; step < 300; step++) {
    const before = run.submitted.length;
    run.chance = random.next();
    if (random.chance(0.2)) random.pick(rarely)(step);
    else if (run.state.phase.name === 'sending') enter();
    else if (run.seen.busy) random.pick(whileBusy)();
    else if (turnIsOurs && random.chance(0.9)) begin();
    else run.at(run.now + random.pick([-20_000, 500, 10_000, 100_000, 4_000_000]));
    if (run.submitted.length > before) assert.ok(run.seen.input === READY, 'began typing at a bad moment');
  }
  assert.deepEqual(Recovery.parse(JSON.parse(JSON.stringify(run.state))), run.state);
  return resumed.size;
}

describe('recovery, under random events', () => {
  it('never types twice for one stop, after a cancel, or past a bound', () => {
    let resumes = 0;
    for (let seed = 0; seed < 600; seed++) {
      try {
        resumes += play(seed);
      } catch (error) {
        error.message = `seed ${seed}: ${error.message}`;
        throw error;
      }
    }
    assert.ok(resumes > 2000, `only ${resumes} resumes were exercised`);
  });
});
