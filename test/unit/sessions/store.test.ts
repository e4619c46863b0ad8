import assert from 'node:assert/strict';
import fs from 'node:fs';
import { newTask } from '../../../src/core/tasks/task';
import { identify } from '../../../src/platform/processes/processes';
import { recordIds, writablePath } from '../../../src/platform/stateFolder';
import { listSessions } from '../../../src/sessions/listing';
import { readRecord, readRecords, writeRecord } from '../../../src/sessions/store';
import { sweep } from '../../../src/sessions/sweep';
import { fixture } from '../../support/fixtures';
import { onPosix } from '../../support/platforms';
import { someRecord, useStateFolder } from '../../support/stateFolder';

const DAY = 86_400_000;

describe('records', () => {
  const state = useStateFolder();

  it('writes a long prompt once, and removes it with its last mention', () => {
    const record = someRecord();
    const withQueue = (...tasks) => ({ ...record, recovery: { ...record.recovery, tasks } });
    const [a, b] = ['a', 'b'].map((id) => newTask({ id, text: id.repeat(100_000) }, 1));
    const files = () =>
      fs.readdirSync(state('prompts', record.id)).map((name) => fs.statSync(state('prompts', record.id, name)).mtimeMs);
    writeRecord(withQueue(a));
    const [first] = files();
    writeRecord(withQueue(a, b));
    assert.ok(files().includes(first) && fs.statSync(state('sessions', `${record.id}.json`)).size < 5000);
    assert.deepEqual(readRecord(record.id).value, withQueue(a, b));
    writeRecord(withQueue(b));
    assert.equal(files().length, 1);
  });

  it("stops the one task whose text's file is missing, and keeps the rest", () => {
    const record = someRecord();
    const tasks = [
      { id: 'a', text: `Long\n${'a'.repeat(3000)}` },
      { id: 'b', text: 'short' },
    ].map((each) => newTask(each, 1));
    const phase = { name: 'sending', job: { type: 'prompt', taskId: 'a', text: tasks[0].text }, since: 5 };
    writeRecord({ ...record, recovery: { ...record.recovery, tasks, phase } });
    fs.rmSync(state('prompts', record.id), { recursive: true });
    const opened = readRecord(record.id).value;
    const [lost, kept] = opened.recovery.tasks;
    assert.deepEqual(
      [lost.title, lost.outcome, kept, opened.recovery.phase],
      ['Long', 'stopped', tasks[1], { name: 'watching' }],
    );
    assert.match(lost.problems[0].detail, /text is missing/);
    writeRecord(opened);
    assert.deepEqual(
      readRecord(record.id).value.timeline.map(({ level }) => level),
      ['problem'],
    );
  });

  it('refuses a record of too many values unparsed, and counts none in a text', () => {
    const good = someRecord({ draft: '\\"[{},'.repeat(400_000) });
    writeRecord(good);
    fs.writeFileSync(state('sessions', '00000001.json'), `[${'{},'.repeat(20_000_000)}`);
    fs.writeFileSync(state('sessions', '00000002.json'), `[${'0,'.repeat(1_000_000)}`);
    const { records, problems } = readRecords();
    assert.deepEqual([records, problems.map((problem) => /too many values/.test(problem))], [[good], [true, true]]);
  });

  it('reads the rest beside a record with more faults than can be listed', () => {
    const good = someRecord();
    writeRecord(good);
    const bad = { ...good, id: '00000001', recovery: { ...good.recovery, tasks: Array(200_000).fill(0) } };
    fs.writeFileSync(state('sessions', '00000001.json'), JSON.stringify(bad));
    const { records, problems } = readRecords();
    assert.deepEqual([records, problems.length], [[good], 1]);
  });

  onPosix('refuses a state folder that belongs to another user, by name', async () => {
    const { getuid } = process;
    writeRecord(someRecord());
    process.getuid = () => getuid() + 1;
    try {
      const { sessions, problems } = await listSessions();
      assert.deepEqual([sessions, problems[0].includes(`${state()} belongs to another user`)], [[], true]);
      assert.throws(() => writeRecord(someRecord()), /another user/);
    } finally {
      process.getuid = getuid;
    }
  });

  it('reports and keeps what is damaged or newer, and still reads the rest', async () => {
    const good = someRecord();
    writeRecord(good);
    const bad = {
      '00000001': '{"version":1,"id',
      '00000002': '{"version":4}',
      '00000003': JSON.stringify({ ...good, id: '00000003', cwd: 5 }),
      '00000004': fixture('record-v1.json')
        .replace('3f9a01c2', '00000004')
        .replace(/"resetAt": \d+/, '"resetAt": 1e18'),
    };
    for (const [id, text] of Object.entries(bad)) fs.writeFileSync(state('sessions', `${id}.json`), text);
    const { records, problems } = readRecords();
    assert.deepEqual(records, [good]);
    assert.match(
      problems.join('\n'),
      /01\.json is damaged \(not JSON\).*\n.*02\.json is from a newer version.*\n.*03\.json is damaged \(bad field "cwd"\).*\n.*04\.json is damaged.*resetAt/,
    );
    await sweep(assert.fail, Date.now() + 30 * DAY);
    assert.deepEqual(recordIds(), Object.keys(bad));
  });

  it('sweeps what is stale, and keeps what is running, pending or recent', async () => {
    const conversation = { id: 'c', cwd: '/app' };
    const host = (id, process) => ({
      socket: writablePath('sockets', `${id}.sock`),
      token: 't',
      runtime: writablePath('runtime', id),
      process,
    });
    const old = Date.now() - 8 * DAY;
    const records = [
      someRecord({ id: 'aaaaaaaa', updatedAt: old, host: host('aaaaaaaa', await identify(process.pid)) }),
      someRecord({
        id: 'bbbbbbbb',
        updatedAt: old,
        working: true,
        host: host('bbbbbbbb', { pid: process.pid, started: 'another time' }),
      }),
      someRecord({ id: 'cccccccc', life: 'closed', conversation }),
      someRecord({ id: 'dddddddd', life: 'closed', conversation, updatedAt: old }),
      someRecord({ id: 'eeeeeeee' }),
    ];
    records.forEach(writeRecord);
    const files = [
      'sockets/aaaaaaaa.sock',
      'sockets/bbbbbbbb.sock',
      'sockets/ffffffff.sock',
      'logs/cccccccc.log',
      'logs/dddddddd.log',
      'runtime/aaaaaaaa',
      'runtime/bbbbbbbb',
    ];
    writablePath('logs');
    fs.writeFileSync(state('runtime/newest'), '');
    for (const file of files) {
      fs.writeFileSync(state(file), '');
      fs.utimesSync(state(file), old / 1000, old / 1000);
    }
    await sweep(assert.fail);
    assert.deepEqual(recordIds(), ['aaaaaaaa', 'bbbbbbbb', 'cccccccc']);
    assert.deepEqual(
      files.filter((file) => fs.existsSync(state(file))),
      ['sockets/aaaaaaaa.sock', 'logs/cccccccc.log', 'runtime/aaaaaaaa'],
    );
  });
});
