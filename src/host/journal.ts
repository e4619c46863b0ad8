import { isDeepStrictEqual } from 'node:util';
import { appendTo, type Notice, notice, wordingOf } from '../core/notices';
import type { Policy } from '../core/policy';
import { messageOf } from '../core/result';
import { logPath, writablePath } from '../session/paths';
import type { SessionRecord } from '../session/record';
import { removeRecord, writeRecord } from '../session/store';
import { appendLog } from './log';
import { postNotice } from './webhook';

interface Options {
  policy(): Policy;
  /** The file of `--log`. */
  logFile: string | undefined;
  onLog(line: string): void;
}

/** All that a session writes down: its record, with the timeline, and its log. */
export class Journal {
  private saved?: SessionRecord;
  private removed = false;
  private cannotSave = false;
  private readonly posts = new Set<Promise<void>>();

  constructor(
    public record: SessionRecord,
    private readonly options: Options,
  ) {
    writablePath('logs');
  }

  update(changes: Partial<SessionRecord>): void {
    this.record = { ...this.record, ...changes };
  }

  /** Writes the record if it has changed. After a failure the session goes on, and the next call tries again. */
  save(): void {
    if (this.removed || isDeepStrictEqual(this.record, this.saved)) return;
    try {
      this.update({ updatedAt: Date.now() });
      writeRecord(this.record);
      this.saved = this.record;
      this.cannotSave = false;
    } catch (error) {
      if (!this.cannotSave)
        this.warn(
          `The session goes on, but would not survive a crash: its record cannot be saved (${messageOf(error)}).`,
        );
      this.cannotSave = true;
    }
  }

  remove(): void {
    this.removed = true;
    removeRecord(this.record);
  }

  notify(added: Notice): void {
    const now = Date.now();
    const timeline = appendTo(this.record.timeline, added, now);
    this.update({ timeline });
    this.log(wordingOf(added, now));
    const { id, name } = this.record;
    for (const entry of timeline.slice(-1)) {
      const post = postNotice(this.options.policy(), { id, name }, entry, (line) => this.log(line));
      this.posts.add(post);
      void post.then(() => this.posts.delete(post));
    }
  }

  warn(problem: string): void {
    this.notify(notice('problem', 'problem', problem));
  }

  log(line: string): void {
    appendLog(logPath(this.record.id), line);
    if (this.options.logFile) appendLog(this.options.logFile, line);
    this.options.onLog(line);
  }

  /** Resolves when the last webhook has been posted, or has failed. */
  async flushed(): Promise<void> {
    await Promise.all(this.posts);
  }
}
