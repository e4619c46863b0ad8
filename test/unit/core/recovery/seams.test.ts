// What each feature does in the states that the others leave behind.
import assert from 'node:assert/strict';
import { restoring } from '../../../../src/core/recovery/commands';
import { queueOf } from '../../../../src/core/tasks/task';
import { HOUR, MINUTE, SECOND } from '../../../../src/core/time/durations';
import { closed, denied, failed, halted, prompt, said, shell, wakeUp, woken } from '../../../support/entries';
import { Session, START } from '../../../support/simulation';

const RESET = START + HOUR;
const [OWN, OTHER] = ['own', 'other'].map((id) => ({ id, cwd: '/app' }));
const USED_UP = { quota: { fiveHour: { usedPercent: 100, resetAt: RESET }, weekly: null, seenAt: START } };

const session = (fields, settings) => Object.assign(new Session(settings), { conversation: OWN, ...fields });
const night = () => session({ isNight: true });
/** The first task is being checked. */
const inCheck = (run = session(), ...later) =>
  run
    .add({ check: 'npm test' }, 'one', ...later)
    .check(true)
    .work(said());
/** Claude begins a turn that is no task's, and the check is called off. */
const aside = (run, by = 'user', entry = prompt('mine')) => run.begin(by).write([entry]).check(null);
const aborts = (run) => run.effects.filter(({ type }) => type === 'abort').length;

describe('a retry with a text', () => {
  for (const [name, entries] of [
    ['a halt', [said(), halted('No')]],
    ['a refusal', [denied('rm x'), said()]],
    ['a server', [shell('a'), said()]],
  ])
    it(`is not judged by ${name} of the run before`, () => {
      const run = session().add({}, 'one').work(entries).later(HOUR);
      const { transcript } = run;
      run.dispatch({ type: 'retry', taskId: 'one', text: 'Go on' }).deliver().write([], transcript);
      assert.deepEqual(run.work(said()).outcomes, ['finished']);
    });

  it('goes to its conversation anew after a pause, in which the user may have left that', () => {
    const run = session().add({}, 'one').work(said()).dispatch({ type: 'retry', taskId: 'one', text: 'Yes' });
    run.dispatch({ type: 'pause', paused: true }).deliver().conversation = OTHER;
    run.dispatch({ type: 'pause', paused: false });
    assert.deepEqual([run.submitted, run.effects.at(-1)], [['one'], { type: 'newConversation', to: 'own' }]);
  });
});

describe('a retry of the task that broke the check', () => {
  it('does not put the blame on the task that is running', () => {
    const run = inCheck(session({}, { checkRetries: 0 }), 'two').check(false);
    run.dispatch({ type: 'resumeNow' }).check(false).take().dispatch({ type: 'retry', taskId: 'one' });
    run.write([said(), closed]).finish().check(false).work(said()).check(false);
    assert.deepEqual(run.outcomes, ['stopped check-failed', 'finished check-failed']);
  });
});

describe("a failing check's output", () => {
  for (const later of [[], ['two']]) {
    const holds = {
      'a cancel while it waits for the quota': (run) => run.see(USED_UP).check(false).dispatch({ type: 'cancel' }),
      'an interrupt': (run) => aside(run).see({ busy: false, outcome: 'interrupted' }).check(false),
      'leaving, and a prompt by hand': (run) =>
        aside(run.dispatch({ type: 'hold', why: 'left' }))
          .write([said(), closed])
          .finish()
          .check(false),
    };
    for (const [name, hold] of Object.entries(holds))
      it(`is held after ${name}, with ${later.length} queued, until Resume Now`, () => {
        const run = hold(inCheck(session(), ...later)).at(RESET + MINUTE);
        assert.deepEqual([run.submitted, run.refusalOf({ type: 'resumeNow' })], [['one'], undefined]);
        assert.match(run.dispatch({ type: 'resumeNow' }).submitted[1], /^The check fails/);
      });
  }

  for (const conversation of [OTHER, null])
    it(`does not follow the user into ${conversation ? 'another' : 'a new'} conversation`, () => {
      const run = Object.assign(inCheck(session(), 'two'), { conversation }).check(false);
      assert.deepEqual(
        [run.submitted, run.outcomes[0], run.details, run.status.why],
        [['one'], 'stopped check-failed', ['1 failing'], 'check-failed'],
      );
    });

  it('fails its task where Claude refuses it, and a skip then spares the next', () => {
    const run = inCheck(session(), 'two').check(false).deliver('refused', { reason: 'no', final: true });
    assert.deepEqual(run.dispatch({ type: 'skip' }).outcomes, ['stopped error check-failed skipped', 'queued']);
  });
});

