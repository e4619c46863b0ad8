import assert from 'node:assert/strict';
import { setImmediate as settled } from 'node:timers/promises';
import { Outbox } from '../../../src/engine/notify/outbox';

const DOWN = { reason: 'down', isFinal: false };

/** An outbox on a clock of its own. `tries` holds the name and the second of each try. */
function bench() {
  let now = 0;
  const timers = new Set();
  const outbox = new Outbox({
    now: () => now,
    after(ms, fire) {
      const timer = { at: now + ms, fire };
      timers.add(timer);
      return () => timers.delete(timer);
    },
  });
  const tries = [];
  return {
    tries,
    leave: () => outbox.leave(),
    /** Each try gets the next answer, and the last repeats. */
    send: (name, ...answers) =>
      outbox.send(async (timeout) => {
        tries.push(`${name}@${now / 1000}`);
        const answer = answers.length > 1 ? answers.shift() : answers[0];
        if (answer === 'silence') now += timeout;
        return answer === 'silence' ? DOWN : answer;
      }),
    runTo: async (seconds) => {
      for (;;) {
        await settled();
        const [next] = [...timers].filter(({ at }) => at <= seconds * 1000);
        now = Math.max(now, next?.at ?? seconds * 1000);
        if (!timers.delete(next)) return;
        next.fire();
      }
    },
  };
}

describe('Outbox', () => {
  it('tries again within seconds, backs off, and gives the reason after some 45 minutes', async () => {
    const { send, runTo, tries } = bench();
    const sent = send('a', DOWN);
    await runTo(7200);
    assert.deepEqual(
      [...tries.slice(0, 5), tries.at(-1), await sent],
      ['a@0', 'a@2', 'a@7', 'a@22', 'a@52', 'a@2632', 'down'],
    );
  });

  it('keeps the order, and lets news cut a pause short', async () => {
    const { send, runTo, tries } = bench();
    const first = send('a', DOWN, DOWN, DOWN, undefined);
    await runTo(10);
    const second = send('b', undefined);
    await runTo(100);
    assert.deepEqual([tries, await first, await second], [['a@0', 'a@2', 'a@7', 'a@10', 'b@10'], undefined, undefined]);
  });

  it('goes on to the next after a refusal', async () => {
    const { send, runTo, tries } = bench();
    const sent = [send('a', { reason: 'gone', isFinal: true }), send('b', undefined)];
    await runTo(100);
    assert.deepEqual(
      [tries, await Promise.all(sent)],
      [
        ['a@0', 'b@0'],
        ['gone', undefined],
      ],
    );
  });

  it('honours Retry-After, whatever comes meanwhile', async () => {
    const { send, runTo, tries } = bench();
    void send('a', { ...DOWN, retryAfter: 90_000 }, undefined);
    await runTo(10);
    void send('b', undefined);
    await runTo(100);
    assert.deepEqual(tries, ['a@0', 'a@90', 'b@90']);
  });

  it('gives up a post on a Retry-After of days, but not the later ones', async () => {
    const { send, runTo, tries } = bench();
    assert.equal(await send('a', { ...DOWN, retryAfter: Infinity }), 'down');
    await runTo(3000);
    await send('b', undefined);
    assert.deepEqual(tries, ['a@0', 'b@3000']);
  });

  const endings = [
    ['a few quick tries', DOWN, ['a@100', 'a@101', 'a@103', 'a@106', 'b@106']],
    ['ten seconds for a server that never answers', 'silence', ['a@100']],
    ['no try that the server has forbidden', { ...DOWN, retryAfter: 60_000 }, ['a@100']],
  ];
  for (const [name, answer, expected] of endings) {
    it(`has ${name} when the process wants to end`, async () => {
      const { send, runTo, tries, leave } = bench();
      const sent = [send('a', DOWN, DOWN, DOWN, DOWN, DOWN, answer), send('b', answer)];
      await runTo(100);
      tries.length = 0;
      leave();
      await runTo(110);
      assert.ok((await Promise.all(sent)).every(Boolean));
      assert.deepEqual(tries, expected);
    });
  }
});
