import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { MINUTE, SECOND } from '../../core/time/durations';
import { modifiedAt, readJson, readText, replaceFile } from '../files';
import { waitFor } from '../timers';
import { fieldsOf, parseStatus, readGit, runGit, STATUS, type GitOptions, type TreeStatus } from './git';

// A night's worktree: how it is made and furnished, and how git is run in it.

export const Night = z.object({
  /** The top of the user's checkout. */
  root: z.string(),
  worktree: z.string(),
  /** Where Claude works: the folder in the worktree that matches the one that the night was queued from. */
  folder: z.string(),
  branch: z.string(),
  /** The commit that it began from. */
  base: z.string(),
  /** Who commits. It is fixed at the start, since a later host may have another environment. */
  author: z.object({ name: z.string(), email: z.string() }),
  /** Folders that are shared with the user's checkout, from its top. */
  links: z.array(z.string()),
});
export type Night = z.infer<typeof Night>;

/** Work on a side branch. */
export const Aside = z.object({ branch: z.string(), head: z.string() });
export type Aside = z.infer<typeof Aside>;

/** What git cannot tell us later. It lies in git's own folder for the worktree, and goes with it. */
const Notes = z.object({
  /** Where we last left the branch. */
  head: z.string(),
  /** What was brought from the user's checkout. */
  brought: z.array(z.string()),
  /** What has been seen ignored, and stays so whatever becomes of `.gitignore`. */
  ignored: z.array(z.string()),
  asides: z.record(z.string(), Aside),
});
type Notes = z.infer<typeof Notes>;

export const WORKTREES = '.claude/worktrees';

/** A checkout or a commit may pass gigabytes through a filter. */
const WRITING = { timeoutMs: 30 * MINUTE, settings: ['submodule.recurse=false'] };

/** A lock that has not been written to for this long was left by a crash. */
const STALE_LOCK_MS = 10 * SECOND;

/** Whether `file` is one of `paths`, or lies in one. */
export function isAmong(paths: ReadonlySet<string>, file: string): boolean {
  for (let each = file.replace(/\/$/, ''); each !== '.'; each = path.posix.dirname(each)) {
    if (paths.has(each)) return true;
  }
  return false;
}

export const exists = (file: string): boolean => {
  try {
    return Boolean(fs.lstatSync(file));
  } catch {
    return false;
  }
};

/** `name`, or the first of `name-2`, `name-3`… that is not taken. */
export function numbered(name: string, isTaken: (name: string) => boolean): string {
  let free = name;
  for (let number = 2; isTaken(free); number++) free = `${name}-${number}`;
  return free;
}

export class Worktree {
  private constructor(
    readonly night: Night,
    readonly gitDir: string,
    public notes: Notes,
  ) {}

  /** The worktree, if it is there and furnished. */
  static find(night: Night): Worktree | undefined {
    const gitDir = gitDirOf(night);
    const notes = gitDir && readJson(notesIn(gitDir), Notes);
    return gitDir && notes ? new Worktree(night, gitDir, notes) : undefined;
  }

  /** Makes whatever of it is missing. */
  static async open(night: Night): Promise<Worktree> {
    const gitDir = gitDirOf(night) ?? (await register(night));
    const branchLock = path.join(gitDir, '..', '..', 'refs', 'heads', `${night.branch}.lock`);
    await outwait([branchLock, ...['index', 'HEAD', 'ORIG_HEAD'].map((name) => path.join(gitDir, `${name}.lock`))]);
    const tree = Worktree.find(night) ?? (await Worktree.furnish(night, gitDir));
    fs.mkdirSync(night.folder, { recursive: true });
    return tree;
  }

