import path from 'node:path';
import { homeOf, type Environment } from '../platform/environment';

/** The environment for `claude`: no unset names, and nothing that would make Electron programs run as Node. */
export function environmentForClaude(env: Environment): Record<string, string> {
  const entries = Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return Object.fromEntries(entries.filter(([name]) => name !== 'ELECTRON_RUN_AS_NODE'));
}

export const configDirOf = (env: Environment): string => env.CLAUDE_CONFIG_DIR || path.join(homeOf(env), '.claude');

/** Without this, one press of the left arrow moves the conversation out of our terminal, to a process of Claude Code's. */
export const STAY_IN_PROCESS = { CLAUDE_CODE_DISABLE_AGENT_VIEW: '1' };
