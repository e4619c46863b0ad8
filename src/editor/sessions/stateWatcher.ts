import fs from 'node:fs';
import pLimit from 'p-limit';
import type * as vscode from 'vscode';
import { messageOf } from '../../core/result';
import { SECOND } from '../../core/time/durations';
import { writablePath } from '../../platform/stateFolder';

const DELAY_MS = 150;
/** A process that is killed changes no file. */
const POLL_MS = 30 * SECOND;

export type WatchedFolder = 'sessions' | 'links';

/** Runs `scan`, one run at a time, when the stored sessions or the plugin's files may have changed. */
export class StateWatcher implements vscode.Disposable {
  private readonly watchers: fs.FSWatcher[] = [];
  private readonly poll = setInterval(() => this.soon(), POLL_MS);
  private timer?: NodeJS.Timeout;
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly scan: () => Promise<void>,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  dispose(): void {
    clearInterval(this.poll);
    clearTimeout(this.timer);
    for (const watcher of this.watchers) watcher.close();
  }

  /** `matters` is asked about each `<id>.json` that changes, since a scan reads every record. */
  watch(folder: WatchedFolder, matters: (id: string) => boolean): void {
    const onChange = (name: string | null): void => {
      const id = name && /^([^.]+)\.json$/.exec(name)?.[1];
      if (name === null || (id && matters(id))) this.soon();
    };
    try {
      this.watchers.push(fs.watch(writablePath(folder), (_, name) => onChange(name)).on('error', () => {}));
    } catch (error) {
      this.log.warn(`The state folder cannot be watched: ${messageOf(error)}`);
    }
  }

  soon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      void this.inTurn(this.scan);
    }, DELAY_MS);
  }

  inTurn(work: () => Promise<void>): Promise<void> {
    return this.oneAtATime(work).catch((error: unknown) =>
      this.log.error(`The sessions could not be read: ${messageOf(error)}`),
    );
  }
}
