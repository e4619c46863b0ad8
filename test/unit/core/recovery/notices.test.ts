import assert from 'node:assert/strict';
import { received, Simulation, START } from '../../../support/simulation';

const RESET = START + 3_600_000;
const meetLimit = (run) => run.stop('usage-limit', { resetAt: RESET });
const shown = (run) => run.notices.filter(({ level }) => level !== 'quiet');

describe('the user is told', () => {
  for (const kind of ['usage-limit', 'transient'])
    it(`that nothing will be sent after a ${kind} stop in a paused session`, () => {
      const run = new Simulation().dispatch({ type: 'pause', paused: true }).begin();
      assert.match(shown(run.stop(kind, { resetAt: RESET })).at(-1).text, /paused, so nothing will be sent/);
    });

  it('of the new wait when Resume Now meets the limit again, though not when a retry does', () => {
    const run = meetLimit(new Simulation().begin());
    meetLimit(run.dispatch({ type: 'resumeNow' }).deliver().begin('us'));
    const { text, time } = shown(run).at(-1);
    assert.deepEqual([text, time], ['The usage limit still holds. Next try at {time}.', run.status.resumeAt]);
    run.resume();
    assert.equal(shown(meetLimit(run)).length, 2);
  });

  it('at once that a key has cancelled the resume, with the time that brings it back', () => {
    const run = meetLimit(new Simulation().begin());
    const { resumeAt } = run.status;
    const { type, time } = shown(run.see({ cancelledAt: START + 1 })).at(-1);
    assert.deepEqual([type, time, run.status.why], ['cancelled', resumeAt, 'cancelled']);
    run.dispatch({ type: 'resumeAt', at: time });
    assert.deepEqual([[...run.at(time - 1).submitted], run.at(time).submitted], [[], ['continue']]);
  });

  for (const [fault, command] of [
    ['context', '/compact'],
    ['login', '/login'],
  ])
    it(`to run ${command} for a fault of the ${fault}, and is no longer needed once they have`, () => {
      const prompts = [
        { ...received(command, START - 1), id: '0', ending: undefined },
        { ...received('task', START), id: '1', ending: 'stopped' },
      ];
      const run = new Simulation().begin().see({ received: prompts }).stop('needs-user', { fault });
      const { text, code } = shown(run).at(-1);
      assert.deepEqual([text.includes(`Run ${command}`), code, run.status.state], [true, command, 'needs-user']);
      run.see({ received: [...prompts, { ...received(`${command} now`, START + 1), id: '2', ending: undefined }] });
      assert.deepEqual([run.status.state, run.status.why, [...run.submitted]], ['held', 'mended', []]);
      assert.deepEqual(run.dispatch({ type: 'resumeNow' }).submitted, ['continue']);
    });

  it('of no way back to a resume that a bound had held', () => {
    const run = meetLimit(new Simulation({ maxResumes: 0 }).begin()).see({ cancelledAt: START + 1 });
    assert.equal(run.notices.findLast(({ type }) => type === 'cancelled').time, undefined);
  });
});
