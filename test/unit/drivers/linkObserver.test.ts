import assert from 'node:assert/strict';
import { LinkObserver } from '../../../src/drivers/link/linkObserver';

const NOW = Date.parse('2027-01-10T22:00:00Z');
const OVERLOADED = 'API Error: 529 Overloaded';

describe('what the link sees of a failed turn', () => {
  const stateOf = (turn) => ({
    link: 'l',
    conversation: { id: 'c' },
    status: 'idle',
    rateLimits: [],
    turn: { number: 1, startedAt: NOW, conversationId: 'c', end: { reason: 'error', at: NOW + 5 }, ...turn },
  });
  const errorAt = (at, more) => ({ last: { type: 'error', at, message: OVERLOADED, ...more } });
  const observer = () => new LinkObserver({ zone: 'UTC', custom: () => undefined }, 0);

  it('is its error also where the plugin noted its start only afterwards', () => {
    const kindAfter = (ms, writtenAt) => observer().look(stateOf(), errorAt(writtenAt), NOW + ms).stop?.kind;
    assert.deepEqual(
      [kindAfter(50, NOW + 1), kindAfter(50, NOW - 250), kindAfter(11_000, NOW - 250), kindAfter(11_000, NOW - 3e6)],
      ['transient', undefined, 'transient', 'needs-user'],
    );
  });

  it('is work in hand while the transcript has yet to say why', () => {
    const awaits = (turn, transcript) => observer().look(stateOf(turn), transcript, NOW + 50).awaitsCause;
    assert.deepEqual([awaits({}, {}), awaits({}, errorAt(NOW + 1)), awaits({ end: null }, {})], [true, false, false]);
  });

  it('outlasts a /compact that fails, and one that is interrupted', () => {
    const seeing = observer();
    const { stop } = seeing.look(stateOf(), errorAt(NOW + 1), NOW + 50);
    const failure = errorAt(NOW + 2, { command: '/compact' });
    for (const [number, reason] of [
      [2, 'error'],
      [3, 'aborted'],
    ]) {
      const state = stateOf({ number, isCompact: true, end: { reason, at: NOW + 9 } });
      assert.equal(seeing.look(state, failure, NOW + 50).stop, stop);
    }
  });

  it('outlasts a /compact after reports that were missed, unless one was of a turn that went well', () => {
    const outcomeAfter = (ending) => {
      const seeing = observer();
      seeing.look(stateOf(), errorAt(NOW + 1), NOW + 50);
      const state = stateOf({ number: 3, isCompact: true, end: { reason: 'answer', at: NOW + 9 } });
      return seeing.look(state, { received: [{ ending }, { head: '/compact' }] }, NOW + 50).outcome;
    };
    assert.deepEqual([outcomeAfter('stopped'), outcomeAfter('answer')], ['stopped', 'finished']);
  });

  it('is not brought back by a /compact after a rewind', () => {
    const seeing = observer();
    seeing.look(stateOf(), errorAt(NOW + 1), NOW + 50);
    seeing.look({ ...stateOf(), rewoundTurn: 1 }, errorAt(NOW + 1), NOW + 50);
    const state = stateOf({ number: 2, isCompact: true, end: { reason: 'answer', at: NOW + 9 } });
    assert.equal(seeing.look({ ...state, rewoundTurn: 1 }, errorAt(NOW + 1), NOW + 50).stop, null);
  });
});
