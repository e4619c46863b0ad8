import assert from 'node:assert/strict';
import { IDLE } from '../../../src/core/recovery/status';
import { newTask } from '../../../src/core/tasks/task';
import { CAN, choose, isOffered, withinFolder } from '../../../src/editor/sessions/abilities';
import { stateLabel, statusLabel, whereItRuns } from '../../../src/editor/sessions/labels';
import { restingView } from '../../../src/sessions/atRest';
import { lossesAtEnd } from '../../../src/sessions/ending';
import { distinctName } from '../../../src/sessions/record';
import { viewOf } from '../../../src/sessions/view';
import { someRecord } from '../../support/stateFolder';

const stop = { id: 's', kind: 'usage-limit', cause: 'a limit', seenAt: 1, resetAt: 2, exact: true };

function session({ queue = [], paused = false, ...status } = {}, { isLive = true, isOpen = isLive, ...more } = {}) {
  const record = someRecord(more);
  Object.assign(record.recovery, { paused, tasks: queue.map((prompt) => ({ ...newTask(prompt, 1), ...prompt })) });
  if (status.kind) record.recovery.phase = { name: 'waiting', wait: { stop, chance: 0, chosen: null } };
  return { shown: { ...viewOf(record, { ...IDLE, ...status }), hasHost: isLive, linked: isOpen } };
}

const WAITING = { state: 'waiting', why: 'stop', kind: 'usage-limit', resumeAt: 1 };
const QUEUE = [
  { id: 'a', text: 'one' },
  { id: 'b', text: 'two' },
];

describe('the session that a command acts on', () => {
  const [idle, waiting, paused] = [session(), session(WAITING), session({ paused: true })];
  const closed = session({ state: 'closed' }, { isLive: false });
  const panel = session({}, { mode: 'outside', isLive: false, isOpen: true });
  const take = (session) => ({ type: 'take', session });
  const ask = (among, passedOver) => ({ type: 'ask', among, passedOver });

  const cases = [
    ["is the active terminal's", { sessions: [idle, waiting], active: waiting }, 'cancel', take(waiting)],
    ['is the only one that runs', { sessions: [closed, waiting] }, 'cancel', take(waiting)],
    [
      "is asked for where the active terminal's does not fit",
      { sessions: [idle, waiting], active: idle },
      'cancel',
      ask([waiting], idle),
    ],
    [
      'is asked for where the user may be in a session that is in no tab of ours',
      { sessions: [panel, waiting] },
      'cancel',
      ask([waiting]),
    ],
    [
      'is never another than the one clicked',
      { sessions: [idle, waiting], named: idle },
      'cancel',
      { type: 'none', passedOver: idle },
    ],
    [
      "is not the active terminal's for a row that was forgotten",
      { sessions: [idle, waiting], named: null, active: idle },
      'end',
      ask([idle, waiting]),
    ],
    ['is an outside one for tasks only if picked', { sessions: [panel] }, 'queue', ask([panel])],
    [
      'is an outside one for tasks if its row was clicked',
      { sessions: [panel, idle], named: panel },
      'queue',
      take(panel),
    ],
  ];
  for (const [name, situation, ability, expected] of cases)
    it(name, () => assert.deepEqual(choose(situation, ability), expected));

  it("is asked for where a task file is in another of the workspace's folders", () => {
    const inFolder = (folder) => withinFolder(take(idle), { sessions: [idle] }, folder).type;
    assert.deepEqual([undefined, '/app', '/api'].map(inFolder), ['take', 'take', 'ask']);
  });

  it('is asked for in the terminal of a session that has ended', () => {
    assert.deepEqual(choose({ sessions: [waiting], active: closed }, 'cancel'), ask([waiting], closed));
  });

  it('is offered Pause only where that pauses', () => {
    const offered = (situation) => ['pause', 'unpause'].filter((ability) => isOffered(situation, ability));
    assert.deepEqual(offered({ sessions: [idle] }), ['pause']);
    assert.deepEqual(offered({ sessions: [paused] }), ['unpause']);
    assert.deepEqual(offered({ sessions: [idle, paused], active: paused }), ['unpause']);
    assert.deepEqual(offered({ sessions: [idle, paused], active: idle }), ['pause', 'unpause']);
  });

  it('has only the abilities that apply', () => {
    const abilities = (each) => Object.keys(CAN).filter((ability) => CAN[ability](each));
    assert.deepEqual(abilities(panel), ['pause', 'queue', 'report', 'show']);
    assert.deepEqual(abilities(session({ state: 'closed' }, { isLive: false, draft: 'half' })), [
      'report',
      'show',
      'copyDraft',
      'end',
    ]);
    assert.deepEqual(abilities(session({ state: 'working', why: 'turn', queue: QUEUE }, { mode: 'print' })), [
      'pause',
      'end',
    ]);
  });
});

