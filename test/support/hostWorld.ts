import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import * as pty from 'node-pty';
import { accountOf } from '../../src/claude/account';
import { isResumable } from '../../src/claude/files/conversations';
import { replaceFile } from '../../src/platform/files';
import { HostClient } from '../../src/sessions/client';
import { spawnHost } from '../../src/sessions/spawnHost';
import { limitUntil } from './mockApi';
import { claudeProgram, DIST, ROOT, writeScript } from './profile';
import { someRecord } from './stateFolder';
import { Screen, Tab } from './tab';
import { until } from './wait';
import { World } from './world';

export const TASK = 'Refactor the parser';
export const QUICK = { jitterMin: '0s', jitterMax: '0s', cooldown: '1s', 'overload.backoff': ['1s'] };

const OWN_ENV = process.env;

function valueOf(result) {
  if (!result.ok) throw new Error(result.problem);
  return result.value;
}

/** A world in which tests start real hosts and the real command. */
export class HostWorld extends World {
  screens = [];

  async launch(record, { how = 'new', firstArgs = [], settings, dist = DIST, awaitTerminal = true } = {}) {
    const overrides = { ...QUICK, ...record.overrides, ...settings };
    const launch = { record: { ...record, overrides }, how, firstArgs, env: this.env, awaitTerminal };
    // The host inherits the environment of whoever starts it.
    process.env = this.env;
    try {
      return valueOf(await spawnHost(dist, { ok: true, value: launch }));
    } finally {
      process.env = OWN_ENV;
    }
  }

  /** Stores the user's settings, as the editor does. Those that a session was started with win over them. */
  configure(user) {
    fs.mkdirSync(this.state('workspaces'), { recursive: true });
    replaceFile(this.state('workspaces', 'user.json'), JSON.stringify({ user }));
  }

  record(particulars) {
    const usual = {
      name: 'project',
      cwd: this.project,
      program: claudeProgram(),
      configDir: this.env.CLAUDE_CONFIG_DIR,
    };
    return someRecord({ ...usual, ...particulars });
  }

  /** Starts a session on any program. */
  async open({ program, args = [], size, ...options }) {
    const record = this.record({ program, args });
    record.launch.account = accountOf(this.env);
    return this.watch(new Tab(await this.launch(record, { firstArgs: args, ...options }), record.id, size));
  }

  /** Starts a session on the real CLI, and waits for its prompt. */
  async start({ cli, ...options } = {}) {
    const tab = await this.open({ program: claudeProgram(cli), ...options });
    await tab.ready();
    return tab;
  }

  /** Starts a session, and runs it into a limit. */
  async startLimited({ resetIn = 3600, then, claim, ...options } = {}) {
    const tab = await this.start(options);
    const resetAt = this.in(resetIn);
    this.api.reply = limitUntil(resetAt, then, claim);
    await tab.submit(TASK);
    await tab.reaches('waiting');
    if (!options.program) await this.saved(tab);
    // The screen gives the reset to the minute, and the transcript its seconds a moment later.
    if (!options.program && options.cli !== 'old') await until(() => tab.view.resetAt === resetAt);
    return { tab, resetAt, due: tab.view.resumeAt };
  }

  /** Claude Code saves a conversation a moment after it shows it, and before that there is nothing to resume. */
  saved(tab) {
    return until(() => isResumable(this.env.CLAUDE_CONFIG_DIR, this.stored(tab.id).conversation));
  }

  stored(id) {
    return this.records().find((record) => record.id === id);
  }

  async connect(id) {
    return valueOf(await HostClient.connect(this.stored(id).host));
  }

  async attach(id, size) {
    return this.watch(new Tab(await this.connect(id), id, size));
  }

  async revive(id, options) {
    return this.watch(new Tab(await this.launch(this.stored(id), { how: 'revive', ...options }), id));
  }

  /** A stand-in for `claude`, in Node. */
  script(source, name = 'stand-in') {
    return writeScript(path.join(this.home, 'bin', name), `#!${process.execPath}\n${source}`);
  }

