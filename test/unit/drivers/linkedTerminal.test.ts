import assert from 'node:assert/strict';
import fs from 'node:fs';
import { NOTHING_SEEN, READY } from '../../../src/core/observation';
import { LinkedTerminal } from '../../../src/drivers/link/linkedTerminal';
import { readingIn } from '../../support/fixtures';
import { useStateFolder } from '../../support/stateFolder';
import { until } from '../../support/wait';

describe('a plugin that begins to answer while a prompt is typed', () => {
  const state = useStateFolder();

  function report(number, end) {
    const now = Date.now();
    const turn = { number, startedBy: 'user', startedAt: now, conversationId: 'a', asked: false, end };
    const link = {
      link: '0000000a',
      session: '0000000b',
      place: 'terminal',
      configDir: state('claude'),
      transcriptPath: state('claude', 'projects', '-app', 'a.jsonl'),
      conversation: { id: 'a', cwd: '/app' },
      startedAt: now,
      status: end ? 'idle' : 'busy',
      statusAt: now,
      turn,
      interrupted: false,
      permissionMode: null,
      rateLimits: [],
      rateLimitsAt: now,
      draft: null,
      heard: 1000,
      question: null,
      receipt: null,
      ended: null,
    };
    fs.mkdirSync(state('links'), { recursive: true });
    fs.writeFileSync(state('links', '0000000a.json'), JSON.stringify(link));
  }

  it('is written to after a step, and never by a look', () => {
    const terminal = { conversationId: 'a', look: () => NOTHING_SEEN, afterStep() {} };
    const driver = new LinkedTerminal(terminal, { session: '0000000b', reading: readingIn('UTC'), onChange() {} });
    report(0, { reason: 'none', at: Date.now() });
    const hasOrders = () => fs.existsSync(state('links', '0000000a.orders.json'));
    driver.look();
    const afterLook = hasOrders();
    driver.afterStep(false);
    const afterStep = hasOrders();
    driver.release();
    assert.deepEqual([afterLook, afterStep], [false, true]);
  });

  it('gives a stop from before it the seconds that the transcript gets later', () => {
    const resetAt = Math.ceil(Date.now() / 60_000) * 60_000 + 3_600_000;
    const stop = { id: 's', kind: 'usage-limit', cause: 'a limit', seenAt: Date.now(), resetAt, exact: false };
    const screen = { ...NOTHING_SEEN, outcome: 'stopped', stop };
    const terminal = { conversationId: 'a', look: () => screen, afterStep() {} };
    const driver = new LinkedTerminal(terminal, { session: '0000000b', reading: readingIn('UTC'), onChange() {} });
    driver.look();
    report(0, { reason: 'none', at: Date.now() });
    driver.afterStep(false);
    driver.look();
    const entry = {
      type: 'assistant',
      timestamp: new Date().toISOString(),
      isApiErrorMessage: true,
      quotaLimits: { resetsAt: resetAt / 1000 + 7 },
    };
    fs.mkdirSync(state('claude', 'projects', '-app'), { recursive: true });
    fs.writeFileSync(state('claude', 'projects', '-app', 'a.jsonl'), `${JSON.stringify(entry)}\n`);
    const seen = driver.look();
    driver.release();
    assert.deepEqual([seen.linked, seen.stop], [true, { ...stop, resetAt: resetAt + 7000, exact: true }]);
  });

  it('leaves a turn under way to the screen until it has heard of it', () => {
    const terminal = { conversationId: 'a', look: () => ({ ...NOTHING_SEEN, turn: 1, busy: true }), afterStep() {} };
    const driver = new LinkedTerminal(terminal, { session: '0000000b', reading: readingIn('UTC'), onChange() {} });
    const after = (...told) => {
      driver.look();
      report(...told);
      driver.afterStep(false);
      const { linked, turn, busy } = driver.look();
      return [linked, turn, busy];
    };
    const seen = [after(0, { reason: 'none', at: Date.now() }), after(1, null)];
    driver.release();
    assert.deepEqual(seen, [
      [false, 1, true],
      [true, 1, true],
    ]);
  });

  it('leaves a stop to the screen until it has told of that turn, so that it is one stop', () => {
    const stop = { id: 's', kind: 'transient', cause: 'an error', seenAt: Date.now(), resetAt: null, exact: false };
    const screen = { ...NOTHING_SEEN, turn: 1, outcome: 'stopped', stop };
    const terminal = { conversationId: 'a', look: () => screen, afterStep() {} };
    const driver = new LinkedTerminal(terminal, { session: '0000000b', reading: readingIn('UTC'), onChange() {} });
    const look = () => {
      driver.look();
      driver.afterStep(false);
      const seen = driver.look();
      return [seen.linked, seen.turn, seen.stop?.id];
    };
    const after = (...told) => (report(...told), look());
    const seen = [
      after(0, { reason: 'none', at: Date.now() }),
      after(1, null),
      after(1, { reason: 'error', at: Date.now() + 100 }),
    ];
    const entry = { type: 'assistant', timestamp: new Date().toISOString(), isApiErrorMessage: true };
    fs.mkdirSync(state('claude', 'projects', '-app'), { recursive: true });
    fs.writeFileSync(state('claude', 'projects', '-app', 'a.jsonl'), `${JSON.stringify(entry)}\n`);
    seen.push(look());
    driver.release();
    assert.deepEqual(seen, [
      [false, 1, 's'],
      [false, 1, 's'],
      [false, 1, 's'],
      [true, 1, 's'],
    ]);
  });

  it('is not believed until it has caught up, so that the turn is counted once', async () => {
    let screen = { ...NOTHING_SEEN, turn: 1, outcome: 'finished', input: READY };
    let accept;
    const terminal = {
      conversationId: 'a',
      look: () => screen,
      afterStep() {},
      submit: () => new Promise((done) => (accept = done)),
    };
    const driver = new LinkedTerminal(terminal, { session: '0000000b', reading: readingIn('UTC'), onChange() {} });
    try {
      driver.look();
      const delivery = driver.submit({ text: 'next', isWanted: () => true });
      screen = { ...screen, turn: 2, busy: true, outcome: null };
      driver.look();
      report(1, { reason: 'answer', at: Date.now() });
      driver.afterStep(true);
      const early = driver.look();
      accept({ type: 'accepted' });
      await delivery;
      report(2, null);
      driver.afterStep(true);
      const late = await until(() => [driver.look()].find(({ linked }) => linked));
      assert.deepEqual([early.turn, early.busy, late.turn, late.busy], [2, true, 2, true]);
    } finally {
      driver.release();
    }
  });
});
