import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { mock } from 'node:test';
import { LinkDriver } from '../../../src/drivers/link/linkDriver';
import { offerHandover, readOrders } from '../../../src/sessions/link/files';
import { writeJson } from '../../support/profile';
import { useStateFolder } from '../../support/stateFolder';
import { until } from '../../support/wait';

const LINK = 'abcd1234';

describe('the link driver', () => {
  // Ahead of the hook that removes the state folder.
  afterEach(() => {
    driver.release();
    mock.restoreAll();
  });
  const inState = useStateFolder();
  const fileOf = (kind) => inState('links', [LINK, kind, 'json'].filter(Boolean).join('.'));
  let state, driver, skipped;

  // The plugin's part is played by these two.
  const report = (changes) => writeJson(fileOf(), (state = { ...state, ...changes }));
  async function take() {
    await until(() => fs.existsSync(fileOf('handover')));
    fs.renameSync(fileOf('handover'), fileOf('taken'));
    return JSON.parse(fs.readFileSync(fileOf('taken'), 'utf8'));
  }
  const receipt = (id, result, detail = '') => ({ receipt: { id, takenAt: Date.now(), result, detail } });
  const submit = (text, isWanted = () => true) => driver.submit({ text, isWanted });

  beforeEach(() => {
    const now = performance.now.bind(performance);
    skipped = 0;
    mock.method(performance, 'now', () => now() + skipped);
    const at = Date.now();
    // As a plugin of 0.2.0 writes it, with none of the later fields.
    state = {};
    report({
      link: LINK,
      session: null,
      place: 'terminal',
      configDir: null,
      transcriptPath: inState('config/projects/p/c.jsonl'),
      conversation: { id: '00000000-0000-4000-8000-000000000001', cwd: '/p' },
      startedAt: at,
      status: 'idle',
      statusAt: at,
      turn: {
        number: 0,
        startedBy: 'claude',
        startedAt: at,
        conversationId: '',
        asked: false,
        end: { reason: 'none', at },
      },
      interrupted: false,
      permissionMode: 'default',
      rateLimits: [],
      rateLimitsAt: at,
      draft: null,
      heard: 0,
      question: null,
      receipt: null,
      ended: null,
    });
    driver = new LinkDriver(state, { reading: { zone: 'UTC', custom: () => undefined }, onChange: () => {} });
  });

  const receipts = [
    ['accepted', '', 'accepted'],
    ['not-idle', '', 'not-sent'],
    ['dropped', 'a hook says no', 'refused'],
    ['dropped', 'nobody has sent input since', 'not-sent'],
    ['failed', 'no command named x', 'refused'],
  ];
  for (const [result, detail, type] of receipts) {
    it(`takes the receipt "${result} ${detail}" as ${type}`, async () => {
      const delivery = submit('continue');
      report(receipt((await take()).id, result, detail));
      assert.equal((await delivery).type, type);
    });
  }

  for (const [text, kind, handed] of [
    ['fix it', 'prompt', 'fix it'],
    ['/review the parser', 'command', 'review the parser'],
    ['/etc/hosts is wrong', 'prompt', '\u200b/etc/hosts is wrong'],
  ]) {
    it(`hands over "${text}" as a ${kind}`, async () => {
      const delivery = submit(text);
      const handover = await take();
      report({ ...receipt(handover.id, 'accepted'), turn: { ...state.turn, number: 1, end: null } });
      assert.deepEqual([handover.kind, handover.text, (await delivery).type], [kind, handed, 'accepted']);
    });
  }

  it('withdraws a prompt that is no longer wanted', async () => {
    let isWanted = true;
    const delivery = submit('continue', () => isWanted);
    await until(() => fs.existsSync(fileOf('handover')));
    isWanted = false;
    assert.deepEqual([(await delivery).type, fs.existsSync(fileOf('handover'))], ['not-sent', false]);
  });

  it('withdraws a prompt that is not taken, and counts the link as broken until the plugin speaks', async () => {
    const delivery = submit('continue');
    await until(() => fs.existsSync(fileOf('handover')));
    skipped += 7000;
    assert.deepEqual([(await delivery).type, driver.look().linked], ['not-sent', false]);
    report({ heard: readOrders(LINK).serial });
    assert.equal(driver.look().linked, true);
  });

  it('does not know what became of a prompt that was taken with no receipt', async () => {
    const delivery = submit('continue');
    await take();
    skipped += 13_000;
    assert.equal((await delivery).type, 'unknown');
  });

  const leftovers = [
    ['never offered', () => {}, 'not-sent'],
    ['offered', () => offerHandover(LINK, { id: 'h' }), 'not-sent'],
    ['being taken', () => (offerHandover(LINK, { id: 'h' }), take()), 'unknown'],
    ['taken', () => report(receipt('h', null)), 'unknown'],
    ['submitted', () => report(receipt('h', 'accepted')), 'accepted'],
  ];
  for (const [name, leave, type] of leftovers) {
    it(`finds an earlier host's prompt that was ${name} to be ${type}`, async () => {
      const since = Date.now();
      await leave();
      assert.deepEqual([driver.earlierDelivery(since).type, fs.existsSync(fileOf('handover'))], [type, false]);
    });
  }

  it('keeps the last report while the file is half written', () => {
    report({ turn: { ...state.turn, number: 3, end: null } });
    assert.equal(driver.look().turn, 3);
    fs.writeFileSync(fileOf(), '{"link":');
    assert.equal(driver.look().turn, 3);
  });

  (process.platform === 'win32' ? it.skip : it)(
    'rings as the plugin comes to its bell, and for a handover',
    async () => {
      const [response] = await once(http.get({ socketPath: readOrders(LINK).bell, agent: false }), 'response');
      await once(
        response.on('error', () => {}),
        'data',
      );
      const rung = once(response, 'data').then(take);
      const delivery = submit('continue');
      report(receipt((await rung).id, 'accepted'));
      assert.equal((await delivery).type, 'accepted');
    },
  );

  it('tells the plugin that the host has left', () => {
    driver.look();
    assert.equal(readOrders(LINK).host, 'present');
    driver.release();
    assert.equal(readOrders(LINK).host, 'left');
  });
});
