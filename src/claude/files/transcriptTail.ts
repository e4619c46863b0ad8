import fs from 'node:fs';
import type { Conversation } from '../../core/observation';
import { DAY } from '../../core/time/durations';
import { findTranscript } from './conversations';
import { JsonLines, withFile } from './jsonLines';
import { Subagents } from './subagents';
import { withLine, type Transcript } from './transcript';

const MB = 1024 * 1024;
/** Of a long transcript the last day is read: never less than the first of these, or more than the second. */
const LEAST_READ = 4 * MB;
const MOST_READ = 128 * MB;
const SAMPLE_BYTES = 64 * 1024;
/** A conversation can have hundreds of agents, so while it is silent itself they are not looked at more often. */
const AGENTS_EVERY_MS = 250;

/** Copies of requests and of files. They are most of a transcript's bytes, and say nothing of how it stands. */
const BULK = /^\{"type":"(?:api-request|file-history)/;

/** Follows a conversation's transcript as it grows, also when `/cd` or a worktree moves it to another folder. */
export class TranscriptTail {
  private transcript: Transcript = {};
  private file?: string;
  private inode?: number;
  private lines = new JsonLines(0);
  private readonly subagents = new Subagents();
  private agentsReadAt = -Infinity;

  constructor(
    private readonly configDir: string,
    readonly conversation: Conversation,
  ) {}

  /** Undefined while there is no transcript that we can read. */
  read(): Transcript | undefined {
    try {
      if (!this.file || !fs.existsSync(this.file)) this.file = findTranscript(this.configDir, this.conversation);
      if (!this.file) return undefined;
      const { size, ino } = fs.statSync(this.file);
      const isRewritten = ino !== this.inode || size < this.lines.offset;
      const hasChanged = isRewritten || size > this.lines.offset;
      if (hasChanged) {
        withFile(this.file, (descriptor) => this.consume(descriptor, size, isRewritten));
        this.inode = ino;
      }
      if (hasChanged || performance.now() - this.agentsReadAt >= AGENTS_EVERY_MS) {
        this.agentsReadAt = performance.now();
        this.subagents.read(this.file);
      }
      return this.subagents.addedTo(this.transcript);
    } catch {
      return undefined;
    }
  }

  private consume(descriptor: number, size: number, isRewritten: boolean): void {
    if (isRewritten) this.transcript = {};
    if (isRewritten || size - this.lines.offset > MOST_READ)
      this.lines = new JsonLines(startOfLastDay(descriptor, size));
    for (const line of this.lines.upTo(size, descriptor))
      if (!BULK.test(line)) this.transcript = withLine(this.transcript, line);
  }
}

/** Samples ever further back, until the entries are a day older than the last ones. */
function startOfLastDay(descriptor: number, size: number): number {
  if (size <= LEAST_READ) return 0;
  const end = latestTimeAt(descriptor, size - SAMPLE_BYTES) ?? -Infinity;
  let back = LEAST_READ;
  while (back < Math.min(size, MOST_READ) && (latestTimeAt(descriptor, size - back) ?? end) >= end - DAY) back *= 2;
  return Math.max(0, size - back);
}

function latestTimeAt(descriptor: number, position: number): number | undefined {
  const sample = Buffer.alloc(SAMPLE_BYTES);
  fs.readSync(descriptor, sample, { position });
  const times = [...sample.toString('latin1').matchAll(/"timestamp":"([^"]+)"/g)].map(([, at = '']) => Date.parse(at));
  return times.length > 0 ? Math.max(...times.filter(Number.isFinite)) : undefined;
}
