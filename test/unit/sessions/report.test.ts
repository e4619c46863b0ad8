import assert from 'node:assert/strict';
import fs from 'node:fs';
import { Readable } from 'node:stream';
import { reportAsText } from '../../../src/core/tasks/report';
import { newTask } from '../../../src/core/tasks/task';
import { readTaskFile } from '../../../src/sessions/readTaskFile';
import { reportOf } from '../../../src/sessions/report';
import * as turn from '../../support/entries';
import { someRecord, useStateFolder } from '../../support/stateFolder';

const T = Date.parse('2027-01-10T01:00:00Z');
const said = (at, text, more) => ({
  type: 'assistant',
  timestamp: new Date(T + at).toISOString(),
  message: { content: [typeof text === 'string' ? { type: 'text', text } : text] },
  ...more,
});
const queued = (id) => newTask({ id, text: `Do ${id}` }, 1);
const task = (id, outcome, from, to, more) => ({
  ...queued(id),
  outcome,
  startedAt: T + from,
  endedAt: T + to,
  ...more,
});

describe('the report', () => {
  const state = useStateFolder();
  const HOSTILE = 'Done \x1b]52;c;eA==\x07\x9b2J\rfake\nsecond line';

  function closedNight() {
    const entries = [
      said(-1, 'An earlier answer'),
      said(1, 'Let me look.'),
      { type: 'user', toolUseResult: `"assistant"${'x'.repeat(9_000_000)}` },
      said(2, HOSTILE),
      said(3, 'A subagent', { isSidechain: true }),
      said(15, 'The answer to a question between two tasks'),
      said(21, 'Half way.'),
      said(22, { type: 'tool_use', name: 'Bash' }),
      said(23, 'Credit balance is too low', { isApiErrorMessage: true }),
    ];
    fs.mkdirSync(state('projects', '-nowhere-app'), { recursive: true });
    fs.writeFileSync(
      state('projects', '-nowhere-app', 'c1.jsonl'),
      `${entries.map((each) => JSON.stringify(each)).join('\n')}\n{"ty`,
    );
    const record = someRecord({ life: 'closed', configDir: state() });
    const note = (id, changes = null) => ({ conversation: { id, cwd: '/nowhere/app' }, changes });
    const changes = { commits: 2, files: 3, subjects: ['abc1234 Fix it'], paths: ['a.ts', 'b.ts'] };
    const problems = [{ type: 'error', detail: 'Claude has no credit.' }];
    Object.assign(record.recovery, {
      tasks: [
        task('gone', 'finished', -20, -10, note('c0')),
        task('a', 'finished', 0, 10, note('c1', changes)),
        task('b', 'stopped', 20, 30, { ...note('c1'), problems }),
        queued('c'),
      ],
      phase: { name: 'needs-user', reason: 'the balance is empty', stop: { kind: 'needs-user', resetAt: null } },
      spent: { waitedMs: 7_200_000, blockedMs: 1000, current: { on: 'blockedMs', since: Date.now() - 60_000 } },
    });
    return record;
  }

  it('gives each task its own last words, with no host and in a shared conversation', async () => {
    const { tasks, waitedMs, blockedMs } = await reportOf({ record: closedNight() });
    assert.deepEqual(
      tasks.map(({ outcome, answer }) => [outcome, answer]),
      [
        ['finished', null],
        ['finished', HOSTILE],
        ['stopped', 'Half way.'],
        ['queued', null],
      ],
    );
    assert.equal(waitedMs, 7_200_000);
    assert.ok(blockedMs >= 61_000);
  });

  it('finds last words by the ids of the prompts, whatever the clock said', async () => {
    const record = closedNight();
    const prompt = (at, promptId) => said(at, '', { type: 'user', promptId, message: { content: 'Do it' } });
    const HOUR = 3_600_000;
    const entries = [
      ...[prompt(0, 'p1'), said(5, 'First')],
      ...[prompt(-HOUR, 'theirs'), said(5 - HOUR, 'To the user')],
      // Written out of order.
      ...[said(20 - HOUR, 'Second'), prompt(10 - HOUR, 'p2')],
    ];
    fs.writeFileSync(
      state('projects', '-nowhere-app', 'c1.jsonl'),
      entries.map((each) => `${JSON.stringify(each)}\n`).join(''),
    );
    const [, first, second] = record.recovery.tasks;
    [first.promptIds, second.promptIds] = [['p1'], ['p2']];
    assert.deepEqual(
      (await reportOf({ record })).tasks.map(({ answer }) => answer),
      [null, 'First', 'Second', null],
    );
  });

  it('says that a session was closed with work left', async () => {
    const record = closedNight();
    record.recovery.phase = { name: 'watching' };
    assert.match((await reportOf({ record })).needs[0], /closed with work left/);
  });

  it('says in whole sentences that the user has left Claude', async () => {
    const record = closedNight();
    Object.assign(record.recovery, { phase: { name: 'watching' }, hold: 'left' });
    assert.deepEqual((await reportOf({ record })).needs, [
      'Nothing is sent, since you left Claude while work was pending. Resume it to go on.',
    ]);
  });

  it("puts what needs the user first, and keeps Claude's words text", async () => {
    const page = reportAsText(await reportOf({ record: closedNight() }), { now: T, locale: 'en-GB' });
    assert.deepEqual(page.split('\n').slice(0, 6), [
      '4 tasks: 2 finished, 1 needs you, 1 queued',
      'Needs you: Claude has stopped: the balance is empty.',
      '3  stopped   Do b     Claude has no credit.',
      '1  finished  Do gone  not checked',
      '2  finished  Do a     not checked; 2 commits, 3 changed files',
      '4  queued    Do c',
    ]);
    assert.match(page, /limits: 2h 00m\n/);
    assert.match(page, /3 changed files\n {2}\| Done ␛.*\n {2}\| fake\n {2}\| second line\n/);
    assert.match(page, /abc1234 Fix it\n.*1 more commit\n.*a\.ts, b\.ts and 1 more\n.*claude --resume c1\n/);
    assert.doesNotMatch(page, /[^\P{Cc}\n]/u);
  });

  it('shows the last prompt of a session with no queue, with its stops and problems', async () => {
    const typed = (at, content, more) => said(at, '', { type: 'user', message: { content }, ...more });
    const entries = [
      typed(0, 'An earlier prompt'),
      typed(1, 'Port the parser\n\nAll of it.'),
      said(2, { type: 'tool_use', id: 't', name: 'Bash', input: { command: 'make' } }),
      typed(3, [{ type: 'tool_result', tool_use_id: 't' }], { toolDenialKind: 'permission-rule' }),
      said(4, "You've hit your limit", { isApiErrorMessage: true }),
      typed(5, 'continue'),
      said(6, '', { message: { content: 'Done.\n\nShall I drop the old one?', stop_reason: 'end_turn' } }),
      typed(7, '<command-name>/exit</command-name>'),
    ];
    fs.mkdirSync(state('projects', '-nowhere-app'), { recursive: true });
    fs.writeFileSync(
      state('projects', '-nowhere-app', 'c2.jsonl'),
      entries.map((each) => `${JSON.stringify(each)}\n`).join(''),
    );
    const record = closedNight();
    record.conversation = { id: 'c2', cwd: '/nowhere/app' };
    record.timeline = [{ type: 'limit', level: 'info', text: 'Claude hit a limit.', at: T + 4, seq: 1 }];
    Object.assign(record.recovery, { tasks: [], phase: { name: 'watching' } });
    const report = await reportOf({ record });
    assert.deepEqual(report.lastPrompt.problems, [
      { type: 'refused', detail: 'Bash: make' },
      { type: 'asked', detail: 'Shall I drop the old one?' },
    ]);
    const page = reportAsText(report, { now: T });
    assert.match(page, /^The last prompt: refused\n1  refused  Port the parser [^]*Claude hit a limit\.[^]*\| Done\./);
    assert.doesNotMatch(page, /Nothing needs you/);
  });

  const unanswered = turn.called('Bash', { command: 'make' }, 'Error', { toolDenialUnanswered: 'closed' });
  const ownContinue = { ...turn.prompt('Your usage limit has reset. Go on.'), origin: { kind: 'auto-continuation' } };
  const lastPrompts = [
    ['an answer', [turn.said()], 'finished'],
    ['a wrap-up at the limit', [turn.wrapUp, turn.said()], 'stopped error'],
    ['a wrap-up that we continued', [turn.wrapUp, turn.said(), turn.prompt('continue'), turn.said()], 'finished'],
    ['a wrap-up that Claude Code continued', [turn.wrapUp, turn.said(), ownContinue, turn.said()], 'finished'],
    ['a permission that no one was there to give', [unanswered, turn.said()], 'stopped interrupted'],
    ['a hook that ended the turn', [turn.said(), turn.halted('No')], 'stopped halted'],
    ['a shell that still runs', [turn.shell('b'), turn.said()], 'finished left-running'],
    ['a shell that has woken Claude', [turn.shell('b'), turn.said(), turn.woken('b'), turn.said()], 'finished'],
    ['a goal that is not met', [turn.goal(false), turn.said()], 'finished left-running'],
  ];
  for (const [name, entries, expected] of lastPrompts)
    it(`judges the last prompt as a task, after ${name}`, async () => {
      const record = closedNight();
      const all = [turn.prompt('Serve it'), turn.shell('earlier'), turn.said(), turn.prompt('Port it'), entries].flat(
        2,
      );
      fs.writeFileSync(
        state('projects', '-nowhere-app', 'c1.jsonl'),
        all.map((each, at) => `${JSON.stringify({ ...each, timestamp: new Date(T + at) })}\n`).join(''),
      );
      record.conversation = { id: 'c1', cwd: '/nowhere/app' };
      Object.assign(record.recovery, { tasks: [], phase: { name: 'watching' } });
      const { text, outcome, problems } = (await reportOf({ record })).lastPrompt;
      assert.deepEqual([text, [outcome, ...problems.map(({ type }) => type)].join(' ')], ['Port it', expected]);
    });
});

describe('readTaskFile', () => {
  const state = useStateFolder();
  function* endless() {
    for (;;) yield Buffer.alloc(1 << 20, 'a');
  }
  const cases = [
    ['a missing file', () => state('none.md'), /does not exist/],
    ['a folder', () => state(), /is a folder/],
    ['UTF-16', () => Readable.from([Buffer.from('- a', 'utf16le')]), /not UTF-8/],
    ['Latin-1', () => Readable.from([Buffer.from('- é', 'latin1')]), /not UTF-8/],
    ['input with no end', () => Readable.from(endless()), /larger than 32 MB/],
  ];
  for (const [name, source, problem] of cases)
    it(`refuses ${name}`, async () => assert.match((await readTaskFile(source())).problem, problem));
});
