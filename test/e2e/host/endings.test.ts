// How a task ends, by each way in which we reach Claude, and under a Team login, which fires fewer hooks.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { queueOf } from '../../../src/core/tasks/task';
import { commandOf } from '../../support/command';
import { inWorld, TASK } from '../../support/hostWorld';
import { answer, apiError, inOrder, limit, limitUntil, overloaded, slowAnswer, useTool } from '../../support/mockApi';
import { linksOf, openPanel, protect, toldOf, waitingRecord } from '../../support/outside';
import { signal } from '../../support/processes';
import { claudeProgram } from '../../support/profile';
import { enableWrapUp, grace, paid, withQuota } from '../../support/quota';
import { until } from '../../support/wait';

const HALT = `if [ -f halt ]; then rm halt; echo '{"continue":false,"stopReason":"The budget is spent"}'; fi`;
const TEAM = {
  subscription: 'team',
  claudeSettings: {
    permissions: {
      defaultMode: 'default',
      allow: ['Bash(sh wait.sh:*)', 'Bash(touch:*)', 'Agent', 'SendMessage', 'ScheduleWakeup'],
      deny: ['Bash(rm:*)'],
    },
    hooks: { Stop: [{ hooks: [{ type: 'command', command: HALT }] }] },
  },
};

const WAYS = {
  'by the plugin': async (world) => (await world.start()).id,
  'by keyboard': async (world) => (await world.start({ settings: { usePlugin: false } })).id,
  'in the panel': async (world) => {
    protect(world);
    await openPanel(world);
    return (await until(() => linksOf(world)[0])).link;
  },
};

function everyWay(name, test, prepare = () => {}) {
  for (const [way, open] of Object.entries(WAYS))
    it(
      `${name}, ${way}${way === 'by the plugin' ? '' : ' @slow'}`,
      inWorld(TEAM, async (world) => {
        fs.writeFileSync(`${world.project}/wait.sh`, 'until [ -f "$1" ]; do sleep 0.1; done');
        prepare(world);
        const id = await open(world);
        const command = commandOf(world);
        const queue = (texts, ...flags) => {
          fs.writeFileSync(`${world.home}/tasks.md`, texts.map((text) => `- ${text}\n`).join(''));
          return command.run('session', 'queue', '--file', `${world.home}/tasks.md`, '--session', id, ...flags);
        };
        const says = (pattern) =>
          until(async () => (await command.status()).find(({ reason }) => pattern.test(reason)));
        const ended = async () => {
          await until(() => world.stored(id).recovery.tasks.every(({ endedAt }) => endedAt));
          const { tasks } = await command.report();
          return tasks.map(({ outcome, answer, problems }) => [
            outcome,
            answer,
            ...problems.map(({ type, detail }) => `${type}: ${detail}`),
          ]);
        };
        await test(world, { ...command, id, queue, says, ended });
      }),
    );
}

/** Answers each prompt by the script whose name its last line holds. A tool's result goes on with the same script. */
function scripted(scripts) {
  const replies = Object.entries(scripts).map(([name, each]) => [name, inOrder(...each)]);
  let current;
  return (call) => {
    current = replies.find(([name]) => call.text?.includes(name))?.[1] ?? current;
    return current(call);
  };
}

const inBackground = (name) => useTool('Bash', { command: `sh wait.sh ${name}`, run_in_background: true });

