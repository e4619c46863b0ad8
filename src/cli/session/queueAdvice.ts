import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { asksForPermissions } from '../../claude/args';
import { configDirOf } from '../../claude/environment';
import { mentionsFile } from '../../claude/typedPrompt';
import type { SettingKey } from '../../core/settings/policy';
import { REASONS } from '../../core/wording/reasons';
import type { Listed } from '../../sessions/atRest';
import { storedSettings } from '../../sessions/folderSettings';
import { MODES } from '../../sessions/modes';
import { policyOf, SessionRecord } from '../../sessions/record';
import { isRunning, type SessionView } from '../../sessions/view';
import type { Invocation } from '../invocation';
import { whenOf } from '../output';
import { isOutside, restartCommand } from './choose';

/** Whoever is sent into a session must hear of the way out, since leaving Claude would hold the queue. */
const howToLookIn = (id: string): string =>
  `"claude-auto session attach ${id}" shows it${process.platform === 'win32' ? '' : ', and Ctrl+Z returns to the shell'}`;

/** What keeps a queue from going on now, if anything does. */
export function whyQueueWaits(view: SessionView): string | undefined {
  const { id, state, why, reason, resumeAt, queueStart, paused, queueHeld, kind, mode } = view;
  const verb = (name: string): string => `"claude-auto session ${name} ${id}"`;
  const back = `${restartCommand({ id, mode }, why !== null)} goes on with it.`;
  if (state === 'lost') return `Claude was stopped by a crash or a reboot. ${back}`;
  if (state === 'closed') return `${reason ?? 'Claude is not running.'} ${back}`;
  if (state === 'unreachable') return reason ?? undefined;
  if (why === 'queue-paused')
    return `The queue has waited since a turn was interrupted or stopped. ${verb('resume')} lets it go.`;
  if (state === 'needs-user' && why && REASONS[why].remedy === 'resume')
    return `The queue is held: ${reason}. ${verb('resume')} lets it go.`;
  if (state === 'needs-user') {
    const where = !MODES[mode].hasTerminal ? 'Go to its window' : howToLookIn(id);
    const hasBegun = kind !== null || view.permissionMode !== null || view.linked;
    const hint = hasBegun ? '' : ' At its start, Claude may ask whether you trust the folder, or ask you to log in.';
    return `Claude needs you before the queue can go on: ${reason}.${hint} ${where}.`;
  }
  const start = queueStart !== null && queueStart > Date.now() ? `, and it then starts ${whenOf(queueStart)}` : '';
  if (paused) return `Auto-resume is paused, which holds the queue. ${verb('unpause')} lets it go${start}.`;
  if (state === 'held' || queueHeld)
    return `The queue is held${reason ? `: ${reason}` : ''}. ${verb('resume')} lets it go.`;
  if (queueStart !== null && queueStart >= (resumeAt ?? 0)) return `The queue starts ${whenOf(queueStart)}.`;
  if (state === 'waiting' && resumeAt !== null) return `The queue goes on ${whenOf(resumeAt)}: ${reason}.`;
  return undefined;
}

/** What a queue that starts later, or is paused, would find out only then. */
export function doubtOnStart(view: SessionView): string | undefined {
  const { id, state, input } = view;
  if (input === 'ready' || state === 'needs-user' || !isRunning(view)) return undefined;
  const how = input === 'blocked' ? 'Claude needs you before the queue can go on.' : 'Claude has not come up yet.';
  return `${how} At its start, Claude may ask whether you trust the folder, or ask you to log in. ${howToLookIn(id)}.`;
}

/** Whether the session has a reserve that it cannot keep, as it has no figure for the week. */
export function lacksQuotaForReserve({ record }: Listed, { quota }: SessionView): boolean {
  return policyOf(record).weeklyReserve > 0 && !quota?.weekly;
}

function settingsIgnored({ record }: Listed, wanted: Invocation['overrides']): string[] {
  const has = policyOf(record);
  const wants = policyOf({ ...record, overrides: { ...record.overrides, ...wanted } });
  return (Object.keys(wanted) as SettingKey[]).filter((key) => !isDeepStrictEqual(has[key], wants[key]));
}

interface Queued {
  session: Listed;
  view: SessionView;
  prompts: readonly { text: string }[];
  /** The session has never had a prompt queued before. */
  isFirst: boolean;
  invocation: Pick<Invocation, 'dist' | 'env' | 'overrides'>;
}

/** What could spoil the night, said while the user is still there. */
export function adviceOnQueue({ session, view, prompts, isFirst, invocation }: Queued): string[] {
  const advice: string[] = [];
  const ignored = settingsIgnored(session, invocation.overrides);
  if (ignored.length > 0)
    advice.push(`The session was running already, so this shell's variables do not set its ${ignored.join(', ')}.`);
  if (isOfOtherAccount(session.record, invocation.env))
    advice.push("The session keeps its own account, and does not use this shell's CLAUDE_CONFIG_DIR.");
  if (isOutside(session) && prompts.some(({ text }) => mentionsFile(text, session.record.cwd)))
    advice.push('An @file mention is not expanded in an outside session. Claude gets the text as it is written.');
  if (lacksQuotaForReserve(session, view)) {
    const why = view.linked
      ? 'until Claude reports its weekly quota, as it does with each answer on a subscription'
      : 'while the session cannot see its weekly quota, which it does only through the plugin';
    advice.push(`weeklyReserve is not in force ${why}.`);
  }
  for (const key of storedSettings(session.record.cwd, invocation.env).unconfirmed)
    advice.push(
      `This workspace's claudeAuto.${key} is left out until you confirm it in the editor, as New Session asks.`,
    );
  const { launch, night } = session.record;
  const asks = asksForPermissions(view.permissionMode ?? launch.permissionMode, launch.args);
  if (isFirst && !night && asks !== 'no') {
    const lead = asks === 'yes' ? 'This session asks for permissions, so' : 'If this session asks for a permission,';
    advice.push(
      `${lead} the queue stops at the first such dialog until you answer it. In Claude, /permissions allows what the tasks need, and --permission-mode gives a new session another mode.`,
    );
  }
  return advice;
}

/** Whether the shell names another account than the session's. */
export function isOfOtherAccount({ launch }: SessionRecord, env: Invocation['env']): boolean {
  const own = launch.account.configDir ?? configDirOf({ ...env, CLAUDE_CONFIG_DIR: '' });
  return Boolean(env.CLAUDE_CONFIG_DIR) && path.resolve(configDirOf(env)) !== path.resolve(own);
}
