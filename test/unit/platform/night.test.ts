import assert from 'node:assert/strict';
import childProcess from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { contentOf, filesBetween, patchBetween } from '../../../src/platform/git/git';
import { bringBack, endNight, keepWork, openNight, planNight, setAside } from '../../../src/platform/git/night';
import { isWine } from '../../support/platforms';
import { seeded } from '../../support/random';
import { checkoutAt, repositoryAt } from '../../support/repository';

describe("a night's git", () => {
  const { execFile } = childProcess;
  const environment = { ...process.env };
  let scratch;
  beforeEach(() => {
    scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'night-')));
    Object.assign(process.env, { GIT_CONFIG_GLOBAL: path.join(scratch, 'none'), GIT_CONFIG_NOSYSTEM: '1' });
  });
  afterEach(() => {
    childProcess.execFile = execFile;
    for (const name of ['GIT_CONFIG_GLOBAL', 'GIT_CONFIG_NOSYSTEM']) delete process.env[name];
    Object.assign(process.env, environment);
    fs.rmSync(scratch, { recursive: true, force: true });
  });

  const BRANCH = 'night/2027-01-12';
  const plan = (folder) => planNight(folder, { date: '2027-01-12', configDir: path.join(scratch, 'config') });
  const read = (checkout, name) => fs.readFileSync(path.join(checkout.root, name), 'utf8');
  const has = (checkout, name) => fs.existsSync(path.join(checkout.root, name));
  const filesOn = (user, branch) => user.git('ls-tree', '-r', '--name-only', branch).trim().split('\n');
  const asUserLeftIt = (user) => [user.git('status', '--porcelain=v2', '--branch'), user.git('diff', 'HEAD')];
  const aside = (night, good, key = 'first') => setAside(night, { good, name: 'task-2', key, message: 'Task 2' });

  function project(name = 'my app') {
    const user = repositoryAt(path.join(scratch, name));
    user.git('config', 'user.name', 'Ada');
    user.git('config', 'user.email', 'ada@example.com');
    user.write('.gitignore', '.env*\nnode_modules/\n*.log\n');
    user.write('a.txt', 'a\n');
    user.write('sub/b.txt', 'b\n');
    user.commit('First', '.');
    return user;
  }

  async function begin(user = project(), folder = user.root) {
    const { night, unseen } = (await plan(folder)).value;
    await openNight(night);
    return { user, night, unseen, work: checkoutAt(night.worktree) };
  }

  function furnished(name?) {
    const user = project(name);
    const [copied, linked] = isWine ? [['node_modules/'], []] : [[], ['node_modules/']];
    user.write('.worktreeinclude', ['.env', 'notes.txt', ...copied].join('\n'));
    const symlinkDirectories = [...linked, '../out', 'missing'];
    user.write('.claude/settings.json', JSON.stringify({ worktree: { symlinkDirectories } }));
    for (const file of ['.env', 'notes.txt', 'other.log', 'node_modules/x/index.js']) user.write(file);
    user.write('a.txt', 'half done\n');
    return user;
  }

  it('is refused with the cause, and leaves nothing behind', async () => {
    assert.match((await plan(scratch)).problem, /not in a git repository/);
    const user = repositoryAt(path.join(scratch, 'new'));
    assert.match((await plan(user.root)).problem, /no commit yet/);
    user.write('a');
    user.commit('First', 'a');
    user.git('config', 'user.useConfigOnly', 'true');
    assert.match((await plan(user.root)).problem, /no identity/);
    assert.deepEqual(fs.readdirSync(user.root), ['.git', 'a']);
  });

  it("begins from the commit, with what is to be brought, unseen in the user's checkout", async () => {
    const user = furnished();
    user.write('sub/.claude/settings.local.json', '{}');
    user.git('add', 'a.txt');
    const before = asUserLeftIt(user);
    const { night, unseen, work } = await begin(user, path.join(user.root, 'sub'));
    assert.equal(night.folder, path.join(user.root, '.claude', 'worktrees', 'night-2027-01-12', 'sub'));
    assert.deepEqual(unseen, ['a.txt', '.worktreeinclude', 'notes.txt']);
    assert.equal(read(work, 'a.txt'), 'a\n');
    const names = ['.env', 'node_modules/x', '.claude/settings.json', 'sub/.claude/settings.local.json'];
    assert.deepEqual(
      [...names, 'notes.txt', 'other.log', '../out'].filter((name) => has(work, name)),
      names,
    );
    assert.deepEqual(await keepWork(night, 'Nothing'), { head: night.base, aside: null });
    assert.deepEqual(asUserLeftIt(user), before);
    assert.equal(await endNight(night), true);
    assert.deepEqual([has(work, '.'), has(user, 'node_modules/x/index.js')], [false, true]);
    assert.equal(user.git('rev-parse', BRANCH).trim(), night.base);
  });

  it('finds a name that is free', async () => {
    const { user } = await begin();
    assert.equal((await plan(user.root)).value.night.branch, `${BRANCH}-2`);
    const other = project('other');
    other.git('branch', 'night');
    assert.equal((await begin(other)).night.branch, 'night-2027-01-12');
  });

  it('commits with no hook or signature, through filters, and past a stale lock', async function () {
    if (isWine) this.skip();
    const user = project();
    user.git('config', 'filter.rot.clean', 'tr a-z n-za-m');
    user.git('config', 'filter.rot.smudge', 'tr a-z n-za-m');
    user.write('.gitattributes', '*.big filter=rot\n');
    user.write('old.big', 'old');
    user.commit('Filter', '.');
    user.git('config', 'commit.gpgSign', 'true');
    for (const hook of ['pre-commit', 'post-checkout', 'reference-transaction']) {
      fs.writeFileSync(path.join(user.root, '.git/hooks', hook), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    }
    const { night, work } = await begin(user);
    assert.equal(read(work, 'old.big'), 'old');
    work.write('new.big', 'new');
    const lock = path.join(user.root, '.git/worktrees/night-2027-01-12/index.lock');
    fs.writeFileSync(lock, '');
    fs.utimesSync(lock, 1, 1);
    const { head } = await keepWork(night, '--amend $(x)');
    assert.equal(user.git('log', '-1', '--format=%H %an %s', BRANCH), `${head} Ada --amend $(x)\n`);
    assert.equal(user.git('cat-file', 'blob', `${BRANCH}:new.big`), 'arj');
  });

  it('runs one git command when nothing has changed', async () => {
    const { night } = await begin(furnished());
    let count = 0;
    childProcess.execFile = (...args) => (count++, execFile(...args));
    await keepWork(night, 'Nothing');
    assert.equal(count, 1);
  });

  it('neither commits nor removes ignored files, whatever a task does to .gitignore', async () => {
    const { user, night, work } = await begin(furnished());
    work.write('.gitignore', 'build/\n!.env.example\n');
    for (const file of ['build/out.js', 'new.log', '.env.example']) work.write(file);
    work.git('add', '--all');
    const { branch } = await aside(night, night.base);
    assert.deepEqual(filesOn(user, branch), ['.env.example', '.gitignore', 'a.txt', 'sub/b.txt']);
    assert.equal((await keepWork(night, 'Next')).head, night.base);
    assert.equal(await endNight(night), false);
    for (const file of ['build/out.js', 'new.log', '.env', 'node_modules/x']) assert.ok(has(work, file), file);
  });

  it('does not write over a file that a task has begun to ignore', async () => {
    const { night, work } = await begin();
    work.git('rm', '--cached', 'a.txt');
    work.write('.gitignore', 'a.txt\n');
    work.write('a.txt', 'secret');
    await aside(night, night.base);
    assert.deepEqual([read(work, 'a.txt'), read(work, 'a.txt.kept')], ['a\n', 'secret']);
    assert.equal((await keepWork(night, 'Next')).head, night.base);
  });

  it('sets aside a file that git could not delete, as when it is open on Windows', async () => {
    const { user, night, work } = await begin();
    work.write('open.txt');
    childProcess.execFile = (program, args, options, done) =>
      execFile(program, args, options, (...answer) => {
        if (args.includes('checkout')) work.write('open.txt');
        done(...answer);
      });
    const { branch } = await aside(night, night.base);
    assert.ok(filesOn(user, branch).includes('open.txt'));
    assert.equal((await keepWork(night, 'Task 3')).head, night.base);
  });

  it('sets work aside and brings it back, or says why not', async () => {
    const { user, night, work } = await begin();
    assert.equal(await aside(night, night.base, 'empty'), null);
    work.write('a.txt', 'bad\n');
    fs.rmSync(path.join(work.root, 'sub'), { recursive: true });
    const first = await aside(night, night.base);
    assert.deepEqual([first.branch, read(work, 'a.txt')], [`${BRANCH}-task-2`, 'a\n']);
    assert.deepEqual(await aside(night, night.base), first);
    work.write('a.txt', 'later\n');
    const { head } = await keepWork(night, 'Task 3');
    assert.match((await bringBack(night, first, 'Back')).problem, /conflicts with later work in a\.txt/);
    assert.deepEqual([work.git('status', '--porcelain'), work.git('rev-parse', 'HEAD').trim()], ['', head]);
    assert.equal((await aside(night, night.base, 'second')).branch, `${BRANCH}-task-2-2`);
    work.write('c.txt');
    const back = await bringBack(night, first, 'Back');
    assert.deepEqual(await bringBack(night, first, 'Back'), back);
    assert.deepEqual([filesOn(user, BRANCH), read(work, 'a.txt')], [['.gitignore', 'a.txt', 'c.txt'], 'bad\n']);
  });

  it("joins work from a branch of Claude's, and keeps it apart where it conflicts", async () => {
    const { user, night, work } = await begin();
    work.write('a.txt', 'one\n');
    await keepWork(night, 'Task 1');
    work.git('checkout', '-b', 'fix', night.base);
    work.write('fix.txt');
    const { head } = await keepWork(night, 'Task 2');
    assert.deepEqual([read(work, 'a.txt'), read(work, 'fix.txt')], ['one\n', 'fix.txt']);
    assert.equal(user.git('rev-parse', 'fix').trim(), night.base);
    work.git('checkout', 'fix');
    work.write('a.txt', 'three\n');
    const kept = await keepWork(night, 'Task 3');
    assert.deepEqual([kept.head, user.git('show', `${kept.aside.branch}:a.txt`)], [head, 'three\n']);
  });

  it("makes the worktree again, and never takes the user's checkout for it", async () => {
    const { user, night, work } = await begin(furnished());
    const before = asUserLeftIt(user);
    work.write('one.txt');
    const { head } = await keepWork(night, 'Task 1');
    fs.rmSync(work.root, { recursive: true });
    await openNight(night);
    assert.ok(has(work, 'one.txt') && has(work, '.env'));
    work.write('two.txt');
    fs.rmSync(path.join(work.root, '.git'));
    assert.equal((await keepWork(night, 'Task 2')).head, head);
    assert.ok(fs.existsSync(path.join(`${work.root}-left`, 'two.txt')));
    assert.deepEqual(asUserLeftIt(user), before);
    work.write('three.txt');
    assert.equal(await endNight(night), false);
  });

  it('gives the diff of a range as a patch, and as files', async () => {
    const { user, night, work } = await begin();
    work.git('mv', 'sub/b.txt', 'é.txt');
    work.write('a.txt', 'A\n');
    work.write('new.txt', 'new');
    const { head } = await keepWork(night, 'Task');
    assert.match(String(await patchBetween(user.root, night.base, head)), /^-a\n\+A$[^]*rename to é\.txt/m);
    const shown = async (file) => file && `${file.path}: ${String(await contentOf(user.root, file.object))}`;
    const files = await filesBetween(user.root, night.base, head);
    assert.deepEqual(
      await Promise.all(files.map(async (file) => [await shown(file.before), await shown(file.after)])),
      [
        ['a.txt: a\n', 'a.txt: A\n'],
        [null, 'new.txt: new'],
        ['sub/b.txt: b\n', 'é.txt: b\n'],
      ],
    );
    assert.equal((await filesBetween(user.root, null, night.base)).length, 3);
  });

  describe('killed between any two git commands', () => {
    const conflict = (work, mark, command) => {
      work.git('checkout', '-b', `theirs-${mark}`);
      work.write('a.txt', `${mark}-theirs\n`);
      work.commit('Theirs', 'a.txt');
      work.git('checkout', BRANCH);
      work.write('a.txt', `${mark}-ours\n`);
      work.commit('Ours', 'a.txt');
      assert.throws(() => work.git(command, `theirs-${mark}`));
    };
    const HABITS = [
      () => {},
      (work, mark) => (work.write(`${mark}-own`), work.commit('Own', `${mark}-own`)),
      (work, mark) => work.git('checkout', '-b', mark),
      (work, mark) => (work.git('checkout', '--detach'), work.write(`${mark}-own`), work.commit('Own', `${mark}-own`)),
      (work, mark, night) => work.git('checkout', '-b', mark, night.base),
      (work, mark, night) => work.git('reset', '--hard', night.base),
      (work, mark) => conflict(work, mark, 'merge'),
      (work, mark) => conflict(work, mark, 'rebase'),
    ];

    /** Takes a step again and again, each time killed a little later, until it gets through. */
    async function despiteKills(random, step) {
      for (let allowed = random.below(3); ; allowed += 1 + random.below(3)) {
        let left = allowed;
        const killed = new Promise((resolve) => {
          childProcess.execFile = (...args) => (left-- > 0 ? execFile(...args) : (resolve(undefined), {}));
        });
        const done = await Promise.race([killed, step().then((value) => ({ value }))]);
        if (done) return done.value;
      }
    }

    for (let seed = 0; seed < Number(process.env.NIGHT_SEEDS ?? 4); seed++) {
      it(`loses nothing, with seed ${seed}`, async () => {
        const random = seeded(seed);
        const user = furnished();
        const before = asUserLeftIt(user);
        const { night } = (await plan(user.root)).value;
        const work = checkoutAt(night.worktree);
        await despiteKills(random, () => openNight(night));
        work.write('first.txt', 'first');
        const written = ['first'];
        for (const turn of [0, 1]) {
          const mark = `mark${turn}`;
          const { head: good } = await despiteKills(random, () => keepWork(night, 'Edits'));
          HABITS[(2 * seed + turn) % HABITS.length](work, mark, night);
          for (const file of [`${mark}.txt`, `${mark}.log`]) work.write(file);
          written.push(`${mark}.txt`, read(work, 'a.txt'), ...(has(work, `${mark}-own`) ? [`${mark}-own`] : []));
          if (random.chance(0.4)) await despiteKills(random, () => keepWork(night, mark));
          else {
            const side = await despiteKills(random, () => aside(night, good, mark));
            assert.equal(work.git('rev-parse', 'HEAD').trim(), good);
            assert.ok(user.git('log', '--branches', '--format=%H').includes(side.head));
            if (random.chance(0.5)) await despiteKills(random, () => bringBack(night, side, mark));
          }
          assert.equal(work.git('status', '--porcelain', '--branch'), `## ${BRANCH}\n?? .claude/\n`);
          assert.doesNotMatch(work.git('status'), /rebas|merging/);
          assert.ok(has(work, `${mark}.log`));
        }
        const objects = user.git('rev-list', '--objects', '--branches');
        assert.doesNotMatch(objects, /\.log|\.env|node_modules|\.claude/);
        for (const text of written) {
          const hash = childProcess.execFileSync('git', ['hash-object', '--stdin'], {
            cwd: user.root,
            input: text,
            encoding: 'utf8',
          });
          assert.ok(objects.includes(hash.trim()), text);
        }
        assert.deepEqual(asUserLeftIt(user), before);
      });
    }
  });
});
