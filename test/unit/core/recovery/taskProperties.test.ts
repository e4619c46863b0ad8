import assert from 'node:assert/strict';
import { writtenOf } from '../../../../src/claude/files/transcript';
import { isStillWanted } from '../../../../src/core/recovery/next';
import { Recovery } from '../../../../src/core/recovery/state';
import { HOUR, MINUTE, SECOND } from '../../../../src/core/time/durations';
import { closed, failed, interrupted, prompt, said, shell, woken } from '../../../support/entries';
import { seeded } from '../../../support/random';
import { Session } from '../../../support/simulation';

const ERRORS = [
  ['usage-limit', "You've hit your 5-hour limit · resets 11pm (UTC)"],
  ['transient', 'API Error: 529 Overloaded'],
  ['needs-user', 'Prompt is too long', 'context'],
  ['needs-user', 'Invalid API key · Please run /login', 'login'],
];

/** A Claude and a user who do anything at any time, and their own account of what has become of each task. */
function play(seed) {
  const random = seeded(seed);
  const run = Object.assign(new Session({ checkRetries: 1 }), { isNight: random.chance(0.5), closesAtOnce: false });
  const transcripts = new Map();
  /** By task: how often it may still be sent, its conversation, and whether Claude's work on it is over. */
  const account = new Map();
  let [count, shells, owner, inHand] = [0, [], undefined, undefined];
  const trace = [];

  const show = (changes) => Object.assign(run.seen, changes);
  const open = (id = `c${++count}`) => {
    transcripts.set(run.conversation?.id, run.transcript);
    [run.conversation, run.transcript, shells] = [{ id, cwd: '/app' }, transcripts.get(id) ?? {}, []];
    show({ ...writtenOf(run.transcript), stop: null, outcome: null });
  };
  const begin = (by, entry, task) => {
    owner = task;
    if (owner) owner.isOver = false;
    run.begin(by).write([entry]);
  };
  const deliver = () => {
    const { job } = run.state.phase;
    if (!isStillWanted(run.state, run.context)) return run.deliver('not-sent');
    assert.ok(!run.seen.busy && !run.state.hold, 'sent into a turn, or after the user had left');
    if (job.type === 'clear') return (open(job.to), run.deliver());
    const text = run.submitted.at(-1);
    const task = account.get(job.taskId);
    if (task && text.startsWith('The check fails')) {
      assert.equal(run.conversation.id, task.conversation, "a check's output in another conversation");
    } else if (task) {
      assert.ok(task.sends-- > 0, 'a task sent twice');
      if (text === 'Yes') assert.equal(run.conversation.id, task.conversation, 'a reply in another conversation');
      [task.conversation, inHand] = [run.conversation.id, task];
    }
    run.deliver();
    return begin('us', prompt(text), task ?? (inHand?.isOver ? undefined : inHand));
  };
  const answer = () => {
    if (owner) owner.isOver = true;
    run.write([said(), closed]).finish();
  };
  const endChore = (isCalm) => {
    const { chore } = run;
    if (!isCalm && run.isNight && random.chance(0.05)) return run.endChore({ type: 'gitFailed', problem: 'full' });
    if (chore.type === 'close') return run.endChore({ type: 'closed', changes: null, range: null });
    return run.check(run.supervisor.chore.calledOff.signal.aborted ? null : isCalm || random.chance(0.5));
  };
  const crash = () => {
    shells = [];
    run.effects = run.effects.filter(({ type }) => type !== 'abort');
    run.crash();
  };
  const command = (given) => !run.refusalOf(given) && (trace.push(JSON.stringify(given)), run.dispatch(given));
  const whenIdle = (act) => () => !run.seen.busy && run.state.phase.name !== 'sending' && act();

  const inTurn = {
    answer,
    again: answer,
    progress: () => run.see({ progress: 'tool' }),
    shell: () => run.write([shell(shells[shells.push(`s${++count}`) - 1])]),
    interrupt: () => run.write([interrupted]).see({ busy: false, outcome: 'interrupted' }),
    fail() {
      const [kind, text, fault] = random.pick(ERRORS);
      run.write([failed(text)]).stop(kind, { fault, resetAt: kind === 'usage-limit' ? run.now + HOUR : null });
    },
  };
  const anyTime = {
    crash,
    queue() {
      const id = `task ${++count}`;
      account.set(id, { sends: 1 });
      command({ type: 'enqueue', prompts: [{ id, text: id, check: 'make', fresh: random.chance(0.3) }] });
    },
    retry() {
      const retry = { type: 'retry', taskId: random.pick([...account.keys()]), text: random.pick([undefined, 'Yes']) };
      if (!run.refusalOf(retry)) account.get(retry.taskId).sends = 1;
      command(retry);
    },
    skip: () => command({ type: 'skip' }),
    cancel: () => command({ type: 'cancel' }),
    resume: () => command({ type: 'resumeNow' }),
    pause: () => command({ type: 'pause', paused: random.chance(0.4) }),
    clearQueue: () => random.chance(0.3) && command({ type: 'clearQueue' }),
    leave: () => (command({ type: 'hold', why: 'left' }), crash()),
    prompt: whenIdle(() => begin('user', prompt(`mine ${++count}`))),
    clear: whenIdle(() => (open(), run.see())),
    wake: whenIdle(() => shells.length > 0 && begin('claude', woken(shells.shift()), owner)),
  };
  const pick = (acts) => {
    const name = random.pick(Object.keys(acts));
    trace.push(name);
    acts[name]();
  };
  const goOn = (isCalm) => {
    if (run.effects.some(({ type }) => type === 'abort')) crash();
    else if (run.state.phase.name === 'sending') deliver();
    else if (run.seen.busy) pick(isCalm ? { answer } : inTurn);
    else if (run.chore) endChore(isCalm);
    else run.later(isCalm ? HOUR : random.pick([SECOND, MINUTE, HOUR]));
  };
  const judge = () => {
    const { tasks, phase, inHand: hand } = run.state;
    trace.push(`  ${phase.name} ${hand?.taskId}:${hand?.stage.name} ${run.status.why} ${run.outcomes}`);
    assert.ok(tasks.filter(({ outcome }) => outcome === 'running').length <= 1, 'two tasks at once');
    for (const { id, outcome, check, problems } of tasks) {
      const isOver = account.get(id).isOver || problems.some(({ type }) => type === 'left-running');
      assert.ok(outcome !== 'finished' || (isOver && check), `${id} is finished, and is not over`);
    }
  };

  try {
    open();
    for (let each = 0; each < 3; each++) anyTime.queue();
    for (let step = 0; step < 60; step++, judge()) {
      if (random.chance(seed % 2 ? 0.3 : 0.55)) pick(anyTime);
      else goOn(false);
    }
    command({ type: 'pause', paused: false });
    for (let step = 0; run.status.state !== 'idle'; step++, judge()) {
      assert.ok(step < 200, `it stands at "${run.status.why}" for ever`);
      if (!['held', 'needs-user'].includes(run.status.state) || !command({ type: 'resumeNow' })) goOn(true);
    }
    assert.deepEqual(
      run.outcomes.filter((outcome) => /^(?:queued|running)/.test(outcome)),
      [],
    );
    assert.deepEqual(Recovery.parse(JSON.parse(JSON.stringify(run.state))), run.state);
  } catch (error) {
    error.message = `seed ${seed}: ${error.message}\n${trace.slice(-30).join('\n')}`;
    throw error;
  }
  return run.outcomes.filter((outcome) => outcome.startsWith('finished')).length;
}

describe('tasks, under random commands, crashes and turns', () => {
  it('are sent once and to their own conversation, finish only when over, and never stand still for good', () => {
    let finished = 0;
    for (let seed = 0; seed < 100; seed++) finished += play(seed);
    assert.ok(finished > 150, `only ${finished} tasks were finished`);
  });
});
