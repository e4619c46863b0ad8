// Kills the client, the host or claude, or breaks the link, at a random moment of a limit-and-resume cycle, under both
// drivers. `npm run faults` runs 100.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { needsRevival, SessionRecord } from '../../../src/sessions/record';
import { inWorld, TASK } from '../../support/hostWorld';
import { limitUntil, slowAnswer } from '../../support/mockApi';
import { signal } from '../../support/processes';
import { seeded } from '../../support/random';
import { until } from '../../support/wait';

const RUNS = Number(process.env.FAULT_RUNS ?? 100);
const FIRST_SEED = Number(process.env.FAULT_SEED ?? 1);

/** Where in the cycle the delay starts, and how long it may be. Most of what can go wrong lies just around Enter. */
const MOMENTS = [
  ['the limit', (tab) => tab.view.state === 'waiting', 3000],
  ['typing', (tab, world) => world.logs().includes('sending a prompt'), 120],
  ['the answer', (tab, world) => world.api.prompts.length > 1, 1200],
];

const FAULTS = [
  ...['client', 'host', 'claude'].flatMap((victim) => [
    [victim, true],
    [victim, false],
  ]),
  ['link', true],
];

function transcriptOf(world) {
  const folder = `${world.env.CLAUDE_CONFIG_DIR}/projects/${world.project.replace(/\W/g, '-')}`;
  return fs.readFileSync(`${folder}/${world.api.prompts[0].conversation}.jsonl`, 'utf8');
}

const answersIn = (world) =>
  transcriptOf(world)
    .split('\n')
    .filter((line) => /"type":"assistant"/.test(line) && /"stop_reason":"end_turn"/.test(line)).length;

/** Neither side can read or write the link's files any more. */
function breakLink(world) {
  return until(() => {
    fs.rmSync(world.state('links'), { recursive: true, force: true });
    fs.writeFileSync(world.state('links'), '');
    return true;
  });
}

describe('faults @slow', () => {
  const links = { broken: 0, leftToUser: 0 };
  after(() => {
    console.log(`    Of ${links.broken} broken links, ${links.leftToUser} left the resume to the user.`);
    // A link is broken while it holds the prompt in far fewer runs than this.
    assert.ok(links.leftToUser <= Math.ceil(links.broken / 4));
  });

  for (let seed = FIRST_SEED; seed < FIRST_SEED + RUNS; seed++) {
    const random = seeded(seed);
    const [victim, usePlugin] = FAULTS[seed % FAULTS.length];
    const survives = victim === 'client' || victim === 'link';
    const settings = { usePlugin };
    const [moment, hasCome, spread] = random.pick(MOMENTS);
    const delay = random.below(spread);

    it(
      `seed ${seed}: the ${victim} dies ${delay} ms after ${moment}, ${usePlugin ? 'by the link' : 'by keyboard'}`,
      inWorld(async (world) => {
        let tab = await world.start({ settings });
        const { id } = tab;
        let resetAt;
        world.api.countRepeats = true;
        // The limit counts from the first request, however slow the start.
        world.api.reply = (call) => limitUntil((resetAt ??= world.in(3)), slowAnswer(sleep(600)))(call);
        await tab.submit(TASK);
        await world.saved(tab);
        await until(() => hasCome(tab, world));
        await sleep(delay);

        const { host, claude } = world.stored(id);
        if (victim === 'client') tab.client.channel.socket.destroy();
        else if (victim === 'link') await breakLink(world);
        else signal(victim === 'host' ? host.process.pid : claude.pid);
        const killedAt = Date.now();
        if (victim === 'client' || victim === 'host') await until(() => tab.client.closed);
        const record = SessionRecord.parse(world.stored(id));
        if (victim === 'client') tab = await world.attach(id);
        else if (victim === 'host' && needsRevival(record)) tab = await world.revive(id, { settings });

        // A link that is destroyed with a prompt in it leaves no way to know whether the plugin took it.
        const isInDoubt = () => victim === 'link' && tab.view.why === 'unconfirmed';
        const isDone = () =>
          tab.client.closed ||
          (tab.view.state === 'idle' &&
            !tab.view.pending &&
            tab.notices('limit').length > 0 &&
            (survives || tab.notices('revived').length > 0));
        if (victim === 'link') links.broken++;
        await until(() => isInDoubt() || isDone());
        if (isInDoubt()) {
          links.leftToUser++;
          await tab.told('needs-user');
          assert.deepEqual(world.api.texts, [TASK]);
          tab.command('resumeNow');
          await until(isDone);
        }
        // Claude Code writes its transcript a moment after the screen, so an answer that was seen may be missing from it.
        const last = world.stored(tab.id) ?? record;
        const answered = last.timeline.some(({ type }) => type === 'resumed') && !last.working;
        if (!answered) await until(() => answersIn(world) > 0);
        const resumes = world.api.prompts.slice(1);
        assert.ok(
          resumes.length > 0 && resumes.every(({ text, at }) => text === 'continue' && at >= resetAt),
          'no lost resume',
        );
        assert.ok(answersIn(world) <= 1, 'no double resume');
        // A second one is right only where the kill took the answer to the first with it.
        const cutShort = !survives && resumes[0].at < killedAt + 500;
        assert.ok(resumes.length <= (cutShort ? 2 : 1), 'no double resume');
        assert.equal(new Set(world.api.prompts.map(({ conversation }) => conversation)).size, 1);

        assert.equal((await world.cli(['status']).done).stderr, '', 'no unreadable record');
        if (world.stored(id)) await world.cli(['session', 'end', id]).done;
        await until(() => world.processes().length === 0);
      }),
    );
  }
});
