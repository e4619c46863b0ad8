import assert from 'node:assert/strict';
import fs from 'node:fs';
import { newTask } from '../../../src/core/tasks/task';
import { underBothDrivers } from '../../support/drivers';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, apiError, inOrder, limitUntil } from '../../support/mockApi';
import { hostsOf, openTerminal, protect, statusOf } from '../../support/outside';
import { until } from '../../support/wait';

const TOO_LONG = apiError(400, 'invalid_request_error', 'prompt is too long: 1000001 tokens > 1000000 maximum');

async function overflow(world, terminal) {
  await terminal.submit('hello');
  await terminal.sees(/Finished[^]*done/);
  world.api.reply = TOO_LONG;
  await terminal.submit(TASK);
  await until(() => world.records()[0]?.recovery.phase.name === 'needs-user');
  world.api.reply = answer();
}

describe('a conversation that is too long', () => {
  underBothDrivers('names /compact, and can be resumed after it', {}, async (world, { start }) => {
    const tab = await start();
    await overflow(world, tab);
    assert.equal((await tab.told('needs-user')).code, '/compact');
    await tab.submit('/compact');
    await until(() => tab.view.why === 'mended');
    tab.command('resumeNow');
    await tab.told('resumed');
    assert.match(world.api.texts.at(-1), /continue$/);
  });

  it(
    'no longer needs the user after /compact, in a plain claude whose host has left',
    inWorld(async (world) => {
      protect(world);
      const terminal = await openTerminal(world);
      await overflow(world, terminal);
      await until(() => hostsOf(world).length === 0);
      assert.equal((await statusOf(world))[0].state, 'needs-user');
      await terminal.submit('/compact');
      await until(async () => (await statusOf(world))[0].state === 'idle');
    }),
  );
});

describe('a background run', () => {
  it(
    'keeps the result of its first prompt when it is given a second, also through a crash',
    inWorld(async (world) => {
      const resetAt = world.in(3600);
      world.api.reply = inOrder(answer('First.'), limitUntil(resetAt, answer('Second.')));
      const record = world.record({ mode: 'print', args: ['-p'] });
      record.recovery.tasks = ['one', 'two'].map((text) => newTask({ id: text, text }, 1));
      const client = await world.launch(record, { firstArgs: ['-p'], awaitTerminal: false });
      await until(() => client.view.resumeAt === resetAt);
      process.kill(world.stored(record.id).host.process.pid, 'SIGKILL');
      await until(() => world.processes().length === 0);
      world.jumpTo(resetAt);
      (await world.launch(world.stored(record.id), { how: 'revive', awaitTerminal: false })).close();
      await until(() => world.stored(record.id).life === 'finished');
      assert.equal(fs.readFileSync(world.state('results', `${record.id}.md`), 'utf8'), 'First.\n\n---\n\nSecond.\n');
    }),
  );
});
