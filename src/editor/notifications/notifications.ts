import * as vscode from 'vscode';
import { queueOf } from '../../core/tasks/task';
import { oneLine } from '../../core/text';
import { isWanted, summarize, wordingOf, type TimelineEntry } from '../../core/wording/notices';
import { readText } from '../../platform/files';
import { resultPath } from '../../platform/stateFolder';
import { isFirstTime } from '../basics';
import type { Session } from '../sessions/session';
import type { Sessions } from '../sessions/sessions';
import type { EditorSettings } from '../settings/settings';
import { locale, openSetting, tell, type Buttons } from '../ui';
import { buttonsFor, draftButton, reportButton, SHOW_SESSIONS, showButton } from './buttons';
import { problemsToTell, seenAfter, unseen, type Seen } from './seen';

const SEEN = 'seenNotices';
const TOLD_OF_KEEP_RUNNING = 'toldOfKeepRunning';
const OFFERED_KEEP_AWAKE = 'offeredKeepAwake';

/** The same news from other sessions within this time makes one more notification, not one each. */
const MERGE_MS = 3000;
/** A window in the background shows this many, and sums up the rest when the user is back. */
const SHOWN_WHILE_AWAY = 2;
/** These are never merged, since their buttons are for one session. */
const OWN_BUTTONS = ['result', 'queue-finished'];

interface News {
  session: Session;
  entry: TimelineEntry;
}

/** Turns each session's timeline into notifications. */
export class Notifications implements vscode.Disposable {
  private readonly subscriptions: vscode.Disposable[];
  private readonly merging = new Map<string, { timer: NodeJS.Timeout; sessions: Set<Session> }>();
  /** Dialogs that the user was looking at. They are announced if the user looks away without answering. */
  private readonly watchedDialogs = new Map<Session, TimelineEntry>();
  private readonly dialogTimer = setInterval(() => this.announceDialogs(), 2000);
  private readonly openedAt = Date.now();
  private seen: Record<string, Seen>;
  private missed: News[] = [];
  private shownWhileAway = 0;
  private welcomed = false;

