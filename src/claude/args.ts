import fs from 'node:fs';
import path from 'node:path';
import { fingerprintOf, isPrompt, type Fingerprint } from '../core/observation';

/** Claude Code's subcommands. One that is missing here still runs, but inside a session. */
const SUBCOMMANDS = new Set(
  `accept-program agents attach auth auto-mode config daemon doctor gateway import install kill logs mcp migrate-installer
   plugin plugins project purge rc remote-control respawn rm sandbox self-hosted-runner setup-token stop ultrareview
   update upgrade`.split(/\s+/),
);

/** Flags that take no value. Any other flag takes the word after it, unless that is a flag too. */
const SWITCHES = new Set(
  `-c --continue -p --print -h --help -v --version --verbose --allow-account-switch --allow-dangerously-skip-permissions
   --dangerously-skip-permissions --ax-screen-reader --bg --background --bare --brief --chrome --no-chrome --desktop
   --disable-slash-commands --exclude-dynamic-system-prompt-sections --fork-session --forward-subagent-text --ide
   --include-hook-events --include-partial-messages --no-session-persistence --replay-user-messages --restricted
   --safe-mode --strict-mcp-config --tmux --mcp-debug --init --init-only --maintenance --enable-auto-mode
   --debug-to-stderr --enable-auth-status --session-mirror --await-initialize`.split(/\s+/),
);

const LISTS = new Set(
  `--add-dir --allowedTools --allowed-tools --disallowedTools --disallowed-tools --betas --channels --file --mcp-config
   --tools --dangerously-load-development-channels`.split(/\s+/),
);

/** Flags that are known to take a value, besides those in the other lists. */
const WITH_VALUE = new Set(
  `--agent --autocompact --cloud -d --debug --effort --environment --fallback-model --input-format --json-schema
   --max-budget-usd --max-thinking-tokens --max-turns --model --output-format --permission-mode --permission-prompts
   --permission-prompt-tool --plugin-url --prompt-suggestions --remote-control --remote-control-session-name-prefix
   --setting-sources --system-prompt-snapshot --teammate-mode --thinking --thinking-display --managed-settings`.split(
    /\s+/,
  ),
);

/** Flags whose value may itself begin with a dash. */
const FREE_TEXT = new Set(['--system-prompt', '--append-system-prompt', '-n', '--name']);

/** Flags that choose or create the conversation, which `--resume` then stands for. */
const CHOOSE_CONVERSATION = new Set(
  '-c --continue -r --resume --session-id --fork-session --from-pr --teleport -w --worktree --tmux'.split(' '),
);

/** Flags whose values are, or may be, files or folders. */
const PATHS = new Set(
  `--add-dir --agents --append-system-prompt-file --debug-file --mcp-config --plugin-dir --settings
   --system-prompt-file`.split(/\s+/),
);

export interface Argument {
  /** Undefined for a prompt or subcommand. */
  flag?: string;
  value?: string;
  words: string[];
}

/** The argument that starts at `index`, grouped as Claude Code's own parser groups it. */
export function argumentAt(args: readonly string[], index: number): Argument {
  const word = args[index] ?? '';
  if (word === '--') return { words: args.slice(index) };
  if (!/^-./.test(word)) return { words: [word] };
  const [, flag, value] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
  if (flag) return { flag, value, words: [word] };
  if (SWITCHES.has(word)) return { flag: word, words: [word] };
  const following = args.slice(index + 1);
  const nextFlag = following.findIndex((each) => /^-./.test(each));
  const available = FREE_TEXT.has(word) || nextFlag < 0 ? following : following.slice(0, nextFlag);
  const values = LISTS.has(word) ? available : available.slice(0, 1);
  return { flag: word, value: values[0], words: [word, ...values] };
}

export function parseArgs(args: readonly string[]): Argument[] {
  const words = args.flatMap((word) => (/^-(?:cp|pc)$/.test(word) ? ['-c', '-p'] : [word]));
  const parsed: Argument[] = [];
  for (let index = 0; index < words.length; index += parsed.at(-1)?.words.length ?? 1)
    parsed.push(argumentAt(words, index));
  return parsed;
}

export function findFlag(args: readonly string[], ...names: string[]): Argument | undefined {
  return parseArgs(args).findLast(({ flag }) => flag !== undefined && names.includes(flag));
}

export const withoutFlags = (args: readonly string[], ...names: string[]): string[] =>
  parseArgs(args).flatMap(({ flag = '', words }) => (names.includes(flag) ? [] : words));

/** The arguments with this value for a flag. It stands where the flag stood, so that no list before it takes the prompt. */
export function withFlag(args: readonly string[], name: string, value: string): string[] {
  if (findFlag(args, name))
    return parseArgs(args).flatMap(({ flag, words }) => (flag === name ? [name, value] : words));
  return args.toSpliced(args.includes('--') ? args.indexOf('--') : args.length, 0, name, value);
}

/** The permission mode that the arguments choose. */
export const modeIn = (args: readonly string[]): string | undefined =>
  findFlag(args, '--dangerously-skip-permissions') ? 'bypassPermissions' : findFlag(args, '--permission-mode')?.value;

