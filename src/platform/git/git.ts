import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { oneLine } from '../../core/text';
import type { Environment } from '../environment';
import { realPath } from '../files';
import { findPrograms, foldersOnPath } from '../processes/programs';

// Outside a night git is only read. A repository can name programs for git to run, so reading switches each of them off.

const TIMEOUT_MS = 10_000;
const LARGEST_OUTPUT = 256 * 1024 * 1024;

/** A worktree lies deeper than the user's checkout, so on Windows its paths pass 260 characters sooner. */
const ALWAYS = ['core.fsmonitor=', `core.hooksPath=${os.devNull}`, 'core.longpaths=true'];

let program: string | undefined;

/** The top of the working tree that holds `folder`. It starts no process. */
export function repositoryOf(folder: string): string | undefined {
  for (let each = realPath(folder); ; each = path.dirname(each)) {
    if (fs.existsSync(path.join(each, '.git'))) return each;
    if (each === path.dirname(each)) return undefined;
  }
}

export interface GitOptions {
  settings?: readonly string[];
  env?: Environment;
  input?: string;
  timeoutMs?: number;
  /** Exit codes other than 0 that are an answer. */
  answers?: readonly number[];
}

/** Runs git with no hook, and throws with git's own words where it fails. */
export function runGit(
  folder: string,
  args: readonly string[],
  { settings = [], env, input = '', timeoutMs = TIMEOUT_MS, answers = [] }: GitOptions = {},
): Promise<{ code: number; output: Buffer }> {
  // Variables such as GIT_DIR would point git at another repository.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^GIT_(?!CONFIG_(?:GLOBAL|SYSTEM|NOSYSTEM)$|(?:AUTHOR|COMMITTER)_(?:NAME|EMAIL)$)/i.test(name),
  );
  const flags = [...ALWAYS, ...settings].flatMap((each) => ['-c', each]);
  const options = {
    env: { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: '0', ...env },
    encoding: 'buffer' as const,
    timeout: timeoutMs,
    maxBuffer: LARGEST_OUTPUT,
    windowsHide: true,
  };
  return new Promise((resolve, reject) => {
    program ??= findPrograms('git', foldersOnPath(process.env))[0];
    if (!program) throw new Error('git is not installed');
    const child = execFile(program, ['-C', folder, '--no-pager', ...flags, ...args], options, (error, output, said) => {
      const code = error ? Number(error.code ?? NaN) : 0;
      if (code === 0 || answers.includes(code)) return resolve({ code, output });
      const cause = error?.killed ? 'it took too long' : said.toString().trim() || error?.message;
      reject(new Error(`git ${args[0]} failed: ${oneLine(cause ?? '', 400)}`));
    });
    // Git may end without reading its input.
    child.stdin?.on('error', () => {}).end(input);
  });
}