  constructor(
    private readonly sessions: Sessions,
    private readonly settings: EditorSettings,
    private readonly context: vscode.ExtensionContext,
  ) {
    this.seen = context.workspaceState.get(SEEN, {});
    this.subscriptions = [
      sessions.onDidChange(() => this.takeNews().forEach((news) => this.consider(news))),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.welcomed && this.sumUp()),
    ];
  }

  dispose(): void {
    clearInterval(this.dialogTimer);
    for (const { timer } of this.merging.values()) clearTimeout(timer);
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  /** `returned` are the sessions that have been running without this window. */
  welcomeBack(returned: readonly Session[]): void {
    this.welcomed = true;
    this.sumUp();
    const isOurs = returned.some(({ record }) => record.origin === 'editor');
    if (!isOurs || !isFirstTime(this.context, TOLD_OF_KEEP_RUNNING)) return;
    const text =
      'Claude kept running without a window. End Session stops it; turn off claudeAuto.keepRunning to end sessions with their window.';
    tell('info', text, openSetting('keepRunning'));
  }

  private takeNews(): News[] {
    const { known } = this.sessions;
    const news = known.flatMap((session) =>
      unseen(session.view.timeline, this.seen[session.record.id]).map((entry) => ({ session, entry })),
    );
    if (news.length === 0) return [];
    // Kept by the window, not the host: one that has lost its connection cannot store that it has seen anything.
    this.seen = Object.fromEntries(
      known.map(({ record, view }) => [record.id, seenAfter(view.timeline, this.seen[record.id])]),
    );
    void this.context.workspaceState.update(SEEN, this.seen);
    return news;
  }

  private isWanted({ session, entry }: News): boolean {
    return isWanted(entry, this.settings.policy(session.record.cwd).notifications);
  }

  private consider(news: News): void {
    const { session, entry } = news;
    const away = !vscode.window.state.focused && entry.level !== 'problem' && this.shownWhileAway >= SHOWN_WHILE_AWAY;
    if (entry.at < this.openedAt || away) this.missed.push(news);
    else if (entry.type === 'dialog' && isLookingAt(session) && queueOf(session.view).length === 0)
      this.watchedDialogs.set(session, entry);
    else this.announce(news);
  }

  private announceDialogs(): void {
    for (const [session, entry] of this.watchedDialogs) {
      const answered = session.gone || session.shown.state !== 'needs-user';
      if (!answered && isLookingAt(session)) continue;
      this.watchedDialogs.delete(session);
      if (!answered) this.announce({ session, entry });
    }
  }

  private announce(news: News): void {
    if (!this.isWanted(news)) return;
    const { session, entry } = news;
    const text = wordingOf(entry, Date.now(), locale());
    const others = this.merging.get(text);
    if (others && entry.level === 'info' && !OWN_BUTTONS.includes(entry.type)) {
      others.sessions.add(session);
      return void others.timer.refresh();
    }
    this.mergeNext(text);
    if (!vscode.window.state.focused) this.shownWhileAway++;
    tell(
      entry.level === 'problem' ? 'warning' : 'info',
      `${session.name}: ${text}${detailOf(news)}`,
      this.buttonsFor(news),
    );
  }

  private mergeNext(text: string): void {
    const sessions = new Set<Session>();
    const timer = setTimeout(() => {
      this.merging.delete(text);
      if (sessions.size > 0) tell('info', `${namesOf([...sessions])}: ${text}`, SHOW_SESSIONS);
    }, MERGE_MS);
    this.merging.set(text, { timer, sessions });
  }

  private sumUp(): void {
    const missed = this.missed.splice(0);
    this.shownWhileAway = 0;
    const wanted = missed.filter((news) => this.isWanted(news));
    const sessions = [...new Set(wanted.map(({ session }) => session))];
    const problems = sessions.flatMap((session) => {
      const entries = wanted.filter((news) => news.session === session).map(({ entry }) => entry);
      return problemsToTell(entries, session.view).map((entry) => ({ session, entry }));
    });
    const summary = summarize(missed.map(({ entry }) => entry));
    const lastNews = summary ? [] : wanted.filter(({ entry }) => entry.level !== 'problem').slice(-1);
    const sentences = (problems.length > 0 ? problems : lastNews).map(
      ({ session, entry }) =>
        `${sessions.length > 1 ? `${session.name}: ` : ''}${wordingOf(entry, Date.now(), locale())}`,
    );
    const text = [summary, ...sentences].filter(Boolean).join(' ');
    const takeover = problems.findLast(({ entry }) => entry.type === 'takeover');
    const [only, second] = sessions;
    if (!only || !text) return;
    tell(problems.length > 0 ? 'warning' : 'info', `While you were away (${namesOf(sessions)}): ${text}`, {
      ...reportButton(sessions),
      ...(!second && { ...showButton(only), ...draftButton(only) }),
      ...(takeover && buttonsFor(takeover.session, takeover.entry)),
      ...SHOW_SESSIONS,
    });
  }

  private buttonsFor({ session, entry }: News): Buttons {
    const offer =
      entry.type === 'limit' && session.traits.lasting && !this.settings.policy(session.record.cwd).keepAwake;
    const keepAwake = (): Thenable<void> =>
      vscode.workspace.getConfiguration('claudeAuto').update('keepAwake', true, true);
    return {
      ...buttonsFor(session, entry),
      ...(offer && isFirstTime(this.context, OFFERED_KEEP_AWAKE) && { 'Keep Awake': keepAwake }),
    };
  }
}

function isLookingAt({ terminal, view }: Session): boolean {
  const { focused, active } = vscode.window.state;
  // Of a session in a shell we know only that someone's terminal shows it.
  return (
    focused && active && (terminal ? terminal.hasFocus && terminal.is(vscode.window.activeTerminal) : view.attached)
  );
}

function namesOf(sessions: readonly Session[]): string {
  return sessions.length > 3 ? `${sessions.length} sessions` : sessions.map(({ name }) => name).join(', ');
}

/** Claude's own words, or the call at which a turn has stalled or asks, which the timeline does not hold. */
function detailOf({ session, entry }: News): string {
  const { message, resumeAt, kind } = session.view;
  const tells =
    entry.type === 'dialog' ||
    (entry.type === 'needs-user' && resumeAt === null) ||
    (entry.type === 'problem' && kind === null);
  const words = entry.type === 'result' ? readText(resultPath(session.record.id)) : tells && message;
  return words ? ` “${oneLine(words, 200)}”` : '';
}
