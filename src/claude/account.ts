// Whose account a `claude` works on. What is stored tells whether an environment is the same, and gives no key away.
import { createHmac, randomBytes } from 'node:crypto';
import * as z from 'zod/mini';
import type { Environment } from '../platform/environment';

export const Account = z.object({
  configDir: z.nullable(z.string()),
  salt: z.string(),
  /** By name, a salted hash of each value or one of `UNHASHED`. Null while nothing is known. */
  variables: z.nullable(z.record(z.string(), z.string())),
});
export type Account = z.infer<typeof Account>;

/** In place of a hash: any value will do, or it need not even be set. */
export const UNHASHED = { set: 'set', optional: 'optional' } as const;

const CLOUDS = 'BEDROCK|MANTLE|ANTHROPIC_AWS|VERTEX|ANTHROPIC_GOOGLE_CLOUD|FOUNDRY|GATEWAY';

/** The variables that choose the provider, or the account with it. */
const OF_CLAUDE = [
  /^ANTHROPIC_(?:API_KEY|AUTH_TOKEN|CUSTOM_HEADERS|\w*BASE_URL|(?:VERTEX|FOUNDRY|AWS|GOOGLE_CLOUD)_\w+)$/,
  /^ANTHROPIC_(?:PROFILE|CONFIG_DIR|IDENTITY_TOKEN_FILE|(?:FEDERATION_RULE|ORGANIZATION|SERVICE_ACCOUNT|WORKSPACE)_ID)$/,
  new RegExp(`^CLAUDE_CODE_(?:OAUTH_(?:REFRESH_)?TOKEN|CLIENT_CERT|USE_(?:${CLOUDS})|SKIP_(?:${CLOUDS})_AUTH)$`),
  /^AWS_BEARER_TOKEN_BEDROCK$/,
];

/** A cloud's own variables count only while Claude Code uses that cloud. */
const OF_CLOUDS = [
  [
    /_USE_(?:BEDROCK|MANTLE|ANTHROPIC_AWS)$/,
    /^AWS_(?:PROFILE|ACCESS_KEY_ID|ROLE_ARN|(?:CONFIG|SHARED_CREDENTIALS)_FILE)$/,
  ],
  [/_USE_(?:VERTEX|ANTHROPIC_GOOGLE_CLOUD)$/, /^(?:GOOGLE_(?:APPLICATION_CREDENTIALS|CLOUD_PROJECT)|GCLOUD_PROJECT)$/],
  [/_USE_FOUNDRY$/, /^AZURE_(?:CLIENT|TENANT)_ID$/],
] as const;

/** The names of the variables in `env` that decide whose account Claude works on. */
export function accountVariables(env: Environment): string[] {
  const set = Object.keys(env).filter((name) => env[name]);
  const matching = (patterns: readonly RegExp[]): string[] =>
    set.filter((name) => patterns.some((each) => each.test(name)));
  const clouds = OF_CLOUDS.filter(([used]) => matching(OF_CLAUDE).some((name) => used.test(name)));
  return matching([...OF_CLAUDE, ...clouds.map(([, own]) => own)]).sort();
}

const hashOf = (salt: string, value = ''): string =>
  createHmac('sha256', salt).update(value).digest('hex').slice(0, 16);

export function accountOf(env: Environment): Account {
  const salt = randomBytes(8).toString('hex');
  const hashes = accountVariables(env).map((name) => [name, hashOf(salt, env[name])]);
  return { configDir: env.CLAUDE_CONFIG_DIR ?? null, salt, variables: Object.fromEntries(hashes) };
}

/** The account's variables that `env` lacks, or has another value for. */
export function variablesAmiss({ salt, variables }: Account, env: Environment): string[] {
  const fits = (value: string | undefined, stored: string): boolean =>
    stored === UNHASHED.optional || (Boolean(value) && [UNHASHED.set, hashOf(salt, value)].includes(stored));
  return Object.entries(variables ?? {}).flatMap(([name, stored]) => (fits(env[name], stored) ? [] : name));
}

/** `env` without what would choose another account, whichever window or shell it comes from. */
export function environmentOn({ configDir, variables }: Account, env: Record<string, string>): Record<string, string> {
  const foreign = variables ? accountVariables(env).filter((name) => !(name in variables)) : [];
  const kept = Object.entries(env).filter(([name]) => name !== 'CLAUDE_CONFIG_DIR' && !foreign.includes(name));
  return { ...Object.fromEntries(kept), ...(configDir !== null && { CLAUDE_CONFIG_DIR: configDir }) };
}

const SECRET = /(?:API_KEY|AUTH_TOKEN|CUSTOM_HEADERS|TOKEN_BEDROCK)$/;

/** The keys and tokens that only one has, of `env` and a `claude` whose plugin has named those that it has. */
export function secretsApart(env: Environment, named: readonly string[]): string[] {
  const ours = accountVariables(env).filter((name) => SECRET.test(name));
  const theirs = accountVariables({ ...env, ...Object.fromEntries(named.map((name) => [name, 'set'])) });
  return [...theirs.filter((name) => !env[name]), ...ours.filter((name) => !named.includes(name))];
}
