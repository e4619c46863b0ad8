import { fail, succeed, type Result } from '../core/result';
import { argumentAt } from './args';

// How a conversation that the user began elsewhere is continued in a `claude` of ours, with no wider permissions.

/** Without one of these, Claude could do more than it could before. */
const NARROWING =
  /^--(?:disallowedTools|disallowed-tools|tools|settings|setting-sources|restricted|strict-mcp-config|agents?|disable-slash-commands|no-chrome)$/;
const HARMLESS =
  /^--(?:model|fallback-model|effort|add-dir|allowedTools|allowed-tools|plugin-dir|(?:append-)?system-prompt(?:-file)?)$/;

/** The arguments to carry over from the user's `claude`. A problem is a clause. */
export function takeoverArgs(commandLine: { args: string[]; exact: boolean } | undefined): Result<string[]> {
  if (!commandLine) return fail('the flags that it was started with could not be read');
  const { args, exact } = commandLine;
  const kept: string[] = [];
  for (let index = 0; index < args.length;) {
    const { flag = '', words } = argumentAt(args, index);
    index += words.length;
    // A value that may have been split at its spaces is safe only if it is one plain word, with a flag after it.
    const isSure =
      exact || (words.length <= 2 && /^[\w,=-]*$/.test(words.join('')) && (args[index] ?? '-').startsWith('-'));
    if (NARROWING.test(flag) && !isSure) return fail(`its ${flag} could not be read exactly`);
    if (isSure && (NARROWING.test(flag) || HARMLESS.test(flag))) kept.push(...words);
  }
  return succeed(kept);
}

/** It is always named, since the default in the user's settings may be wider. We never bypass permissions for anyone. */
export function permissionArgs(lastMode: string | undefined): string[] {
  const mode = lastMode === 'bypassPermissions' ? 'acceptEdits' : lastMode;
  return ['--permission-mode', mode && /^(?:acceptEdits|plan|dontAsk|auto)$/.test(mode) ? mode : 'default'];
}

export function withoutPermissionMode(args: readonly string[]): string[] {
  const at = args.indexOf('--permission-mode');
  return at < 0 ? [...args] : args.toSpliced(at, 2);
}

/** What Claude Code, or the program that embeds it, sets for one process and its children. */
const OF_ONE_PROCESS =
  /^(?:CLAUDECODE|CLAUDE_(?:PID|JOB_DIR|(?:AGENT_SDK|BG|PTY)_\w+)|CLAUDE_CODE_(?:ENTRYPOINT|EXECPATH|CHILD_\w+|SESSION_\w+|MESSAGING_\w+|SDK_\w+|LAUNCHED_BY_\w+|PERSONS_\w+|STARTER_\w+))$/;

/** The environment of the user's `claude`, made fit for one in a terminal of ours. */
export function takeoverEnvironment(env: Record<string, string>): Record<string, string> {
  const kept = Object.entries(env).filter(([name]) => !OF_ONE_PROCESS.test(name));
  return { ...Object.fromEntries(kept), TERM: 'xterm-256color' };
}
