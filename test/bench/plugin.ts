import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { register } from '../../src/plugin/register';
import { TASK } from '../support/hostWorld';
import { answer, limitUntil, slowAnswer } from '../support/mockApi';
import { linksOf, protect } from '../support/outside';
import { memoryOf } from '../support/processes';
import { writeJson, writeScript } from '../support/profile';
import { until } from '../support/wait';
import { inWorlds, rotated, shownAt, startPlain } from './measure';
import { median, ratio, rounds, sum } from './report';

/** Installs a plugin as ours is installed. */
function install(world, hooks) {
  const folder = `${world.env.CLAUDE_CONFIG_DIR}/skills/floor`;
  writeJson(`${folder}/.claude-plugin/plugin.json`, { name: 'floor' });
  writeJson(`${folder}/hooks/hooks.json`, { modules: ['./register.js'] });
  writeScript(`${folder}/hooks/register.js`, `export function register(on) {\n${hooks.join('\n')}\n}\n`);
}

/** Hooks that pass on each event that ours hears. The one for the start leaves proof that they were loaded. */
function emptyHooks(proof) {
  const hooks = [];
  register((...args) => {
    const first = args[0] === 'session.start' ? `void $.fs.write(${JSON.stringify(proof)}, '');` : '';
    const events = args.slice(0, -1).map((each) => JSON.stringify(each));
    hooks.push(`on(${events.join(', ')}, ($, event, next) => { ${first} return next(event); });`);
  });
  return hooks;
}

async function timeOfTurn({ world, terminal }, n) {
  world.api.reply = answer(`Finished number ${n}.`);
  const [startedAt, shown] = [
    performance.now(),
    shownAt(terminal, new RegExp(`Finished number ${n}\\.[^]*for shortcuts`)),
  ];
  terminal.type('\r');
  return (await shown) - startedAt;
}

/** One life of a plain `claude` on each side: its start, five turns, and the memory of all that then runs. */
async function live(sides) {
  for (const side of sides) {
    side.terminal = await startPlain(side.world);
    side.start.push(side.terminal.startMs);
    // It goes on loading behind its prompt.
    await sleep(500);
  }
  await sleep(1000);
  for (let n = 0; n < 5; n++) {
    for (const { terminal } of sides) await terminal.paste(`${TASK} ${n}`);
    await sleep(200);
    for (const side of rotated(sides, n)) {
      await sleep(100);
      side.turn.push(await timeOfTurn(side, n));
    }
  }
  await sleep(2000);
  for (const { world, memory } of sides) memory.push(sum(world.processes().map(({ pid }) => memoryOf(pid))));
}

/** What Protect All Sessions costs a session in which all is well. */
export const pluginCost = () =>
  inWorlds(async (newWorld) => {
    const sides = [{ world: await newWorld() }, { world: await newWorld() }, { world: await newWorld() }];
    const [ours, empty, bare] = sides;
    const proof = `${empty.world.home}/loaded`;
    protect(ours.world);
    install(empty.world, emptyHooks(proof));
    for (let round = 0; round <= rounds(15); round++) {
      // The first round fills each profile's caches, and does not count.
      if (round <= 1) for (const side of sides) Object.assign(side, { start: [], turn: [], memory: [] });
      await live(rotated(sides, round));
      assert.ok(linksOf(ours.world).some(({ turn, ended }) => turn.number === 5 && !ended));
      fs.rmSync(proof);
      for (const { terminal } of sides) terminal.child.kill();
      await Promise.all(sides.map(({ terminal }) => terminal.exited));
    }
    const row = (figure, unit, key, baseline, atMost) =>
      ratio(`With the plugin: ${figure}`, unit, median(ours[key]), median(baseline[key]), { atMost });
    return [
      row('time to the prompt, against none', 'ms', 'start', bare, 1.05),
      row('a turn, against an empty plugin', 'ms', 'turn', empty, 1.05),
      row('a turn, against none', 'ms', 'turn', bare),
      row('memory, against an empty plugin', 'MB', 'memory', empty, 1.05),
      row('memory, against none', 'MB', 'memory', bare),
    ];
  });

