// What a `claude` that takes another's place is started with, and when none is started.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { identify } from '../../../src/platform/processes/processes';
import { inWorld, TASK } from '../../support/hostWorld';
import { inOrder, limitUntil, slowAnswer } from '../../support/mockApi';
import {
  conversationsOf,
  hostsOf,
  openPanel,
  openTerminal,
  protect,
  runClaude,
  statusOf,
  toldOf,
  waitingRecord,
  linksOf,
} from '../../support/outside';
import { killAllOf, signal } from '../../support/processes';
import { claudeProgram, writeJson, writeScript } from '../../support/profile';
import { until } from '../../support/wait';

const session = (world, args, env) => world.cli(['session', ...args], { env }).done;
const reboot = (world) => killAllOf(world.home);
const commandLine = ({ claude }) => fs.readFileSync(`/proc/${claude.pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
const hasWrite = ({ body }) => body.tools.some(({ name }) => name === 'Write');

function limited(world) {
  const resetAt = world.in(3600);
  world.api.reply = limitUntil(resetAt);
  return resetAt;
}

describe('a claude of ours that is killed', () => {
  for (const usePlugin of [true, false])
    it(
      `comes back in the mode and on the model that were last chosen, ${usePlugin ? 'with' : 'without'} the plugin`,
      inWorld(async (world) => {
        const args = ['--permission-mode', 'acceptEdits', '--model', 'opus'];
        const { tab, resetAt } = await world.startLimited({ args, settings: { usePlugin } });
        await tab.submit('/model sonnet');
        await tab.sees(/Switch model\?[^]*enter to confirm/);
        tab.type('\r');
        await tab.sees(/Set model to/);
        tab.type('\x1b[Z');
        await until(() => tab.view.permissionMode === 'plan' && world.stored(tab.id).launch.model?.includes('sonnet'));
        signal(world.stored(tab.id).claude.pid);
        await tab.told('revived');
        world.jumpTo(resetAt);
        await tab.told('resumed');
        await tab.sees(/plan mode on/);
        assert.deepEqual([world.api.texts, /sonnet/.test(world.api.prompts[1].body.model)], [[TASK, 'continue'], true]);
      }),
    );

  it(
    "keeps a waiting queue in its worktree, and out of a conversation of the user's that has the same words",
    inWorld(async (world) => {
      world.initRepository();
      const worktree = path.join(world.project, '.claude/worktrees/x');
      const tab = await world.start({ args: ['-w', 'x'] });
      const at = world.in(3600);
      const prompts = ['one', 'two'].map((text) => ({ id: text, text }));
      await tab.client.command({ type: 'enqueue', prompts, at });
      await runClaude(world, ['-p', 'one']);
      await runClaude(world, ['-p', 'one'], {}, worktree);
      signal(world.stored(tab.id).claude.pid);
      await tab.told('revived');
      world.jumpTo(at);
      await tab.told('queue-finished');
      assert.deepEqual(world.api.prompts.map(({ history }) => history).slice(2), [['one'], ['one', 'two']]);
      assert.equal(fs.readlinkSync(`/proc/${world.stored(tab.id).claude.pid}/cwd`), worktree);
    }),
  );
});

describe('after a reboot', () => {
  it(
    "a queue has the user's program and arguments, and starts under no other token",
    inWorld(async (world) => {
      const claudePath = writeScript(
        `${world.home}/mine`,
        `#!/bin/sh\necho >> ${world.home}/starts\nexec ${claudeProgram()} "$@"`,
      );
      world.configure({ claudePath, claudeArgs: ['--disallowedTools', 'Write'] });
      const [work, other] = ['made-up-work', 'made-up-other'].map((token) => ({ ANTHROPIC_AUTH_TOKEN: token }));
      assert.equal((await session(world, ['queue', 'one', '--at', '1h'], work)).code, 0);
      await reboot(world);
      world.jumpTo(world.in(3600));
      const { code, stderr } = await session(world, ['revive', '--all'], other);
      assert.match(stderr, /another account.*ANTHROPIC_AUTH_TOKEN/);
      assert.deepEqual([code, world.api.texts, /made-up/.test(JSON.stringify(world.records()))], [1, [], false]);
      await session(world, ['revive', '--all'], work);
      await toldOf(world, 'queue-finished');
      assert.deepEqual([world.api.texts, hasWrite(world.api.prompts[0])], [['one'], false]);
      assert.equal(fs.readFileSync(`${world.home}/starts`, 'utf8'), '\n\n');
    }),
  );

  it(
    'a conversation that the user opens is protected again, and goes on with their flags once they have closed it',
    inWorld(async (world) => {
      protect(world);
      const { tab, resetAt } = await world.startLimited({ args: ['--permission-mode', 'acceptEdits'] });
      await reboot(world);
      const flags = ['--permission-mode', 'plan', '--disallowedTools', 'Write'];
      const theirs = await openTerminal(world, ['--resume', world.stored(tab.id).conversation.id, ...flags]);
      await theirs.sees(/Claude Auto resumes at/);
      theirs.child.kill('SIGHUP');
      await toldOf(world, 'takeover');
      world.jumpTo(resetAt);
      await toldOf(world, 'resumed');
      assert.deepEqual(
        [world.api.texts, world.api.prompts.map(hasWrite)],
        [
          [TASK, 'continue'],
          [true, false],
        ],
      );
      assert.match(commandLine(world.stored(tab.id)), /--permission-mode plan /);
    }),
  );

  it(
    'a conversation that the user has opened and closed with no one watching goes on in the mode that they chose',
    inWorld(async (world) => {
      const { tab } = await world.startLimited({ args: ['--permission-mode', 'acceptEdits'] });
      await reboot(world);
      const theirs = await openTerminal(world, [
        '--resume',
        world.stored(tab.id).conversation.id,
        '--permission-mode',
        'plan',
      ]);
      await theirs.sees(/plan mode on/);
      theirs.child.kill('SIGHUP');
      await theirs.exited;
      await (await world.revive(tab.id)).sees(/plan mode on/);
    }),
  );

  const backgrounds = {
    '--bg': (world, flags) => runClaude(world, ['--bg', TASK, ...flags]),
    '/background': async (world, flags) => {
      const terminal = await openTerminal(world, flags);
      await terminal.submit(TASK);
      await terminal.sees(/Claude Auto resumes at/);
      await terminal.submit('/background');
    },
  };
  for (const [how, begin] of Object.entries(backgrounds))
    it(
      `a session that ${how} put in the background is resumed, with the same flags`,
      inWorld(async (world) => {
        protect(world);
        const resetAt = limited(world);
        await begin(world, ['--disallowedTools', 'Write', '--model', 'sonnet']);
        await until(() => world.records()[0].outside.job && world.records()[0].recovery.phase.name === 'waiting');
        if (how === '--bg') await world.saved(world.records()[0]);
        await reboot(world);
        await session(world, ['revive', '--all']);
        await toldOf(world, 'takeover');
        world.jumpTo(resetAt);
        await toldOf(world, 'resumed');
        const [, resume, more] = world.api.prompts;
        assert.deepEqual(
          [resume.history, hasWrite(resume), /sonnet/.test(resume.body.model), more],
          [[TASK, 'continue'], false, true, undefined],
        );
      }),
    );
});

