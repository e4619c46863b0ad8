import { createHash } from 'node:crypto';
import fs from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod/mini';
import { RawSettings } from '../core/policy';
import { parseJson } from '../core/result';
import { type Environment, isWithin, statePath, writablePath } from './paths';

/** Names the file in which the editor leaves a window's settings for the `claude-auto` command. */
export const SETTINGS_VARIABLE = 'CLAUDE_AUTO_WORKSPACE_SETTINGS';

const WorkspaceSettings = z.object({ folders: z.record(z.string(), RawSettings), elsewhere: RawSettings });
export type WorkspaceSettings = z.infer<typeof WorkspaceSettings>;

export function workspaceSettingsPath(workspace: string): string {
  return statePath('workspaces', `${createHash('sha256').update(workspace).digest('hex').slice(0, 16)}.json`);
}

export function writeWorkspaceSettings(file: string, settings: WorkspaceSettings): void {
  writablePath('workspaces');
  writeFileAtomic.sync(file, JSON.stringify(settings), { mode: 0o600, fsync: false });
}

/** The settings for `cwd` in the window whose terminal this is; none outside an editor. */
export function readWorkspaceSettings(env: Environment, cwd: string): RawSettings {
  const file = env[SETTINGS_VARIABLE];
  const settings =
    file && fs.existsSync(file)
      ? WorkspaceSettings.safeParse(parseJson(fs.readFileSync(file, 'utf8'))).data
      : undefined;
  const [innermost] = Object.entries(settings?.folders ?? {})
    .filter(([folder]) => isWithin(folder, cwd))
    .sort(([a], [b]) => b.length - a.length);
  return innermost?.[1] ?? settings?.elsewhere ?? {};
}
