import fs from 'node:fs';
import path from 'node:path';
import ignore from 'ignore';
import * as z from 'zod/mini';
import { fail, messageOf, succeed, type Result } from '../../core/result';
import { nativePath, readJson, readText, realPath } from '../files';
import { fieldsOf, readGit, repositoryOf, runGit, treeStatusOf } from './git';
import { Aside, exists, forgetIfGone, isAmong, Night, numbered, Worktree, WORKTREES } from './worktree';

// What a night does in git. After a crash each step is simply taken again, and work is on a branch before any file goes.

export { Aside, Night };

const ClaudeSettings = z.object({ worktree: z.object({ symlinkDirectories: z.array(z.string()) }) });

/** The night that would begin in `folder`, and the uncommitted files that it would not see. It changes nothing. */
export async function planNight(
  folder: string,
  { date, configDir }: { date: string; configDir: string },
): Promise<Result<{ night: Night; unseen: string[] }>> {
  const top = repositoryOf(folder);
  if (!top) return fail(`A night works on a git branch, and ${folder} is not in a git repository.`);
  const root = nativePath(top);
  try {
    const { head: base, dirty } = await treeStatusOf(root);
    if (!base)
      return fail('A night begins from the commit that is checked out, and this repository has no commit yet.');
    const identity = await readGit(root, ['var', 'GIT_AUTHOR_IDENT'], { answers: [128] });
    const [, name, email] = /^(.+) <(.+)>/.exec(identity) ?? [];
    if (!name || !email) {
      return fail(
        'A night commits its work, and git has no identity to commit under. Set user.name and user.email with `git config`.',
      );
    }
    const branches = [...(await branchesOf(root)).keys()];
    const worktreeOf = (branch: string): string => path.join(root, WORKTREES, branch.replace('/', '-'));
    // Git cannot have both a branch `night` and branches below that name.
    const branch = numbered(
      `night${branches.includes('night') ? '-' : '/'}${date}`,
      (each) => branches.some((other) => `${other}/`.startsWith(`${each}/`)) || exists(worktreeOf(each)),
    );
    const worktree = worktreeOf(branch);
    const below = path.relative(root, realPath(folder));
    const links = linksOf([configDir, path.join(root, '.claude'), path.join(folder, '.claude')]);
    const night = { root, worktree, folder: path.join(worktree, below), branch, base, author: { name, email }, links };
    const tracked = new Set(fieldsOf(await readGit(root, ['ls-files', '-z', '--', ':(glob)**/.claude/**'])));
    const brought = new Set([...links, '.claude', path.posix.join(...below.split(path.sep), '.claude')]);
    return succeed({ night, unseen: dirty.filter((file) => tracked.has(file) || !isAmong(brought, file)) });
  } catch (error) {
    return fail(`A night cannot begin in ${root}: ${messageOf(error)}`);
  }
}

function linksOf(settingsFolders: readonly string[]): string[] {
  const named = settingsFolders
    .flatMap((folder) => ['settings.json', 'settings.local.json'].map((name) => path.join(folder, name)))
    .flatMap((file) => readJson(file, ClaudeSettings)?.worktree.symlinkDirectories ?? [])
    .map((link) => path.posix.normalize(link.replaceAll('\\', '/')).replace(/\/$/, ''));
  return [...new Set(named)].filter((link) => !path.isAbsolute(link) && !/^(?:\.\.?|\.git)?(?:\/|$)/.test(link));
}

