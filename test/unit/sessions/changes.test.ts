import assert from 'node:assert/strict';
import fs from 'node:fs';
import { changesBetween, treeStateOf } from '../../../src/sessions/changes';
import { isWindows, onPosix } from '../../support/platforms';
import { scratchFolder, writeScript } from '../../support/profile';
import { repositoryAt } from '../../support/repository';

const ODD_NAME = isWindows ? 'new dir/é x' : 'new dir/é "x"';

describe('the changes in git during a task', function () {
  this.timeout(30_000);
  let home, repository;
  beforeEach(() => (repository = repositoryAt(`${(home = scratchFolder())}/app`)));
  afterEach(() => fs.rmSync(home, { recursive: true }));

  async function during(work, endsIn = repository.root) {
    const since = Date.now() - 20;
    const { baseline } = await treeStateOf(repository.root);
    work();
    const changes = await changesBetween(baseline, since, await treeStateOf(endsIn, baseline));
    return { ...changes, subjects: changes.subjects.map((subject) => subject.replace(/^\w+ /, '')) };
  }

  it('counts what was committed or not, and not what was dirty before and stayed the same', async () => {
    const { write, commit, git, root } = repository;
    const tracked = ['edited', 'deleted', 'dirty', 'dirtier', 'reverted', 'clean'];
    for (const name of tracked) write(name);
    write('.gitignore', 'ignored');
    commit('start', '.');
    for (const name of ['dirty', 'dirtier', 'reverted', 'touched', 'only committed', 'removed']) write(name, 'before');
    const changes = await during(() => {
      write(ODD_NAME);
      commit('one', 'new dir', 'only committed');
      write('edited', 'x');
      commit('two \x1b[2J', 'edited');
      for (const name of ['edited', 'dirtier', 'untracked/a', 'untracked/b', 'ignored']) write(name, 'after!');
      write('touched', 'before');
      git('checkout', 'reverted');
      for (const name of ['deleted', 'removed']) fs.rmSync(`${root}/${name}`);
    });
    assert.deepEqual(changes, {
      commits: 2,
      files: 9,
      subjects: ['one', 'two ␛[2J'],
      paths: [
        'deleted',
        'dirtier',
        'edited',
        ODD_NAME,
        'only committed',
        'removed',
        'reverted',
        'untracked/a',
        'untracked/b',
      ],
      earlier: { count: 1, paths: ['only committed'] },
      uncommitted: { count: 5, paths: ['deleted', 'dirtier', 'edited', 'untracked/a', 'untracked/b'] },
    });
  });

  it('reads a repository with no commit yet', async () => {
    const { write, commit } = repository;
    assert.deepEqual(await during(() => write('a')), {
      commits: 0,
      files: 1,
      subjects: [],
      paths: ['a'],
      uncommitted: { count: 1, paths: ['a'] },
    });
    const first = () => (write('b'), commit('first', '.'));
    assert.deepEqual(await during(first), {
      commits: 1,
      files: 2,
      subjects: ['first'],
      paths: ['a', 'b'],
      earlier: { count: 1, paths: ['a'] },
    });
  });

  it('follows a task into a worktree', async () => {
    const { write, git, commit } = repository;
    write('a');
    commit('start', '.');
    write('a', 'dirty in the main tree');
    const work = () => {
      git('worktree', 'add', '../side');
      write('../side/sub/b');
      git('-C', '../side', 'commit', '--allow-empty', '-m', 'there');
    };
    const changes = await during(work, `${home}/side/sub`);
    assert.deepEqual(changes, {
      commits: 1,
      files: 1,
      subjects: ['there'],
      paths: ['sub/b'],
      uncommitted: { count: 1, paths: ['sub/b'] },
    });
  });

  it('keeps a small baseline of a very dirty tree, and still finds the change', async () => {
    const { write, root } = repository;
    for (let index = 1000; index < 1700; index++) {
      write(`junk/${index}`);
      fs.utimesSync(`${root}/junk/${index}`, 1e9, 1e9);
    }
    assert.equal(Object.keys((await treeStateOf(root)).baseline.dirty).length, 500);
    const { paths } = await during(() => ['junk/1000', 'junk/1699', 'z'].forEach((name) => write(name, 'new')));
    assert.deepEqual(paths, ['junk/1000', 'junk/1699', 'z']);
  });

  it('gives nothing outside git, or in a broken repository', async () => {
    fs.rmSync(`${repository.root}/.git/HEAD`);
    assert.deepEqual([await treeStateOf(home), await treeStateOf(repository.root)], [undefined, undefined]);
  });

  onPosix("runs none of the repository's programs, and writes nothing", async () => {
    const { write, commit, git, root } = repository;
    const trap = (name) => writeScript(`${home}/traps/${name}`, `#!/bin/sh\necho ${name} >> ${home}/sprung\nexit 1\n`);
    const inner = repositoryAt(`${root}/inner`);
    for (const each of [inner, repository]) {
      each.write('.gitattributes', 'a filter=one.two diff=d\nb filter=long\n');
      for (const name of ['a', 'b']) each.write(name);
      each.commit('start', '.');
    }
    const { baseline } = await treeStateOf(root);
    write('a', 'c');
    commit('next', 'a');
    for (const [place, each] of Object.entries({ inner, outer: repository })) {
      const keys = `core.fsmonitor core.pager filter.one.two.clean filter.one.two.smudge filter.long.process
        diff.d.textconv diff.d.command diff.external gpg.program`.split(/\s+/);
      for (const key of keys) each.git('config', key, trap(`${place}-${key}`));
      for (const key of ['log.showSignature', 'status.submoduleSummary']) each.git('config', key, 'true');
      fs.cpSync(trap(`${place}-hook`), `${each.root}/.git/hooks/post-index-change`);
      // Git must now read these files to learn that they are unchanged.
      for (const name of ['a', 'b']) fs.utimesSync(`${each.root}/${name}`, 1e9, 1e9);
    }
    const written = () => ['.git', '.git/index', 'inner/.git'].map((name) => fs.statSync(`${root}/${name}`).mtimeMs);
    const before = written();

    const { commits, paths } = await changesBetween(baseline, 0, await treeStateOf(root, baseline));
    assert.deepEqual([commits, paths, written()], [1, ['a'], before]);
    assert.equal(fs.existsSync(`${home}/sprung`), false);

    assert.throws(() => (git('status'), git('config', 'filter.long.required', 'true'), write('b', 'd'), git('diff')));
    const sprung = fs.readFileSync(`${home}/sprung`, 'utf8');
    for (const name of ['outer-core.fsmonitor', 'outer-filter']) assert.ok(sprung.includes(name), name);
  });
});
