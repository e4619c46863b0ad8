import assert from 'node:assert/strict';
import { historyOf } from '../../../../src/claude/files/transcript';
import { READY, SETTLING } from '../../../../src/core/observation';
import { allowsBuiltInContinue } from '../../../../src/core/recovery/act';
import {
  absorbed,
  agent,
  aside,
  called,
  closed,
  denied,
  forked,
  goal,
  halted,
  interrupted,
  note,
  prompt,
  said,
  shell,
  wakeUp,
  woken,
  wokenAsSet,
  wokenTooSoon,
  wrapUp,
} from '../../../support/entries';
import { readingIn } from '../../../support/fixtures';
import { BLOCKED, Session, START } from '../../../support/simulation';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const RESET = START + HOUR;

const MOVED =
  'MCP tool "ci/build" is still running after 120s. It was moved to the background as task a and keeps running';

const two = (settings, fields) => new Session(settings).add(fields, 'one', 'two');

describe('the end of a task', () => {
  const endings = [
    ['an answer', [said()], 'finished', []],
    ['a question', [said('Done. Shall I drop the old table?')], 'finished asked', ['Shall I drop the old table?']],
    ['a refused call', [denied('rm x'), denied('rm x'), said()], 'finished refused', ['Bash: rm x']],
    ['a call that the user refused', [denied('rm x', 'user_reject'), said()], 'finished', []],
    ['a hook that halts a tool', [called('Read', {}), halted('Budget spent')], 'stopped halted', ['Budget spent']],
    ['a hook that halts an answer', [said(), halted('No')], 'stopped halted', ['No']],
    ['a shell that ended within the turn', [shell('a'), absorbed('a'), said()], 'finished', []],
    ['a shell that Claude has stopped', [shell('a'), called('TaskStop', {}, { task_id: 'a' }), said()], 'finished', []],
    [
      'a shell whose result Claude has got',
      [shell('a'), called('GetTask', {}, { taskId: 'a', status: 'failed' }), said()],
      'finished',
      [],
    ],
    ['a shell whose end began no turn', [shell('a'), said(), aside('a', 'killed')], 'finished', []],
    ['a goal that is met', [goal(false), goal(true), said()], 'finished', []],
  ];
  for (const [name, entries, outcome, details] of endings)
    it(`is ${outcome} after ${name}`, () => {
      const run = two().work(entries);
      assert.deepEqual([run.outcomes[0], run.details, run.submitted.length], [outcome, details, 2]);
    });

  const background = [
    ['a shell', shell('a'), woken('a'), 'npm test'],
    ['an agent', agent('a'), woken('a'), 'review'],
    [
      'an agent that is given more',
      called('SendMessage', { summary: 'more' }, { resumedAgentId: 'a' }),
      woken('a'),
      'more',
    ],
    ['a forked skill', called('Skill', { skill: 'deep' }, { background: true, agentId: 'a' }), woken('a'), 'deep'],
    ['a cloud agent', called('Agent', {}, { status: 'remote_launched', taskId: 'a' }), woken('a'), 'Agent'],
    ['a slow MCP call', called('mcp__ci__build', {}, [{ type: 'text', text: MOVED }]), woken('a'), 'mcp__ci__build'],
    ['a wake-up', wakeUp(), wokenAsSet(), 'look at CI'],
    ['a goal', goal(false), [{ ...prompt('go on'), isMeta: true }, goal(true)], '/goal tests pass'],
  ];
  for (const [name, begun, ended, what] of background) {
    it(`comes after ${name}, and the turn that follows`, () => {
      const run = two()
        .work(begun, said('Shall I wait?'))
        .later(14 * MINUTE);
      assert.deepEqual(
        [run.outcomes[0], run.status.state, run.status.reason.includes(what)],
        ['running', 'working', true],
      );
      assert.deepEqual(
        run
          .begin('claude')
          .write([ended])
          .later(5 * MINUTE).submitted,
        ['one'],
      );
      run.write([said(), closed]).finish();
      assert.deepEqual(
        [run.outcomes[0], run.state.tasks[0].promptIds.length, run.submitted],
        ['finished', 2, ['one', 'two']],
      );
    });

    it(`does not wait for ${name} past backgroundWait, and neither does the next task`, () => {
      const run = two()
        .work(begun, said())
        .later(15 * MINUTE)
        .work(said());
      assert.deepEqual([run.outcomes, run.details], [['finished left-running', 'finished'], [what]]);
    });
  }

  it('comes after the last report of an agent, and not one that it gives while its own command runs', () => {
    const run = two().work(agent('a'), said()).turn('claude', wokenTooSoon('a'), said()).later(MINUTE);
    assert.equal(run.outcomes[0], 'running');
    assert.equal(run.turn('claude', woken('a'), said()).outcomes[0], 'finished');
  });

  it('comes after an agent that only the count at the end of a turn tells of', () => {
    const run = two()
      .take(said(), { ...closed, pendingBackgroundAgentCount: 1 })
      .finish()
      .later(MINUTE);
    assert.deepEqual([run.outcomes[0], run.status.why], ['running', 'background']);
    run.turn('claude', woken('a'), said());
    assert.deepEqual([run.outcomes[0], run.state.tasks[0].promptIds.length], ['finished', 2]);
  });

  it('comes after the agent that a command has left at work, though that began no turn', () => {
    const run = new Session().add({}, '/review', 'two').deliver();
    run
      .write(forked('/review', 'Running', 'a'))
      .later(MINUTE)
      .later(MINUTE);
    assert.deepEqual([run.outcomes[0], run.status.reason], ['running', 'it waits for a background agent (/review)']);
    run.turn('claude', woken('a'), said('Shall I fix it?'));
    assert.equal(run.outcomes[0], 'finished asked');
  });

  it('does not come with the note that a shell went with an earlier claude', () => {
    const run = two().work(shell('a'), said(), aside('a', 'stopped')).later(MINUTE);
    assert.deepEqual(
      [run.outcomes[0], run.status.why, run.state.tasks[0].promptIds.length],
      ['running', 'background', 1],
    );
  });

  it('waits for an agent for as long as Claude takes no prompt', () => {
    const run = two().work(agent('a'), said()).see({ input: SETTLING }).later(HOUR);
    assert.equal(run.outcomes[0], 'running');
  });

  it('is not put off for ever by a wake-up that sets the next', () => {
    const run = two().work(wakeUp(), said());
    while (run.outcomes[0] === 'running' && run.now < START + HOUR) {
      run.now += 4 * MINUTE;
      run.turn('claude', wokenAsSet(), wakeUp(), said());
    }
    assert.deepEqual([run.outcomes[0], run.now - START], ['finished left-running', 16 * MINUTE]);
  });

  it("is not the turn that an earlier task's server begins", () => {
    const run = two()
      .work(shell('server'), said())
      .later(15 * MINUTE)
      .fail('usage-limit', { resetAt: RESET });
    run.now = RESET;
    run.turn('claude', woken('server'), said('The server has stopped.')).later(SECOND).later(MINUTE);
    assert.deepEqual([run.outcomes[1], run.submitted.at(-1)], ['running', 'continue']);
    assert.deepEqual([run.work(said()).outcomes[1], run.state.tasks[1].promptIds.length], ['finished', 2]);
  });

  it('waits for the transcript, which a hook may yet add to', () => {
    const run = two().take(said()).finish().later(200);
    assert.deepEqual(
      [run.outcomes[0], run.write([halted('No')]).later(100).outcomes[0]],
      ['running', 'stopped halted'],
    );
  });

  it('is an interruption where the user sends a prompt of their own in its wait, but not a command', () => {
    const limited = () => two().fail('usage-limit', { resetAt: RESET });
    const run = limited().turn('user', prompt('What time is it?'), said()).later(SECOND);
    assert.deepEqual(
      [run.outcomes[0], run.state.tasks[0].promptIds.length, run.submitted],
      ['stopped interrupted', 1, ['one', 'two']],
    );
    const again = limited()
      .begin()
      .stop('usage-limit', { resetAt: RESET })
      .at(RESET + MINUTE)
      .work(said());
    assert.equal(again.outcomes[0], 'stopped interrupted');
    const compacted = limited();
    const { stop } = compacted.seen;
    assert.equal(compacted.begin().see({ busy: false, outcome: 'stopped', stop }).outcomes[0], 'running');
  });

  it('is announced where the last task has needed the user, and then finishes', () => {
    const run = new Session().add({}, 'one').fail('needs-user').dispatch({ type: 'resumeNow' }).work(said());
    assert.equal(run.notices.at(-1).text, 'Claude has finished the queued prompts. 1 task: 1 finished.');
  });

  it('ends a queue as a problem only where a task needs the user', () => {
    const endOf = (answer) => two().work(said(answer)).work(said()).notices.at(-1);
    assert.deepEqual(
      ['Done.', 'Shall I go on?'].map(endOf).map(({ type, level }) => `${type} ${level}`),
      ['queue-finished info', 'queue-finished problem'],
    );
  });
});

