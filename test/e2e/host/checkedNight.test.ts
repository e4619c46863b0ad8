import assert from 'node:assert/strict';
import fs from 'node:fs';
import { identify, livenessOf } from '../../../src/platform/processes/processes';
import { badNight, CHECK, checkedProject } from '../../support/checkedNight';
import { commandOf, killHost } from '../../support/command';
import { inWorld } from '../../support/hostWorld';
import { answer, inOrder, slowAnswer, useTool } from '../../support/mockApi';
import { until } from '../../support/wait';

describe('a checked night, from a shell', () => {
  it(
    'loses one task to each bad one, through a reboot in a check, and takes an answer in the morning',
    inWorld(async (world) => {
      const { run, refused, status, report } = commandOf(world);
      const { user, night, replies, write, ...course } = badNight(world);
      const flags = ['--night', '--check', CHECK, '--permission-mode', 'acceptEdits'];
      const { stdout, stderr } = await run('session', 'queue', '--file', 'TODO.md', ...flags);
      const { branch, worktree } = night();
      assert.match(stdout, /Queued 7 prompts to project \(night\)[^]*on the branch night\/\d{4}-\d\d-\d\d/);
      assert.match(
        stderr,
        /outside Claude's permissions[^]*uncommitted changes in notes\.txt, TODO\.md[^]*goes to sleep/,
      );
      assert.doesNotMatch(stderr, /refused|dialog/);
      assert.deepEqual(
        (await status()).map((each) => [each.cwd, each.branch]),
        [[world.project, branch]],
      );

      const leftover = await identify(await course.hangingCheck());
      await killHost(world);
      await run('session', 'revive', '--all');
      await course.passLimit();
      assert.equal(await livenessOf(leftover), 'dead');
      course.assertOutcome();

      const outcomes = async () =>
        (await report()).tasks.map(({ number, outcome, check, problems }) =>
          [number, outcome, check, ...problems.map(({ type }) => type)].join(' '),
        );
      assert.deepEqual(await outcomes(), [
        '1 finished passed',
        '2 stopped failed check-failed',
        '3 finished passed',
        '4 finished passed refused',
        '5 finished passed asked',
        '6 stopped  error',
        '7 finished passed',
      ]);
      const page = (await run('session', 'report')).stdout;
      assert.match(
        page,
        /^7 tasks: 3 passed, 4 need you +on branch night\/.*\n2  failed +Round the tax half-even +node check.js: 1 failing; set aside\n/,
      );
      assert.match(page, /"Bash\(node scripts\/gen-fixtures\.js\)"/);
      assert.match((await run('session', 'diff', '2')).stdout, /^diff --git a\/tax\.js[^]*\+\/\/ BUG\n$/);
      assert.match((await run('session', 'diff', '4')).stderr, /changed nothing/);
      assert.match(await refused('session', 'diff', '8'), /no task 8/);
      assert.match(await refused('session', 'skip'), /Nothing was done/);

      replies['Round the tax half-even'] = inOrder(write('tax.js', '// Half-even\n'), answer());
      await run('session', 'retry', '2', 'Use Math.round');
      await until(async () => (await outcomes())[1] === '2 finished passed');
      assert.match(world.api.prompts.at(-1).history.join(), /Round the tax[^]*Use Math\.round/);
      await until(() => user.git('show', `${branch}:tax.js`) === '// Half-even\n');

      const morning = await until(
        async () => /git merge [^]*task 2:[^]*/.exec((await run('session', 'report')).stdout)?.[0],
      );
      await run('session', 'end');
      assert.equal(fs.existsSync(worktree), false);
      for (const command of [/git (merge .*)/, /task 3: +git (.*)/]) user.git(...command.exec(morning)[1].split(' '));
      assert.equal(user.git('ls-files'), 'api.md\ncheck.js\ncurrency.js\nnotes.txt\ntax.js\ntotals.js\n');
    }),
  );

  it(
    'loses one task each to a stall, a skip, a shell that runs on and a move to another worktree',
    inWorld(async (world) => {
      const { run, report } = commandOf(world, { CLAUDE_AUTO_STALL_AFTER: '8s' });
      const user = checkedProject(world);
      user.write('.claude/settings.local.json', '{ "permissions": { "allow": ["Bash", "EnterWorktree"] } }');
      const bash = (command, more) => useTool('Bash', { command, ...more });
      const hangs = slowAnswer(new Promise(() => {}));
      const pidFile = `${world.home}/shell`;
      const replies = {
        Stall: inOrder(bash('touch stall.txt'), hangs),
        Hang: inOrder(bash('touch hang.txt'), hangs),
        Serve: inOrder(
          bash(`echo $$ > ${pidFile}; while :; do touch served.txt; sleep 0.1; done`, { run_in_background: true }),
          answer(),
        ),
        Move: inOrder(useTool('EnterWorktree', { name: 'side' }), bash('touch moved.txt'), answer()),
        Last: inOrder(bash('mkdir sub && cd sub && touch last.txt'), answer()),
      };
      world.api.reply = (call) =>
        replies[world.api.prompts.find(({ conversation }) => conversation === call.conversation).text](call);
      user.write(
        'TODO.md',
        Object.keys(replies)
          .map((title) => `- ${title}\n`)
          .join(''),
      );
      await run('session', 'queue', '--file', 'TODO.md', '--night', '--check', CHECK);
      const { folder, branch, base } = world.records()[0].night;

      await until(() => fs.existsSync(`${folder}/hang.txt`));
      await run('session', 'skip');
      await until(
        () => fs.existsSync(`${folder}/served.txt`) && world.records()[0].recovery.inHand.stage.name === 'ending',
      );
      const shell = await identify(Number(fs.readFileSync(pidFile, 'utf8')));
      await run('session', 'skip');
      await until(() => world.records()[0].timeline.some(({ type }) => type === 'queue-finished'));

      assert.deepEqual(
        (await report()).tasks.map(({ outcome, check, problems }) => [
          outcome,
          check,
          ...problems.map(({ type }) => type),
        ]),
        [
          ['stopped', null, 'stalled'],
          ['stopped', null, 'skipped'],
          ['stopped', null, 'skipped'],
          ['stopped', null, 'error'],
          ['finished', 'passed'],
        ],
      );
      assert.deepEqual(
        ['-task-1', '-task-2', '-task-3', ''].map((side) => user.git('diff', '--name-only', base, branch + side)),
        ['stall.txt\n', 'hang.txt\n', 'served.txt\n', 'sub/last.txt\n'],
      );
      assert.equal(await livenessOf(shell), 'dead');
    }),
  );

  it(
    'says what would cost the night before the user leaves, and is joined only when asked',
    inWorld(async (world) => {
      const { run, refused, status } = commandOf(world, { CLAUDE_AUTO_KEEP_AWAKE: 'false' });
      assert.match(await refused('session', 'queue', 'One', '--night'), /not in a git repository/);
      assert.deepEqual([world.records(), fs.readdirSync(world.project)], [[], []]);
      checkedProject(world);
      const later = ['--at', '2h'];
      const { stdout, stderr } = await run(
        'session',
        'queue',
        'One',
        '--night',
        '--check',
        'echo 3 failing; exit 1',
        ...later,
      );
      assert.match(stdout, /The queue starts at/);
      assert.match(stderr, /check fails already[^]*3 failing/);
      assert.match(stderr, /mode "default", Claude's edits will be refused/);
      await run('session', 'queue', 'Two', '--night');
      assert.match(
        await refused('session', 'queue', 'Three', '--night', '--permission-mode', 'auto'),
        /its own permission mode/,
      );
      assert.match((await run('session', 'queue')).stdout, /2 prompts in the queue of project \(night\)/);
      await run('session', 'queue', 'By day', ...later);
      assert.deepEqual(
        (await status()).map(({ name, queued }) => [name, queued]),
        [
          ['project (night)', 2],
          ['project (shell)', 1],
        ],
      );
      assert.deepEqual(world.api.texts, []);
    }),
  );

  it(
    'names rules that do allow what was refused',
    inWorld(async (world) => {
      const { run, report } = commandOf(world);
      const user = checkedProject(world);
      const turn = () =>
        inOrder(
          (call) => useTool('Write', { file_path: `${world.records()[0].night.folder}/src/a.js`, content: 'a' })(call),
          useTool('Bash', { command: "node check.js && node -e \"fs.writeFileSync('b.js', 'b')\"" }),
          answer(),
        );
      const ended = () => until(async () => (await report()).tasks.find(({ outcome }) => outcome === 'finished'));
      world.api.reply = turn();
      await run('session', 'queue', 'Write both', '--night');
      assert.equal((await ended()).problems.length, 2);
      const rules = (await run('session', 'report')).stdout.match(/(?<=^ {6})".*/gm);
      user.write('.claude/settings.local.json', `{ "permissions": { "allow": [${rules.join()}] } }`);
      // A running Claude reads its settings again only after a moment, and gives no sign of it.
      await killHost(world);
      world.api.reply = turn();
      await run('session', 'retry', '1');
      const { problems, changes } = await ended();
      assert.deepEqual([problems, changes], [[], { commits: 1, files: 2 }], rules.join());
      // A run that changes nothing leaves the task with what it had.
      await run('session', 'retry', '1');
      assert.deepEqual((await ended()).changes, changes);
    }),
  );

  it(
    'says which task asks what where a dialog can open, and skips that task',
    inWorld(async (world) => {
      const { run, report } = commandOf(world);
      world.api.reply = inOrder(useTool('Bash', { command: 'node migrate.js' }), answer());
      await world.cli(['session', 'queue', '--file', '-'], { input: '- Migrate\n- Tidy up\n' }).done;
      const asks =
        /^Needs you: Task 1, "Migrate", is waiting for your answer to a dialog, about Bash: node migrate\.js$/m;
      await until(async () => asks.test((await run('session', 'report')).stdout));
      assert.match((await run('session', 'skip')).stdout, /Skipped "Migrate"/);
      await until(async () => (await report()).tasks[1].outcome === 'finished');
      assert.match((await run('session', 'report')).stdout, /^2 tasks: 1 finished, 1 skipped[^]*Nothing needs you/);
    }),
  );

  it(
    'says that Claude asks about trust, also where the queue starts later',
    inWorld(async (world) => {
      fs.mkdirSync((world.project = `${world.home}/untrusted`));
      checkedProject(world);
      for (const flags of [['--night'], []]) {
        const { stdout } = await commandOf(world).run('session', 'queue', 'One', '--at', '2h', ...flags);
        assert.match(stdout, /needs you.*trust the folder.*session attach/);
      }
    }),
  );
});
