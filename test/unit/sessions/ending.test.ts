import assert from 'node:assert/strict';
import fs from 'node:fs';
import { DAY } from '../../../src/core/time/durations';
import { openNight, planNight } from '../../../src/platform/git/night';
import { runCheck } from '../../../src/platform/processes/check';
import { SessionManager } from '../../../src/sessions/manager';
import { readRecord, writeRecord } from '../../../src/sessions/store';
import { sweep } from '../../../src/sessions/sweep';
import { checkoutAt, repositoryAt } from '../../support/repository';
import { someRecord, useStateFolder } from '../../support/stateFolder';
import { until } from '../../support/wait';

describe('ending a session', () => {
  const state = useStateFolder();
  let told;
  const endings = {
    'End Session': (record) => new SessionManager({}).end(record),
    'the sweep': () => sweep((words) => told.push(words), Date.now() + 8 * DAY),
  };

  for (const [name, end] of Object.entries(endings))
    for (const isClean of [true, false])
      it(`by ${name} leaves a night's branch, and ${isClean ? 'removes a clean' : 'keeps a changed'} worktree`, async () => {
        const user = repositoryAt(state('app'));
        user.git('config', 'user.name', 'test');
        user.git('config', 'user.email', 'test@example.com');
        user.write('a.txt');
        user.commit('Start', 'a.txt');
        const { night } = (await planNight(user.root, { date: '2027-01-12', configDir: state('claude') })).value;
        await openNight(night);
        if (!isClean) checkoutAt(night.worktree).write('a.txt', 'changed');
        const record = someRecord({ night, life: 'closed' });
        writeRecord(record);
        told = [];
        await end(record);
        assert.deepEqual([readRecord(record.id), fs.existsSync(night.worktree)], [undefined, !isClean]);
        assert.match(user.git('branch'), /night\/2027-01-12/);
        assert.equal(told.join().includes(night.worktree), name === 'the sweep' && !isClean);
      });

  it('ends the check that its host has left running', async () => {
    const record = someRecord();
    const onStart = (checkProcess) => (record.checkProcess = checkProcess);
    const check = runCheck({
      command: `"${process.execPath}" -e "setInterval(() => {}, 1000)"`,
      cwd: process.cwd(),
      env: process.env,
      timeoutMs: 60_000,
      signal: new AbortController().signal,
      onStart,
    });
    await until(() => record.checkProcess?.started);
    writeRecord(record);
    await new SessionManager({}).end(record);
    assert.equal((await check).ending, 'failed');
  });
});