describe('a question', () => {
  const HEADED = /^This task was queued before your last message, and is no reply[^\n]*\n\ntwo$/;
  it('heads a prompt that was queued before it', () => {
    assert.match(two().work(said('Shall I?')).submitted[1], HEADED);
    const run = new Session()
      .begin()
      .add({}, 'two')
      .write([prompt('mine'), said('Shall I?'), closed])
      .finish();
    assert.match(run.later(SECOND).submitted[0], HEADED);
  });

  it('heads no reply, command or prompt in a new conversation', () => {
    const asked = (fields, ...texts) => new Session().add(fields, 'one', ...texts).work(said('Shall I?'));
    const sent = [asked({}).add({}, 'Yes'), asked({}, '/compact'), asked({ fresh: true }, 'two').take()];
    assert.deepEqual(
      sent.map(({ submitted }) => submitted[1]),
      ['Yes', '/compact', 'two'],
    );
  });
});

describe('an error that waiting does not cure', () => {
  const four = (fields = { fresh: true }) => new Session().add(fields, 'a', 'b', 'c', 'd');
  it('costs one task where the next has a new conversation, until three in a row have stopped', () => {
    const run = four();
    for (const next of ['b', 'c', 'd']) assert.equal(run.fail('needs-user', { fault: 'context' }).queued[0], next);
    assert.deepEqual([run.submitted, run.status.why], [['a', 'b', 'c'], 'three-stopped']);
    assert.deepEqual(run.dispatch({ type: 'resumeNow' }).work(said()).outcomes, [
      ...Array(3).fill('stopped error'),
      'finished',
    ]);
  });

  for (const [name, fields, fault] of [
    ['the login', undefined, 'login'],
    ['the account', undefined, undefined],
    ['a shared conversation', {}, 'context'],
  ])
    it(`holds all where it is of ${name}`, () => {
      const run = four(fields).fail('needs-user', { fault }).later(HOUR);
      assert.deepEqual([run.submitted, run.status.why], [['a'], 'gave-up']);
    });
});