describe('the end of a task', () => {
  everyWay(
    'is told as it was: after background work, halted, refused or asking',
    async (world, { queue, says, ended }) => {
      let letAgentEnd;
      const agentMayEnd = new Promise((resolve) => (letAgentEnd = resolve));
      const tasks = scripted({
        'Run the tests': [inBackground('tested'), answer('I am waiting.'), answer('They pass.')],
        Delegate: [
          useTool('Agent', { description: 'review', prompt: 'As an agent', run_in_background: true }),
          answer('Interim.'),
          answer('Reviewed.'),
        ],
        Serve: [inBackground('never'), answer('It runs.')],
        Halt: [useTool('Bash', { command: 'touch halt' }), answer('Half way.')],
        Remove: [useTool('Bash', { command: 'rm -r data' }), answer('Shall I drop the old table?')],
        'Go ahead': [answer('Documented.')],
      });
      world.api.reply = (call) =>
        call.text === 'As an agent' ? agentMayEnd.then(() => answer('Found none.')(call)) : tasks(call);
      await queue(['Run the tests', 'Delegate', 'Serve', 'Halt', 'Remove', 'Go ahead']);

      await says(/waits for a background command \(sh wait\.sh tested\)/);
      assert.deepEqual(world.api.texts, ['Run the tests']);
      fs.writeFileSync(`${world.project}/tested`, '');
      await until(() => world.api.texts.includes('As an agent') && /Interim/.test(transcriptOf(world)));
      letAgentEnd();
      await says(/wait\.sh never/);
      world.jumpTo(world.in(15 * 60));
      assert.deepEqual(await ended(), [
        ['finished', 'They pass.'],
        ['finished', 'Reviewed.'],
        ['finished', 'It runs.', 'left-running: sh wait.sh never'],
        ['stopped', 'Half way.', 'halted: The budget is spent'],
        ['finished', 'Shall I drop the old table?', 'refused: Bash: rm -r data', 'asked: Shall I drop the old table?'],
        ['finished', 'Documented.'],
      ]);
      assert.match(world.api.texts.at(-1), /^This task was queued before[^\n]* no reply[^\n]*\n+Go ahead$/);
    },
  );

  everyWay(
    'comes after its agents, however they began, and has what they were refused',
    async (world, { queue, says, ended }) => {
      const resetAt = world.in(600);
      const delegating = inOrder(
        useTool('Agent', { description: 'review', prompt: 'As an agent', run_in_background: true }),
        answer('Interim.'),
      );
      const agents = {
        'As a fork': inOrder(limit(resetAt), answer('Forked.')),
        'As an agent': inOrder(useTool('Bash', { command: 'rm -r data' }), answer('Refused.'), answer('Read more.')),
        'As a skill': answer('Reviewed.'),
      };
      let isContinued = false;
      world.api.reply = (call) => {
        const [first, all] = [call.body.messages[0], call.body.messages].map((part) => JSON.stringify(part));
        const agent = Object.keys(agents).find((name) => first.includes(name) && !first.includes('local-command'));
        if (agent) return agents[agent](call);
        if (/<result>(?:Read more|Reviewed)/.test(all)) return answer('Reviewed.')(call);
        if (isContinued || !all.includes('<result>Refused')) return delegating(call);
        isContinued = true;
        return useTool('SendMessage', { to: /agentId: (\w+)/.exec(all)[1], summary: 'more', message: 'More' })(call);
      };
      await queue(['/fork-it', 'Delegate', '/review-it'], '--fresh');
      await says(/usage limit/);
      world.jumpTo(resetAt + 60_000);
      assert.deepEqual(await ended(), [
        ['finished', 'Forked.'],
        ['finished', 'Reviewed.', 'refused: Bash: rm -r data'],
        ['finished', 'Reviewed.'],
      ]);
    },
    (world) => {
      for (const [name, text] of [
        ['fork-it', 'background: false\n---\nAs a fork'],
        ['review-it', '---\nAs a skill'],
      ]) {
        fs.mkdirSync(`${world.project}/.claude/skills/${name}`, { recursive: true });
        fs.writeFileSync(`${world.project}/.claude/skills/${name}/SKILL.md`, `---\ncontext: fork\n${text}`);
      }
    },
  );

  everyWay(
    'comes after its wake-up or its goal, and an answer goes to its own conversation',
    async (world, { id, run, refused, queue, says, ended }) => {
      const verdicts = inOrder(
        answer('{"ok":false,"reason":"One test fails"}'),
        answer('{"ok":true,"reason":"All pass"}'),
      );
      const { aside } = world.api;
      world.api.aside = (call) => (/"ok"/.test(JSON.stringify(call.body)) ? verdicts : aside)(call);
      world.api.reply = scripted({
        'Watch the build': [
          useTool('ScheduleWakeup', { delaySeconds: 120, reason: 'The build runs', prompt: 'Look again' }),
          answer('I will look later.'),
          answer('It is green. Shall I tag it?'),
        ],
        'the tests pass': [answer('Some pass.'), answer('All pass.')],
        'Yes, tag it': [answer('Tagged.')],
        Document: [answer('Documented.')],
      });
      await queue(['Watch the build', '/goal the tests pass'], '--fresh');
      await says(/waits for a wake-up \(The build runs\)/);
      world.jumpTo(world.in(4 * 60));
      assert.deepEqual(await ended(), [
        ['finished', 'It is green. Shall I tag it?', 'asked: Shall I tag it?'],
        ['finished', 'All pass.'],
      ]);

      const retry = ['session', 'retry', '1', 'Yes, tag it', '--session', id];
      if (world.stored(id).outside)
        return assert.match(await refused(...retry), /chat panel is in another conversation/);
      await run('session', 'pause', id);
      await run(...retry);
      await queue(['Document']);
      await run('session', 'unpause', id);
      await until(() => world.api.texts.includes('Document'));
      const conversationOf = (words) => world.api.prompts.find(({ text }) => text.includes(words)).conversation;
      assert.deepEqual(
        ['Look again', 'Yes, tag it', 'Document'].map(conversationOf),
        ['Watch the build', 'Watch the build', 'the tests pass'].map(conversationOf),
      );
    },
  );

  everyWay(
    'is not a wrap-up or an overflow of the task before, and nothing is billed after it',
    async (world, { id, queue, says, ended }) => {
      const [first, second] = [world.in(600), world.in(4000)];
      world.api.reply = scripted({
        Overflow: [apiError(400, 'invalid_request_error', 'prompt is too long: 300000 tokens > 200000 maximum')],
        Long: [grace(first, useTool('Bash', { command: 'touch begun' })), grace(first, answer('Wrapping up.'))],
        continue: [limitUntil(first, answer('All done.'))],
        Billed: [paid(second, answer('On credit.'))],
        Last: [answer('In the plan again.')],
      });
      await queue(['Overflow', 'Long', 'Billed', 'Last'], '--fresh');
      const { resumeAt } = await says(/usage limit/);
      assert.ok(Date.parse(resumeAt) >= first && Date.parse(resumeAt) <= first + 90_000, resumeAt);
      world.jumpTo(Date.parse(resumeAt));
      const held = await says(/billed to usage credits/);
      assert.deepEqual(
        queueOf(world.stored(id).recovery).map(({ text }) => text),
        ['Last'],
      );
      world.jumpTo(Date.parse(held.resumeAt));
      assert.deepEqual(await ended(), [
        ['stopped', null, 'error: the conversation is too long'],
        ['finished', 'All done.'],
        ['finished', 'On credit.', 'paid: It ran on usage credits.'],
        ['finished', 'In the plan again.'],
      ]);
      const [, long, resumed, ...rest] = world.api.prompts.filter(({ text }) => !text.startsWith('[Usage limit'));
      assert.deepEqual(
        [resumed.text, resumed.conversation, rest.map(({ text }) => text)],
        ['continue', long.conversation, ['Billed', 'Last']],
      );
      assert.ok(rest[1].at >= second);
    },
    enableWrapUp,
  );
});

