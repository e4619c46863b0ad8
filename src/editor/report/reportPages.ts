import * as vscode from 'vscode';
import { messageOf } from '../../core/result';
import { pageOf, type Report } from '../../core/tasks/report';
import { reportOf } from '../../sessions/report';
import { withoutMarkup } from '../sessions/labels';
import type { Session } from '../sessions/session';
import type { Workbench } from '../sessions/sessions';
import { showSession } from '../sessions/showSession';
import { locale, tell } from '../ui';
import { reportHtml, type Links } from './reportHtml';
import { actionsFor, provideCommittedFiles, TASK_ACTIONS, type TaskAction } from './taskActions';

/** The only command that a page may run. It takes a session's id, and an action with a task's id. */
const OPEN = 'claudeAuto.openFromReport';

interface OpenReport {
  session: Session;
  panel: vscode.WebviewPanel;
  report?: Report;
  /** How the session stood when the page was last drawn. */
  drawnAt?: string;
}

const addressOf = (...ids: string[]): string => `command:${OPEN}?${encodeURIComponent(JSON.stringify(ids))}`;

/** The open reports, one for each session. A visible one follows its session. */
export class ReportPages implements vscode.Disposable {
  private readonly pages = new Map<string, OpenReport>();
  private readonly subscriptions: vscode.Disposable[];

  constructor(private readonly workbench: Workbench) {
    this.subscriptions = [
      vscode.commands.registerCommand(OPEN, (id: string, action?: TaskAction, taskId?: string) =>
        this.open(id, action, taskId),
      ),
      provideCommittedFiles(),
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

  private addPage(session: Session): OpenReport {
    const title = withoutMarkup(`Report: ${session.name}`);
    const options = { enableCommandUris: [OPEN], enableFindWidget: true, localResourceRoots: [] };
    const panel = vscode.window.createWebviewPanel('claudeAuto.report', title, vscode.ViewColumn.Active, options);
    const page = { session, panel };
    this.pages.set(session.record.id, page);
    panel.onDidChangeViewState(() => void this.draw(page));
    panel.onDidDispose(() => this.pages.delete(session.record.id));
    return page;
  }

  private async draw(page: OpenReport): Promise<void> {
    const { session, panel } = page;
    const { state, tasks, timeline } = session.view;
    const standing = JSON.stringify([state, tasks, timeline.at(-1)?.seq]);
    if (session.gone || !panel.visible || standing === page.drawnAt) return;
    page.drawnAt = standing;
    try {
      const report = { ...(await reportOf(session)), name: session.name };
      if (page.drawnAt !== standing || this.pages.get(report.id) !== page) return;
      page.report = report;
      const options = { now: Date.now(), locale: locale(), all: true };
      const links: Links = {
        ofPage: [['Show Session', addressOf(report.id)]],
        ofTask: (task) =>
          actionsFor(task).map((action) => [TASK_ACTIONS[action].label, addressOf(report.id, action, task.id)]),
      };
      panel.webview.html = reportHtml(report.name, pageOf(report, options), links, options);
    } catch (error) {
      tell('error', `${session.name}: the report could not be made (${messageOf(error)}).`);
    }
  }

  private async open(id: string, action?: TaskAction, taskId?: string): Promise<void> {
    const { session, report } = this.pages.get(id) ?? {};
    if (!session || !report) return;
    const task = [...report.tasks, report.lastPrompt].find((each) => each?.id === taskId);
    if (action && task) await TASK_ACTIONS[action].run(this.workbench, session, task);
    else if (session.gone) tell('info', `${session.name} has ended.`);
    else await showSession(this.workbench, session);
  }
}
