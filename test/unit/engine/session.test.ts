// A session and its supervisor, against a fake driver.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import { NOTHING_SEEN, READY } from '../../../src/core/observation';
import { queueOf } from '../../../src/core/tasks/task';
import { HOUR } from '../../../src/core/time/durations';
import { notice } from '../../../src/core/wording/notices';
import { Journal } from '../../../src/engine/journal';
import { Session } from '../../../src/engine/session';
import { Settings } from '../../../src/engine/settings';
import { Supervisor } from '../../../src/engine/supervisor';
import { readRecord } from '../../../src/sessions/store';
import { writeJson } from '../../support/profile';
import { someRecord, useStateFolder } from '../../support/stateFolder';
import { until } from '../../support/wait';
import { startWebhook } from '../../support/webhook';

class FakeDriver {
  seen = { ...NOTHING_SEEN, input: READY };
  submissions = [];
  look = () => this.seen;
  adopt = (stop) => (this.seen = { ...this.seen, stop });
  submit = (submission) => new Promise((resolve, reject) => this.submissions.push({ ...submission, resolve, reject }));
}

const enqueue = (text) => ({ type: 'enqueue', prompts: [{ id: text, text }] });

describe('the supervisor', () => {
  function supervise(options) {
    const run = { driver: new FakeDriver(), steps: [] };
    const { policy } = new Settings(assert.fail);
    const onStep = (recovery) => run.steps.push((run.state = recovery).phase.name);
    run.supervisor = new Supervisor(someRecord().recovery, {
      policy: () => policy,
      onStep,
      notify() {},
      log() {},
      ...options,
    });
    run.supervisor.use(run.driver);
    run.supervisor.dispatch(enqueue('one'));
    return (current = run);
  }
  let current;
  afterEach(() => current.supervisor.stop());

  it('has the intent saved before the driver is asked, and tells the driver of a pause', async () => {
    const { driver, steps, supervisor } = supervise();
    assert.deepEqual([steps.at(-1), driver.submissions], ['sending', []]);
    const { isWanted } = await until(() => driver.submissions[0]);
    assert.equal(isWanted(), true);
    supervisor.dispatch({ type: 'pause', paused: true });
    assert.equal(isWanted(), false);
  });

  it('takes a driver that throws for a doubt, and does not send again', async () => {
    const run = supervise();
    (await until(() => run.driver.submissions[0])).reject(new Error('broken'));
    await until(() => run.state.phase.name === 'unconfirmed');
    assert.deepEqual([run.driver.submissions.length, queueOf(run.state).length], [1, 1]);
  });

  it('does not count sleep as a frozen turn', () => {
    const reasons = [];
    const run = supervise({ onStep: (_, status) => reasons.push(status.why) });
    run.driver.seen = { ...run.driver.seen, busy: true };
    const lookAfter = (...gaps) => {
      for (const gap of gaps) {
        clock += gap;
        run.supervisor.dispatch({ type: 'look' });
      }
      return reasons.at(-1);
    };
    let clock = performance.now();
    performance.now = () => clock;
    try {
      assert.equal(lookAfter(0, 8 * HOUR), 'turn');
      assert.equal(lookAfter(...Array(2000).fill(2000)), 'stalled');
    } finally {
      delete performance.now;
    }
  });

  it('asks no driver where the conversation is not ours', async () => {
    const run = supervise({ beforeJob: () => Promise.resolve('another session has it') });
    await until(() => run.state.setback);
    assert.deepEqual(run.driver.submissions, []);
  });

  it('ignores the word of a driver that has been replaced', async () => {
    const run = supervise();
    const { resolve, isWanted } = await until(() => run.driver.submissions[0]);
    run.supervisor.use(new FakeDriver());
    resolve({ type: 'accepted' });
    await new Promise(setImmediate);
    assert.deepEqual([isWanted(), queueOf(run.state).length], [false, 1]);
  });
});

