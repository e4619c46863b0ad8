import assert from 'node:assert/strict';
import fs from 'node:fs';
import { mock } from 'node:test';
import { findClaude, installFolders } from '../../../src/claude/findClaude';
import { homeOf, macNameIn } from '../../../src/platform/environment';
import { lostAccessTo, nativePath, pastReaders } from '../../../src/platform/files';
import { mostTriesAfter } from '../../../src/platform/locks';
import { commandLine, readShim } from '../../../src/platform/processes/commandLine';
import { hasDrainingBattery, KeepAwake, keepAwakeCommand } from '../../../src/platform/processes/keepAwake';
import { askSystem } from '../../../src/platform/processes/programs';
import { socketAddress, stateHome } from '../../../src/platform/stateFolder';
import { onLinux, onPosix } from '../../support/platforms';
import { writeScript } from '../../support/profile';
import { useStateFolder } from '../../support/stateFolder';
import { until } from '../../support/wait';

describe('platforms', () => {
  const scratch = useStateFolder();

  it('each have their state folder', () => {
    assert.equal(stateHome({}, 'linux', '/home/a'), '/home/a/.local/state/claude-auto');
    assert.equal(stateHome({ XDG_STATE_HOME: '/s' }, 'linux', '/home/a'), '/s/claude-auto');
    assert.equal(stateHome({}, 'darwin', '/Users/a'), '/Users/a/Library/Application Support/claude-auto');
    assert.equal(stateHome({ LOCALAPPDATA: 'D:\\L' }, 'win32', 'C:\\Users\\a'), 'D:\\L\\claude-auto');
    assert.equal(stateHome({ CLAUDE_AUTO_HOME: '/mine' }, 'darwin', '/Users/a'), '/mine');
  });

  it('try a refused lock again only on Windows, and not for long', () => {
    const tries = (code) => ['linux', 'win32'].map((platform) => mostTriesAfter({ code }, platform));
    assert.deepEqual(['ELOCKED', 'EPERM', 'ENOSPC'].map(tries), [
      [900, 900],
      [1, 10],
      [1, 1],
    ]);
  });

  it("may answer at the length of a Mac's list of processes", async () => {
    assert.equal((await askSystem([process.execPath, ['-e', `process.stdout.write('x'.repeat(3e6))`]]))?.length, 3e6);
  });

  it('get a socket address that fits', () => {
    assert.equal(socketAddress('id', 'darwin', '/short', 501), '/short/sockets/id.sock');
    assert.equal(socketAddress('id', 'darwin', `/${'ü'.repeat(45)}`, 501), '/tmp/claude-auto-501/id.sock');
    assert.equal(socketAddress('id', 'win32', 'C:\\s', 0), '\\\\.\\pipe\\claude-auto-id');
  });

  it('run a .cmd shim through cmd.exe, with its arguments kept as text', () => {
    const { args, verbatim } = commandLine('C:\\my tools\\claude.CMD', ['a & b', '%PATH%'], 'win32');
    assert.deepEqual([args.at(-1), verbatim], ['""C:\\my tools\\claude.CMD" "a & b" "%%cd:~,%PATH%%cd:~,%""', true]);
    assert.throws(() => commandLine('claude.cmd', ['a\nb'], 'win32'), /line break/);
    assert.deepEqual(commandLine('claude.exe', ['a & b'], 'win32'), {
      file: 'claude.exe',
      args: ['a & b'],
      verbatim: false,
    });
  });

  it("look in npm's folder on Windows", () => {
    assert.ok(installFolders('win32', 'C:\\Users\\a', {}).includes('C:\\Users\\a\\AppData\\Roaming\\npm'));
  });

  it('each hold off sleep with a program that ends with its input', () => {
    assert.deepEqual(
      ['linux', 'darwin'].map((platform) => keepAwakeCommand(platform)[1].at(-1)),
      ['cat', 'cat'],
    );
    assert.match(
      Buffer.from(keepAwakeCommand('win32')[1].at(-1), 'base64').toString('utf16le'),
      /SetThreadExecutionState\(2147483649\); \[Console\]::In\.ReadToEnd/,
    );
  });

  onPosix("find claude in an installer's folder, or by a path as people write it", () => {
    const env = { HOME: scratch(), PATH: '.' };
    const program = writeScript(scratch('.claude/local/my-claude'), '');
    for (const name of ['my-claude', '~/.claude/local/my-claude', `"${program}"`])
      assert.equal(findClaude(name, env).value, program);
    fs.chmodSync(program, 0o644);
    assert.match(findClaude(program, env).problem, /is not a program/);
    assert.match(findClaude('my-claude', env).problem, /no "my-claude" on the PATH/);
  });

  it('take the home folder and the drive letter as claude does', () => {
    const env = { HOME: '/c/elsewhere', UserProfile: 'C:\\Users\\a' };
    assert.deepEqual([homeOf(env, 'win32'), homeOf(env, 'darwin')], ['C:\\Users\\a', '/c/elsewhere']);
    assert.deepEqual([nativePath('c:\\app', 'win32'), nativePath('c:app', 'linux')], ['C:\\app', 'c:app']);
  });

  const npmShim = (call) =>
    `@ECHO off\r\nGOTO start\r\n:find_dp0\r\nSET dp0=%~dp0\r\nEXIT /b\r\n:start\r\nSETLOCAL\r\nCALL :find_dp0\r\n${call}\r\n`;
  const findNode =
    'IF EXIST "%dp0%\\node.exe" (\r\n  SET "_prog=%dp0%\\node.exe"\r\n) ELSE (\r\n  SET "_prog=node"\r\n  SET PATHEXT=%PATHEXT:;.JS;=;%\r\n)\r\n\r\n';
  const shims = [
    ["npm's for a program", npmShim('"%dp0%\\lib\\claude.exe"   %*'), ['C:\\n pm\\lib\\claude.exe']],
    [
      "npm's for a script",
      npmShim(`${findNode}endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\\cli.js" %*`),
      ['node', 'C:\\n pm\\cli.js'],
    ],
    ['one of a single line', '@"%~dp0\\..\\claude.exe" %*', ['C:\\claude.exe']],
    ['not one that sets an account', 'set ANTHROPIC_BASE_URL=x\r\n"C:\\claude.exe" %*', undefined],
    ['not one that adds a flag', '"C:\\claude.exe" --model opus %*', undefined],
    ['not one that uses a variable', '"%MINE%\\claude.exe" %*', undefined],
  ];
  for (const [name, text, expected] of shims)
    it(`see through a shim: ${name}`, () => assert.deepEqual(readShim(text, 'C:\\n pm'), expected));

  it('outwait a reader on Windows, but not for ever', () => {
    const held = (times) => () => {
      if (times-- > 0) throw Object.assign(new Error('held'), { code: 'EPERM' });
    };
    pastReaders(held(2), 'win32');
    assert.throws(() => pastReaders(held(Infinity), 'win32'), /held/);
    assert.throws(() => pastReaders(held(1), 'linux'), /held/);
  });

  it('name a Mac after its hardware', () => {
    assert.equal(macNameIn('  "IOPlatformUUID" = "0A1B2C3D-0000-1111-2222-333344445555"\n'), 'Mac-0A1B2C3D');
    assert.equal(macNameIn(''), undefined);
  });

  it('say when macOS has taken a folder away', () => {
    assert.equal(lostAccessTo(scratch(), 'darwin'), undefined);
    assert.equal(lostAccessTo(scratch('gone'), 'darwin'), undefined);
    const refusing = mock.method(fs, 'opendirSync', () => {
      throw Object.assign(new Error('refused'), { code: 'EPERM' });
    });
    const problem = lostAccessTo('/Users/a/Documents', 'darwin');
    refusing.mock.restore();
    assert.match(problem, /does not let this session read \/Users\/a\/Documents/);
  });

  it("tell a laptop's battery from a mouse's", () => {
    const supply = (name, facts) =>
      Object.entries(facts).forEach(([fact, value]) => writeScript(scratch('power', name, fact), `${value}\n`));
    supply('mouse', { type: 'Battery', scope: 'Device', status: 'Discharging' });
    supply('BAT0', { type: 'Battery', status: 'Full' });
    assert.equal(hasDrainingBattery(scratch('power')), false);
    supply('BAT0', { status: 'Discharging' });
    assert.equal(hasDrainingBattery(scratch('power')), true);
  });

  onLinux('say once that sleep may come: in WSL, and on battery', async () => {
    writeScript(scratch('bin/systemd-inhibit'), '#!/bin/sh\nexec /bin/cat\n');
    for (const { env, warning } of [
      { env: { WSL_DISTRO_NAME: 'Ubuntu' }, warning: /inside WSL/ },
      { env: {}, warning: /on battery/ },
    ]) {
      const said = [];
      const keepAwake = new KeepAwake(
        { PATH: scratch('bin'), ...env },
        (problem) => said.push(problem),
        async () => true,
      );
      for (const wanted of [true, false, true, false]) keepAwake.set(wanted);
      await until(() => said.length > 0);
      assert.equal(said.length, 1);
      assert.match(said[0], warning);
    }
  });
});