describe("a turn of the user's while a task is being checked", () => {
  it('is neither ended nor left unresumed by a skip', () => {
    const run = aside(inCheck()).dispatch({ type: 'skip' }).stop('usage-limit', { resetAt: RESET });
    assert.deepEqual([run.outcomes, aborts(run), run.status.why], [['stopped skipped'], 0, 'stop']);
  });

  const stops = {
    'needs the user': (run) => run.stop('needs-user'),
    'is flagged': (run) => run.stop('safeguard'),
    'has its resume cancelled': (run) => run.stop('transient').dispatch({ type: 'cancel' }),
  };
  for (const [name, stop] of Object.entries(stops))
    it(`does not stop the task where it ${name}`, () => {
      assert.deepEqual(stop(aside(inCheck(night()))).check(true).outcomes, ['finished']);
    });
});

describe('skip', () => {
  it('waits until the turn of a prompt has begun, which would else run on', () => {
    const run = session().add({}, 'one', 'two').deliver();
    assert.deepEqual(
      [run.refusalOf({ type: 'skip' }), run.begin('us').refusalOf({ type: 'skip' })],
      ['a prompt is on its way to Claude', undefined],
    );
  });

  it('gives up a task that began no turn, and not the next', () => {
    const run = session().add({}, 'one', 'two').deliver().later(MINUTE).dispatch({ type: 'skip' }).later(MINUTE);
    assert.deepEqual(
      [run.outcomes, run.submitted],
      [
        ['stopped error skipped', 'queued'],
        ['one', 'two'],
      ],
    );
  });
});

describe('a task that waits for its background work', () => {
  it('is not finished because the user leaves its conversation', () => {
    const run = session().add({}, 'one', 'two').work(shell('a'), said());
    Object.assign(run, { conversation: null }).write([], {}).later(MINUTE);
    assert.deepEqual(
      [run.outcomes[0], run.submitted, run.status.why],
      ['stopped interrupted', ['one'], 'queue-paused'],
    );
  });
});

describe('a crash', () => {
  it('does not cost the task that was sent after one was given up', () => {
    const run = night().add({}, 'one', 'two').fail('needs-user', { fault: 'context' }).later(MINUTE);
    run.deliver().write([], {}).see({ stop: null, outcome: null });
    run
      .deliver()
      .write([prompt('two')])
      .crash()
      .later(MINUTE);
    assert.deepEqual([run.outcomes[1], run.submitted], ['running', ['one', 'two', 'continue']]);
  });

  it('does not finish a task that had stopped, because the next has been sent since', () => {
    const run = session().add({}, 'one', 'two').take();
    const { state } = run;
    run.write([failed('Prompt is too long'), prompt('two'), said(), closed]).state = state;
    assert.deepEqual(run.crash().later(SECOND).outcomes, ['stopped interrupted', 'finished']);
  });
});

