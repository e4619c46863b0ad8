import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as pty from 'node-pty';
import { HostWorld, TASK } from '../support/hostWorld';
import { limitUntil } from '../support/mockApi';
import { claudeProgram } from '../support/profile';
import { Screen } from '../support/tab';
import { until } from '../support/wait';
import { bounded, median, ratio } from './report';

const SESSIONS = 9;
const CPU_WINDOW_MS = 30_000;
const DEFAULTS = { jitterMin: undefined, jitterMax: undefined, cooldown: undefined };

/** Milliseconds on a processor, over all the threads of a process. */
const cpuOf = (pid) =>
  fs
    .readdirSync(`/proc/${pid}/task`)
    .reduce(
      (sum, task) => sum + Number.parseInt(fs.readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8')) / 1e6,
      0,
    );

async function startBare(world) {
  const child = pty.spawn(claudeProgram(), [], { cols: 100, rows: 30, cwd: world.project, env: world.env });
  const screen = new Screen((data) => child.write(data));
  child.onData((data) => screen.write(data));
  await screen.ready();
  return screen;
}

/** Real sessions on the real clock and default settings, each with an account and a reset of its own. */
export async function resuming() {
  const runs = [];
  try {
    for (let n = 0; n < 2 * SESSIONS; n++) {
      const world = await HostWorld.create();
      const run = { world, ours: n % 2 === 0, resetAt: world.in(75 + n) };
      runs.push(run);
      world.api.reply = limitUntil(run.resetAt);
      const screen = await (run.ours ? world.start({ settings: DEFAULTS }) : startBare(world));
      await screen.submit(TASK);
      await screen.sees(/Continuing automatically/);
    }
    await sleep(10_000);
    const records = runs.filter(({ ours }) => ours).map(({ world }) => world.records()[0]);
    const cpu = () => records.map(({ host, claude }) => [cpuOf(host.process.pid), cpuOf(claude.pid)]);
    const before = cpu();
    await sleep(CPU_WINDOW_MS);
    const used = (which) => median(cpu().map((pair, n) => pair[which] - before[n][which]));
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
  } finally {
    for (const { world } of runs) await world.destroy();
  }
}
