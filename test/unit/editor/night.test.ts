import assert from 'node:assert/strict';

import { splitTasks } from '../../../src/core/tasks/taskFile';
import { notice } from '../../../src/core/wording/notices';
import { problemsToTell, seenAfter, stillHolds, unseen } from '../../../src/editor/notifications/seen';
import { holdOnTasks, optionRows, startPromise, taskRows } from '../../../src/editor/queue/queueWording';
import { entryRow } from '../../../src/editor/view/entryWording';

describe('the box of Start Queue At…', () => {
  const promise = (view, at) => startPromise({ kind: null, state: 'waiting', ...view }, 'at 3:00', at);

  it('promises no time at which nothing would be sent', () => {
    assert.match(
      promise({ why: 'reserve', reason: 'weeklyReserve', resumeAt: 5 }, 3),
      /will not start at 3:00.*weeklyReserve/,
    );
    assert.match(promise({ why: 'reserve', reason: 'weeklyReserve', resumeAt: 5 }, 6), /goes out at 3:00/);
    assert.match(promise({ state: 'needs-user', kind: 'needs-user', reason: 'no credit' }, 3), /only if.*no credit/);
  });
});

describe('tasks that have just been queued', () => {
  it('are said to wait where only the user can let them go', () => {
    const hold = (view) => holdOnTasks({ kind: null, reason: 'the resume is cancelled', ...view });
    assert.match(hold({ state: 'held', kind: 'usage-limit' }), /until you resume, since the resume is cancelled/);
    for (const state of ['needs-user', 'working', 'waiting'])
      assert.match(hold({ state, queueHeld: true }), /until you resume/);
    assert.deepEqual(
      [hold({ state: 'waiting', kind: 'usage-limit' }), hold({ state: 'held', paused: true })],
      [undefined, undefined],
    );
  });
});

describe('the split of a task file', () => {
  const split = splitTasks(
    '# Night\n\nNever push.\n\n- [x] Done\n- [ ] First\n  in detail\n- Second\n\nThanks.\n',
  ).value;

  it('marks a task that would run as a slash command', () => {
    const rows = taskRows(splitTasks('- /health returns 500\n- /api/users is slow').value, []);
    assert.deepEqual(
      rows.map(({ description }) => description),
      ['runs as a slash command', ''],
    );
  });

  it('unticks a task that was queued before, and ticks the context if there is any', () => {
    assert.deepEqual(taskRows(split, [undefined, 'queued already']), [
      { label: '1. First', description: 'in detail', picked: true, task: 0 },
      { label: '2. Second', description: 'queued already', picked: false, task: 1 },
    ]);
    assert.deepEqual([optionRows(split)[0].picked, optionRows(split)[0].detail], [true, '“Never push. Thanks.”']);
    const options = (each) => optionRows(each).map(({ option }) => option);
    assert.deepEqual(options(split), ['context', 'fresh', 'later']);
    assert.deepEqual(options(splitTasks('- One\n- Two').value), ['fresh', 'later']);
  });
});

describe('a timeline', () => {
  const entry = (seq, at, type = 'prompt-sent') => ({ ...notice(type, 'quiet', 'Text.'), seq, at });

  it('says which task was sent', () => {
    const tasks = [
      { id: 'a', title: 'Fix the parser' },
      { id: 'b', title: 'Write the docs' },
    ];
    const entries = [
      entry(1, 5),
      { ...entry(2, 5), taskId: 'b' },
      entry(3, 5, 'limit'),
      { ...entry(4, 5), taskId: 'a' },
    ];
    assert.deepEqual(
      entries.map((each) => entryRow(each, tasks, 30).heading),
      ['Prompt sent', 'Sent: Write the docs', 'Usage limit', 'Sent: Fix the parser'],
    );
  });

  it('has problems that no longer hold once work has gone on', () => {
    const holds = (...types) => {
      const timeline = types.map((type, index) => entry(index, 0, type));
      return stillHolds(timeline[0], { state: 'waiting', pending: true, timeline });
    };
    assert.deepEqual(
      [holds('takeover'), holds('needs-user', 'revived'), holds('problem', 'resumed'), holds('queue-finished')],
      [true, true, true, true],
    );
    assert.deepEqual(
      [
        holds('takeover', 'revived'),
        holds('bound', 'prompt-sent'),
        holds('dialog'),
        holds('queue-finished', 'prompt-sent'),
      ],
      [false, false, false, false],
    );
  });

  it('does not let a failed post hide the stop that it was about, nor tell of a stall that is over', () => {
    const told = (...types) => {
      const timeline = types.map((type, index) => ({
        ...entry(index, 0, type),
        level: type === 'queue-finished' ? 'info' : 'problem',
      }));
      return problemsToTell(timeline, { state: 'idle', pending: false, timeline }).map(({ seq }) => seq);
    };
    assert.deepEqual([told('problem', 'needs-user', 'problem'), told('needs-user', 'queue-finished')], [[1, 2], []]);
  });

  it('is news once, also after the clock is set back, and again when it begins anew', () => {
    const timeline = [entry(1, 50), entry(2, 40)];
    assert.deepEqual(unseen(timeline, 1), [entry(2, 40)]);
    const seen = seenAfter(timeline, 1);
    assert.deepEqual(unseen(timeline, seen), []);
    assert.deepEqual(unseen([entry(1, 60)], seenAfter([], seen)), [entry(1, 60)]);
  });
});
