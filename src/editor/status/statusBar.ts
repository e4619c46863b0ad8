import * as vscode from 'vscode';
import { quotaWords } from '../../core/quota';
import { MINUTE } from '../../core/time/durations';
import { countdownStaleIn, soonestResume, statusLabel, tooltipLine, withoutMarkup } from '../sessions/labels';
import type { Sessions } from '../sessions/sessions';
import { locale } from '../ui';

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem('claudeAuto.countdown', vscode.StatusBarAlignment.Left);
  private readonly subscription: vscode.Disposable;
  private tick?: NodeJS.Timeout;

  constructor(private readonly sessions: Sessions) {
    this.item.name = 'Claude Auto';
    this.item.command = 'claudeAuto.showActions';
    this.subscription = sessions.onDidChange(() => this.render());
  }

  dispose(): void {
    clearTimeout(this.tick);
    this.subscription.dispose();
    this.item.dispose();
  }

  private render(): void {
    clearTimeout(this.tick);
    const now = Date.now();
    const shown = this.sessions.all.map((session) => session.shown);
    const label = statusLabel(shown, now, locale());
    if (!label) return this.item.hide();
    this.item.text = `$(${label.icon}) ${label.text}`;
    this.item.accessibilityInformation = { label: `${label.text}. Show the actions of Claude Auto.`, role: 'button' };
    this.item.backgroundColor = label.warning ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    const lines = this.sessions.all.flatMap(({ shown: session, view }) => {
      const quota = quotaWords(view.quota, now, locale());
      return [tooltipLine(session, now, locale()), ...(quota ? [`    Quota: ${quota}`] : [])];
    });
    this.item.tooltip = withoutMarkup(lines.join('\n'));
    this.item.show();
    const resumeAt = soonestResume(shown);
    // The tooltip says how old each quota is.
    this.tick = setTimeout(() => this.render(), resumeAt === undefined ? MINUTE / 2 : countdownStaleIn(resumeAt, now));
  }
}
