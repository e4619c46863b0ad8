import assert from 'node:assert/strict';
import fs from 'node:fs';
import { TASK_LINE } from '../../../src/core/tasks/taskFile';
import { commandOf } from '../../support/command';
import { inWorld } from '../../support/hostWorld';
import { DIST } from '../../support/profile';
import { until } from '../../support/wait';

describe('a queue from a shell', () => {
  it(
    'is previewed, edited, cleared, and not filled twice unasked',
    inWorld(async (world) => {
      const { run, refused, report } = commandOf(world);
      const answering = async (args, ...dialogue) => {
        const shell = world.cliInTerminal(['session', 'queue', ...args]);
        for (const [question, keys] of dialogue) {
          await shell.sees(question);
          shell.type(keys);
        }
        return Object.assign(shell, await shell.exited);
      };
      const editing = (edit) => {
        const source = `const fs = require('fs'), file = process.argv[3]; fs.writeFileSync(file, (${edit})(fs.readFileSync(file, 'utf8')))`;
        return commandOf(world, { VISUAL: `${world.script(source, 'editor')} --wait` });
      };
      const listed = async () => (await run('session', 'queue')).stdout.match(/(?<=^ +\d\. ).*/gm);
      fs.writeFileSync(`${world.project}/t.md`, 'Never push.\n## Phase 1\n- [x] Old\n- [ ] One\n- [ ] Two\n');

      const preview = async (...flags) =>
        (await run('session', 'queue', '--file', 't.md', '--dry-run', ...flags)).stdout;
      assert.match(
        await preview(),
        /^2 tasks.*list item[^]*1 done[^]*goes with each[^]*--split sections it has 1 task/,
      );
      assert.match(await preview('--split', 'sections', '--no-context'), /^1 task.*section[^]*will not see[^]*Never/);
      for (const misuse of [
        ['x', '--dry-run'],
        ['x', '--clear'],
        ['--edit', '--fresh'],
        ['--file', 't.md', '--split', 'x'],
      ])
        assert.equal((await world.cli(['session', 'queue', ...misuse]).done).code, 2, misuse.join(' '));
      assert.deepEqual(world.records(), []);

      await run('session', 'queue', '--file', 't.md', '--at', '2h');
      const { stdout } = await run('session', 'queue', '--file', 't.md', '--no-context');
      assert.match(stdout, /1\. One \(queued already\)[^]*Queued 2 prompts/);
      assert.deepEqual(await listed(), ['One', 'Two', 'One', 'Two']);

      assert.match((await editing('(text) => text').run('session', 'queue', '--edit')).stdout, /is unchanged/);
      const failed = await editing('() => process.exit(1)').refused('session', 'queue', '--edit');
      assert.match(failed, /not changed: the editor ended with an error/);
      await editing(`(text) => text.replace(/# Task 2[^]*/, '# Task\\nNew')`).run('session', 'queue', '--edit');
      await (await answering(['list'], [/Did you mean/, 'y\r'])).sees(/1\. One\s+2\. New/);

      await run('session', 'resume');
      await until(async () => (await report()).tasks.map(({ outcome }) => outcome).join() === 'finished,finished');
      assert.deepEqual(world.api.texts, [`Never push.\n\n${TASK_LINE}\n\n## Phase 1\n\nOne`, 'New']);

      const again = [/finished here[^]*Queue task 1 again\?/, '\r'];
      await answering(['--file', 't.md', '--at', '2h'], again, [/Queue 1 task\?/, '\r']);
      assert.deepEqual(await listed(), ['Two']);
      await (await answering(['clear'], [/queue --clear"\?/, 'y\r'])).sees(/Removed 1 prompt/);
      assert.match(await refused('session', 'queue', '--clear'), /the queue is empty/);
      assert.equal(world.api.texts.length, 2);
    }),
  );

  it(
    'is made, and its check told of, where no one reads the output, as behind head',
    inWorld(async (world) => {
      const args = ['session', 'queue', 'One', '--check', 'false', '--at', '2h'];
      const script = '{ "$@"; echo "exit $?" >&2; } | true';
      const command = ['sh', '-c', script, 'sh', process.execPath, `${DIST}/cli.js`];
      const { stderr } = await world.cli(args, { command }).done;
      assert.match(stderr, /The check fails already[^]*\nexit 0\n$/);
    }),
  );

  it(
    'is not reported with success where the output meets a full disk',
    inWorld(async (world) => {
      const command = ['sh', '-c', '"$@" >/dev/full', 'sh', process.execPath, `${DIST}/cli.js`];
      const { stderr, code } = await world.cli(['status', '--json'], { command }).done;
      assert.match(stderr, /^claude-auto: The output could not be written: ENOSPC.*\n$/);
      assert.equal(code, 1);
    }),
  );
});
