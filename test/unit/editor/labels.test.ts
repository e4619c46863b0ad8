import assert from 'node:assert/strict';
import { counted } from '../../../src/core/text';
import { notice, summarize } from '../../../src/core/wording/notices';
import { countdown, stateLabel, statusLabel, statusSubjects, tabName } from '../../../src/editor/sessions/labels';

const NOW = new Date(2027, 0, 10, 9).getTime();
const session = (state, more) => ({
  name: 'app',
  state,
  reason: null,
  resumeAt: null,
  kind: null,
  tasks: [],
  mode: 'interactive',
  hasHost: true,
  paused: false,
  attached: true,
  ...more,
});

describe('labels', () => {
  it('counts down to the soonest resume, and warns only when the user is needed', () => {
    const waiting = [session('waiting', { resumeAt: NOW + 90_000 }), session('waiting', { resumeAt: NOW + 45_000 })];
    assert.deepEqual(statusLabel(waiting, NOW), { icon: 'watch', text: 'Claude resumes in 45s', warning: false });
    assert.deepEqual(statusLabel([...waiting, session('needs-user')], NOW), {
      icon: 'bell-dot',
      text: 'Claude needs you · another resumes in 45s',
      warning: true,
    });
    assert.equal(statusLabel([session('closed')], NOW), undefined);
  });

  it('knows which sessions the status bar speaks of', () => {
    const [closed, idle, held, needy] = ['closed', 'idle', 'held', 'needs-user'].map((state) => session(state));
    const paused = session('idle', { paused: true });
    const [late, soon] = [90_000, 45_000].map((left) => session('waiting', { resumeAt: NOW + left }));
    assert.deepEqual(statusSubjects([idle, held, paused, late, soon, needy]), [needy, soon]);
    assert.deepEqual(statusSubjects([idle, held, paused, late, soon]), [soon]);
    assert.deepEqual(statusSubjects([idle, held, paused]), [paused]);
    assert.deepEqual(statusSubjects([idle, held]), [held]);
    assert.deepEqual(statusSubjects([closed, idle]), [idle]);
  });

  it("gives a long wait its day and time, in the user's locale", () => {
    assert.match(countdown(new Date(2027, 0, 12, 15, 30).getTime(), NOW, 'de'), /^in 2d 6h \(Di\.?,? 15:30\)$/);
  });

  it('counts whole minutes in a list, whose rows would lose clicks if they changed every second', () => {
    const labels = [1, 60, 61, 119].map((left) => stateLabel(session('waiting', { resumeAt: NOW + left * 1000 }), NOW));
    assert.deepEqual(
      labels,
      ['1m', '1m', '2m', '2m'].map((left) => `waiting, resumes in ${left}`),
    );
  });

  it('counts one thing in the singular', () =>
    assert.deepEqual(
      [0, 1, 2].map((count) => counted(count, 'line')),
      ['0 lines', '1 line', '2 lines'],
    ));

  it('says that a session has no window', () =>
    assert.equal(stateLabel(session('idle', { attached: false }), NOW), 'idle · no window'));

  it("keeps Claude's title as text, without its spinner", () => {
    assert.equal(
      tabName('◐ Use $(trash) and ${cwd}\x07', session('waiting')),
      'app · Use $\u200b(trash) and $\u200b{cwd}␇ (waiting)',
    );
  });

  it('sums up a night in one sentence', () => {
    const night = ['limit', 'resumed', 'limit', 'resumed', 'queue-finished'].map((type) => notice(type, 'info', ''));
    assert.equal(summarize(night), 'Claude hit 2 usage limits, has resumed 2 times and finished the queue.');
  });

  it('tells a failed run from a finished one, and a takeover from a restart', () => {
    const night = [
      notice('revived', 'quiet', 'The conversation goes on in a session of Claude Auto.'),
      { ...notice('result', 'quiet', 'The background run has failed.'), code: 'failure' },
    ];
    assert.equal(summarize(night), 'Claude failed in a background run.');
  });
});
