import assert from 'node:assert/strict';
import fs from 'node:fs';
import { editorCommand } from '../../../src/cli/session/editQueue';
import { newTask } from '../../../src/core/tasks/task';
import { commandAtRest } from '../../../src/sessions/atRest';
import { applyDraft, draftAt, writeDraft } from '../../../src/sessions/queueDraft';
import { readRecord, writeRecord } from '../../../src/sessions/store';
import { someRecord, useStateFolder } from '../../support/stateFolder';

describe('a queue that is being edited', () => {
  useStateFolder();

  /** Edits the queue "One, Two", while `meanwhile` changes the session. */
  async function edited(edit, meanwhile = (_recovery) => {}) {
    const record = someRecord();
    record.recovery.tasks = ['One', 'Two'].map((text) => newTask({ id: text, text }, 1));
    const { file } = writeDraft(record);
    fs.writeFileSync(file, edit(fs.readFileSync(file, 'utf8')));
    meanwhile(record.recovery);
    writeRecord(record);
    const applied = await applyDraft(draftAt(file), (command) => commandAtRest(record.id, command));
    const tasks = readRecord(record.id).value.recovery.tasks.map(
      ({ text, outcome, fresh }) => `${text} ${outcome}${fresh ? ' afresh' : ''}`,
    );
    return { ...applied, ...applied.value, tasks, file };
  }
  const start = ({ tasks }) => (tasks[0].outcome = 'running');

  it('does not queue a task again that has started, and keeps one that was added', async () => {
    const { tasks, tooLate } = await edited(
      (text) => text.replace('Two', 'Second'),
      (recovery) => start(recovery) && recovery.tasks.push(newTask({ id: 'x', text: 'Three' }, 1)),
    );
    assert.deepEqual([tasks, tooLate], [['One running', 'Second queued', 'Three queued'], undefined]);
  });

  const sending = (recovery) => {
    recovery.phase = {
      name: 'sending',
      job: { type: 'prompt', taskId: 'One', text: 'One' },
      since: 3,
      sentAt: 4,
      turn: 1,
    };
  };
  for (const [name, meanwhile, first] of [
    ['has started', start, ['One running']],
    ['is on its way', sending, ['One queued']],
    ['was removed', ({ tasks }) => tasks.shift(), []],
  ]) {
    it(`keeps the document where a changed task ${name}, and applies the rest once`, async () => {
      const { tasks, tooLate, file } = await edited(
        (text) => `${text.replace('One', 'First')}\n# Task\nNew`,
        meanwhile,
      );
      assert.deepEqual(tasks, [first, 'Two queued', 'New queued'].flat());
      assert.match(tooLate, /^"One" had left the queue/);
      assert.match(fs.readFileSync(file, 'utf8'), /First/);
      assert.equal(draftAt(file), undefined);
    });
  }

  it('gives a task a new conversation', async () => {
    const { tasks } = await edited((text) => text.replace('# Task 2', '# Task 2 (new conversation)'));
    assert.deepEqual(tasks, ['One queued', 'Two queued afresh']);
  });

  it('says that a deleted task had started', async () => {
    assert.match((await edited((text) => text.replace('One', ''), start)).tooLate, /^"One" had left/);
  });

  it('leaves the queue and the draft as they are where the edit does not fit', async () => {
    const { problem, tasks, file } = await edited((text) => text + '\n# Task\nx'.repeat(99));
    assert.match(problem, /at most 100 tasks/);
    assert.deepEqual([tasks, draftAt(file).seen.length], [['One queued', 'Two queued'], 2]);
  });

  it('is opened in the editor that the user has named, on each system', () => {
    assert.equal(editorCommand("/a b/it's", { VISUAL: 'code -w', EDITOR: 'ed' }, 'linux'), `code -w '/a b/it'\\''s'`);
    assert.equal(editorCommand('C:\\a b\\q.md', {}, 'win32'), 'notepad "C:\\a b\\q.md"');
  });
});