describe('a task whose Claude is killed', () => {
  it('is sent again where the conversation lacks it, though it was answered', () => {
    const run = two().work(said());
    const before = run.transcript;
    run.deliver().begin('us').finish().crash(before).later(SECOND);
    assert.deepEqual(
      [run.outcomes, run.submitted],
      [
        ['finished', 'queued'],
        ['one', 'two', 'two'],
      ],
    );
  });

  it('is resumed again where the conversation lacks the resume', () => {
    const run = two()
      .fail('usage-limit', { resetAt: RESET })
      .at(RESET + MINUTE);
    run.deliver().begin('us').finish().crash().later(HOUR);
    assert.deepEqual([run.outcomes[0], run.submitted], ['running', ['one', 'continue', 'continue']]);
  });

  it('is finished, with its problems, where the conversation has its answer', () => {
    const run = two().take(denied('rm x')).write([said()]).crash().later(SECOND);
    assert.deepEqual([run.outcomes[0], run.submitted], ['finished refused', ['one', 'two']]);
  });

  it('is continued where it waited for a shell, which has died too', () => {
    const run = two().work(shell('a'), said()).crash().later(MINUTE).work(said());
    assert.deepEqual([run.outcomes[0], run.submitted], ['finished', ['one', 'continue', 'two']]);
  });
});

describe('the clock', () => {
  it('changes nothing when it is set back an hour before a crash', () => {
    const run = two().work(said()).later(-HOUR).fail('usage-limit', { resetAt: RESET }).later(SECOND).crash();
    assert.deepEqual([run.outcomes, run.status.why], [['finished', 'running'], 'stop']);
    assert.deepEqual(run.at(RESET + MINUTE).work(said()).outcomes, ['finished', 'finished']);
  });

  it('does not make a resume late when it has run fast, and is put right', () => {
    const run = new Session()
      .later(5 * HOUR)
      .begin()
      .stop('usage-limit', { resetAt: RESET });
    run.resume();
    run.stop('usage-limit', { resetAt: RESET }).at(START);
    assert.equal(run.status.resumeAt, RESET + 6 * SECOND);
  });
});

