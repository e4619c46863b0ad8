import path from 'node:path';
import * as vscode from 'vscode';
import { messageOf } from '../../core/result';
import { isWithin, realPath } from '../../platform/files';
import type { Listed } from '../../sessions/atRest';
import { readLink } from '../../sessions/link/files';
import { listSessions } from '../../sessions/listing';
import { barOnRevival, distinctName, needsRevival, type SessionRecord } from '../../sessions/record';
import { sweep } from '../../sessions/sweep';
import { folderPaths } from '../folders';
import { run, SHOW_LOG, tell } from '../ui';
import { revivalQuestion } from './labels';
import { Session, type Services } from './session';
import { StateWatcher } from './stateWatcher';

/** The sessions of this window's workspace, whoever started them. */
export class Sessions implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private readonly scanned = new vscode.EventEmitter<void>();
  readonly onDidScan = this.scanned.event;
  /** The sessions of other folders, as of the last scan. */
  elsewhere: Listed[] = [];
  private readonly byId = new Map<string, Session>();
  private readonly reported = new Set<string>();
  private readonly watcher: StateWatcher;
  private readonly subscriptions: vscode.Disposable[];

  constructor(private readonly services: Services) {
    this.watcher = new StateWatcher(() => this.rescan(), services.log);
    this.subscriptions = [
      this.changed,
      this.scanned,
      this.watcher,
      vscode.window.onDidCloseTerminal((terminal) => void this.onTerminalClosed(terminal)),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.watcher.soon()),
    ];
  }

  get all(): Session[] {
    return this.known.filter((session) => !session.gone);
  }

  /** Those that have just ended too, so that their last words are not missed. */
  get known(): Session[] {
    return [...this.byId.values()];
  }

  dispose(): void {
    for (const session of this.known) session.dispose();
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  add(listed: Listed): Session {
    const session = new Session(listed, distinctName(listed.record, this.names), this.services, {
      onChange: () => this.changed.fire(),
      onRest: () => this.watcher.soon(),
    });
    this.byId.set(listed.record.id, session);
    return session;
  }

  /** The folder's name, numbered where it has several sessions. */
  nameFor(cwd: string, suffix = ''): string {
    const base = `${path.basename(cwd) || cwd}${suffix}`;
    let name = base;
    for (let number = 2; this.names.includes(name); number++) name = `${base} ${number}`;
    return name;
  }

  shownIn(terminal: vscode.Terminal | undefined): Session | undefined {
    return this.known.find((session) => session.terminal?.is(terminal));
  }

  /** The session that has a conversation. Two processes on one conversation would each resume it. */
  withConversation(conversationId: string): Session | undefined {
    const holders = this.all.filter(
      (session) =>
        (session.link?.state.conversation ?? session.reread().conversation)?.id === conversationId &&
        session.record.life !== 'finished',
    );
    return holders.find(({ isOpen }) => isOpen) ?? holders.find(({ traits }) => traits.ownsClaude);
  }

  /**
   * Finds this workspace's sessions, and takes back the `earlier` ones. Returns those that have been running without the
   * window. A later one gets no terminal, which would cover the shell that has just started it.
   */
  async bringBack(earlier: readonly string[]): Promise<Session[]> {
    await sweep((words) => tell('info', words)).catch((error: unknown) =>
      this.services.log.warn(`The state folder could not be tidied: ${messageOf(error)}`),
    );
    this.watcher.watch('sessions', (id) => !this.byId.get(id)?.isLive);
    this.watcher.watch('links', (id) => !readLink(id)?.session);
    let found: Session[] = [];
    await this.watcher.inTurn(async () => {
      found = (await this.list()).filter(({ record }) => !this.byId.has(record.id)).map((listed) => this.add(listed));
    });
    const running = await Promise.all(
      found.map((session) => (earlier.includes(session.record.id) ? this.takeBack(session) : session.connect())),
    );
    this.changed.fire();
    this.scanned.fire();
    return found.filter((_, index) => running[index]);
  }

  private get names(): string[] {
    return this.all.map(({ name }) => name);
  }

  private async list(): Promise<Listed[]> {
    const { sessions, problems } = await listSessions();
    for (const problem of problems.filter((each) => !this.reported.has(each))) {
      this.reported.add(problem);
      this.services.log.warn(problem);
      tell('warning', problem, SHOW_LOG);
    }
    const here = sessions.filter(({ record }) => this.byId.has(record.id) || belongsHere(record));
    this.elsewhere = sessions.filter((listed) => !here.includes(listed));
    return here;
  }

  /** True if the session was running. */
  private async takeBack(session: Session): Promise<boolean> {
    await session.connect();
    if (session.view.hasHost && !session.isLive) {
      // A host of another version is replaced only where this window has a terminal to give back.
      if (session.record.origin === 'editor' && session.traits.hasTerminal) await session.show(true);
      return true;
    }
    if (session.isLive) {
      // An editor that still holds the session may be a window that has lost its connection. A shell keeps what it holds.
      if (session.record.origin === 'editor' || !session.view.attached) await session.show(true);
      return true;
    }
    if (session.view.state === 'unreachable' || !needsRevival(session.record)) return false;
    const bar = barOnRevival(session.record, Date.now());
    if (bar)
      tell('warning', `${session.name}: ${revivalQuestion(bar)}`, {
        Resume: () => session.show(),
        'End Session': run('claudeAuto.endSession', session),
      });
    else await session.show(true);
    return false;
  }

  private async rescan(): Promise<void> {
    // One that changes while the list is being read may be missing from it, or be there as it was.
    const resting = this.known.filter(({ isLive, ending }) => !isLive && !ending);
    const before = new Set(this.byId.keys());
    const listed = new Map((await this.list()).map((each) => [each.record.id, each]));
    for (const session of this.known) {
      const { id } = session.record;
      const now = listed.get(id);
      if (session.isLive) session.link = now?.link;
      if (session.isLive || session.ending || !resting.includes(session)) continue;
      session.gone ||= !now;
      if (now && !session.gone) session.refresh(now);
      // An outside session that was ended is listed anew, for as long as its `claude` runs.
      if (session.gone && (now?.link || !session.terminal?.tab)) this.byId.delete(id);
      if (session.gone) before.delete(id);
    }
    for (const [id, each] of listed) if (!before.has(id) && !this.byId.has(id)) this.add(each);
    for (const session of this.all) if (session.mayHaveHost) void session.connect();
    this.changed.fire();
    this.scanned.fire();
  }

  private async onTerminalClosed(terminal: vscode.Terminal): Promise<void> {
    const session = this.shownIn(terminal);
    if (!session) return;
    const tab = session.terminal;
    const isLeft = terminal.exitStatus?.reason === vscode.TerminalExitReason.User && tab?.isShowing && !session.gone;
    session.terminal = undefined;
    this.changed.fire();
    // In this order, or with keepRunning off the session would take it for a lost window.
    if (isLeft) await session.close();
    tab?.release();
  }
}

/** A session from the editor belongs to windows on that very folder. Any other may run anywhere below a folder. */
function belongsHere({ cwd, origin }: SessionRecord): boolean {
  return folderPaths().some((folder) =>
    origin === 'editor' ? realPath(folder) === realPath(cwd) : isWithin(folder, cwd),
  );
}

/** What commands work with. */
export interface Workbench extends Services {
  context: vscode.ExtensionContext;
  sessions: Sessions;
}
