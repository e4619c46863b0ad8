import assert from 'node:assert/strict';
import path from 'node:path';
import { BY_KEYBOARD, promptHolds, underBothDrivers } from '../../support/drivers';
import { inWorld, TASK } from '../../support/hostWorld';
import { limitUntil } from '../../support/mockApi';
import { writeJson } from '../../support/profile';
import { until } from '../../support/wait';

const bind = (world, bindings) =>
  writeJson(path.join(world.env.CLAUDE_CONFIG_DIR, 'keybindings.json'), { bindings: [{ context: 'Chat', bindings }] });

/** Runs the user's own prompt, sent with `submitKey`, into a limit. */
async function meetLimit(world, tab, submitKey) {
  world.api.reply = limitUntil(world.in(3600));
  await tab.paste(TASK);
  tab.type(submitKey);
  await tab.reaches('waiting');
}

describe('keys that the user has rebound @slow', () => {
  underBothDrivers('a draft is untouched where Ctrl+S submits', {}, async (world, { start, linked }) => {
    const bindings = { enter: 'chat:newline', 'ctrl+s': 'chat:submit' };
    bind(world, bindings);
    const tab = await start();
    await meetLimit(world, tab, '\x13');
    await tab.paste('half a thought');
    world.jumpTo(tab.view.resumeAt);
    if (!linked) {
      assert.match((await tab.told('needs-user')).text, /no safe key to set your draft aside/);
      assert.deepEqual(world.api.texts, [TASK]);
      await promptHolds(tab, 'half a thought');
      bind(world, { ...bindings, 'Control+K  S': 'chat:stash' });
    }
    await tab.told('resumed');
    await promptHolds(tab, 'half a thought');
    assert.deepEqual(world.api.texts, [TASK, 'continue']);
  });

  underBothDrivers('each prompt is sent once where Alt+Enter submits', { alsoOld: true }, async (world, { start }) => {
    bind(world, { enter: 'chat:newline', 'alt+enter': 'chat:submit' });
    const tab = await start();
    await meetLimit(world, tab, '\x1b\r');
    tab.queue('then this');
    world.jumpTo(tab.view.resumeAt);
    await tab.told('queue-finished');
    assert.deepEqual(world.api.texts, [TASK, 'continue', 'then this']);
    await promptHolds(tab, '');
  });

  it(
    "Claude Code's own wait is cancelled with the key that is bound to that",
    inWorld(async (world) => {
      bind(world, { escape: null, 'ctrl+q': 'chat:cancel' });
      const { tab } = await world.startLimited(BY_KEYBOARD);
      await tab.sees(/ctrl\+q to cancel/);
      tab.command('cancel');
      await until(() => /Automatic continue cancelled/.test(tab.text()) && !/to cancel/.test(tab.text()));
      assert.deepEqual(tab.notices('problem'), []);
    }),
  );
});

describe('screen reader mode', () => {
  it(
    'is named as the reason why nothing is typed',
    inWorld(async (world) => {
      const tab = await world.open({
        ...BY_KEYBOARD,
        program: world.record().launch.program,
        args: ['--ax-screen-reader'],
      });
      tab.queue(TASK);
      assert.match((await tab.told('needs-user')).text, /cannot type in screen reader mode/);
      assert.deepEqual([tab.notices('dialog'), world.api.texts, tab.queued.length], [[], [], 1]);
    }),
  );
});