describe('the quota', () => {
  const quota = (usedPercent, resetAt = RESET, seenAt = START) => ({
    quota: { fiveHour: { usedPercent, resetAt }, weekly: null, seenAt },
  });
  const billed = (settings) =>
    new Session(settings).add({}, 'one', 'two', 'three').take().see(quota(100)).write([said(), closed]).finish();

  it('holds the queue once work is billed, says why, and goes on at the reset', () => {
    const run = billed();
    assert.deepEqual([run.outcomes[0], run.status.why, run.status.resumeAt], ['finished paid', 'paid', RESET]);
    assert.match(run.notices.at(-1).text, /billed to usage credits/);
    assert.deepEqual(run.at(RESET).submitted, ['one', 'two']);
  });

  it('is spent with allowPaidUsage, or after Resume Now', () => {
    for (const run of [billed({ allowPaidUsage: true }), billed().dispatch({ type: 'resumeNow' })])
      assert.deepEqual(run.work(said()).submitted, ['one', 'two', 'three']);
  });

  it('is not billed on because a limit was tried early', () => {
    const run = two()
      .fail('usage-limit', { resetAt: RESET })
      .see(quota(100))
      .dispatch({ type: 'resumeNow' })
      .work(said());
    assert.deepEqual([run.submitted, run.status.why], [['one', 'continue'], 'paid']);
  });

  it('has a limit tried once where newer figures show room in its window', () => {
    const limit = { resetAt: RESET, window: 'fiveHour' };
    const run = two().see(quota(90)).fail('usage-limit', limit).later(MINUTE);
    assert.deepEqual(run.submitted, ['one']);
    run
      .see(quota(1, START + 5 * HOUR, run.now))
      .later(10 * SECOND)
      .fail('usage-limit', limit)
      .later(MINUTE);
    assert.deepEqual(run.see(quota(2, START + 5 * HOUR, run.now)).later(10 * MINUTE).submitted, ['one', 'continue']);
    const ofOneModel = two().fail('usage-limit', { resetAt: RESET }).later(MINUTE);
    assert.deepEqual(ofOneModel.see(quota(1, RESET, ofOneModel.now)).later(MINUTE).submitted, ['one']);
  });

  // It is 22:00, so 09:00 is 11 hours away.
  const readyBy = [
    ['a window that is opened five hours before', 6 * HOUR, null, true],
    ['a window that would be opened later', 6 * HOUR + 1, null, false],
    ['the window in use, if that resets in time', 10 * HOUR, 11 * HOUR, true],
    ['the window in use, if that resets too late', 7 * HOUR, 11 * HOUR + 1, false],
  ];
  for (const [name, after, resetsAfter, goesOn] of readyBy)
    it(`${goesOn ? 'uses' : 'spares'} ${name}, under readyBy`, () => {
      const run = two({ readyBy: '09:00' })
        .take()
        .later(after)
        .see(resetsAfter ? quota(50, START + resetsAfter) : {});
      assert.equal(run.write([said(), closed]).finish().submitted.length, goesOn ? 2 : 1);
    });

  for (const settings of [{ readyBy: '03:30' }, { stopAt: '22:30' }])
    it(`tells of ${Object.keys(settings)[0]} as information, and counts no time as blocked on the user`, () => {
      const run = two(settings)
        .fail('usage-limit', { resetAt: RESET })
        .later(12 * HOUR);
      assert.deepEqual(
        [run.status.state, run.state.spent.current, run.notices.some(({ level }) => level === 'problem')],
        ['held', null, false],
      );
      assert.deepEqual(run.dispatch({ type: 'resumeNow' }).work(said()).submitted, ['one', 'continue', 'two']);
    });

  it('counts a run from a prompt that came before the session had a host', () => {
    const run = new Session({ stopAt: '21:00' }).see({
      turn: 1,
      startedBy: 'user',
      startedAt: START - 2 * HOUR,
      busy: true,
    });
    assert.equal(run.stop('usage-limit', { resetAt: RESET }).status.why, 'stop-at');
  });
});

