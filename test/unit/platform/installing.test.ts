import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import {
  installLauncher,
  isNeededByLauncher,
  launcherScripts,
  refreshLauncher,
} from '../../../src/platform/install/launcher';
import {
  hasLoginItem,
  installLoginItem,
  loginItemPlace,
  loginItemText,
  uninstallLoginItem,
} from '../../../src/platform/install/loginItem';
import { noteFolders } from '../../../src/platform/install/ourFiles';
import { installShellCommand, pathAdvice, uninstallShellCommand } from '../../../src/platform/install/shellCommand';
import { envOfLoginShell } from '../../../src/platform/processes/shell';
import { installRuntime } from '../../../src/platform/runtime/runtimeFolder';
import { installPlugin, pluginFolder, refreshPlugin, runtimeOfPlugin } from '../../../src/sessions/link/install';
import { onLinux, onPosix } from '../../support/platforms';
import { DIST, scratchFolder, writeScript } from '../../support/profile';

describe('installing', () => {
  let home, env, state;
  beforeEach(() => {
    home = scratchFolder();
    state = process.env.CLAUDE_AUTO_HOME = path.join(home, "it's 100% $HOME & é");
    env = { HOME: home, USERPROFILE: home, SHELL: '/bin/bash', PATH: '/usr/bin:/bin' };
  });
  afterEach(() => fs.rmSync(home, { recursive: true }));

  /** A build whose command prints how it was run. */
  function build(id = 'first') {
    const dist = path.join(home, id, 'dist');
    writeScript(path.join(dist, 'build-id'), id);
    const facts = `['${id}', process.argv.slice(2), process.env.CLAUDE_AUTO_HOME, process.env.ACCOUNT]`;
    writeScript(path.join(dist, 'cli.js'), `console.log(JSON.stringify(${facts}))`);
    return dist;
  }
  const run = (program, args, more) => JSON.parse(execFileSync(program, args, { env: { ...env, ...more } }));

  it('brings the installed plugin up to a new build', () => {
    const [first, second] = ['first', 'second'].map((id) => {
      const dist = build(id);
      fs.cpSync(path.join(DIST, 'plugin'), path.join(dist, 'plugin'), { recursive: true });
      fs.writeFileSync(path.join(dist, 'plugin/hooks/register.js'), id);
      return dist;
    });
    assert.equal(installPlugin(first, env).problem, undefined);
    refreshPlugin(second);
    const installed = fs.readFileSync(path.join(pluginFolder(env), 'hooks/register.js'), 'utf8');
    assert.deepEqual([installed, path.basename(runtimeOfPlugin())], ['second', 'second']);
  });

  describe('the launcher', () => {
    onPosix("takes the PATH's Node when its own has gone", () => {
      const cli = path.join(build(), 'cli.js');
      const script = launcherScripts('linux', { program: '/gone/node', env: {} }, cli)['claude-auto'];
      const [, args] = run(writeScript(path.join(home, 'run'), script), ['a  b'], {
        PATH: path.dirname(process.execPath),
      });
      assert.deepEqual(args, ['a  b']);
    });

    it('follows the latest build, and keeps that from the sweep', () => {
      refreshLauncher(build());
      assert.equal(fs.existsSync(state), false);
      installLauncher(build());
      refreshLauncher(build('second'));
      assert.deepEqual(
        [build(), build('second')].map((dist) => isNeededByLauncher(installRuntime(dist))),
        [false, true],
      );
    });

    it('is a batch file in ASCII for a user whose name is not', () => {
      const batch = (program) =>
        launcherScripts('win32', { program, env: {} }, 'C:\\Users\\Zoë\\100%\\cli.js', {
          USERPROFILE: 'C:\\Users\\Zoë',
        })['claude-auto.cmd'];
      assert.match(batch('C:\\node.exe'), /^[ -~\r\n]*set "_cli=%USERPROFILE%\\100%%\\cli.js"[ -~\r\n]*$/);
      assert.match(batch('D:\\é\\node.exe'), /chcp.com" 65001.*D:\\é.*chcp.com" %_page%/s);
    });
  });

  describe('the login item', () => {
    const atLogin = () => {
      spawnSync('/bin/sh', [path.join(state, 'system/at-login.sh'), 'session', 'revive', '--all'], { env });
      return JSON.parse(fs.readFileSync(path.join(state, 'system/at-login.log'), 'utf8'));
    };

    onLinux('is a unit that systemd accepts and starts, in the folder that the user has chosen', () => {
      env.XDG_CONFIG_HOME = path.join(home, 'config');
      assert.equal(hasLoginItem(env), false);
      for (const _again of [1, 2]) assert.match(installLoginItem(build(), env).value, /when you log in/);
      const link = path.join(home, 'config/systemd/user/default.target.wants/claude-auto.service');
      assert.match(fs.readFileSync(link, 'utf8'), /^KillMode=process$/m);
      const verify = spawnSync('systemd-analyze', ['--user', 'verify', fs.realpathSync(link)], {
        env: { ...env, XDG_RUNTIME_DIR: home, SYSTEMD_LOG_LEVEL: 'info' },
        encoding: 'utf8',
      });
      assert.deepEqual([verify.status, verify.stderr.match(/.*claude-auto.*/g)], [0, null]);
      assert.match(
        fs.readFileSync(link, 'utf8'),
        /^ExecStart=\/bin\/sh ".*it's 100%% \$\$HOME & é.*" session revive --all$/m,
      );
      assert.equal(hasLoginItem(env), true);
      assert.deepEqual([uninstallLoginItem(env).value, uninstallLoginItem(env).value], [true, false]);
      assert.deepEqual(fs.readdirSync(path.dirname(link)), []);
    });

    onPosix("revives with the shell's variables, after an update has removed the build that installed it", () => {
      fs.writeFileSync(
        path.join(home, '.bash_profile'),
        'case $- in *i*) export ACCOUNT=mine;; esac; export CLAUDE_AUTO_HOME=/other',
      );
      installLoginItem(build(), env);
      refreshLauncher(build('second'));
      for (const id of ['first', 'second']) fs.rmSync(path.join(home, id), { recursive: true });
      assert.deepEqual(atLogin(), ['second', ['session', 'revive', '--all'], state, 'mine']);
    });

    onPosix('revives also where a start-up file hands a terminal to another program', () => {
      fs.writeFileSync(path.join(home, '.bash_profile'), 'export ACCOUNT=mine; case $- in *i*) exec true;; esac');
      installLoginItem(build(), env);
      assert.equal(atLogin()[3], 'mine');
    });

    it("leaves another's file of its name", () => {
      const file = writeScript(loginItemPlace(process.platform, env).file, 'theirs');
      assert.match(installLoginItem(build(), env).problem, /did not write it/);
      assert.deepEqual([uninstallLoginItem(env).value, fs.readFileSync(file, 'utf8')], [false, 'theirs']);
    });

    it('is a launchd agent whose children outlive it, with any path as text', () => {
      const plist = loginItemText('darwin', { script: '/a & <b>/run' }, {});
      assert.match(plist, /<string>\/a &#38; &#60;b&#62;\/run<\/string><string>session<\/string>/);
      assert.match(plist, /<key>AbandonProcessGroup<\/key><true\/>/);
    });
  });

  describe('the shell command', () => {
    onPosix('runs from any terminal, and says if its folder is not on the PATH', () => {
      const folder = path.join(home, '.local/bin');
      assert.match(
        installShellCommand(build(), env).value,
        /\.local\/bin\. That folder is not on your PATH\. Add this line/,
      );
      env.PATH += `:${folder}/`;
      assert.equal(installShellCommand(build(), env).value, `The claude-auto command is now in ${folder}.`);
      assert.deepEqual(run('claude-auto', ['a\nb', '']), ['first', ['a\nb', ''], state, null]);
      assert.deepEqual([uninstallShellCommand(env).value, fs.readdirSync(folder)], [true, []]);
    });

    onPosix('prefers a folder that is on the PATH, and names a program that hides it', () => {
      fs.mkdirSync(path.join(home, 'bin'));
      const other = writeScript(path.join(home, 'npm/claude-auto'), '');
      env.PATH = `${home}/npm:${home}/bin`;
      assert.ok(installShellCommand(build(), env).value.includes(`now in ${home}/bin. ${other} comes before it`));
    });

    it('neither overwrites nor removes another program', () => {
      const other = writeScript(path.join(home, '.local/bin/claude-auto'), 'theirs');
      assert.match(installShellCommand(build(), env).problem, /is another program/);
      assert.deepEqual([uninstallShellCommand(env).value, fs.readFileSync(other, 'utf8')], [false, 'theirs']);
    });

    it("gives advice in the shell's own words", () => {
      assert.equal(pathAdvice('darwin', '/bin/zsh', '/a b'), `Add this line to ~/.zshrc: export PATH='/a b':"$PATH"`);
      assert.equal(pathAdvice('linux', '/usr/bin/fish', '/a'), 'Run: fish_add_path /a');
    });
  });

  it("is undone by the uninstall script, which runs without the user's variables", () => {
    const dist = build();
    const users = { ...env, CLAUDE_AUTO_HOME: state, XDG_CONFIG_HOME: path.join(home, 'config') };
    assert.ok(installLoginItem(dist, users).ok && installShellCommand(dist, users).ok);
    const account = { CLAUDE_CONFIG_DIR: path.join(home, 'account') };
    fs.cpSync(path.join(DIST, 'plugin'), path.join(dist, 'plugin'), { recursive: true });
    assert.ok(installPlugin(dist, account).ok);
    noteFolders(dist, users);
    fs.mkdirSync(path.join(state, 'workspaces'), { recursive: true });
    fs.copyFileSync(path.join(DIST, 'uninstall.js'), path.join(dist, 'uninstall.js'));
    execFileSync(process.execPath, [path.join(dist, 'uninstall.js')], { env });
    assert.deepEqual([hasLoginItem(users), fs.readdirSync(path.join(home, '.local/bin'))], [false, []]);
    assert.deepEqual(fs.readdirSync(path.join(home, 'account/skills')), []);
    assert.ok(!fs.existsSync(path.join(state, 'workspaces')));
  });

  onPosix("gives Claude the login shell's variables, or at least the editor's PATH", async () => {
    const profile = (text) => fs.writeFileSync(path.join(home, '.bash_profile'), text);
    profile('echo "{ hello"; export PATH=/mine:$PATH NOTE="a\nb"');
    const got = await envOfLoginShell(env, home, 30_000);
    assert.deepEqual([got.PATH.split(':')[0], got.NOTE, got.CLAUDE_AUTO_PRINT], ['/mine', 'a\nb', undefined]);
    profile('exit 1');
    assert.deepEqual(await envOfLoginShell(env, home, 30_000), { ...env, PATH: process.env.PATH });
    profile('while :; do :; done');
    assert.equal((await envOfLoginShell(env, home, 100)).PATH, process.env.PATH);
  });
});
