import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { Launch } from '../claude/launch';
import { Recovery } from '../core/recovery/state';
import { messageOf } from '../core/result';
import {
  entryAfter,
  notice,
  TIMELINE_LIMIT,
  wordingOf,
  type Notice,
  type TimelineEntry,
} from '../core/wording/notices';
import type { Environment } from '../platform/environment';
import { isHeldByReader } from '../platform/files';
import { logPath, writablePath } from '../platform/stateFolder';
import { amendRecord, withNotices } from '../sessions/atRest';
import { stillToPost, type SessionRecord } from '../sessions/record';
import { recordPath, removeRecord, whyNotStored, writeRecord } from '../sessions/store';
import { Webhook } from './notify/webhook';
import type { Settings } from './settings';

interface Options {
  settings: Settings;
  env: Environment;
  /** The file of `--log`. */
  logFile: string | undefined;
}

/** All that a session writes down: its record, with the timeline, and its log. `change` comes between two steps. */
export class Journal extends EventEmitter<{ log: [line: string]; change: [] }> {
  private saved?: SessionRecord;
  private closed = false;
  private cannotSave = false;
  private readonly webhook: Webhook;
  private readonly posts = new Set<Promise<void>>();

  constructor(
    public record: SessionRecord,
    private readonly options: Options,
  ) {
    super();
    writablePath('logs');
    this.webhook = new Webhook(options.settings, options.env, (line) => this.log(line));
  }

  update(changes: Partial<SessionRecord>): void {
    this.record = { ...this.record, ...changes };
  }

  updateLaunch(changes: Partial<Launch>): void {
    this.update({ launch: { ...this.record.launch, ...changes } });
  }

  /** Writes the record if it has changed. After a failure the session goes on, and the next call tries again. */
  save(): void {
    if (this.closed || isDeepStrictEqual(this.record, this.saved)) return;
    try {
      this.update({ updatedAt: Date.now() });
      writeRecord(this.record);
      this.saved = this.record;
      this.cannotSave = false;
    } catch (error) {
      if (this.cannotSave || isHeldByReader(error)) return;
      this.cannotSave = true;
      this.warn(`The session goes on, but would not survive a crash: it cannot be saved (${messageOf(error)}).`);
    }
  }

  /** Stores a state ahead of taking it on. Gives a clause if that fails. */
  saveAhead(recovery: Recovery): string | undefined {
    const ahead = { ...this.record, recovery, updatedAt: Date.now() };
    try {
      writeRecord(ahead);
    } catch (error) {
      return isHeldByReader(error) ? undefined : whyNotStored(error);
    }
    this.update({ updatedAt: ahead.updatedAt });
    this.saved = ahead;
    return undefined;
  }

  /** Whether the last change has reached the disk. */
  get isSaved(): boolean {
    return !this.cannotSave;
  }

  /** Writes the record again if someone has deleted it. */
  repair(): void {
    if (this.closed || fs.existsSync(recordPath(this.record.id))) return;
    this.saved = undefined;
    this.save();
    if (this.isSaved) writablePath('logs');
  }

  /** The record is saved for the last time. From here on it may be another host's. */
  close(): void {
    this.save();
    this.closed = true;
  }

  remove(): void {
    this.closed = true;
    removeRecord(this.record);
  }

  notify(added: Notice): void {
    const entry = this.note(added);
    if (!this.webhook.wants(entry)) return;
    this.update({ unposted: [...this.record.unposted, entry].slice(-TIMELINE_LIMIT) });
    this.post(entry);
  }

  /** Posts what a crash or a reboot has kept an earlier host from posting. */
  postWhatIsLeft(): void {
    this.update({ unposted: stillToPost(this.record) });
    for (const entry of this.record.unposted) this.post(entry);
  }

  warn(problem: string): void {
    this.notify(notice('problem', 'problem', problem));
  }

  log(line: string): void {
    appendLog(logPath(this.record.id), line);
    if (this.options.logFile) appendLog(this.options.logFile, line);
    this.emit('log', line);
  }

  /** Resolves when the last webhook has been posted, or has failed. */
  async flushed(): Promise<void> {
    this.webhook.leave();
    await Promise.all(this.posts);
    const late = this.record.timeline.filter(({ seq }) => seq > (this.saved?.timeline.at(-1)?.seq ?? 0));
    if (!this.closed || late.length + (this.saved?.unposted.length ?? 0) === 0) return;
    await amendRecord(this.record, (stored) => ({ ...withNotices(stored, late), unposted: [] })).catch(() => {});
  }

  /** Whether a post is still being tried. */
  get isPosting(): boolean {
    return this.posts.size > 0;
  }

  private post(entry: TimelineEntry): void {
    const post = this.webhook.post(this.record, entry).then((problem) => {
      this.posts.delete(post);
      this.update({ unposted: this.record.unposted.filter((each) => each !== entry) });
      if (problem) this.note(notice('problem', 'problem', `A notification did not reach your webhook: ${problem}.`));
      this.emit('change');
    });
    this.posts.add(post);
  }

  private note(added: Notice): TimelineEntry {
    const entry = entryAfter(this.record.timeline, added, Date.now());
    if (added.only !== 'webhook') this.update({ timeline: [...this.record.timeline, entry].slice(-TIMELINE_LIMIT) });
    this.log(wordingOf(added, entry.at));
    return entry;
  }
}

/** A log is this large at most, and so is the one before it. */
const LOG_LIMIT = 256 * 1024;

export function appendLog(file: string, line: string): void {
  const entry = `${new Date().toISOString()} ${line}\n`;
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (stats?.isFile() && stats.size + Buffer.byteLength(entry) > LOG_LIMIT) fs.renameSync(file, `${file}.old`);
    fs.appendFileSync(file, entry, { mode: 0o600 });
  } catch {
    // A full disk must not stop the session.
  }
}