describe("Claude Code's own continue", () => {
  const allows = (run) => allowsBuiltInContinue(run.state, run.context);
  const resumed = () =>
    two()
      .see({ linked: true })
      .fail('usage-limit', { resetAt: RESET })
      .at(RESET + MINUTE);

  it('goes ahead for a stop that we did not see', () => {
    const unseen = resumed()
      .work(said())
      .work(said(), note('Usage limit reached · set to continue automatically at 4am'));
    assert.deepEqual([allows(new Session().begin().finish()), allows(unseen)], [true, true]);
  });

  it('is held back once we have resumed, also where that has met a login error or a flag', () => {
    const runs = [resumed().work(said()).work(said()), resumed().fail('needs-user'), resumed().fail('safeguard')];
    assert.deepEqual(runs.map(allows), [false, false, false]);
  });

  it('is stopped by its key where the plugin that would hold it back has gone', () => {
    const run = resumed().work(said()).work(said()).see({ linked: false, waitArmed: true });
    assert.equal(run.effects.at(-1).type, 'stopBuiltInWait');
  });

  it('is due after a wrap-up, which is a limit like any other', () => {
    const { transcript } = two().work(
      wrapUp,
      said(),
      note('Usage limit reached · set to continue automatically at 11pm'),
    );
    const { kind, resetAt } = historyOf(transcript, readingIn('UTC')).ending.stop;
    assert.deepEqual([kind, resetAt], ['usage-limit', RESET]);
  });

  it('is said to be late where background work keeps Claude from taking a prompt', () => {
    const run = two()
      .fail('usage-limit', { resetAt: RESET })
      .see({ input: SETTLING })
      .at(RESET + 2 * MINUTE);
    assert.match(run.notices.at(-1).text, /has reset. Nothing was sent: .*background/);
  });
});

describe('the check', () => {
  const checked = (settings, isNight = false) =>
    Object.assign(new Session(settings), { isNight }).add({ check: 'npm test' }, 'one', 'two');
  const breaks = (run) => {
    run.work(said());
    while (run.chore?.taskId === 'one') if (run.check(false).state.phase.job?.taskId === 'one') run.work(said());
    return run;
  };

  it('runs before the first task, at once, also where that starts later', () => {
    const run = new Session().dispatch({
      type: 'enqueue',
      prompts: [{ id: 'a', text: 'a', check: 'make' }],
      at: RESET,
    });
    assert.deepEqual(
      [run.chore.command, run.check(false).notices.at(-1).level, run.status.why],
      ['make', 'problem', 'start'],
    );
  });

  it('runs once the task is really over, and the next task waits for it', () => {
    const run = checked().check(true).work(shell('a'), said());
    assert.equal(run.chore, undefined);
    run.turn('claude', woken('a'), said()).later(MINUTE);
    assert.deepEqual([run.status.why, run.outcomes[0], run.submitted], ['check', 'running', ['one']]);
    const [task] = run.check(true).state.tasks;
    assert.deepEqual(
      [task.outcome, task.check, task.spans, run.submitted],
      ['finished', 'passed', [{ type: 'check', from: START, to: START + MINUTE }], ['one', 'two']],
    );
  });

  it('blames no task until it has first passed', () => {
    const run = checked()
      .check(false)
      .work(said())
      .check(false)
      .work(said())
      .check(true)
      .add({ check: 'npm test' }, 'three');
    assert.deepEqual(
      [run.outcomes.slice(0, 2), run.submitted],
      [
        ['finished check-failed', 'finished'],
        ['one', 'two'],
      ],
    );
  });

  it('hands a new failure back, with no mention of a file, and a task that mends it has passed', () => {
    const run = checked().check(true).work(said()).check(false, 'at @src/a.ts');
    assert.match(run.submitted[1], /^The check fails[^\n]*\n\n\$ npm test\nat \\@src\/a\.ts$/);
    assert.deepEqual([run.work(said()).check(true).outcomes[0], run.state.tasks[0].check], ['finished', 'passed']);
  });

  it('holds the queue where it still fails, and is run anew before the next task', () => {
    const run = breaks(checked().check(true));
    assert.deepEqual(
      [run.outcomes[0], run.details, run.submitted.length, run.status.why],
      ['stopped check-failed', ['1 failing'], 3, 'check-failed'],
    );
    assert.deepEqual(
      run.dispatch({ type: 'resumeNow' }).check(false).work(said()).check(false).outcomes[1],
      'finished check-failed',
    );
  });

  it('has a night set the task aside, and go on', () => {
    const run = breaks(checked({ checkRetries: 1 }, true).check(true)).take();
    assert.deepEqual(
      [run.chores.at(-1).outcome, run.outcomes[0], run.submitted.length, run.submitted.at(-1)],
      ['stopped', 'stopped check-failed', 3, 'two'],
    );
  });

  it('hands nothing back under a pause, and does after a limit', () => {
    const run = checked().check(true).work(said()).dispatch({ type: 'pause', paused: true }).check(false);
    assert.deepEqual([run.submitted, run.status.why], [['one'], 'paused']);
    run
      .dispatch({ type: 'pause', paused: false })
      .fail('usage-limit', { resetAt: RESET })
      .at(RESET + MINUTE)
      .work(said());
    assert.equal(run.check(true).outcomes[0], 'finished');
  });

  it('is run again after a crash, and the task is not', () => {
    const run = checked().check(true).work(said()).crash();
    assert.deepEqual([run.chore.taskId, run.check(true).later(SECOND).submitted], ['one', ['one', 'two']]);
  });

  it("is still the task's to mend after a retry", () => {
    const run = breaks(checked({ checkRetries: 0 }).check(true)).dispatch({ type: 'retry', taskId: 'one' });
    assert.deepEqual(run.work(said()).check(false).outcomes, ['stopped check-failed', 'queued']);
  });
});