describe('a night', () => {
  it('loses one task to a prompt that Claude refuses', () => {
    const run = night().add({}, '/nonesuch', 'two').deliver();
    run.deliver('refused', { reason: 'Claude Code has no command', final: true }).later(MINUTE).work(said());
    assert.deepEqual(run.outcomes, ['stopped error', 'finished']);
  });

  const wokenInCheck = () => aside(inCheck(night(), 'two'), 'claude', woken('old server'));

  it("passes over the error of a turn that is no task's", () => {
    const run = wokenInCheck().stop('needs-user', { fault: 'context' }).check(true).later(MINUTE).take();
    assert.deepEqual(run.outcomes, ['finished', 'running']);
  });

  it("ends a stalled turn that is no task's, and blames none", () => {
    const run = wokenInCheck().stall(32 * MINUTE);
    assert.deepEqual([aborts(run), run.crash().check(true).outcomes[0]], [1, 'finished']);
  });

  it('does not say that a stalled turn is left as it is, while it ends that turn', () => {
    const told = wokenInCheck()
      .stall(32 * MINUTE)
      .notices.filter(({ text }) => text.includes('no progress'));
    assert.deepEqual(
      told.map(({ text }) => text),
      ['Claude has made no progress for 30m, so its turn is stopped.'],
    );
  });

  const failing = {
    'before a check': () => inCheck(night(), 'two'),
    'while the start of the queue is cancelled': () =>
      Object.assign(night(), { closesAtOnce: false })
        .add({}, 'one', 'two')
        .take()
        .dispatch({ type: 'startQueueAt', at: RESET })
        .dispatch({ type: 'cancel' })
        .write([said(), closed])
        .finish(),
  };
  for (const [name, reach] of Object.entries(failing))
    it(`does not try again and again where git fails ${name}`, () => {
      const run = reach();
      const { type } = run.chore;
      run.endChore({ type: 'gitFailed', problem: 'disk full' });
      assert.deepEqual([run.chore, run.status.why], [undefined, 'git-failed']);
      assert.equal(run.dispatch({ type: 'resumeNow' }).chore.type, type);
    });
});

describe('a stop that may yet be resumed', () => {
  it('keeps its task in the batch of those that are queued behind it, and so in the report', () => {
    const run = session().add({}, 'one').fail('needs-user').add({}, 'two').dispatch({ type: 'resumeNow' });
    assert.match(run.work(said('Shall I?')).work(said()).notices.at(-1).text, /2 tasks: 1 finished, 1 needs you/);
  });

  it('is resumed after all where Resume Now follows a cancel before the driver has answered', () => {
    const run = session().add({}, 'one').fail('transient').later(HOUR).dispatch({ type: 'cancel' });
    assert.deepEqual(run.dispatch({ type: 'resumeNow' }).deliver('not-sent').work(said()).outcomes, ['finished']);
  });
});

describe('a prompt that Claude takes as the queue is cleared', () => {
  it("is not called the check's output", () => {
    const run = session().add({}, 'one').dispatch({ type: 'clearQueue' }).deliver();
    assert.deepEqual(
      run.notices.map(({ text }) => text),
      ['A prompt that you took out of the queue had already gone to Claude.'],
    );
  });
});

describe('a task behind a retry with a text', () => {
  /** The conversation `from` is open as the first task is retried. */
  const retried = (from, ...later) => {
    const run = session().add({}, 'one').work(said()).dispatch({ type: 'pause', paused: true });
    for (const text of later) run.add({}, text);
    run.conversation = from;
    run.dispatch({ type: 'retry', taskId: 'one', text: 'Yes' }).dispatch({ type: 'pause', paused: false });
    run.conversation = OWN;
    return run.work(said());
  };
  const moves = (run) => run.effects.filter(({ type }) => type === 'newConversation').map(({ to }) => to ?? 'new');

  for (const [from, expected] of [
    [OTHER, ['own', 'other']],
    [null, ['own', 'new']],
    [OWN, ['own']],
  ])
    it(`goes to the conversation that it would have had: ${from?.id ?? 'an empty one'}`, () => {
      const run = retried(from, 'two', 'three').later(MINUTE).work(said()).work(said());
      assert.deepEqual([moves(run), run.submitted.at(-1)], [expected, 'three']);
    });

  it('stays in the open conversation where it is queued only once the retry is over', () => {
    const run = retried(OTHER).add({}, 'two').later(MINUTE);
    assert.deepEqual([moves(run), run.submitted.at(-1)], [['own'], 'two']);
  });
});

