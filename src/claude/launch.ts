import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import type { Fingerprint } from '../core/observation';
import { Doubt } from '../core/placement';
import { fail, parseJson, succeed, type Result } from '../core/result';
import { readText } from '../platform/files';
import { Account } from './account';
import { findFlag, lastingArgs, modeIn, movedArgs, restartArgs, withFlag, withoutFlags } from './args';

/** All that a `claude` is started with. It follows what the user does, so a restart gives them what they last chose. */
export const Launch = z.object({
  program: z.string(),
  /** With no choice of conversation, and no prompt that is known to be one. */
  args: z.array(z.string()),
  /** They come from a command line, where the word after a flag that we do not know may be a prompt. */
  mayHoldPrompt: z.boolean(),
  /** The folder in which they were given. */
  givenIn: z.string(),
  /** These three outrank the arguments. Each is null until it is chosen, or a `claude` has shown it. */
  folder: z.nullable(z.string()),
  permissionMode: z.nullable(z.string()),
  model: z.nullable(z.string()),
  /** What would open a permission dialog is refused. */
  denyInsteadOfPrompting: z.boolean(),
  account: Account,
  doubt: z.nullable(Doubt),
});
export type Launch = z.infer<typeof Launch>;

const WORKTREE = ['-w', '--worktree'];
const SKIP_PERMISSIONS = '--dangerously-skip-permissions';

/** Whoever starts the session's host fills in the account, and the program if none is given. */
export function newLaunch(givenIn: string, args: readonly string[], particulars: Partial<Launch> = {}): Launch {
  return {
    program: '',
    args: [...lastingArgs(args), ...(findFlag(args, ...WORKTREE)?.words ?? [])],
    mayHoldPrompt: false,
    givenIn,
    folder: null,
    permissionMode: null,
    model: null,
    denyInsteadOfPrompting: false,
    account: { configDir: null, salt: '', variables: null },
    doubt: null,
    ...particulars,
  };
}

/** What a running `claude` shows of the user's choices. */
export type Choices = { [Name in 'folder' | 'permissionMode' | 'model']?: string | null };

export function following(launch: Launch, { folder, permissionMode, model }: Choices): Launch {
  const mode = permissionMode ?? launch.permissionMode;
  // This alias shows as whichever of its two models the mode calls for.
  const isAlias =
    findFlag(launch.args, '--model')?.value?.startsWith('opusplan') &&
    model?.includes(mode === 'plan' ? 'opus' : 'sonnet');
  return {
    ...launch,
    folder: folder ?? launch.folder,
    permissionMode: mode,
    model: isAlias ? null : (model ?? launch.model),
  };
}

/** From the mode that allows least to the one that allows most. */
const MODES_BY_REACH = ['plan', 'dontAsk', 'manual', 'default', 'acceptEdits', 'auto', 'bypassPermissions'];

/** For a mode that may or may not have been chosen after the last that we saw. */
export function narrowedTo(launch: Launch, mode: string | undefined): Launch {
  const known = launch.permissionMode ?? modeIn(launch.args);
  const isNarrower = mode && known && MODES_BY_REACH.indexOf(mode) < MODES_BY_REACH.indexOf(known);
  return isNarrower ? { ...launch, permissionMode: mode } : launch;
}

/** A first `claude` gets all the arguments that were given. A later one goes on with what its conversation has received. */
export type Occasion = { given: readonly string[] } | { resume: string | undefined; received: readonly Fingerprint[] };

export interface ClaudeCommand {
  program: string;
  args: string[];
  cwd: string;
}

/**
 * The command of every start, restart and takeover. `keep` stores settings that must not show on a command line, and
 * gives their file. A problem is a clause.
 */
export function commandOf(launch: Launch, occasion: Occasion, keep: (json: string) => string): Result<ClaudeCommand> {
  const { program, givenIn, folder, permissionMode, model } = launch;
  // Only the flag can make a worktree that has not been made yet, or that Claude Code has removed as it left.
  const worktree = folder && fs.existsSync(folder) ? undefined : findFlag(launch.args, ...WORKTREE);
  const cwd = worktree ? givenIn : (folder ?? givenIn);
  if (!fs.existsSync(cwd)) return fail(`the folder ${cwd} does not exist`);

  let args =
    'given' in occasion ? [...occasion.given] : [...(worktree?.words ?? []), ...laterArgs(launch, occasion.received)];
  args = [...movedArgs(args, givenIn, cwd)];
  if (permissionMode) args = inMode(args, permissionMode);
  if (model) args = withFlag(args, '--model', model);
  if (launch.denyInsteadOfPrompting) {
    const settings = denyingSettings(findFlag(args, '--settings')?.value, givenIn, keep);
    if (!settings.ok) return settings;
    args = withFlag(args, '--settings', settings.value);
  }
  if ('resume' in occasion && occasion.resume) args = withFlag(args, '--resume', occasion.resume);
  return succeed({ program, args, cwd });
}

const laterArgs = ({ args, mayHoldPrompt }: Launch, received: readonly Fingerprint[]): string[] =>
  mayHoldPrompt ? restartArgs(args, received) : withoutFlags(args, ...WORKTREE);

function inMode(args: string[], mode: string): string[] {
  if (mode === modeIn(args)) return args;
  // Bypassing stays a choice that the user can go back to.
  const allowed = args.map((word) => (word === SKIP_PERMISSIONS ? '--allow-dangerously-skip-permissions' : word));
  return withFlag(allowed, '--permission-mode', mode);
}

const ClaudeSettings = z.looseObject({ permissions: z.optional(z.record(z.string(), z.unknown())) });

/** Only the last `--settings` counts, so ours has to hold the user's too. */
function denyingSettings(given: string | undefined, givenIn: string, keep: (json: string) => string): Result<string> {
  const file = given === undefined || given.trimStart().startsWith('{') ? undefined : path.resolve(givenIn, given);
  const text = file ? readText(file)?.replace(/^\uFEFF/, '') : (given ?? '{}');
  const settings = ClaudeSettings.safeParse(parseJson(text ?? '')).data;
  if (!settings)
    return fail(
      `${file ?? 'the value of --settings'} ${text === undefined ? 'cannot be read' : 'is not a JSON object'}`,
    );
  const rules = Object.entries(settings.permissions ?? {}).map(([name, value]) => [
    name,
    file && Array.isArray(value) ? value.map((rule) => anchored(String(rule), path.dirname(file))) : value,
  ]);
  const json = JSON.stringify({
    ...settings,
    permissions: { ...Object.fromEntries(rules), denyInsteadOfPrompting: true },
  });
  return succeed(file ? keep(json) : json);
}

/** In a settings file, a rule's `/path` starts at that file's folder. `//path` starts at the root, with `/c` for `C:`. */
function anchored(rule: string, folder: string): string {
  const posix = folder
    .replace(/^([a-z]):/i, (_, drive: string) => `/${drive.toLowerCase()}`)
    .replaceAll(path.sep, '/')
    .replace(/\/$/, '');
  return rule.replace(
    /^(Read|Edit|Write|Glob|Grep|MultiEdit|NotebookEdit|Cd)\(\/(?!\/)/,
    (_, tool) => `${tool}(/${posix}/`,
  );
}
