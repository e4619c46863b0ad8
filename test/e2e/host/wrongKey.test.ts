import assert from 'node:assert/strict';
import fs from 'node:fs';
import { BY_KEYBOARD, nameOfCli } from '../../support/drivers';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, inOrder, limitUntil, useTool } from '../../support/mockApi';
import { until } from '../../support/wait';

const NO_BUILT_IN_WAIT = { claudeSettings: { autoContinueAtUsageLimit: false } };

async function closeMenu(tab) {
  await tab.sees(/What do you want to do/);
  tab.type('\x1b');
  await tab.ready();
}

async function stash(tab, text) {
  await tab.paste(text);
  tab.type('\x13');
  await tab.sees(/stashed/);
}

describe('never a wrong key', () => {
  const drafts = [
    ['current', 'half a thought', /❯ half a thought\n─/],
    ['current', 'first line\nsecond line', /❯ first line\n {2}second line\n─/],
    ['current', 'continue', /Finished[^]*❯ continue\n─/],
    ['old', 'first line\nsecond line', /❯ first line\n {2}second line\n─/],
  ];
  for (const [cli, draft, back] of drafts) {
    it(
      `the draft ${JSON.stringify(draft)} is not sent, and comes back, on ${nameOfCli(cli)}`,
      inWorld(async (world) => {
        const { tab, due } = await world.startLimited({ ...BY_KEYBOARD, cli });
        if (cli === 'old') await closeMenu(tab);
        await tab.paste(draft);
        world.jumpTo(due);
        await tab.told('resumed');
        await tab.sees(back);
        assert.deepEqual(world.api.texts, [TASK, 'continue']);
        assert.deepEqual(tab.notices('problem'), []);
      }),
    );
  }

  it(
    'a stashed draft survives a resume',
    inWorld(async (world) => {
      const { tab, due } = await world.startLimited(BY_KEYBOARD);
      await stash(tab, 'put aside');
      world.jumpTo(due);
      await tab.told('resumed');
      await tab.sees(/❯ put aside\n─/);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'with a draft on top of a stashed one, nothing is typed until one is gone',
    inWorld(NO_BUILT_IN_WAIT, async (world) => {
      const { tab, due } = await world.startLimited(BY_KEYBOARD);
      await closeMenu(tab);
      await stash(tab, 'put aside');
      await tab.paste('in the prompt');
      world.jumpTo(due);
      assert.match((await tab.told('needs-user')).text, /limit has reset.*another is stashed/);
      assert.deepEqual(world.api.texts, [TASK]);
      tab.type('\x15');
      await tab.told('resumed');
      await tab.sees(/❯ put aside\n─/);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'a ghost suggestion is no draft',
    inWorld({ env: { CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: 'true' } }, async (world) => {
      const tab = await world.start(BY_KEYBOARD);
      world.api.suggestion = 'run the tests';
      tab.queue('one', 'two');
      await tab.sees(/❯ run the tests\n─/);
      tab.queue('three');
      await until(() => world.api.texts.length === 3);
      assert.deepEqual(world.api.texts, ['one', 'two', 'three']);
      assert.doesNotMatch(tab.raw, /stashed/);
    }),
  );

  const question = {
    question: 'Which?',
    header: 'Pick',
    multiSelect: false,
    options: ['A', 'B'].map((label) => ({ label, description: label })),
  };
  const dialogs = [
    ['a permission dialog', useTool('Bash', { command: 'touch approved' }), /Do you want to proceed/],
    ['a question', useTool('AskUserQuestion', { questions: [question] }), /Which\?/],
  ];
  for (const cli of ['current', 'old']) {
    for (const [name, reply, shown] of dialogs) {
      it(
        `${name} is left to the user, on ${nameOfCli(cli)}`,
        inWorld(async (world) => {
          const tab = await world.start({ ...BY_KEYBOARD, cli });
          world.api.reply = inOrder(reply, answer());
          tab.queue('first', 'second');
          await tab.told('dialog');
          assert.equal(tab.view.state, 'needs-user');
          assert.match(tab.text(), shown);
          assert.deepEqual(world.api.texts, ['first']);
          assert.equal(fs.existsSync(`${world.project}/approved`), false);
          tab.type('\r');
          await tab.told('queue-finished');
          assert.deepEqual(world.api.texts, ['first', 'second']);
        }),
      );
    }
  }

  const screens = [
    ['the model picker', 'current', (tab) => tab.submit('/model'), /Select model/, '\x1b'],
    ['shell mode', 'current', (tab) => tab.type('!'), /for shell mode/, '\x7f'],
    ['the transcript view', 'current', (tab) => tab.type('\x0f'), /detailed transcript/, '\x0f'],
    ['the history search, which keeps the prompt box', 'old', (tab) => tab.type('\x12'), /search prompts/, '\x1b'],
  ];
  for (const [name, cli, open, shown, close] of screens) {
    it(
      `a resume waits behind ${name}`,
      inWorld(NO_BUILT_IN_WAIT, async (world) => {
        const { tab, due } = await world.startLimited({ ...BY_KEYBOARD, cli });
        await closeMenu(tab);
        await open(tab);
        await tab.sees(shown);
        world.jumpTo(due);
        assert.match((await tab.told('needs-user')).text, /limit has reset, but Claude is waiting for you/);
        assert.match(tab.text(), shown);
        assert.deepEqual(world.api.texts, [TASK]);
        tab.type(close);
        await tab.told('resumed');
        assert.deepEqual(world.api.texts, [TASK, 'continue']);
      }),
    );
  }

  it(
    'typing holds a resume back, and reports from the terminal do not',
    inWorld(NO_BUILT_IN_WAIT, async (world) => {
      const { tab, due } = await world.startLimited(BY_KEYBOARD);
      await closeMenu(tab);
      await tab.paste('typing ');
      let activity = setInterval(() => tab.type('x'), 200);
      try {
        world.jumpTo(due + 20_000);
        assert.match((await tab.told('reset')).text, /you are typing/);
        await tab.sees(/x{25}/);
        assert.deepEqual(world.api.texts, [TASK]);
        clearInterval(activity);
        activity = setInterval(() => tab.type('\x1b[<35;10;5M\x1b[O\x1b[I\x1b[?1;2c'), 200);
        await tab.told('resumed');
      } finally {
        clearInterval(activity);
      }
      await tab.sees(/❯ typing x+\n/);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'a key that lands between our text and Enter is never sent',
    inWorld(async (world) => {
      const tab = await world.start(BY_KEYBOARD);
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      await tab.submit(TASK);
      await tab.reaches('waiting');
      await tab.paste('mine');
      tab.client.on('output', function interfere(text) {
        if (!text.includes('stashed')) return;
        tab.client.off('output', interfere);
        tab.type('!');
      });
      world.jumpTo(resetAt);
      await tab.told('resumed');
      await tab.sees(/Finished[^]*❯ mine!\n─/);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );
});
