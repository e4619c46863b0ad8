import { prompt, said, wrapUp } from '../../support/entries';
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { PrintDriver } from '../../../src/drivers/print/printDriver';
import { Settings } from '../../../src/engine/settings';
import { onPosix } from '../../support/platforms';
import { writeJson, writeScript } from '../../support/profile';
import { useStateFolder } from '../../support/stateFolder';
import { until } from '../../support/wait';

/** Plays the next step of plan.json, and notes how it was called. `saves` names the conversations that it writes to. */
const FAKE = `#!${process.execPath}
const fs = require('node:fs');
const args = process.argv.slice(2);
const calls = JSON.parse(fs.readFileSync('calls.json', 'utf8'));
const { out = '', err = '', code = 0, signal, saves, entries = [{ type: 'user' }] } = JSON.parse(fs.readFileSync('plan.json', 'utf8'))[calls.length];
fs.writeFileSync('calls.json', JSON.stringify([...calls, [args.join(' '), fs.readFileSync(0, 'utf8')]]));
const folder = process.env.CLAUDE_CONFIG_DIR + '/projects/' + process.cwd().replace(/[^a-zA-Z0-9]/g, '-');
fs.mkdirSync(folder, { recursive: true });
for (const id of saves ?? args.filter((arg) => /^[0-9a-f-]{36}$/.test(arg)))
  fs.appendFileSync(folder + '/' + id + '.jsonl', entries.map((entry) => JSON.stringify({ ...entry, timestamp: new Date() }) + '\\n').join(''));
fs.writeSync(1, out);
fs.writeSync(2, err);
if (signal) process.kill(process.pid, signal);
else process.exit(code);
`;

const LIMIT = "You've hit your 5-hour limit · resets 3pm (UTC)";
const limited = { out: `${LIMIT}\n`, code: 1 };
const answered = { out: 'Done.\n' };
const [ONE, OTHER] = [randomUUID(), randomUUID()];
const lines = (...events) => events.map((event) => `${JSON.stringify(event)}\n`).join('');
const INIT = { type: 'system', subtype: 'init' };
const RESULT = { type: 'result', result: 'Done.' };

