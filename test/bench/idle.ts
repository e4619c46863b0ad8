import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { TASK } from '../support/hostWorld';
import { limitUntil } from '../support/mockApi';
import { hostsOf, linksOf, protect } from '../support/outside';
import { until } from '../support/wait';
import { cpuOfAll, inWorlds, startPlain } from './measure';
import { ratio, rounds } from './report';

/** Any `claude` compiles and collects for a while after its last work. */
const SETTLE_MS = rounds(60) * 1000;
const WINDOW_MS = rounds(120) * 1000;
const IDLE_CLAUDES = 4;

async function idle(world) {
  const terminal = await startPlain(world);
  await terminal.submit(TASK);
  await terminal.sees(/Finished/);
}

async function waitingPlain(world, shows) {
  world.api.reply = limitUntil(world.in(3600));
  const terminal = await startPlain(world);
  await terminal.submit(TASK);
  await terminal.sees(shows);
}

const waitingBare = (world) => waitingPlain(world, /Continuing automatically/);
const waitingOutside = (world) => waitingPlain(world, /Claude Auto resumes at/);
const waitingOwn = (world) => world.startLimited();

/** The processor time of everything that runs, while nothing happens. */
export const idleCost = (onWaiting) =>
  inWorlds(async (newWorld) => {
    const filled = async (isProtected, starts) => {
      const world = await newWorld();
      if (isProtected) protect(world);
      for (const start of starts) await start(world);
      return world;
    };
    const times = (count, start) => Array(count).fill(start);
    const worlds = {
      bare: await filled(false, times(IDLE_CLAUDES, idle)),
      protected: await filled(true, times(IDLE_CLAUDES, idle)),
      tenBare: await filled(false, times(10, waitingBare)),
      ten: await filled(true, [...times(5, waitingOwn), ...times(5, waitingOutside)]),
      own: await filled(false, [waitingOwn]),
      outside: await filled(true, [waitingOutside]),
    };
    await until(() => linksOf(worlds.protected).length === IDLE_CLAUDES);
    onWaiting();
    await sleep(SETTLE_MS);
    const read = () => Object.fromEntries(Object.entries(worlds).map(([name, world]) => [name, cpuOfAll(world)]));
    const before = read();
    await sleep(WINDOW_MS);
    const after = read();
    assert.deepEqual(
      [worlds.protected, worlds.ten, worlds.own, worlds.outside].map((world) => hostsOf(world).length),
      [0, 10, 1, 1],
    );
    const used = (name, count = 1) => (after[name] - before[name]) / count;
    const waiting = (who, ours, baseline) =>
      ratio(`CPU in 2 min of waiting, with the host: ${who}`, 'ms', ours, baseline, { atMost: 2 });
    return [
      ratio(
        'CPU in 2 min of an idle, protected claude',
        'ms',
        used('protected', IDLE_CLAUDES),
        used('bare', IDLE_CLAUDES),
        { atMost: 1.5 },
      ),
      waiting('a session of ours', used('own'), used('tenBare', 10)),
      waiting('an outside session', used('outside'), used('tenBare', 10)),
      waiting('ten sessions', used('ten'), used('tenBare')),
    ];
  });