/** Each branch with its head. */
async function branchesOf(root: string): Promise<Map<string, string>> {
  const rows = await readGit(root, ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads']);
  return new Map([...rows.matchAll(/^(\w+) refs\/heads\/(.+)$/gm)].map(([, head = '', name = '']) => [name, head]));
}

/** Begins the night, or makes its worktree again if that is gone. */
export async function openNight(night: Night): Promise<void> {
  await Worktree.open(night);
}

/** Takes back a night that has not had a task, as far as git allows. */
export async function undoNight(night: Night): Promise<void> {
  const { root, worktree, branch, base } = night;
  try {
    // One that was never furnished holds only a part of a checkout.
    if (!Worktree.find(night)) fs.rmSync(worktree, { recursive: true, force: true });
    if (await endNight(night)) await runGit(root, ['update-ref', '-d', `refs/heads/${branch}`, base]);
    for (const folder of [WORKTREES, path.dirname(WORKTREES)]) fs.rmdirSync(path.join(root, folder));
  } catch {
    // What is left is not ours, or not empty.
  }
}

/** Removes the worktree if nothing would go with it, and says whether it is gone. The branches stay. */
export async function endNight(night: Night): Promise<boolean> {
  await forgetIfGone(night);
  return !exists(night.worktree) || ((await Worktree.find(night)?.removeIfClean()) ?? false);
}

/**
 * Commits whatever is in the worktree, and ends on the night's branch. Work that was done on another branch joins it.
 * Where the two conflict, that work is the `aside`.
 */
export async function keepWork(night: Night, message: string): Promise<{ head: string; aside: Aside | null }> {
  return keep(await Worktree.open(night), message);
}

/**
 * Moves the work since `good` to a side branch that ends in `name`, and returns the worktree to `good`. Null if there is
 * none. Called again with the same `key`, it gives the same answer.
 */
export async function setAside(
  night: Night,
  { good, name, key, message }: { good: string; name: string; key: string; message: string },
): Promise<Aside | null> {
  const tree = await Worktree.open(night);
  const { head, aside: conflicting } = await keep(tree, message);
  const moved = head === good ? conflicting : await onSideBranch(tree, head, name);
  const aside = tree.notes.asides[key] ?? moved;
  if (aside) tree.note({ asides: { ...tree.notes.asides, [key]: aside } });
  if (head !== good) await moveTo(tree, good);
  return aside;
}

/** Puts work that was set aside onto the branch as it is now, as one commit, and gives the new head. */
export async function bringBack(night: Night, aside: Aside, message: string): Promise<Result<string>> {
  const tree = await Worktree.open(night);
  const { head } = await keep(tree, 'Keep edits made in the worktree');
  // The user may have added to the side branch.
  const work = (await branchesOf(night.root)).get(aside.branch) ?? aside.head;
  const joined = await join(tree, head, work, message);
  if (!joined.ok) return fail(`The work on ${aside.branch} cannot come back: ${joined.problem}.`);
  await moveTo(tree, joined.value);
  return joined;
}

/** What git may have been left in the middle of: the file that shows it, and the command that has a `--quit` for it. */
const OPERATIONS = [
  ['rebase-apply/applying', 'am'],
  ['rebase-apply', 'rebase'],
  ['rebase-merge', 'rebase'],
  ['MERGE_HEAD', 'merge'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
  ['sequencer', 'cherry-pick'],
] as const;

async function keep(tree: Worktree, message: string): Promise<{ head: string; aside: Aside | null }> {
  const { branch, root } = tree.night;
  const status = await tree.status();
  const ignored = new Set([...tree.notes.ignored, ...status.ignored.map((file) => file.replace(/\/$/, ''))]);
  if (ignored.size > tree.notes.ignored.length) tree.note({ ignored: [...ignored] });
  const leftOut = new Set([...ignored, ...tree.notes.brought]);
  // Git lists a repository inside this one as a folder, and could only commit a pointer to it.
  const untracked = status.untracked.filter((file) => !file.endsWith('/') && !isAmong(leftOut, file));
  const isOpen = (file: string): boolean => exists(path.join(tree.gitDir, file));
  const last = tree.notes.head;
  const isOnBranch = status.branch === branch;
  const isAsLeft = isOnBranch && status.head === last && !OPERATIONS.some(([file]) => isOpen(file));
  if (isAsLeft && status.changed.length + untracked.length === 0) return { head: last, aside: null };

  if (status.changed.length > 0) await tree.git(['add', '--update']);
  await stage(tree, untracked, leftOut);
  const merging = readText(path.join(tree.gitDir, 'MERGE_HEAD'))?.match(/\w+/g) ?? [];
  const work = await commit(tree, await tree.git(['write-tree']), [status.head ?? last, ...merging], message);
  // Another branch may be the user's, so it is left where it is.
  await tree.git(['update-ref', ...(isOnBranch ? [] : ['--no-deref']), 'HEAD', work]);
  for (const [file, command] of OPERATIONS) if (isOpen(file)) await tree.git([command, '--quit']);

  let [head, aside]: [string, Aside | null] = [work, null];
  const tip = isOnBranch ? work : ((await branchesOf(root)).get(branch) ?? last);
  if (!(await holds(tree, work, tip))) {
    const side = (await holds(tree, tip, work)) ? null : await onSideBranch(tree, work, 'kept');
    const joined = await join(tree, tip, work, message);
    [head, aside] = joined.ok ? [joined.value, null] : [tip, side];
  }
  // A reset or an amend has taken earlier work off the branch.
  if (status.head !== last && !(await holds(tree, head, last))) await onSideBranch(tree, last, 'kept');
  if (isOnBranch) tree.note({ head });
  else await moveTo(tree, head);
  return { head, aside };
}

/** Puts the new files into the index, and takes out of it what Claude has added that belongs in no commit. */
async function stage(tree: Worktree, untracked: readonly string[], leftOut: ReadonlySet<string>): Promise<void> {
  const update = async (flags: string[], files: readonly string[]): Promise<void> => {
    if (files.length > 0)
      await tree.git(['update-index', ...flags, '-z', '--stdin'], { input: `${files.join('\0')}\0` });
  };
  const wasIgnored = await rulesTakenAway(tree);
  await update(
    ['--add', '--remove', '--replace'],
    untracked.filter((file) => !wasIgnored(file)),
  );
  const added = await tree.git([
    'diff-index',
    '--cached',
    '-z',
    '--name-only',
    '--diff-filter=A',
    tree.notes.head,
    '--',
  ]);
  await update(
    ['--force-remove'],
    fieldsOf(added).filter((file) => isAmong(leftOut, file) || wasIgnored(file)),
  );
}

/** Whether a file is ignored by a `.gitignore` as the night found it. An exception that was added since holds. */
async function rulesTakenAway(tree: Worktree): Promise<(file: string) => boolean> {
  const { base, worktree } = tree.night;
  const listing = [
    'diff-index',
    '--cached',
    '-z',
    '--name-only',
    '--diff-filter=MDT',
    base,
    '--',
    ':(glob)**/.gitignore',
  ];
  const tests: ((file: string) => boolean)[] = [];
  for (const name of fieldsOf(await tree.git(listing))) {
    const exceptions = readText(path.join(worktree, name))?.match(/^!.*/gm) ?? [];
    const rules = ignore({ ignoreCase: false, allowRelativePaths: true });
    rules.add(await tree.git(['cat-file', 'blob', `${base}:${name}`])).add(exceptions);
    const folder = name.slice(0, -'.gitignore'.length);
    tests.push((file) => file.startsWith(folder) && rules.ignores(file.slice(folder.length)));
  }
  return (file) => tests.some((test) => test(file));
}

/** A commit of `content`, or the only parent if that has the same. */
async function commit(tree: Worktree, content: string, parents: readonly string[], message: string): Promise<string> {
  const [first = '', ...others] = parents;
  if (others.length === 0 && content === (await tree.git(['rev-parse', `${first}^{tree}`]))) return first;
  const args = ['commit-tree', '--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent]), content];
  return tree.git(args, { input: `${message.replaceAll('\0', '')}\n` });
}

/** Whether `earlier` is in the history of `head`. */
const holds = async (tree: Worktree, head: string, earlier: string): Promise<boolean> =>
  head === earlier || (await tree.run(['merge-base', '--is-ancestor', earlier, head], { answers: [1] })).code === 0;

/** One commit after `onto` that has `work` too. No file or branch is touched. The problem is a clause. */
async function join(tree: Worktree, onto: string, work: string, message: string): Promise<Result<string>> {
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', onto, work];
  const { code, text } = await tree.run(args, { answers: [1, 128, 129] });
  const [content, ...conflicts] = fieldsOf(text);
  if (code === 129) return fail('that takes git 2.38 or later');
  if (!content) return fail('git finds no history that it shares with the branch');
  if (code === 1) return fail(`it conflicts with later work in ${conflicts.slice(0, 5).join(', ')}`);
  return succeed(await commit(tree, content, [onto], message));
}

/** The side branch that is at `head`, which is made if there is none. */
async function onSideBranch(tree: Worktree, head: string, name: string): Promise<Aside> {
  const { root, branch: own } = tree.night;
  const branches = await branchesOf(root);
  const isLocked = (each: string): boolean =>
    exists(path.join(tree.gitDir, '..', '..', 'refs', 'heads', `${each}.lock`));
  const branch = numbered(`${own}-${name}`, (each) => (branches.get(each) ?? head) !== head || isLocked(each));
  if (!branches.has(branch)) await tree.git(['update-ref', `refs/heads/${branch}`, head, '']);
  return { branch, head };
}

/** Moves the night's branch and its worktree, in which all work is committed, to `head`. */
async function moveTo(tree: Worktree, head: string): Promise<void> {
  const { worktree, folder, branch } = tree.night;
  const differing = async (how: 'A' | 'D'): Promise<Set<string>> =>
    new Set(
      fieldsOf(await tree.git(['diff-tree', '-r', '-z', '--name-only', `--diff-filter=${how}`, 'HEAD', head, '--'])),
    );
  const [coming, going] = [await differing('A'), await differing('D')];
  // Git would write over an ignored file that has the name of one that comes back.
  for (const file of tree.notes.ignored.filter((each) => coming.has(each))) {
    const spare = numbered(`${file}.kept`, (each) => exists(path.join(worktree, each)));
    if (exists(path.join(worktree, file))) fs.renameSync(path.join(worktree, file), path.join(worktree, spare));
    tree.note({ ignored: tree.notes.ignored.map((each) => (each === file ? spare : each)) });
  }
  await tree.git(['checkout', '--quiet', '--force', '-B', branch, head, '--']);
  tree.note({ head });
  // On Windows git only warns of a file that it cannot delete since it is open, and the next commit would have it again.
  const left = going.size > 0 ? (await tree.status()).untracked.filter((file) => going.has(file)) : [];
  for (const file of left)
    await fs.promises.rm(path.join(worktree, file), { recursive: true, force: true, maxRetries: 10 });
  fs.mkdirSync(folder, { recursive: true });
}