describe('a task that is a command with a dialog', () => {
  const CLOSED = { dialog: false, input: READY };
  const atDialog = (isNight = false, seen = { dialog: true, input: BLOCKED }) => {
    const run = Object.assign(new Session(), { isNight }).write([]).add({}, '/permissions', 'next');
    return (isNight ? run.deliver() : run).deliver().see(seen).later(MINUTE);
  };
  const command = prompt('<command-name>/permissions</command-name>');
  const cases = [
    ['runs while that is open', () => atDialog(), 'running'],
    ['runs while that is too young to count', () => atDialog(false, { input: SETTLING }), 'running'],
    ['is finished once that is closed', () => atDialog().see(CLOSED), 'finished'],
    ['is not finished by a crash', () => atDialog().crash(), 'stopped interrupted'],
    [
      'has the turn that follows from it',
      () =>
        atDialog()
          .see({ ...CLOSED, turn: 1, startedBy: 'user', busy: true })
          .write([command, interrupted])
          .see({ busy: false, outcome: 'interrupted' })
          .later(SECOND),
      'stopped interrupted',
    ],
    ['can be skipped', () => atDialog().dispatch({ type: 'skip' }), 'stopped skipped'],
  ];
  for (const [name, course, outcome] of cases) it(name, () => assert.equal(course().outcomes[0], outcome));

  it('does not hold a night up once it is skipped, and is left open outside a night', () => {
    const restarts = (isNight) =>
      atDialog(isNight)
        .dispatch({ type: 'skip' })
        .effects.filter(({ type }) => type === 'abort').length;
    assert.deepEqual([restarts(true), restarts(false)], [1, 0]);
  });
});

