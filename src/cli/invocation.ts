import path from 'node:path';
import { Launch } from '../claude/launch';
import type { Policy, RawSettings } from '../core/settings/policy';
import { refreshPlugin } from '../sessions/link/install';
import { SessionManager } from '../sessions/manager';
import type { NewNight } from '../sessions/night';
import { newRecord, type SessionRecord } from '../sessions/record';
import type { Options } from './options';

/** What one run of the command works from. */
export interface Invocation extends Options {
  /** The folder of the bundles. */
  dist: string;
  env: Record<string, string>;
  /** The stored settings of the current folder, without the flags. */
  settings: RawSettings;
  policy: Policy;
}

export function managerOf({ dist, env, logFile, verbose }: Invocation): SessionManager {
  refreshPlugin(dist);
  return new SessionManager({ dist, logFile, verbose, environment: () => Promise.resolve(env) });
}

/** The record of a new session in the current folder. */
export function shellRecord(launch: Launch, { overrides }: Invocation, night?: NewNight['particulars']): SessionRecord {
  const cwd = process.cwd();
  return newRecord({
    name: `${path.basename(cwd) || cwd} (${night ? 'night' : 'shell'})`,
    mode: 'interactive',
    origin: 'shell',
    cwd,
    launch,
    overrides,
    ...night,
  });
}
