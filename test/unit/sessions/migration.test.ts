// Records as the released versions stored them.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { environmentOn, variablesAmiss } from '../../../src/claude/account';
import { commandOf } from '../../../src/claude/launch';
import { jsonOf } from '../../../src/cli/session/report';
import { stopOf, taskInHand } from '../../../src/core/recovery/state';
import { newTask, queueOf } from '../../../src/core/tasks/task';
import { writablePath } from '../../../src/platform/stateFolder';
import { reportOf } from '../../../src/sessions/report';
import { readRecord, writeRecord } from '../../../src/sessions/store';
import { fixture } from '../../support/fixtures';
import { useStateFolder } from '../../support/stateFolder';

const format1 = () => JSON.parse(fixture('record-v1.json'));
const format2 = (name) => JSON.parse(fixture(`format-2/${name}.json`));
const pick = (object, names) => Object.fromEntries(names.split(' ').map((name) => [name, object[name]]));
const launchOf = ({ launch }) => ({ ...pick(launch, 'program args'), configDir: launch.account.configDir });
const KEPT =
  'id name mode origin cwd overrides conversation life host claude working crashes timeline createdAt updatedAt';

function opened(stored) {
  fs.writeFileSync(writablePath('sessions', `${stored.id}.json`), JSON.stringify(stored));
  const { value, problem } = readRecord(stored.id);
  assert.equal(problem, undefined);
  writeRecord(value);
  assert.deepEqual(readRecord(stored.id).value, value);
  return value;
}

describe('a record of format 1', () => {
  useStateFolder();

  it('opens whole', async () => {
    const stored = format1();
    const record = opened(stored);
    const { draw, ...wait } = stored.recovery.phase.wait;
    const counts = 'paused tries transientSince lastResumeAt run';
    assert.deepEqual(
      [pick(record, KEPT), launchOf(record)],
      [pick(stored, KEPT), pick(stored, 'program args configDir')],
    );
    assert.deepEqual(record.recovery.phase, { name: 'waiting', wait: { ...wait, chance: draw } });
    assert.deepEqual(
      [pick(record.recovery, counts), record.recovery.builtInWaitStopped],
      [pick(stored.recovery, counts), true],
    );
    assert.deepEqual(record.recovery.tasks, [newTask(stored.recovery.queue[0], 1)]);
    const { tasks } = await reportOf({ record });
    assert.deepEqual(
      tasks.map(({ text, outcome }) => [text, outcome]),
      [[stored.recovery.queue[0].text, 'queued']],
    );
  });

  it('opens while it was sending', () => {
    const stored = format1();
    const { phase, queue } = stored.recovery;
    const jobOf = (job) =>
      opened({ ...stored, recovery: { ...stored.recovery, phase: { name: 'sending', job, since: 5 } } }).recovery.phase
        .job;
    assert.deepEqual(jobOf({ prompt: queue[0] }), { type: 'prompt', taskId: queue[0].id, text: queue[0].text });
    assert.deepEqual(jobOf({ wait: phase.wait }), { type: 'resume', wait: opened(stored).recovery.phase.wait });
  });
});

describe('a record of format 2', () => {
  const state = useStateFolder();

  for (const [name, released] of Object.entries(format2('reports')))
    it(`opens whole while ${name}, and gives the report that it gave`, async () => {
      const stored = format2(name);
      const record = opened(stored);
      const { recovery } = record;
      const more = `${KEPT} settings machine failure draft quota watchedAt`;
      assert.deepEqual(
        [pick(record, more), launchOf(record)],
        [pick(stored, more), pick(stored, 'program args configDir')],
      );
      const counts = 'paused queueStart spent tries limitedSince lastResumeAt run';
      assert.deepEqual(pick(recovery, counts), pick(stored.recovery, counts));
      assert.deepEqual(
        [recovery.phase.name, stopOf(recovery.phase)],
        [stored.recovery.phase.name, stopOf(stored.recovery.phase)],
      );
      assert.deepEqual(
        queueOf(recovery).map(({ id, text, fresh }) => ({ id, text, ...(fresh && { fresh }) })),
        stored.recovery.queue,
      );
      assert.equal(taskInHand(recovery)?.id, stored.recovery.tasks.at(-1)?.id);
      for (const [id, { changes }] of Object.entries(stored.taskNotes)) {
        const task = recovery.tasks.find((each) => each.id === id);
        assert.deepEqual(task.changes && pick(task.changes, 'commits files subjects paths'), changes);
      }

      // The rest of a report comes from the transcripts and the repository, which are not among the fixtures.
      const stable = (task) => ({
        ...pick(task, 'text outcome startedAt endedAt conversationId'),
        changes: task.text === 'Write the parser' && task.changes,
      });
      assert.deepEqual(jsonOf(await reportOf({ record })).tasks.map(stable), released.tasks.map(stable));
    });

  it('keeps its account, also by a variable that it did not count', () => {
    const { account } = opened(format2('waiting')).launch;
    const own = { ANTHROPIC_BASE_URL: 'http://gateway.test', CLAUDE_CODE_USE_ANTHROPIC_AWS: '1' };
    assert.deepEqual([variablesAmiss(account, own), variablesAmiss(account, {})], [[], ['ANTHROPIC_BASE_URL']]);
    assert.deepEqual(environmentOn(account, { ...own, ANTHROPIC_API_KEY: 'other' }), {
      ...own,
      CLAUDE_CONFIG_DIR: '/home/user/.claude',
    });
  });

  it("is taken over in the mode that the user's claude last had, and not before a background session's flags are read", () => {
    const stored = format2('outside');
    const { launch } = opened(stored);
    const { args } = commandOf({ ...launch, folder: state() }, { received: [] }, assert.fail).value;
    assert.deepEqual([args, launch.doubt], [[...stored.args, '--permission-mode', 'plan'], null]);
    const background = opened({ ...stored, outside: { ...stored.outside, place: 'background' } });
    assert.deepEqual(
      [background.launch.doubt.type, background.outside.job],
      ['unread', stored.conversation.id.slice(0, 8)],
    );
  });
});
