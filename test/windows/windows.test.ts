import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { installShellCommand } from '../../src/platform/install/shellCommand';
import { pidExists, processTree } from '../../src/platform/processes/processes';
import { markProgram } from '../../src/platform/runtime/editorCopy';
import { hostRuntime } from '../../src/platform/runtime/hostRuntime';
import { asUser, claude, TASK, WINE_TOOLS } from '../portable/user';
import { writeScript } from '../support/profile';
import { until } from '../support/wait';

/** Runs `action` with the user's variables. */
function inStateOf(user, action) {
  const own = process.env;
  process.env = user.env;
  try {
    return action();
  } finally {
    process.env = own;
  }
}

describe('on Windows', () => {
  it(
    "-p goes through a limit behind npm's shim, with two lines, and with a HOME that claude.exe does not use",
    asUser(async (user) => {
      writeScript(path.join(user.bin, 'claude.cmd'), `@ECHO off\r\n"${claude()}"   %*\r\n`);
      fs.mkdirSync((user.env.HOME = path.join(user.home, 'elsewhere')));
      user.limitFor(3);
      const { stdout, stderr } = await user.cli('-p', 'one\ntwo');
      assert.deepEqual([stdout, user.api.texts], ['Finished.', ['one\ntwo', 'continue']], stderr);
    }),
  );

  it(
    "a user's own claude.cmd is run as it is, and a line break for it is refused in words",
    asUser(async (user) => {
      writeScript(path.join(user.bin, 'claude.cmd'), `@set MINE=1\r\n@"${claude()}" %*\r\n`);
      assert.equal((await user.cli('-p', 'a & b')).stdout, 'Finished.');
      assert.match((await user.cli('-p', 'one\ntwo')).stderr, /is a batch file, which cannot take a line break/);
      assert.deepEqual(user.api.texts, ['a & b']);
    }),
  );

  it(
    'the shell command runs for a user whose name is not ASCII',
    asUser(async (user) => {
      assert.ok(inStateOf(user, () => installShellCommand(user.dist, user.env)).ok);
      const command = path.join(user.home, '.local/bin/claude-auto.cmd');
      assert.deepEqual(await user.run(command, ['status', '--json']), { code: 0, stdout: '[]', stderr: '' });
      assert.notEqual((await user.run(command, ['session', 'end'])).code, 0);
    }),
  );

  it(
    "the copy of an editor's windowed program has a console, and outlasts the editor",
    asUser(async (user) => {
      const program = path.join(user.bin, 'Code.exe');
      fs.copyFileSync(process.execPath, program);
      markProgram(program, 'windowed');
      const copy = inStateOf(user, () => hostRuntime({ program, electron: '37', folders: () => [] }));
      fs.rmSync(program);
      const script = writeScript(path.join(user.bin, 'tty.js'), `console.log('tty', process.stdin.isTTY)`);
      user.inTerminal(copy.program, [script]);
      await user.screen.sees(/tty\s+true/);
    }),
  );

  it(
    "a pty starts and carries a program's output",
    asUser(async (user) => {
      const { code, stdout } = await user.run(process.execPath, [path.join(user.dist, 'host.js'), '--check-pty']);
      assert.equal(code, 0);
      // Wine cannot run the ConPTY that we ship.
      if (!WINE_TOOLS) assert.equal(stdout, '');
    }),
  );

  it(
    'a session resumes while its record is being read, with no alarm',
    asUser(async (user) => {
      await user.meetLimit(8);
      const reader = fs.openSync(user.state('sessions', `${user.records()[0].id}.json`));
      await until(() => user.api.texts.length > 1);
      fs.closeSync(reader);
      assert.deepEqual(user.api.texts, [TASK, 'continue']);
      assert.doesNotMatch(user.describe(), /cannot be saved/);
    }),
  );

  it(
    'with PowerShell blocked, a session outlives its terminal, is not started twice, and can be ended',
    asUser(async (user) => {
      // On Windows itself, any program that fails will do.
      if (WINE_TOOLS) user.env.POWERSHELL_BLOCKED = '1';
      else fs.copyFileSync(`${user.env.SystemRoot}\\System32\\where.exe`, path.join(user.bin, 'powershell.exe'));
      const terminal = await user.meetLimit(600);
      const [{ host, claude: first }] = user.records();
      assert.equal(first.started, '');
      // Wine's server crashes if the program that holds a console is killed, so the command below it is.
      const tree = await processTree(terminal.pid);
      process.kill(tree.find(({ parent }) => WINE_TOOLS && parent === terminal.pid)?.pid ?? terminal.pid);
      await until(async () => (await user.status())[0].attached === false);
      user.inTerminal(process.execPath, [path.join(user.dist, 'cli.js'), 'session', 'attach']);
      await until(async () => (await user.status())[0].attached);
      assert.deepEqual([(await user.status())[0].state, user.records()[0].claude.pid], ['waiting', first.pid]);
      assert.equal((await user.cli('session', 'end')).code, 0);
      await until(() => !pidExists(first.pid) && !pidExists(host.process.pid));
    }),
  );
});
