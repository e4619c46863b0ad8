import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { promptHolds, underBothDrivers } from '../../support/drivers';
import { TASK } from '../../support/hostWorld';
import { until } from '../../support/wait';

const signal = (world, tab, name) => process.kill(world.stored(tab.id).claude.pid, name);

// The length of each freeze is the input of these tests, so they do sleep.
describe('a claude that freezes', () => {
  underBothDrivers('does not have what the user pasted meanwhile submitted', {}, async (world, { startLimited }) => {
    const { tab, due } = await startLimited();
    await tab.sees(/Continuing automatically/);
    signal(world, tab, 'SIGSTOP');
    tab.type(`\x1b[200~${'a line of the user\n'.repeat(20)}\x1b[201~`);
    world.jumpTo(due);
    await sleep(5000);
    signal(world, tab, 'SIGCONT');
    await tab.told('resumed');
    await tab.sees(/Finished[^]*❯ \[Pasted text #1 \+20 lines\]\n─/);
    assert.deepEqual(world.api.texts, [TASK, 'continue']);
  });

  underBothDrivers(
    'for 30 s as the resume goes out gets it once @slow',
    {},
    async (world, { startLimited, linked }) => {
      const { tab, due } = await startLimited();
      await tab.paste('my draft');
      const { pid } = world.stored(tab.id).claude;
      let isFrozen = false;
      const freeze = () => (isFrozen ||= process.kill(pid, 'SIGSTOP'));
      if (linked) freeze();
      else tab.client.on('output', (text) => text.includes('stashed') && freeze());
      world.jumpTo(due);
      await until(() => isFrozen);
      await sleep(30_000);
      process.kill(pid, 'SIGCONT');
      await tab.told('resumed');
      await tab.reaches('idle');
      await promptHolds(tab, 'my draft');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    },
  );
});
