// How the command and the editor begin a night, and what they say of it while the user is still there.
import path from 'node:path';
import * as z from 'zod/mini';
import { findFlag, modeIn } from '../claude/args';
import { configDirOf } from '../claude/environment';
import { Launch } from '../claude/launch';
import { isBefore } from '../claude/plugin';
import { fail, messageOf, parseJson, succeed, type Result } from '../core/result';
import { oneLine } from '../core/text';
import type { Environment } from '../platform/environment';
import { readJson } from '../platform/files';
import { openNight, planNight, undoNight, type Night } from '../platform/git/night';
import { outputOf } from './link/trial';
import { hasWork, policyOf, SessionRecord } from './record';

/** The first version of Claude Code that can refuse a call instead of asking. */
const FIRST_THAT_REFUSES = '2.1.319';

export const PERMISSION_MODES = ['auto', 'acceptEdits', 'dontAsk', 'default', 'manual', 'plan', 'bypassPermissions'];

export interface NewNight {
  /** The night's part of its session's record. */
  particulars: { night: Night; launch: Launch };
  /** The uncommitted files that it will not see. */
  unseen: string[];
}

/** Makes the branch and the worktree for a session that would else be started with `launch`. If it fails, neither is left. */
export async function beginNight(launch: Launch, env: Environment): Promise<Result<NewNight>> {
  if (findFlag(launch.args, '-w', '--worktree'))
    return fail('A night has a worktree of its own, so take --worktree out of claudeAuto.claudeArgs.');
  const date = new Date().toLocaleDateString('sv');
  const plan = await planNight(launch.givenIn, { date, configDir: configDirOf(env) });
  if (!plan.ok) return plan;
  const { night, unseen } = plan.value;
  try {
    await openNight(night);
  } catch (error) {
    await undoNight(night);
    return fail(`The night's worktree could not be made: ${messageOf(error)}`);
  }
  return succeed({
    particulars: { night, launch: { ...launch, folder: night.folder, denyInsteadOfPrompting: true } },
    unseen,
  });
}

/** More tasks for a night in this session's folder join it. */
export const isPendingNight = (record: SessionRecord): boolean => record.night !== null && hasWork(record);

export interface Warning {
  type: 'unseen' | 'mode' | 'sleep' | 'version';
  text: string;
}

const UNSEEN_LISTED = 5;

/** What would cost the night. `shownMode` is the permission mode, once Claude has shown it. */
export async function warningsOnNight(
  record: SessionRecord,
  { unseen, shownMode, env }: { unseen: readonly string[]; shownMode: string | null; env: Environment },
): Promise<Warning[]> {
  const version = await outputOf([record.launch.program, '--version'], env);
  const names = unseen
    .slice(0, UNSEEN_LISTED)
    .map((file) => oneLine(file, 80))
    .join(', ');
  const more = unseen.length > UNSEEN_LISTED ? ` and ${unseen.length - UNSEEN_LISTED} more` : '';
  const texts: Record<Warning['type'], string | false | undefined> = {
    unseen:
      unseen.length > 0 &&
      `The night begins from the last commit, and will not see your uncommitted changes in ${names}${more}.`,
    mode: wordOnMode(record, shownMode, env),
    sleep:
      !policyOf(record, env).keepAwake &&
      'If this machine goes to sleep, the night stops until it wakes. The setting keepAwake prevents that.',
    version:
      version.ok &&
      isBefore(version.value, FIRST_THAT_REFUSES) &&
      `${version.value} is too old to refuse what it would ask about, so each dialog costs its task, and holds up the night for stallAfter. Update it to ${FIRST_THAT_REFUSES} or later.`,
  };
  return (Object.keys(texts) as Warning['type'][]).flatMap((type) =>
    texts[type] ? [{ type, text: texts[type] }] : [],
  );
}

const ClaudeSettings = z.object({
  permissions: z.object({ defaultMode: z.optional(z.string()), allow: z.optional(z.array(z.string())) }),
});

function wordOnMode(
  { launch, night, cwd }: SessionRecord,
  shownMode: string | null,
  env: Environment,
): string | undefined {
  const given = findFlag(launch.args, '--settings')?.value ?? '';
  const files = [night?.root ?? cwd, cwd].flatMap((folder) =>
    ['settings.json', 'settings.local.json'].map((name) => path.join(folder, '.claude', name)),
  );
  // From the settings that count least to those that count most.
  const settings = [path.join(configDirOf(env), 'settings.json'), ...files, path.resolve(cwd, given)]
    .map((file) => readJson(file, ClaudeSettings))
    .concat(ClaudeSettings.safeParse(parseJson(given)).data)
    .flatMap((each) => each?.permissions ?? []);
  const mode =
    shownMode ??
    launch.permissionMode ??
    modeIn(launch.args) ??
    settings.findLast((each) => each.defaultMode)?.defaultMode;
  const rules = [
    ...settings.flatMap(({ allow = [] }) => allow),
    ...(findFlag(launch.args, '--allowedTools', '--allowed-tools')?.words ?? []),
  ];
  const mayEdit = mode !== 'plan' && rules.some((rule) => /(?:^|[=, ])Edit\b/.test(rule));
  if (mode === undefined || mayEdit || ['auto', 'acceptEdits', 'bypassPermissions'].includes(mode)) return undefined;
  return `In the permission mode "${mode}", Claude's edits will be refused all night.`;
}
