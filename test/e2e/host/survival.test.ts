// Nights that must not be lost, and conversations that must not get a second claude.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { queueOf } from '../../../src/core/tasks/task';
import { underBothDrivers } from '../../support/drivers';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, inOrder, limitUntil, slowAnswer, useTool } from '../../support/mockApi';
import { conversationsOf, hostsOf, openPanel, openTerminal, protect, statusOf, toldOf } from '../../support/outside';
import { signal } from '../../support/processes';
import { claudeProgram, writeScript } from '../../support/profile';
import { until } from '../../support/wait';
import { startWebhook } from '../../support/webhook';

const claudesOf = (world) => world.processes().filter(({ command }) => command.startsWith(claudeProgram()));

async function reboot(world) {
  for (const { pid } of world.processes()) signal(pid);
  await until(() => world.processes().length === 0);
}

describe('one owner', () => {
  it(
    'sends no stale continue where the user has gone on by hand after a reboot, and starts nothing beside them',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited();
      tab.queue('queued before');
      await until(() => queueOf(world.stored(tab.id).recovery).length === 1);
      await reboot(world);
      world.jumpTo(resetAt + 60_000);
      const byHand = await openTerminal(world, ['--resume', world.stored(tab.id).conversation.id]);
      await byHand.submit('by hand');
      await byHand.sees(/Finished/);
      (await world.launch(world.stored(tab.id), { how: 'revive', awaitTerminal: false })).close();
      await toldOf(world, 'needs-user', /open in another Claude/);
      assert.deepEqual([world.api.texts, claudesOf(world).length], [[TASK, 'by hand'], 1]);

      byHand.child.kill('SIGHUP');
      await toldOf(world, 'takeover');
      world.jumpTo(world.in(60));
      await toldOf(world, 'queue-finished');
      assert.deepEqual([world.api.texts, conversationsOf(world).size], [[TASK, 'by hand', 'queued before'], 1]);
    }),
  );

  it(
    'ends its wait for a turn in a claude that it cannot reach, and does not continue what the user interrupts there',
    inWorld(async (world) => {
      const { tab } = await world.startLimited();
      await reboot(world);
      const byHand = await openTerminal(world, ['--resume', world.stored(tab.id).conversation.id]);
      (await world.launch(world.stored(tab.id), { how: 'revive', awaitTerminal: false })).close();
      await toldOf(world, 'revived', /open in another Claude/);
      world.api.reply = inOrder(useTool('Bash', { command: 'sleep 1' }), slowAnswer(new Promise(() => {})));
      await byHand.submit('by hand');
      await byHand.sees(/Working on it/);
      byHand.type('\x1b');
      await byHand.sees(/Interrupted/);
      await until(() => hostsOf(world).length === 0);
      const { recovery, timeline } = world.stored(tab.id);
      assert.deepEqual(
        [recovery.phase.name, timeline.map(({ type }) => type), world.api.texts],
        ['watching', ['limit', 'revived'], [TASK, 'by hand']],
      );
    }),
  );

  it(
    "sends the resume into the user's claude where that has the plugin",
    inWorld(async (world) => {
      protect(world);
      const { tab, resetAt } = await world.startLimited();
      await reboot(world);
      const byHand = await openTerminal(world, ['--resume', world.stored(tab.id).conversation.id]);
      await until(async () => /project/.test((await world.cli(['session', 'revive', '--all']).done).stdout));
      await byHand.sees(/Claude Auto resumes at/);
      world.jumpTo(resetAt);
      await byHand.sees(/Finished/);
      assert.deepEqual([world.api.texts, claudesOf(world).length], [[TASK, 'continue'], 1]);
      assert.deepEqual(
        (await statusOf(world)).map(({ id, mode }) => [id, mode]),
        [[tab.id, 'outside']],
      );
    }),
  );

  it(
    'ends its wait when the user goes on in another claude meanwhile',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited();
      world.api.reply = answer();
      (await openPanel(world, { resume: world.stored(tab.id).conversation.id })).say('by hand');
      assert.match((await tab.told('cancelled')).text, /in another Claude/);
      world.jumpTo(resetAt);
      await tab.told('reset');
      assert.deepEqual(world.api.texts, [TASK, 'by hand']);
    }),
  );

  it(
    'lets only the first of two sessions on one conversation send to it',
    inWorld(async (world) => {
      const { tab } = await world.startLimited();
      const second = await world.start({ args: ['--resume', world.stored(tab.id).conversation.id] });
      second.queue('from the second');
      assert.match((await second.told('needs-user')).text, /has the same conversation open/);
      assert.deepEqual(world.api.texts, [TASK]);
    }),
  );

  it(
    'never replaces a host that does not answer, and replies to what it does not know',
    inWorld(async (world) => {
      const tab = await world.startStandIn();
      tab.client.channel.send({ type: 'from a later version', requestId: 7 });
      assert.match(
        (await until(() => tab.reports.find(({ type }) => type === 'reply'))).problem,
        /does not understand/,
      );
      const { host } = world.stored(tab.id);
      signal(host.process.pid, 'SIGSTOP');
      assert.equal((await statusOf(world))[0].state, 'unreachable');
      await assert.rejects(world.launch(world.stored(tab.id), { how: 'revive' }), /does not answer/);
      assert.deepEqual(world.stored(tab.id).host, host);
    }),
  );
});