describe('the quota of an account', () => {
  it(
    'ends a wait when another session finds the limit lifted, and is spared under readyBy',
    inWorld(async (world) => {
      const readyBy = new Date(world.in(3 * 3600)).toISOString().slice(11, 16);
      const { tab } = await world.startLimited({ resetIn: 3 * 86_400, claim: 'seven_day' });
      world.jumpTo(world.in(600));
      const windowEnd = world.in(3600);
      world.api.reply = withQuota({ '5h': [0.1, windowEnd], '7d': [0.01, world.in(7 * 86_400)] }, answer());
      const other = await world.start({ settings: { readyBy } });
      await other.submit('By hand');
      await until(() => other.view.quota?.fiveHour);
      other.queue('In this window');
      await other.told('queue-finished');
      world.jumpTo(world.in(60));
      await tab.told('resumed');

      world.jumpTo(windowEnd + 1000);
      other.queue('In the next window');
      assert.equal((await other.reaches('held')).why, 'ready-by');
      assert.deepEqual(world.api.texts.toSorted(), ['By hand', 'In this window', TASK, 'continue']);
    }),
  );
});

describe('plain claude, with no queue', () => {
  it(
    "is reported by the user's last prompt, which a wrap-up has not finished @slow",
    inWorld(async (world) => {
      enableWrapUp(world);
      protect(world);
      // Claude Code's own continue comes first.
      const late = { CLAUDE_AUTO_JITTER_MIN: '10m', CLAUDE_AUTO_JITTER_MAX: '10m' };
      const terminal = world.inTerminal(claudeProgram(), [], late);
      await terminal.ready();
      const resetAt = world.in(600);
      world.api.reply = inOrder(grace(resetAt, useTool('Glob', { pattern: '*' })), grace(resetAt, answer()), answer());
      await terminal.submit(TASK);
      const { id } = await waitingRecord(world);
      const { run } = commandOf(world);
      const reported = async () => JSON.parse((await run('session', 'report', id, '--json')).stdout).lastPrompt;
      await run('session', 'pause', id);
      assert.equal((await reported()).outcome, 'stopped');
      await run('session', 'unpause', id);
      world.jumpTo(resetAt + 200_000);
      await toldOf(world, 'resumed');
      await until(async () => (await reported()).outcome === 'finished');
      assert.equal((await reported()).text, TASK);
      assert.ok(!world.api.texts.includes('continue'));
    }),
  );
});

