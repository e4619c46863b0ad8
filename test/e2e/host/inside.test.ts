// What the user does inside Claude: /queue, our command through `!`, /rewind, and leaving a dialog unanswered.
import assert from 'node:assert/strict';
import { DIST, writeScript } from '../../support/profile';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, inOrder, limitUntil, slowAnswer, useTool } from '../../support/mockApi';
import {
  conversationsOf,
  hostsOf,
  linksOf,
  openPanel,
  openTerminal,
  protect,
  statusOf,
  toldOf,
  waitingRecord,
} from '../../support/outside';
import { until } from '../../support/wait';
import { startWebhook } from '../../support/webhook';

const QUEUE = `${process.execPath} ${DIST}/cli.js session queue`;
const TERMINALS = [
  ['a session of ours', (world) => world.start()],
  ['plain claude', (world) => (protect(world), openTerminal(world))],
];

/** The first answer lasts until the result is called. */
function holdAnswer(world, then) {
  let finish;
  world.api.reply = inOrder(slowAnswer(new Promise((resolve) => (finish = resolve))), then);
  return finish;
}

describe('inside Claude', () => {
  for (const [name, open] of TERMINALS) {
    it(
      `/queue takes tasks while Claude works and while it waits, and lists them, in ${name}`,
      inWorld(async (world) => {
        const terminal = await open(world);
        world.configure({ check: 'exit 0' });
        const resetAt = world.in(3600);
        const finish = holdAnswer(world, limitUntil(resetAt));
        await terminal.submit(TASK);
        await until(() => world.api.texts.length === 1);
        await terminal.submit('/queue first "$task"');
        await terminal.sees(/Queued\./);
        finish();
        await waitingRecord(world);
        await terminal.submit('/queue second task');
        await terminal.sees(/The queue goes on/);
        await terminal.submit('/queue');
        await terminal.sees(/1 task in the queue:\n\s*1\. second task/);
        world.jumpTo(resetAt);
        await toldOf(world, 'queue-finished');
        assert.deepEqual(world.api.texts, [TASK, 'first "$task"', 'continue', 'second task']);
        assert.doesNotMatch(JSON.stringify(world.api.prompts[2].history), /second task/);
        assert.deepEqual(
          world.records()[0].recovery.tasks.map(({ check }) => check),
          ['passed', 'passed'],
        );
        assert.deepEqual([conversationsOf(world).size, world.records().length], [1, 1]);
      }),
    );
  }

  for (const entrypoint of ['claude-vscode', 'claude-desktop']) {
    it(
      `/queue takes a task in a wait, which then ends in a resume, under ${entrypoint}`,
      inWorld(async (world) => {
        protect(world);
        const resetAt = world.in(3600);
        world.api.reply = limitUntil(resetAt);
        const panel = await openPanel(world, { entrypoint });
        panel.say(TASK);
        const { name } = await waitingRecord(world);
        assert.equal(name, entrypoint === 'claude-vscode' ? 'project (chat panel)' : 'project (Claude Desktop)');
        panel.say('/queue one\nand its second line');
        await until(() => /Queued\./.test(panel.results().at(-1).result));
        world.jumpTo(resetAt);
        await toldOf(world, 'queue-finished');
        assert.deepEqual(world.api.texts, [TASK, 'continue', 'one\nand its second line']);
      }),
    );
  }

  it(
    "the user's own /queue wins, and our command takes the session that it runs in",
    inWorld({ claudeSettings: { permissions: { defaultMode: 'default', allow: ['Bash'] } } }, async (world) => {
      protect(world);
      writeScript(`${world.project}/.claude/commands/queue.md`, 'Their own: $ARGUMENTS');
      world.api.reply = inOrder(useTool('Bash', { command: `${QUEUE} 'next task'` }), answer());
      const terminal = await openTerminal(world);
      await terminal.submit('/queue this');
      await toldOf(world, 'queue-finished');
      assert.deepEqual(world.api.texts, ['Their own: this', 'next task']);
      assert.deepEqual([conversationsOf(world).size, world.records().map(({ mode }) => mode)], [1, ['outside']]);
    }),
  );

  it(
    'our command starts no second Claude from one that has no plugin',
    inWorld(async (world) => {
      const terminal = await openTerminal(world);
      terminal.type('!');
      await terminal.sees(/for shell mode/);
      await terminal.submit(`${QUEUE} 'next task'`);
      await terminal.sees(/starts\s+no\s+second\s+one/);
      assert.deepEqual(world.records(), []);
    }),
  );

  it(
    '/rewind in a wait drops the resume, and keeps the queue',
    inWorld(async (world) => {
      const tab = await world.start();
      await tab.submit('hello');
      await tab.sees(/Finished/);
      const resetAt = world.in(60);
      world.api.reply = limitUntil(resetAt);
      await tab.submit(TASK);
      await tab.reaches('waiting');
      tab.queue('one');
      await tab.submit('/rewind');
      await tab.sees(/\(current\)/);
      tab.type('\x1b[A');
      await tab.sees(/❯ Refactor the parser[^]*\n\s+\(current\)/);
      tab.type('\r');
      await tab.sees(/Restore conversation/);
      tab.type('\r');
      await until(
        () => linksOf(world)[0].rewoundTurn === 2 && linksOf(world)[0].status === 'idle' && tab.view.resumeAt === null,
      );
      world.jumpTo(resetAt + 200_000);
      await until(() => tab.view.queueHeld && tab.view.why !== 'dialog');
      assert.deepEqual(world.api.texts, ['hello', TASK]);
      tab.command('resumeNow');
      await tab.told('queue-finished');
      assert.deepEqual(world.api.texts, ['hello', TASK, 'one']);
    }),
  );

  it(
    'a dialog is posted once it has stood for a minute, with no host until then, and the post does not say what it asks',
    inWorld(async (world) => {
      const webhook = await startWebhook();
      protect(world, { webhookUrl: webhook.url });
      world.api.reply = useTool('Bash', { command: 'touch quince' });
      const terminal = await openTerminal(world);
      await terminal.submit(TASK);
      await until(async () => (await statusOf(world))[0].state === 'needs-user');
      assert.deepEqual([hostsOf(world), webhook.posts], [[], []]);
      world.jumpTo(world.in(60));
      await until(() => webhook.posts.length > 0);
      assert.deepEqual(
        webhook.posts.map(({ event }) => event),
        ['dialog'],
      );
      assert.doesNotMatch(JSON.stringify(webhook.posts), /quince|Bash/);
    }),
  );
});
