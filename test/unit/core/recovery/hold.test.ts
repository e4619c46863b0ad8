import assert from 'node:assert/strict';
import { HOUR } from '../../../../src/core/time/durations';
import { Simulation, START } from '../../../support/simulation';

describe('work that the user has left', () => {
  const resetAt = START + HOUR;
  const leave = (session) => session.dispatch({ type: 'hold', why: 'left' });
  const limited = () => leave(new Simulation().begin().stop('usage-limit', { resetAt }).queue('later'));

  it('is not sent, however late it is opened', () => {
    const session = limited().at(resetAt + HOUR);
    assert.deepEqual([session.submitted, session.queued, session.status.why], [[], ['later'], 'left']);
    assert.deepEqual(session.dispatch({ type: 'resumeNow' }).submitted, ['continue']);
  });

  it('goes on as it was, at its own time', () => {
    const session = limited().dispatch({ type: 'hold', why: null });
    assert.deepEqual([session.submitted, session.status.state], [[], 'waiting']);
    assert.ok(session.resume() >= HOUR);
    assert.deepEqual(session.finish().submitted, ['continue', 'later']);
  });

  it("resumes the user's later work, and still holds the old queue", () => {
    const session = limited().begin().stop('usage-limit', { resetAt });
    session.resume();
    assert.deepEqual([session.finish().submitted, session.queued], [['continue'], ['later']]);
  });

  it('holds nothing new once it has been cleared', () => {
    const session = new Simulation().begin().queue('old');
    leave(session).finish().dispatch({ type: 'clearQueue' });
    assert.deepEqual(session.queue('new').submitted, ['new']);
  });
});