describe('the panel, with no queue', () => {
  it(
    'is continued once after a wrap-up, and its queue goes on though the host is killed as that turn streams',
    inWorld(async (world) => {
      enableWrapUp(world);
      protect(world);
      const panel = await openPanel(world);
      const resetAt = world.in(600);
      let finish;
      const streaming = slowAnswer(new Promise((resolve) => (finish = resolve)));
      world.api.reply = inOrder(
        grace(resetAt, useTool('Glob', { pattern: '*' })),
        grace(resetAt, answer()),
        streaming,
        answer(),
      );
      panel.say(TASK);
      const { id, host, recovery } = await waitingRecord(world);
      assert.equal(recovery.phase.wait.stop.resetAt, resetAt);
      await commandOf(world).run('session', 'queue', 'Next', '--session', id);
      world.jumpTo(resetAt);
      await until(() => world.stored(id).recovery.phase.name === 'confirming' && world.api.texts.includes('continue'));
      signal(host.process.pid);
      finish();
      await until(() => panel.results().length === 2);
      await commandOf(world).run('session', 'queue', 'Last', '--session', id);
      await toldOf(world, 'queue-finished', /2 finished/);
      assert.deepEqual(
        world.api.texts.filter((text) => !text.startsWith('[Usage limit')),
        [TASK, 'continue', 'Next', 'Last'],
      );
    }),
  );

  it(
    'is not resumed from a limit after stopAt, where its prompt came before',
    inWorld(async (world) => {
      const stopAt = world.in(600);
      protect(world, { stopAt: new Date(stopAt).toISOString().slice(11, 16) });
      const panel = await openPanel(world);
      world.api.reply = (call) => {
        world.jumpTo(stopAt + 60_000);
        return limit(world.in(60))(call);
      };
      panel.say(TASK);
      await toldOf(world, 'bound', /will not be resumed.*stopAt/);
    }),
  );
});

describe('a clock that is set back', () => {
  it(
    'gives each task its own error and answer',
    inWorld(async (world) => {
      const tab = await world.start();
      const setBack = (seconds, reply) => (call) => (world.jumpTo(world.now() - seconds * 1000), reply(call));
      world.api.reply = inOrder(
        answer('First.'),
        setBack(30, overloaded()),
        answer('Second.'),
        setBack(4, answer('Third.')),
      );
      tab.queue('one', 'two', 'three');
      await tab.told('queue-finished');
      const { tasks } = await commandOf(world).report();
      assert.deepEqual(world.api.texts, ['one', 'two', 'continue', 'three']);
      assert.deepEqual(
        tasks.map(({ outcome, answer }) => `${outcome} ${answer}`),
        ['finished First.', 'finished Second.', 'finished Third.'],
      );
    }),
  );
});

function transcriptOf(world) {
  const [{ conversation }] = world.records();
  const folder = conversation.cwd.replace(/[^a-zA-Z0-9]/g, '-');
  return fs.readFileSync(`${world.env.CLAUDE_CONFIG_DIR}/projects/${folder}/${conversation.id}.jsonl`, 'utf8');
}
