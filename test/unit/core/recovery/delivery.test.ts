import assert from 'node:assert/strict';
import { promptOf, queueOf } from '../../../../src/core/tasks/task';
import { isStillWanted } from '../../../../src/core/recovery/next';
import { received, Simulation, START } from '../../../support/simulation';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const texts = (run) => run.queued;
const limited = (settings) => new Simulation(settings).begin().stop('usage-limit', { resetAt: START + HOUR });

describe('delivery', () => {
  it('takes a prompt out of the queue only once Claude has accepted it', () => {
    const run = new Simulation().queue('one');
    assert.deepEqual([texts(run), texts(run.deliver('not-sent')), texts(run.deliver())], [['one'], ['one'], []]);
  });

  it('settles a doubt by the transcript, however late', () => {
    const run = new Simulation()
      .queue('one', 'two')
      .deliver('unknown')
      .at(START + HOUR);
    assert.deepEqual([run.submitted, run.status.state], [['one'], 'needs-user']);
    run
      .see({ received: [received('one', START + HOUR)] })
      .begin('claude')
      .finish();
    assert.deepEqual([run.submitted, texts(run)], [['one', 'two'], ['two']]);
  });

  it('tries again where Claude turns a prompt in doubt down after all', () => {
    const run = new Simulation()
      .at(START + SECOND)
      .queue('one')
      .deliver('unknown');
    assert.deepEqual(run.see({ turnedDownAt: START }).at(START + HOUR).submitted, ['one']);
    run.see({ turnedDownAt: START + 2 * SECOND });
    assert.deepEqual(run.at(run.status.resumeAt).submitted, ['one', 'one']);
  });

  it('sends a prompt in doubt again only for a user who has been told', () => {
    const run = new Simulation().queue('one').deliver('unknown').dispatch({ type: 'resumeNow' });
    assert.deepEqual(run.submitted, ['one']);
    assert.deepEqual(run.at(START + MINUTE).dispatch({ type: 'resumeNow' }).submitted, ['one', 'one']);
  });

  it("tries a refused prompt again within a minute, and then keeps it with the hook's reason", () => {
    const run = new Simulation().queue('one');
    while (run.deliver('refused', { reason: 'a hook refused it (no)', final: false }).status.state === 'waiting')
      run.at(run.status.resumeAt);
    assert.deepEqual([run.submitted.length, run.now - START, texts(run)], [4, 50 * SECOND, ['one']]);
    assert.deepEqual([run.status.state, run.status.reason], ['needs-user', 'a hook refused it (no)']);
  });

  it('announces no resume that was refused', () => {
    const run = limited()
      .at(START + 2 * HOUR)
      .deliver('refused', { reason: 'no', final: true });
    assert.deepEqual(
      run.notices.map(({ type }) => type),
      ['limit', 'gave-up'],
    );
  });

  it('goes on with the queue once the prompt that held it is removed', () => {
    const run = new Simulation().queue('/nosuchword', 'two').deliver('refused', { reason: 'no', final: true });
    assert.deepEqual(run.dispatch({ type: 'editQueue', seen: ['/nosuchword'], prompts: [] }).submitted, [
      '/nosuchword',
      'two',
    ]);
  });

  it('honours a cancel that comes while the driver is at work, unless it is too late', () => {
    const after = (delivery) =>
      limited()
        .at(START + 2 * HOUR)
        .dispatch({ type: 'cancel' })
        .deliver(delivery).state.phase.name;
    assert.deepEqual([after('not-sent'), after('accepted')], ['cancelled', 'confirming']);
  });
});

describe('an edit of the queue', () => {
  const edited = (seen, prompts) => {
    const run = new Simulation().queue('sent', 'a', 'b').deliver().begin('us').queue('late');
    return run.dispatch({ type: 'editQueue', seen, prompts }).state.tasks.map(({ text }) => text);
  };
  const cases = [
    ['changes nothing where it is saved unchanged', ['a', 'b'], [{ id: 'a' }, { id: 'b' }], ['sent', 'a', 'b', 'late']],
    [
      'reorders, changes and adds',
      ['a', 'b'],
      [{ id: 'b' }, { id: 'n', text: 'new' }, { id: 'a', text: 'A' }],
      ['sent', 'b', 'new', 'A', 'late'],
    ],
    ['removes only what was seen', ['a'], [], ['sent', 'b', 'late']],
    [
      'does not queue again what was sent meanwhile',
      ['sent', 'a', 'b'],
      [{ id: 'sent', text: 'again' }, { id: 'b' }],
      ['sent', 'b', 'late'],
    ],
  ];
  for (const [name, seen, prompts, expected] of cases)
    it(name, () => assert.deepEqual(edited(seen, prompts), expected));
});

