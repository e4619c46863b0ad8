import assert from 'node:assert/strict';
import fs from 'node:fs';
import { BY_KEYBOARD, nameOfCli } from '../../support/drivers';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, inOrder, limit, limitUntil, slowAnswer, useTool } from '../../support/mockApi';
import { claudeProgram, writeScript } from '../../support/profile';
import { until } from '../../support/wait';

const CLASSIC = { claudeSettings: { tui: 'default' } };
const NARROW = { cols: 40, rows: 14 };

describe('a usage limit', () => {
  const layouts = [
    ['the current CLI', {}, {}],
    ['the current CLI, in the classic renderer at 40 columns', CLASSIC, { ...BY_KEYBOARD, size: NARROW }],
    ['the current CLI, without colours', { env: { NO_COLOR: '1' } }, BY_KEYBOARD],
    ['2.1.200', {}, { cli: 'old' }],
    ['2.1.200 at 40 columns', {}, { cli: 'old', size: NARROW }],
  ];
  for (const [name, worldOptions, options] of layouts) {
    it(
      `is resumed once after the reset, on ${name}`,
      inWorld(worldOptions, async (world) => {
        const { tab, resetAt, due } = await world.startLimited(options);
        if (options.cli === 'old')
          assert.equal(due, resetAt - (resetAt % 60_000) + 60_000, 'the printed minute, plus the margin');
        else await until(() => tab.view.resumeAt === resetAt);
        world.jumpTo(tab.view.resumeAt - 3000);
        await tab.told('resumed');
        await tab.reaches('idle');
        assert.deepEqual(world.api.texts, [TASK, 'continue']);
        assert.ok(world.api.prompts[1].at >= resetAt);
        assert.equal(tab.notices('limit').length, 1);
        assert.doesNotMatch(world.logs() + JSON.stringify(world.records()), /Refactor|Finished|You've hit/);
      }),
    );
  }

  it(
    'is resumed from the screen alone',
    inWorld(async (world) => {
      // The shim keeps the CLI's files where the host does not look, and 2.1.200 sends no program status.
      const program = writeScript(
        `${world.home}/shim`,
        `#!/bin/sh\nCLAUDE_CONFIG_DIR=${world.env.CLAUDE_CONFIG_DIR} exec ${claudeProgram('old')}`,
      );
      world.env.CLAUDE_CONFIG_DIR = `${world.home}/elsewhere`;
      const { tab, due } = await world.startLimited({ program });
      world.jumpTo(due);
      await tab.told('resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
      assert.equal(world.stored(tab.id).conversation, null);
    }),
  );

  it(
    'has its exact reset found behind a shim that starts claude as a child',
    inWorld(async (world) => {
      const program = writeScript(`${world.home}/shim`, `#!/bin/sh\n${claudeProgram()} "$@"\nexit $?`);
      const { tab, resetAt } = await world.startLimited({ program });
      await until(() => tab.view.resumeAt === resetAt);
      assert.equal(world.stored(tab.id).conversation.id, world.api.prompts[0].conversation);
    }),
  );

  it(
    'that still stands is tried again, up to maxRetries',
    inWorld(async (world) => {
      const tab = await world.start({ settings: { maxRetries: 2, cooldown: '2s' } });
      world.api.reply = limit(world.in(2));
      await tab.submit(TASK);
      assert.match((await tab.told('gave-up')).text, /maxRetries/);
      assert.deepEqual(world.api.texts, [TASK, 'continue', 'continue']);
      assert.ok(world.api.prompts[2].at - world.api.prompts[1].at >= 2000);
      assert.equal(tab.notices('resumed').length, 0);
    }),
  );

  it(
    'with no reset waits for defaultWait, and follows a change of the settings',
    inWorld(async (world) => {
      const tab = await world.start();
      world.api.reply = limit(undefined);
      await tab.submit(TASK);
      const { resumeAt, resetAt } = await tab.reaches('waiting');
      assert.equal(resetAt, null);
      assert.ok(resumeAt - world.api.prompts[0].at >= 600_000);
      world.api.reply = answer();
      world.configure({ defaultWait: '1s', continueText: 'carry on, please \\' });
      await tab.told('resumed');
      assert.deepEqual(world.api.texts, [TASK, 'carry on, please \\']);
    }),
  );

  it(
    'loses its countdown when the user resumes first',
    inWorld(async (world) => {
      const { tab } = await world.startLimited();
      let finish;
      world.api.reply = slowAnswer(new Promise((resolve) => (finish = resolve)));
      await tab.submit('my own words');
      assert.equal((await tab.reaches('working')).resumeAt, null);
      finish();
      assert.equal((await tab.reaches('idle')).pending, false);
      assert.deepEqual(world.api.texts, [TASK, 'my own words']);
      assert.equal(tab.notices('resumed').length, 0);
    }),
  );

  it(
    'is waited for again when Resume Now comes too early',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited();
      tab.command('resumeNow');
      await tab.told('limit', 2);
      await until(() => tab.view.resumeAt === resetAt);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'days away is waited for, and its menu left without a choice',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited({ ...BY_KEYBOARD, resetIn: 3 * 86_400, claim: 'seven_day' });
      await tab.sees(/Upgrade your plan/);
      // With a paid entry highlighted, Enter would buy it.
      tab.type('\x1b[B\x1b[B');
      await tab.sees(/❯ 3\. Switch to usage credits/);
      world.jumpTo(resetAt);
      await tab.told('resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
      assert.doesNotMatch(tab.raw, /login|Rewind/i);
    }),
  );

  it(
    'is resumed on waking, although Claude Code then waits for Enter',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited(BY_KEYBOARD);
      world.jumpTo(resetAt + 2 * 3_600_000);
      await tab.told('resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'is neither resumed early nor lost when the clock is set back',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited();
      world.jumpTo(world.now() - 5 * 3_600_000);
      tab.queue('then this');
      await until(() => tab.queued.length === 1);
      assert.equal(tab.view.resumeAt, resetAt);
      world.jumpTo(resetAt);
      await tab.told('queue-finished');
      assert.deepEqual(world.api.texts, [TASK, 'continue', 'then this']);
    }),
  );

  it(
    'is resumed while a background command of Claude runs on',
    inWorld({ claudeSettings: { permissions: { defaultMode: 'default', allow: ['Bash'] } } }, async (world) => {
      const tab = await world.start();
      const resetAt = world.in(3600);
      world.api.reply = inOrder(
        useTool('Bash', { command: 'tail -f /dev/null', run_in_background: true }),
        limitUntil(resetAt),
      );
      await tab.submit(TASK);
      await tab.reaches('waiting');
      tab.queue('then this');
      world.jumpTo(resetAt);
      await tab.told('queue-finished');
      assert.deepEqual(world.api.texts, [TASK, 'continue', 'then this']);
    }),
  );

  for (const [cli, command, output] of [
    ['current', '/context', /Free space|Autocompact/],
    ['old', '!echo $((6 * 7))', /42/],
  ]) {
    it(
      `is resumed although the user has run ${command} meanwhile, on ${nameOfCli(cli)}`,
      inWorld(async (world) => {
        const { tab, due } = await world.startLimited({ cli });
        if (cli === 'old') {
          await tab.sees(/Stop and wait/);
          tab.type('\x1b');
          await tab.ready();
          tab.type('!');
          await tab.sees(/shell mode|bash mode/);
        }
        await tab.submit(command.replace('!', ''));
        await tab.sees(output);
        // 2.1.200 sends a shell command's output to the model, which must meet the limit too.
        if (cli === 'old') await until(() => world.api.texts.length === 2);
        world.jumpTo(due + 60_000);
        await tab.told('resumed');
        assert.equal(world.api.texts.at(-1), 'continue');
      }),
    );
  }

  it(
    'is resumed where no lock can be made',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited();
      fs.rmSync(world.state('locks'), { recursive: true, force: true });
      fs.writeFileSync(world.state('locks'), '');
      world.jumpTo(resetAt + 60_000);
      await tab.told('resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );
});
