import * as vscode from 'vscode';
import { messageOf } from '../../core/result';
import { pageOf, type Report } from '../../core/tasks/report';
import { reportOf } from '../../sessions/report';
import { withoutMarkup } from '../sessions/labels';
import type { Session } from '../sessions/session';
import { showConversation, showSession } from '../sessions/showSession';
import { locale, tell } from '../ui';
import type { Workbench } from '../workbench';
import { reportHtml } from './reportHtml';

/** The only command that a page may run. It takes a session's id, and a task's if it is to open that one's conversation. */
const OPEN = 'claudeAuto.openFromReport';

interface Page {
  session: Session;
  panel: vscode.WebviewPanel;
  report?: Report;
  /** How the session stood when the page was last drawn. */
  drawnAt?: string;
}

const addressOf = (...ids: string[]): string => `command:${OPEN}?${encodeURIComponent(JSON.stringify(ids))}`;

/** The open reports, one for each session. A visible one follows its session. */
export class ReportPages implements vscode.Disposable {
  private readonly pages = new Map<string, Page>();
  private readonly subscriptions: vscode.Disposable[];

  constructor(private readonly workbench: Workbench) {
    this.subscriptions = [
      vscode.commands.registerCommand(OPEN, (id: string, taskId?: string) => this.open(id, taskId)),
      workbench.sessions.onDidChange(() => this.pages.forEach((page) => void this.draw(page))),
    ];
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions, ...[...this.pages.values()].map(({ panel }) => panel)).dispose();
  }

  async show(session: Session): Promise<void> {
    const page = this.pages.get(session.record.id) ?? this.addPage(session);
    Object.assign(page, { session, drawnAt: undefined });
    page.panel.reveal();
    await this.draw(page);
  }

  private addPage(session: Session): Page {
    const title = withoutMarkup(`Report: ${session.name}`);
    const options = { enableCommandUris: [OPEN], enableFindWidget: true, localResourceRoots: [] };
    const panel = vscode.window.createWebviewPanel('claudeAuto.report', title, vscode.ViewColumn.Active, options);
    const page = { session, panel };
    this.pages.set(session.record.id, page);
    panel.onDidChangeViewState(() => void this.draw(page));
    panel.onDidDispose(() => this.pages.delete(session.record.id));
    return page;
  }

  private async draw(page: Page): Promise<void> {
    const { session, panel } = page;
    const { state, tasks, timeline } = session.view;
    const standing = JSON.stringify([state, tasks, timeline.at(-1)?.seq]);
    if (session.gone || !panel.visible || standing === page.drawnAt) return;
    page.drawnAt = standing;
    try {
      const report = { ...(await reportOf(session)), name: session.name };
      if (page.drawnAt !== standing || this.pages.get(report.id) !== page) return;
      page.report = report;
      panel.webview.html = reportHtml(pageOf(report, { now: Date.now(), locale: locale() }), {
        conversation: (task) => addressOf(report.id, task.id),
        actions: [['Show Session', addressOf(report.id)]],
      });
    } catch (error) {
      tell('error', `${session.name}: the report could not be made (${messageOf(error)}).`);
    }
  }

  private async open(id: string, taskId: string | undefined): Promise<void> {
    const page = this.pages.get(id);
    if (!page) return;
    const { session, report } = page;
    const conversation =
      taskId === undefined
        ? session.record.conversation
        : report?.tasks.find((task) => task.id === taskId)?.conversation;
    if (taskId === undefined && !session.gone) await showSession(this.workbench, session);
    else if (conversation) await showConversation(this.workbench, conversation, session.record);
  }
}
