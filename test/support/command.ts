import assert from 'node:assert/strict';
import { livenessOf } from '../../src/platform/processes/processes';
import { signal } from './processes';
import { until } from './wait';

/** The command in a world. `run` expects it to succeed, and `refused` to do nothing and say why. */
export function commandOf(world, env = {}) {
  const expecting = async (code, args) => {
    const result = await world.cli(args, { env }).done;
    assert.equal(result.code, code, `${args.join(' ')}\n${result.stdout}${result.stderr}`);
    return result;
  };
  const run = (...args) => expecting(0, args);
  return {
    run,
    refused: async (...args) => (await expecting(1, args)).stderr,
    status: async () => JSON.parse((await run('status', '--json')).stdout),
    report: async () => JSON.parse((await run('session', 'report', '--json')).stdout),
  };
}

/** Kills the host and the `claude` of the world's one session, as a power cut would. */
export async function killHost(world) {
  const [{ host, claude }] = world.records();
  for (const { pid } of [host.process, claude]) signal(pid);
  await until(async () => (await livenessOf(host.process)) === 'dead');
}
