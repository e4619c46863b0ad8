import assert from 'node:assert/strict';
import { historyOf } from '../../../../src/claude/files/transcript';
import { NOTHING_SEEN } from '../../../../src/core/observation';
import { reduce } from '../../../../src/core/recovery/reduce';
import { queueOf } from '../../../../src/core/tasks/task';
import { readingIn } from '../../../support/fixtures';
import { received, Simulation, START } from '../../../support/simulation';

const RESET = START + 3_600_000;
const SENT = RESET + 60_000;
const LIMIT = { type: 'error', at: START, message: "You've hit your limit" };

const limited = () => new Simulation().begin().stop('usage-limit', { resetAt: RESET });
const resuming = () => limited().at(SENT);
const queueing = () => new Simulation().at(SENT).queue('next');
const went = (type, ...texts) => ({
  received: texts.map((text) => received(text, SENT + 50)),
  promptAt: SENT + 50,
  last: { ...LIMIT, type, at: SENT + 90 },
});

function revive(run, transcript, fields) {
  const history = historyOf(transcript, readingIn('UTC'));
  const event = { type: 'revived', history, savedAt: run.now, working: false, afresh: false, ...fields };
  return reduce(run.state, event, { ...run.context, seen: NOTHING_SEEN });
}

describe('after a crash', () => {
  for (const [name, lead, phase] of [
    ['continues a turn that the screen showed before its prompt was dated', 300, 'waiting'],
    ['leaves a turn that the user began later, by hand', 60_000, 'watching'],
  ])
    it(name, () => {
      const run = new Simulation().begin().at(SENT + 120_000);
      const { state } = revive(run, went('under-way', 'a task'), { working: true, savedAt: SENT - lead });
      assert.equal(state.phase.name, phase);
    });

  const cases = [
    ['waits on where the resume had not gone out', resuming(), { last: LIMIT }, ['waiting', 'usage-limit', []]],
    [
      'sends again where it was accepted but never saved',
      resuming().deliver(),
      { last: LIMIT },
      ['waiting', 'usage-limit', []],
    ],
    [
      'sends nothing where the resume was answered',
      resuming(),
      went('answer', 'continue'),
      ['watching', undefined, []],
    ],
    ['continues a turn that was under way', resuming(), went('under-way', 'continue'), ['waiting', 'interrupted', []]],
    [
      'takes over a stop that came after the resume',
      resuming(),
      went('error', 'continue'),
      ['waiting', 'usage-limit', []],
    ],
    ['keeps a queued prompt that never arrived', queueing().deliver(), {}, ['watching', undefined, ['next']]],
    ['drops a queued prompt that did', queueing(), went('answer', 'next'), ['watching', undefined, []]],
    [
      'keeps a queued prompt where only the user has spoken',
      queueing(),
      went('answer', 'mine'),
      ['watching', undefined, ['next']],
    ],
    ['keeps a cancel', limited().dispatch({ type: 'cancel' }), { last: LIMIT }, ['cancelled', undefined, []]],
    [
      'keeps a cancel that came as the resume went out',
      resuming().dispatch({ type: 'cancel' }),
      { last: LIMIT },
      ['cancelled', undefined, []],
    ],
    [
      'ends the wait where the user has gone on by hand',
      limited(),
      went('answer', 'mine'),
      ['watching', undefined, []],
    ],
    ['leaves a turn of theirs that was cut short', limited(), went('under-way', 'mine'), ['watching', undefined, []]],
    [
      'leaves it too when it looks again, or when they have left Claude in the middle of it',
      new Simulation().at(SENT + 60),
      { ...went('under-way', 'mine'), answerAt: SENT + 90 },
      ['watching', undefined, []],
    ],
    [
      'ends the wait where they have interrupted a turn since',
      limited(),
      { last: { type: 'interrupted', at: SENT } },
      ['watching', undefined, []],
    ],
    [
      'believes the transcript where the record is hours behind',
      limited().queue('one', '/model opus', 'two', 'three'),
      went('under-way', 'continue', 'one', 'two'),
      ['waiting', 'interrupted', ['three']],
    ],
    [
      'counts each arrival once where two prompts are the same',
      limited().dispatch({ type: 'enqueue', prompts: ['a', 'b'].map((id) => ({ id, text: 'again' })) }),
      went('answer', 'continue', 'again'),
      ['watching', undefined, ['again']],
    ],
  ];
  for (const [name, run, transcript, expected] of cases) {
    it(name, () => {
      const { state } = revive(run, transcript);
      assert.deepEqual(
        [state.phase.name, state.phase.wait?.stop.kind, queueOf(state).map(({ text }) => text)],
        expected,
      );
    });
  }

  it('holds the queue after a turn that was interrupted meanwhile', () => {
    const { queueBlock, tasks } = revive(queueing().queue('later').deliver(), went('interrupted', 'next')).state;
    assert.deepEqual([queueBlock.type, tasks[0].outcome], ['queue-paused', 'stopped']);
  });

  it('keeps the cancel of a cut turn through the next revival', () => {
    const run = queueing()
      .deliver()
      .at(SENT + 100);
    run.restart(reduce(revive(run, went('under-way', 'next')).state, { type: 'cancel' }, run.context).state);
    assert.equal(revive(run, went('under-way', 'next')).state.phase.name, 'cancelled');
  });

  const endedIn = (message) => ({ last: { ...LIMIT, message } });
  for (const [name, run, transcript, fields, told] of [
    ['a conversation that is gone', limited(), {}, { afresh: true }, /conversation to continue was not found/],
    ['a login error', new Simulation().begin(), endedIn('Not logged in'), { working: true }, /needs you to log in/],
    [
      'a safeguard flag with no retries',
      new Simulation({ 'safeguard.retries': 0 }).begin(),
      endedIn('Our safeguards flagged this message'),
      { working: true },
      /dropped that prompt/,
    ],
  ]) {
    it(`leaves ${name} to the user, and says so`, () => {
      const { state, effects } = revive(run, transcript, fields);
      assert.deepEqual([state.phase.name, state.queueBlock.type], ['needs-user', 'queue-paused']);
      assert.match(effects[0].notice.text, told);
    });
  }
});
