import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { checkCommandLine, endCheck, endOfOutput, orphansOf, runCheck } from '../../../src/platform/processes/check';
import { identify, livenessOf } from '../../../src/platform/processes/processes';
import { isWindows } from '../../support/platforms';
import { until } from '../../support/wait';

describe('the check', () => {
  let cwd;
  beforeEach(() => (cwd = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'check-')))));
  afterEach(() => fs.rmSync(cwd, { recursive: true, force: true }));

  const run = (script, options = {}) => {
    fs.writeFileSync(path.join(cwd, 'check.js'), script);
    const env = { ...process.env, GIVEN: 'given' };
    return runCheck({
      command: `"${process.execPath}" check.js && echo done`,
      cwd,
      env,
      timeoutMs: 50_000,
      ...options,
    });
  };
  const withChild = (options, then = '') => `
    const child = require('child_process').spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], ${options});
    child.unref();
    require('fs').writeFileSync('pid', String(child.pid));
    ${then}`;
  const FOREVER = 'setInterval(() => {}, 1000)';
  const childPid = () => until(() => Number(fs.readFileSync(path.join(cwd, 'pid'), 'utf8')));
  const childHasEnded = async () => {
    const child = await identify(await childPid());
    await until(async () => (await livenessOf(child)) === 'dead', 5000);
  };

  it('runs through a shell, in the folder and environment given, with no input', async () => {
    const result = await run(`console.log(process.cwd(), process.env.GIVEN, require('fs').readFileSync(0).length)`);
    assert.deepEqual(result, { ending: 'passed', exitCode: 0, output: `${cwd} given 0\ndone` });
  });

  it('fails by its exit code, and keeps the end of a flood', async () => {
    const result = await run(
      `console.error(Array.from({ length: 200000 }, (_, i) => 'line ' + i).join('\\n')); process.exitCode = 3`,
    );
    assert.deepEqual([result.ending, result.exitCode], ['failed', 3]);
    assert.match(result.output, /^line \d+\n[^]*line 199999$/);
    assert.ok(result.output.length <= 4000);
  });

  it('has failed where it cannot start', async () => {
    assert.match((await run('', { cwd: path.join(cwd, 'gone') })).output, /gone does not exist/);
    const shell = path.join(cwd, 'nosh');
    const result = await run('', { env: { SHELL: shell } });
    assert.deepEqual([result.ending, result.output.includes(shell)], ['failed', true]);
  });

  it('is ended at its time limit', async () => {
    assert.equal((await run(FOREVER, { timeoutMs: 200 })).ending, 'timed-out');
  });

  it('is ended on request, with its children', async () => {
    const stop = new AbortController();
    const running = run(withChild('{ detached: true }', FOREVER), { signal: stop.signal });
    await childPid();
    stop.abort();
    assert.equal((await running).ending, 'aborted');
    await childHasEnded();
  });

  for (const [name, options] of [
    ['holds its output open', `{ stdio: 'inherit' }`],
    ['has left its process group', `{ detached: true, stdio: 'ignore' }`],
    ['has another environment', `{ env: {}, stdio: 'ignore' }`],
  ]) {
    it(`ends a child that it leaves behind, which ${name}`, async function () {
      if (process.platform === 'win32') this.skip();
      assert.equal((await run(withChild(options))).ending, 'passed');
      await childHasEnded();
    });
  }

  (isWindows ? it : it.skip)('ends what cmd.exe has started and left', async () => {
    fs.writeFileSync(path.join(cwd, 'left.js'), `require('fs').writeFileSync('pid', String(process.pid)); ${FOREVER}`);
    const command = `start /b "" "${process.execPath}" left.js\n"${process.execPath}" check.js`;
    const result = await run(
      `setInterval(() => require('fs').statSync('pid', { throwIfNoEntry: false })?.size && process.exit(), 20)`,
      { command },
    );
    assert.equal(result.ending, 'passed', result.output);
    await childHasEnded();
  });

  it('takes for its orphans on Windows only those that began while the pid was its own', () => {
    const row = (pid, parent, at) => ({
      pid,
      parent,
      started: String(116_444_736_000_000_000n + BigInt(at) * 10_000n),
    });
    const rows = [row(11, 8, 999), row(12, 8, 1000), row(13, 9, 1500), row(14, 8, 2000), row(15, 8, 2001)];
    assert.deepEqual(orphansOf(8, { from: 1000, until: 2000 }, rows), [rows[1], rows[3]]);
  });

  it('runs every line of a command', async () => {
    const { ending, output } = await run('process.exit(3)', {
      command: `echo first\n"${process.execPath}" check.js\n`,
    });
    assert.deepEqual([ending, output], ['failed', 'first']);
    const { args } = checkCommandLine('a\r\n\r\nb &&\n  c |\nd\n', { ComSpec: 'C:\\cmd.exe' }, 'win32');
    assert.equal(args.at(-1), '"a && b && c | d"');
  });

  it('can be ended from what it reported, but not by its pid alone', async () => {
    let started;
    const running = run(withChild('{ detached: true }', FOREVER), { onStart: (process) => (started = process) });
    await childPid();
    await until(() => started);
    await endCheck({ ...started, started: '1', mark: 'another' });
    assert.equal(await livenessOf(started), 'alive');
    await endCheck(JSON.parse(JSON.stringify(started)));
    assert.equal((await running).ending, 'failed');
    await childHasEnded();
  });

  it('gives its output as a terminal would leave it', () => {
    assert.equal(endOfOutput('\n\x1b[31m1 failing\x1b[0m\r\n10%\r100%\r\nbell\x07\n\n'), '1 failing\n100%\nbell␇');
  });

  for (const [platform, env, expected] of [
    ['darwin', { SHELL: '/bin/zsh' }, ['/bin/zsh', '-c', 'a "b"']],
    ['win32', { ComSpec: 'C:\\cmd.exe', SHELL: '/usr/bin/bash' }, ['C:\\cmd.exe', '/d', '/s', '/c', '"a "b""']],
    ['win32', { SHELL: 'C:\\Git\\bin\\bash.exe' }, ['C:\\Git\\bin\\bash.exe', '-c', 'a "b"']],
  ]) {
    it(`uses ${expected[0]} on ${platform}`, () => {
      const { file, args } = checkCommandLine('a "b"', env, platform);
      assert.deepEqual([file, ...args], expected);
    });
  }
});
