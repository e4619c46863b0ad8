import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { realPath } from '../files';
import { findPrograms, foldersOnPath } from '../processes/programs';

// Git is only read. A repository can name programs for git to run, so each such setting is switched off here.

const TIMEOUT_MS = 10_000;
const LARGEST_OUTPUT = 16 * 1024 * 1024;

let program: string | undefined;

/** The top of the working tree that holds `folder`. It starts no process. */
export function repositoryOf(folder: string): string | undefined {
  for (let each = realPath(folder); ; each = path.dirname(each)) {
    if (fs.existsSync(path.join(each, '.git'))) return each;
    if (each === path.dirname(each)) return undefined;
  }
}

async function git(root: string, args: readonly string[], settings: readonly string[] = []): Promise<string> {
  // Variables such as GIT_DIR would point git at another repository.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^GIT_(?!CONFIG_(?:GLOBAL|SYSTEM|NOSYSTEM)$)/i.test(name),
  );
  // A partial clone would fetch what it lacks, by a helper of its own choice.
  const own = { GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' };
  const flags = ['core.fsmonitor=', `core.hooksPath=${os.devNull}`, ...settings].flatMap((each) => ['-c', each]);
  program ??= findPrograms('git', foldersOnPath(process.env))[0];
  if (!program) throw new Error('git is not installed');
  const { stdout } = await promisify(execFile)(program, ['-C', root, '--no-pager', ...flags, ...args], {
    env: { ...Object.fromEntries(inherited), ...own },
    timeout: TIMEOUT_MS,
    maxBuffer: LARGEST_OUTPUT,
    windowsHide: true,
  });
  return stdout;
}

const fieldsOf = (output: string): string[] => output.split('\0').filter(Boolean);

/** Git has no one switch for filters, so each is switched off by name. */
async function withoutFilters(root: string): Promise<string[]> {
  const keys = fieldsOf(await git(root, ['config', '--list', '--name-only', '-z']));
  const filters = new Set(keys.flatMap((key) => /^(filter\..*)\.[^.]+$/s.exec(key)?.[1] ?? []));
  if ([...filters].some((name) => /[=\ufffd]/.test(name))) throw new Error('a filter cannot be switched off');
  return [...filters].flatMap((name) => [
    `${name}.clean=`,
    `${name}.smudge=`,
    `${name}.process=`,
    `${name}.required=false`,
  ]);
}

/** The commit that is checked out, if there is one yet, and the files that differ from it. Paths are from `root`. */
export async function statusOf(root: string): Promise<{ head: string | null; dirty: string[] }> {
  // To look into a submodule's files, git would run with that submodule's own settings.
  const flags = ['--branch', '--no-ahead-behind', '--no-renames', '--untracked-files=all', '--ignore-submodules=dirty'];
  const entries = fieldsOf(await git(root, ['status', '--porcelain=v2', '-z', ...flags], await withoutFilters(root)));
  return {
    head: entries.map((entry) => /^# branch\.oid ([\da-f]+)$/.exec(entry)?.[1]).find(Boolean) ?? null,
    dirty: entries.flatMap((entry) => /^(?:1(?: \S+){7}|u(?: \S+){9}|\?) (.+)$/s.exec(entry)?.[1] ?? []),
  };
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
  if (!/^[\da-f]+$/.test(`${from ?? ''}${to}`)) throw new Error('a commit is not named by its hash');
  const range = from === null ? to : `${from}..${to}`;
  const comparison =
    from === null ? ['ls-tree'] : ['diff-tree', '--no-renames', '--no-ext-diff', '--no-textconv', from];
  const [count, subjects, files] = await Promise.all([
    git(root, ['rev-list', '--count', range, '--']),
    git(root, ['rev-list', `--max-count=${listed}`, '--reverse', '--oneline', range, '--']),
    git(root, [...comparison, '-r', '-z', '--name-only', to]),
  ]);
  return { count: Number(count), subjects: subjects.split('\n').filter(Boolean), files: fieldsOf(files) };
}
