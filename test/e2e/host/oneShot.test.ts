import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { newTask } from '../../../src/core/tasks/task';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, apiError, flagged, limitUntil } from '../../support/mockApi';
import { DIST, writeJson } from '../../support/profile';
import { until } from '../../support/wait';

const MARGIN = 60_000;

function limited(world, then) {
  const resetAt = world.in(3600);
  world.api.reply = limitUntil(resetAt, then);
  return resetAt;
}

describe('a retry of claude-auto -p', () => {
  it(
    'goes into its own conversation, whatever else runs in the folder',
    inWorld(async (world) => {
      for (const name of ['alpha', 'beta', 'latest']) await world.cli(['-p', name, '-n', name]).done;
      const resetAt = limited(world);
      const { reply } = world.api;
      world.api.reply = (call) => until(() => world.api.prompts.length >= 6).then(() => reply(call));
      const choices = { A: ['-r', 'alpha'], B: ['-r', 'beta'], C: ['-c', '--fork-session'] };
      const runs = Object.entries(choices).map(([name, choice]) =>
        world.cli([...choice, '-p', `more ${name}`, '--continue-text', `continue ${name}`]),
      );
      await world.passLimit(resetAt + MARGIN, ...runs);
      const conversations = (lead) =>
        Object.keys(choices).map((name) => world.api.prompts.find(({ text }) => text === lead + name)?.conversation);
      assert.deepEqual(conversations('continue '), conversations('more '));
    }),
  );

  it(
    'is not made where the conversation cannot be told from another',
    inWorld(async (world) => {
      const folder = `${world.env.CLAUDE_CONFIG_DIR}/projects/${world.project.replace(/\W/g, '-')}`;
      world.script(
        `const fs = require('node:fs');
         fs.mkdirSync('${folder}', { recursive: true });
         for (const id of [crypto.randomUUID(), crypto.randomUUID()])
           fs.writeFileSync('${folder}/' + id + '.jsonl', '{"type":"user"}');
         console.log('API Error: 529 Overloaded');
         process.exitCode = 1;`,
        'claude',
      );
      const run = world.cli(['-c', '-p', TASK]);
      await until(() => run.stderr);
      assert.match(run.stderr, /given up.*which conversation/);
      assert.equal((await run.done).code, 1);
    }),
  );

  it(
    'is not made after a safeguard flag, in a shell or in the background',
    inWorld(async (world) => {
      world.api.reply = flagged('cyber');
      const { stdout, stderr, code } = await world.cli(['-p', TASK]).done;
      assert.match(stdout, /safeguards flagged/);
      assert.match(stderr, /^[^\n]*safeguards flagged the prompt, and a retry would send it again\.\n$/);

      const record = world.record({ mode: 'print', args: ['-p'] });
      record.recovery.tasks = [newTask({ id: '1', text: 'in the background' }, 1)];
      (await world.launch(record, { firstArgs: ['-p'], awaitTerminal: false })).close();
      await until(() => world.stored(record.id).life === 'finished');
      assert.deepEqual([code, world.api.texts], [1, [TASK, 'in the background']]);
    }),
  );

  it(
    'runs a slash command again that met a limit, and takes a quoted banner for an answer',
    inWorld(async (world) => {
      const banner = "You've hit your 5-hour limit · resets 3pm (UTC)";
      fs.mkdirSync(`${world.project}/.claude/skills/forked`, { recursive: true });
      fs.writeFileSync(`${world.project}/.claude/skills/forked/SKILL.md`, '---\ncontext: fork\n---\nQuote a banner');
      const resetAt = limited(world, answer(banner));
      const runs = [world.cli(['-p', '/forked']), world.cli(['-p', '--output-format=json'], { input: '/forked' })];
      const [text, json] = await world.passLimit(resetAt + MARGIN, ...runs);
      assert.deepEqual([text.stdout, JSON.parse(json.stdout).result], [`${banner}\n`, banner]);
      assert.ok(world.api.texts.every((each) => each.endsWith('Quote a banner')));
    }),
  );

  it(
    'compacts after a limit, and streams nothing of the failure',
    inWorld(async (world) => {
      await world.cli(['-p', TASK]).done;
      const resetAt = limited(world);
      const run = world.cli(['-c', '-p', '/compact', '--output-format=stream-json', '--verbose']);
      const [{ stdout }] = await world.passLimit(resetAt + MARGIN, run);
      assert.doesNotMatch(stdout, /hit your/);
      assert.match(stdout, /compact_boundary/);
    }),
  );

  it(
    'finds the files that the arguments name from a worktree, as does a revival',
    inWorld(async (world) => {
      world.initRepository();
      writeJson(`${world.project}/local.json`, {});
      const { tab, resetAt } = await world.startLimited({ args: ['-w', 'one', '--settings', 'local.json'] });
      process.kill(world.stored(tab.id).claude.pid, 'SIGKILL');
      const run = world.cli(['-p', TASK, '-w', 'two', '--settings=local.json']);
      assert.equal((await world.passLimit(resetAt + MARGIN, run))[0].stdout, 'Finished.\n');
      await tab.sees(/❯ continue[^]*Finished/);
    }),
  );

  it(
    'says so where it starts over',
    inWorld(async (world) => {
      const resetAt = limited(world);
      const [{ stderr }] = await world.passLimit(resetAt + MARGIN, world.cli(['-p', TASK, '--no-session-persistence']));
      assert.match(stderr, /starts over[^]*resumes in/);
    }),
  );

  it(
    'reads a process substitution again, which a session refuses',
    inWorld(async (world) => {
      const resetAt = limited(world);
      const line = `"$0" "$1" -p task --mcp-config <(echo '{"mcpServers":{}}')`;
      const env = { TMPDIR: fs.mkdtempSync(`${world.home}/tmp`) };
      const run = world.cli([line, process.execPath, `${DIST}/cli.js`], { command: ['bash', '-c'], env });
      assert.equal((await world.passLimit(resetAt + MARGIN, run))[0].stdout, 'Finished.\n');
      assert.doesNotMatch(fs.readdirSync(env.TMPDIR).join(), /claude-auto/);

      const shell = world.cliInTerminal(['--mcp-config', '/dev/fd/63']);
      assert.equal((await shell.exited).exitCode, 2);
      await shell.sees(/--mcp-config needs a file/);
    }),
  );
});

