import assert from 'node:assert/strict';
import fs from 'node:fs';
import { newTask } from '../../../src/core/tasks/task';
import { checkedProject } from '../../support/checkedNight';
import { commandOf } from '../../support/command';
import { promptHolds, underBothDrivers } from '../../support/drivers';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, inOrder, limit, limitUntil, overloaded, slowAnswer } from '../../support/mockApi';
import { until } from '../../support/wait';

describe('the queue', () => {
  underBothDrivers('keeps a command running until its dialog is closed', {}, async (world, { start }) => {
    const tab = await start();
    const outcomes = () => tab.view.tasks.map(({ outcome }) => outcome);
    tab.queue('/permissions', 'next');
    await until(() => tab.view.why === 'dialog' && outcomes()[0] !== 'queued');
    world.jumpTo(world.in(60));
    await until(() => world.stored(tab.id).recovery.told.includes('lasting-dialog'));
    assert.deepEqual(outcomes(), ['running', 'queued']);
    tab.type('\x1b');
    await tab.told('queue-finished');
    assert.deepEqual([outcomes(), world.api.texts], [['finished', 'finished'], ['next']]);
  });

  it(
    'loses one task of a night to a command that opens a dialog',
    inWorld(async (world) => {
      const { run, report } = commandOf(world);
      checkedProject(world).write('TODO.md', '- [ ] /permissions\n- [ ] next\n');
      world.env.CLAUDE_AUTO_STALL_AFTER = '6s';
      await run('session', 'queue', '--file', 'TODO.md', '--night');
      await until(() => world.records()[0].timeline.some(({ type }) => type === 'queue-finished'));
      assert.deepEqual(
        (await report()).tasks.map(({ outcome, problems }) => [outcome, ...problems.map(({ type }) => type)]),
        [['stopped', 'stalled'], ['finished']],
      );
      assert.deepEqual(world.api.texts, ['next']);
      assert.deepEqual(
        world.records()[0].timeline.flatMap(({ code, text }) => (code === 'restart' ? text : [])),
        ['Claude was restarted. That was the only safe way to stop what it was doing.'],
      );
    }),
  );

  it(
    'takes three prompts across two limits and an overload, in order and once each',
    inWorld(async (world) => {
      const tab = await world.start();
      const limited = (call) => limit(world.in(2))(call);
      const script = [limited, answer(), overloaded(), answer(), limited, answer()];
      world.api.reply = (call) => script[world.api.prompts.length - 1](call);
      tab.queue('one', 'two', 'three');
      await tab.told('queue-finished');
      assert.deepEqual(world.api.texts, ['one', 'continue', 'two', 'continue', 'three', 'continue']);
      assert.equal(tab.notices('queue-finished').length, 1);
    }),
  );

  underBothDrivers('sends any text as text', { alsoOld: true }, async (world, { start }) => {
    const tab = await start();
    fs.writeFileSync(`${world.project}/readme.md`, '');
    const lines = 'Steps:\n\n1. read\n   indented\n2. write\n3. test\n4. 日本語 🎉';
    const long = Array.from({ length: 1500 }, (_, n) => `line ${n} of a selection`).join('\n');
    tab.queue(
      lines.replaceAll('\n', '\r\n'),
      '!touch shell-ran',
      'a\x1b[201~\x03\x15b',
      'look at @read',
      'word '.repeat(600),
      long,
    );
    await tab.told('queue-finished');
    assert.deepEqual(world.api.texts.slice(0, 5), [
      lines,
      '!touch shell-ran',
      'a␛[201~␃␕b',
      'look at @read',
      'word '.repeat(600).trim(),
    ]);
    assert.ok(world.api.texts[5].includes(long));
    assert.equal(fs.existsSync(`${world.project}/shell-ran`), false);
  });

  underBothDrivers(
    'begins a fresh conversation where asked, past a draft',
    { alsoOld: true },
    async (world, { start }) => {
      const tab = await start();
      await tab.paste('my draft');
      const prompts = ['one', 'two', 'three'].map((text) => ({ id: text, text, fresh: text !== 'three' }));
      tab.command('enqueue', { prompts });
      await tab.told('queue-finished');
      const [one, two, three] = world.api.prompts.map(({ conversation }) => conversation);
      assert.deepEqual([world.api.texts, one === two, two === three], [['one', 'two', 'three'], false, true]);
      await promptHolds(tab, 'my draft');
      assert.deepEqual(tab.notices('problem'), []);
    },
  );

  it(
    'can be edited and reordered while Claude works, and runs a slash command',
    inWorld(async (world) => {
      const tab = await world.start();
      let finish;
      world.api.reply = inOrder(slowAnswer(new Promise((resolve) => (finish = resolve))), answer());
      await tab.submit(TASK);
      await tab.sees(/Working on it/);
      tab.queue('a', 'b', 'c', '/clear');
      const [a, b, c, clear] = await until(() => tab.queued.length === 4 && tab.queued);
      tab.command('editQueue', {
        seen: [a.id, b.id, c.id],
        prompts: [{ id: a.id, text: 'a, edited' }, { id: clear.id }, { id: c.id }],
      });
      await until(() => tab.queued[2].text === 'c');
      assert.deepEqual(world.api.texts, [TASK]);
      finish();
      await tab.told('queue-finished');
      assert.deepEqual(world.api.texts, [TASK, 'a, edited', 'c']);
      assert.deepEqual(
        world.api.prompts[2].history.filter((text) => text.includes(TASK)),
        [],
      );
    }),
  );

  for (const fresh of [false, true]) {
    underBothDrivers(
      `waits when the user interrupts a turn, and then goes on${fresh ? ' in a new conversation' : ''}`,
      {},
      async (world, { start }) => {
        const tab = await start();
        world.api.reply = inOrder(slowAnswer(new Promise(() => {})), answer());
        tab.command('enqueue', { prompts: ['one', 'two', 'three'].map((text) => ({ id: text, text, fresh })) });
        await tab.sees(/Working on it/);
        tab.type('\x1b');
        assert.equal((await tab.reaches('needs-user')).reason, 'the queue is paused');
        assert.deepEqual(world.api.texts, ['one']);
        tab.command('resumeNow');
        await tab.told('queue-finished');
        assert.deepEqual(world.api.texts, ['one', 'two', 'three']);
        assert.equal(new Set(world.api.prompts.map(({ conversation }) => conversation)).size, fresh ? 3 : 1);
        assert.deepEqual([...tab.notices('needs-user'), ...tab.notices('error')], []);
      },
    );
  }

  underBothDrivers(
    'waits, and says so, when the user leaves a stopped conversation',
    {},
    async (world, { startLimited }) => {
      const { tab, due } = await startLimited();
      tab.queue('one');
      await tab.submit('/clear');
      assert.match((await tab.told('cancelled')).text, /left the conversation.*queue waits/);
      world.jumpTo(due);
      await tab.submit('by hand');
      await tab.told('queue-finished');
      assert.deepEqual(world.api.texts, [TASK, 'by hand', 'one']);
    },
  );

  underBothDrivers(
    'does not undo a cancel when the user leaves the conversation and comes back',
    {},
    async (world, { startLimited }) => {
      const { tab, due } = await startLimited();
      const { id } = world.stored(tab.id).conversation;
      tab.command('cancel');
      await tab.reaches('held');
      await tab.submit('/clear');
      await tab.reaches('idle');
      await tab.submit(`/resume ${id}`);
      await until(() => /hit your/.test(tab.text()) && world.stored(tab.id).conversation?.id === id);
      world.jumpTo(due);
      tab.queue('one');
      await tab.told('queue-finished');
      assert.deepEqual([world.api.texts, tab.notices('limit').length], [[TASK, 'one'], 1]);
    },
  );

  underBothDrivers('keeps its start time when the user interrupts a turn before it', {}, async (world, { start }) => {
    const tab = await start();
    const at = world.in(3600);
    world.api.reply = inOrder(slowAnswer(new Promise(() => {})), answer());
    tab.command('enqueue', { prompts: [{ id: '1', text: 'one' }], at });
    await tab.submit(TASK);
    await tab.sees(/Working on it/);
    tab.type('\x1b');
    await tab.sees(/Interrupted/);
    await tab.reaches('waiting');
    world.jumpTo(at);
    await tab.told('queue-finished');
    assert.deepEqual(world.api.texts, [TASK, 'one']);
  });

  underBothDrivers('outlasts the left arrow, and a relaunch of Claude Code', {}, async (world, { startLimited }) => {
    const { tab, due } = await startLimited();
    tab.queue('one');
    tab.type('\x1b[D');
    await tab.submit('/tui default');
    await tab.sees(/relaunched during the wait/);
    await tab.ready();
    world.jumpTo(due);
    await tab.told('queue-finished');
    assert.deepEqual(world.api.texts, [TASK, 'continue', 'one']);
  });

  underBothDrivers('waits when the user interrupts /compact', {}, async (world, { start, linked }) => {
    const tab = await start();
    world.api.reply = inOrder(answer(), slowAnswer(new Promise(() => {})), answer());
    tab.queue('one', '/compact', 'two');
    await until(() => world.api.texts.length === 2);
    await tab.sees(/Compacting/);
    tab.type('\x1b');
    // A plugin does not hear that its /compact was interrupted, and finds out when its next prompt is turned down.
    assert.equal((await tab.reaches('needs-user')).why, linked ? 'not-taken' : 'queue-paused');
    assert.equal(world.api.texts.length, 2);
  });

  it(
    'runs a prompt in the background across a limit, with no client, and keeps the result',
    inWorld(async (world) => {
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt, answer('The answer.'));
      const record = world.record({ mode: 'print', args: ['-p'] });
      record.recovery.tasks = [newTask({ id: '1', text: '--not a flag\nsecond line' }, 1)];
      const client = await world.launch(record, { firstArgs: ['-p'], awaitTerminal: false });
      await until(() => client.view.resumeAt === resetAt);
      client.close();
      world.jumpTo(resetAt);
      await until(() => world.stored(record.id).life === 'finished' && world.processes().length === 0);
      assert.equal(fs.readFileSync(world.state('results', `${record.id}.md`), 'utf8'), 'The answer.\n');
      assert.deepEqual(world.api.texts, ['--not a flag\nsecond line', 'continue']);
      assert.equal(world.api.prompts[0].conversation, world.api.prompts[1].conversation);
    }),
  );
});
