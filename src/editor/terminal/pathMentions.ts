/** A stretch of a line that may name a file. */
export interface PathMention {
  start: number;
  /** With the line and column. */
  length: number;
  /** Relative, with forward slashes. */
  path: string;
  /** Both count from 1. */
  line?: number;
  column?: number;
}

/** Each mention costs its caller a look at the disk. */
const MENTION_LIMIT = 200;

/** Brackets and spaces may surround a path or be part of it, so a line is read in each of these ways. */
const READINGS = [
  /([^\s<>"'`,;:|*?#=@()[\]{}]+)/dg,
  // app/(shop)/[id]/page.tsx, node_modules/@types/node/fs.d.ts
  /([^\s<>"'`,;:|*?#]+)/dg,
  // Read(my notes.txt), Read(app/(shop)/page.tsx)
  /\(((?:[^():]|\([^():]*\))+)(?=[):])/dg,
  /["'`]([^"'`:]+)(?=["'`:])/dg,
];

/** `:3`, `:3:5`, `(3,5)` or `#L3`. */
const POSITION = /^(?::|#L|\((?=\d+(?:, ?\d+)?\)))(\d{1,9})(?:(?::|(?<=\(\d+), ?)(\d{1,9}))?(?:(?<=\([\d, ]+)\))?/;

/** All that could be a relative path, longest first. They overlap: only the disk can tell which are meant. */
export function pathMentions(text: string): PathMention[] {
  const mentions = new Map<string, PathMention>();
  for (const match of READINGS.flatMap((reading) => [...text.matchAll(reading)])) {
    const start = match.indices?.[1]?.[0] ?? 0;
    const written = (match[1] ?? '').replace(/[.!]+$/, '');
    // VS Code finds absolute paths itself, and on Windows a look at //host/share would go out to the network.
    if (written === '' || /^[\\/]/.test(written)) continue;
    const [position = '', line, column] = POSITION.exec(text.slice(start + written.length)) ?? [];
    mentions.set(`${start} ${written}`, {
      start,
      length: written.length + position.length,
      path: written.replaceAll('\\', '/'),
      line: Number(line) || undefined,
      column: Number(column) || undefined,
    });
  }
  return [...mentions.values()].sort((a, b) => b.path.length - a.path.length).slice(0, MENTION_LIMIT);
}

/** Of mentions that overlap, keeps the first. */
export function withoutOverlaps(mentions: readonly PathMention[]): PathMention[] {
  const kept: PathMention[] = [];
  for (const next of mentions) {
    if (kept.every(({ start, length }) => start + length <= next.start || next.start + next.length <= start))
      kept.push(next);
  }
  return kept;
}
