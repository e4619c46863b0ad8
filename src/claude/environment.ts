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

/** The variables that choose the provider, or the account with it. */
const PROVIDER_VARIABLE =
  /^(?:ANTHROPIC_(?:API_KEY|AUTH_TOKEN|PROFILE|CUSTOM_HEADERS|\w*BASE_URL|(?:VERTEX|FOUNDRY|AWS)_\w+)|CLAUDE_CODE_(?:OAUTH_TOKEN|USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE))|AWS_BEARER_TOKEN_BEDROCK)$/;

/** A cloud's own variables count only while Claude Code uses that cloud. */
const CLOUD_VARIABLES = {
  CLAUDE_CODE_USE_BEDROCK: ['AWS_PROFILE', 'AWS_ACCESS_KEY_ID'],
  CLAUDE_CODE_USE_VERTEX: ['GOOGLE_APPLICATION_CREDENTIALS'],
};

/** The names, never the values, of the variables in `env` that decide whose account Claude works on. */
export function providerVariables(env: Environment): string[] {
  const cloud = Object.entries(CLOUD_VARIABLES).flatMap(([flag, names]) => (env[flag] ? names : []));
  return Object.keys(env)
    .filter((name) => env[name] && (PROVIDER_VARIABLE.test(name) || cloud.includes(name)))
    .sort();
}
