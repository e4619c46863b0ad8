import path from 'node:path';
import { lastingArgs } from '../claude/args';
import type { Policy, RawSettings } from '../core/settings/policy';
import { lastWrittenSettings } from '../sessions/folderSettings';
import { refreshPlugin } from '../sessions/link/install';
import { SessionManager } from '../sessions/manager';
import { newRecord, type SessionRecord } from '../sessions/record';
import type { Options } from './options';

/** What one run of the command works from. */
export interface Invocation extends Options {
  /** The folder of the bundles. */
  dist: string;
  env: Record<string, string>;
  /** The workspace's settings, without the flags. */
  settings: RawSettings;
  policy: Policy;
}

/** A record of 0.1.0 holds no settings. One from a shell had the defaults, or those of a window that is gone. */
export function storedSettings({ settings, origin, cwd }: SessionRecord): RawSettings {
  return settings ?? (origin === 'shell' ? {} : lastWrittenSettings(cwd));
}

export function managerOf({ dist, env, logFile, verbose }: Invocation, settings = storedSettings): SessionManager {
  refreshPlugin(dist);
  return new SessionManager({ dist, logFile, verbose, environment: () => Promise.resolve(env), settings });
}

/** The record of a new session in the current folder. */
export function shellRecord(program: string, args: string[], { env, overrides }: Invocation): SessionRecord {
  const cwd = process.cwd();
  return newRecord({
    name: `${path.basename(cwd) || cwd} (shell)`,
    mode: 'interactive',
    origin: 'shell',
    cwd,
    program,
    args: lastingArgs(args),
    configDir: env.CLAUDE_CONFIG_DIR ?? null,
    overrides,
  });
}
