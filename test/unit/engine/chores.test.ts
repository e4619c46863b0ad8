import assert from 'node:assert/strict';
import diagnostics from 'node:diagnostics_channel';
import fs from 'node:fs';
import { Chores } from '../../../src/engine/chores';
import { Simulation } from '../../support/simulation';
import { onPosix } from '../../support/platforms';
import { scratchFolder } from '../../support/profile';
import { repositoryAt } from '../../support/repository';
import { someRecord } from '../../support/stateFolder';

/** A simulated session whose chores are real. */
class Night extends Simulation {
  constructor(cwd) {
    super();
    this.real = new Chores({ record: someRecord({ cwd }), update() {}, save() {} }, process.env);
    this.queue('a', 'b');
  }

  closesAtOnce = false;

  async done(chore) {
    return (await this.real.run(chore).next()).value;
  }

  async start(conversation = 'shared') {
    this.dispatch(await this.done(this.effects.findLast(({ first }) => first).first));
    this.conversation = { id: conversation, cwd: '/app' };
    return this.deliver().begin('us');
  }

  async close() {
    return this.endChore(await this.done(this.chore)).state.tasks;
  }
}

describe("a task's chores", function () {
  this.timeout(30_000);
  let cwd, night, started;
  const onProcess = () => started++;
  beforeEach(() => {
    night = new Night((cwd = scratchFolder()));
    diagnostics.subscribe('child_process', onProcess);
    started = 0;
  });
  afterEach(() => {
    diagnostics.unsubscribe('child_process', onProcess);
    fs.rmSync(cwd, { recursive: true });
  });

  it('give each task its own changes and conversation, with one look at the tree between two', async () => {
    const { write } = repositoryAt(cwd);
    await night.start('first');
    const perLook = started;
    write('one');
    await night.finish().close();
    await night.start('second');
    assert.deepEqual([perLook, started], [2, 4]);
    write('two');
    await night.finish().close();
    night.conversation = { id: 'the user’s own', cwd };
    assert.deepEqual(
      night
        .begin()
        .state.tasks.map(({ conversation, changes, baseline }) => [conversation.id, changes.paths, baseline]),
      [
        ['first', ['one'], null],
        ['second', ['two'], null],
      ],
    );
  });

  onPosix('blame no task for a check that a shutdown has killed just before the host', async () => {
    const calledOff = new AbortController();
    const update = ({ checkProcess }) => checkProcess ?? calledOff.abort();
    const chores = new Chores({ record: someRecord({ cwd }), update, save() {} }, process.env);
    const chore = { type: 'check', taskId: 'a', command: 'kill -TERM $$', timeoutMs: 30_000 };
    assert.equal((await chores.run(chore, calledOff.signal).next()).value.passed, null);
  });

  it('go on from the stored state after a crash', async () => {
    const { write } = repositoryAt(cwd);
    write('dirty');
    await night.start();
    write('one');
    night
      .finish()
      .restart(JSON.parse(JSON.stringify(night.state)))
      .see();
    assert.deepEqual((await night.close())[0].changes.paths, ['one']);
  });

  it('count the whole of a task that stopped and was resumed after all', async () => {
    const { write, commit, git } = repositoryAt(cwd);
    await night.start();
    write('one');
    commit('One', 'one');
    assert.deepEqual((await night.stop('needs-user').close())[0].changes.paths, ['one']);
    night.dispatch({ type: 'resumeNow' }).deliver().begin('us');
    write('two');
    commit('Two', 'two');
    const [{ changes, ranges, outcome, problems }] = await night.finish().close();
    assert.deepEqual([changes.paths, outcome, problems], [['one', 'two'], 'finished', []]);
    assert.deepEqual(ranges, [{ from: null, to: git('rev-parse', 'HEAD').trim() }]);
  });

  it('start no process outside git', async () => {
    await night.start();
    assert.deepEqual([(await night.finish().close())[0].changes, started], [null, 0]);
  });
});
