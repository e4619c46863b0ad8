import fs from 'node:fs';

/** Adds the account's quota to a reply of the mock. `windows` gives `5h` or `7d` its use from 0 to 1, and its reset. */
export const withQuota = (windows, reply) => (call) => {
  const set = (name, value) => call.response.setHeader(`anthropic-ratelimit-unified-${name}`, value);
  set('status', 'allowed');
  for (const [name, [used, resetAt]] of Object.entries(windows)) {
    set(`${name}-utilization`, used);
    set(`${name}-reset`, resetAt / 1000);
  }
  return reply(call);
};

const spentUntil = (resetAt, fields, reply) => (call) => {
  const reset = resetAt / 1000;
  const spent = { reset, 'representative-claim': 'five_hour', '5h-utilization': 1, '5h-reset': reset, ...fields };
  for (const [name, value] of Object.entries(spent))
    call.response.setHeader(`anthropic-ratelimit-unified-${name}`, value);
  return reply(call);
};

/** A reply past the five-hour limit, billed to usage credits. The headers are composed, not captured. */
export const paid = (resetAt, reply) =>
  spentUntil(resetAt, { status: 'rejected', 'overage-status': 'allowed', 'overage-in-use': true }, reply);

/** A reply in the short allowance past the limit, in which Claude is to wrap up. The headers are composed too. */
export const grace = (resetAt, reply) =>
  spentUntil(
    resetAt,
    {
      status: 'allowed_warning',
      'grace-status': 'active',
      'grace-5h-utilization': 0.2,
      'overage-status': 'rejected',
      'overage-disabled-reason': 'org_level_disabled',
    },
    reply,
  );

/** Turns the wrap-up on, as a flag of Anthropic's does for an account. */
export function enableWrapUp({ env }) {
  const file = `${env.CLAUDE_CONFIG_DIR}/.claude.json`;
  const cachedGrowthBookFeatures = { tengu_lantern_spool: true, tengu_lantern_wick_mode: 'wrap-up' };
  fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(fs.readFileSync(file, 'utf8')), cachedGrowthBookFeatures }));
  env.CLAUDE_CODE_GB_DISK_CACHE_WHEN_TELEMETRY_OFF = '1';
}