describe('a session', () => {
  const state = useStateFolder();
  const { now } = Date;
  let session;
  afterEach(() => {
    Date.now = now;
    return session.halt();
  });

  function start(particulars, traits) {
    const started = [];
    const [settings, env] = [new Settings(assert.fail), { CLAUDE_CONFIG_DIR: state('claude') }];
    settings.apply({ keepAwake: false });
    const record = someRecord({ cwd: os.tmpdir(), args: ['--model', 'opus'], ...particulars });
    const display = { attached: false, mirror: { lastLine: () => null } };
    session = new Session({ env, settings, journal: new Journal(record, { settings, env }), display }, (options) => {
      started.push(options);
      return Object.assign(new FakeDriver(), traits);
    });
    session.start(['--model', 'opus', 'the first prompt']);
    return { started, over: once(session, 'over'), exit: (code, how) => started.at(-1).onExit({ ...how, code }) };
  }

  it('restarts claude as the user had left it, and at last gives up with the queue kept', async () => {
    const { started, exit, over } = start({}, { permissionMode: 'plan', model: 'sonnet' });
    session.command(enqueue('kept'));
    let clock = now();
    Date.now = () => clock;
    for (let crashes = 1; crashes < 9; crashes++) {
      exit(1);
      await until(() => {
        session.look();
        clock = session.view.resumeAt ?? clock;
        return started.length > crashes;
      });
    }
    exit(1);
    assert.match((await over)[0].problem, /crashed 9 times in a row/);
    assert.deepEqual(started.at(-1).args, ['--model', 'sonnet', '--permission-mode', 'plan']);
    assert.equal(readRecord(session.record.id).value.recovery.tasks[0].text, 'kept');
  });

  it('does not pause a queue for an interrupt that came before it, and had not been looked at', () => {
    let seen = { ...NOTHING_SEEN, turn: 1, startedBy: 'user', busy: true };
    start({}, { look: () => seen });
    seen = { ...seen, busy: false, outcome: 'interrupted' };
    session.command(enqueue('later'));
    assert.equal(session.view.queueHeld, false);
  });

  it('offers a command to a prompt that is empty, though the stored draft trails it', async () => {
    const stop = { id: 's', kind: 'needs-user', cause: 'it is too long', seenAt: now(), resetAt: null, exact: false };
    const seen = { ...NOTHING_SEEN, input: READY, turn: 1, outcome: 'stopped', stop };
    start({}, { look: () => seen, draft: 'just sent', restoreDraft: () => Promise.resolve(true) });
    assert.deepEqual([session.record.draft, await session.offer('/compact')], ['just sent', undefined]);
  });

  it('queues a task once that it is asked for twice', () => {
    start();
    session.command(enqueue('one'));
    session.command(enqueue('one'));
    assert.equal(session.view.tasks.length, 1);
  });

  it('does not restart with nothing pending, or after the user has left', async () => {
    const idle = start();
    idle.exit(1);
    assert.deepEqual([(await idle.over)[0].exitCode, idle.started.length], [1, 1]);
    const left = start();
    session.command(enqueue('later'));
    left.exit(0);
    assert.deepEqual([(await left.over)[0].exitCode, left.started.length], [0, 1]);
    const { life, recovery } = readRecord(session.record.id).value;
    assert.deepEqual([life, recovery.hold, queueOf(recovery).length], ['closed', 'left', 1]);
  });

  it('restarts a claude that it has ended to skip the last task', async () => {
    const seen = { ...NOTHING_SEEN, input: READY };
    const traits = { seen, submit: () => Promise.resolve({ type: 'accepted' }), abort: () => (seen.busy = false) };
    const { started, exit } = start({}, { ...traits, look: () => seen });
    session.command(enqueue('one'));
    await until(() => session.record.recovery.inHand);
    Object.assign(seen, { turn: 1, startedBy: 'us', busy: true });
    session.look();
    assert.equal(session.command({ type: 'skip' }), undefined);
    exit(137, { byUs: true });
    await until(() => session.isOver || started.length > 1);
    assert.deepEqual([session.record.failure, started.length], [null, 2]);
  });

  it('starts no second claude where another process has the conversation, nor on a guess once that is gone', async () => {
    const { started, exit } = start({}, { opened: { id: 'c', cwd: os.tmpdir() } });
    // It has a flag that is not Claude Code's, and ends with its input.
    const other = spawn(process.execPath, ['--eval', 'process.stdin.resume()']);
    const holder = state('claude', 'sessions', `${other.pid}.json`);
    writeJson(holder, { pid: other.pid, sessionId: 'c', startedAt: now() });
    session.command(enqueue('one'));
    exit(1);
    await until(() => session.record.outside?.pid === other.pid);
    await session.survey(true);
    assert.deepEqual([started.length, session.record.mode], [1, 'outside']);
    fs.rmSync(holder);
    other.stdin.end();
    await until(() => session.record.outside.pid === null);

    await session.survey(true);
    assert.deepEqual([started.length, session.record.launch.doubt.type], [1, 'unknown-flag']);
  });

  it('keeps a draft that cannot be put back, and says so', async () => {
    start({ draft: 'half a thought' }, { draft: null, restoreDraft: () => Promise.resolve(false) });
    await until(() => session.record.timeline.some(({ type }) => type === 'draft'));
    session.look();
    assert.equal(session.record.draft, 'half a thought');
  });
});

describe('the journal', () => {
  useStateFolder();

  it('leaves a post that waits to the next host, which names its session apart from a namesake', async () => {
    const { url, posts } = await startWebhook();
    const journalOf = (record) => {
      const settings = new Settings(assert.fail);
      settings.apply({ webhookUrl: url });
      return new Journal(record, { settings, env: {} });
    };
    const first = journalOf(someRecord({ id: 'abcd0123', name: 'app' }));
    first.webhook.post = () => new Promise(() => {});
    first.warn('Something is wrong.');
    first.save();
    journalOf(someRecord({ name: 'app' })).save();
    const next = journalOf(readRecord('abcd0123').value);
    next.postWhatIsLeft();
    next.close();
    await next.flushed();
    assert.deepEqual(
      [posts.map(({ text }) => text), readRecord('abcd0123').value.unposted],
      [['app #abcd: Something is wrong.'], []],
    );
  });

  it('stores the failure of a post that outlasts its session', async () => {
    const settings = new Settings(assert.fail);
    settings.apply({ webhookUrl: (await startWebhook(404)).url });
    const journal = new Journal(someRecord(), { settings, env: {} });
    journal.notify(notice('result', 'info', 'The background run has finished.'));
    journal.close();
    await journal.flushed();
    const [result, failure, more] = readRecord(journal.record.id).value.timeline;
    assert.deepEqual([result.type, failure.seq - result.seq, more], ['result', 1, undefined]);
    assert.match(failure.text, /did not reach your webhook/);
  });
});
