// The settings that editor windows store for all that runs without them: the user's once, and each workspace's own.
import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { messageOf } from '../core/result';
import { RISKY_KEYS, type RiskyKey } from '../core/settings/confirmation';
import {
  MACHINE_KEYS,
  RawSettings,
  readPolicy,
  SETTING_KEYS,
  SETTINGS,
  type SettingsRead,
} from '../core/settings/policy';
import { SETTINGS_VARIABLE, USER_SETTINGS, type Environment } from '../platform/environment';
import { innermostOf, modifiedAt, namesIn, readJson, replaceFile } from '../platform/files';
import { stateHomeProblem, statePath, writablePath } from '../platform/stateFolder';

const FolderSettings = z.object({
  /** The workspace's values, then the folder's. */
  layers: z.array(RawSettings),
  /** Values that do not count, since the user has not confirmed them. */
  unconfirmed: RawSettings,
});
export type FolderSettings = z.infer<typeof FolderSettings>;

/** `user.json` has only `user`, and a workspace's file only `folders`. */
const SettingsFile = z.strictObject({
  user: z.optional(RawSettings),
  folders: z.optional(z.record(z.string(), FolderSettings)),
});
export type SettingsFile = z.infer<typeof SettingsFile>;

/** Up to 0.2.0 a window stored all that was in effect in each folder. 0.1.0 did not say whose each value was. */
const EarlierFile = z.object({
  folders: z.record(z.string(), RawSettings),
  ownKeys: z.optional(z.record(z.string(), z.array(z.string()))),
  elsewhere: RawSettings,
  user: z.optional(RawSettings),
});

const only = (settings: RawSettings, keeps: (key: string) => boolean): RawSettings =>
  Object.fromEntries(Object.entries(settings).filter(([key]) => keeps(key)));

function migrated({ folders, ownKeys, elsewhere, user }: z.infer<typeof EarlierFile>): SettingsFile {
  const isUsersAlone = (key: string): boolean => MACHINE_KEYS.some((each) => each === key) || key.startsWith('http.');
  const ownOf = (folder: string, all: RawSettings): RawSettings => {
    const changed = SETTING_KEYS.filter((key) => !isDeepStrictEqual(all[key], SETTINGS[key].default));
    const own = only(all, (key) => !isUsersAlone(key) && (ownKeys?.[folder] ?? changed).some((each) => each === key));
    // The user's arguments stood in for those that were not confirmed.
    return only(own, (key) => key !== 'claudeArgs' || !isDeepStrictEqual(all[key], user?.[key]));
  };
  return {
    user: user ?? {
      ...only(Object.values(folders)[0] ?? {}, isUsersAlone),
      ...only(elsewhere, (key) => key !== 'claudeArgs'),
    },
    folders: Object.fromEntries(
      Object.entries(folders).map(([folder, all]) => [folder, { layers: [ownOf(folder, all)], unconfirmed: {} }]),
    ),
  };
}

const AnyFile = z.union([z.pipe(EarlierFile, z.transform(migrated)), SettingsFile]);

/** Oldest first. An editor's terminal names its window's file, since its shell may have a state folder of its own. */
function filesOf(env: Environment): string[] {
  const named = env[SETTINGS_VARIABLE];
  // Another user could have named the program to run.
  if (stateHomeProblem()) return [];
  const files = namesIn(statePath('workspaces')).map((name) => statePath('workspaces', name));
  return [...new Set([...files, ...(named ? [path.join(path.dirname(named), USER_SETTINGS), named] : [])])]
    .filter((file) => file.endsWith('.json'))
    .sort((a, b) => modifiedAt(a) - modifiedAt(b));
}

export interface StoredSettings extends SettingsRead {
  /** What the folder's workspace would change, had the user confirmed it. */
  unconfirmed: RiskyKey[];
}

/** The user's settings, under those of one folder. */
export function readSettings(user: RawSettings, folder?: FolderSettings): StoredSettings {
  const read = readPolicy(user, ...(folder?.layers ?? []));
  const waiting = folder?.unconfirmed ?? {};
  const ifConfirmed = readPolicy(read.raw, waiting);
  const bad = ifConfirmed.problems.filter(({ key }) => key in waiting);
  const unconfirmed = RISKY_KEYS.filter((key) => !isDeepStrictEqual(read.policy[key], ifConfirmed.policy[key]));
  return { ...read, problems: [...read.problems, ...bad], unconfirmed };
}

/** The settings for `cwd`, as the latest windows have stored them. `otherwise` counts only where none has stored any. */
export function storedSettings(cwd: string, env: Environment, otherwise: RawSettings = {}): StoredSettings {
  const files = filesOf(env).flatMap((file) => readJson(file, AnyFile) ?? []);
  const folders = new Map(files.flatMap((file) => Object.entries(file.folders ?? {})));
  const user = files.findLast((file) => file.user)?.user ?? otherwise;
  return readSettings(user, folders.get(innermostOf([...folders.keys()], cwd) ?? ''));
}

/** The files come in pairs, and a state folder that is being deleted should be gone before it is read. */
const SETTLE_MS = 50;

/** Calls back after the stored settings may have changed. It does not keep the process alive. */
export function watchSettings(onChange: () => void, onProblem: (problem: string) => void): void {
  try {
    const watcher = fs.watch(writablePath('workspaces'), { persistent: false });
    // The event may be the end of the folder itself, so each watcher serves once.
    const again = (): void => {
      watcher.close();
      setTimeout(() => {
        watchSettings(onChange, onProblem);
        onChange();
      }, SETTLE_MS).unref();
    };
    watcher.once('change', again).once('error', again);
  } catch (error) {
    // Where the folder cannot be made, no editor can store anything either.
    if (filesOf({}).length > 0)
      onProblem(`A change of the settings will not reach this session while it runs (${messageOf(error)}).`);
  }
}

/** Takes the copies of the user's settings, a webhook's address among them, out of the files of earlier versions. */
export function migrateSettings(): void {
  if (!fs.existsSync(statePath('workspaces', USER_SETTINGS))) return;
  for (const file of filesOf({})) {
    const earlier = readJson(file, EarlierFile);
    if (!earlier) continue;
    const writtenAt = new Date(modifiedAt(file));
    replaceFile(file, JSON.stringify({ folders: migrated(earlier).folders }));
    fs.utimesSync(file, writtenAt, writtenAt);
  }
}
