import assert from 'node:assert/strict';
import { BY_KEYBOARD, nameOfCli } from '../../support/drivers';
import { inWorld, TASK } from '../../support/hostWorld';
import { limitUntil } from '../../support/mockApi';
import { until } from '../../support/wait';

const COVER = /Too small to resume in/;

describe('a terminal that is too small for the prompt @slow', () => {
  for (const [cli, rows] of [
    ['current', 2],
    ['old', 3],
  ]) {
    it(
      `has its limit seen and resumed, at ${rows} rows on ${nameOfCli(cli)}`,
      inWorld(async (world) => {
        const tab = await world.start({ ...BY_KEYBOARD, cli });
        world.api.reply = limitUntil(world.in(3600));
        tab.resize(100, rows);
        tab.queue(TASK);
        const { resumeAt } = await tab.reaches('waiting');
        world.jumpTo(resumeAt);
        await tab.told('resumed');
        await tab.reaches('idle');
        await until(() => !COVER.test(tab.text()));
        assert.deepEqual(world.api.texts, [TASK, 'continue']);
        assert.deepEqual([...tab.notices('dialog'), ...tab.notices('needs-user')], []);
      }),
    );
  }

  it(
    'shows Claude again on a key, which goes no further, or when it is enlarged',
    inWorld(async (world) => {
      const { tab } = await world.startLimited(BY_KEYBOARD);
      await tab.paste('my draft');
      tab.resize(100, 2);
      await tab.sees(COVER);
      tab.type('\r');
      await until(() => !COVER.test(tab.text()));
      await tab.sees(COVER);
      tab.resize(100, 30);
      await tab.sees(/hit your[^]*❯ my draft\n─/);
      assert.deepEqual(world.api.texts, [TASK]);
    }),
  );
});

describe('Ctrl+Z', () => {
  it(
    'does not suspend a claude that no shell could continue',
    inWorld(async (world) => {
      const { tab, due } = await world.startLimited(BY_KEYBOARD);
      tab.type('\x1a');
      world.jumpTo(due);
      await tab.told('resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );
});
