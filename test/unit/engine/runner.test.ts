// The runner and its supervisor, against a fake driver.
import assert from 'node:assert/strict';
import os from 'node:os';
import { NOTHING_SEEN, READY } from '../../../src/core/observation';
import { queueOf } from '../../../src/core/tasks/task';
import { HOUR } from '../../../src/core/time/durations';
import { notice } from '../../../src/core/wording/notices';
import { Journal } from '../../../src/engine/journal';
import { Runner } from '../../../src/engine/runner';
import { Settings } from '../../../src/engine/settings';
import { Supervisor } from '../../../src/engine/supervisor';
import { readRecord } from '../../../src/sessions/store';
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

describe('the runner', () => {
  const state = useStateFolder();
  const { now } = Date;
  let runner;
  afterEach(() => {
    Date.now = now;
    return runner.stop();
  });

  function start(particulars, fake = () => new FakeDriver()) {
    const run = { started: [], failures: [], done: false };
    const [settings, env] = [new Settings(assert.fail), { CLAUDE_CONFIG_DIR: state('claude') }];
    const journal = new Journal(someRecord({ cwd: os.tmpdir(), args: ['--model', 'opus'], ...particulars }), {
      settings,
      env,
      onLog() {},
    });
    runner = new Runner({
      env,
      settings,
      journal,
      spawn: (options) => {
        run.started.push(options);
        return fake();
      },
      mayReopen: () => Promise.resolve(!run.isHeldElsewhere),
      barOnSending: () => Promise.resolve(undefined),
      holdsBack: () => false,
      onStatus: (status) => {
        run.status = status;
        journal.save();
      },
      onDone: () => (run.done = true),
      onFailure: (problem) => run.failures.push(problem),
    });
    runner.start(['--model', 'opus', 'the first prompt']);
    return Object.assign(run, { journal, exit: (code) => run.started.at(-1).onExit({ code }) });
  }

  it('restarts within seconds at first, then over minutes, and at last gives up with the queue kept', async () => {
    const run = start();
    runner.dispatch(enqueue('kept'));
    const waits = [];
    let clock = now();
    Date.now = () => clock;
    for (run.exit(1); run.failures.length === 0; run.exit(1)) {
      const resumeAt = run.status.resumeAt ?? clock;
      waits.push((resumeAt - clock) / 1000);
      clock = resumeAt;
      runner.dispatch({ type: 'look' });
      await until(() => run.started.length > waits.length);
    }
    assert.deepEqual(waits, [0, 2, 4, 8, 30, 60, 120, 300]);
    assert.deepEqual(run.started.at(-1).args, ['--model', 'opus']);
    assert.match(run.failures[0], /crashed 9 times in a row/);
    assert.equal(readRecord(run.journal.record.id).value.recovery.tasks[0].text, 'kept');
  });

  it('does not restart with nothing pending, or after the user has left', () => {
    const idle = start();
    idle.exit(1);
    void runner.stop();
    const left = start();
    runner.dispatch(enqueue('dropped'));
    left.exit(0);
    assert.deepEqual([idle.started.length, idle.failures.length, left.started.length, left.done], [1, 1, 1, true]);
  });

  it('starts no second claude where another process has the conversation', async () => {
    const run = Object.assign(start(), { isHeldElsewhere: true });
    runner.dispatch(enqueue('one'));
    run.exit(1);
    await new Promise(setImmediate);
    assert.equal(run.started.length, 1);
  });

  it('keeps a draft that cannot be put back, and says so', async () => {
    const run = start({ draft: 'half a thought' }, () =>
      Object.assign(new FakeDriver(), { draft: null, restoreDraft: () => Promise.resolve(false) }),
    );
    await until(() => run.journal.record.timeline.some(({ type }) => type === 'draft'));
    runner.dispatch({ type: 'look' });
    assert.equal(run.journal.record.draft, 'half a thought');
  });
});

describe('the journal', () => {
  useStateFolder();

  it('stores the failure of a post that outlasts its session', async () => {
    const settings = new Settings(assert.fail);
    settings.apply({ webhookUrl: (await startWebhook(404)).url });
    const journal = new Journal(someRecord(), { settings, env: {}, onLog() {}, onLateChange() {} });
    journal.notify(notice('result', 'info', 'The background run has finished.'));
    journal.close();
    await journal.flushed();
    const [result, failure, more] = readRecord(journal.record.id).value.timeline;
    assert.deepEqual([result.type, failure.seq - result.seq, more], ['result', 1, undefined]);
    assert.match(failure.text, /did not reach your webhook/);
  });
});
