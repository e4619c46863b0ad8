import assert from 'node:assert/strict';
import { FIRST_WITH_PLUGIN } from '../../../src/claude/plugin';
import { tryPlugin } from '../../../src/sessions/link/trial';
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
      assert.deepEqual(await tryPlugin(claudeProgram('first-with-plugin'), world.env), { type: 'loads' });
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
    "is tried in the user's claude as it is installed, with no prompt and no session",
    inWorld(async (world) => {
      const install = async (claudePath) => {
        world.configure({ claudePath });
        const { code, stdout, stderr } = await world.cli(['--install-plugin']).done;
        return `${code} ${stdout}${stderr}`;
      };
      assert.match(await install(claudeProgram()), /^0 [^]*are now protected/);
      assert.match(await install(claudeProgram('old')), /^1 [^]*not protected yet.* 2\.1\.333 .* is 2\.1\.200/);
      assert.match(await install(world.script('process.exit(3)')), /^0 [^]*not known.*failed with 3/);
      writeJson(`${world.env.CLAUDE_CONFIG_DIR}/settings.json`, { disableAllHooks: true });
      assert.match(await install(claudeProgram()), /^1 [^]*not protected yet.*disableAllHooks/);
      assert.deepEqual([world.api.texts, world.records(), linksOf(world)], [[], [], []]);
    }),
  );
});
