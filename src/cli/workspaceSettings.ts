import fs from 'node:fs';
import * as z from 'zod/mini';
import { RawSettings } from '../core/policy';
import { parseJson } from '../core/result';
import { type Environment, innermostOf, SETTINGS_VARIABLE } from '../session/paths';

const WorkspaceSettings = z.object({ folders: z.record(z.string(), RawSettings), elsewhere: RawSettings });

/** The settings for `cwd` in the window whose terminal this is; none outside an editor. */
export function readWorkspaceSettings(env: Environment, cwd: string): RawSettings {
  const file = env[SETTINGS_VARIABLE];
  const settings =
    file && fs.existsSync(file)
      ? WorkspaceSettings.safeParse(parseJson(fs.readFileSync(file, 'utf8'))).data
      : undefined;
  if (!settings) return {};
  const folder = innermostOf(Object.keys(settings.folders), cwd);
  return (folder === undefined ? undefined : settings.folders[folder]) ?? settings.elsewhere;
}
