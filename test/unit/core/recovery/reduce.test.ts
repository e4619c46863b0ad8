import assert from 'node:assert/strict';
import { isStillWanted } from '../../../../src/core/recovery/act';
import { reduce } from '../../../../src/core/recovery/reduce';
import { Simulation, START } from '../../../support/simulation';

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
    ['a limit with no reset', 'usage-limit', { jitterMax: '0s' }, {}, [600, 1200, 2400, 3600, 3600]],
    ['a limit that outlasts its reset', 'usage-limit', { jitterMax: '0s' }, { resetAt: START }, [0, 30, 60, 120, 240]],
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
    const waitAt = (draw) => Object.assign(new Simulation(), { draw }).begin().stop('transient').resume();
    assert.deepEqual([waitAt(0), waitAt(1)], [25_500, 34_500]);
  });

  it('does not count sleep toward giving up on an outage', () => {
    const run = new Simulation()
      .begin()
      .stop('transient')
      .at(START + 5 * HOUR);
    assert.equal(run.dispatch({ type: 'sent' }).begin('us').stop('transient').status.state, 'waiting');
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
      .dispatch({ type: 'sent' })
      .at(RESET + 2 * MINUTE)
      .at(RESET + HOUR);
    assert.deepEqual([run.submitted, run.status.state], [['continue'], 'needs-user']);
  });

  it('tries again, later each time, when the keyboard fails, and says so once', () => {
    const run = limited()
      .at(RESET + MINUTE)
      .dispatch({ type: 'unsent', obstacle: 'stuck' });
    assert.equal(run.submitted.length, 1);
    run
      .at(run.now + 2 * SECOND)
      .dispatch({ type: 'unsent', obstacle: 'stuck' })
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
    assert.deepEqual([run.submitted, run.dispatch({ type: 'sent' }).state.run.resumes], [['continue'], 0]);
  });

  it('holds the queue past stopAt, until the user starts work again', () => {
    const run = new Simulation({ stopAt: '7am' })
      .begin()
      .dispatch({ type: 'enqueue', id: '1', text: 'next' })
      .at(START + 10 * HOUR)
      .finish();
    assert.deepEqual([run.submitted, run.notices.at(-1).type], [[], 'bound']);
    assert.deepEqual(run.begin().finish().submitted, ['next']);
  });

  it('refuses a prompt beyond the limit of the queue', () => {
    const run = limited();
    for (let id = 0; id < 101; id++) run.dispatch({ type: 'enqueue', id: String(id), text: 'x' });
    assert.equal(run.state.queue.length, 100);
    assert.match(run.notices.at(-1).text, /at most 100/);
  });

  it('sends a prompt that is queued at a limit, although a safeguard flag came earlier', () => {
    const run = new Simulation().begin().stop('safeguard');
    run.resume();
    run.stop('usage-limit', { resetAt: RESET }).dispatch({ type: 'enqueue', id: '1', text: 'next' }).resume();
    assert.deepEqual(run.finish().submitted, ['continue', 'continue', 'next']);
  });

  it('goes on with the queue after giving up and Resume At', () => {
    const run = new Simulation({ 'interrupted.retries': 0 })
      .begin()
      .dispatch({ type: 'enqueue', id: '1', text: 'next' });
    run.stop('interrupted').dispatch({ type: 'resumeAt', at: RESET }).resume();
    assert.deepEqual(run.finish().submitted, ['continue', 'next']);
  });

  it('goes on after a queued command that follows an interrupted turn', () => {
    const run = new Simulation().begin().see({ busy: false, outcome: 'interrupted' });
    for (const text of ['/model opus', 'next']) run.dispatch({ type: 'enqueue', id: text, text });
    assert.deepEqual(run.dispatch({ type: 'sent' }).at(START + MINUTE).submitted, ['/model opus', 'next']);
  });

  it('lets a pause hold an earlier Resume Now', () => {
    const run = limited()
      .see({ surface: 'other' })
      .dispatch({ type: 'resumeNow' })
      .dispatch({ type: 'pause', paused: true });
    assert.deepEqual(run.see({ surface: 'prompt' }).submitted, []);
    assert.deepEqual(run.dispatch({ type: 'pause', paused: false }).submitted, ['continue']);
  });

  it('gives way to a key that is pressed while the resume waits for its turn', () => {
    const run = limited().at(RESET + MINUTE);
    assert.equal(isStillWanted(run.state, run.context), true);
    run.lastKeyAt = run.now;
    assert.equal(isStillWanted(run.state, run.context), false);
  });

  it("stops Claude Code's own wait past a bound, also after giving up", () => {
    const run = limited({ maxRetries: 1, maxResumes: 1 });
    run.resume();
    run.stop('usage-limit', { resetAt: RESET + HOUR }).see({ waitArmed: true });
    assert.deepEqual([run.notices.at(-1).type, run.effects.at(-1).type], ['gave-up', 'stopBuiltInWait']);
  });

  describe('after a crash', () => {
    const sentAt = RESET + MINUTE;
    const limit = { type: 'error', at: START, message: "You've hit your limit" };
    const revived = { type: 'revived', transcript: {}, working: false, afresh: false, custom: () => undefined };
    const revive = (run, transcript) => {
      const { state } = reduce(run.state, { ...revived, transcript }, run.context);
      return [state.phase.name, state.phase.wait?.stop.kind, state.queue.map(({ text }) => text)];
    };
    const resuming = () => limited().at(sentAt);
    const queueing = () => new Simulation().at(sentAt).dispatch({ type: 'enqueue', id: '1', text: 'next' });
    const went = (type) => ({ promptAt: sentAt + 50, last: { ...limit, type, at: sentAt + 90 } });
    const cases = [
      ['waits on where the resume had not gone out', resuming(), { last: limit }, ['waiting', 'usage-limit', []]],
      [
        'sends again where Enter was pressed but nothing arrived',
        resuming().dispatch({ type: 'sent' }),
        { last: limit },
        ['waiting', 'usage-limit', []],
      ],
      ['sends nothing where the resume was answered', resuming(), went('answer'), ['watching', undefined, []]],
      ['continues a turn that was under way', resuming(), went('under-way'), ['waiting', 'interrupted', []]],
      ['takes over a stop that came after the resume', resuming(), went('error'), ['waiting', 'usage-limit', []]],
      [
        'keeps a queued prompt that never arrived',
        queueing().dispatch({ type: 'sent' }),
        {},
        ['watching', undefined, ['next']],
      ],
      ['drops a queued prompt that did', queueing(), went('answer'), ['watching', undefined, []]],
      ['keeps a cancel', limited().dispatch({ type: 'cancel' }), { last: limit }, ['cancelled', undefined, []]],
    ];
    for (const [name, run, transcript, expected] of cases)
      it(name, () => assert.deepEqual(revive(run, transcript), expected));

    const endedIn = (message) => ({ working: true, transcript: { last: { ...limit, message } } });
    for (const [name, run, event, told] of [
      ['a conversation that is gone', limited(), { afresh: true }, /conversation to continue was not found/],
      ['a login error', new Simulation().begin(), endedIn('Not logged in'), /needs you to log in/],
      [
        'a safeguard flag with no retries',
        new Simulation({ 'safeguard.retries': 0 }).begin(),
        endedIn('Our safeguards flagged this message'),
        /dropped that prompt/,
      ],
    ]) {
      it(`leaves ${name} to the user, and says so`, () => {
        const { state, effects } = reduce(run.state, Object.assign({}, revived, event), run.context);
        assert.deepEqual([state.phase.name, state.queueState], ['needs-user', 'held']);
        assert.match(effects[0].notice.text, told);
      });
    }
  });
});
