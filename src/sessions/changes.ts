import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Baseline, Changes, type Range } from '../core/tasks/task';
import { oneLine } from '../core/text';
import { commitsBetween, repositoryOf, treeStatusOf } from '../platform/git/git';

/** How a working tree stood at one moment. Files are named by their whole paths, as a task can move to a worktree. */
export interface TreeState {
  root: string;
  /** What is stored, to compare with later. */
  baseline: Baseline;
  /** Stamps of the files that are uncommitted now, or were in the baseline before. */
  stamps: Map<string, Stamp>;
  uncommitted: string[];
}

/** A baseline is part of the record. Uncommitted files beyond this many are judged by when they were last written. */
const FILES_KEPT = 500;
const FILES_LOOKED_AT = 20_000;
const BYTES_HASHED = 8 * 1024 * 1024;
const LISTED = 10;

/** `size:mode:time hash`, or `gone`. A large file has no hash. */
type Stamp = string;

function isSame(one: Stamp, other: Stamp): boolean {
  const [[stats, hash], [otherStats, otherHash]] = [one.split(' '), other.split(' ')];
  return stats === otherStats || (hash !== undefined && hash === otherHash);
}

const writtenAt = (stamp: Stamp): number => Number(/:([\d.]+)(?: |$)/.exec(stamp)?.[1] ?? Infinity);

function stampsOf(files: readonly string[], before: Baseline['dirty']): Map<string, Stamp> {
  let budget = BYTES_HASHED;
  const stampOf = (file: string, index: number): Stamp => {
    try {
      const stats = fs.lstatSync(file);
      const stamp = `${stats.size}:${stats.mode}:${stats.mtimeMs}`;
      const known = before[file];
      if (known && isSame(known, stamp)) return known;
      if (!stats.isFile() || stats.size > budget || index >= 2 * FILES_KEPT) return stamp;
      budget -= stats.size;
      return `${stamp} ${createHash('sha1').update(`${stats.mode} `).update(fs.readFileSync(file)).digest('base64url')}`;
    } catch {
      return 'gone';
    }
  };
  return new Map(files.map((file, index) => [file, stampOf(file, index)]));
}

/** Undefined outside git, and where git fails or takes too long. `before` is the baseline it will be compared with. */
export async function treeStateOf(folder: string, before?: Baseline | null): Promise<TreeState | undefined> {
  const root = repositoryOf(folder);
  const status = root && (await treeStatusOf(root).catch(() => undefined));
  if (!root || !status) return undefined;
  const uncommitted = status.dirty.slice(0, FILES_LOOKED_AT).map((file) => path.join(root, file));
  const earlier = before?.dirty ?? {};
  const stamps = stampsOf([...new Set([...Object.keys(earlier), ...uncommitted])], earlier);
  const dirty = Object.fromEntries(uncommitted.slice(0, FILES_KEPT).map((file) => [file, stamps.get(file) ?? 'gone']));
  return { root, baseline: { head: status.head, dirty }, stamps, uncommitted };
}

/** What has changed, committed or not, between a baseline from the time `since` and a later state. */
export async function changesBetween(
  before: Baseline,
  since: number,
  after: TreeState | undefined,
): Promise<Changes | null> {
  const commits =
    after && (await commitsBetween(after.root, before.head, after.baseline.head, LISTED).catch(() => null));
  if (!after || !commits) return null;
  const { root, stamps, uncommitted } = after;
  const isPartial = Object.keys(before.dirty).length >= FILES_KEPT;
  const hasChanged = (file: string): boolean => {
    const [was, is] = [before.dirty[file], stamps.get(file)];
    if (is === undefined) return true;
    return was === undefined ? !isPartial || writtenAt(is) >= since : !isSame(was, is);
  };
  const committed = commits.files.map((file) => path.join(root, file));
  const left = uncommitted.filter(hasChanged);
  const files = [...new Set([...committed, ...left, ...Object.keys(before.dirty).filter(hasChanged)])];
  const earlier = committed.filter((file) => file in before.dirty || !hasChanged(file));
  const firstOf = (all: string[]): string[] =>
    all
      .toSorted()
      .slice(0, LISTED)
      .map((file) => oneLine(path.relative(root, file).replaceAll(path.sep, '/'), 120));
  return {
    commits: commits.count,
    files: files.length,
    subjects: commits.subjects.map((subject) => oneLine(subject, 120)),
    paths: firstOf(files),
    ...(earlier.length > 0 && { earlier: { count: earlier.length, paths: firstOf(earlier) } }),
    ...(left.length > 0 && { uncommitted: { count: left.length, paths: firstOf(left) } }),
  };
}

/** What some ranges of commits have changed together. */
export async function changesOfRanges(root: string, ranges: readonly Range[]): Promise<Changes> {
  const all = await Promise.all(ranges.map(({ from, to }) => commitsBetween(root, from, to, LISTED)));
  const files = [...new Set(all.flatMap((each) => each.files))].sort();
  const shown = (texts: string[]): string[] => texts.slice(0, LISTED).map((text) => oneLine(text, 120));
  return {
    commits: all.reduce((sum, { count }) => sum + count, 0),
    files: files.length,
    subjects: shown(all.flatMap(({ subjects }) => subjects)),
    paths: shown(files),
  };
}
