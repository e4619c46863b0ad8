import assert from 'node:assert/strict';
import { READY } from '../../../../src/core/observation';
import { allowsBuiltInContinue } from '../../../../src/core/recovery/act';
import { BLOCKED, Simulation, START } from '../../../support/simulation';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const RESET = START + HOUR;
const limited = (settings, fields) =>
  new Simulation(settings).begin().stop('usage-limit', { resetAt: RESET, ...fields });

/** The waits, in seconds, before each resume of a stop that keeps coming back. */
function waitsUntilGivingUp(kind, settings, fields) {
  const run = new Simulation(settings).begin();
  const waits = [];
  while (run.stop(kind, fields).status.state === 'waiting') waits.push(run.resume() / SECOND);
  assert.equal(run.notices.at(-1).type, 'gave-up');
  return waits;
}

describe('recovery', () => {
  const schedules = [
    ['a limit with no reset', 'usage-limit', { jitterMax: '0s', maxRetries: 5 }, {}, [600, 1200, 2400, 3600, 3600]],
    [
      'a limit that outlasts its reset',
      'usage-limit',
      { jitterMax: '0s', maxRetries: 5 },
      { resetAt: START },
      [0, 30, 60, 120, 240],
    ],
    ['an overload', 'transient', { 'overload.giveUpAfter': '20m' }, {}, [30, 60, 120, 240, 300, 300, 300]],
    ['a cut stream', 'interrupted', {}, {}, [5, 5]],
    ['a safeguard flag', 'safeguard', {}, {}, [8]],
    ['a safeguard flag with no retries', 'safeguard', { 'safeguard.retries': 0 }, {}, []],
  ];
  for (const [name, kind, settings, fields, waits] of schedules) {
    it(`waits ${waits.join(', ') || 'not at all'} for ${name}`, () =>
      assert.deepEqual(waitsUntilGivingUp(kind, settings, fields), waits));
  }

  it('adds the margin only to a reset that is known to the minute', () => {
    assert.equal(limited().status.resumeAt, RESET + 6 * SECOND);
    assert.equal(limited({}, { exact: false }).status.resumeAt, RESET + 66 * SECOND);
  });

  it('spreads a backoff by 15% each way', () => {
    const waitAt = (chance) => Object.assign(new Simulation(), { chance }).begin().stop('transient').resume();
    assert.deepEqual([waitAt(0), waitAt(1)], [25_500, 34_500]);
  });

  it('does not count sleep toward giving up on an outage', () => {
    const run = new Simulation()
      .begin()
      .stop('transient')
      .at(START + 5 * HOUR);
    assert.equal(run.deliver().begin('us').stop('transient').status.state, 'waiting');
  });

  it('starts the count again after a tool, but not after first words', () => {
    const after = (progress) => {
      const run = new Simulation({ 'interrupted.retries': 1 }).begin().stop('interrupted');
      run.resume();
      return run.see({ progress }).stop('interrupted').status.state;
    };
    assert.deepEqual([after('tool'), after('answering')], ['waiting', 'needs-user']);
  });

  it('says "has resumed" on progress, not on Enter', () => {
    const run = limited();
    run.resume();
    assert.equal(run.notices.length, 1);
    assert.match(run.see({ progress: 'answering' }).notices[1].text, /has reset, and Claude has resumed/);
  });

  it('never types again for a prompt that began no turn', () => {
    const run = limited()
      .at(RESET + MINUTE)
      .deliver()
      .at(RESET + 2 * MINUTE)
      .at(RESET + HOUR);
    assert.deepEqual([run.submitted, run.status.state], [['continue'], 'needs-user']);
  });

  it('tries again, later each time, when the keyboard fails, and says so once', () => {
    const run = limited()
      .at(RESET + MINUTE)
      .deliver('not-sent', { obstacle: 'stuck' });
    assert.equal(run.submitted.length, 1);
    run
      .at(run.now + 2 * SECOND)
      .deliver('not-sent', { obstacle: 'stuck' })
      .at(run.now + 2 * SECOND);
    assert.deepEqual([run.submitted.length, run.notices.filter(({ type }) => type === 'needs-user').length], [2, 1]);
  });

  it('keeps a cancel, and a chosen time, through a turn that Claude began by itself', () => {
    const again = (command) =>
      limited().dispatch(command).begin('claude').stop('usage-limit', { resetAt: RESET }).status;
    assert.equal(again({ type: 'cancel' }).state, 'held');
    assert.equal(again({ type: 'resumeAt', at: RESET + HOUR }).resumeAt, RESET + HOUR);
  });

  it('lets Resume Now through a pause and a cancel, without counting it', () => {
    const run = limited()
      .dispatch({ type: 'pause', paused: true })
      .dispatch({ type: 'cancel' })
      .dispatch({ type: 'resumeNow' });
    assert.deepEqual([run.submitted, run.deliver().state.run.resumes], [['continue'], 0]);
  });

  it('holds the queue past stopAt, until the user starts work again', () => {
    const run = new Simulation({ stopAt: '7am' })
      .begin()
      .dispatch({ type: 'enqueue', prompts: [{ id: '1', text: 'next' }] })
      .at(START + 10 * HOUR)
      .finish();
    assert.deepEqual([run.submitted, run.notices.at(-1).type], [[], 'bound']);
    assert.deepEqual(run.begin().finish().submitted, ['next']);
  });

  it('refuses a prompt beyond the limit of the queue', () => {
    const run = limited();
    run.queue(...Array.from({ length: 99 }, (_, id) => String(id)));
    const refusals = [1, 2].map((length) => run.refusalOf({ type: 'enqueue', prompts: Array.from({ length }) }));
    assert.deepEqual(refusals, [undefined, 'a queue holds at most 100 prompts, and this one has 99']);
  });

  it('sends a prompt that is queued at a limit, although a safeguard flag came earlier', () => {
    const run = new Simulation().begin().stop('safeguard');
    run.resume();
    run
      .stop('usage-limit', { resetAt: RESET })
      .dispatch({ type: 'enqueue', prompts: [{ id: '1', text: 'next' }] })
      .resume();
    assert.deepEqual(run.finish().submitted, ['continue', 'continue', 'next']);
  });

  it('goes on with the queue after giving up and Resume At', () => {
    const run = new Simulation({ 'interrupted.retries': 0 })
      .begin()
      .dispatch({ type: 'enqueue', prompts: [{ id: '1', text: 'next' }] });
    run.stop('interrupted').dispatch({ type: 'resumeAt', at: RESET }).resume();
    assert.deepEqual(run.finish().submitted, ['continue', 'next']);
  });

  it('goes on after a queued command that follows an interrupted turn', () => {
    const run = new Simulation().begin().see({ busy: false, outcome: 'interrupted' });
    for (const text of ['/model opus', 'next']) run.dispatch({ type: 'enqueue', prompts: [{ id: text, text }] });
    assert.deepEqual(run.deliver().at(START + MINUTE).submitted, ['/model opus', 'next']);
  });

  it('lets a pause hold an earlier Resume Now', () => {
    const run = limited()
      .see({ input: BLOCKED })
      .dispatch({ type: 'resumeNow' })
      .dispatch({ type: 'pause', paused: true });
    assert.deepEqual(run.see({ input: READY }).submitted, []);
    assert.deepEqual(run.dispatch({ type: 'pause', paused: false }).submitted, ['continue']);
  });

  it('tries a limit that names no reset for a day, but five times in a one-shot run', () => {
    const total = waitsUntilGivingUp('usage-limit', {}, {}).reduce((sum, wait) => sum + wait);
    assert.ok(total >= 24 * 3600 && total < 26 * 3600, `${total} s`);
    const run = Object.assign(new Simulation(), { oneShot: true }).begin();
    while (run.stop('usage-limit').status.state === 'waiting') run.resume();
    assert.equal(run.submitted.length, 5);
  });

  it('counts one outage toward overload.giveUpAfter, and not the limit between two', () => {
    const run = new Simulation().begin().stop('transient');
    run.resume();
    run.stop('usage-limit', { resetAt: START + 3 * HOUR }).resume();
    assert.equal(run.stop('transient').status.resumeAt, run.now + 30 * SECOND);
  });

  it('runs a command that met a limit again, in place of continueText', () => {
    assert.deepEqual(limited({}, { command: '/compact the tests' }).at(RESET + MINUTE).submitted, [
      '/compact the tests',
    ]);
  });

  it('resumes at a time that is chosen while paused, and stays paused', () => {
    const run = limited()
      .dispatch({ type: 'pause', paused: true })
      .dispatch({ type: 'resumeAt', at: RESET + HOUR });
    assert.equal(run.status.resumeAt, RESET + HOUR);
    assert.deepEqual([run.at(RESET + HOUR).submitted, run.state.paused], [['continue'], true]);
  });

  it('keeps a chosen time when the stop changes, and says so when it ends', () => {
    const run = limited().dispatch({ type: 'resumeAt', at: RESET + HOUR });
    assert.equal(run.begin().stop('transient').status.resumeAt, RESET + HOUR);
    const { text, time, level } = run.begin().finish().notices.at(-1);
    assert.deepEqual([time, level], [RESET + HOUR, 'info']);
    assert.match(text, /resume that you set for \{time\} is off/);
  });

  it('reports a turn that has stalled once, sends nothing, and clears when it moves', () => {
    const run = new Simulation().begin().queue('next');
    run.see({ activity: { mark: '', tool: 'Bash', detail: 'npm test' } }).stall(31 * MINUTE);
    assert.deepEqual([run.status.state, run.submitted], ['needs-user', []]);
    assert.deepEqual(
      run.notices.map(({ text }) => /no progress for 30m, in the tool Bash\./.test(text) && !text.includes('npm')),
      [true],
    );
    assert.equal(run.see({ activity: { mark: 'moved' } }).status.state, 'working');
  });

  it("lets Claude Code's own continue run only in place of a resume that is wanted", () => {
    const allows = (run) => allowsBuiltInContinue(run.state, run.context);
    const resumed = limited().see({ linked: true });
    resumed.resume();
    const held = [
      limited().dispatch({ type: 'cancel' }),
      limited().dispatch({ type: 'pause', paused: true }),
      limited().dispatch({ type: 'resumeAt', at: RESET + HOUR }),
      limited({ maxResumes: 0 }),
      limited({ stopAt: '22:30' }),
      limited().at(RESET + MINUTE),
      resumed.finish(),
    ];
    assert.deepEqual([allows(limited()), held.filter(allows).length], [true, 0]);
  });

  it("stops Claude Code's own wait past a bound, also after giving up", () => {
    const run = limited({ maxRetries: 1, maxResumes: 1 });
    run.resume();
    run.stop('usage-limit', { resetAt: RESET + HOUR }).see({ waitArmed: true });
    assert.deepEqual([run.notices.at(-1).type, run.effects.at(-1).type], ['gave-up', 'stopBuiltInWait']);
  });
});
