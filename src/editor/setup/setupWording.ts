import { barOnPlugins } from '../../claude/plugin';
import type { Result } from '../../core/result';
import type { Policy } from '../../core/settings/policy';
import type { WebhookAnswer } from '../../engine/notify/webhook';
import type { Trial } from '../../sessions/link/trial';
import type { SessionView } from '../../sessions/view';

/** What the user agrees to with Protect All Sessions. */
export function protectionTerms(folder: string): string {
  return [
    'This covers the chat panel, claude in any terminal, and claude --bg. It leaves claude -p alone.',
    `Claude Auto writes one folder, its plugin, and changes nothing else of Claude Code's:\n${folder}`,
    'If a resume or a queued prompt is pending, the conversation goes on after you close its panel or terminal, with the same account and no wider permissions. You are told, and can cancel. After /exit nothing is sent, and the work is kept.',
    'Sessions that are running now need /reload-plugins.',
    'Stop Protecting All Sessions removes the folder.',
  ].join('\n\n');
}

export function webhookOutcome(answer: Result<WebhookAnswer>, notifications: Policy['notifications']): string {
  if (!answer.ok) return `The test did not reach your webhook: ${answer.problem}.`;
  const { status, accepted, text } = answer.value;
  const said = `The server answered ${status}${text ? `: “${text}”` : '.'}`;
  const silenced = notifications === 'off' ? ' Nothing else is posted while claudeAuto.notifications is off.' : '';
  return accepted ? `Your webhook accepted the test. ${said}${silenced}` : `Your webhook refused the test. ${said}`;
}

/** How prompts reach a session that is running. */
export function wayInOf(
  { linked, unlinkedReason }: Pick<SessionView, 'linked' | 'unlinkedReason'>,
  hasTerminal: boolean,
): string {
  if (linked) return 'the plugin, which answers';
  const why = unlinkedReason ?? 'the plugin has not answered yet';
  return hasTerminal ? `the keyboard, since ${why}` : `nothing at present, since ${why}`;
}

/** `trial` is of the installed plugin, if there is one. */
export function protectionOf(trial: Trial | undefined, folder: string): string {
  if (!trial) return `off, with no plugin in ${folder}`;
  if (trial.type === 'loads') return `on. Claude Code loads the plugin in ${folder}`;
  return `${trial.type === 'fails' ? 'PROBLEM' : 'not known'}: the plugin is in ${folder}, but ${trial.why}`;
}

/** How prompts would reach a new session. */
export function wayInOfNew({ usePlugin, claudeArgs }: Policy, trial: Trial): string {
  const bar = barOnPlugins(claudeArgs);
  if (!usePlugin) return 'the keyboard, since claudeAuto.usePlugin is off';
  if (bar) return `the keyboard, since ${bar} (see claudeAuto.claudeArgs)`;
  if (trial.type === 'loads') return 'the plugin, which Claude Code loads';
  return `${trial.type === 'fails' ? 'the keyboard' : 'not known'}, since ${trial.why}`;
}
