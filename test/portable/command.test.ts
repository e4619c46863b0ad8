import assert from 'node:assert/strict';
import path from 'node:path';
import { loginItemPlace } from '../../src/platform/install/loginItem';
import { pidExists } from '../../src/platform/processes/processes';
import { isWindows } from '../support/platforms';
import { signal } from '../support/processes';
import { writeScript } from '../support/profile';
import { until } from '../support/wait';
import { asUser, TASK } from './user';

describe('on any system, the command', () => {
  it(
    "takes a prompt of two lines through a limit, and no project's file for claude",
    asUser(async (user) => {
      for (const name of ['claude', 'claude.js', 'claude.cmd']) writeScript(path.join(user.project, name), 'exit 9');
      user.limitFor(2);
      const { code, stdout, stderr } = await user.cli('-p', 'one\ntwo');
      assert.deepEqual([code, stdout, user.api.texts], [0, 'Finished.', ['one\ntwo', 'continue']], stderr);
    }),
  );

  it(
    'starts a session that the login item brings back, that resumes with no terminal, and that can be ended',
    asUser(async (user) => {
      await user.meetLimit(8);
      assert.equal((await user.cli('--install-login-item')).code, 0);
      const [{ host, claude }] = user.records();
      for (const { pid } of [host.process, claude]) signal(pid);
      await until(() => !pidExists(host.process.pid));

      await (isWindows
        ? user.run(loginItemPlace('win32', user.env).file, [])
        : user.run('/bin/sh', [user.state('system', 'at-login.sh'), 'session', 'revive', '--all']));
      await until(() => user.api.texts.length > 1);
      assert.deepEqual(user.api.texts, [TASK, 'continue']);

      const { pid } = await until(() => user.records()[0].claude.pid !== claude.pid && user.records()[0].claude);
      assert.equal((await user.cli('session', 'end')).code, 0);
      await until(() => !pidExists(pid));
      assert.deepEqual(await user.status(), []);
    }),
  );
});
