import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, apiError, inOrder, limit, limitUntil, overloaded, slowAnswer, useTool } from '../../support/mockApi';
import { signal } from '../../support/processes';
import { claudeProgram, DIST, writeJson, writeScript } from '../../support/profile';
import { until } from '../../support/wait';

const ECHO_ARGS = 'console.log(JSON.stringify(process.argv.slice(2))); process.exit(Number(process.env.CODE ?? 0))';

function withSettings(world, settings) {
  writeJson(`${world.home}/settings.json`, { folders: { [world.project]: settings }, elsewhere: {} });
  return { CLAUDE_AUTO_WORKSPACE_SETTINGS: `${world.home}/settings.json` };
}

describe('claude-auto -p', () => {
  for (const cli of ['current', 'old']) {
    it(
      `waits out a limit with piped input, and prints only the answer, on the ${cli} CLI`,
      inWorld(async (world) => {
        const resetAt = world.in(3600);
        world.api.reply = limitUntil(resetAt, answer('Three rows.'));
        const run = world.cli(['-p', 'Count the rows'], {
          input: 'piped data\n',
          env: withSettings(world, { claudePath: claudeProgram(cli) }),
        });
        const [{ stdout, code }] = await world.passLimit(resetAt + (cli === 'old' ? 60_000 : 0), run);
        assert.deepEqual([stdout, code], ['Three rows.\n', 0]);
        const [first, second] = world.api.prompts;
        assert.deepEqual(
          [world.api.prompts.length, second.text, second.conversation],
          [2, 'continue', first.conversation],
        );
        assert.equal(second.history.join().match(/piped data/g).length, 1);
        assert.doesNotMatch(JSON.stringify(second.body), /bypassPermissions/);
      }),
    );
  }

  it(
    'sends the input again where the conversation was not kept',
    inWorld(async (world) => {
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      const run = world.cli(['-p', 'Count', '--no-session-persistence'], { input: 'piped data' });
      assert.equal((await world.passLimit(resetAt + 60_000, run))[0].stdout, 'Finished.\n');
      assert.deepEqual(world.api.texts, ['Count\npiped data', 'Count\npiped data']);
    }),
  );

  it(
    'continues a run in a worktree, and does not start it again',
    inWorld(async (world) => {
      world.initRepository();
      world.api.reply = inOrder(limit(world.in(1)), answer());
      assert.equal((await world.cli(['-p', TASK, '-w', 'side']).done).stdout, 'Finished.\n');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'does not do finished work again, and prints one json result',
    inWorld(async (world) => {
      const resetAt = world.in(3600);
      world.api.reply = inOrder(useTool('Bash', { command: 'echo once >> done.txt' }), limitUntil(resetAt));
      const run = world.cli(['--print', TASK, '--output-format=json', '--allowedTools', 'Bash']);
      const { result, is_error } = JSON.parse((await world.passLimit(resetAt, run))[0].stdout);
      assert.deepEqual([result, is_error], ['Finished.', false]);
      assert.equal(fs.readFileSync(`${world.project}/done.txt`, 'utf8'), 'once\n');
      assert.match(JSON.stringify(world.api.prompts[1].body.messages), /tool_result/);
    }),
  );

  it(
    'streams one run without the failed attempts, and gives Claude its --verbose',
    inWorld(async (world) => {
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      const run = world.cli(['-p', TASK, '--output-format', 'stream-json', '--verbose']);
      const [{ stdout }] = await world.passLimit(resetAt, run);
      const events = stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      assert.deepEqual(
        events.filter(({ type }) => type !== 'rate_limit_event').map(({ type }) => type),
        ['system', 'assistant', 'result'],
      );
      assert.doesNotMatch(stdout, /hit your|rejected/);
    }),
  );

  it(
    'goes on with the last conversation under -c',
    inWorld(async (world) => {
      await world.cli(['-p', 'first']).done;
      world.api.reply = (call) => (call.text === 'second' ? overloaded() : answer())(call);
      const env = withSettings(world, { 'overload.backoff': ['1s'], continueText: 'from the setting' });
      assert.equal((await world.cli(['-c', '-p', 'second'], { env }).done).stdout, 'Finished.\n');
      assert.deepEqual(world.api.texts, ['first', 'second', 'from the setting']);
      assert.equal(new Set(world.api.prompts.map(({ conversation }) => conversation)).size, 1);
    }),
  );

  it(
    "ends with Claude's message and code on what waiting cannot cure",
    inWorld(async (world) => {
      world.api.reply = apiError(401, 'authentication_error', 'Invalid authentication credentials');
      const { stdout, code } = await world.cli(['-p', TASK]).done;
      assert.match(stdout, /401/);
      assert.deepEqual([code, world.api.texts], [1, [TASK]]);
    }),
  );

  it(
    'stops at maxResumes, and says why',
    inWorld(async (world) => {
      world.api.reply = (call) => limit(world.in(1))(call);
      const env = {
        ...withSettings(world, { maxResumes: 1, continueText: 'setting' }),
        CLAUDE_AUTO_CONTINUE_TEXT: 'variable',
      };
      const { stdout, stderr, code } = await world.cli(['--continue-text', 'flag', '--log', 'run.log', '-p', TASK], {
        env,
      }).done;
      assert.match(stdout, /hit your .*limit/);
      assert.match(stderr, /maxResumes/);
      assert.match(fs.readFileSync(`${world.project}/run.log`, 'utf8'), /watching -> waiting/);
      assert.deepEqual([code, world.api.texts], [1, [TASK, 'flag']]);
    }),
  );

  for (const [when, reply, hasCome] of [
    ['a wait', () => limit(Math.ceil(Date.now() / 1000 + 3600) * 1000), (run) => /resumes in/.test(run.stderr)],
    ['an answer', () => slowAnswer(new Promise(() => {})), (run, world) => world.api.prompts.length > 0],
  ]) {
    it(
      `ends on Ctrl+C during ${when}`,
      inWorld(async (world) => {
        world.api.reply = reply();
        const run = world.cli(['-p', TASK]);
        await until(() => hasCome(run, world));
        run.child.kill('SIGINT');
        const { stdout, code } = await run.done;
        assert.deepEqual([stdout, code], ['', 130]);
        await until(() => world.processes().length === 0);
      }),
    );
  }
});

describe('claude-auto in a terminal', () => {
  it(
    'outlives a hang-up, shows in status, and can be attached and ended',
    inWorld(async (world) => {
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      const shell = world.cliInTerminal(['--continue-text', 'go on', TASK]);
      await shell.sees(/hit your/);
      shell.child.kill('SIGHUP');
      const status = async () => JSON.parse((await world.cli(['status', '--json']).done).stdout);
      const [session] = await until(
        async () =>
          (await status())
            .filter((each) => !each.attached && each.resumeAt === new Date(resetAt).toISOString())
            .at(0) && status(),
      );
      assert.deepEqual([session.state, session.kind, session.cwd], ['waiting', 'usage-limit', world.project]);
      assert.match((await world.cli(['status']).done).stdout, /waiting .*resumes in .*no window/);

      world.jumpTo(resetAt);
      const again = world.cliInTerminal(['session', 'attach']);
      await again.sees(/❯ go on[^]*Finished/);
      assert.match((await world.cli(['session', 'logs', session.id.slice(0, 4)]).done).stdout, /watching -> waiting/);
      assert.equal((await world.cli(['session', 'end']).done).code, 0);
      assert.equal((await again.exited).exitCode, 0);
      await until(
        () => again.terminal.buffer.active.type === 'normal' && again.terminal.modes.mouseTrackingMode === 'none',
      );
      assert.deepEqual([await status(), world.api.texts], [[], [TASK, 'go on']]);
    }),
  );

  it(
    'gives way to the shell on Ctrl+Z, resumes meanwhile, and comes back on fg',
    inWorld(async (world) => {
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      const shell = world.inTerminal('/bin/bash', ['--norc', '-i'], { NODE: process.execPath, CLI: `${DIST}/cli.js` });
      shell.type(`"$NODE" "$CLI" '${TASK}'\r`);
      await until(() => world.records().some(({ recovery }) => recovery.phase.wait?.stop.exact));
      shell.type('\x1a');
      await shell.sees(/"fg" brings it back[^]*Stopped/);
      world.jumpTo(resetAt);
      await until(() => world.api.texts.length === 2);
      shell.type('fg\r');
      await shell.sees(/❯ continue[^]*Finished/);
      await shell.submit('more');
      await until(() => world.api.texts.length === 3);
      assert.deepEqual(world.api.texts, [TASK, 'continue', 'more']);
    }),
  );

  it(
    'brings its session back when the host is killed',
    inWorld(async (world) => {
      const resetAt = world.in(3600);
      world.api.reply = limitUntil(resetAt);
      const shell = world.cliInTerminal([TASK]);
      const { host } = await until(() => world.records().find(({ recovery }) => recovery.phase.wait?.stop.exact));
      signal(host.process.pid);
      world.jumpTo(resetAt);
      await shell.sees(/❯ continue[^]*Finished/);
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );
});

describe('claude-auto in place of claude', () => {
  it(
    "passes Claude's subcommands through, with their flags and exit code",
    inWorld(async (world) => {
      world.script(ECHO_ARGS, 'claude');
      const args = ['mcp', 'add', '--verbose', '--log', 'x', '--help', '--', 'npx', '-p'];
      assert.deepEqual(await world.cli(args, { env: { CODE: '7' } }).done, {
        stdout: `${JSON.stringify(args)}\n`,
        stderr: '',
        code: 7,
      });
      assert.equal((await world.cli(['--', '--version']).done).stdout, '["--version"]\n');
    }),
  );

  it(
    'never finds itself as claude',
    inWorld(async (world) => {
      writeScript(`${world.home}/bin/claude`, '#!/bin/sh\nexec claude-auto "$@"\n');
      fs.mkdirSync(`${world.home}/links`);
      fs.symlinkSync(`${DIST}/cli.js`, `${world.home}/links/claude`);
      const env = { PATH: `${world.home}/links:${world.shellEnv.PATH}` };
      assert.match(
        (await world.cli(['-v'], { env, command: [`${world.home}/links/claude`] }).done).stdout,
        /\(Claude Code\)/,
      );
    }),
  );

  it(
    'names a bad flag, a missing claude and a file that it does not read',
    inWorld(async (world) => {
      assert.deepEqual(await world.cli(['--cooldown', 'soon', '-p', 'x']).done, {
        stdout: '',
        stderr: 'claude-auto: --cooldown must be a duration of up to 30 days, such as 90s, 10m or 1h30m, not "soon".\n',
        code: 2,
      });
      const missing = await world.cli(['-p', 'x'], { env: withSettings(world, { claudePath: '/no/such/claude' }) })
        .done;
      assert.deepEqual([missing.code, /\/no\/such\/claude does not exist/.test(missing.stderr)], [127, true]);

      world.script(ECHO_ARGS, 'claude');
      fs.writeFileSync(`${world.project}/.claude-auto.conf`, 'continue-text="go on"\nclaude-flags=--model opus\n');
      const { stdout, stderr } = await world.cli(['-p', 'x']).done;
      assert.match(stderr, /\.claude-auto\.conf is not read.*pass: --continue-text 'go on' -- --model opus\n$/);
      assert.doesNotMatch(stdout, /opus/);
    }),
  );

  it(
    'works when installed from a tarball',
    inWorld(async (world) => {
      const npm = (...args) => execFileSync('npm', args, { env: world.env, encoding: 'utf8', stdio: 'pipe' });
      // Packed from a copy without scripts, since `prepare` would rebuild dist/ under the other tests.
      const copy = `${world.home}/copy`;
      for (const name of ['dist', 'src', '.npmignore'])
        fs.cpSync(`${DIST}/../${name}`, `${copy}/${name}`, { recursive: true });
      writeJson(`${copy}/package.json`, {
        ...JSON.parse(fs.readFileSync(`${DIST}/../package.json`, 'utf8')),
        scripts: {},
      });
      const tarball = npm('pack', copy, '--silent', '--pack-destination', world.home).trim();
      npm('install', '--global', '--offline', '--prefix', `${world.home}/global`, `${world.home}/${tarball}`);
      assert.equal(fs.existsSync(`${world.home}/global/lib/node_modules/claude-auto/src`), false);
      const command = [`${world.home}/global/bin/claude-auto`];
      assert.equal((await world.cli(['-p', TASK], { command }).done).stdout, 'Finished.\n');
      await world.cliInTerminal([], {}, command[0]).ready();
    }),
  );
});
