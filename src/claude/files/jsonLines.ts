import fs from 'node:fs';
import { ShortenedJson } from './shortenedJson';

const CHUNK_BYTES = 256 * 1024;
/** A longer line is shortened. */
const LONGEST_LINE = 1024 * 1024;
const NEWLINE = 10;

/** Reads a growing file of JSON lines, in a few megabytes of memory however long a line is. */
export class JsonLines {
  /** The line that has begun and not ended. */
  private pieces: Buffer[] = [];
  private shortened?: ShortenedJson;
  private startsMidLine: boolean;

  /** Reading begins with the first line that starts after `offset`, or at 0. */
  constructor(public offset: number) {
    this.startsMidLine = offset > 0;
  }

  /** The lines that end before `end`. One that is still being written comes next time. */
  *upTo(end: number, descriptor: number): Generator<string> {
    const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - this.offset));
    while (this.offset < end) {
      const chunk = buffer.subarray(0, fs.readSync(descriptor, buffer, { position: this.offset }));
      if (chunk.length === 0) return;
      this.offset += chunk.length;
      let start = 0;
      for (let stop; (stop = chunk.indexOf(NEWLINE, start)) >= 0; start = stop + 1)
        yield this.endLine(chunk.subarray(start, stop));
      if (start < chunk.length) this.keep(chunk.subarray(start));
    }
  }

  private keep(piece: Buffer): void {
    if (this.startsMidLine) return;
    if (this.shortened) return this.shortened.add(piece);
    this.pieces.push(Buffer.from(piece));
    if (this.pieces.reduce((sum, { length }) => sum + length, 0) <= LONGEST_LINE) return;
    this.shortened = new ShortenedJson();
    for (const each of this.pieces.splice(0)) this.shortened.add(each);
  }

  private endLine(piece: Buffer): string {
    this.keep(piece);
    const line = this.shortened?.text() ?? Buffer.concat(this.pieces).toString();
    this.pieces = [];
    this.shortened = undefined;
    this.startsMidLine = false;
    return line;
  }
}

/** Opens `file` for `read`, which is also given its size. */
export function withFile<T>(file: string, read: (descriptor: number, size: number) => T): T {
  const descriptor = fs.openSync(file, 'r');
  try {
    return read(descriptor, fs.fstatSync(descriptor).size);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** The whole lines of a file, or of its last bytes. One that cannot be read has none, as it may have been moved or cleared out. */
export function* linesOf(file: string, lastBytes = Infinity): Generator<string> {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(file, 'r');
    const { size } = fs.fstatSync(descriptor);
    yield* new JsonLines(Math.max(0, size - lastBytes)).upTo(size, descriptor);
  } catch {
    // The lines so far still count.
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}
