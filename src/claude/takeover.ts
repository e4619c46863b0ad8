// How a conversation that the user began elsewhere is continued in a `claude` of ours, with no wider permissions.
import type { Doubt } from '../core/placement';
import type { RunningCommand } from '../platform/processes/commandLineOf';
import { modeIn, parseArgs, type Argument } from './args';
import { following, type Choices, type Launch } from './launch';

const flags = (names: string): Set<string> => new Set(names.split(/\s+/));

/** Without one of these, Claude could do more than it could before, or would do other things. */
const BINDING = flags(
  `--disallowedTools --disallowed-tools --tools --settings --managed-settings --setting-sources --restricted --bare
   --safe-mode --strict-mcp-config --agent --agents --disable-slash-commands --no-chrome --system-prompt
   --system-prompt-file --append-system-prompt --append-system-prompt-file`,
);
/** The value of each is one word. */
const OF_THE_MODEL = flags('--model --fallback-model --effort --autocompact');
/** Without one of these, Claude can only do less. */
const ADDING = flags(
  '--add-dir --allowedTools --allowed-tools --plugin-dir --plugin-url --mcp-config --betas --chrome',
);
/** These choose the conversation or the permission mode, or serve the window that has gone. */
const LEFT_BEHIND = flags(
  `-c --continue -r --resume --resume-session-at --resume-drops-turn --session-id --fork-session --from-pr --teleport -w
   --worktree --tmux -n --name --bg --background --permission-mode --dangerously-skip-permissions
   --allow-dangerously-skip-permissions --enable-auto-mode -p --print --input-format --output-format
   --permission-prompt-tool --replay-user-messages --include-partial-messages --include-hook-events --session-mirror
   --forward-subagent-text --await-initialize --enable-auth-status --prompt-suggestions --thinking --thinking-display
   --max-thinking-tokens --verbose -d --debug --debug-file --debug-to-stderr --mcp-debug --ide --init --maintenance
   --ax-screen-reader --brief --channels --dangerously-load-development-channels --file --remote-control --rc
   --remote-control-session-name-prefix --teammate-mode --system-prompt-snapshot
   --exclude-dynamic-system-prompt-sections`,
);

/** The arguments to carry over from the user's `claude`. */
function argsToKeep({ args, exact }: RunningCommand): { args: string[]; doubt: Doubt | null } {
  const parsed = parseArgs(args);
  // A value that may have been split at its spaces is safe only if it is one plain word, with a flag after it.
  const isSure = ({ flag = '', words }: Argument, index: number): boolean =>
    exact ||
    OF_THE_MODEL.has(flag) ||
    (words.length <= 2 && /^[\w,=-]*$/.test(words.join('')) && parsed[index + 1]?.words[0]?.startsWith('-') !== false);
  // A server of this type lives in the panel itself.
  const isWanted = ({ flag = '', words }: Argument): boolean =>
    [BINDING, OF_THE_MODEL, ADDING].some((known) => known.has(flag)) &&
    !(flag === '--mcp-config' && words.some((word) => /"type": ?"sdk"/.test(word)));
  const doubtOf = (
    type: Doubt['type'],
    isOf: (flag: string, argument: Argument, index: number) => boolean,
  ): Doubt | null => {
    const names = parsed.flatMap((each, index) => (each.flag && isOf(each.flag, each, index) ? each.flag : []));
    // A word of a prompt that was split may pass for a flag, and must not be repeated.
    return names.length > 0 ? { type, names: exact || type === 'inexact-flag' ? names : ['a flag'] } : null;
  };
  return {
    args: parsed.flatMap((each, index) => (isWanted(each) && isSure(each, index) ? each.words : [])),
    doubt:
      doubtOf('inexact-flag', (flag, each, index) => BINDING.has(flag) && !isSure(each, index)) ??
      doubtOf('unknown-flag', (flag) => ![BINDING, OF_THE_MODEL, ADDING, LEFT_BEHIND].some((known) => known.has(flag))),
  };
}

/** A `claude` of the user's. */
export interface Theirs {
  command: RunningCommand | undefined;
  folder: string;
  /** The variables in which its account differs from ours. */
  secretsApart: string[];
}

/** The launch of a `claude` that can take the place of theirs. Its mode is always named, as the user's default may be wider. */
export function launchAfter(launch: Launch, { command, folder, secretsApart }: Theirs): Launch {
  const { args, doubt } = command ? argsToKeep(command) : { args: [], doubt: { type: 'unread' as const, names: [] } };
  const adopted: Launch = {
    ...launch,
    program: launch.program || (command?.program ?? ''),
    args,
    mayHoldPrompt: false,
    givenIn: folder,
    model: null,
    doubt: secretsApart.length > 0 ? { type: 'account', names: secretsApart } : doubt,
  };
  return followingTheirs(adopted, { folder, permissionMode: modeIn(command?.args ?? []) ?? 'default' });
}

/** We never bypass permissions for a `claude` that we did not start. */
export const followingTheirs = (launch: Launch, { permissionMode, ...choices }: Choices): Launch =>
  following(launch, {
    ...choices,
    permissionMode: permissionMode === 'bypassPermissions' ? 'acceptEdits' : permissionMode,
  });

/** What Claude Code, or the program that embeds it, sets for one process and its children. */
const OF_ONE_PROCESS =
  /^(?:CLAUDECODE|CLAUDE_(?:PID|JOB_DIR|(?:AGENT_SDK|BG|PTY)_\w+)|CLAUDE_CODE_(?:ENTRYPOINT|EXECPATH|CHILD_\w+|SESSION_\w+|MESSAGING_\w+|SDK_\w+|LAUNCHED_BY_\w+|PERSONS_\w+|STARTER_\w+))$/;

/** The environment of the user's `claude`, made fit for one in a terminal of ours. */
export function takeoverEnvironment(env: Record<string, string>): Record<string, string> {
  const kept = Object.entries(env).filter(([name]) => !OF_ONE_PROCESS.test(name));
  return { ...Object.fromEntries(kept), TERM: 'xterm-256color' };
}
