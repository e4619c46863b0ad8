import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { findTranscript } from '../../../src/claude/files/conversations';
import { queueOf } from '../../../src/core/tasks/task';
import { commandOf } from '../../support/command';
import { underBothDrivers } from '../../support/drivers';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, inOrder, limitUntil, slowAnswer, useTool } from '../../support/mockApi';
import { hostsOf, linksOf, openPanel, protect, toldOf, waitingRecord } from '../../support/outside';
import { signal } from '../../support/processes';
import { claudeProgram, DIST, writeJson, writeScript } from '../../support/profile';
import { until } from '../../support/wait';
import { startWebhook } from '../../support/webhook';

const allGone = (world) => until(() => world.processes().length === 0);
const argsOf = (pid) => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0').slice(1, -1);

async function killHost(world, tab) {
  signal(world.stored(tab.id).host.process.pid);
  await until(() => tab.client.closed);
}

/** A test whose state folder is a disk of its own. */
const onSmallDisk = (test) =>
  inWorld(async (world) => {
    fs.mkdirSync(world.state());
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=8m', 'tmpfs', world.state()]);
    try {
      await test(world);
    } catch (error) {
      error.stack += `\n${world.logs()}`;
      throw error;
    } finally {
      execFileSync('umount', ['--lazy', world.state()]);
    }
  });

const fillDisk = (world) =>
  assert.throws(() => fs.appendFileSync(world.state('filler'), Buffer.alloc(9 << 20)), /ENOSPC/);

