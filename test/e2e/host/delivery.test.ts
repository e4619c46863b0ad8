import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promptHolds, underBothDrivers } from '../../support/drivers';
import { TASK } from '../../support/hostWorld';
import { answer, apiError, inOrder, limitUntil, useTool } from '../../support/mockApi';
import { writeScript } from '../../support/profile';
import { until } from '../../support/wait';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

/** Refuses a prompt if the project has a file `refuse`, which it then removes. */
const REFUSING_HOOK = {
  hooks: {
    UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'rm refuse 2>&- || exit 0; echo not now >&2; exit 2' }] }],
  },
};

/** The hook's words may quote the prompt, so they are in the view, and not in what is logged and posted. */
async function toldOfRefusal(tab, count) {
  assert.match((await tab.told('error', count)).text, /: a hook refused it\. Next try/);
  assert.equal(tab.view.reason, 'a hook refused it (not now)');
}

describe('delivery', () => {
  underBothDrivers('awkward prompts arrive whole, in a small panel', { alsoOld: true }, async (world, { start }) => {
    const image = path.join(world.project, 'shot.png');
    fs.writeFileSync(image, PIXEL, 'base64');
    const prompts = [
      `Compare\n${image}\nwith old/logo.PNG`,
      `Fix this:\nif (a) {\n${'}\n'.repeat(12)}}`,
      'left \u202ato right',
    ];
    const tab = await start();
    tab.resize(80, 9);
    tab.queue(...prompts);
    await tab.told('queue-finished');
    const visible = (texts) => texts.map((text) => text.replaceAll('\u202a', ''));
    assert.deepEqual(visible(world.api.texts), visible(prompts));
  });

  underBothDrivers(
    'what cannot be sent is kept, with the reason',
    { alsoOld: true },
    async (world, { start, linked }) => {
      const tab = await start();
      await tab.paste('my draft');
      tab.queue('/nosuchword now', '/exit', 'exit', 'the last');
      const reasons = [
        /no command \/nosuchword/,
        /would end the session/,
        ...(linked ? [] : [/would end the session/]),
      ];
      for (const [index, reason] of reasons.entries()) {
        assert.match((await tab.told('needs-user', index + 1)).text, reason);
        assert.equal(tab.queued.length, 4 - index);
        tab.command('editQueue', { seen: [tab.queued[0].id], prompts: [] });
      }
      await tab.told('queue-finished');
      assert.deepEqual(world.api.texts, linked ? ['exit', 'the last'] : ['the last']);
      await promptHolds(tab, 'my draft');
    },
  );

  underBothDrivers(
    'a resume and a queued prompt that a hook refuses once are tried again',
    { claudeSettings: REFUSING_HOOK, alsoOld: true },
    async (world, { startLimited, cli }) => {
      const { tab, due } = await startLimited();
      if (cli === 'old') {
        await tab.sees(/Stop and wait/);
        tab.type('\x1b');
        await tab.ready();
      }
      await tab.paste('my draft');
      const refusedOnce = async (count, cause) => {
        fs.writeFileSync(path.join(world.project, 'refuse'), '');
        cause();
        await toldOfRefusal(tab, count);
        await promptHolds(tab, 'my draft');
      };
      await refusedOnce(1, () => world.jumpTo(due));
      assert.deepEqual([tab.notices('resumed'), world.api.texts], [[], [TASK]]);
      world.jumpTo(tab.view.resumeAt);
      await tab.told('resumed');
      await tab.reaches('idle');
      await refusedOnce(2, () => tab.queue('first line\nsecond line'));
      assert.equal(tab.queued.length, 1);
      world.jumpTo(tab.view.resumeAt);
      await tab.told('queue-finished');
      await promptHolds(tab, 'my draft');
      assert.deepEqual(world.api.texts, [TASK, 'continue', 'first line\nsecond line']);
      const counts = ['limit', 'resumed', 'problem'].map((type) => tab.notices(type).length);
      assert.deepEqual(counts, [1, 1, 0]);
    },
  );

  for (const seconds of [0, 4]) {
    const command = `rm refuse 2>&- || exit 0; sleep ${seconds}; echo not now >&2; exit 2`;
    const claudeSettings = { hooks: { UserPromptSubmit: [{ hooks: [{ type: 'command', command }] }] } };
    underBothDrivers(
      `a command of the user's that a hook refuses after ${seconds} s is tried again`,
      { claudeSettings },
      async (world, { start }) => {
        writeScript(`${world.project}/.claude/commands/greet.md`, 'Say hello');
        fs.writeFileSync(path.join(world.project, 'refuse'), '');
        const tab = await start();
        tab.queue('/greet');
        await toldOfRefusal(tab);
        assert.doesNotMatch(world.logs(), /not now/);
        assert.equal(tab.queued.length, 1);
        world.jumpTo(tab.view.resumeAt);
        await tab.told('queue-finished');
        assert.match(world.api.texts.join('|'), /^[^|]*Say hello[^|]*$/);
      },
    );
  }

  underBothDrivers(
    '/compact is run again where it was to cure a stop, and met a limit',
    {},
    async (world, { start }) => {
      const tab = await start();
      tab.queue(TASK, 'and its tests');
      await tab.told('queue-finished');
      world.api.reply = apiError(400, 'invalid_request_error', 'Something that waiting does not cure');
      await tab.submit('more');
      await tab.reaches('needs-user');
      world.api.reply = limitUntil(world.in(3600), answer('<summary>The parser was refactored.</summary>'));
      await tab.submit('/compact');
      world.jumpTo((await tab.reaches('waiting')).resumeAt);
      await tab.told('resumed');
      assert.equal(world.api.texts.includes('continue'), false);
    },
  );

  underBothDrivers(
    'a turn is continued, whatever becomes of a /compact during its wait',
    {},
    async (world, { start }) => {
      const tab = await start();
      tab.queue(TASK, 'and its tests');
      await tab.told('queue-finished');
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      await tab.submit('more');
      await tab.reaches('waiting');
      await tab.submit('/compact');
      await tab.sees(/Error during compaction/);
      world.api.reply = answer('<summary>The parser was refactored.</summary>');
      await tab.submit('/compact');
      await tab.sees(/Compacted/);
      world.jumpTo(resetAt + 60_000);
      await tab.told('resumed');
      assert.deepEqual([world.api.texts.at(-1), tab.notices('limit').length], ['continue', 1]);
    },
  );

  underBothDrivers('/compact is run again after the limit that it met', { alsoOld: true }, async (world, { start }) => {
    const tab = await start();
    tab.queue(TASK, 'and its tests');
    await tab.told('queue-finished');
    const resetAt = world.in(3600);
    world.api.reply = limitUntil(resetAt, answer('<summary>The parser was refactored.</summary>'));
    await tab.submit('/compact');
    const { resumeAt, kind } = await tab.reaches('waiting');
    assert.equal(kind, 'usage-limit');
    tab.queue('then this');
    world.jumpTo(resumeAt);
    await tab.told('queue-finished', 2);
    const last = world.api.prompts.at(-1);
    assert.equal(last.text, 'then this');
    assert.match(last.history.join(), /The parser was refactored/);
    assert.ok(!world.api.texts.includes('continue'));
  });
});

