import fs from 'node:fs';
import * as vscode from 'vscode';
import { contributes } from '../../package.json';
import { messageOf } from '../core/result';
import { findPeerFiles } from '../platform/findPeerFiles';
import { recordIds, writablePath } from '../platform/stateFolder';
import type { Basics, TreeSlot } from './basics';
import { folderPaths } from './folders';
import { isProtecting } from './setup/protectOffer';

export interface Awake {
  /** `calledFrom` is null for a row of the view that VS Code has forgotten, as it does during a redraw. */
  commands: Record<string, (calledFrom: unknown) => unknown>;
  tree: vscode.TreeDataProvider<unknown>;
  provideTerminalProfile(): Promise<vscode.TerminalProfile | undefined>;
  reportBadSettings(): void;
}

/** The default of Windows and macOS. */
const DOUBLE_CLICK_MS = 500;

/** Stands in for the rest of the extension, which a window with no session never loads. */
export class Standby implements vscode.Disposable {
  private readonly slot: TreeSlot;
  private readonly subscriptions: vscode.Disposable[];
  private clickedAt = -Infinity;
  private awake?: Promise<Awake>;
  /** The sessions that the window found as it opened. */
  private earlier?: string[];
  private readonly watchers: fs.FSWatcher[] = [];

  constructor(
    private readonly basics: Basics,
    private readonly load: () => Promise<{
      start: (basics: Basics, slot: TreeSlot, earlier: readonly string[]) => Awake;
    }>,
  ) {
    const changed = new vscode.EventEmitter<unknown[] | undefined>();
    const treeDataProvider: vscode.TreeDataProvider<unknown> = {
      onDidChangeTreeData: changed.event,
      getChildren: async (node) => (await this.wake()).tree.getChildren(node),
      getTreeItem: async (node) => (await this.wake()).tree.getTreeItem(node),
    };
    this.slot = { changed, view: vscode.window.createTreeView('claudeAuto.sessions', { treeDataProvider }) };
    this.subscriptions = [
      changed,
      this.slot.view,
      ...contributes.commands.map(({ command }) =>
        // A result would be serialised for the caller, and none needs one.
        vscode.commands.registerCommand(command, async (...args: unknown[]) => {
          const calledFrom = args.length > 0 ? (args[0] ?? null) : undefined;
          // A row's button passes the row and the selection.
          if (args.length > 1 && this.isSecondClick()) return;
          await (await this.wake()).commands[command.replace('claudeAuto.', '')]?.(calledFrom);
        }),
      ),
      vscode.window.registerTerminalProfileProvider('claudeAuto.terminal', {
        provideTerminalProfile: async () => (await this.wake()).provideTerminalProfile(),
      }),
      basics.written.onDidChange(() => this.awake ?? this.wake().then((awake) => awake.reportBadSettings())),
    ];
  }

  dispose(): void {
    this.stopWatching();
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  /** Wakes if there is a session, an installed plugin or a file to import, or once a shell brings one about. */
  lookForWork(): void {
    if (this.awake) return;
    try {
      for (const folder of ['sessions', 'links'] as const)
        this.watchers.push(fs.watch(writablePath(folder), () => void this.wake()).on('error', () => {}));
    } catch (error) {
      this.basics.log.warn(`The state folder cannot be watched: ${messageOf(error)}`);
    }
    this.earlier = recordIds();
    if (this.earlier.length > 0 || isProtecting() || findPeerFiles(folderPaths()).length > 0) void this.wake();
  }

  /** The first click changes the row, so the second of a double click lands on another button, or on another row. */
  private isSecondClick(): boolean {
    const since = performance.now() - this.clickedAt;
    if (since >= DOUBLE_CLICK_MS) this.clickedAt = performance.now();
    return since < DOUBLE_CLICK_MS;
  }

  private stopWatching(): void {
    for (const watcher of this.watchers.splice(0)) watcher.close();
  }

  private wake(): Promise<Awake> {
    this.stopWatching();
    return (this.awake ??= this.load().then(({ start }) => start(this.basics, this.slot, this.earlier ?? recordIds())));
  }
}
