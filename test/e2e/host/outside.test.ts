// Sessions that we did not start, protected by the installed plugin.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, inOrder, limit, limitUntil, overloaded, slowAnswer, useTool } from '../../support/mockApi';
import {
  conversationsOf,
  hostsOf,
  linksOf,
  openPanel,
  openTerminal,
  protect,
  runClaude,
  statusOf,
  toldOf,
  waitingRecord,
} from '../../support/outside';
import { signal } from '../../support/processes';
import { writeJson } from '../../support/profile';
import { withQuota } from '../../support/quota';
import { until } from '../../support/wait';
import { startWebhook } from '../../support/webhook';

const LONG_AFTER = 200_000;
const noHost = (world) => until(() => hostsOf(world).length === 0);
const session = (world, ...args) => world.cli(['session', ...args]).done;

async function limitedPanel(world, { then, settings, ...options } = {}) {
  protect(world, settings);
  const resetAt = world.in(3600);
  world.api.reply = limitUntil(resetAt, then);
  const panel = await openPanel(world, options);
  panel.say(TASK);
  return { panel, resetAt, record: await waitingRecord(world) };
}

async function limitedTerminal(world, { resetIn = 3600, claim } = {}) {
  protect(world);
  const resetAt = world.in(resetIn);
  world.api.reply = limitUntil(resetAt, answer(), claim);
  const terminal = await openTerminal(world);
  await terminal.submit(TASK);
  await terminal.sees(/Claude Auto resumes at/);
  return { terminal, resetAt };
}