  private static async furnish(night: Night, gitDir: string): Promise<Worktree> {
    const tree = new Worktree(night, gitDir, { head: night.base, brought: [], ignored: [], asides: {} });
    // The index is written last, so a checkout that was cut off has none.
    if (!exists(path.join(gitDir, 'index'))) await tree.git(['read-tree', '--reset', '-u', 'HEAD']);
    const tracked = new Set(fieldsOf(await tree.git(['ls-files', '-z'])));
    const links = night.links.filter((link) => bringLink(night, link));
    const files = (await filesToBring(night)).filter((file) => !tracked.has(file));
    for (const file of files) {
      const copying = { force: false, verbatimSymlinks: true, mode: fs.constants.COPYFILE_FICLONE };
      await fs.promises.cp(path.join(night.root, file), path.join(night.worktree, file), copying);
    }
    // A rule such as `node_modules/` does not match a link, which Claude's own `git add` would then take.
    const ignoredLinks = await ignoredAmong(night.root, links);
    await exclude(
      night.root,
      ignoredLinks.map((link) => `/${link.replace(/[\\*?[ ]/g, '\\$&')}`),
    );
    tree.note({ head: await tree.git(['rev-parse', 'HEAD']), brought: [...links, ...files] });
    return tree;
  }

  note(notes: Partial<Notes>): void {
    this.notes = { ...this.notes, ...notes };
    replaceFile(notesIn(this.gitDir), JSON.stringify(this.notes));
  }

  /** The repository's filters run, as without them a commit would hold other bytes than the user's own do. */
  async run(args: readonly string[], options: GitOptions = {}): Promise<{ code: number; text: string }> {
    const { worktree, author } = this.night;
    const env = {
      // Left to search, git would find the user's checkout if the worktree's `.git` were removed.
      GIT_DIR: this.gitDir,
      GIT_WORK_TREE: worktree,
      GIT_AUTHOR_NAME: author.name,
      GIT_AUTHOR_EMAIL: author.email,
      GIT_COMMITTER_NAME: author.name,
      GIT_COMMITTER_EMAIL: author.email,
    };
    const { code, output } = await runGit(worktree, args, { ...WRITING, env, ...options });
    return { code, text: output.toString().replace(/\n$/, '') };
  }

  async git(args: readonly string[], options?: GitOptions): Promise<string> {
    return (await this.run(args, options)).text;
  }

  async status(): Promise<TreeStatus> {
    return parseStatus(await this.git([...STATUS, '--ignored=matching']));
  }

  /** Removes it, unless it holds anything that neither a branch nor the user's checkout has. */
  async removeIfClean(): Promise<boolean> {
    const { root, worktree, links } = this.night;
    const { branch, changed, untracked, ignored } = await this.status();
    if (branch === null || changed.length > 0) return false;
    const isSpare = (file: string): boolean => isCopy(path.join(worktree, file), path.join(root, file));
    if (![...untracked, ...ignored].every((file) => isSpare(file.replace(/\/$/, '')))) return false;
    // Git for Windows would empty the folder that a junction leads to.
    for (const link of links.map((each) => path.join(worktree, each))) {
      if (exists(link) && fs.lstatSync(link).isSymbolicLink()) fs.unlinkSync(link);
    }
    await runGit(root, ['worktree', 'remove', '--force', worktree], WRITING);
    return true;
  }
}

const notesIn = (gitDir: string): string => path.join(gitDir, 'claude-auto.json');

function gitDirOf({ worktree }: Night): string | undefined {
  const named = /^gitdir: (.+)/.exec(readText(path.join(worktree, '.git')) ?? '')?.[1];
  const gitDir = named && path.resolve(worktree, named);
  return gitDir && exists(path.join(gitDir, 'commondir')) ? gitDir : undefined;
}

/** Has git forget a worktree whose folder is gone. `worktree prune` would forget the user's too. */
export async function forgetIfGone({ root, worktree }: Night): Promise<void> {
  if (!exists(worktree)) await runGit(root, ['worktree', 'remove', '--force', '--force', worktree], { answers: [128] });
}

