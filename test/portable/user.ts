// A user on any system: no moved clock, no /proc, and nothing but the command and the files that a user has.
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import * as pty from 'node-pty';
import { spawnProgram } from '../../src/platform/processes/commandLine';
import { stateHome } from '../../src/platform/stateFolder';
import { answer, limitUntil, startMockApi } from '../support/mockApi';
import { isWindows } from '../support/platforms';
import { claudeProgram, DIST, ROOT, writeProfile, writeScript } from '../support/profile';
import { Screen } from '../support/tab';
import { until } from '../support/wait';

export const TASK = 'Refactor the parser';
/** Set under Wine, to the folder of claude.exe and the stand-ins. */
export const { WINE_TOOLS } = process.env;
export const claude = () => (WINE_TOOLS ? path.join(WINE_TOOLS, 'claude', 'claude.exe') : claudeProgram());

function windowsVariables(home) {
  const { SystemRoot, ComSpec, TEMP, PATHEXT } = process.env;
  const folders = { USERPROFILE: home, APPDATA: `${home}\\AppData\\Roaming`, LOCALAPPDATA: `${home}\\AppData\\Local` };
  return { SystemRoot, ComSpec, TEMP, TMP: TEMP, PATHEXT, ...folders };
}

export class User {
  // The native form has none of Windows' short names, such as RUNNER~1, which Claude would not find trusted.
  scratch = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'ca-')));
  home = path.join(this.scratch, 'Zoë Üser');
  project = path.join(this.home, 'my app');
  bin = path.join(this.home, 'bin');
  dist = DIST;
  children = [];

  /** Claude's folder and ours are where each system has them. */
  static async create() {
    const user = new this();
    const { home, project, bin } = user;
    user.api = await startMockApi();
    const profile = writeProfile(home, user.api.url, [project.replaceAll('\\', '/')]);
    const { HOME, SHELL, PATH, CLAUDE_CONFIG_DIR, CLAUDE_AUTO_HOME: _, ...common } = profile;
    fs.renameSync(path.join(CLAUDE_CONFIG_DIR, '.claude.json'), path.join(home, '.claude.json'));
    fs.mkdirSync(bin);
    const quick = { CLAUDE_AUTO_JITTER_MIN: '0s', CLAUDE_AUTO_JITTER_MAX: '0s', CLAUDE_AUTO_COOLDOWN: '1s' };
    user.env = {
      ...common,
      ...quick,
      ...(isWindows ? windowsVariables(home) : { HOME, SHELL }),
      PATH: [bin, path.dirname(claude()), isWindows ? process.env.PATH : PATH].join(path.delimiter),
    };
    return user;
  }

  state(...parts) {
    return path.join(stateHome(this.env, process.platform, this.home), ...parts);
  }

  records() {
    const names = fs.existsSync(this.state('sessions')) ? fs.readdirSync(this.state('sessions')) : [];
    return names
      .filter((name) => name.endsWith('.json'))
      .map((name) => JSON.parse(fs.readFileSync(this.state('sessions', name), 'utf8')));
  }

  /** The limit counts from the first request, however slow the start. */
  limitFor(seconds) {
    let reply;
    this.api.reply = (call) => (reply ??= limitUntil((Math.ceil(call.at / 1000) + seconds) * 1000, answer()))(call);
  }

  start(program, args) {
    const child = spawnProgram(program, args, { cwd: this.project, env: this.env });
    this.children.push(child);
    return child;
  }

  async run(program, args) {
    const child = this.start(program, args);
    child.stdin.on('error', () => {}).end();
    const [[code], stdout, stderr] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
    return { code, stdout: stdout.trim(), stderr: stderr.trim() };
  }

  cli(...args) {
    return this.run(process.execPath, [path.join(this.dist, 'cli.js'), ...args]);
  }

  async status() {
    return JSON.parse((await this.cli('status', '--json')).stdout);
  }

  inTerminal(program, args) {
    const options = { cols: 100, rows: 30, cwd: this.project, env: this.env };
    const ON_CONSOLE = [program, ...args].map((word) => `"${word}"`).join(' ');
    const terminal = WINE_TOOLS
      ? pty.spawn(path.join(WINE_TOOLS, 'stand-ins/onConsole.exe'), [], {
          ...options,
          env: { ...this.env, ON_CONSOLE },
        })
      : pty.spawn(program, args, options);
    const screen = (this.screen = new Screen((data) => WINE_TOOLS ?? terminal.write(data)));
    terminal.onData((data) => screen.write(data));
    return terminal;
  }

  /** Wine can run neither a pty nor the interactive claude.exe. */
  standInForTerminal() {
    if (WINE_TOOLS) {
      fs.cpSync(DIST, (this.dist = path.join(this.scratch, 'dist')), { recursive: true });
      fs.copyFileSync(path.join(ROOT, 'test/windows/pipePty.js'), path.join(this.dist, 'node-pty/lib/index.js'));
      const standIn = path.join(ROOT, 'test/windows/pipeClaude.js');
      writeScript(path.join(this.bin, 'claude.cmd'), `@"${process.execPath}" "${standIn}" %*\r\n`);
    }
  }

  /** Starts `claude-auto` in a terminal, and runs into a limit. */
  async meetLimit(seconds) {
    this.standInForTerminal();
    this.limitFor(seconds);
    const terminal = this.inTerminal(process.execPath, [path.join(this.dist, 'cli.js'), TASK]);
    await until(() => this.records()[0].recovery.phase.name === 'waiting' && this.records()[0].conversation);
    return terminal;
  }

  describe() {
    const logs = fs.existsSync(this.state('logs')) ? fs.readdirSync(this.state('logs')) : [];
    const texts = logs.map((name) => fs.readFileSync(this.state('logs', name), 'utf8'));
    return [this.screen?.text().trim(), ...texts, JSON.stringify(this.api.texts)].join('\n');
  }

  async destroy() {
    // A terminal's command leaves as its session ends.
    for (const { id } of this.records()) await this.cli('session', 'end', id);
    for (const child of this.children) child.kill();
    this.api.close();
    // Windows keeps a folder for as long as a process that is just ending has it open.
    await fs.promises.rm(this.scratch, { recursive: true, force: true, maxRetries: 10 }).catch(() => {});
  }
}

/** A test with a user of its own. A failure shows the screen, the log and the prompts. */
export const asUser = (test) => async () => {
  const user = await User.create();
  try {
    await test(user);
  } catch (error) {
    error.stack += `\n${user.describe()}`;
    throw error;
  } finally {
    await user.destroy();
  }
};
