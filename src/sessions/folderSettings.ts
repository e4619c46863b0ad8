import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { RawSettings } from '../core/settings/policy';
import { SETTINGS_VARIABLE, type Environment } from '../platform/environment';
import { innermostOf, isWithin, namesIn, readJson } from '../platform/files';
import { statePath } from '../platform/stateFolder';
import type { SessionRecord } from './record';

/** What an editor window leaves for those who run without it. `user` is the settings that no workspace has changed. */
const WindowSettings = z.object({
  folders: z.record(z.string(), RawSettings),
  /** By folder, the settings that its workspace sets. */
  ownKeys: z.optional(z.record(z.string(), z.array(z.string()))),
  elsewhere: RawSettings,
  user: z.optional(RawSettings),
});
type WindowSettings = z.infer<typeof WindowSettings>;

function settingsIn(folders: WindowSettings['folders'], cwd: string): RawSettings | undefined {
  const folder = innermostOf(Object.keys(folders), cwd);
  return folder === undefined ? undefined : folders[folder];
}

/** The settings for `cwd` in the window whose terminal this is; none outside an editor. */
export function windowSettings(env: Environment, cwd: string): RawSettings {
  const window = readJson(env[SETTINGS_VARIABLE] ?? '', WindowSettings);
  return window ? (settingsIn(window.folders, cwd) ?? window.elsewhere) : {};
}

/** Oldest first. */
const readWindows = (): WindowSettings[] =>
  namesIn(statePath('workspaces'))
    .filter((name) => name.endsWith('.json'))
    .map((name) => path.join(statePath('workspaces'), name))
    .sort((a, b) => fs.statSync(a).mtimeMs - fs.statSync(b).mtimeMs)
    .flatMap((file) => readJson(file, WindowSettings) ?? []);

/** A window may have closed months ago. What the user has set since counts wherever its workspace is silent. */
function broughtUpToDate({ folders, ownKeys }: WindowSettings, user: RawSettings = {}): WindowSettings['folders'] {
  const entries = Object.entries(folders).map(([folder, settings]) => {
    const own = ownKeys?.[folder] ?? Object.keys(settings);
    const newer = Object.entries(user).filter(([key, value]) => value !== undefined && !own.includes(key));
    return [folder, { ...settings, ...Object.fromEntries(newer) }] as const;
  });
  return Object.fromEntries(entries);
}

/** The settings that any window last wrote for `cwd`, else the user's. None of them chooses what is run. */
export function lastWrittenSettings(cwd: string, userNow?: RawSettings): RawSettings {
  const windows = readWindows();
  const user = userNow ?? windows.findLast((window) => window.user)?.user;
  const folders = Object.fromEntries(windows.flatMap((window) => Object.entries(broughtUpToDate(window, user))));
  const settings = settingsIn(folders, cwd) ?? user ?? windows.at(-1)?.elsewhere;
  const { claudePath: _path, claudeArgs: _args, ...rest } = settings ?? {};
  return rest;
}

/** A session's settings where a window on `folders` has no say in them, as it runs in a workspace below or beside those. */
export function settingsFromElsewhere(
  { cwd, settings }: Pick<SessionRecord, 'cwd' | 'settings'>,
  folders: readonly string[],
  user: RawSettings,
): RawSettings | undefined {
  const own = innermostOf(folders, cwd);
  if (own === undefined) return folders.length > 0 ? (settings ?? undefined) : undefined;
  const written = readWindows().flatMap((window) => Object.keys(window.folders));
  const nearest = innermostOf(written, cwd);
  return nearest !== undefined && !isWithin(nearest, own) ? lastWrittenSettings(cwd, user) : undefined;
}