describe('what ending a session loses', () => {
  const losses = (view, { hasResult = false, ...more }) => lossesAtEnd(session(view, more).shown, hasResult).join(' ');
  const cases = [
    ['nothing of an idle one', {}, {}, /^$/],
    ['a turn', { state: 'working' }, { working: true }, /^Claude will be stopped in the middle of its work\.$/],
    ['a turn that waits at a dialog', { state: 'needs-user' }, { working: true }, /middle of its work/],
    ['no turn of an outside one', { state: 'working' }, { working: true, mode: 'outside' }, /^$/],
    [
      'a resume and a queue',
      { ...WAITING, queue: QUEUE },
      {},
      /^Claude will not be resumed\. 2 queued prompts will be deleted\.$/,
    ],
    ['a result', { state: 'finished' }, { hasResult: true }, /^The result/],
    ['a draft', { state: 'closed' }, { draft: 'half' }, /typed and not sent/],
    [
      'a report',
      { state: 'closed', queue: QUEUE.map((task) => ({ ...task, outcome: 'finished' })) },
      {},
      /^The report on 2 tasks will be deleted\.$/,
    ],
  ];
  for (const [name, view, more, expected] of cases) it(name, () => assert.match(losses(view, more), expected));
});

describe("a session's wording", () => {
  const labelOf = (record) => stateLabel(restingView({ record: someRecord(record) }), 0);

  it('shows why a session had stopped before it closed', () => {
    const phase = { name: 'needs-user', stop: { kind: 'needs-user' }, reason: 'the account is out of credit' };
    const recovery = { ...someRecord({}).recovery, phase };
    assert.equal(
      labelOf({ life: 'closed', recovery }),
      'closed: Claude had stopped, since the account is out of credit.',
    );
  });

  it('shows a failed background run as failed, with its cause', () => {
    assert.equal(labelOf({ mode: 'print', life: 'finished' }), 'finished');
    assert.equal(labelOf({ mode: 'print', life: 'finished', failure: 'No credit.' }), 'failed: No credit.');
  });

  it('calls for the user where work was cut short and is not coming back', () => {
    const lost = restingView({ record: someRecord({ working: true }) });
    assert.deepEqual([stateLabel(lost, 0), statusLabel([lost], 0).warning], ['stopped, with work left', true]);
  });

  it('can be paused or called off where it is lost', () => {
    const shown = restingView({ record: someRecord({ working: true }) });
    assert.deepEqual(
      Object.keys(CAN).filter((ability) => CAN[ability]({ shown })),
      ['resumeNow', 'cancel', 'pause', 'report', 'show', 'end'],
    );
  });

  it('counts down to the start of a queue', () => {
    const { shown: view } = session({ state: 'waiting', resumeAt: 45_000, queue: QUEUE });
    assert.equal(statusLabel([view], 0).text, 'Claude starts the queue in 45s');
  });

  it('tells namesakes apart by the start of the id', () => {
    const record = { name: 'app (terminal)', id: '3f9a01c2' };
    assert.deepEqual(
      [['app'], ['app (terminal)']].map((taken) => distinctName(record, taken)),
      ['app (terminal)', 'app (terminal) #3f9a'],
    );
  });

  it('says where an outside session runs', () => {
    assert.equal(
      whereItRuns('terminal', 42, '/app'),
      'runs in a terminal outside this window. It is process 42, in /app.',
    );
  });
});