async function register(night: Night): Promise<string> {
  const { root, worktree, branch, base } = night;
  await exclude(root, [`/${WORKTREES}/night-*/`]);
  // What is left of an earlier one may hold work.
  if (exists(worktree) && fs.readdirSync(worktree).length > 0)
    fs.renameSync(worktree, numbered(`${worktree}-left`, exists));
  else if (exists(worktree)) fs.rmdirSync(worktree);
  await forgetIfGone(night);
  const isBegun = await readGit(root, ['for-each-ref', `refs/heads/${branch}`]);
  const from = isBegun ? [worktree, branch] : ['-b', branch, worktree, base];
  await runGit(root, ['worktree', 'add', '--quiet', '--no-checkout', ...from], WRITING);
  const gitDir = gitDirOf(night);
  if (!gitDir) throw new Error(`git made no worktree in ${worktree}`);
  return gitDir;
}

/** Adds to the repository's own list of ignored files, which is in no commit. */
async function exclude(root: string, patterns: readonly string[]): Promise<void> {
  if (patterns.length === 0) return;
  const file = path.resolve(root, (await readGit(root, ['rev-parse', '--git-path', 'info/exclude'])).trim());
  const text = readText(file) ?? '';
  const missing = patterns.filter((pattern) => !text.split(/\r?\n/).includes(pattern));
  if (missing.length === 0) return;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.appendFileSync(file, `${/[^\n]$/.test(text) ? '\n' : ''}${missing.join('\n')}\n`);
}

async function outwait(locks: readonly string[]): Promise<void> {
  for (const lock of locks) {
    if (!exists(lock)) continue;
    // The clock may have been set back, so a lock from the future is old too.
    await waitFor(() => Math.abs(Date.now() - modifiedAt(lock)) >= STALE_LOCK_MS, Infinity, 100);
    fs.rmSync(lock, { force: true });
  }
}

async function ignoredAmong(root: string, files: readonly string[]): Promise<string[]> {
  if (files.length === 0) return [];
  return fieldsOf(await readGit(root, ['check-ignore', '-z', '--stdin'], { input: files.join('\0'), answers: [1] }));
}

/** The ignored files that `.worktreeinclude` names, and those of the project's Claude files that are in no commit. */
async function filesToBring({ root, worktree, folder, links }: Night): Promise<string[]> {
  const others = async (...args: string[]): Promise<string[]> =>
    fieldsOf(await readGit(root, ['ls-files', '-z', '--others', ...args], { timeoutMs: WRITING.timeoutMs }));
  const named = exists(path.join(root, '.worktreeinclude'))
    ? await others('--ignored', '--exclude-from=.worktreeinclude')
    : [];
  const claudes = await others('--', '.claude', `:(literal)${path.join(path.relative(worktree, folder), '.claude')}`);
  // Claude Code reads the main checkout's local settings itself, and a copy would outlive a rule that is taken back.
  const isMain = fs.statSync(path.join(root, '.git')).isDirectory();
  const own = claudes.filter((file) => !(isMain && file === '.claude/settings.local.json'));
  const shared = new Set([WORKTREES, ...links]);
  return [...new Set([...(await ignoredAmong(root, named)), ...own])].filter(
    (file) => !file.endsWith('/') && !isAmong(shared, file),
  );
}

/** Whether the link is there now. A folder that git has checked out stays. */
function bringLink({ root, worktree }: Night, link: string): boolean {
  const [theirs, ours] = [path.join(root, link), path.join(worktree, link)];
  if (!fs.existsSync(theirs)) return false;
  if (exists(ours)) return isCopy(ours, theirs) && fs.lstatSync(ours).isSymbolicLink();
  fs.mkdirSync(path.dirname(ours), { recursive: true });
  // On Windows only a junction needs no privilege.
  fs.symlinkSync(theirs, ours, 'junction');
  return true;
}

/** Whether `ours` holds nothing that `theirs` does not. */
function isCopy(ours: string, theirs: string): boolean {
  try {
    const stats = fs.lstatSync(ours);
    if (stats.isDirectory())
      return fs.readdirSync(ours).every((name) => isCopy(path.join(ours, name), path.join(theirs, name)));
    if (!stats.isSymbolicLink()) return stats.isFile() && fs.readFileSync(ours).equals(fs.readFileSync(theirs));
    return path.resolve(fs.readlinkSync(ours)) === theirs || fs.readlinkSync(ours) === fs.readlinkSync(theirs);
  } catch {
    return false;
  }
}
