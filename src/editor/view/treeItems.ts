import * as vscode from 'vscode';
import { standingOf, wordFor, type Standing } from '../../core/tasks/verdict';
import type { TimelineEntry } from '../../core/wording/notices';
import { PREVIEW_LENGTH, type SessionView } from '../../sessions/view';
import { folderPaths } from '../folders';
import { ABILITIES, CAN } from '../sessions/abilities';
import { hasFailed, needsUser, stateLabel } from '../sessions/labels';
import { Session } from '../sessions/session';
import { locale } from '../ui';
import { entryRow } from './entryWording';

export interface PromptNode {
  type: 'prompt';
  session: Session;
  prompt: SessionView['tasks'][number];
}

/** A task that has begun. */
export interface TaskNode {
  type: 'task';
  session: Session;
  task: SessionView['tasks'][number];
}

/** A session of another folder. */
export interface ElsewhereNode {
  type: 'elsewhere';
  id: string;
  cwd: string;
  shown: SessionView;
}

/** A row of the Sessions view. */
export type Node =
  | Session
  | PromptNode
  | TaskNode
  | ElsewhereNode
  | { type: 'quota'; session: Session; words: string }
  | { type: 'entry'; session: Session; entry: TimelineEntry }
  | { type: 'otherFolders' };

const STATE_ICONS: Readonly<Record<SessionView['state'], string>> = {
  working: 'play-circle',
  waiting: 'watch',
  held: 'debug-pause',
  'needs-user': 'bell-dot',
  idle: 'circle-large-outline',
  starting: 'loading~spin',
  lost: 'warning',
  closed: 'archive',
  finished: 'pass',
  unreachable: 'debug-disconnect',
};

function iconOf(shown: SessionView): vscode.ThemeIcon {
  const colour = hasFailed(shown) ? 'list.errorForeground' : needsUser(shown) && 'list.warningForeground';
  return new vscode.ThemeIcon(
    hasFailed(shown) ? 'error' : STATE_ICONS[shown.state],
    colour ? new vscode.ThemeColor(colour) : undefined,
  );
}

export function treeItemOf(node: Node, elsewhere: readonly ElsewhereNode[]): vscode.TreeItem {
  if (node instanceof Session) return sessionItem(node);
  switch (node.type) {
    case 'prompt':
      return promptItem(node);
    case 'task':
      return taskItem(node);
    case 'quota':
      return detailItem(`${node.session.record.id}/quota`, 'Quota', 'dashboard', node.words);
    case 'entry': {
      const { id, recovery } = node.session.record;
      const { heading, icon, text } = entryRow(node.entry, recovery.tasks, Date.now(), locale());
      return detailItem(`${id}/entry/${node.entry.seq}`, heading, icon, text);
    }
    case 'otherFolders':
      return otherFoldersItem(elsewhere);
    case 'elsewhere':
      return elsewhereItem(node);
  }
}

function sessionItem(session: Session): vscode.TreeItem {
  const { shown, record, view, topic, name } = session;
  const state = stateLabel(shown, Date.now(), locale());
  const folder = folderPaths().includes(record.cwd) ? undefined : vscode.workspace.asRelativePath(record.cwd);
  const draft = CAN.copyDraft(session) && 'has an unsent prompt';
  return {
    id: record.id,
    label: name,
    description: [state, draft, folder, topic].filter(Boolean).join(' · '),
    tooltip: [topic, record.cwd, shown.reason, view.message].filter(Boolean).join('\n'),
    iconPath: iconOf(shown),
    contextValue: ['session', ...ABILITIES.filter((ability) => CAN[ability](session)), ''].join(' '),
    // Even while it is empty: a row that gains children later would stay collapsed.
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    accessibilityInformation: { label: `${name}, ${state}${shown.reason ? `, ${shown.reason}` : ''}` },
  };
}

const TASK_ICONS: Readonly<Record<Standing, readonly [icon: string, colour?: string]>> = {
  passed: ['pass-filled', 'testing.iconPassed'],
  finished: ['check'],
  'needs-you': ['warning', 'list.warningForeground'],
  skipped: ['debug-step-over'],
  running: ['play-circle'],
  queued: ['comment'],
};

const labelOf = ({ view }: Session, { id, title }: TaskNode['task']): string =>
  `${view.tasks.findIndex((each) => each.id === id) + 1}. ${title}`;

const previewOf = (text: string): string => (text.length < PREVIEW_LENGTH ? text : `${text.slice(0, PREVIEW_LENGTH)}…`);

function taskItem({ session, task }: TaskNode): vscode.TreeItem {
  const standing = standingOf(task);
  const [icon, colour] =
    standing === 'needs-you' && task.outcome === 'stopped' ? ['error', 'list.errorForeground'] : TASK_ICONS[standing];
  return {
    id: `${session.record.id}/task/${task.id}`,
    label: labelOf(session, task),
    description: standing === 'finished' && task.check === null ? 'finished, not checked' : wordFor(task),
    tooltip: previewOf(task.text),
    iconPath: new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined),
    contextValue: task.outcome === 'running' ? 'runningTask' : 'endedTask',
  };
}

function promptItem({ session, prompt }: PromptNode): vscode.TreeItem {
  const { queueHeld } = session.view;
  return {
    id: `${session.record.id}/prompt/${prompt.id}`,
    label: labelOf(session, prompt),
    description: `${queueHeld ? 'queue paused' : 'queued'}${prompt.fresh ? ' · new conversation' : ''}`,
    tooltip: previewOf(prompt.text),
    iconPath: new vscode.ThemeIcon('comment'),
    contextValue: session.traits.takesTasks ? 'prompt' : undefined,
  };
}

function detailItem(id: string, label: string, icon: string, text: string): vscode.TreeItem {
  const whole = `${label}: ${text}`;
  return {
    id,
    label,
    description: text,
    tooltip: whole,
    iconPath: new vscode.ThemeIcon(icon),
    accessibilityInformation: { label: whole },
  };
}

function otherFoldersItem(nodes: readonly ElsewhereNode[]): vscode.TreeItem {
  const needy = nodes.filter(({ shown }) => needsUser(shown)).length;
  const waiting = nodes.length - needy;
  return {
    id: 'otherFolders',
    label: 'In other folders',
    description: [needy > 0 && `${needy} ${needy === 1 ? 'needs' : 'need'} you`, waiting > 0 && `${waiting} waiting`]
      .filter(Boolean)
      .join(', '),
    iconPath: new vscode.ThemeIcon('multiple-windows'),
    collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
  };
}

function elsewhereItem({ id, cwd, shown }: ElsewhereNode): vscode.TreeItem {
  return {
    id: `otherFolders/${id}`,
    label: shown.name,
    description: `${stateLabel(shown, Date.now(), locale())} · ${cwd}`,
    tooltip: [cwd, shown.reason].filter(Boolean).join('\n'),
    iconPath: iconOf(shown),
    contextValue: 'elsewhere',
  };
}