describe('a night', () => {
  const night = () => Object.assign(new Session(), { isNight: true }).add({}, 'one', 'two');

  it('stops a task that has stalled, ends its turn, and does not continue that', () => {
    const run = night()
      .take()
      .stall(31 * MINUTE);
    assert.deepEqual([run.effects.at(-1).type, run.chores], ['abort', []]);
    assert.deepEqual(
      [run.crash().later(MINUTE).take().outcomes[0], run.submitted],
      ['stopped stalled', ['one', 'two']],
    );
  });

  const AT_DIALOG = { dialog: true, input: BLOCKED };
  const dialogs = [
    ['in a turn', () => night().take(), 1, 'stopped stalled'],
    ['that a command has left open', () => night().take(said(), closed).see(AT_DIALOG).finish(), 1, 'finished'],
    ['that is the limit menu', () => night().fail('usage-limit', { resetAt: RESET }), 0, 'running'],
    [
      'before the first task',
      () => Object.assign(new Session(), { isNight: true }).see(AT_DIALOG).add({}, 'one'),
      0,
      'queued',
    ],
    ['outside a night', () => two().take(), 0, 'running'],
  ];
  for (const [name, start, restarts, outcome] of dialogs)
    it(`${restarts ? 'ends' : 'leaves'} a claude that has stood for stallAfter at a dialog ${name}`, () => {
      const run = start()
        .see(AT_DIALOG)
        .stall(29 * MINUTE);
      const aborts = () => run.effects.filter(({ type }) => type === 'abort').length;
      assert.equal(aborts(), 0);
      run.stall(33 * MINUTE);
      assert.equal(aborts(), restarts);
      assert.equal((restarts ? run.crash() : run).outcomes[0], outcome);
    });

  it('ends a claude for each command in a row that leaves a dialog open', () => {
    const run = Object.assign(new Session(), { isNight: true }).add({}, '/status', '/config', 'last');
    for (const restarts of [1, 2]) {
      run
        .deliver()
        .deliver()
        .see(AT_DIALOG)
        .later(MINUTE)
        .stall(31 * MINUTE);
      assert.equal(run.effects.filter(({ type }) => type === 'abort').length, restarts);
      run.crash().later(MINUTE);
    }
  });

  it('stops a task whose agent has stalled, and not one whose agent moves', () => {
    const run = night()
      .work(agent('a'), said())
      .see({ input: SETTLING })
      .stall(20 * MINUTE);
    assert.equal(run.see({ activity: { mark: 'moved' } }).stall(20 * MINUTE).outcomes[0], 'running');
    assert.deepEqual(
      [run.stall(11 * MINUTE).effects.at(-1).type, run.crash().outcomes[0]],
      ['abort', 'stopped stalled'],
    );
  });

  it('sets nothing aside while a stop may yet be resumed', () => {
    const run = night().fail('needs-user', { fault: 'login' }).later(HOUR);
    assert.deepEqual([run.outcomes[0], run.chores], ['stopped error', []]);
    assert.deepEqual(
      run
        .dispatch({ type: 'resumeNow' })
        .work(said())
        .chores.map(({ outcome }) => outcome),
      ['finished'],
    );
  });

  it('waits for the user where git fails, with the task still open', () => {
    const run = Object.assign(night(), { closesAtOnce: false })
      .work(said())
      .endChore({ type: 'gitFailed', problem: 'disk full' });
    assert.deepEqual(
      [run.outcomes[0], run.status.reason, run.chore],
      ['running', 'git has failed (disk full)', undefined],
    );
    assert.equal(run.dispatch({ type: 'resumeNow' }).chore.type, 'close');
  });
});

describe('skip and retry', () => {
  const skippable = {
    'a turn': (run) => run.take(),
    'a wait': (run) => run.fail('transient'),
    'background work': (run) => run.work(shell('a'), said()),
    'a stop that needs the user': (run) => run.fail('needs-user'),
    'a prompt that Claude does not take': (run) => run.deliver('refused', { reason: 'no', final: true }),
  };
  for (const [name, reach] of Object.entries(skippable))
    it(`skip gives up ${name}, and the next task begins`, () => {
      const run = reach(two()).dispatch({ type: 'skip' }).see({ busy: false }).later(MINUTE);
      assert.deepEqual(
        [run.outcomes[0], run.submitted, run.work(said()).outcomes[1]],
        ['stopped skipped', ['one', 'two'], 'finished'],
      );
    });

  it('are refused where there is nothing to act on', () => {
    const run = two().take();
    assert.deepEqual(
      [
        new Session().refusalOf({ type: 'skip' }),
        ...['one', 'two'].map((taskId) => run.refusalOf({ type: 'retry', taskId })),
      ],
      ['no task is in hand', 'that task is still running', 'that task is still queued'],
    );
  });

  const asked = () =>
    Object.assign(two({}, { fresh: true }), { conversation: { id: 'own', cwd: '/app' } })
      .work(said('Shall I?'))
      .work(said());

  it("retry with a text goes on in the task's own conversation, under the task's own number", () => {
    const run = asked().dispatch({ type: 'retry', taskId: 'one', text: 'Yes' });
    assert.deepEqual(run.effects.at(-1), { type: 'newConversation', to: 'own' });
    assert.deepEqual(
      [run.work(said()).submitted.at(-1), run.outcomes, run.state.tasks.map(({ batch }) => batch)],
      ['Yes', ['finished', 'finished'], [1, 1]],
    );
  });

  it('a retry that is taken out of the queue leaves the task as it was', () => {
    const run = asked().dispatch({ type: 'pause', paused: true });
    const before = run.state.tasks;
    assert.deepEqual(
      run.dispatch({ type: 'retry', taskId: 'one' }).dispatch({ type: 'clearQueue' }).state.tasks,
      before,
    );
  });
});
