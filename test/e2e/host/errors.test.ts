import { nameOfCli } from '../../support/drivers';
import assert from 'node:assert/strict';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, apiError, cutStream, flagged, inOrder, overloaded } from '../../support/mockApi';
import { until } from '../../support/wait';

describe('other stops', () => {
  for (const cli of ['current', 'old']) {
    it(
      `an overload is retried until it passes, on ${nameOfCli(cli)}`,
      inWorld(async (world) => {
        const tab = await world.start({ cli });
        world.api.reply = (call) => (world.api.prompts.length < 3 ? overloaded() : answer())(call);
        await tab.submit(TASK);
        await tab.told('resumed');
        assert.deepEqual(world.api.texts, [TASK, 'continue', 'continue']);
        assert.deepEqual(
          tab.notices('error').map(({ level }) => level),
          ['info', 'quiet'],
        );
      }),
    );

    it(
      `an answer that reads like an error is no stop, on ${nameOfCli(cli)}`,
      inWorld(async (world) => {
        const tab = await world.start({ cli });
        world.api.reply = inOrder(
          answer('API Error: 529 Overloaded.'),
          answer("You've hit your session limit · resets 3pm (UTC)"),
          answer(),
        );
        tab.queue('one', 'two', 'three');
        await tab.told('queue-finished');
        assert.deepEqual(world.api.texts, ['one', 'two', 'three']);
        assert.deepEqual([...tab.notices('error'), ...tab.notices('limit')], []);
      }),
    );
  }

  it(
    "nothing is sent while the CLI's own retries last",
    inWorld({ env: { CLAUDE_CODE_MAX_RETRIES: '10' } }, async (world) => {
      const tab = await world.start();
      world.api.reply = inOrder(
        ...Array.from({ length: 4 }, () => apiError(500, 'api_error', 'Internal server error')),
        answer(),
      );
      await tab.submit(TASK);
      await tab.sees(/Finished/);
      await tab.reaches('idle');
      assert.deepEqual(world.api.texts, [TASK]);
      assert.deepEqual(tab.view.timeline, []);
    }),
  );

  it(
    'a cut stream is continued interrupted.retries times',
    inWorld(async (world) => {
      const tab = await world.start({ settings: { 'interrupted.retries': 1 } });
      world.api.reply = cutStream();
      await tab.submit(TASK);
      assert.match((await tab.told('gave-up')).text, /interrupted\.retries/);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'a safeguard flag is reported, continued once, and pauses the queue',
    inWorld(async (world) => {
      const tab = await world.start();
      world.api.reply = flagged();
      tab.queue('the flagged one', 'the next one');
      const report = await tab.told('error');
      world.api.reply = answer();
      assert.match(report.text, /safeguards.*dropped that prompt.*queue is paused/);
      assert.equal(report.level, 'problem');
      await tab.told('resumed');
      assert.equal((await tab.reaches('needs-user')).reason, 'the queue is paused');
      assert.equal(world.api.texts.at(-1), 'continue');
      tab.command('resumeNow');
      await tab.told('queue-finished');
      assert.equal(world.api.texts.filter((text) => text === 'the flagged one').length, 1);
      assert.deepEqual(world.api.texts.slice(-2), ['continue', 'the next one']);
    }),
  );

  const incurable = [
    ['a rejected login', apiError(401, 'authentication_error', 'Invalid authentication credentials'), /log in/, /401/],
    [
      'an error in unknown words',
      apiError(418, 'teapot_error', 'The pot is short and stout'),
      /needs you/,
      /short and stout/,
    ],
  ];
  for (const [name, reply, cause, words] of incurable) {
    it(
      `${name} is reported, and holds the queue`,
      inWorld(async (world) => {
        const tab = await world.start();
        world.api.reply = reply;
        tab.queue('first', 'second');
        assert.match((await tab.told('needs-user')).text, cause);
        assert.match(tab.view.message, words);
        assert.deepEqual([tab.view.state, tab.view.resumeAt, tab.view.queueHeld], ['needs-user', null, true]);
        world.api.reply = answer();
        await tab.submit('fixed it');
        await tab.told('queue-finished');
        assert.deepEqual(world.api.texts, ['first', 'fixed it', 'second']);
      }),
    );
  }

  it(
    'a custom pattern gives an unknown error its kind, and a slow one is named and skipped',
    inWorld(async (world) => {
      const customPatterns = [
        { pattern: '^(\\w+\\s?)*$', kind: 'needs-user' },
        { pattern: 'SHORT and stout', kind: 'transient' },
      ];
      const tab = await world.start({ settings: { customPatterns } });
      world.api.reply = inOrder(apiError(418, 'teapot_error', 'The pot is short and stout'), answer());
      await tab.submit(TASK);
      await tab.told('resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
      assert.match(tab.notices('problem')[0].text, /\(\\\\w\+.*too slow/);
    }),
  );

  it(
    'a webhook hears of it with no window, and one that hangs delays nothing',
    inWorld(async (world) => {
      const posts = [];
      const hasResumed = () => world.api.texts.length === 2;
      // No post is answered until the resume has gone out.
      const server = http.createServer(async (request, response) => {
        posts.push(await json(request));
        await until(hasResumed);
        response.end();
      });
      server.listen(0, '127.0.0.1');
      await until(() => server.listening);
      const { tab, resetAt } = await world.startLimited({
        settings: { webhookUrl: `http://127.0.0.1:${server.address().port}/hook` },
      });
      tab.client.close();
      world.jumpTo(resetAt);
      await until(() => posts.at(-1).event === 'resumed');
      server.closeAllConnections();
      server.close();
      assert.deepEqual([...new Set(posts.map(({ event }) => event))], ['limit', 'resumed']);
      assert.doesNotMatch(world.logs(), /webhook failed[^]*sending a prompt/);
      assert.match(posts.at(-1).text, /^project: .*has resumed/);
      assert.doesNotMatch(JSON.stringify(posts) + world.logs(), /Refactor|Finished|\/hook/);
    }),
  );
});
