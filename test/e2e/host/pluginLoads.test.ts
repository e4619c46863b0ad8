import assert from 'node:assert/strict';
import { FIRST_WITH_PLUGIN } from '../../../src/claude/plugin';
import { whyPluginFails } from '../../../src/sessions/link/trial';
import { inWorld, TASK } from '../../support/hostWorld';
import { limitUntil } from '../../support/mockApi';
import { linksOf, openTerminal, protect, waitingRecord } from '../../support/outside';
import { claudeProgram, writeJson } from '../../support/profile';
import { until } from '../../support/wait';

describe('the plugin', () => {
  it(
    'resumes the first Claude Code that it is said to work in',
    inWorld(async (world) => {
      protect(world);
      assert.equal(await whyPluginFails(claudeProgram('first-with-plugin'), world.env), undefined);
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      const terminal = await openTerminal(world, [], 'first-with-plugin');
      await terminal.submit(TASK);
      await waitingRecord(world);
      assert.deepEqual(
        linksOf(world).map(({ version }) => version),
        [FIRST_WITH_PLUGIN],
      );
      world.jumpTo(resetAt + 1000);
      await until(() => world.api.texts.length > 1);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    "is tried in the user's claude, with no prompt and no session",
    inWorld(async (world) => {
      protect(world);
      assert.equal(await whyPluginFails(claudeProgram(), world.env), undefined);
      assert.match(
        await whyPluginFails(claudeProgram('old'), world.env),
        /needs Claude Code 2\.1\.333 .* is 2\.1\.200/,
      );
      assert.match(
        await whyPluginFails(world.script('process.exit(3)'), world.env),
        /could not be asked: it failed with 3/,
      );
      writeJson(`${world.env.CLAUDE_CONFIG_DIR}/settings.json`, { disableAllHooks: true });
      assert.match(await whyPluginFails(claudeProgram(), world.env), /does not load the plugin.*disableAllHooks/);
      assert.deepEqual([world.api.texts, world.records(), linksOf(world)], [[], [], []]);
    }),
  );
});
