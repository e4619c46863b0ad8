import { answer, apiError, limitUntil } from '../../support/mockApi';
import assert from 'node:assert/strict';
import { BY_KEYBOARD } from '../../support/drivers';
import { inWorld, TASK } from '../../support/hostWorld';
import { until } from '../../support/wait';

const ARMED = /Continuing automatically/;
/** Well past the 50 to 107 s after which Claude Code sends its own prompt. */
const LONG_AFTER = 200_000;

const disarmed = (tab) => until(() => /Automatic continue cancelled/.test(tab.text()) && !ARMED.test(tab.text()));

async function assertNothingGoesOut(world, tab, resetAt) {
  await disarmed(tab);
  world.jumpTo(resetAt + LONG_AFTER);
  assert.match((await tab.told('reset')).text, /has reset. Nothing was sent/);
  assert.deepEqual(world.api.texts, [TASK]);
}

describe("Claude Code's own wait", () => {
  it(
    'is replaced by our prompt',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited(BY_KEYBOARD);
      await tab.sees(ARMED);
      world.jumpTo(resetAt);
      await tab.told('resumed');
      await tab.reaches('idle');
      assert.doesNotMatch(tab.text(), /Continuing (automatically|shortly)/);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    "counts as the resume when it fires first, and its turn is the task's",
    inWorld(async (world) => {
      const tab = await world.start({ settings: { usePlugin: false, jitterMin: '10m', jitterMax: '10m' } });
      const resetAt = world.in(60);
      world.api.reply = limitUntil(resetAt, answer('Shall I go on?'));
      tab.queue(TASK);
      await tab.sees(ARMED);
      await tab.reaches('waiting');
      world.jumpTo(resetAt + LONG_AFTER);
      await tab.told('resumed');
      await tab.told('queue-finished');
      assert.deepEqual(
        tab.view.tasks.map(({ outcome, problems }) => [outcome, problems]),
        [['finished', ['asked']]],
      );
      assert.equal(world.api.texts.length, 2);
      assert.match(world.api.texts[1], /usage limit has reset/);
    }),
  );

  it(
    'is held back after a resume that needs the user @slow',
    inWorld(async (world) => {
      const then = apiError(401, 'authentication_error', 'Invalid authentication credentials');
      const { tab, resetAt } = await world.startLimited({ resetIn: 60, then });
      await tab.sees(ARMED);
      world.jumpTo(resetAt);
      await tab.told('needs-user');
      world.jumpTo(resetAt + LONG_AFTER);
      await tab.sees(/Automatic continue did not run/);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'goes with our resume on a rewind that only the screen shows',
    inWorld(async (world) => {
      const { tab } = await world.startLimited(BY_KEYBOARD);
      tab.queue('next');
      await tab.submit('/rewind');
      await tab.sees(/Rewind/);
      tab.type('\x1b[A');
      await tab.sees(new RegExp(` ❯ ${TASK}`));
      tab.type('\r');
      await tab.sees(/Restore conversation/);
      tab.type('\r');
      await tab.told('cancelled');
      assert.deepEqual(
        [(await tab.reaches('needs-user')).why, tab.queued.length, world.api.texts],
        ['queue-paused', 1, [TASK]],
      );
    }),
  );

  it(
    "takes our resume with it on the user's Esc",
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited(BY_KEYBOARD);
      await tab.sees(ARMED);
      tab.type('\x1b');
      await tab.told('cancelled');
      await assertNothingGoesOut(world, tab, resetAt);
    }),
  );

  it(
    'is stopped by Cancel, even with a draft in the prompt',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited(BY_KEYBOARD);
      await tab.paste('keep this');
      tab.command('cancel');
      await assertNothingGoesOut(world, tab, resetAt);
      await tab.sees(/❯ keep this\n─/);
    }),
  );

  it(
    'is stopped by Cancel in vim mode',
    inWorld({ claudeSettings: { editorMode: 'vim' } }, async (world) => {
      const { tab, resetAt } = await world.startLimited(BY_KEYBOARD);
      await tab.sees(/-- INSERT --/);
      tab.command('cancel');
      await assertNothingGoesOut(world, tab, resetAt);
    }),
  );

  it(
    'is reported when it cannot be stopped, and stopped once it can',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited(BY_KEYBOARD);
      await tab.sees(ARMED);
      // A command has the session look, before the dialog hides the footer.
      await tab.client.command({ type: 'resumeAt', at: resetAt });
      await tab.submit('/model');
      await tab.sees(/Select model/);
      tab.command('cancel');
      assert.match((await tab.told('problem')).text, /could not be cancelled safely/);
      tab.type('\x1b');
      await assertNothingGoesOut(world, tab, resetAt);
    }),
  );

  it(
    'is held by Pause, and our own Esc is no cancel',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited(BY_KEYBOARD);
      tab.command('pause', { paused: true });
      await assertNothingGoesOut(world, tab, resetAt);
      tab.command('pause', { paused: false });
      await tab.told('resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'is stopped for a later Resume At',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited(BY_KEYBOARD);
      const at = resetAt + 3_600_000;
      tab.command('resumeAt', { at });
      await disarmed(tab);
      world.jumpTo(at - 3000);
      await tab.told('resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
      assert.ok(world.api.prompts[1].at >= at);
    }),
  );

  const bounds = [
    ['maxResumes', () => ({ maxResumes: 0 })],
    ['stopAt', (world) => ({ stopAt: new Date(world.in(1800)).toISOString().slice(11, 16) })],
  ];
  for (const [key, settingsOf] of bounds) {
    it(
      `is stopped by ${key}, and the user is told why`,
      inWorld(async (world) => {
        const { tab, resetAt } = await world.startLimited(BY_KEYBOARD);
        world.configure(settingsOf(world));
        assert.match((await tab.told('bound')).text, new RegExp(key));
        await assertNothingGoesOut(world, tab, resetAt);
      }),
    );
  }
});
