import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { HostWorld } from '../support/hostWorld';
import { claudeProgram } from '../support/profile';
import { sum } from './report';

/** `measure` makes as many worlds as it needs, and all are destroyed after it. */
export async function inWorlds(measure) {
  const worlds = [];
  try {
    return await measure(async (options) => {
      const world = await HostWorld.create(options);
      worlds.push(world);
      return world;
    });
  } finally {
    for (const world of worlds) await world.destroy();
  }
}

export const inHostWorld = (measure) => inWorlds(async (newWorld) => measure(await newWorld()));

/** Each side in its turn, with another going first in each round. */
export const rotated = (sides, round) => sides.map((_, index) => sides[(index + round) % sides.length]);

/** Plain `claude` in a terminal. `startMs` is how long its prompt took to show. */
export async function startPlain(world, env) {
  const startedAt = performance.now();
  const terminal = world.inTerminal(claudeProgram(), [], env);
  terminal.startMs = (await shownAt(terminal, /❯[^]*for shortcuts/)) - startedAt;
  return terminal;
}

/** The moment at which a screen matches. It is not polled, since a poll's period is longer than the differences sought. */
export const shownAt = (screen, pattern) =>
  new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`Never saw ${pattern} in:\n${screen.text()}`)), 60_000);
    const listener = screen.terminal.onWriteParsed(() => {
      if (!pattern.test(screen.text())) return;
      resolve(performance.now());
      clearTimeout(timer);
      listener.dispose();
    });
  });

const TICK_MS = 1000 / Number(execFileSync('getconf', ['CLK_TCK']));

/** Milliseconds on a processor for a whole process: also its threads that have ended, and the children it has reaped. */
export function cpuOf(pid) {
  const stat = fs.readFileSync(`/proc/${pid}/stat`, 'utf8');
  const times = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 15);
  return times.reduce((sum, ticks) => sum + Number(ticks) * TICK_MS, 0);
}

/** The same for all that runs in a world. */
export const cpuOfAll = (world) => sum(world.processes().map(({ pid }) => cpuOf(pid)));
