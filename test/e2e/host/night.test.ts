import assert from 'node:assert/strict';
import fs from 'node:fs';
import { TASK_LINE } from '../../../src/core/tasks/taskFile';
import { inWorld } from '../../support/hostWorld';
import { answer, inOrder, limitUntil, useTool } from '../../support/mockApi';
import { commandOf, killHost } from '../../support/command';
import { writeJson } from '../../support/profile';
import { repositoryAt } from '../../support/repository';
import { until } from '../../support/wait';

const HOUR = 3_600_000;
const TASKS = Array.from({ length: 8 }, (_, index) => `## Task ${index + 1}\n\nDo part ${index + 1}.`);
const PROMPTS = TASKS.map((task) => `Never push.\n\n${TASK_LINE}\n\n${task}`);
const ALLOW_BASH = { claudeSettings: { permissions: { defaultMode: 'default', allow: ['Bash'] } } };
const COMMIT = 'git -c user.name=t -c user.email=t@example.com commit -qm';

describe("a night's work from a shell", () => {
  for (const [linked, fresh] of [
    [true, true],
    [false, false],
  ]) {
    it(
      `runs eight tasks through two limits and a killed host, ${linked ? 'by plugin, each fresh' : 'by keyboard'}`,
      inWorld(ALLOW_BASH, async (world) => {
        const { run, status, report } = commandOf(world, { CLAUDE_AUTO_USE_PLUGIN: String(linked) });
        const { write, commit, git } = repositoryAt(world.project);
        write('start');
        commit('start', '.');
        const file = `# Tonight\n\nNever push.\n\n${TASKS.join('\n\n')}\n\n## [x] Done before\n`;
        write('tasks.md', file);
        const resets = [world.in(3600), world.in(3 * 3600)];
        const done = (number) => answer(`Part ${number} is done.`);
        const shell = (command) => useTool('Bash', { command });
        const replies = {
          2: inOrder(shell(`touch a b && git add a b && ${COMMIT} two`), done(2)),
          3: limitUntil(resets[0], done(3)),
          6: inOrder(
            shell(`touch c && git add c && ${COMMIT} six`),
            limitUntil(resets[1], inOrder(shell('touch d e'), done(6))),
          ),
        };
        world.api.reply = (call) => {
          const number = /Task (\d)/.exec(world.api.texts.findLast((text) => text !== 'continue'))[1];
          return (replies[number] ?? done(number))(call);
        };

        const queued = await run('session', 'queue', '--file', 'tasks.md', ...(fresh ? ['--fresh'] : []));
        assert.match(
          queued.stdout,
          /^8 tasks in tasks.md[^]* 8\. Task 8\n.*1 done[^]*goes with each.*\n.*3: Never push\.\nStarted/,
        );
        assert.match(queued.stderr, /asks for .*\/permissions allows/);
        const waitsFor = (reset) => until(async () => (await status())[0].resumeAt === new Date(reset).toISOString());
        await waitsFor(resets[0]);
        assert.equal((await status())[0].linked, linked);
        world.jumpTo(resets[0]);
        await waitsFor(resets[1]);
        const outcomes = async () => (await report()).tasks.map(({ outcome }) => outcome[0]).join('');
        await killHost(world);
        assert.equal(await outcomes(), 'fffffrqq');
        assert.match((await run('session', 'revive', '--all')).stdout, /^Brought back project/);
        await waitsFor(resets[1]);
        world.jumpTo(resets[1]);
        await until(async () => (await outcomes()) === 'ffffffff');
        await until(() => world.records()[0].recovery.tasks.every(({ changes }) => changes));
        await until(async () => (await report()).tasks[7].answer);
        await killHost(world);

        assert.deepEqual(world.api.texts, PROMPTS.toSpliced(6, 0, 'continue').toSpliced(3, 0, 'continue'));
        const conversations = world.api.prompts.map(({ conversation }) => conversation);
        assert.deepEqual([conversations[3], conversations[7]], [conversations[2], conversations[6]]);
        assert.equal(new Set(conversations).size, fresh ? 8 : 1);
        const { tasks, waitedMs, blockedMs } = await report();
        const changes = { 2: { commits: 1, files: 2 }, 6: { commits: 1, files: 3 } };
        tasks.forEach(({ startedAt, endedAt, ...task }, index) => {
          const { at, conversation } = world.api.prompts.find(({ text }) => text === PROMPTS[index]);
          assert.deepEqual(task, {
            text: PROMPTS[index],
            title: `Task ${index + 1}`,
            batch: 1,
            number: index + 1,
            check: null,
            problems: [],
            outcome: 'finished',
            conversationId: conversation,
            answer: `Part ${index + 1} is done.`,
            changes: changes[index + 1] ?? { commits: 0, files: 0 },
          });
          assert.ok(Date.parse(startedAt) <= at && at <= Date.parse(endedAt));
        });
        assert.ok(waitedMs > 2.9 * HOUR && waitedMs < 3.1 * HOUR && blockedMs === 0, `${waitedMs} ${blockedMs}`);
        const page = (await run('session', 'report')).stdout;
        assert.match(page, /^8 tasks: 8 finished[^]*Nothing needs you/);
        for (const line of git('log', '-2', '--oneline').trim().split('\n')) assert.ok(page.includes(line), line);
        assert.equal(fs.readFileSync(`${world.project}/tasks.md`, 'utf8'), file);
      }),
    );
  }

  it(
    'starts one session for two commands, and holds the queue until --at through a killed host',
    // Without this variable, Claude Code's second start opens a dialog that offers it.
    inWorld({ env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '400000' } }, async (world) => {
      const { run, refused, status } = commandOf(world);
      const both = await Promise.all(['one', 'one'].map((text) => run('session', 'queue', text, '--at', '2h')));
      assert.equal(both.filter(({ stdout }) => stdout.startsWith('Started')).length, 1);
      assert.equal(both.filter(({ stderr }) => /permission/.test(stderr)).length, 1);
      assert.match(both[0].stdout, /The queue starts at .*\(in 2h 00m\)/);
      const [before, other] = await status();
      assert.deepEqual([before.state, before.queued, other], ['waiting', 2, undefined]);

      await killHost(world);
      assert.match(await refused('session', 'unpause'), /project \(shell\).*is not paused/);
      assert.match((await run('session', 'queue')).stdout, /^2 prompts.*\n +1\. one\n +2\. one\n.*crash/);
      assert.equal((await status())[0].state, 'lost');
      await run('session', 'revive', '--all');
      await until(async () => (await status())[0].resumeAt === before.resumeAt);
      assert.deepEqual(world.api.texts, []);
      world.jumpTo(Date.parse(before.resumeAt));
      await until(() => world.api.texts.length === 2);
      assert.ok(world.api.prompts[0].at >= Date.parse(before.resumeAt));
    }),
  );

  it(
    'cancels, pauses and resumes, also a lost session whose resume is overdue',
    inWorld(async (world) => {
      const { run, refused, status } = commandOf(world);
      const { tab, resetAt } = await world.startLimited();
      assert.match((await run('session', 'resume', '--at', '90m')).stdout, /^project \[\w+\] resumes at .*1h 30m/);
      await run('session', 'pause', 'Project');
      assert.match((await run('session', 'queue', 'next')).stdout, /Queued 1 prompt.*\n.*paused/);
      await run('session', 'unpause', tab.id.slice(0, 3));
      await killHost(world);
      world.jumpTo(resetAt + 2 * HOUR);
      assert.match((await run('session', 'cancel')).stdout, /^Cancelled the resume of project.*keeps its 1 prompt/);
      assert.match(await refused('session', 'cancel'), /no resume is pending/);
      assert.deepEqual([(await status())[0].state, world.processes()], ['lost', []]);
      const resumedAt = world.now();
      assert.match((await run('session', 'resume')).stdout, /^Resuming project/);
      await until(() => world.api.texts.length === 3);
      assert.deepEqual(world.api.texts.slice(1), ['continue', 'next']);
      assert.ok(world.api.prompts[1].at >= resumedAt);
    }),
  );

  it(
    'holds a queue for the weekly reserve, until the user says so or the week resets',
    inWorld(async (world) => {
      const { run, status } = commandOf(world);
      writeJson(world.state('workspaces', 'window.json'), {
        folders: { [world.project]: { weeklyReserve: 20 } },
        elsewhere: {},
      });
      const [fiveHour, weekly] = [world.in(3600), world.in(3 * 86_400)];
      world.api.reply = (call) => {
        const header = (name, value) => call.response.setHeader(`anthropic-ratelimit-unified-${name}`, value);
        header('status', 'allowed');
        for (const [name, used, reset] of [
          ['5h', 0.4, fiveHour],
          ['7d', 0.85, weekly],
        ]) {
          if (call.at >= reset) continue;
          header(`${name}-utilization`, used);
          header(`${name}-reset`, reset / 1000);
        }
        return answer()(call);
      };
      const held = () => until(async () => (await status()).find(({ state }) => state === 'waiting'));
      await world.cli(['session', 'queue', '--file', '-'], { input: '- one\n- two\n' }).done;
      const { resumeAt, quota, queued } = await held();
      const iso = (at) => new Date(at).toISOString();
      assert.deepEqual([resumeAt, queued, world.api.texts], [iso(weekly), 1, ['one']]);
      assert.deepEqual(quota, {
        fiveHour: { usedPercent: 40, resetAt: iso(fiveHour) },
        weekly: { usedPercent: 85, resetAt: iso(weekly) },
      });
      assert.match(
        (await run('status')).stdout,
        /weeklyReserve.*\n +quota: five-hour 40% used.*weekly 85%.*as of .* ago/,
      );

      await run('session', 'resume');
      await until(async () => (await status())[0].state === 'idle');
      assert.match((await run('session', 'queue', 'three')).stdout, /The queue goes on at .*weeklyReserve/);
      await held();
      assert.deepEqual(world.api.texts, ['one', 'two']);
      world.jumpTo(weekly);
      await until(() => world.api.texts[2] === 'three');
    }),
  );

  it(
    'says that Claude waits at its trust dialog, and answers nothing',
    inWorld(async (world) => {
      const { run, status } = commandOf(world);
      fs.mkdirSync((world.project = `${world.home}/untrusted`));
      assert.match((await run('session', 'queue', 'one')).stdout, /needs you.*trust the folder.*session attach/);
      const [{ state, queued }] = await status();
      assert.deepEqual([state, queued, world.api.texts], ['needs-user', 1, []]);
      assert.match(
        (await run('session', 'report')).stdout,
        /^1 task: 1 queued\nNeeds you: .*trust the folder[^]*blocked on you: \d/,
      );
    }),
  );
});
