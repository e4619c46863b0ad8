// Closes and reopens the chat panel at random moments of a night. `npm run faults` runs more of them.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { inWorld, TASK } from '../../support/hostWorld';
import { limitUntil, slowAnswer } from '../../support/mockApi';
import { conversationsOf, openPanel, protect, waitingRecord } from '../../support/outside';
import { seeded } from '../../support/random';
import { until } from '../../support/wait';

const RUNS = Math.ceil(Number(process.env.FAULT_RUNS ?? 100) / 5);
const FIRST_SEED = Number(process.env.FAULT_SEED ?? 1);
const TASKS = ['one', 'two', 'three'];

describe('faults of the chat panel @slow', () => {
  for (let seed = FIRST_SEED; seed < FIRST_SEED + RUNS; seed++) {
    const random = seeded(seed);
    it(
      `seed ${seed}: each task is sent once, each stop is resumed once, and never by two drivers at a time`,
      inWorld(async (world) => {
        protect(world);
        const resetAt = world.in(3600);
        const requests = { open: 0, most: 0 };
        /** The whole answers, by the number of their request. */
        const answers = new Map();
        world.api.countRepeats = true;
        world.api.reply = limitUntil(resetAt, (call) => {
          requests.most = Math.max(requests.most, ++requests.open);
          call.response.on('close', () => requests.open--);
          const number = world.api.prompts.length - 1;
          const text = `Answer ${number}.`;
          call.response.on('finish', () => answers.set(number, text));
          return slowAnswer(sleep(800), text)(call);
        });
        let panel = await openPanel(world);
        panel.say(TASK);
        const { id, conversation } = await waitingRecord(world);
        const client = await world.connect(id);
        await client.command({ type: 'enqueue', prompts: TASKS.map((text) => ({ id: text, text })) });
        client.close();

        const resetsInRound = random.below(3);
        for (let round = 0; round < 3; round++) {
          if (round === resetsInRound) world.jumpTo(resetAt);
          await sleep(random.below(2000));
          await panel.close();
          // Past the time in which the panel may come back, so that a claude of ours may be starting as it does.
          if (random.chance(0.6)) await sleep(300).then(() => world.jumpTo(world.in(15)));
          await sleep(random.below(3000));
          if (round < 2 || random.chance(0.5)) panel = await openPanel(world, { resume: conversation.id });
          assert.equal(world.records().length, 1);
        }
        // A panel that was opened during our turn lacks that turn, and the user is asked to open it once more.
        const isFinished = () => world.records()[0].timeline.some(({ type }) => type === 'queue-finished');
        const isBehind = () => world.records()[0].outside?.isBehind && world.records()[0].mode === 'outside';
        while ((await until(() => isFinished() || isBehind())) && !isFinished()) {
          await panel.close();
          await until(() => !isBehind());
          panel = await openPanel(world, { resume: conversation.id });
        }
        await until(() => requests.open === 0);
        const { prompts } = world.api;
        assert.deepEqual(
          prompts.at(-1).history.filter((text) => [TASK, ...TASKS].includes(text)),
          [TASK, ...TASKS],
        );
        for (const [number, { text, body }] of [...prompts.entries()].slice(1)) {
          const before = answers.get(number - 1);
          const followsAnswer = before !== undefined && JSON.stringify(body.messages).includes(before);
          const isNextTask = text !== 'continue' && prompts.findIndex((each) => each.text === text) === number;
          assert.equal(isNextTask, followsAnswer, `request ${number} is a lost or a double resume`);
        }
        assert.deepEqual([requests.most, conversationsOf(world).size, world.records().length], [1, 1, 1]);
      }),
    );
  }
});