describe('a session', () => {
  it(
    'outlasts an update that takes its program away for a while',
    inWorld(async (world) => {
      const install = () => writeScript(`${world.home}/claude`, `#!/bin/sh\nexec ${claudeProgram()} "$@"`);
      const { tab, resetAt } = await world.startLimited({ program: install() });
      await world.saved(tab);
      fs.rmSync(`${world.home}/claude`);
      signal(world.stored(tab.id).claude.pid);
      await until(() => world.stored(tab.id).crashes === 4);
      install();
      world.jumpTo(resetAt);
      await tab.told('resumed');
      assert.deepEqual([world.api.texts, conversationsOf(world).size], [[TASK, 'continue'], 1]);
    }),
  );

  it(
    'comes back with no window after an exception in its host, but not for ever',
    inWorld(async (world) => {
      const bomb = writeScript(`${world.home}/bomb.js`, `process.on('SIGUSR2', () => { throw new Error('a bug'); });`);
      world.env.NODE_OPTIONS = `--require ${bomb}`;
      const { tab, resetAt } = await world.startLimited();
      tab.queue('kept');
      await until(() => tab.queued.length === 1);
      tab.client.close();
      const failHost = async () => {
        const { pid } = world.stored(tab.id).host.process;
        signal(pid, 'SIGUSR2');
        await until(() => world.stored(tab.id).life === 'closed' || world.stored(tab.id).host.process.pid !== pid);
      };
      await failHost();
      world.api.reply = slowAnswer(new Promise(() => {}));
      world.jumpTo(resetAt);
      await until(() => world.api.texts.length === 2);
      for (let count = 1; count < 5; count++) await failHost();
      await until(() => world.processes().length === 0);
      assert.match(world.stored(tab.id).failure, /failed 5 times in a row/);
      assert.deepEqual(
        [world.api.texts.slice(0, 2), queueOf(world.stored(tab.id).recovery).length],
        [[TASK, 'continue'], 1],
      );
    }),
  );

  it(
    'can be listed, resumed and ended after its state folder has been deleted',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited();
      await until(() => fs.rmSync(world.state(), { recursive: true }) ?? true);
      await until(async () => (await statusOf(world))[0].state === 'waiting');
      world.jumpTo(resetAt);
      await tab.told('resumed');
      assert.equal((await world.cli(['session', 'end']).done).code, 0);
      await until(() => world.processes().length === 0);
      assert.deepEqual([world.api.texts, world.records()], [[TASK, 'continue'], []]);
    }),
  );

  it(
    'sends no task again from a record that a full disk left behind',
    inWorld(async (world) => {
      fs.mkdirSync(world.state('sessions'), { recursive: true });
      execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=64k', 'tmpfs', world.state('sessions')]);
      try {
        const { tab, resetAt } = await world.startLimited();
        const prompts = ['one', 'two', 'three'].map((text) => ({ id: text, text, fresh: text === 'two' }));
        await tab.client.command({ type: 'enqueue', prompts });
        assert.throws(() => fs.writeFileSync(world.state('sessions', 'filler'), Buffer.alloc(1 << 20)), /ENOSPC/);
        world.api.reply = inOrder(answer(), answer(), slowAnswer(new Promise(() => {})), answer());
        world.jumpTo(resetAt);
        await tab.sees(/❯ two[^]*Working on it/);
        const folder = `${world.env.CLAUDE_CONFIG_DIR}/projects/${world.project.replace(/\W/g, '-')}`;
        await until(() =>
          fs.readFileSync(`${folder}/${world.api.prompts[3].conversation}.jsonl`, 'utf8').includes('"two"'),
        );
        await reboot(world);
        fs.rmSync(world.state('sessions', 'filler'));
        assert.equal(queueOf(world.stored(tab.id).recovery).length, 3);
        await (await world.revive(tab.id)).told('queue-finished');
        assert.deepEqual(world.api.texts, [TASK, 'continue', 'one', 'two', 'continue', 'three']);
        assert.equal(world.api.prompts[4].conversation, world.api.prompts[3].conversation);
      } finally {
        execFileSync('umount', ['--lazy', world.state('sessions')]);
      }
    }),
  );

  it(
    'reports a frozen turn, naming only the tool where it is written down, and clears when Claude moves',
    inWorld({ claudeSettings: { permissions: { defaultMode: 'default', allow: ['Bash'] } } }, async (world) => {
      writeScript(`${world.home}/bin/systemd-inhibit`, '#!/bin/sh\nshift 3\nexec "$@"');
      world.env.PATH = `${world.home}/bin:${world.env.PATH}`;
      const webhook = await startWebhook();
      const tab = await world.start({ settings: { stallAfter: '3s', keepAwake: true, webhookUrl: webhook.url } });
      const command = 'until [ -f released ]; do sleep 0.2; done';
      world.api.reply = inOrder(useTool('Bash', { command }), answer(), slowAnswer(new Promise(() => {})));
      tab.queue('one');
      await until(() => tab.view.state === 'needs-user' && tab.view.message === command);
      assert.match(tab.notices('needs-user').at(-1).text, /no progress.*Bash/);
      await until(() => webhook.posts.some(({ text }) => /no progress.*Bash/.test(text)));
      assert.doesNotMatch(world.logs() + JSON.stringify([world.records(), webhook.posts]), /released/);
      await until(() => world.processes().some((each) => each.command.trim() === 'cat'));
      fs.writeFileSync(`${world.project}/released`, '');
      await tab.told('queue-finished');

      tab.queue('two');
      await tab.sees(/Working on it/);
      signal(world.stored(tab.id).claude.pid, 'SIGSTOP');
      assert.match((await tab.reaches('needs-user')).reason, /no progress/);
      assert.deepEqual(world.api.texts, ['one', 'two']);
    }),
  );

  it(
    'runs /compact again after the limit that it met, and then the queue',
    inWorld(async (world) => {
      const tab = await world.start();
      tab.queue('one');
      await tab.told('queue-finished');
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      tab.queue('/compact keep the tests', 'two');
      world.jumpTo((await tab.reaches('waiting')).resumeAt);
      await tab.told('queue-finished', 2);
      const sent = world.api.texts.map((text) => (text.includes('keep the tests') ? 'compact' : text));
      assert.deepEqual([...new Set(sent)], ['one', 'compact', 'two']);
      assert.match(JSON.stringify(world.api.prompts.at(-1).history), /continued from a previous conversation/);
    }),
  );
});

describe('a claude that is killed while a background shell runs', () => {
  underBothDrivers(
    'is restarted, and its task is continued once',
    { claudeSettings: { permissions: { allow: ['Bash'] } } },
    async (world, { start }) => {
      world.api.reply = inOrder(useTool('Bash', { command: 'sleep 1000', run_in_background: true }), answer());
      const tab = await start();
      tab.queue('one', 'two');
      await until(() => tab.view.why === 'background' && /Finished/.test(tab.text()));
      signal(world.stored(tab.id).claude.pid);
      await tab.told('queue-finished');
      assert.deepEqual(
        world.api.texts.map((text) => text.split('\n').at(-1)),
        ['one', 'continue', 'two'],
      );
    },
  );
});
