import assert from 'node:assert/strict';
import { takeLock } from '../../../src/platform/locks';
import { commandAtRest } from '../../../src/sessions/atRest';
import { SessionManager } from '../../../src/sessions/manager';
import { needsRevival } from '../../../src/sessions/record';
import { readRecord, writeRecord } from '../../../src/sessions/store';
import { someRecord, useStateFolder } from '../../support/stateFolder';

describe('a session with no host', () => {
  useStateFolder();
  const stop = { id: 's', kind: 'usage-limit', cause: 'a limit', seenAt: 1, resetAt: 2, exact: true };
  const resume = { type: 'resume', wait: { stop, chance: 0, chosen: null } };
  const prompt = { type: 'prompt', taskId: 'p', text: 'one' };

  for (const [name, job] of [
    ['sending', resume],
    ['unconfirmed', resume],
    ['confirming', resume],
    ['sending', prompt],
    ['unconfirmed', prompt],
    ['confirming', prompt],
  ])
    it(`is not brought back after a cancel, though it was ${name} a ${job.type}`, async () => {
      const record = someRecord();
      record.recovery.phase = { name, job, since: 3, sentAt: 4, turn: 1 };
      writeRecord(record);
      assert.equal((await commandAtRest(record.id, { type: 'cancel' })).problem, undefined);
      assert.equal(needsRevival(readRecord(record.id).value), false);
    });

  it('is ended only once the host that is being brought back has written its record', async () => {
    const record = someRecord();
    writeRecord(record);
    const release = await takeLock(record.id);
    const ending = new SessionManager({}).end(record);
    writeRecord({ ...record, name: 'revived' });
    await release();
    assert.deepEqual([(await ending).value.name, readRecord(record.id)], ['revived', undefined]);
  });
});