describe('living and ending', () => {
  it(
    'resumes with no client, and shows the next one the screen and what happened',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited();
      tab.client.close();
      world.jumpTo(resetAt);
      await until(() => world.stored(tab.id).timeline.length === 2);
      const next = await world.attach(tab.id);
      await next.sees(/Refactor the parser[^]*❯ continue[^]*Finished/);
      assert.deepEqual(
        next.view.timeline.map(({ type }) => type),
        ['limit', 'resumed'],
      );
      assert.deepEqual(next.terminal.modes, tab.terminal.modes);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'gives input to the client that attached last, and resumes once for both',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited();
      const second = await world.attach(tab.id, { cols: 80, rows: 24 });
      await until(() => tab.reports.some(({ type }) => type === 'displaced'));
      tab.type('from the old window');
      await second.ready();
      world.jumpTo(resetAt);
      await Promise.all([tab.told('resumed'), second.told('resumed')]);
      assert.doesNotMatch(second.text(), /old window/);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'brings a killed claude back with its arguments and its conversation after /clear, but not its prompt',
    inWorld(async (world) => {
      const tab = await world.start({ args: ['--model', 'sonnet', 'the first prompt'] });
      await tab.sees(/Finished/);
      await tab.reaches('idle');
      await tab.submit('/clear');
      await until(() => !/Finished/.test(tab.text()));
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      await tab.submit(TASK);
      await tab.reaches('waiting');
      const { conversation } = world.api.prompts[1];
      assert.notEqual(conversation, world.api.prompts[0].conversation);
      await until(() => world.stored(tab.id).conversation?.id === conversation && tab.view.resumeAt === resetAt);
      signal(world.stored(tab.id).claude.pid);
      await tab.told('revived');
      const args = `--model ${world.api.prompts[1].body.model} --permission-mode default --resume ${conversation}`;
      await until(() => argsOf(world.stored(tab.id).claude.pid).join(' ') === args);
      assert.equal(tab.view.resumeAt, resetAt);
      world.jumpTo(resetAt);
      await tab.told('resumed');
      assert.deepEqual(world.api.texts, ['the first prompt', TASK, 'continue']);
      assert.equal(world.api.prompts[2].conversation, conversation);
    }),
  );

  it(
    'continues a turn that a crash cut short, and then the queue',
    inWorld(async (world) => {
      const tab = await world.start({ cli: 'old' });
      world.api.reply = inOrder(slowAnswer(new Promise(() => {})), answer());
      tab.queue('one', 'two');
      await tab.sees(/Working on it/);
      await world.saved(tab);
      signal(world.stored(tab.id).claude.pid);
      await tab.told('queue-finished');
      assert.deepEqual(world.api.texts, ['one', 'continue', 'two']);
    }),
  );

  it(
    'starts afresh, holds the queue and says so where a crash left no message to resume',
    inWorld(async (world) => {
      const tab = await world.start();
      world.api.reply = slowAnswer(new Promise(() => {}));
      await tab.submit(TASK);
      tab.queue('next');
      await tab.sees(/Working on it/);
      await world.saved(tab);
      const {
        claude: { pid },
        conversation,
      } = world.stored(tab.id);
      const transcript = findTranscript(world.env.CLAUDE_CONFIG_DIR, conversation);
      signal(pid, 'SIGSTOP');
      fs.writeFileSync(transcript, '{"type":"permission-mode"}\n');
      signal(pid);
      assert.match((await tab.told('problem')).text, /had not saved the turn/);
      await tab.ready();
      assert.deepEqual([world.api.texts, tab.view.queueHeld, tab.notices('revived').length], [[TASK], true, 1]);
    }),
  );

  it(
    'does not start claude again when the user declines to trust the folder, though a prompt is queued',
    inWorld(async (world) => {
      fs.mkdirSync((world.project = `${world.home}/untrusted`));
      const tab = await world.open({ program: claudeProgram() });
      tab.queue(TASK);
      await tab.sees(/❯ No, exit[^]*trust this folder/);
      await until(async () => {
        // The dialog takes a key only after a pause in the typing.
        await sleep(1000);
        tab.type('\r');
        return tab.client.closed || tab.notices('revived').length > 0;
      });
      assert.deepEqual([tab.notices('revived'), world.api.texts], [[], []]);
      assert.equal(queueOf(world.stored(tab.id).recovery)[0].text, TASK);
    }),
  );

  it(
    'makes one host when two windows revive it after a reboot',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited();
      await until(() => tab.view.resumeAt === resetAt);
      tab.queue('queued before the reboot');
      await until(() => tab.queued.length === 1);
      for (const { pid } of world.processes()) signal(pid, 'SIGTERM');
      await allGone(world);
      const [one] = await Promise.all([world.revive(tab.id), world.revive(tab.id)]);
      world.jumpTo(resetAt + 60_000);
      await one.told('queue-finished');
      assert.equal(world.processes().filter(({ command }) => command.includes('host.js')).length, 1);
      assert.deepEqual(world.api.texts, [TASK, 'continue', 'queued before the reboot']);
      assert.equal(fs.readdirSync(world.state('sockets')).length, 1);
    }),
  );

  it(
    'never signals a recorded pid that another process now has',
    inWorld(async (world) => {
      const { tab } = await world.startLimited();
      await killHost(world, tab);
      const bystander = spawn('sleep', ['600'], { env: world.env });
      const record = world.stored(tab.id);
      record.claude.pid = record.host.process.pid = bystander.pid;
      fs.writeFileSync(world.state('sessions', `${tab.id}.json`), JSON.stringify(record));
      const revived = await world.revive(tab.id);
      await revived.reaches('waiting');
      await revived.client.end();
      assert.deepEqual([bystander.exitCode, bystander.signalCode], [null, null]);
    }),
  );

  it(
    'ends a crash loop with a message, and keeps the queue',
    inWorld(async (world) => {
      const tab = await world.open({ program: world.script('setTimeout(() => process.exit(3), 300)') });
      tab.queue('not lost');
      const ended = await until(() => {
        if (tab.view.resumeAt > world.now()) world.jumpTo(tab.view.resumeAt);
        return tab.client.ended;
      });
      assert.match(ended.problem, /crashed 9 times in a row.*code 3/);
      assert.deepEqual(
        [world.stored(tab.id).life, queueOf(world.stored(tab.id).recovery)[0].text],
        ['closed', 'not lost'],
      );
    }),
  );

  it(
    'passes on the last words and the code of a claude that fails at once',
    inWorld(async (world) => {
      const tab = await world.open({ program: claudeProgram(), args: ['--no-such-flag'] });
      const ended = await until(() => tab.client.ended);
      assert.equal(ended.exitCode, 1);
      assert.match(tab.view.message, /unknown option '--no-such-flag'/);
      await tab.sees(/unknown option/);
      assert.deepEqual(world.records(), []);
    }),
  );

  it(
    'sends nothing after the user has left, keeps all, goes on when asked, and asks before it deletes',
    inWorld(async (world) => {
      const { run, refused, status, report } = commandOf(world);
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      const shell = world.cliInTerminal([]);
      await shell.ready();
      await shell.submit(TASK);
      const { id } = await waitingRecord(world);
      await run('session', 'queue', 'later');
      await shell.submit('/exit');
      await shell.sees(new RegExp(`kept, with 1 queued prompt[^]*session\\s+resume\\s+${id}`));
      await allGone(world);
      world.jumpTo(resetAt);
      await refused('session', 'revive', '--all');
      const [{ state, queued }] = await status();
      assert.deepEqual([state, queued, world.stored(id).draft, world.api.texts], ['closed', 1, null, [TASK]]);

      await run('session', 'resume');
      await toldOf(world, 'queue-finished');
      assert.deepEqual(world.api.texts, [TASK, 'continue', 'later']);
      for (const [key, left] of [
        ['\r', 1],
        ['y\r', 0],
      ]) {
        assert.equal((await report()).tasks.length, 1);
        const ending = world.cliInTerminal(['session', 'end']);
        await ending.sees(/The report on 1 task will be deleted[^]*\[y\/N\]/);
        ending.type(key);
        assert.deepEqual([(await ending.exited).exitCode, world.records().length], [left, left]);
      }
    }),
  );

  it(
    'posts at login, once, what a reboot had cut off',
    inWorld(async (world) => {
      const { url, posts } = await startWebhook();
      const unposted = [{ type: 'queue-finished', level: 'info', text: 'Done.', seq: 1, at: Date.now() }];
      const conversation = { id: 'c', cwd: world.project };
      const record = world.record({ unposted, conversation, overrides: { webhookUrl: url } });
      writeJson(world.state('sessions', `${record.id}.json`), record);
      for (let logins = 0; logins < 2; logins++) await world.cli(['session', 'revive', '--all']).done;
      assert.deepEqual(
        posts.map(({ text }) => text),
        ['project: Done.'],
      );
    }),
  );

  it(
    'keeps a draft when its terminal is closed, and none of it when it is ended',
    inWorld(async (world) => {
      const tab = await world.start();
      await tab.paste('my draft');
      await until(() => world.stored(tab.id).draft === 'my draft');
      tab.client.send({ type: 'close' });
      await allGone(world);
      const { draft, timeline } = world.stored(tab.id);
      assert.deepEqual([draft, timeline.at(-1).type], ['my draft', 'draft']);
      const again = await world.revive(tab.id);
      await until(() => linksOf(world)[0]?.draft === 'my draft');
      await again.client.end();
      await allGone(world);
      assert.deepEqual(fs.readdirSync(world.state('links')), []);
    }),
  );

  it(
    "ends claude's children with it, and leaves nothing",
    inWorld({ claudeSettings: { permissions: { defaultMode: 'default', allow: ['Bash'] } } }, async (world) => {
      const tab = await world.start();
      const resetAt = world.in(3600);
      world.api.reply = inOrder(
        useTool('Bash', { command: 'trap "" HUP TERM; tail -f /dev/null', run_in_background: true }),
        limitUntil(resetAt),
      );
      await tab.submit(TASK);
      await until(
        () => tab.view.resumeAt === resetAt && world.processes().some(({ command }) => command.startsWith('tail -f')),
      );
      const record = world.stored(tab.id);
      await tab.client.end();
      await allGone(world);
      assert.deepEqual([world.records(), fs.readdirSync(world.state('sockets'))], [[], []]);
      await assert.rejects(world.launch(record, { how: 'revive' }), /has ended/);
    }),
  );

  underBothDrivers(
    'exits when idle with no client, and offers the conversation with its draft',
    {},
    async (world, { start, settings }) => {
      const tab = await start();
      await tab.submit(TASK);
      await until(() => /Finished/.test(tab.text()) && tab.view.state === 'idle' && world.stored(tab.id).conversation);
      await tab.paste('my draft');
      await until(() => world.stored(tab.id).draft === 'my draft');
      tab.client.send({ type: 'detach' });
      await until(() => !tab.view.attached);
      world.jumpTo(world.in(601));
      await allGone(world);
      assert.equal(world.stored(tab.id).life, 'closed');
      const revived = await world.revive(tab.id, { settings });
      await revived.sees(/Refactor the parser[^]*Finished[^]*❯ my draft\n─/);
      assert.deepEqual(world.api.texts, [TASK]);
    },
  );

  it(
    'ends with its window when keepRunning is off',
    inWorld(async (world) => {
      const { tab } = await world.startLimited({ settings: { keepRunning: false } });
      tab.client.close();
      await allGone(world);
      assert.equal(world.stored(tab.id).life, 'closed');
    }),
  );

  it(
    'outlives the folder that it was started from, and serves a newer build',
    inWorld(async (world) => {
      const dist = `${world.home}/old-extension`;
      fs.cpSync(DIST, dist, { recursive: true });
      fs.writeFileSync(`${dist}/build-id`, '0.0.1-old');
      const { tab, resetAt } = await world.startLimited({ dist });
      await until(() => tab.view.resumeAt === resetAt);
      tab.client.close();
      fs.rmSync(dist, { recursive: true });
      signal(world.stored(tab.id).claude.pid);
      const next = await world.revive(tab.id);
      world.jumpTo(resetAt);
      await next.told('resumed');
      assert.match(world.stored(tab.id).host.runtime, /0\.0\.1-old$/);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'holds off sleep only while work is pending, and lets go when killed',
    inWorld(async (world) => {
      writeScript(
        `${world.home}/bin/systemd-inhibit`,
        `#!/bin/sh\necho "$1" > ${world.home}/asked\nshift 3\nexec "$@"`,
      );
      world.env.PATH = `${world.home}/bin:${world.env.PATH}`;
      const holding = () => world.processes().some(({ command }) => command.trim() === 'cat');
      const { tab } = await world.startLimited({ settings: { keepAwake: true } });
      await until(holding);
      assert.match(fs.readFileSync(`${world.home}/asked`, 'utf8'), /--what=idle/);
      tab.command('cancel');
      await until(() => !holding());
      tab.command('resumeAt', { at: world.in(7200) });
      await until(holding);
      await killHost(world, tab);
      await allGone(world);
    }),
  );

  it(
    'resumes on a full disk, and says that it cannot save',
    onSmallDisk(async (world) => {
      const tab = await world.start();
      fillDisk(world);
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      await tab.submit(TASK);
      await tab.reaches('waiting');
      world.jumpTo(resetAt);
      await tab.told('resumed');
      assert.deepEqual(
        tab.notices('problem').map(({ text }) => /cannot be saved.*ENOSPC/.test(text)),
        [true],
      );
      assert.equal(world.stored(tab.id).version, 3);
      const { stdout, stderr, code } = await world.cli(['session', 'queue', 'later']).done;
      assert.deepEqual([stdout, code, tab.view.tasks, world.api.texts], ['', 1, [], [TASK, 'continue']]);
      assert.match(stderr, /Nothing was queued.*the disk is full/);
      fs.rmSync(world.state('filler'));
      await until(() => world.stored(tab.id).timeline.some(({ type }) => type === 'resumed'));
    }),
  );

  it(
    'is brought back once on a full disk, and sends its task once',
    onSmallDisk(async (world) => {
      const { run } = commandOf(world);
      await run('session', 'queue', TASK, '--at', '1h');
      const [{ host }] = world.records();
      signal(host.process.pid, 'SIGTERM');
      await allGone(world);
      fillDisk(world);
      assert.match((await run('session', 'revive', '--all')).stdout, /Brought back/);
      assert.match((await world.cli(['session', 'revive', '--all']).done).stdout, /running already/);
      assert.equal(hostsOf(world).length, 1);
      world.jumpTo(world.in(3600));
      const tab = await world.attach(world.records()[0].id);
      await tab.told('queue-finished');
      assert.deepEqual(world.api.texts, [TASK]);
    }),
  );

  it(
    'resumes a panel that was waiting as the disk filled up, with its queue, and one that stops afterwards',
    onSmallDisk(async (world) => {
      protect(world);
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      (await openPanel(world)).say(TASK);
      const { id } = await waitingRecord(world);
      await commandOf(world).run('session', 'queue', 'later', '--session', id);
      const second = await openPanel(world);
      await until(() => linksOf(world).length === 2);
      fillDisk(world);
      second.say('another task');
      const bothHear = () => linksOf(world).filter(({ heard }) => heard > 0).length === 2;
      await until(bothHear);
      // As when another writer takes the room of a report that is being rewritten.
      fs.truncateSync(world.state('links', `${id}.json`));
      fillDisk(world);
      await until(bothHear);
      world.jumpTo(resetAt);
      await until(() => world.api.texts.length === 5);
      assert.deepEqual(world.api.texts.toSorted(), [TASK, 'another task', 'continue', 'continue', 'later']);
    }),
  );

  it(
    'keeps its files and its socket from other users, and the environment off the disk',
    inWorld({ env: { SOME_SECRET: 'hunter2' } }, async (world) => {
      fs.chmodSync(world.home, 0o755);
      fs.mkdirSync(world.state(), { mode: 0o755 });
      const tab = await world.open({
        program: world.script(
          'console.log(process.env.SOME_SECRET, process.env.ELECTRON_RUN_AS_NODE); process.stdin.resume()',
        ),
      });
      await tab.sees(/hunter2 undefined/);
      const { socket } = world.stored(tab.id).host;
      const files = [world.state('sessions', `${tab.id}.json`), world.state('logs', `${tab.id}.log`), socket];
      assert.deepEqual(
        files.map((file) => fs.statSync(file).mode & 0o077),
        [0, 0, 0],
      );
      assert.deepEqual(
        fs.readdirSync(world.state()).filter((name) => fs.statSync(world.state(name)).mode & 0o077),
        [],
      );
      assert.equal(spawnSync('grep', ['-r', 'hunter2', world.state()]).status, 1);

      const attempt = `require('net').connect(process.argv[1]).on('error', (e) => console.log(e.code)); require('fs').readFile(process.argv[2], (e) => console.log(e?.code))`;
      const other = spawnSync(process.execPath, ['-e', attempt, socket, files[0]], {
        uid: 65534,
        cwd: '/',
        encoding: 'utf8',
        timeout: 10_000,
      });
      // Only a real root can become another user. For anyone else, the modes above are the evidence.
      if (!other.error) assert.equal(other.stdout, 'EACCES\nEACCES\n');
    }),
  );
});
