import assert from 'node:assert/strict';
import fs from 'node:fs';
import { newTask } from '../../../src/core/tasks/task';
import { underBothDrivers } from '../../support/drivers';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, apiError, inOrder, limitUntil } from '../../support/mockApi';
import { hostsOf, limitedPanel, openTerminal, protect, statusOf, toldOf, waitingRecord } from '../../support/outside';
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
    const asked = world.api.texts.length;
    assert.ok((await tab.client.request({ type: 'offer', command: '/compact' })).ok);
    await tab.sees(/─\n❯.\/compact/);
    assert.equal(world.api.texts.length, asked);
    tab.client.input('\r');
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

describe('an outside session', () => {
  it(
    'is let go, with its queue kept, when the plugin is removed during its wait',
    inWorld(async (world) => {
      protect(world);
      const terminal = await openTerminal(world);
      world.api.reply = limitUntil(world.in(3600));
      await terminal.submit(TASK);
      const { id } = await waitingRecord(world);
      await world.cli(['session', 'queue', 'next', '--session', id]).done;
      assert.match(
        (await world.cli(['--uninstall-plugin']).done).stdout,
        /Nothing more is sent to project \(terminal\)/,
      );
      await terminal.sees(/unloaded[^]*Continuing automatically/);
      const [{ reason }] = await statusOf(world);
      const { recovery, timeline } = world.stored(id);
      assert.match(reason, /you have stopped protecting it/);
      assert.deepEqual(
        [
          hostsOf(world),
          recovery.tasks.map(({ outcome }) => outcome),
          timeline.filter(({ level }) => level === 'problem'),
        ],
        [[], ['queued'], []],
      );
    }),
  );

  it(
    'is left to the chat panel again once the work that we took over is done',
    inWorld(async (world) => {
      const { panel, resetAt } = await limitedPanel(world);
      await waitingRecord(world);
      await panel.close();
      await toldOf(world, 'takeover', /Open here anyway/);
      world.jumpTo(resetAt);
      await toldOf(world, 'resumed');
      await until(() => world.processes().length === 0);
      assert.deepEqual([world.api.texts, world.records()[0].life], [[TASK, 'continue'], 'closed']);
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