/** A partial clone would fetch what it lacks, by a helper of its own choice. */
const ONLY_READING = { GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' };

export async function readGit(root: string, args: readonly string[], options: GitOptions = {}): Promise<string> {
  return (await runGit(root, args, { ...options, env: ONLY_READING })).output.toString();
}

export const fieldsOf = (output: string): string[] => output.split('\0').filter(Boolean);

/** Git has no one switch for filters, so each is switched off by name. */
async function withoutFilters(root: string): Promise<string[]> {
  const keys = fieldsOf(await readGit(root, ['config', '--list', '--name-only', '-z']));
  const filters = new Set(keys.flatMap((key) => /^(filter\..*)\.[^.]+$/s.exec(key)?.[1] ?? []));
  if ([...filters].some((name) => /[=\ufffd]/.test(name))) throw new Error('a filter cannot be switched off');
  return [...filters].flatMap((name) => [
    `${name}.clean=`,
    `${name}.smudge=`,
    `${name}.process=`,
    `${name}.required=false`,
  ]);
}

/** Paths are from the top of the working tree. A whole folder ends in a slash. */
export interface TreeStatus {
  /** Null where there is no commit yet. */
  head: string | null;
  /** Null where the head is detached. */
  branch: string | null;
  changed: string[];
  untracked: string[];
  /** Only with `--ignored`. */
  ignored: string[];
}

export const STATUS = [
  ...['status', '--porcelain=v2', '-z', '--branch', '--no-ahead-behind', '--no-renames', '--untracked-files=all'],
  // To look into a submodule's files, git would run with that submodule's own settings.
  '--ignore-submodules=dirty',
];

export function parseStatus(output: string): TreeStatus {
  const entries = fieldsOf(output);
  const all = (pattern: RegExp): string[] => entries.flatMap((entry) => pattern.exec(entry)?.[1] ?? []);
  return {
    head: all(/^# branch\.oid ([\da-f]+)$/)[0] ?? null,
    branch: all(/^# branch\.head (?!\(detached\)$)(.+)$/)[0] ?? null,
    changed: all(/^(?:1(?: \S+){7}|u(?: \S+){9}) (.+)$/s),
    untracked: all(/^\? (.+)$/s),
    ignored: all(/^! (.+)$/s),
  };
}

/** The commit that is checked out, if there is one yet, and the files that differ from it. Paths are from `root`. */
export async function treeStatusOf(root: string): Promise<{ head: string | null; dirty: string[] }> {
  const { head, changed, untracked } = parseStatus(
    await readGit(root, STATUS, { settings: await withoutFilters(root) }),
  );
  return { head, dirty: [...changed, ...untracked] };
}

export interface Commits {
  count: number;
  /** Of the latest, each after its short hash, oldest first. */
  subjects: string[];
  files: string[];
}

/** What lies between two commits. `from` is null where there was none yet. */
export async function commitsBetween(
  root: string,
  from: string | null,
  to: string | null,
  listed: number,
): Promise<Commits> {
  if (to === null || from === to) return { count: 0, subjects: [], files: [] };
  const trees = await treesOf(root, from, to);
  const range = from === null ? to : `${from}..${to}`;
  const [latest, files] = await Promise.all([
    readGit(root, ['rev-list', `--max-count=${listed}`, '--reverse', '--oneline', range, '--']),
    readGit(root, [...DIFF, '--no-renames', '-z', '--name-only', ...trees]),
  ]);
  const subjects = latest.split('\n').filter(Boolean);
  const count =
    subjects.length < listed ? subjects.length : Number(await readGit(root, ['rev-list', '--count', range, '--']));
  return { count, subjects, files: fieldsOf(files) };
}

async function treesOf(root: string, from: string | null, to: string): Promise<string[]> {
  if (!/^[\da-f]+$/.test(`${from ?? ''}${to}`)) throw new Error('a commit is not named by its hash');
  return [from ?? (await readGit(root, ['hash-object', '-t', 'tree', '--stdin'])).trim(), to];
}

const DIFF = ['diff-tree', '-r', '--find-renames', '--no-ext-diff', '--no-textconv'];

/** The diff between two commits, in bytes, since files are in any encoding. `from` is null where there was none yet. */
export async function patchBetween(root: string, from: string | null, to: string): Promise<Buffer> {
  const args = [...DIFF, '--patch', ...(await treesOf(root, from, to))];
  return (await runGit(root, args, { env: ONLY_READING, settings: ['core.quotePath=false'] })).output;
}

/** A file as it is in one commit. */
export interface FileVersion {
  path: string;
  /** For `contentOf`. */
  object: string;
}

/** The files that differ between two commits. One that was added has no `before`, and one that was deleted no `after`. */
export async function filesBetween(
  root: string,
  from: string | null,
  to: string,
): Promise<{ before: FileVersion | null; after: FileVersion | null }[]> {
  const raw = await readGit(root, [...DIFF, '-z', '--ignore-submodules', ...(await treesOf(root, from, to))]);
  const rows = raw.matchAll(/:\d+ \d+ (\w+) (\w+) (?:R\d+\0([^\0]+)|\w)\0([^\0]+)\0/g);
  const version = (file: string, object: string): FileVersion | null =>
    /^0+$/.test(object) ? null : { path: file, object };
  return [...rows].map(([, before = '', after = '', oldName, name = '']) => ({
    before: version(oldName ?? name, before),
    after: version(name, after),
  }));
}

export async function contentOf(root: string, object: string): Promise<Buffer> {
  return (await runGit(root, ['cat-file', 'blob', '--end-of-options', object], { env: ONLY_READING })).output;
}

export async function isOnBranch(root: string, commit: string, branch: string): Promise<boolean> {
  const args = ['merge-base', '--is-ancestor', '--end-of-options', commit, `refs/heads/${branch}`];
  return (await runGit(root, args, { env: ONLY_READING, answers: [1] })).code === 0;
}
