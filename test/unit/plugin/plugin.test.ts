import assert from 'node:assert/strict';
import { LinkState } from '../../../src/sessions/link/messages';
import { FakeEngine, START } from '../../support/fakeEngine';

const OWN = { installed: false, env: { CLAUDE_AUTO_SESSION: 'abcd1234', CLAUDE_AUTO_LINKS: '/links' } };
const OWN_CONTINUE = { text: 'Your usage limit has reset. Continue.', origin: { kind: 'auto-continuation' } };
/** Longer than the plugin leaves its orders unread. */
const A_WHILE = 10_000;

const quota = (percentUsed, resetsIn = 3_600_000) => ({
  rateLimits: [{ kind: 'five_hour', percentUsed, resetsAt: new Date(START + resetsIn).toISOString() }],
});

async function hosted(options) {
  const claude = await FakeEngine.start(options);
  claude.order();
  await claude.pass(A_WHILE);
  claude.order();
  return claude;
}

/** Raises an event at which the plugin may ask its host, which answers with `hold` unless that is undefined. */
async function asking(claude, hold, ...event) {
  const answer = claude.emit(...event);
  await claude.pass(100);
  const { question } = claude.state;
  if (question && hold !== undefined) claude.order({ answer: { id: question.id, hold } });
  await claude.pass(A_WHILE);
  return answer;
}

