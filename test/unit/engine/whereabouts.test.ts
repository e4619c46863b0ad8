import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { newLaunch } from '../../../src/claude/launch';
import { launchLike } from '../../../src/engine/theirs';
import { newRecord } from '../../../src/sessions/record';

describe("the launch of a user's claude whose command line cannot be read", () => {
  const { pid } = spawnSync(process.execPath, ['-e', '']);
  const launch = newLaunch('/project', ['--add-dir', '/other'], { permissionMode: 'acceptEdits' });
  const following = (followed) =>
    newRecord({
      id: 'a',
      name: 'project',
      mode: 'outside',
      origin: 'outside',
      cwd: '/project',
      launch,
      outside: { link: 'a', place: 'panel', pid: followed, job: null, isBehind: false },
    });
  const found = { holder: { pid, link: null } };

  it('stays as it was read, while that process exits', async () => {
    assert.deepEqual(await launchLike(following(pid), found, {}), launch);
  });

  it('is in doubt, for another process', async () => {
    assert.equal((await launchLike(following(process.pid), found, {})).doubt.type, 'unread');
  });
});