describe('no claude of ours takes the place of', () => {
  it(
    'a background session that the user has stopped, until they say so',
    inWorld(async (world) => {
      protect(world);
      const resetAt = limited(world);
      await runClaude(world, ['--bg', TASK]);
      const { id, outside } = await waitingRecord(world);
      await session(world, ['queue', 'later', '--session', id]);
      await runClaude(world, ['stop', outside.job]);
      await until(() => hostsOf(world).length === 0);
      world.jumpTo(resetAt);
      assert.equal((await session(world, ['revive', '--all'])).code, 1);
      assert.deepEqual([world.stored(id).recovery.phase.name, world.api.texts], ['cancelled', [TASK]]);
      await session(world, ['resume', id]);
      world.jumpTo(world.in(15));
      await toldOf(world, 'queue-finished');
      assert.deepEqual([world.api.texts, conversationsOf(world).size], [[TASK, 'continue', 'later'], 1]);
    }),
  );

  async function closedInDoubt(world, options, told) {
    protect(world);
    const resetAt = limited(world);
    const panel = await openPanel(world, options);
    panel.say(TASK);
    const record = await waitingRecord(world);
    await panel.close();
    await toldOf(world, 'needs-user', told);
    world.jumpTo(resetAt);
    await toldOf(world, 'needs-user', /has reset.*window has closed/);
    assert.deepEqual([world.api.texts, world.stored(record.id).claude], [[TASK], null]);
    return record;
  }

  it(
    'one with a token that we are not given',
    inWorld(async (world) => {
      const env = { CLAUDE_CODE_OAUTH_TOKEN: 'sk-ant-oat01-made-up-too' };
      await closedInDoubt(world, { env }, /another account \(CLAUDE_CODE_OAUTH_TOKEN\)/);
    }),
  );

  it(
    'one with a flag that we cannot carry over, which is resumed once it is opened again',
    inWorld(async (world) => {
      const { conversation } = await closedInDoubt(world, { maxTurns: 50 }, /started with --max-turns/);
      await openPanel(world, { resume: conversation.id });
      await toldOf(world, 'resumed');
      assert.deepEqual(world.api.texts, [TASK, 'continue']);
    }),
  );
});