/** From the end of each answer at the API to the arrival of the next queued prompt. */
async function queueGaps({ world, tab }) {
  const endedAt = [];
  // A real task lasts longer than the pauses that follow a key.
  world.api.reply = (call) => slowAnswer(sleep(4000))(call).then(() => endedAt.push(world.now()));
  const tasks = Array.from({ length: rounds(5) + 1 }, (_, n) => `${TASK} ${n}`);
  tab.queue(...tasks);
  await until(() => world.api.prompts.length === tasks.length, 300_000);
  return world.api.prompts.slice(1).map(({ at }, n) => at - endedAt[n]);
}

export const queueing = () =>
  inWorlds(async (newWorld) => {
    const runs = [];
    for (const usePlugin of [true, true, false, false]) {
      const world = await newWorld();
      const tab = await world.start({ settings: { usePlugin, cooldown: undefined } });
      await until(() => tab.view.linked === usePlugin);
      runs.push({ world, tab });
    }
    // They are out of step, so that no two gaps fall together.
    const gaps = await Promise.all(runs.map((run, index) => sleep(index * 700).then(() => queueGaps(run))));
    const figure = 'From one queued task to the next, by the link against the keyboard';
    return [ratio(figure, 'ms', median(gaps.slice(0, 2).flat()), median(gaps.slice(2).flat()), { atMost: 0.5 })];
  });

/** The least that a plugin can do: at the end of the first turn it sets a timer for the reset, and then submits. */
const submitAtReset = (file) => `let isSet = false;
  on('turn.complete', async ($, event, next) => {
    const resetAt = Number(await $.fs.read(${JSON.stringify(file)}));
    if (!isSet) $.clock.after(resetAt - Date.now(), () => void $.prompt.submit({ text: 'continue', asUser: true }));
    isSet = true;
    return next(event);
  });`;

const WAYS_TO_RESUME = {
  async ours(world) {
    const tab = await world.start({ settings: { cooldown: undefined } });
    await until(() => tab.view.linked);
    return tab;
  },
  floor(world) {
    install(world, [submitAtReset(`${world.home}/reset`)]);
    return startPlain(world);
  },
  watchdog: (world) => startPlain(world, { CLAUDE_CODE_RETRY_WATCHDOG: '1', CLAUDE_CODE_MAX_RETRIES: '10' }),
};

/** From a reset to the next request at the API. The watchdog repeats the same request, so requests are timed, not prompts. */
export const resetDelay = () =>
  inWorlds(async (newWorld) => {
    const runs = [];
    for (let round = 0; round < rounds(7); round++) {
      for (const way of rotated(Object.keys(WAYS_TO_RESUME), round)) {
        const world = await newWorld();
        runs.push({ way, world, screen: await WAYS_TO_RESUME[way](world) });
      }
    }
    // Each has a second to itself, after all have come to rest.
    const first = runs[0].world.in(20);
    for (const [index, run] of runs.entries()) {
      const resetAt = first + index * 1000;
      fs.writeFileSync(`${run.world.home}/reset`, String(resetAt));
      run.world.api.reply = limitUntil(resetAt, (call) => {
        run.delay ??= call.at - resetAt;
        return answer()(call);
      });
      await run.screen.submit(TASK);
    }
    await until(() => runs.every(({ delay }) => delay !== undefined), 120_000);
    const delayOf = (way) => median(runs.filter((run) => run.way === way).map(({ delay }) => delay));
    const figure = 'From the reset to the API with no jitter, against';
    return [
      ratio(`${figure} a plugin that only submits`, 'ms', delayOf('ours'), delayOf('floor'), { atMost: 1.5 }),
      ratio(`${figure} the retry watchdog`, 'ms', delayOf('ours'), delayOf('watchdog')),
    ];
  });
