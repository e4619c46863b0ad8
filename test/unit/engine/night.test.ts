import assert from 'node:assert/strict';
import fs from 'node:fs';
import { Chores } from '../../../src/engine/chores';
import { openNight, planNight } from '../../../src/platform/git/night';
import { closed, said } from '../../support/entries';
import { isWindows } from '../../support/platforms';
import { scratchFolder } from '../../support/profile';
import { seeded } from '../../support/random';
import { checkoutAt, repositoryAt } from '../../support/repository';
import { Session } from '../../support/simulation';
import { someRecord } from '../../support/stateFolder';

const TASKS = ['good', 'bad', 'mended', 'later'];

/** Plays a night with real git and a real check. Its host is killed at random: before a step, or before its result is stored. */
async function play(seed, folder) {
  const random = seeded(seed);
  const user = repositoryAt(folder);
  for (const [key, value] of [
    ['user.name', 'test'],
    ['user.email', 'test@example.com'],
  ])
    user.git('config', key, value);
  user.write('start');
  user.commit('Start', 'start');
  user.write('start', 'half done');
  const { night } = (await planNight(folder, { date: '2027-01-10', configDir: `${folder}/none` })).value;
  await openNight(night);
  const claude = checkoutAt(night.worktree);
  const record = someRecord({ cwd: folder, night });
  const newChores = () => new Chores({ record, update() {}, save() {} }, { PATH: process.env.PATH });
  const run = Object.assign(new Session({ checkRetries: 1 }), {
    isNight: true,
    closesAtOnce: false,
    conversation: { id: 'c', cwd: folder },
  });
  let [chores, kills] = [newChores(), 0];
  const begun = [];
  const isKilled = () => random.chance(0.2) && ((chores = newChores()), ++kills, run.crash());

  const work = (taskId, text) => {
    if (text === taskId) begun.push(text);
    if (text === taskId) claude.write(taskId);
    if (text === taskId && /bad|mended/.test(text)) claude.write('broken');
    if (text === 'Mend it' || (taskId === 'mended' && /check fails/.test(text)))
      fs.rmSync(`${night.worktree}/broken`, { force: true });
    if (text === 'later') claude.commit('Its own commit', 'later');
  };
  const send = async ({ type, taskId, text }) => {
    if (type === 'clear') return run.deliver().write([], {});
    const { first } = run.effects.findLast((effect) => effect.type === 'submit');
    for await (const done of first ? chores.run(first) : []) if (isKilled() || !run.dispatch(done)) return;
    if (isKilled()) return;
    run.take();
    if (type === 'prompt') work(taskId, text);
    if (!isKilled()) run.write([said(), closed]).finish();
  };
  const toEnd = async () => {
    for (let step = 0; run.status.state !== 'idle'; step++) {
      assert.ok(step < 400, `it does not end: ${run.status.why}`);
      if (isKilled()) continue;
      if (run.chore) {
        const { value: done } = await chores.run(run.chore).next();
        if (!isKilled()) run.endChore(done);
      } else if (run.state.phase.name === 'sending') await send(run.state.phase.job);
      else run.later(10_000);
    }
  };
  const filesOn = (branch) => user.git('ls-tree', '--name-only', branch).trim().split('\n').join(' ');

  run.add({ check: isWindows ? 'if exist broken exit 1' : 'test ! -f broken' }, ...TASKS);
  await toEnd();
  const { aside } = run.state.tasks[1];
  assert.deepEqual([begun, run.outcomes], [TASKS, ['finished', 'stopped check-failed', 'finished', 'finished']]);
  assert.deepEqual([filesOn(night.branch), filesOn(aside)], ['good later mended start', 'bad broken good start']);
  assert.deepEqual(
    run.state.tasks.map(({ changes }) => changes.paths.join(' ')),
    ['good', 'bad broken', 'mended', 'later'],
  );

  // The queue is cleared as the work comes back, before the retry is sent.
  const { tasks } = run.state;
  run.dispatch({ type: 'retry', taskId: 'bad', text: 'Mend it' }).deliver();
  for await (const done of chores.run(run.effects.at(-1).first)) {
    if (seed % 2) run.dispatch({ type: 'clearQueue' });
    run.dispatch(done);
  }
  assert.equal(filesOn(night.branch), 'bad broken good later mended start');
  run.dispatch({ type: 'clearQueue' }).deliver('not-sent');
  await toEnd();
  assert.deepEqual([filesOn(night.branch), run.state.tasks], ['good later mended start', tasks]);

  run.dispatch({ type: 'retry', taskId: 'bad', text: 'Mend it' });
  await toEnd();
  assert.deepEqual(
    [run.outcomes[1], run.state.tasks[1].ranges.length, filesOn(night.branch)],
    ['finished', 1, 'bad good later mended start'],
  );
  assert.deepEqual(
    [user.git('status', '--short'), fs.readFileSync(`${folder}/start`, 'utf8')],
    [' M start\n', 'half done'],
  );
  return kills;
}

describe('a night whose host is killed at any step', () => {
  it('runs each task once, keeps just the good work on its branch, and loses none', async function () {
    this.timeout(isWindows ? 600_000 : 180_000);
    let kills = 0;
    for (let seed = 0; seed < Number(process.env.FAULT_RUNS ?? 6); seed++) {
      const folder = scratchFolder();
      try {
        kills += await play(seed, folder);
      } catch (error) {
        error.message = `seed ${seed}: ${error.message}`;
        throw error;
      } finally {
        fs.rmSync(folder, { recursive: true });
      }
    }
    assert.ok(kills > 50, `only ${kills} kills`);
  });
});
