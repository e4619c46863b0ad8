import * as vscode from 'vscode';
import { quotaWords } from '../../core/quota';
import { isQueued } from '../../core/tasks/task';
import { currentView } from '../../sessions/listing';
import type { TreeSlot } from '../basics';
import { needsUser } from '../sessions/labels';
import { Session } from '../sessions/session';
import type { Sessions } from '../sessions/sessions';
import { locale } from '../ui';
import { treeItemOf, type ElsewhereNode, type Node, type PromptNode } from './treeItems';

/** Countdowns and the age of a quota go by the minute, and the clock can jump. */
const CLOCK_CHECK_MS = 2000;
const OTHER_FOLDERS: Node = { type: 'otherFolders' };

/** Each session, with its quota, its latest tasks and then its timeline, newest first. */
export class SessionsView implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  private readonly subscriptions: vscode.Disposable[];
  private tick?: NodeJS.Timeout;
  private drawn = new Map<Node, string>();
  private elsewhere: ElsewhereNode[] = [];
  private looks = 0;

  constructor(
    private readonly sessions: Sessions,
    private readonly slot: TreeSlot,
  ) {
    this.subscriptions = [
      sessions.onDidChange(() => this.refresh()),
      sessions.onDidScan(() => void this.lookElsewhere()),
      slot.view.onDidChangeVisibility(() => void this.lookElsewhere()),
    ];
  }

  dispose(): void {
    clearTimeout(this.tick);
    this.looks++;
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  getChildren(node?: Node): Node[] {
    if (!node) return [...this.sessions.all, ...(this.elsewhere.length > 0 ? [OTHER_FOLDERS] : [])];
    if (!(node instanceof Session)) return node === OTHER_FOLDERS ? this.elsewhere : [];
    const { timeline, quota } = node.view;
    const words = quotaWords(quota, Date.now(), locale());
    return [
      ...(words ? [{ type: 'quota' as const, session: node, words }] : []),
      ...node.view.tasks.map((task): Node =>
        isQueued(task) ? { type: 'prompt', session: node, prompt: task } : { type: 'task', session: node, task },
      ),
      ...timeline.toReversed().map((entry) => ({ type: 'entry' as const, session: node, entry })),
    ];
  }

  getTreeItem(node: Node): vscode.TreeItem {
    return treeItemOf(node, this.elsewhere);
  }

  /** The arrow keys move the focus and not the selection, and VS Code tells only of the latter. */
  async focusedPrompt(): Promise<PromptNode | undefined> {
    await vscode.commands.executeCommand('list.selectAndPreserveFocus');
    const [node] = this.slot.view.selection as Node[];
    return node && !(node instanceof Session) && node.type === 'prompt' && node.session.traits.takesTasks
      ? node
      : undefined;
  }

  private async lookElsewhere(): Promise<void> {
    if (!this.slot.view.visible) return;
    const look = ++this.looks;
    const found = await waitingElsewhere(this.sessions);
    if (look !== this.looks) return;
    this.elsewhere = found;
    this.refresh();
  }

  private refresh(): void {
    clearTimeout(this.tick);
    const needy = this.sessions.all.filter(({ shown }) => needsUser(shown)).length;
    this.slot.view.badge = {
      value: needy,
      tooltip: needy === 1 ? '1 session needs you' : `${needy} sessions need you`,
    };
    const roots = this.getChildren();
    this.redraw(roots);
    if (this.slot.view.visible && roots.length > 0) this.tick = setTimeout(() => this.refresh(), CLOCK_CHECK_MS);
  }

  /** VS Code forgets rows while it redraws them, and cannot say which was clicked. So only what has changed is redrawn. */
  private redraw(roots: Node[]): void {
    const before = this.drawn;
    this.drawn = new Map(roots.map((root) => [root, this.fingerprint(root)]));
    const changed = roots.filter((root) => this.drawn.get(root) !== before.get(root));
    if (roots.length !== before.size || changed.some((root) => !before.has(root))) this.slot.changed.fire(undefined);
    else if (changed.length > 0) this.slot.changed.fire(changed);
  }

  /** Differs whenever the row or one below it does. Times gain their day at midnight. */
  private fingerprint(root: Node): string {
    if (!(root instanceof Session)) return JSON.stringify(this.elsewhere.map((node) => this.getTreeItem(node)));
    const { tasks, queueHeld, timeline, quota } = root.view;
    const below = [tasks, queueHeld, timeline.at(-1)?.seq, quotaWords(quota, Date.now()), new Date().toDateString()];
    return JSON.stringify([this.getTreeItem(root), below]);
  }
}

/** The sessions of other folders that wait or need the user. Asking means connecting, so only a visible view asks. */
async function waitingElsewhere({ elsewhere }: Sessions): Promise<ElsewhereNode[]> {
  const nodes = await Promise.all(
    elsewhere.map(async (listed): Promise<ElsewhereNode> => {
      const { id, cwd } = listed.record;
      return { type: 'elsewhere', id, cwd, shown: await currentView(listed) };
    }),
  );
  return nodes.filter(({ shown }) => shown.state === 'waiting' || needsUser(shown));
}

export async function openFolderOf(calledFrom: unknown): Promise<void> {
  const cwd = (calledFrom as ElsewhereNode | null | undefined)?.cwd;
  // With no folder, VS Code asks for one.
  await vscode.commands.executeCommand('vscode.openFolder', cwd && vscode.Uri.file(cwd), { forceNewWindow: true });
}