describe('claude-auto -p outside an editor', () => {
  it(
    "follows the user's stored settings as they change, and fails where a command runs out of tries",
    inWorld(async (world) => {
      await world.cli(['-p', TASK]).done;
      world.configure({ claudeArgs: ['--no-such-flag'] });
      limited(world);
      const run = world.cli(['-c', '-p', '/compact']);
      await until(() => /resumes in/.test(run.stderr));
      world.configure({ maxResumes: 0 });
      const { stdout, stderr, code } = await run.done;
      assert.match(stdout + stderr, /hit your[^]*maxResumes/);
      assert.equal(code, 1);
    }),
  );
});

describe('the webhook of claude-auto -p', () => {
  it(
    'is tried again as the run ends, and a post that fails for good is on standard error',
    inWorld(async (world) => {
      const posts = [];
      const server = http.createServer(async (request, response) => {
        posts.push(await json(request));
        response.writeHead(posts.length === 1 ? 503 : 410).end();
      });
      await once(server.listen(0, '127.0.0.1').unref(), 'listening');
      world.api.reply = apiError(429, 'rate_limit_error', 'Insufficient balance. Please recharge.');
      const webhook = ['--webhook-url', `http://127.0.0.1:${server.address().port}/secret`];
      const { stderr, code } = await world.cli([...webhook, '--webhook-format=google-chat', '-p', TASK]).done;
      server.close();
      assert.deepEqual([code, posts.length, Object.keys(posts[1]), world.api.texts], [1, 2, ['text'], [TASK]]);
      assert.match(posts[1].text, /out of credit/);
      assert.equal(stderr, 'claude-auto: A notification did not reach your webhook: the server answered 410.\n');
    }),
  );
});
