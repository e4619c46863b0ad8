// A project, and a Claude, for a night in which each thing goes wrong once.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { answer, apiError, inOrder, limitUntil, useTool } from './mockApi';
import { repositoryAt } from './repository';
import { until } from './wait';

export const CHECK = 'node check.js';

/** It fails while a file says BUG, and hangs once when there is a file `totals.js`. */
const CHECK_SCRIPT = `
const fs = require('fs');
const hanging = process.env.HOME + '/hanging';
if (fs.existsSync('totals.js') && !fs.existsSync(hanging)) {
  fs.writeFileSync(hanging, String(process.pid));
  setInterval(() => {}, 1000);
}
const failing = fs.readdirSync('.').filter((name) => /^(?!check).*js$/.test(name) && fs.readFileSync(name, 'utf8').includes('BUG'));
console.log(failing.length + ' failing');
for (const name of failing) console.log('  at ' + name);
process.exitCode = failing.length;`;

export function checkedProject(world) {
  const user = repositoryAt(world.project);
  user.git('config', 'user.name', 'Ada');
  user.git('config', 'user.email', 'ada@example.com');
  user.write('check.js', CHECK_SCRIPT);
  user.write('notes.txt', 'Notes\n');
  user.commit('Begin', '.');
  user.write('notes.txt', 'Half a thought\n');
  return user;
}

export function badNight(world) {
  const user = checkedProject(world);
  const night = () => world.records().find((record) => record.night).night;
  const write = (name, content) => (call) =>
    useTool('Write', { file_path: path.join(night().folder, name), content })(call);
  const resetAt = world.in(3600);
  const tooLong = apiError(400, 'invalid_request_error', 'prompt is too long: 250000 tokens > 200000 maximum');
  const replies = {
    'Add the totals': inOrder(write('totals.js', 'export const total = 1;\n'), answer('Added `total`, with a test.')),
    'Round the tax half-even': inOrder(
      write('tax.js', '// BUG\n'),
      answer('The tax is rounded.'),
      answer('I cannot find the cause.'),
    ),
    'Export as CSV': inOrder(
      write('csv.js', '// BUG\n'),
      answer('Exported.'),
      write('csv.js', '// Mended\n'),
      answer('Mended the quoting.'),
    ),
    'Regenerate the fixtures': inOrder(
      useTool('Bash', { command: 'node scripts/gen-fixtures.js' }),
      answer('I was not allowed to.'),
    ),
    'Add a currency field': inOrder(
      write('currency.js', '// EUR\n'),
      answer('Added the field.\n\nShall I also migrate the old data?'),
    ),
    'Read the whole archive': tooLong,
    'Document the API': limitUntil(resetAt, inOrder(write('api.md', '# API\n'), answer('Documented.'))),
  };
  const titles = Object.keys(replies);
  user.write('TODO.md', titles.map((title) => `- [ ] ${title}\n`).join(''));
  const titleOf = (conversation) => {
    const { text } = world.api.prompts.find((prompt) => prompt.conversation === conversation);
    return titles.find((title) => text.includes(title));
  };
  world.api.reply = (call) => replies[titleOf(call.conversation)](call);
  const checkout = () => [user.git('status', '--porcelain=v2', '--branch'), user.git('diff', 'HEAD')];
  const before = checkout();

  return {
    user,
    night,
    replies,
    write,
    /** The pid of the first task's check, once it hangs. */
    hangingCheck: () => until(() => Number(fs.readFileSync(path.join(world.home, 'hanging'), 'utf8'))),
    async passLimit() {
      await until(() => world.records()[0].recovery.phase.wait?.stop.resetAt === resetAt, 150_000);
      world.jumpTo(resetAt);
      await until(() => world.records()[0].timeline.some(({ type }) => type === 'queue-finished'));
    },
    assertOutcome() {
      const { branch, base } = night();
      const changedOn = (name) => user.git('diff', '--name-only', base, name).trim().split('\n');
      assert.deepEqual(changedOn(branch), ['api.md', 'csv.js', 'currency.js', 'totals.js']);
      assert.deepEqual(changedOn(`${branch}-task-2`), ['tax.js', 'totals.js']);
      assert.equal(user.git('show', `${branch}:csv.js`), '// Mended\n');
      assert.deepEqual(checkout(), before);
      const turns = titles.map(
        (title) => world.api.prompts.filter(({ conversation }) => titleOf(conversation) === title).length,
      );
      assert.deepEqual(turns, [1, 3, 2, 1, 1, 1, 2]);
    },
  };
}