// The driver is given "continue" until the plan is used up. In `calls`, NEW stands for the id that the driver has made up.
const cases = {
  'gives an answer as it was printed': {
    args: '-p task',
    plan: [answered],
    expected: { calls: [['--session-id NEW -p task', '']], stops: [undefined], result: 'Done.\n', exitCode: 0 },
  },
  'takes a banner in an answer for an answer': {
    args: '-p task',
    plan: [{ out: `${LIMIT}\n` }],
    expected: { stops: [undefined], exitCode: 0 },
  },
  'continues its own conversation after a limit, with the same flags': {
    args: '-p --model sonnet',
    input: 'task',
    plan: [limited, answered],
    expected: {
      calls: [
        ['--session-id NEW -p --model sonnet', 'task'],
        ['-p --model sonnet --resume NEW', 'continue'],
      ],
      stops: ['usage-limit', undefined],
      result: 'Done.\n',
      warnings: 0,
    },
  },
  'continues an answer that was wrapped up at the limit': {
    args: '-p task',
    plan: [
      { out: 'Wrapping up.\n', entries: [prompt('task'), wrapUp, said()] },
      { ...answered, entries: [prompt('continue'), said()] },
    ],
    expected: { stops: ['usage-limit', undefined], result: 'Done.\n' },
  },
  'starts over where nothing was saved, and says so once': {
    args: '-p',
    input: 'task',
    plan: [{ ...limited, saves: [] }, { ...limited, saves: [] }, answered],
    expected: { calls: Array.from({ length: 3 }, () => ['--session-id NEW -p', 'task']), warnings: 1 },
  },
  'finds the conversation that -c chose': {
    args: '-c -p',
    input: 'task',
    plan: [{ ...limited, saves: [ONE] }, answered],
    expected: {
      calls: [
        ['-c -p', 'task'],
        [`-p --resume ${ONE}`, 'continue'],
      ],
      mayRetry: true,
    },
  },
  'may not retry where -c could mean either of two': {
    args: '-c -p task',
    plan: [{ ...limited, saves: [ONE, OTHER] }],
    expected: { mayRetry: false },
  },
  'runs a command again that met a limit and exited with 0': {
    args: `-p /compact --resume ${ONE}`,
    plan: [{ out: `Error during compaction: ${LIMIT}\n` }, answered],
    expected: { stops: ['usage-limit', undefined], exitCode: 0 },
  },
  'fails where the last try of a command has': {
    args: `-p /compact --resume ${ONE}`,
    plan: [{ out: `Error during compaction: ${LIMIT}\n` }],
    expected: { stops: ['usage-limit'], exitCode: 1 },
  },
  'gives the result of each prompt, and nothing of a failure between them': {
    args: '-p',
    input: 'task',
    plan: [{ out: 'First.\n' }, limited, { out: 'Second.\n' }],
    expected: { result: 'First.\n\n---\n\nSecond.\n', kept: ['First.\n\n---\n\n'] },
  },
  'reads an error on standard error': {
    args: '-p task',
    plan: [{ err: 'API Error: 529 Overloaded\n', code: 1 }],
    expected: { stops: ['transient'], result: 'API Error: 529 Overloaded\n', exitCode: 1 },
  },
  'leaves an unknown failure to the user, with its exit code': {
    args: '-p task',
    plan: [{ err: "error: unknown option '--x'\n", code: 3 }],
    expected: { stops: ['needs-user'], exitCode: 3, warnings: 0 },
  },
  'reports a kill, and takes it for no stop': {
    args: '-p task',
    plan: [{ signal: 'SIGKILL' }],
    expected: { stops: [undefined], exitCode: 137 },
  },
  'streams one opening, and nothing of a failure that a retry makes good': {
    args: '-p task --output-format stream-json',
    plan: [
      { out: lines(INIT, { type: 'result', is_error: true, result: LIMIT }), code: 1 },
      { out: lines(INIT, RESULT) },
    ],
    expected: { stops: ['usage-limit', undefined], streamed: lines(INIT, RESULT) },
  },
};

describe('the print driver', () => {
  const folder = useStateFolder();

  async function play({ args, input = '', plan }) {
    writeJson(folder('plan.json'), plan);
    writeJson(folder('calls.json'), []);
    const seen = { stops: [], streamed: '', warnings: 0, mayRetry: true, kept: [] };
    const driver = new PrintDriver({
      program: writeScript(folder('claude'), FAKE),
      args: args.split(' '),
      cwd: folder(),
      env: { CLAUDE_CONFIG_DIR: folder('config') },
      reading: new Settings(() => {}).reading,
      conversation: null,
      onStream: (line) => (seen.streamed += line),
      earlier: { text: '', keep: (text) => seen.kept.push(text) },
      warn: () => seen.warnings++,
      onChange() {},
      onExit({ code }) {
        const { stop } = driver.look();
        seen.stops.push(stop?.kind);
        seen.exitCode = code;
        if (stop && driver.retryRules.barOnRetry(stop)) seen.mayRetry = false;
        if (seen.stops.length < plan.length) void driver.submit({ text: 'continue', isWanted: () => true });
      },
    });
    driver.start(() => input);
    await until(() => seen.stops.length === plan.length);
    const calls = fs
      .readFileSync(folder('calls.json'), 'utf8')
      .replace(/[\da-f-]{36}/g, (id) => (id === ONE ? id : 'NEW'));
    return { ...seen, calls: JSON.parse(calls), result: driver.result() };
  }

  for (const [name, { expected, ...run }] of Object.entries(cases)) {
    onPosix(name, async () => {
      const seen = await play(run);
      assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, seen[key]])), expected);
    });
  }
});