describe('the plugin', () => {
  afterEach(FakeEngine.restoreClock);

  describe('finds its place', () => {
    const piped = (entry, more) => ({ isInteractive: false, env: { CLAUDE_CODE_ENTRYPOINT: entry, ...more } });
    const cases = [
      ['in a terminal', {}, 'terminal'],
      ['in a session of ours', OWN, 'terminal'],
      ['in the chat panel', piped('claude-vscode'), 'panel'],
      ["in Claude's Desktop app", piped('claude-desktop'), 'panel'],
      ['in the background, whoever began that', { env: { CLAUDE_CODE_SESSION_KIND: 'bg', ...OWN.env } }, 'background'],
      ['nowhere under -p', piped('sdk-cli'), undefined],
      ["nowhere in a panel's child", piped('claude-vscode', { CLAUDE_CODE_CHILD_SESSION: '1' }), undefined],
      ['nowhere as the installed copy in a session of ours', { env: OWN.env }, undefined],
      ['nowhere once our folder is gone', { hasFolder: false }, undefined],
    ];
    for (const [name, options, place] of cases)
      it(name, async () => assert.equal((await FakeEngine.start(options)).state?.place, place));
  });

  it('is not busy for good where the command that reloaded it has ended as it started', async () => {
    const claude = await FakeEngine.start({ statesTold: [{ status: 'busy' }, { status: 'idle' }] });
    await claude.pass(500);
    assert.equal(claude.state.status, 'idle');
  });

  it('counts the agent that does a command of ours as a turn, and no other agent', async () => {
    const claude = await hosted();
    const agentFails = async (agentId) => {
      await claude.emit('turn.start', { agentId });
      await claude.emit('turn.start', { agentId: 'its child' });
      await claude.emit('turn.complete', { agentId, reason: 'error' });
      await claude.emit('turn.complete', { agentId: 'its child', reason: 'answer' });
    };
    claude.onSubmit = () => agentFails('a');
    claude.offer({ kind: 'command', text: 'review' });
    await claude.pass(1000);
    await agentFails('b');
    await claude.pass(1000);
    const { number, startedBy, end } = claude.state.turn;
    assert.deepEqual([number, startedBy, end.reason], [1, 'us', 'error']);
  });

  it('reports the model as it changes, the version, the dialog, and secrets by name alone', async () => {
    const claude = await FakeEngine.start({ env: { CLAUDE_CODE_OAUTH_TOKEN: 'made-up-token' } });
    await claude.emit('command.run', { command: 'model' }, () => (claude.model = 'sonnet'));
    await claude.pass(500);
    assert.equal(claude.state.model, 'sonnet');
    await claude.emit('session.state', { status: 'waiting', waitingFor: 'permission prompt' });
    await claude.pass(500);
    const { version, waitingFor, secretVariables } = LinkState.parse(claude.state);
    assert.deepEqual(
      [version, waitingFor, secretVariables],
      ['2.1.358', 'permission prompt', ['CLAUDE_CODE_OAUTH_TOKEN']],
    );
    assert.doesNotMatch([...claude.files.values()].join(), /made-up-token/);
  });

  for (const [origin, starter] of [
    ['composer', 'user'],
    ['sdk', 'user'],
    ['task-notification', 'claude'],
  ]) {
    it(`counts a turn from the ${origin} as begun by ${starter}`, async () => {
      const claude = await FakeEngine.start();
      await claude.turn('answer', origin);
      await claude.emit('turn.start', { agentId: 'a subagent' });
      await claude.pass(500);
      assert.deepEqual([claude.state.turn.number, claude.state.turn.startedBy], [1, starter]);
    });
  }

  describe('starts a host', () => {
    const waiting = (waitingFor) => (claude) => claude.emit('session.state', { status: 'waiting', waitingFor });
    const answeredAfter = (ms) => async (claude) => {
      await waiting('permission prompt')(claude);
      await claude.pass(ms);
      await claude.emit('session.state', { status: 'busy' });
    };
    const measured = (figures) => async (claude) => {
      await claude.turn('answer');
      await claude.emit('session.measure', figures);
    };
    const cases = [
      ['once for a turn that fails', (claude) => claude.turn('error'), 1],
      ['once for a turn that ends well at a spent quota', measured(quota(100)), 1],
      ['once for a client that wants one', (claude) => claude.order({ host: 'wanted' }), 1],
      ['once when its host has fallen silent', (claude) => claude.order(), 1],
      [
        'three times if it does not start',
        (claude) => ((claude.onRun = () => ({ exitCode: 1 })), claude.turn('error')),
        3,
      ],
      ['once for a permission that has stood for a minute', waiting('permission prompt'), 1],
      ['once for a conversation that has a lease', () => {}, 1, { files: { '/links/../leases/c1': '' } }],
      ['never for a picker that the user has left open', waiting('dialog open'), 0],
      ['never for a permission that is answered sooner', answeredAfter(55_000), 0],
      ['never for an answer', measured(quota(99)), 0],
      ['never for a quota that has been reset since', measured(quota(100, -1000)), 0],
      ['never for an interrupt', (claude) => claude.turn('aborted'), 0],
      ['never in a session of ours', (claude) => claude.turn('error'), 0, OWN],
    ];
    for (const [name, happen, starts, options] of cases) {
      it(name, async () => {
        const claude = await FakeEngine.start(options);
        await happen(claude);
        await claude.pass(120_000);
        assert.deepEqual(claude.ran, Array(starts).fill(['node', 'outside.js', claude.state.link]));
      });
    }
  });

  describe('given a handover', () => {
    const becomes = (status) => (claude) => claude.emit('session.state', { status });
    const cases = [
      ['submits a prompt once', {}, () => {}, 'accepted', ['continue']],
      ['runs a command', { kind: 'command', text: 'review the parser' }, () => {}, 'accepted', ['/review the parser']],
      ['submits nothing while Claude works', {}, becomes('busy'), 'not-idle', []],
      ['submits nothing at a dialog', {}, becomes('waiting'), 'not-idle', []],
      [
        'submits nothing after a turn that the host has not seen',
        { afterTurn: 0 },
        (claude) => claude.turn('answer'),
        'not-idle',
        [],
      ],
      ['submits nothing that has expired', { expiresAt: START }, () => {}, 'not-idle', []],
      [
        "passes on a hook's refusal",
        {},
        (claude) => (claude.onSubmit = () => ({ drop: 'no' })),
        'dropped',
        ['continue'],
      ],
      [
        'passes on an error',
        {},
        (claude) => (claude.onSubmit = () => Promise.reject(new Error('no'))),
        'failed',
        ['continue'],
      ],
      ['fills an empty prompt with a draft', { kind: 'draft' }, () => {}, 'accepted', []],
      ["leaves the user's own draft alone", { kind: 'draft' }, (claude) => (claude.draft = 'mine'), 'not-idle', []],
    ];
    for (const [name, handover, prepare, result, submitted] of cases) {
      it(name, async () => {
        const claude = await hosted();
        await prepare(claude);
        claude.offer(handover);
        await claude.pass(A_WHILE);
        assert.deepEqual([claude.state.receipt.result, claude.submitted], [result, submitted]);
        assert.ok(!claude.files.has(claude.fileOf('handover')) && !claude.files.has(claude.fileOf('taken')));
      });
    }
  });

  describe("at Claude Code's own continue", () => {
    const resumed = (reason) => async (claude) => {
      claude.offer();
      await claude.pass(1000);
      await claude.turn(reason, null);
    };
    const cases = [
      ['lets it go if the host does', false, () => {}, undefined],
      ['lets it go if the host does not answer', undefined, () => {}, undefined],
      [
        'lets it go after End Session',
        true,
        (claude) => (claude.order({ dismissedTurn: 1 }), claude.pass(1000)),
        undefined,
      ],
      ['holds it back for the host', true, () => {}, 'Claude Auto decides whether and when to resume.'],
      ['says that we have resumed', true, resumed('answer'), 'Claude Auto has resumed this task already.'],
      [
        'does not say so of a resume that failed',
        true,
        resumed('error'),
        'Claude Auto decides whether and when to resume.',
      ],
    ];
    for (const [name, hold, prepare, drop] of cases) {
      it(name, async () => {
        const claude = await hosted();
        await claude.turn('error');
        await prepare(claude);
        assert.deepEqual(await asking(claude, hold, 'prompt.submit', OWN_CONTINUE), drop ? { drop } : { passed: true });
        assert.equal(claude.state.question, null);
      });
    }
  });

  it('keeps the limit menu shut as it opens by itself, and not when the user opens it', async () => {
    const claude = await hosted();
    await claude.turn('error');
    const open = () => asking(claude, true, 'command.run', { command: 'rate-limit-options' });
    assert.match((await open()).text, /waiting for the reset/);
    assert.deepEqual(await open(), { passed: true });
  });

  it("shows the host's line only while there is a host", async () => {
    const claude = await hosted();
    claude.order({ statusLine: 'resumes at 3pm' });
    await claude.pass(1000);
    assert.equal(claude.statusLine, 'resumes at 3pm');
    await claude.pass(60_000);
    assert.equal(claude.statusLine, undefined);
  });

  describe("at its host's bell", () => {
    async function atBell(options) {
      const claude = await FakeEngine.start(options);
      claude.order({ bell: '/links/bell' });
      await claude.pass(A_WHILE);
      return claude;
    }

    it('sets no timer, and takes a prompt as soon as that rings', async () => {
      const claude = await atBell();
      await claude.pass(240_000);
      assert.deepEqual([claude.timers.size, claude.ran, claude.bellVisits], [0, [], 1]);
      claude.offer();
      await claude.pass(0);
      assert.deepEqual(claude.submitted, ['continue']);
    });

    for (const [name, end] of [
      ['fails', (bell) => bell.destroy(new Error('reset'))],
      ['ends', (bell) => bell.end()],
    ]) {
      it(`polls once that ${name}, and starts a host if there are no more orders`, async () => {
        const claude = await atBell();
        end(claude.bell);
        await claude.pass(30_000);
        assert.deepEqual([claude.bellVisits, claude.ran.length], [1, 1]);
      });
    }

    it('leaves no request open where answers are held back, soon stops trying, and polls', async () => {
      const claude = await atBell({ holdsAnswersBack: true });
      for (let pings = 0; pings < 10; pings++) {
        claude.order();
        await claude.pass(5000);
        assert.ok(claude.bell.destroyed);
      }
      claude.offer();
      await claude.pass(1000);
      assert.deepEqual([claude.bellVisits, claude.submitted], [3, ['continue']]);
    });

    it('follows the draft while the user types, and to its end', async () => {
      const claude = await atBell(OWN);
      claude.order({ userIsTyping: true });
      await claude.pass(1000);
      claude.draft = 'half';
      await claude.pass(1000);
      assert.equal(claude.state.draft, 'half');
      claude.draft = 'half a thought';
      claude.order({ userIsTyping: false });
      await claude.pass(1000);
      assert.deepEqual([claude.state.draft, claude.timers.size], ['half a thought', 0]);
    });
  });

  describe('at /queue', () => {
    const typed = { command: 'queue', args: 'write docs' };
    const row = (args) => ({
      door: 'command',
      message: {
        content: [{ type: 'text', text: `<command-name>/queue</command-name><command-args>${args}</command-args>` }],
      },
    });
    const cases = [
      ['hands the task over, and keeps it from Claude', {}, 0, 'Queued.', '…'],
      ['leaves a task that was refused on the screen', {}, 1, 'Nothing was queued.', 'write docs'],
      ["leaves the user's own command alone", { takenCommands: ['queue'] }, 0, undefined, 'write docs'],
    ];
    for (const [name, options, exitCode, text, stored] of cases) {
      it(name, async () => {
        const inputs = [];
        const onRun = (argv, { stdin }) => (inputs.push([argv.at(-1), stdin]), { exitCode, stdout: text });
        const claude = await FakeEngine.start({ ...options, onRun });
        assert.equal((await claude.emit('command.run', typed)).text, text);
        assert.deepEqual(inputs, text ? [['queue', 'write docs']] : []);
        assert.deepEqual(await claude.emit('session.append', row('write docs'), (passed) => passed), row(stored));
      });
    }
  });

  for (const [name, load, loaded, rewoundTurn] of [
    ['reports a rewind', { id: 'c1', messages: [] }, { id: 'c1' }, 1],
    ['does not take one that was refused for a rewind', { id: 'c1', messages: [] }, { skip: 'no' }, undefined],
    ['does not take /resume for a rewind', { id: 'c2' }, { id: 'c2' }, undefined],
  ]) {
    it(name, async () => {
      const claude = await FakeEngine.start();
      await claude.turn('error');
      await claude.emit('session.load', load, () => loaded);
      assert.equal(claude.state.rewoundTurn, rewoundTurn);
    });
  }

  describe('as its claude ends', () => {
    const cases = [
      ['leaves no file when all is well', 'answer', 'prompt_input_exit', undefined],
      ['leaves its last words for the host of a stop', 'error', 'prompt_input_exit', 'prompt_input_exit'],
      ['goes on after /clear', 'answer', 'clear', null],
    ];
    for (const [name, turnEnd, reason, ended] of cases) {
      it(name, async () => {
        const claude = await FakeEngine.start();
        await claude.turn(turnEnd);
        await claude.emit('session.end', { reason });
        assert.equal(claude.state?.ended, ended);
      });
    }
  });
});