describe("the background work of a night's task that has stopped", () => {
  const stopped = {
    'is skipped': () => night().add({}, 'one', 'two').work(shell('a'), said()).dispatch({ type: 'skip' }),
    'is halted': () => night().add({}, 'one', 'two').work(wakeUp(), said(), halted('No')),
    fails: () =>
      night()
        .add({}, 'one', 'two')
        .take(shell('a'))
        .see({ progress: 'tool' })
        .write([failed('Prompt is too long')])
        .stop('needs-user', { fault: 'context' }),
  };
  for (const [name, reach] of Object.entries(stopped))
    it(`is ended before the work is set aside, where the task ${name}`, () => {
      const run = reach().later(MINUTE);
      assert.deepEqual([aborts(run) > 0, run.chores], [true, []]);
      run.effects = [];
      run.crash().later(MINUTE).work(said());
      assert.deepEqual(
        [aborts(run), run.chores.map(({ outcome }) => outcome), run.submitted],
        [0, ['stopped', 'finished'], ['two']],
      );
    });

  it("does not hold the night up in a `claude` of the user's, which is not ours to end", () => {
    const run = night().add({}, 'one', 'two').work(shell('a'), said());
    run.supervisor.use(Object.assign(run.driver, { abort: undefined }));
    assert.equal(run.dispatch({ type: 'skip' }).outcomes[0], 'stopped skipped');
  });
});

describe('a night whose Claude moves to another folder', () => {
  const moved = () => Object.assign(night().add({}, 'one', 'two').take(), { strayedTo: '/side' }).see();

  it('stops that task, and begins the next only once Claude is back', () => {
    const run = moved().write([said(), closed]).finish().later(MINUTE);
    assert.deepEqual(
      [run.outcomes, run.state.phase.name, aborts(run) > 0],
      [['stopped error', 'queued'], 'watching', true],
    );
    assert.match(run.details[0], /moved to \/side/);
    run.strayedTo = undefined;
    assert.equal(run.crash().later(MINUTE).work(said()).outcomes[1], 'finished');
  });

  it('says so of a task that has come back by itself', () => {
    const run = Object.assign(moved(), { strayedTo: undefined }).write([said(), closed]).finish();
    assert.deepEqual([run.outcomes[0], aborts(run)], ['finished error', 0]);
  });
});

describe('undoing Clear Queue', () => {
  const paused = () => session().add({}, 'one', 'two').take().dispatch({ type: 'pause', paused: true });
  const withRetry = (text) =>
    paused().write([said(), closed]).finish().dispatch({ type: 'retry', taskId: 'one', text });

  for (const text of ['Yes', undefined])
    it(`restores a retry ${text ? 'with' : 'without'} a text, and starts no queue that was held`, () => {
      const run = withRetry(text);
      const before = run.state;
      run.dispatch({ type: 'clearQueue' }).dispatch({ type: 'pause', paused: false });
      for (const command of restoring(queueOf(before), run.state, { restores: 'cancelled' })) run.dispatch(command);
      assert.deepEqual([run.state.tasks, run.status.why, run.submitted], [before.tasks, 'start-cancelled', ['one']]);
    });

  it('leaves out a retry that has run since', () => {
    const run = withRetry('Yes').later(MINUTE);
    const removed = queueOf(run.state);
    run.dispatch({ type: 'pause', paused: false }).work(said());
    assert.deepEqual(restoring(removed, run.state, { restores: 'as-it-was' }), []);
  });
});