  /** Starts a session on standIn.js. */
  async startStandIn(options) {
    this.env.STAND_IN_LOG = path.join(this.home, 'stand-in.log');
    const tab = await this.open({
      program: process.execPath,
      args: [path.join(ROOT, 'test/support/standIn.js')],
      ...options,
    });
    await tab.ready();
    return tab;
  }

  /** What has been submitted to the stand-ins. */
  submitted() {
    return fs
      .readFileSync(this.env.STAND_IN_LOG, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  }

  get shellEnv() {
    const quick = { CLAUDE_AUTO_JITTER_MIN: '0s', CLAUDE_AUTO_JITTER_MAX: '0s', CLAUDE_AUTO_COOLDOWN: '1s' };
    return {
      ...this.env,
      ...quick,
      PATH: `${path.join(this.home, 'bin')}:${path.dirname(claudeProgram())}:${this.env.PATH}`,
    };
  }

  /** Runs the command with pipes. `stderr` grows while it runs. */
  cli(args, { input = '', env, command = [process.execPath, path.join(DIST, 'cli.js')] } = {}) {
    const child = spawn(command[0], [...command.slice(1), ...args], {
      cwd: this.project,
      env: { ...this.shellEnv, ...env },
    });
    const run = { child, stderr: '' };
    child.stdin.on('error', () => {}).end(input);
    child.stderr.on('data', (data) => (run.stderr += data));
    run.done = Promise.all([text(child.stdout), once(child, 'close')]).then(([stdout, [code]]) => ({
      stdout,
      stderr: run.stderr,
      code,
    }));
    return run;
  }

  /** Moves the clock to `time` once each of these runs waits, and gives their results. */
  async passLimit(time, ...runs) {
    await until(() => runs.every((run) => /resumes in/.test(run.stderr)));
    this.jumpTo(time);
    return Promise.all(runs.map((run) => run.done));
  }

  /** Makes the project a git repository with a commit, as a worktree needs. */
  initRepository() {
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
    for (const args of [['init'], [...identity, 'commit', '--allow-empty', '-m', 'start']])
      execFileSync('git', args, { cwd: this.project, env: this.env, stdio: 'ignore' });
  }

  /** Runs the command in a terminal. */
  cliInTerminal(args, env, cli = path.join(DIST, 'cli.js')) {
    return this.inTerminal(process.execPath, [cli, ...args], env);
  }

  inTerminal(program, args, env) {
    const child = pty.spawn(program, args, {
      cols: 100,
      rows: 30,
      cwd: this.project,
      env: { ...this.shellEnv, ...env },
    });
    const screen = this.watch(new Screen((data) => child.write(data)));
    child.onData((data) => screen.write(data));
    return Object.assign(screen, { child, exited: new Promise((resolve) => child.onExit(resolve)) });
  }

  watch(screen) {
    this.screens.push(screen);
    return screen;
  }

  describe() {
    return [
      ...this.screens.slice(-2).map((screen) => screen.text().replace(/\n{2,}/g, '\n')),
      this.logs(),
      JSON.stringify(this.api.texts),
    ].join('\n');
  }

  destroy() {
    for (const screen of this.screens) screen.client?.close();
    return super.destroy();
  }
}

/** Checks that the stand-in's numbered lines come whole and in order, and counts them. */
export function countLines(tab) {
  const counted = { lines: 0, gaps: 0 };
  let rest = '';
  tab.client.on('output', (text) => {
    const lines = (rest + text).split('\n');
    rest = lines.pop();
    for (const [, number] of lines.join('\n').matchAll(/<(\d{9})> é x{38}\x1b/g))
      if (Number(number) !== counted.lines++) counted.gaps++;
  });
  return counted;
}

/** A test with a world of its own. A failure shows the last screens, the log and the prompts. */
export function inWorld(options, test = options) {
  return async () => {
    const world = await HostWorld.create(options === test ? {} : options);
    try {
      await test(world);
    } catch (error) {
      // Not in the message, which Mocha cuts short where it shows a difference.
      error.stack += `\n${world.describe()}`;
      throw error;
    } finally {
      await world.destroy();
    }
  };
}
