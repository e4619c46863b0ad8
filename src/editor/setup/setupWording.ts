import { barOnPlugins } from '../../claude/plugin';
import type { Result } from '../../core/result';
import type { Policy } from '../../core/settings/policy';
import type { WebhookAnswer } from '../../engine/notify/webhook';
import type { SessionView } from '../../sessions/view';

/** What the user agrees to with Protect All Sessions. */
export function protectionTerms(folder: string): string {
  return [
    'This covers the chat panel, claude in any terminal, and claude --bg. It leaves claude -p alone.',
    `Claude Auto writes one folder, its plugin, and changes nothing else of Claude Code's:\n${folder}`,
    'If a resume or a queued prompt is pending, the conversation goes on after you close its panel or terminal, with the same account and no wider permissions. You are told, and can cancel. Leaving with /exit drops the work.',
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

/** The first version of Claude Code that runs a plugin's code. */
const FIRST_WITH_PLUGIN = '2.1.287';

/** How prompts would reach a new session. `version` is what `claude --version` printed. */
export function wayInOfNew({ usePlugin, claudeArgs }: Policy, version: string | undefined): string {
  const number = /^\d+\.\d+\.\d+/.exec(version ?? '')?.[0];
  const bar = barOnPlugins(claudeArgs);
  if (!usePlugin) return 'the keyboard, since claudeAuto.usePlugin is off';
  if (bar) return `the keyboard, since ${bar} (see claudeAuto.claudeArgs)`;
  if (number && number.localeCompare(FIRST_WITH_PLUGIN, 'en', { numeric: true }) < 0)
    return `the keyboard, since the plugin needs Claude Code ${FIRST_WITH_PLUGIN} or later`;
  return 'the plugin, or the keyboard if Claude Code does not load it (as with disableAllHooks, or a policy)';
}
