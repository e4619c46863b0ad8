import assert from 'node:assert/strict';
import { inputAt, place } from '../../../src/core/placement';

const NOW = 1_000_000;
const linked = { pid: 7, link: 'a', hasHadTurn: false };
const bare = { ...linked, link: null };
const UNKNOWN = { in: 'unknown' };
const OURS = { in: 'ours', guest: null };
const WITH_GUEST = { in: 'ours', guest: 7 };
const THEIRS = { in: 'theirs', pid: 7, link: 'a' };
const UNREACHABLE = { in: 'unreachable', pid: 7, since: NOW };
const VACANT = { in: 'vacant', since: NOW };
const restarting = (delay, since = NOW) => ({ in: 'restarting', since, delay, crash: 'It died' });
const doubt = { type: 'unknown-flag', names: ['--new'] };

const stateAt = (at, more) => ({ place: at, crashes: 0, behind: null, ...more });
const usual = { now: NOW, work: 'none', wasOpen: false, keepRunning: true, doubt: null };
const surveyed = (state, { holder = null, fate = null, isWanted = false, ...circumstances } = {}) =>
  place(state, { type: 'surveyed', survey: { holder, fate }, isWanted }, { ...usual, ...circumstances });
const named = (effects) => effects.map(({ type, why }) => why ?? type).join(' ');

describe('placement', () => {
  const moved = { type: 'moved', at: NOW };
  // prettier-ignore
  const cases = [
    ["follows the user's claude", UNKNOWN, { holder: linked }, THEIRS, 'adopt'],
    ['leaves it be while it stays', THEIRS, { holder: linked, isWanted: true }, THEIRS, ''],
    ['follows a plugin that was reloaded', THEIRS, { holder: { ...linked, link: 'b' } }, { ...THEIRS, link: 'b' }, 'adopt'],
    ['waits out a /clear', THEIRS, { fate: { type: 'lingers' } }, THEIRS, ''],
    ['takes the flags of a claude with no plugin too', VACANT, { holder: bare }, UNREACHABLE, 'adopt vacate'],
    ['starts nothing beside that one', UNREACHABLE, { holder: bare, isWanted: true }, UNREACHABLE, ''],
    ['gives a closed window its grace, even when work is due', THEIRS, { wasOpen: true, isWanted: true }, VACANT, 'vacate closed'],
    ['says nothing of a window that was closed before', UNKNOWN, {}, VACANT, 'vacate'],
    ['closes with the window if keepRunning is off', THEIRS, { wasOpen: true, keepRunning: false }, THEIRS, 'unkept'],
    ['starts nothing while nothing is due', VACANT, {}, VACANT, ''],
    ['takes over when something is', VACANT, { isWanted: true }, OURS, 'notify start'],
    ['does not take over on a guess', VACANT, { isWanted: true, doubt }, VACANT, ''],
    ['prefers a window that has come back', VACANT, { isWanted: true, holder: linked }, THEIRS, 'adopt'],
    ['is over when the user leaves', THEIRS, { fate: { type: 'left' } }, THEIRS, 'left'],
    ['is over after claude stop', VACANT, { fate: { type: 'stopped' }, isWanted: true }, VACANT, 'stopped'],
    ['goes on where a stopped session was opened again', UNKNOWN, { fate: { type: 'stopped' }, holder: linked }, THEIRS, 'adopt'],
    ['waits for a background process to come up', THEIRS, { fate: moved }, { in: 'moving' }, ''],
    ['follows it there', { in: 'moving' }, { fate: moved, holder: linked }, THEIRS, 'moved adopt'],
    ['gives up on one that never does', { in: 'moving' }, { fate: { ...moved, at: 0 } }, VACANT, 'moved vacate'],
    ['hands back when idle', OURS, { holder: linked }, THEIRS, 'let-go notify adopt'],
    ['finishes its turn first', OURS, { holder: linked, work: 'turn' }, WITH_GUEST, 'notify tell-guest'],
    ['says so once', WITH_GUEST, { holder: linked, work: 'turn' }, WITH_GUEST, 'tell-guest'],
    ['goes on when the guest has left', WITH_GUEST, { work: 'turn' }, OURS, ''],
    ['waits before a restart', restarting(2000), {}, restarting(2000), ''],
    ['restarts then', restarting(2000, NOW - 2000), {}, OURS, 'notify start'],
    ['restarts though the clock was set back', restarting(2000, NOW + 60_000), {}, OURS, 'notify start'],
    ['does not restart beside another claude', restarting(0), { holder: linked }, THEIRS, 'notify adopt'],
  ];
  for (const [name, from, world, expected, effects] of cases)
    it(name, () => {
      const step = surveyed(stateAt(from), world);
      assert.deepEqual([step.state.place, named(step.effects)], [expected, effects]);
    });

  it('restarts within seconds at first, then over minutes, and at last gives up', () => {
    const steps = [{ state: stateAt(OURS) }];
    while (steps.length < 10) steps.push(place(steps.at(-1).state, { type: 'lost', crash: 'It died' }, usual));
    const delays = steps.slice(1, -1).map(({ state }) => state.place.delay / 1000);
    assert.deepEqual(delays, [0, 2, 4, 8, 30, 60, 120, 300]);
    assert.match(steps.at(-1).effects[0].problem, /crashed 9 times in a row/);
    assert.equal(place(steps[5].state, { type: 'steady' }, usual).state.crashes, 0);
  });

  describe('of a claude that was opened during our turn', () => {
    const opened = (work) => surveyed(stateAt(OURS), { holder: linked, work }).state;
    const handedBack = (state) => surveyed(state, { holder: linked }).state;
    const obstacle = (state) => inputAt(state, null, NOW)?.obstacle;

    it('sends it nothing, also if ours has crashed meanwhile', () => {
      const crashed = place(opened('turn'), { type: 'lost', crash: 'It died' }, usual).state;
      for (const state of [opened('turn'), crashed]) assert.match(obstacle(handedBack(state)), /lacks the latest turn/);
    });
    it('lacks nothing if no prompt had gone out', () =>
      assert.equal(obstacle(handedBack(opened('sending'))), undefined));
    it('goes on once it is opened again', () => {
      const again = surveyed(handedBack(opened('turn')), { holder: { ...linked, pid: 8, link: 'b' } });
      assert.equal(obstacle(again.state), undefined);
    });
    it('follows the user onto a branch of their own, and knows of the branch', () => {
      const { state, effects } = surveyed(handedBack(opened('turn')), { holder: { ...linked, hasHadTurn: true } });
      assert.deepEqual([obstacle(state), named(effects)], [undefined, 'forked']);
    });
  });

  const inputs = [
    ['ours', OURS, 0, null, undefined],
    ['ours, with a guest', WITH_GUEST, 0, null, 'in-use'],
    ['one that may yet load the plugin', UNREACHABLE, 4000, null, 'in-use'],
    ['one that has not', UNREACHABLE, 5000, null, 'blocked'],
    ['a window that may come back', VACANT, 9000, null, 'absent'],
    ['one that has not', VACANT, 10_000, null, 'ready'],
    ['one that is in doubt', VACANT, 10_000, doubt, 'blocked'],
  ];
  for (const [name, at, later, inDoubt, expected] of inputs)
    it(`has the input ${expected ?? 'of its claude'} for ${name}`, () =>
      assert.equal(inputAt(stateAt(at), inDoubt, NOW + later)?.state, expected));
});
