// Our own sessions, driven through the plugin.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, inOrder, limitUntil, slowAnswer, useTool } from '../../support/mockApi';
import { linksOf, protect, statusOf } from '../../support/outside';
import { claudeProgram, DIST, writeJson, writeScript } from '../../support/profile';
import { until } from '../../support/wait';

const ARMED = /Continuing automatically/;
const HELD_BACK = /Automatic continue did not run/;
/** Well past the 50 to 107 s after which Claude Code sends its own prompt. */
const LONG_AFTER = 200_000;
/** Claude Code takes a longer jump of the clock for sleep, and then does not continue by itself. */
const SOON = { resetIn: 60 };
const ALLOW_BASH = { claudeSettings: { permissions: { defaultMode: 'default', allow: ['Bash'] } } };

describe('the link', () => {
  it(
    'is a valid plugin',
    inWorld((world) => {
      const { status, stdout } = spawnSync(claudeProgram(), ['plugin', 'validate', `${DIST}/plugin`], {
        env: world.env,
        encoding: 'utf8',
      });
      assert.equal(status, 0, stdout);
    }),
  );

  it(
    "resumes once beside a draft and Claude Code's own wait, with the installed copy and the user's plugin there too",
    inWorld(async (world) => {
      protect(world);
      const theirs = `${world.home}/theirs`;
      writeJson(`${theirs}/.claude-plugin/plugin.json`, { name: 'theirs' });
      writeScript(`${theirs}/commands/hello.md`, 'Hello from their plugin');
      world.env.CLAUDE_CODE_PLUGIN_DIRS = theirs;
      const { tab, resetAt } = await world.startLimited(SOON);
      await tab.sees(ARMED);
      await tab.paste('half a thought');
      assert.deepEqual(
        (await statusOf(world)).map(({ mode, linked }) => [mode, linked]),
        [['interactive', true]],
      );
      assert.deepEqual(
        linksOf(world).map(({ session }) => session),
        [tab.id],
      );
      world.jumpTo(resetAt);
      await tab.told('resumed');
      await tab.reaches('idle');
      world.jumpTo(resetAt + LONG_AFTER);
      await tab.sees(HELD_BACK);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
      tab.queue('/theirs:hello');
      await tab.told('queue-finished');
      assert.match(world.api.texts[2], /Hello from their plugin/);
      await tab.sees(/❯ half a thought\n─/);
      assert.doesNotMatch(tab.raw, /stashed/);
    }),
  );

  const holds = [
    ['Cancel Resume', (tab) => tab.command('cancel')],
    ['Pause @slow', (tab) => tab.command('pause', { paused: true })],
    ['maxResumes @slow', (_, world) => world.configure({ maxResumes: 0 })],
  ];
  for (const [name, hold] of holds) {
    it(
      `stops Claude Code's own wait too for ${name}`,
      inWorld(async (world) => {
        const { tab, resetAt } = await world.startLimited(SOON);
        hold(tab, world);
        await tab.sees(/Claude Auto will not resume/);
        world.jumpTo(resetAt + LONG_AFTER);
        await tab.sees(HELD_BACK);
        assert.deepEqual(world.api.texts, [TASK]);
      }),
    );
  }

  it(
    "takes the user's Esc on that wait for a cancel, and lets the wait be the resume where it is first @slow",
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited({ ...SOON, settings: { jitterMin: '10m', jitterMax: '10m' } });
      await tab.sees(ARMED);
      world.jumpTo(resetAt + LONG_AFTER);
      await tab.told('resumed');
      await tab.reaches('idle');
      assert.match(world.api.texts[1], /usage limit has reset/);
      const next = world.in(3600);
      world.api.reply = limitUntil(next);
      await tab.submit('more');
      await tab.told('limit', 2);
      await tab.sees(ARMED);
      tab.type('\x1b');
      await tab.told('cancelled');
      world.jumpTo(next + 20 * 60_000);
      await tab.told('reset');
      assert.equal(world.api.texts.length, 3);
    }),
  );

  it(
    'resumes in shell mode, and keeps the weekly menu shut',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited({ resetIn: 3 * 86_400, claim: 'seven_day' });
      await tab.sees(/Claude Auto is waiting for the reset/);
      tab.type('!');
      await tab.sees(/for shell mode/);
      await tab.paste('touch ran');
      world.jumpTo(resetAt);
      await tab.told('resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
      assert.match(tab.text(), /! ?touch ran/);
      assert.equal(fs.existsSync(`${world.project}/ran`), false);
    }),
  );

  it(
    'resumes in screen reader mode',
    inWorld(async (world) => {
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      const tab = await world.open({ program: claudeProgram(), args: ['--ax-screen-reader', TASK] });
      await until(() => tab.view.resumeAt === resetAt);
      world.jumpTo(resetAt);
      await tab.told('resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'goes on after an interrupt once the user has sent a command, where nothing can be typed',
    inWorld(async (world) => {
      world.api.reply = inOrder(slowAnswer(new Promise(() => {})), answer());
      const tab = await world.open({ program: claudeProgram(), args: ['--ax-screen-reader', TASK] });
      await until(() => world.api.texts.length === 1 && tab.view.linked);
      tab.type('\x1b');
      await until(() => linksOf(world)[0].interrupted);
      tab.queue('one');
      await tab.reaches('needs-user');
      await tab.submit('/context');
      await tab.told('queue-finished');
      assert.deepEqual(world.api.texts, [TASK, 'one']);
    }),
  );

  it(
    'sends nothing after the user has refused a permission',
    inWorld(async (world) => {
      const tab = await world.start();
      world.api.reply = inOrder(useTool('Bash', { command: 'touch approved' }), answer());
      tab.queue('first', 'second');
      await tab.told('dialog');
      tab.type('\x1b');
      await until(() => tab.view.reason === 'the queue is paused');
      assert.deepEqual([world.api.texts, tab.queued.length], [['first'], 1]);
    }),
  );

  it(
    'types a prompt with @file, sends a path as text, and is not fooled by a claude that a tool starts',
    inWorld(ALLOW_BASH, async (world) => {
      fs.writeFileSync(`${world.project}/notes.txt`, 'the secret word is quince');
      const tab = await world.start({ settings: { backgroundWait: '0' } });
      const inner = `script -qec '${claudeProgram()} inner' /dev/null`;
      world.api.reply = (call) =>
        (call.text === 'start one'
          ? useTool('Bash', { command: inner, run_in_background: true })
          : call.text === 'inner'
            ? limitUntil(world.in(3600))
            : answer())(call);
      tab.queue('start one');
      await until(() => linksOf(world).some(({ turn }) => turn.end?.reason === 'error'));
      tab.queue('read @notes.txt please', '/etc/hosts is wrong');
      await until(() => world.api.texts.length === 4 && tab.view.state === 'idle');
      const [withFile, path] = world.api.prompts.slice(2);
      assert.match(JSON.stringify(withFile.body.messages), /quince/);
      assert.match(path.text, /^\p{Cf}?\/etc\/hosts is wrong$/u);
      assert.deepEqual(
        [tab.notices('limit'), world.stored(tab.id).conversation.id],
        [[], world.api.prompts[0].conversation],
      );
    }),
  );

  const absences = [
    ['disableAllHooks', { claudeSettings: { disableAllHooks: true } }, {}, /has not loaded the plugin/],
    ['usePlugin off', {}, { settings: { usePlugin: false } }, /usePlugin is off/],
    ['--bare', { env: { ANTHROPIC_AUTH_TOKEN: 'made-up' } }, { args: ['--bare'] }, /--bare turns plugins off/],
  ];
  for (const [name, worldOptions, options, why] of absences) {
    it(
      `gives way to the keyboard under ${name}, and the installed copy keeps out`,
      inWorld(worldOptions, async (world) => {
        protect(world);
        const tab = await world.start(options);
        tab.queue('one');
        await tab.told('queue-finished');
        assert.deepEqual([world.api.texts, tab.view.linked, linksOf(world)], [['one'], false, []]);
        assert.match(tab.view.unlinkedReason, why);
      }),
    );
  }

  it(
    'gives way to the keyboard when it breaks during a wait, and nothing is sent twice',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited();
      tab.queue('then this');
      await until(() => tab.view.linked);
      fs.rmSync(world.state('links'), { recursive: true });
      fs.writeFileSync(world.state('links'), '');
      world.jumpTo(resetAt);
      await tab.told('queue-finished');
      assert.deepEqual([world.api.texts, tab.view.linked], [[TASK, 'continue', 'then this'], false]);
      assert.equal(tab.notices('limit').length, 1);
    }),
  );
});