describe('the queue', () => {
  it('begins a batch only when no task is pending', () => {
    const run = new Simulation()
      .queue('one')
      .deliver()
      .begin('us')
      .queue('two')
      .finish()
      .deliver()
      .begin('us')
      .finish();
    assert.deepEqual(
      run.queue('three').state.tasks.map(({ batch }) => batch),
      [1, 1, 2],
    );
  });

  const week = (usedPercent) => ({
    linked: true,
    quota: { fiveHour: null, weekly: { usedPercent, resetAt: START + 48 * HOUR }, seenAt: START },
  });

  it('begins a new conversation for a fresh task, but continues an interrupted one first', () => {
    const prompts = ['one', 'two'].map((text) => ({ id: text, text, fresh: true }));
    const run = new Simulation().dispatch({ type: 'enqueue', prompts }).deliver().deliver().begin('us');
    run.stop('usage-limit', { resetAt: START + HOUR }).resume();
    run.finish().deliver();
    const sent = run.effects.filter(({ type }) => type !== 'notify').map(({ type, text }) => text ?? type);
    assert.deepEqual(sent, ['newConversation', 'one', 'continue', 'newConversation', 'two']);
    assert.deepEqual(
      [run.state.tasks.map(({ outcome }) => outcome), run.state.spent.waitedMs],
      [['finished', 'queued'], HOUR + 6 * SECOND],
    );
  });

  it('waits for its start, which begins a run of its own', () => {
    const at = START + 11 * HOUR;
    const run = new Simulation({ stopAt: '7am' }).dispatch({
      type: 'enqueue',
      prompts: [{ id: '1', text: 'one' }],
      at,
    });
    assert.deepEqual([run.at(at - 1).status.state, run.status.resumeAt, run.submitted], ['waiting', at, []]);
    assert.deepEqual(run.at(at).submitted, ['one']);
  });

  it('is held by the reserve until the week resets, or until Resume Now', () => {
    const held = () => new Simulation({ weeklyReserve: 20 }).see(week(80)).queue('one');
    const run = held();
    assert.deepEqual([run.status.state, run.status.resumeAt, run.notices.length], ['waiting', START + 48 * HOUR, 1]);
    assert.deepEqual(run.at(START + 48 * HOUR).submitted, ['one']);
    assert.deepEqual(held().dispatch({ type: 'resumeNow' }).submitted, ['one']);
    assert.deepEqual(new Simulation({ weeklyReserve: 20 }).see(week(79.9)).queue('one').submitted, ['one']);
    assert.equal(limited({ weeklyReserve: 20 }).see(week(90)).status.resumeAt, START + 48 * HOUR);
  });

  it('is not promised a weekly reset that is past stopAt', () => {
    const settings = { weeklyReserve: 20, stopAt: '7:30' };
    for (const run of [new Simulation(settings).see(week(80)).queue('one'), limited(settings).see(week(90))]) {
      assert.deepEqual([run.status.state, run.status.resumeAt], ['needs-user', null]);
      assert.match(run.notices.at(-1).text, /weeklyReserve.*stopAt/);
      assert.equal(run.dispatch({ type: 'resumeNow' }).submitted.length, 1);
    }
  });

  it('does not doubt the reserve because the last figure was of the week before', () => {
    const run = new Simulation({ weeklyReserve: 20 }).see({ linked: true, reportsWeek: true }).begin().finish();
    assert.deepEqual([run.queue('one').submitted, run.notices], [['one'], []]);
  });

  it('has a start that can be cancelled under a pause', () => {
    const run = new Simulation().dispatch({ type: 'pause', paused: true }).queue('one');
    run.dispatch({ type: 'startQueueAt', at: START + HOUR });
    assert.equal(run.refusalOf({ type: 'cancel' }), undefined);
    run.dispatch({ type: 'cancel' }).dispatch({ type: 'pause', paused: false });
    assert.deepEqual(run.at(START + HOUR).submitted, []);
  });

  const later = () =>
    new Simulation().dispatch({ type: 'enqueue', prompts: [{ id: '1', text: 'one' }], at: START + HOUR });
  const turns = {
    finished: (run) => run.finish(),
    interrupted: (run) => run.see({ busy: false, outcome: 'interrupted' }),
    'stopped for a login': (run) => run.stop('needs-user'),
  };
  for (const [how, end] of Object.entries(turns)) {
    it(`stays cancelled through a turn of the user's that is ${how}`, () => {
      const run = end(later().dispatch({ type: 'cancel' }).begin())
        .begin()
        .finish();
      assert.deepEqual([run.at(START + HOUR).submitted, run.status.state], [[], 'held']);
      assert.deepEqual(run.dispatch({ type: 'resumeNow' }).submitted, ['one']);
    });
  }

  it('says so if it is paused when its start comes', () => {
    const run = later().begin().stop('safeguard');
    run.resume();
    run
      .finish()
      .at(START + HOUR)
      .at(START + 2 * HOUR);
    assert.deepEqual(run.submitted, ['continue']);
    assert.equal(run.notices.filter(({ text, level }) => level === 'problem' && /did not start/.test(text)).length, 1);
  });

  it('stays held when the user leaves a conversation whose resume they have cancelled', () => {
    const run = limited().queue('one').dispatch({ type: 'cancel' }).see({ stop: null, outcome: null });
    assert.deepEqual([run.submitted, run.status.reason], [[], 'the queue is paused']);
  });

  it('is not started by Resume Now at a dialog', () => {
    const run = new Simulation().begin().queue('one').see({ dialog: true });
    assert.match(run.refusalOf({ type: 'resumeNow' }), /your answer/);
  });

  const heldBack = [
    ['an interrupt', 'as-it-was', () => turns.interrupted(new Simulation().begin().queue('one'))],
    ['a cancel', 'as-it-was', () => later().dispatch({ type: 'cancel' }).begin().finish()],
    [
      'stopAt',
      'as-it-was',
      () =>
        new Simulation({ stopAt: '7am' })
          .begin()
          .queue('one')
          .at(START + 11 * HOUR)
          .finish(),
    ],
    ['a session that was not running', 'cancelled', () => later()],
  ];
  for (const [name, restores, held] of heldBack) {
    it(`is still held by ${name} when Clear Queue is undone`, () => {
      const run = held();
      const prompts = queueOf(run.state).map(promptOf);
      run.dispatch({ type: 'clearQueue' }).dispatch({ type: 'enqueue', prompts, restores });
      assert.deepEqual(run.submitted, []);
      assert.deepEqual(run.dispatch({ type: 'resumeNow' }).submitted, ['one']);
    });
  }

  it('gets its start time back in a session that was not running', () => {
    const prompts = [{ id: '1', text: 'one' }];
    const run = new Simulation().dispatch({ type: 'enqueue', prompts, at: START + HOUR, restores: 'cancelled' });
    assert.deepEqual([[...run.submitted], run.at(START + HOUR).submitted], [[], ['one']]);
  });

  it('can be let go after a cancel while Claude works', () => {
    const run = later().dispatch({ type: 'cancel' }).begin();

    assert.equal(run.refusalOf({ type: 'resumeNow' }), undefined);
    assert.deepEqual(run.dispatch({ type: 'resumeNow' }).finish().submitted, ['one']);
  });

  it('gives way to a time that is chosen as its resume is on the way', () => {
    const run = limited();
    run.at(run.status.resumeAt).dispatch({ type: 'resumeAt', at: START + 8 * HOUR });
    assert.equal(isStillWanted(run.state, run.context), false);
    assert.equal(run.deliver('not-sent').status.resumeAt, START + 8 * HOUR);
  });

  it('takes the time of a resume that has just gone out', () => {
    const run = new Simulation()
      .begin()
      .queue('one')
      .stop('usage-limit', { resetAt: START + HOUR });
    run.resume();
    run.dispatch({ type: 'resumeAt', at: START + 8 * HOUR }).finish();
    assert.deepEqual([run.submitted, run.status.resumeAt], [['continue'], START + 8 * HOUR]);
  });

  it('says once that the reserve is not in force where the quota cannot be seen', () => {
    const run = new Simulation({ weeklyReserve: 20 }).queue('one', 'two').deliver().begin('us').finish();
    assert.deepEqual(
      [run.submitted, run.notices.filter(({ text }) => /not in force/.test(text)).length],
      [['one', 'two'], 1],
    );
  });
});