describe('the chat panel', () => {
  for (const subscription of ['max', 'team']) {
    it(
      `is resumed in its own process under a ${subscription} login, and then costs no process`,
      inWorld({ subscription }, async (world) => {
        const { panel, resetAt } = await limitedPanel(world, { settings: { continueText: 'go on' } });
        const [{ mode, state, linked, resumeAt }] = await statusOf(world);
        assert.deepEqual([mode, state, linked, Date.parse(resumeAt)], ['outside', 'waiting', true, resetAt]);
        await until(() => panel.messages.some((message) => /Claude Auto resumes at/.test(JSON.stringify(message))));
        world.jumpTo(resetAt);
        await toldOf(world, 'resumed');
        await until(() => panel.results().at(-1).result === 'Finished.');
        await noHost(world);
        assert.deepEqual([world.api.texts, conversationsOf(world).size], [[TASK, 'go on'], 1]);
        assert.deepEqual(
          (await statusOf(world)).map((each) => [each.state, each.linked]),
          [['idle', true]],
        );

        world.api.reply = inOrder(overloaded(), answer());
        panel.say('next');
        await until(() => world.api.texts.length === 4);
        assert.deepEqual(world.api.texts.slice(2), ['next', 'go on']);
      }),
    );
  }

  it(
    'is listed with no process of ours, takes tasks only by name, and keeps its claude when it is ended',
    inWorld(async (world) => {
      protect(world);
      const panel = await openPanel(world);
      panel.say('hello');
      await until(() => panel.results().length === 1);
      const [{ id, mode }] = await statusOf(world);
      assert.deepEqual([mode, hostsOf(world), world.records()], ['outside', [], []]);
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      fs.writeFileSync(`${world.project}/notes.txt`, '');
      const { code, stdout, stderr } = await session(world, 'queue', 'look at @notes.txt', '--session', id);
      assert.equal(code, 0, stderr);
      assert.match(stdout + stderr, /@/);
      await waitingRecord(world);
      assert.equal((await session(world, 'end', id)).code, 0);
      await noHost(world);
      world.jumpTo(resetAt);
      panel.say('still here');
      await until(() => panel.results().length === 3);
      assert.deepEqual([world.api.texts, world.records()], [['hello', 'look at @notes.txt', 'still here'], []]);
    }),
  );

  it(
    'has the webhook, a pause, bounds, the reserve and fresh tasks, as our own sessions do',
    inWorld(async (world) => {
      const webhook = await startWebhook();
      const settings = { webhookUrl: webhook.url, maxResumes: 0, weeklyReserve: 20 };
      const weekEnd = world.in(86_400);
      const then = (call) => withQuota({ '7d': [call.at < weekEnd ? 0.85 : 0, weekEnd] }, answer())(call);
      const { resetAt, record } = await limitedPanel(world, { settings, then });
      const standing = (pattern) => until(async () => pattern.test((await statusOf(world))[0].reason));
      await standing(/maxResumes/);
      await session(world, 'queue', 'next', '--fresh', '--session', record.id);
      await session(world, 'pause');
      await standing(/paused/);
      world.jumpTo(resetAt);
      await session(world, 'resume');
      await toldOf(world, 'resumed');
      await session(world, 'unpause');
      await standing(/weeklyReserve/);
      assert.deepEqual(
        [world.api.texts, (await statusOf(world))[0].quota.weekly.usedPercent],
        [[TASK, 'continue'], 85],
      );
      world.jumpTo(weekEnd);
      await until(() => webhook.posts.at(-1).event === 'queue-finished');
      assert.deepEqual([world.api.texts, conversationsOf(world).size], [[TASK, 'continue', 'next'], 2]);
      assert.ok(['limit', 'bound', 'resumed'].every((event) => webhook.posts.some((post) => post.event === event)));
    }),
  );

  it(
    'is resumed though the plugin hears of a turn only after it has failed, as on a busy machine',
    inWorld(async (world) => {
      protect(world);
      const file = `${world.env.CLAUDE_CONFIG_DIR}/skills/claude-auto/hooks/register.js`;
      const [before, after] = fs.readFileSync(file, 'utf8').split(/(?<=on\("turn.start".*\{)$/m);
      fs.writeFileSync(file, `${before} for (const at = Date.now(); Date.now() - at < 500; );${after.trimStart()}`);
      world.api.reply = inOrder(overloaded(), answer());
      (await openPanel(world)).say(TASK);
      await toldOf(world, 'resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'is resumed after an upgrade has removed our Node, with the variables that are good',
    inWorld(async (world) => {
      protect(world);
      const file = world.state('links', 'launcher.json');
      const launcher = JSON.parse(fs.readFileSync(file, 'utf8'));
      writeJson(file, { ...launcher, argv: launcher.argv.with(0, `${world.home}/gone/node`) });
      world.api.reply = inOrder(overloaded(), answer());
      const PATH = `${path.dirname(process.execPath)}:${world.env.PATH}`;
      const env = { PATH, CLAUDE_AUTO_STOP_AT: 'teatime', CLAUDE_AUTO_CONTINUE_TEXT: 'go on' };
      (await openPanel(world, { env })).say(TASK);
      await toldOf(world, 'resumed');
      await toldOf(world, 'problem', /CLAUDE_AUTO_STOP_AT is left out/);
      assert.deepEqual(world.api.texts, [TASK, 'go on']);
    }),
  );

  it(
    'gets its host back after a crash, and leaves a permission to the user @slow',
    inWorld(async (world) => {
      const { panel, resetAt, record } = await limitedPanel(world, {
        then: useTool('Bash', { command: 'touch approved' }),
      });
      signal(record.host.process.pid);
      world.jumpTo(resetAt);
      await toldOf(world, 'dialog');
      assert.deepEqual([(await statusOf(world))[0].state, panel.asks], ['needs-user', ['Bash']]);
      assert.deepEqual([world.api.texts, fs.existsSync(`${world.project}/approved`)], [[TASK, 'continue'], false]);
    }),
  );

  it(
    'goes on in a session of ours once it has closed, on the same account and with no wider permissions',
    inWorld({ claudeSettings: { permissions: { defaultMode: 'acceptEdits' } } }, async (world) => {
      const options = {
        permissionMode: 'acceptEdits',
        disallowedTools: ['WebFetch'],
        env: { ANTHROPIC_CUSTOM_HEADERS: 'x-account: work' },
      };
      const { panel, resetAt, record } = await limitedPanel(world, options);
      await panel.setMode('default');
      await panel.close();
      assert.match(
        (await toldOf(world, 'takeover')).text,
        /chat panel has closed.*unless you cancel.*trust the folder/,
      );
      world.jumpTo(resetAt);
      await toldOf(world, 'resumed');
      assert.deepEqual([world.api.texts, conversationsOf(world).size], [[TASK, 'continue'], 1]);
      assert.equal(
        world.api.prompts[1].body.tools.some(({ name }) => name === 'WebFetch'),
        false,
      );
      const { claude, mode } = world.stored(record.id);
      assert.match(fs.readFileSync(`/proc/${claude.pid}/cmdline`, 'utf8'), /--permission-mode\0default\0/);
      assert.match(fs.readFileSync(`/proc/${claude.pid}/environ`, 'utf8'), /x-account: work/);
      assert.equal(mode, 'interactive');
      await (await world.attach(record.id)).sees(/Refactor the parser[^]*Finished/);
    }),
  );

  it(
    'gets the prompt itself if it has been opened again by then',
    inWorld(async (world) => {
      const { panel, resetAt, record } = await limitedPanel(world);
      await panel.close();
      await toldOf(world, 'takeover');
      const again = await openPanel(world, { resume: record.conversation.id });
      await until(() => world.stored(record.id).outside.link);
      world.jumpTo(resetAt);
      await until(() => again.results().some(({ result }) => result === 'Finished.'));
      await noHost(world);
      assert.deepEqual([world.api.texts, world.stored(record.id).claude], [[TASK, 'continue'], null]);
    }),
  );

  it(
    'is handed the conversation back once our turn is finished, and gets the next task when it has that turn',
    inWorld(async (world) => {
      let finish;
      const then = inOrder(slowAnswer(new Promise((resolve) => (finish = resolve))), answer('From the panel.'));
      const { panel, resetAt, record } = await limitedPanel(world, { then });
      await session(world, 'queue', 'next task', '--session', record.id);
      await panel.close();
      await toldOf(world, 'takeover');
      world.jumpTo(resetAt);
      await until(() => world.api.texts.length === 2 && world.stored(record.id).working);
      const ours = world.stored(record.id).claude.pid;
      const again = await openPanel(world, { resume: record.conversation.id });
      await toldOf(world, 'problem', /finishes this turn/);
      await until(() => again.messages.some((message) => /finishes this turn/.test(JSON.stringify(message))));
      finish();
      await toldOf(world, 'needs-user', /lacks the latest turn/);
      assert.deepEqual([world.api.texts, fs.existsSync(`/proc/${ours}`)], [[TASK, 'continue'], false]);
      await again.close();
      const whole = await openPanel(world, { resume: record.conversation.id });
      await until(() => whole.results().some(({ result }) => result === 'From the panel.'));
      assert.deepEqual(
        [world.api.prompts.at(-1).history, conversationsOf(world).size],
        [[TASK, 'continue', 'next task'], 1],
      );
    }),
  );

  it(
    'has a task continued that its closing cut short',
    inWorld(async (world) => {
      protect(world);
      const panel = await openPanel(world);
      const { link } = await until(() => linksOf(world)[0]);
      world.api.reply = inOrder(slowAnswer(new Promise(() => {})), answer());
      await until(async () => (await session(world, 'queue', 'one', '--session', link)).code === 0);
      await session(world, 'queue', 'two', '--session', link);
      await until(() => world.api.texts.length === 1);
      await panel.close();
      await toldOf(world, 'takeover');
      world.jumpTo(world.in(60));
      await toldOf(world, 'queue-finished');
      assert.deepEqual([world.api.texts, conversationsOf(world).size], [['one', 'continue', 'two'], 1]);
    }),
  );

  it(
    'holds the queue if it closes at a permission, and gives no work to another account',
    inWorld(async (world) => {
      protect(world);
      const panel = await openPanel(world, { env: { ANTHROPIC_CUSTOM_HEADERS: 'x-account: work' } });
      const { link } = await until(() => linksOf(world)[0]);
      world.api.reply = inOrder(useTool('Bash', { command: 'touch approved' }), answer());
      await until(async () => (await session(world, 'queue', 'one', '--session', link)).code === 0);
      await session(world, 'queue', 'two', '--session', link);
      await until(() => panel.asks.length > 0);
      await panel.close();
      await until(() => world.stored(link).outside.pid === null);
      const { tasks, queueBlock } = world.stored(link).recovery;
      assert.deepEqual(
        [tasks.map(({ outcome }) => outcome), queueBlock.type, world.api.texts],
        [['stopped', 'queued'], 'queue-paused', ['one']],
      );
      await toldOf(world, 'needs-user', /has closed/);

      const client = await world.connect(link);
      await client.command({ type: 'clearQueue' });
      await noHost(world);
      const { code, stderr } = await session(world, 'queue', 'three', '--session', link);
      assert.deepEqual([code, /ANTHROPIC_CUSTOM_HEADERS/.test(stderr)], [1, true]);
    }),
  );

  const endings = [
    [
      'the user has cancelled',
      {},
      async (world) => {
        await toldOf(world, 'takeover');
        assert.equal((await session(world, 'cancel')).code, 0);
      },
    ],
    ['keepRunning is off', { keepRunning: false }, () => {}],
  ];
  for (const [name, settings, afterClosing] of endings) {
    it(
      `has nothing started for it if ${name}`,
      inWorld(async (world) => {
        const { panel } = await limitedPanel(world, { settings });
        await panel.close();
        await afterClosing(world);
        await until(() => world.processes().length === 0);
        assert.deepEqual([world.api.texts, (await statusOf(world))[0].state], [[TASK], 'closed']);
      }),
    );
  }
});

describe('plain claude', () => {
  it(
    "is resumed once beside a draft and Claude Code's own wait, which fires after our host has left",
    inWorld(async (world) => {
      const { terminal, resetAt } = await limitedTerminal(world, { resetIn: 60 });
      await terminal.paste('half a thought');
      world.jumpTo(resetAt);
      await toldOf(world, 'resumed');
      await noHost(world);
      world.jumpTo(resetAt + LONG_AFTER);
      await terminal.sees(/did not run · Claude Auto has resumed this task already\.\n[^]*❯ half a thought\n/);
      assert.doesNotMatch(terminal.text(), /did not resume|send a prompt/);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'has our wait cancelled by Esc on its own',
    inWorld(async (world) => {
      const { terminal } = await limitedTerminal(world);
      await terminal.sees(/Continuing automatically/);
      terminal.type('\x1b');
      await toldOf(world, 'cancelled');
      await noHost(world);
      assert.equal((await statusOf(world))[0].state, 'held');
    }),
  );

  it(
    'is not blocked by the weekly menu, which the user can still open',
    inWorld(async (world) => {
      const { terminal, resetAt } = await limitedTerminal(world, { resetIn: 3 * 86_400, claim: 'seven_day' });
      await terminal.sees(/Claude Auto is waiting for the reset/);
      await terminal.submit('/rate-limit-options');
      await terminal.sees(/What do you want to do/);
      terminal.type('\x1b');
      await terminal.ready();
      world.jumpTo(resetAt);
      await toldOf(world, 'resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'keeps a cancel through a change of host, in a conversation that was opened again',
    inWorld(async (world) => {
      protect(world);
      world.api.reply = inOrder(overloaded(), answer());
      const panel = await openPanel(world);
      panel.say('first');
      const { id, conversation } = await until(() => world.api.texts.length === 2 && world.records()[0]);
      await noHost(world);
      await panel.close();
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      const terminal = await openTerminal(world, ['--resume', conversation.id]);
      await terminal.submit(TASK);
      await terminal.sees(/Claude Auto resumes at/);
      assert.equal((await session(world, 'cancel', id)).code, 0);
      await noHost(world);
      world.jumpTo(resetAt + 60_000);
      await session(world, 'queue', 'later', '--session', id);
      await toldOf(world, 'reset', /you cancelled/);
      assert.deepEqual(world.api.texts, ['first', 'continue', TASK]);
    }),
  );

  it(
    'is still resumed after its plugin has been updated and reloaded',
    inWorld(async (world) => {
      const { terminal, resetAt } = await limitedTerminal(world);
      const [{ link }] = linksOf(world);
      fs.appendFileSync(
        `${world.env.CLAUDE_CONFIG_DIR}/skills/claude-auto/hooks/register.js`,
        '\n// A later version.\n',
      );
      await terminal.submit('/reload-plugins');
      await until(() => world.records()[0].outside.link !== link);
      world.jumpTo(resetAt);
      await toldOf(world, 'resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  // It takes two presses, or three where the first cancels Claude Code's own wait.
  const pressing = (key) => (terminal) =>
    until(() => {
      terminal.type(key);
      return Promise.race([terminal.exited, sleep(200)]);
    });
  for (const [how, leave] of [
    ['/exit', (terminal) => terminal.submit('/exit')],
    ['Ctrl+D', pressing('\x04')],
    ['Ctrl+C', pressing('\x03')],
  ])
    it(
      `keeps the work, and sends nothing, when the user leaves by ${how}`,
      inWorld(async (world) => {
        const { terminal } = await limitedTerminal(world);
        await session(world, 'queue', 'later', '--session', world.records()[0].id);
        await leave(terminal);
        await until(() => world.processes().length === 0);
        const [{ id, state, queued }] = await statusOf(world);
        assert.deepEqual([state, queued, linksOf(world), world.api.texts], ['closed', 1, [], [TASK]]);
        await toldOf(world, 'left');
        if (how !== '/exit') return;
        assert.doesNotMatch(world.logs(), /with Esc or Ctrl/);
        world.jumpTo(world.in(3600));
        await session(world, 'resume', id);
        await toldOf(world, 'queue-finished');
        assert.deepEqual([world.api.texts, conversationsOf(world).size], [[TASK, 'continue', 'later'], 1]);
      }),
    );

  it(
    'goes on when its terminal is closed',
    inWorld(async (world) => {
      const { terminal, resetAt } = await limitedTerminal(world);
      terminal.child.kill('SIGHUP');
      await toldOf(world, 'takeover');
      world.jumpTo(resetAt);
      await toldOf(world, 'resumed');
      assert.deepEqual([world.api.texts, conversationsOf(world).size], [[TASK, 'continue'], 1]);
    }),
  );

  it(
    'says in the evening that it takes no task after an interrupt, and goes on once the user has sent a command',
    inWorld(async (world) => {
      protect(world);
      const terminal = await openTerminal(world);
      world.api.reply = inOrder(slowAnswer(new Promise(() => {})), answer());
      await terminal.submit(TASK);
      await terminal.sees(/Working on it/);
      terminal.type('\x1b');
      const { link } = await until(() => linksOf(world).find(({ interrupted }) => interrupted));
      const { stdout } = await world.cli(['session', 'queue', 'one', '--at', '1h', '--session', link]).done;
      assert.match(stdout, /needs you before the queue can go on: since you interrupted it.*such as \/context/);
      await terminal.submit('/context');
      const { resumeAt } = await until(async () => (await statusOf(world)).find(({ state }) => state === 'waiting'));
      world.jumpTo(Date.parse(resumeAt));
      await toldOf(world, 'queue-finished');
      assert.deepEqual(world.api.texts, [TASK, 'one']);
    }),
  );

  for (const [how, keys] of [
    ['the left arrow', (terminal) => terminal.type('\x1b[D')],
    ['/background', (terminal) => terminal.submit('/background')],
  ]) {
    it(
      `takes its wait and its queue along when ${how} moves it to the background`,
      inWorld(async (world) => {
        const { terminal, resetAt } = await limitedTerminal(world);
        await world.cli(['session', 'queue', 'one', '--session', world.records()[0].id]).done;
        await keys(terminal);
        await until(() => world.records()[0].outside.place === 'background');
        assert.deepEqual(
          (await statusOf(world)).map(({ state }) => state),
          ['waiting'],
        );
        world.jumpTo(resetAt);
        await toldOf(world, 'queue-finished');
        assert.deepEqual(world.api.texts, [TASK, 'continue', 'one']);
        assert.deepEqual(world.api.prompts.at(-1).history, world.api.texts);
      }),
    );
  }

  it(
    'keeps its wait when Claude Code relaunches itself',
    inWorld(async (world) => {
      const { terminal, resetAt } = await limitedTerminal(world);
      const [{ outside }] = world.records();
      await terminal.submit('/tui default');
      await until(() => ![null, outside.link].includes(world.records()[0].outside.link));
      world.jumpTo(resetAt);
      await toldOf(world, 'resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'is resumed under --bg',
    inWorld(async (world) => {
      protect(world);
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      await runClaude(world, ['--bg', TASK]);
      assert.equal((await waitingRecord(world)).outside.place, 'background');
      world.jumpTo(resetAt);
      await toldOf(world, 'resumed');
      assert.deepEqual([world.api.texts, conversationsOf(world).size], [[TASK, 'continue'], 1]);
    }),
  );
});

describe('a chat panel whose turn the user has stopped', () => {
  it(
    'keeps its queue, says why, and goes on after their next prompt',
    inWorld(async (world) => {
      protect(world);
      const panel = await openPanel(world);
      world.api.reply = inOrder(slowAnswer(new Promise(() => {})), answer());
      panel.say(TASK);
      await until(() => world.api.texts.length === 1);
      await panel.interrupt();
      const { link } = await until(() => linksOf(world).find(({ interrupted }) => interrupted));
      await world.cli(['session', 'queue', 'one', '--session', link]).done;
      await toldOf(world, 'needs-user', /since you interrupted it/);
      panel.say('by hand');
      await toldOf(world, 'queue-finished');
      assert.deepEqual(world.api.texts, [TASK, 'by hand', 'one']);
    }),
  );
});

describe('the installed plugin', () => {
  it(
    "leaves alone -p, other programs on the SDK, a panel's child, and subagents",
    inWorld(async (world) => {
      protect(world);
      world.api.reply = limit(world.in(3600));
      const other = await openPanel(world, { entrypoint: 'sdk-ts' });
      other.say(TASK);
      await assert.rejects(runClaude(world, ['-p', TASK]));
      await assert.rejects(
        runClaude(world, ['-p', TASK], { CLAUDE_CODE_ENTRYPOINT: 'claude-vscode', CLAUDE_CODE_CHILD_SESSION: '1' }),
      );
      await until(() => other.results().length === 1);
      assert.deepEqual(linksOf(world), []);

      const delegate = useTool('Agent', {
        description: 'Help',
        prompt: 'the subtask',
        subagent_type: 'general-purpose',
        run_in_background: false,
      });
      world.api.reply = (call) =>
        (call.text === 'delegate' ? delegate : call.text === 'the subtask' ? overloaded() : answer())(call);
      const panel = await openPanel(world);
      panel.say('delegate');
      await until(
        () =>
          world.api.texts.includes('the subtask') &&
          linksOf(world)[0].turn.end?.reason === 'answer' &&
          linksOf(world)[0].status === 'idle',
      );
      assert.deepEqual([world.records(), hostsOf(world)], [[], []]);
    }),
  );

  it(
    'is silent once our state folder is gone',
    inWorld(async (world) => {
      protect(world);
      fs.rmSync(world.state(), { recursive: true });
      world.api.reply = limit(world.in(3 * 86_400), 'seven_day');
      const terminal = await openTerminal(world);
      await terminal.submit(TASK);
      await terminal.sees(/What do you want to do/);
      assert.doesNotMatch(terminal.raw, /auto-resume|Claude Auto/);
      assert.deepEqual([fs.existsSync(world.state()), hostsOf(world)], [false, []]);
    }),
  );
});