describe('a draft', () => {
  underBothDrivers('is left alone by Pause just after a resume, and outlasts a reboot', {}, async (world, driver) => {
    const { tab, due } = await driver.startLimited();
    world.jumpTo(due);
    await tab.told('resumed');
    await tab.reaches('idle');
    const draft = `${'a long line that wraps '.repeat(6)}here\nand a second`;
    await tab.paste(draft);
    tab.raw = '';
    tab.command('pause', { paused: true });
    tab.queue('held by the pause');
    await tab.reaches('held');
    await until(() => world.stored(tab.id).draft === draft);
    // No key may go out within 3 s of the user's last, so only a longer silence shows anything.
    await sleep(4000);
    assert.doesNotMatch(tab.raw, /stashed/);

    const { host, claude } = world.stored(tab.id);
    for (const pid of [host.process.pid, claude.pid]) process.kill(pid, 'SIGKILL');
    const revived = await world.revive(tab.id, { settings: driver.settings });
    await revived.sees(/here\n {2}and a second\n─/);
    assert.deepEqual(world.api.texts, [TASK, 'continue']);
    revived.type('\r');
    await until(() => world.api.texts[2] === draft);
  });

  underBothDrivers(
    'in 11 rows does not hide that the resumed turn asks a permission',
    {},
    async (world, { startLimited }) => {
      const then = inOrder(useTool('Bash', { command: 'touch approved' }), answer());
      const { tab, due } = await startLimited({ then, size: { cols: 100, rows: 11 } });
      await tab.paste('my draft');
      world.jumpTo(due);
      await tab.told('dialog');
      assert.equal(tab.view.state, 'needs-user');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
      assert.equal(fs.existsSync(path.join(world.project, 'approved')), false);
    },
  );
});
