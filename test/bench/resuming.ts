import { setTimeout as sleep } from 'node:timers/promises';
import { TASK } from '../support/hostWorld';
import { limitUntil } from '../support/mockApi';
import { until } from '../support/wait';
import { cpuOf, inWorlds, startPlain } from './measure';
import { bounded, mean, median, ratio, rounds } from './report';

const SESSIONS = rounds(9);
const CPU_WINDOW_MS = 30_000;
const DEFAULTS = { jitterMin: undefined, jitterMax: undefined, cooldown: undefined };

/** Real sessions on the real clock and default settings, each with an account and a reset of its own. */
export function resuming(onWaiting) {
  const runs = [];
  return inWorlds(async (newWorld) => {
    for (let n = 0; n < 2 * SESSIONS; n++) {
      const world = await newWorld();
      const run = { world, ours: n % 2 === 0, resetAt: world.in(75 + n) };
      runs.push(run);
      world.api.reply = limitUntil(run.resetAt);
      const screen = await (run.ours ? world.start({ settings: DEFAULTS }) : startPlain(world));
      await screen.submit(TASK);
      await (run.ours ? screen.reaches('waiting') : screen.sees(/Continuing automatically/));
    }
    onWaiting();
    await sleep(10_000);
    const records = runs.filter(({ ours }) => ours).map(({ world }) => world.records()[0]);
    const cpu = () => records.map(({ host, claude }) => [cpuOf(host.process.pid), cpuOf(claude.pid)]);
    const before = cpu();
    await sleep(CPU_WINDOW_MS);
    // The kernel counts in steps of 10 ms, which a mean evens out and a median would not.
    const used = (which) => mean(cpu().map((pair, n) => pair[which] - before[n][which]));
    const waiting = ratio('Host CPU in 30 s of waiting, against its claude', 'ms', used(0), used(1), { atMost: 1 });

    await until(() => runs.every(({ world }) => world.api.prompts.length === 2), 300_000);
    const delay = (ours) =>
      median(
        runs.filter((run) => run.ours === ours).map(({ world, resetAt }) => (world.api.prompts[1].at - resetAt) / 1000),
      );
    return [
      bounded('From the reset to the API, median', 's', delay(true), undefined, 12),
      ratio("The same, against Claude Code's own wait", 's', delay(true), delay(false), { atMost: 0.2 }),
      waiting,
    ];
  });
}