export function startsWithSubcommand(args: readonly string[]): boolean {
  return SUBCOMMANDS.has(parseArgs(args).find(({ flag }) => flag === undefined)?.words[0] ?? '');
}

/** The words that are neither a flag nor its value. */
export const positionalsIn = (args: readonly string[]): string[] =>
  parseArgs(args).flatMap(({ flag, words }) => (flag === undefined ? words : []));

export function promptIn(args: readonly string[]): string | undefined {
  const words = parseArgs(args).find(({ flag }) => flag === undefined)?.words;
  return words?.[words[0] === '--' ? 1 : 0];
}

/** The arguments that hold for the whole conversation: no prompt, and no choice of conversation. */
export function lastingArgs(args: readonly string[]): string[] {
  return parseArgs(args)
    .filter(({ flag }) => flag !== undefined && !CHOOSE_CONVERSATION.has(flag))
    .flatMap(({ words }) => words);
}

/** The word after a flag that we do not know. It is that flag's value, or the prompt if the flag takes none. */
function doubtfulWord({ flag = '', words }: Argument): string | undefined {
  const isKnown = [WITH_VALUE, LISTS, FREE_TEXT, CHOOSE_CONVERSATION, PATHS].some((known) => known.has(flag));
  return flag && !isKnown ? words[1] : undefined;
}

/** Claude Code adds standard input to a prompt, and a plugin's name to its command. A short value may begin any prompt. */
function cameFrom(prompt: Fingerprint, word: string): boolean {
  const { head } = fingerprintOf(word);
  const starts = [prompt.head, prompt.head.replace(/^\/[\w.-]+:/, '/')];
  return isPrompt(prompt, word) || (head.length > 4 && starts.some((start) => start.startsWith(head)));
}

/** Drops each word that we took for an unknown flag's value, but that Claude has received as a prompt. */
export function withoutPrompts(args: readonly string[], received: readonly Fingerprint[]): string[] {
  return parseArgs(args).flatMap((argument) => {
    const word = doubtfulWord(argument);
    const wasPrompt = word !== undefined && received.some((prompt) => cameFrom(prompt, word));
    return wasPrompt ? argument.words.slice(0, 1) : argument.words;
  });
}

/**
 * The arguments for a restart. An unknown flag may narrow what Claude can do, so it keeps its word unless Claude has
 * received that as a prompt. A prompt that the conversation lacks goes out again, as a task would.
 */
export const restartArgs = (args: readonly string[], received: readonly Fingerprint[]): string[] =>
  withoutPrompts(lastingArgs(args), received);

/** The same arguments, prompt and all, on the conversation `id` in place of the one that they choose. */
export function onConversation(args: readonly string[], id: string): string[] {
  const resume = ['--resume', id];
  if (!findFlag(args, ...CHOOSE_CONVERSATION)) return [...resume, ...args];
  // `--resume` takes that flag's place, so that a list flag before it still cannot swallow the prompt.
  return parseArgs(args).flatMap(({ flag = '', words }) => (CHOOSE_CONVERSATION.has(flag) ? resume : words));
}

/** The arguments, with each value that may be a path put through `change`. */
export function mapPaths(args: readonly string[], change: (value: string, flag: string) => string): string[] {
  return parseArgs(args).flatMap(({ flag = '', value, words }) => {
    if (!PATHS.has(flag) || value === undefined) return words;
    if (words.length === 1) return [`${flag}=${change(value, flag)}`];
    return [flag, ...words.slice(1).map((each) => change(each, flag))];
  });
}

/** Joins two argument lists, such that a list flag at the end of the first cannot swallow a prompt. */
export function joinArgs(always: readonly string[], given: readonly string[]): string[] {
  const open = parseArgs(always).at(-1)?.flag;
  if (open === undefined || !LISTS.has(open) || /^-/.test(given[0] ?? '-')) return [...always, ...given];
  const [prompt = '', ...rest] = given;
  return [prompt, ...always, ...rest];
}

/** Arguments that were given in the folder `from`, such that they name the same files in `to`, as in a worktree. */
export function movedArgs(args: readonly string[], from: string, to: string): readonly string[] {
  if (from === to) return args;
  // What names no file is inline JSON.
  return mapPaths(args, (value) =>
    value && fs.existsSync(path.resolve(from, value)) ? path.resolve(from, value) : value,
  );
}

/** In these modes Claude Code runs a tool or refuses it, and does not ask as a matter of course. */
const UNASKING_MODES = ['auto', 'dontAsk', 'bypassPermissions'];

/** Whether Claude will stop to ask for permissions. `shown` is its mode, once a prompt has shown that. */
export function asksForPermissions(shown: string | null, args: readonly string[]): 'yes' | 'no' | 'unknown' {
  const mode = shown ?? modeIn(args);
  if (mode === undefined) return 'unknown';
  return UNASKING_MODES.includes(mode) ? 'no' : 'yes';
}
