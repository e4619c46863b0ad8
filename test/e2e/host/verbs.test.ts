import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { accountOf } from '../../../src/claude/account';
import { newLaunch } from '../../../src/claude/launch';
import { newTask } from '../../../src/core/tasks/task';
import { commandOf, killHost } from '../../support/command';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, inOrder, slowAnswer } from '../../support/mockApi';
import { limitedPanel, openPanel, openTerminal, toldOf, waitingRecord } from '../../support/outside';
import { ROOT, writeJson } from '../../support/profile';
import { withQuota } from '../../support/quota';
import { until } from '../../support/wait';

const DAY = 86_400_000;

/** Puts standIn.js on the PATH as `claude`. */
function useStandIn(world) {
  world.env.STAND_IN_LOG = `${world.home}/stand-in.log`;
  return world.script(`require(${JSON.stringify(`${ROOT}/test/support/standIn.js`)})`, 'claude');
}

describe('the session verbs', () => {
  it(
    'revive --all brings back what has work pending, and says what it leaves alone',
    inWorld(async (world) => {
      const { run, refused, status } = commandOf(world);
      assert.match(await refused('session', 'revive', '--all'), /No session has work pending/);
      const posts = [];
      const hook = http.createServer(async (request, response) => response.end(void posts.push(await text(request))));
      await once(hook.listen(0, '127.0.0.1').unref(), 'listening');
      const program = useStandIn(world);
      const store = (name, particulars, queue = [{ id: name, text: name }]) => {
        const record = world.record({ name, program, settings: {}, ...particulars });
        writeJson(world.state('sessions', `${record.id}.json`), {
          ...record,
          recovery: { ...record.recovery, tasks: queue.map((prompt) => newTask(prompt, 1)) },
        });
        return record.id;
      };
      const due = store('due', { settings: { continueText: 'stored' } });

      store('remote', { machine: 'laptop' });
      const late = store('late', { updatedAt: world.now() - 2 * DAY });
      store('closed', { life: 'closed' });
      store('idle', { conversation: { id: 'c1', cwd: world.project } }, []);
      const failed = store('failed', { mode: 'print', life: 'finished', failure: 'the balance is empty' }, []);
      const webhookUrl = `http://127.0.0.1:${hook.address().port}/`;
      const launch = newLaunch(world.project, [], { program, account: accountOf({ CLAUDE_CODE_USE_BEDROCK: '1' }) });
      store('bedrock', { launch, settings: { webhookUrl } });
      const bad = store('bad', { createdAt: 1e18 });

      const { stdout, stderr } = await run('session', 'revive', '--all');
      const lines = stdout
        .replace(/ \[\w+\]/g, '')
        .trim()
        .split('\n')
        .sort();
      const expected = [
        /^Brought back due/,
        /^Left closed alone: it was closed/,
        /^Left late alone: its work is over a day late/,
        /^Left remote alone: it belongs to another machine, laptop/,
      ];
      assert.equal(lines.length, expected.length, stdout);
      expected.forEach((pattern, index) => assert.match(lines[index], pattern));
      assert.match(stderr, new RegExp(`${bad}\\.json is damaged[^]*bedrock.*not brought back.*USE_BEDROCK`));
      assert.match(posts.join(), /another account/);
      await until(() => JSON.stringify(world.submitted()).includes('due'));
      assert.deepEqual(
        world
          .records()
          .filter(({ host }) => host)
          .map(({ id }) => id),
        [due],
      );
      const listed = await status();
      assert.deepEqual([world.stored(due).settings, listed.length], [{ continueText: 'stored' }, 7]);
      const { state, reason } = listed.find(({ id }) => id === failed);
      assert.deepEqual([state, reason], ['finished', 'the balance is empty']);
      hook.close();

      world.configure({ continueText: 'of the window' });
      world.cliInTerminal(['session', 'attach', late]);
      await until(() => world.stored(late).settings.continueText === 'of the window');
    }),
  );

  it(
    "queues on a later evening with that evening's settings and account, and says what it cannot change",
    inWorld(async (world) => {
      const { run, report } = commandOf(world);
      world.api.reply = withQuota({ '7d': [0.85, world.in(86_400)] }, answer());
      await run('session', 'queue', 'one');
      await toldOf(world, 'queue-finished');
      const [{ id }] = world.records();
      const shell = world.cliInTerminal(['session', 'attach']);
      await shell.ready();
      await shell.submit('/exit');
      await until(() => world.processes().length === 0);
      assert.equal((await report()).tasks[0].answer, 'Finished.');

      const other = `${world.home}/other-account`;
      fs.cpSync(world.env.CLAUDE_CONFIG_DIR, other, { recursive: true });
      const asOther = commandOf(world, { CLAUDE_CONFIG_DIR: other, CLAUDE_AUTO_MAX_RESUMES: '3' });
      const started = /Started the session .*?\[(\w+)\]/.exec(
        (await asOther.run('session', 'queue', 'x', '--at', '9h')).stdout,
      )[1];
      assert.equal(world.stored(started).launch.account.configDir, other);
      await run('session', 'end', started);

      writeJson(world.state('workspaces', 'w.json'), {
        folders: { [world.project]: { continueText: 'go on' } },
        elsewhere: {},
      });
      const reserved = await commandOf(world, { CLAUDE_AUTO_WEEKLY_RESERVE: '20' }).run('session', 'queue', 'two');
      assert.match(reserved.stdout, /queue goes on .*weeklyReserve/);
      assert.equal(world.stored(id).settings.continueText, 'go on');
      assert.match((await run('session', 'resume', '--at', '1h')).stdout, /set to start.*goes on .*weeklyReserve/);
      const { stdout, stderr } = await asOther.run('session', 'queue', 'three');
      assert.match(stdout, /1 earlier prompt will go first/);
      assert.match(stderr, /do not set its maxResumes[^]*keeps its own account/);
      assert.deepEqual(world.api.texts, ['one']);

      await killHost(world);
      world.jumpTo(world.in(5 * 86_400));
      assert.match(await commandOf(world).refused('session', 'queue', 'four'), /over a day late, and would run first/);
      const misplaced = await world.cli(['--weekly-reserve', '20', 'session', 'queue', 'five']).done;
      assert.deepEqual([misplaced.code, world.api.texts], [2, ['one']]);
      assert.match(misplaced.stderr, /CLAUDE_AUTO_WEEKLY_RESERVE/);
    }),
  );

  for (const [verb, words, sent] of [
    [['resume'], /^Resuming/, [TASK, 'continue']],
    [['resume', '--at', '1h'], /resumes .*in (?:1h|59m)/, [TASK]],
  ])
    it(
      `${verb.join(' ')} takes up a turn that a crash has cut short`,
      inWorld(async (world) => {
        const { run, status } = commandOf(world);
        world.api.reply = inOrder(slowAnswer(new Promise(() => {})), answer());
        const tab = await world.start();
        await tab.submit(TASK);
        await until(() => world.stored(tab.id).working && world.stored(tab.id).conversation && world.api.texts[0]);
        await world.saved(tab);
        await killHost(world);
        assert.match((await run('session', ...verb)).stdout, words);
        if (sent.length === 1) assert.ok(Date.parse((await status())[0].resumeAt) > world.in(3000));
        else await toldOf(world, 'resumed');
        assert.deepEqual(world.api.texts, sent);
      }),
    );

  it(
    'resume says what it did with the ready queue of a lost session, and holds it for --at',
    inWorld(async (world) => {
      const { run, status } = commandOf(world);
      const program = useStandIn(world);
      const store = (text) => {
        const record = world.record({ program, settings: {} });
        const recovery = { ...record.recovery, tasks: [newTask({ id: text, text }, 1)] };
        writeJson(world.state('sessions', `${record.id}.json`), { ...record, recovery });
        return record.id;
      };
      const [later, now] = [store('later'), store('now')];
      assert.match((await run('session', 'resume', later, '--at', '1h')).stdout, /is set to start/);
      assert.match((await run('session', 'resume', now)).stdout, /^Starting the queue/);
      await until(() => world.submitted().length > 0);
      assert.equal((await status()).find(({ id }) => id === later).state, 'waiting');
      assert.deepEqual(
        world.submitted().map(({ prompt }) => prompt),
        ['now'],
      );
    }),
  );

  it(
    "end says that another machine's session may still run there",
    inWorld(async (world) => {
      const host = {
        socket: world.state('none.sock'),
        token: 't',
        runtime: '',
        process: { pid: 4242, started: 'there' },
      };
      const record = world.record({ machine: 'laptop', host });
      writeJson(world.state('sessions', `${record.id}.json`), record);
      assert.match((await commandOf(world).run('session', 'end')).stdout, /still running on laptop/);
    }),
  );

  it(
    'leaves the socket of a live host whose pid it cannot see',
    inWorld(async (world) => {
      const tab = await world.startStandIn();
      const record = await until(() => world.stored(tab.id).host.process.started && world.stored(tab.id));
      const unseen = { ...record.host, process: { ...record.host.process, started: 'in a container' } };
      writeJson(world.state('sessions', 'aaaaaaaa.json'), { ...record, id: 'aaaaaaaa', host: unseen });
      const listed = await commandOf(world).status();
      assert.deepEqual(
        listed.map(({ state }) => state),
        ['idle', 'idle'],
      );
    }),
  );

  it(
    'fills a queue at a cost that grows with its size, and refuses what does not fit',
    inWorld(async (world) => {
      const { run, refused, report } = commandOf(world);
      const tab = await world.startStandIn();
      await run('session', 'pause');
      const promptOf = (index) => `${index} `.padEnd(100_000, 'x');
      const io = `/proc/${world.stored(tab.id).host.process.pid}/io`;
      const written = () => Number(/wchar: (\d+)/.exec(fs.readFileSync(io, 'utf8'))[1]);
      const add = async (from, to) => {
        for (let index = from; index < to; index++)
          assert.ok(
            (await tab.client.command({ type: 'enqueue', prompts: [{ id: `${index}`, text: promptOf(index) }] })).ok,
          );
        return written();
      };
      const [start, ten, hundred] = [written(), await add(0, 10), await add(10, 100)];
      assert.ok(hundred - start < 15 * (ten - start), `${ten - start} bytes for 10, ${hundred - start} for 100`);
      assert.match(await refused('session', 'queue', 'one more'), /holds at most 100 prompts/);

      await tab.client.command({ type: 'clearQueue' });
      const prompts = Array.from({ length: 100 }, (_, index) => promptOf(index));
      fs.writeFileSync(`${world.project}/all.md`, prompts.join('\n\n'));
      assert.match((await run('session', 'queue', '--file', 'all.md')).stdout, /Queued 100 prompts/);
      assert.ok((await report()).tasks.every((task, index) => task.text === prompts[index]));
    }),
  );

  it(
    'asks on a terminal before it queues a file, and what a lone word means',
    inWorld(async (world) => {
      fs.writeFileSync(`${world.project}/tasks.md`, 'Never push.\n\n- one\n- two\n');
      const answering = async (args, question, keys) => {
        const shell = world.cliInTerminal(args);
        await shell.sees(question);
        shell.type(keys);
        return Object.assign(shell, await shell.exited);
      };
      const queue = ['session', 'queue', '--file', 'tasks.md'];
      assert.equal((await answering(queue, /goes with each[^]*Never push[^]*Queue 2 tasks\?/, 'n\r')).exitCode, 1);
      assert.equal((await answering(['cancel'], /Did you mean/, '\x03')).exitCode, 130);
      assert.deepEqual(world.records(), []);
      assert.equal((await answering([...queue, '--no-context'], /Queue 2 tasks\?/, 'Y\r')).exitCode, 0);
      const { tasks } = await commandOf(world).report();
      assert.deepEqual(
        tasks.map((task) => task.text),
        ['one', 'two'],
      );
      await (await answering(['pause'], /session pause"\?/, 'y\r')).sees(/Paused project/);

      world.script('console.log(`prompt: ${process.argv.slice(2)}`); process.stdin.resume()', 'claude');
      const [silent, guarded] = [['report'], ['--', 'resume']].map((args) => world.cliInTerminal(args));
      await guarded.sees(/prompt: .*resume/);
      await silent.sees(/prompt: .*report/);
    }),
  );

  it(
    'installs the plugin, and queues to an outside session only when that is named',
    inWorld(async (world) => {
      const { run, refused, status, report } = commandOf(world);
      assert.match((await run('--install-plugin')).stdout, /skills\/claude-auto[^]*window closes[^]*\/reload-plugins/);
      await openTerminal(world);
      const { id, mode, linked } = await until(async () => (await status())[0]);
      assert.deepEqual([mode, linked], ['outside', true]);
      assert.match(await refused('session', 'queue'), /no session of ours in this folder/);
      assert.match(await refused('session', 'end'), /only outside sessions/);
      assert.match(await refused('session', 'attach', id), /not started by Claude Auto.*another terminal/);
      assert.match(await refused('session', 'cancel'), /no resume is pending/);
      assert.deepEqual(world.records(), []);

      fs.writeFileSync(`${world.project}/notes.md`, '');
      const { stderr } = await run('session', 'queue', 'Read @notes.md', '--session', 'project (terminal)');
      assert.match(stderr, /@file mention is not expanded/);
      const task = await until(async () => (await report()).tasks.find((each) => each.answer && each.endedAt));
      assert.deepEqual([task.answer, task.conversationId], ['Finished.', world.api.prompts[0].conversation]);
      assert.deepEqual(world.api.texts, ['Read @notes.md']);
      await run('session', 'queue', 'later', '--at', '1h', '--session', id);
      assert.match((await run('--uninstall-plugin')).stdout, /Nothing more is sent to project \(terminal\)/);
      assert.match((await run('status')).stdout, /named "project \(terminal\)"/);
      assert.match((await run('session', 'end', id)).stdout, /Its Claude is left running/);
      assert.match(await refused('--uninstall-plugin'), /not installed/);
    }),
  );

  it(
    'lets an attached terminal go when the conversation is handed back',
    inWorld(async (world) => {
      const { panel, resetAt } = await limitedPanel(world);
      const { id, conversation } = await waitingRecord(world);
      await panel.close();
      await toldOf(world, 'takeover');
      world.jumpTo(resetAt);
      await until(() => world.api.texts.length === 2);
      const shell = world.cliInTerminal(['session', 'attach', id]);
      await shell.sees(/Finished/);
      await openPanel(world, { resume: conversation.id });
      assert.equal((await shell.exited).exitCode, 0);
      await shell.sees(/goes on in the Claude in which you have opened/);
    }),
  );

  it(
    "sets up the login item, and refuses another user's state folder",
    inWorld(async (world) => {
      const { run, refused } = commandOf(world);
      await run('--install-login-item');
      await run('--uninstall-login-item');
      assert.match(await refused('--uninstall-login-item'), /no login item/);
      assert.equal((await world.cli(['--install-plugin', 'now']).done).code, 2);
      // Only root can give a folder away, and for anyone else the root folder is another user's.
      const foreign = process.getuid() === 0 ? world.state() : '/';
      if (process.getuid() === 0) fs.chownSync(foreign, 12345, 12345);
      for (const args of [['status'], ['session', 'queue', 'one']]) {
        const problem = await commandOf(world, { CLAUDE_AUTO_HOME: foreign }).refused(...args);
        assert.ok(problem.includes(`${foreign} belongs to another user`), problem);
      }
    }),
  );
});
