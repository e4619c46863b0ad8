import assert from 'node:assert/strict';
import { NOTHING_SEEN, READY } from '../../../../src/core/observation';
import { isStillWanted } from '../../../../src/core/recovery/next';
import { Recovery } from '../../../../src/core/recovery/state';
import { seeded } from '../../../support/random';
import { received, Simulation } from '../../../support/simulation';

const PROMPTS = Array.from({ length: 6 }, (_, n) => `task ${n}`);

/** A Claude that stalls, refuses, loses its acknowledgements and crashes, and a disk that is sometimes full. */
function play(seed) {
  const random = seeded(seed);
  const run = new Simulation({ maxRetries: 1000, jitterMax: '0s' }).queue(...PROMPTS);
  const faults = { stalled: 0, refused: 0, lost: 0, crashed: 0 };
  const [got, transcript] = [[], []];
  let [ending, inPipe, diskIsFull] = [{ type: 'over' }, undefined, false];
  let saved = { state: run.state, savedAt: run.now, working: false };

  const arrive = (text) => {
    got.push(text);
    transcript.push(received(text, run.now));
    ending = { type: 'under-way' };
    run.seen = { ...run.seen, received: [...transcript] };
    run.begin('us');
  };
  const deliver = () => {
    const text = run.submitted.at(-1);
    if (!isStillWanted(run.state, run.context)) return run.deliver('not-sent');
    const fate = random.pick(['taken', 'taken', 'taken', 'stalled', 'refused', 'lost', 'vanished', 'crashed']);
    if (fate in faults) faults[fate]++;
    if (fate === 'refused') return run.deliver('refused', { reason: 'a hook refused it', final: false });
    if (fate === 'stalled') inPipe = text;
    else if (fate !== 'vanished') arrive(text);
    return fate === 'crashed' ? crash() : run.deliver(fate === 'taken' ? 'accepted' : 'unknown');
  };
  const endTurn = () => {
    const isAnswered = random.chance(0.7);
    transcript.push({ ...transcript.pop(), ending: isAnswered ? 'answer' : 'stopped' });
    run.seen = { ...run.seen, received: [...transcript] };
    if (isAnswered) run.finish();
    else run.stop('usage-limit', { id: `stop ${got.length}`, resetAt: run.now + 60_000 });
    ending = run.seen.stop ? { type: 'stopped', stop: run.seen.stop } : { type: 'over' };
  };
  const crash = () => {
    inPipe = undefined;
    run.now += 1000;
    run.restart(Recovery.parse(JSON.parse(JSON.stringify(saved.state))));
    run.seen = { ...NOTHING_SEEN, received: [...transcript] };
    const history = { received: transcript, background: [], activeAt: transcript.at(-1)?.at ?? 0, ending };
    run.dispatch({ type: 'revived', history, savedAt: saved.savedAt, working: saved.working, afresh: false });
    run.see({ input: READY });
  };

  for (let step = 0; step < 200; step++) {
    run.now += 100;
    if (random.chance(0.05)) diskIsFull = !diskIsFull;
    if (random.chance(0.03)) crash();
    else if (run.state.phase.name === 'sending') deliver();
    else if (inPipe && random.chance(0.3)) arrive([inPipe, (inPipe = undefined)][0]);
    else if (run.seen.busy) endTurn();
    else run.at(run.now + random.pick([500, 10_000, 70_000]));
    if (!diskIsFull) saved = { state: run.state, savedAt: run.now, working: run.seen.busy };
  }
  while (run.state.phase.name === 'sending' || run.seen.busy) {
    if (run.seen.busy) endTurn();
    else deliver();
  }
  run.at(run.now + 60_000);

  const tasks = got.filter((text) => text !== 'continue');
  assert.deepEqual(tasks, PROMPTS.slice(0, tasks.length), 'each at most once, and in order');
  assert.deepEqual(run.queued, PROMPTS.slice(tasks.length), 'none dropped');
  const finished = run.state.tasks.filter(({ outcome }) => outcome === 'finished');
  const lastEnding = ({ promptIds }) => transcript.findLast(({ id }) => promptIds.includes(id))?.ending;
  assert.deepEqual(
    finished.map(lastEnding),
    finished.map(() => 'answer'),
    'none is finished that was not answered',
  );
  if (run.queued.length > 0 && run.status.state === 'needs-user')
    assert.equal(run.notices.findLast(({ level }) => level !== 'quiet').level, 'problem', 'the user is told');
  else if (run.queued.length > 0) assert.match(run.status.state, /working|waiting/);
  return { ...faults, delivered: tasks.length };
}

describe('delivery, under stalls, refusals, lost acknowledgements and crashes', () => {
  it('gives Claude each prompt at most once, and drops none without a word', () => {
    const totals = {};
    for (let seed = 0; seed < 1000; seed++) {
      try {
        for (const [name, count] of Object.entries(play(seed))) totals[name] = (totals[name] ?? 0) + count;
      } catch (error) {
        error.message = `seed ${seed}: ${error.message}`;
        throw error;
      }
    }
    assert.ok(
      Object.values(totals).every((count) => count > 500),
      JSON.stringify(totals),
    );
  });
});
