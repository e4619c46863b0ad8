import assert from 'node:assert/strict';
import { asksForPermissions } from '../../../src/claude/args';
import { readArguments } from '../../../src/cli/session/arguments';
import {
  namedSession,
  nearestSession,
  onlyOwnSession,
  pendingNight,
  reportedSession,
  sessionForTasks,
} from '../../../src/cli/session/choose';
import { adviceOnQueue, whyQueueWaits } from '../../../src/cli/session/queueAdvice';
import { keptFromEarlier, staleWorkIn } from '../../../src/cli/session/placeOrder';
import { quotaWords } from '../../../src/core/quota';
import { IDLE } from '../../../src/core/recovery/status';
import { DAY } from '../../../src/core/time/durations';
import { barOnRevival } from '../../../src/sessions/record';
import { viewOf } from '../../../src/sessions/view';
import { someRecord } from '../../support/stateFolder';

const listed = (id, particulars, link?) => ({ record: someRecord({ id, name: id, ...particulars }), link });
const idOf = (result) => (result.ok ? result.value?.record.id : result.problem);

describe('choosing a session', () => {
  const own = listed('aa11', { name: 'App (shell)' });
  const below = listed('aa22', { cwd: '/app/lib', name: 'bb' });
  const outside = listed('bb11', { mode: 'outside', life: 'closed' }, {});
  const run = listed('cc11', { mode: 'print' });
  const [closed, older] = [2, 1].map((updatedAt) => listed(`dd${updatedAt}`, { life: 'closed', updatedAt }));
  const reopened = listed('ee11', { life: 'closed' }, {});
  const remote = listed('ff11', { machine: 'another' });

  const named = (typed) => idOf(namedSession([own, below, outside], typed));
  it('takes an id, its start or a name, as typed', () => {
    const typed = ['aa11', ' AA2', 'app (SHELL)', 'app', 'bb', 'bb1'];
    assert.deepEqual(typed.map(named), ['aa11', 'aa22', 'aa11', 'aa11', 'aa22', 'bb11']);
    assert.deepEqual(['App (shell) #aa2', '#bb11'].map(named), ['aa22', 'bb11']);
    assert.match(named('aa'), /^Name one.*aa11.*aa22/);
    assert.match(idOf(namedSession([own], '')), /no session with an empty name/);
  });

  it("queues to our own session in this very folder, and to no one else's", () => {
    const others = [below, outside, run, reopened, remote];
    const chosen = (...sessions) => idOf(sessionForTasks([...others, ...sessions], '/app'));
    assert.deepEqual([chosen(), chosen(closed, own), chosen(closed, older)], [undefined, 'aa11', 'dd2']);
    assert.match(chosen(own, listed('aa33')), /^Name one/);
  });

  it("steers this folder's session, else the only one", () => {
    const chosen = (folder, ...sessions) => idOf(nearestSession(sessions, folder));
    assert.deepEqual([chosen('/app', below, outside, closed), chosen('/', below, closed)], ['bb11', 'aa22']);
    assert.match(chosen('/', own, below), /^Name one/);
    assert.match(chosen('/app', own, outside), /^Name one/);
  });

  it('finds a night from its folder, and joins it only when asked and while it has work', () => {
    const withTask = (id, startedAt, more) => {
      const session = listed(id, { createdAt: 0, ...more });
      session.record.recovery.tasks = [{ outcome: startedAt ? 'finished' : 'queued', startedAt }];
      return session;
    };
    const night = { night: { folder: '/app/.claude/worktrees/n' } };
    const [day, over, pending] = [
      withTask('day', 1),
      withTask('over', 2, { ...night, life: 'closed' }),
      withTask('pending', null, night),
    ];
    assert.deepEqual([pendingNight([day, over], '/app'), pendingNight([pending, over], '/app')], [undefined, pending]);
    assert.equal(idOf(sessionForTasks([over, pending], '/app')), undefined);
    const found = (choose) =>
      [[day, over], [pending, day, over], [over]].map((sessions) => idOf(choose(sessions, '/app')));
    assert.deepEqual(found(reportedSession), ['over', 'pending', 'over']);
    assert.deepEqual(found(nearestSession), ['day', 'pending', 'over']);
  });

  it('does not take a session for open because a crash has left its record saying so', () => {
    const crashed = { ...listed('gg11', { updatedAt: 0 }), isHostGone: true };
    const lost = { ...listed('gg22', { working: true }), isHostGone: true };
    assert.equal(idOf(sessionForTasks([crashed, own], '/app')), 'aa11');
    assert.equal(idOf(sessionForTasks([crashed, lost, closed], '/app')), 'gg22');
    assert.equal(idOf(sessionForTasks([{ ...crashed, link: {} }], '/app')), undefined);
    assert.equal(idOf(onlyOwnSession([crashed, remote, own])), 'aa11');
    assert.equal(idOf(onlyOwnSession([crashed, remote])), 'gg11');
  });

  it('passes over outside sessions for attach, logs and end', () => {
    assert.equal(idOf(onlyOwnSession([outside, below, reopened])), 'aa22');
    assert.match(idOf(onlyOwnSession([outside])), /only outside sessions/);
  });
});

