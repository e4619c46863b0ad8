// Kills claude, its host or both just after a task's request, and moves the clock. Then the report must agree with what
// the API was asked and has answered. `npm run faults` runs 40.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { inWorld } from '../../support/hostWorld';
import { slowAnswer } from '../../support/mockApi';
import { signal } from '../../support/processes';
import { seeded } from '../../support/random';
import { until } from '../../support/wait';

const RUNS = Math.ceil(Number(process.env.FAULT_RUNS ?? 100) * 0.4);
const FIRST_SEED = Number(process.env.FAULT_SEED ?? 1);
const TASKS = ['task one', 'task two', 'task three'];
const VICTIMS = [['claude'], ['host'], ['host', 'claude']];
/** In seconds. */
const JUMPS = [-3600, -30, -4, 4, 30, 3600];

const tasksIn = ({ history }) => history.filter((text) => TASKS.includes(text));
const answerTo = (task) => `Done with ${task}.`;

describe('faults in a queue @slow', () => {
  for (let seed = FIRST_SEED; seed < FIRST_SEED + RUNS; seed++) {
    const random = seeded(seed);
    const victims = VICTIMS[seed % VICTIMS.length];
    const settings = { usePlugin: seed % 2 === 1 };
    const [struck, delay] = [random.below(TASKS.length), random.below(100)];
    const [jump, jumpsAt, jumpDelay] = [random.pick(JUMPS), random.below(TASKS.length), random.below(900)];
    const way = settings.usePlugin ? 'by the link' : 'by keyboard';

    it(
      `seed ${seed}: ${victims.join(' and ')} killed ${delay} ms after request ${struck + 1}, the clock moved ${jump} s ${jumpDelay} ms after request ${jumpsAt + 1}, ${way}`,
      inWorld(async (world) => {
        let tab = await world.start({ settings });
        const { id } = tab;
        const answered = new Set();
        let isKilled = false;
        const kill = () => {
          const { host, claude } = world.stored(id);
          for (const victim of victims) signal(victim === 'host' ? host.process.pid : claude.pid);
          isKilled = true;
        };
        world.api.countRepeats = true;
        // Claude can work only on the last task that its conversation holds.
        world.api.reply = (call) => {
          const number = world.api.prompts.length - 1;
          const task = tasksIn(world.api.prompts[number]).at(-1);
          if (number === struck) setTimeout(kill, delay);
          if (number === jumpsAt) setTimeout(() => world.jumpTo(world.now() + jump * 1000), jumpDelay);
          call.response.on('finish', () => answered.add(task));
          return slowAnswer(sleep(600), answerTo(task))(call);
        };
        tab.queue(...TASKS);
        await until(() => isKilled);
        if (victims.includes('host')) {
          await until(() => tab.client.closed);
          tab = await world.revive(id, { settings });
        }
        await until(() => !tab.view.pending || tab.view.state === 'needs-user' || tab.view.state === 'held');

        const { tasks } = JSON.parse((await world.cli(['session', 'report', id, '--json']).done).stdout);
        const falselyDone = tasks.filter(({ text, outcome }) => outcome === 'finished' && !answered.has(text));
        assert.deepEqual(falselyDone, [], 'no task is finished that did not run');
        assert.deepEqual(
          tasks.map(({ text, outcome, answer }) => [text, outcome, answer]),
          TASKS.map((task) => [task, 'finished', answerTo(task)]),
        );
        for (const request of world.api.prompts)
          assert.equal(new Set(tasksIn(request)).size, tasksIn(request).length, 'no conversation has a task twice');
        assert.ok(world.api.prompts.length <= TASKS.length + 1, 'one kill costs one more request at most');
      }),
    );
  }
});