describe('a panel in which the user has gone on without our last turn', () => {
  async function forked(world) {
    protect(world);
    const resetAt = limited(world);
    const first = await openPanel(world);
    first.say(TASK);
    const { id, conversation } = await waitingRecord(world);
    await session(world, ['queue', 'later', '--session', id]);
    await first.close();
    await toldOf(world, 'takeover');
    const nextReset = resetAt + 3_600_000;
    let finish;
    world.api.reply = inOrder(slowAnswer(new Promise((resolve) => (finish = resolve))), limitUntil(nextReset));
    world.jumpTo(resetAt);
    await until(() => world.api.texts.length === 2);
    const behind = await openPanel(world, { resume: conversation.id });
    await toldOf(world, 'problem', /finishes this turn/);
    finish();
    await toldOf(world, 'needs-user', /lacks the latest turn/);
    behind.say('by hand');
    await waitingRecord(world);
    return { behind, nextReset };
  }

  it(
    'is continued on its own branch once it has closed',
    inWorld(async (world) => {
      const { behind, nextReset } = await forked(world);
      await until(
        () => world.records()[0].launch.doubt && linksOf(world).some(({ heard, turn }) => heard > 0 && turn.end),
      );
      await behind.close();
      await until(() => world.records()[0].outside.pid === null);
      world.jumpTo(nextReset);
      const { history } = await until(() => world.api.prompts[3]);
      assert.deepEqual(
        history.filter((text) => /^(?:by hand|continue)$/.test(text)),
        ['continue', 'by hand', 'continue'],
      );
    }),
  );

  it(
    'is not continued on the other branch after it was killed',
    inWorld(async (world) => {
      const { behind, nextReset } = await forked(world);
      behind.child.kill('SIGKILL');
      await toldOf(world, 'needs-user', /has closed.*has branched/);
      world.jumpTo(nextReset);
      await toldOf(world, 'needs-user', /has reset.*has branched/);
      assert.deepEqual(world.api.texts, [TASK, 'continue', 'by hand']);
    }),
  );
});

describe('a host of another protocol', () => {
  const REFUSES = `const json = JSON.stringify({ type: 'refused', problem: 'in words of its own' });
    const frame = Buffer.concat([Buffer.of(2, 0, 0, 0, json.length), Buffer.from(json)]);
    require('net').createServer((socket) => socket.on('error', () => {}).end(frame)).listen(process.argv[1], () => console.log());`;

  it(
    'is listed from its record, and replaced when it is needed, but not in a turn',
    inWorld(async (world) => {
      const { tab, resetAt } = await world.startLimited();
      await reboot(world);
      const socket = world.state('other.sock');
      const other = spawn(process.execPath, ['-e', REFUSES, socket], { env: world.env });
      await once(other.stdout, 'data');
      const stored = world.stored(tab.id);
      const host = { ...stored.host, socket, process: await identify(other.pid) };
      const store = (working) => writeJson(world.state('sessions', `${tab.id}.json`), { ...stored, host, working });

      store(true);
      assert.equal((await statusOf(world))[0].state, 'working');
      const refused = await session(world, ['queue', 'too soon']);
      assert.deepEqual([refused.code, /once Claude has finished its turn/.test(refused.stderr)], [1, true]);
      store(false);
      const [{ state, resumeAt }] = await statusOf(world);
      assert.deepEqual([state, Date.parse(resumeAt), other.signalCode], ['waiting', resetAt, null]);

      assert.equal((await session(world, ['queue', 'next'])).code, 0);
      assert.equal(other.signalCode, 'SIGTERM');
      world.jumpTo(resetAt);
      await toldOf(world, 'queue-finished');
      assert.deepEqual([world.api.texts, world.stored(tab.id).crashes], [[TASK, 'continue', 'next'], 0]);
    }),
  );
});