describe('work that the reserve holds', () => {
  it('is not late before the week has reset, also under a pause', () => {
    const quota = { fiveHour: null, weekly: { usedPercent: 90, resetAt: 3 * DAY }, seenAt: 0 };
    const record = someRecord({ settings: { weeklyReserve: 20 }, quota, updatedAt: 0 });
    const paused = { ...record, recovery: { ...record.recovery, paused: true } };
    assert.deepEqual(
      [2, 5].map((days) => barOnRevival(paused, days * DAY)?.type),
      [undefined, 'late'],
    );
  });
});

describe('a session from an earlier evening', () => {
  it('names the arguments and the account that it keeps', () => {
    const kept = (particulars) => keptFromEarlier(someRecord(particulars), { CLAUDE_CONFIG_DIR: '/mine' });
    assert.equal(kept({ configDir: '/mine' }), undefined);
    assert.match(
      kept({ args: ['--model', 'opus'], configDir: '/work' }),
      /\(--model opus\) and its account \(\/work\)/,
    );
  });

  it('is not brought back unasked with old work, whether it crashed or was closed', () => {
    const record = someRecord({ updatedAt: 0 });
    const isStale = (state, pending) => staleWorkIn(record, { state, pending }) !== undefined;
    assert.deepEqual(
      [isStale('lost', true), isStale('closed', true), isStale('closed', false), isStale('waiting', true)],
      [true, true, false, false],
    );
  });
});

describe("a verb's arguments", () => {
  const read = (...args) => readArguments(args, { usage: 'queue', values: ['--at', '--file'], switches: ['--fresh'] });

  it('come in any order, and a prompt may begin with a dash', () => {
    assert.deepEqual(read('--at=3 pm', '- fix it', '--fresh', '--file', '-').value, {
      word: '- fix it',
      values: { '--at': '3 pm', '--file': '-' },
      switches: new Set(['--fresh']),
    });
    assert.deepEqual(
      [read('--', '--fresh').value.word, read('--force is broken').value.word],
      ['--fresh', '--force is broken'],
    );
  });

  for (const [args, problem] of [
    [['--frsh'], /^--frsh is not a flag.*\nusage/],
    [['--at', '--fresh'], /^--at needs a value/],
    [['--file', 'a', '--file', 'b'], /^--file is given twice/],
    [['fix', 'it'], /in quotes/],
  ])
    it(`refuse ${args.join(' ')}`, () => assert.match(read(...args).problem, problem));
});

describe('what queueing tells the user', () => {
  const viewWith = (changes) => ({ ...viewOf(someRecord({}), IDLE), permissionMode: 'auto', ...changes });
  const advice = (particulars, changes, isFirst = true) =>
    adviceOnQueue({
      session: listed('aa11', particulars),
      view: viewWith(changes),
      prompts: [{ text: 'Ask @agent-reviewer' }],
      isFirst,
      invocation: { dist: '/nowhere/dist', env: {}, overrides: {} },
    }).join('\n');

  it('is nothing when all is well', () => {
    assert.deepEqual([advice({}, {}), whyQueueWaits(viewWith({ state: 'working' }))], ['', undefined]);
  });

  it('names an @file in an outside session, and a reserve with no figure', () => {
    assert.match(advice({ mode: 'outside' }, {}), /@file mention is not expanded/);
    assert.match(advice({ settings: { weeklyReserve: 20 } }, {}), /weeklyReserve is not in force/);
    assert.equal(advice({ overrides: { weeklyReserve: 20 } }, { quota: { weekly: { usedPercent: 1 } } }), '');
  });

  it('speaks of permissions once, and only if Claude may ask', () => {
    assert.match(advice({}, { permissionMode: 'acceptEdits' }), /^This session asks.*\/permissions allows/);
    assert.match(advice({}, { permissionMode: null }), /^If this session asks/);
    assert.equal(advice({}, { permissionMode: 'default' }, false), '');
    assert.equal(asksForPermissions(null, ['--permission-mode=dontAsk']), 'no');
    assert.equal(asksForPermissions('plan', ['--dangerously-skip-permissions']), 'yes');
  });

  it('says what holds the queue, and how to let it go', () => {
    const standing = (changes) => whyQueueWaits(viewWith({ id: 'aa11', ...changes }));
    assert.match(standing({ state: 'working', paused: true }), /paused.*session unpause aa11/);
    assert.match(standing({ state: 'held', reason: 'the resume is cancelled' }), /cancelled.*session resume aa11/);
    assert.match(standing({ state: 'working', queueStart: Date.now() + 7_170_000 }), /starts at .* \(in 2h 00m\)/);
  });

  it('says that a start time outlasts a pause, and how an interrupted queue goes on', () => {
    const standing = (changes) => whyQueueWaits(viewWith({ id: 'aa11', ...changes }));
    assert.match(standing({ state: 'held', paused: true, queueStart: Date.now() + 7_170_000 }), /unpause.*in 2h 00m/);
    for (const why of ['queue-paused', 'max-resumes', 'stop-at', 'reserve-past-stop-at'])
      assert.match(standing({ state: 'needs-user', why }), /session resume aa11/);
  });

  it("gives a quota's age, and drops a window that has reset", () => {
    const quota = {
      fiveHour: { usedPercent: 90, resetAt: 1 },
      weekly: { usedPercent: 41.4, resetAt: null },
      seenAt: 0,
    };
    assert.equal(quotaWords(quota, 180_000), 'weekly 41% used, as of 3m ago');
    assert.equal(quotaWords({ ...quota, weekly: null }, 180_000), undefined);
  });
});
