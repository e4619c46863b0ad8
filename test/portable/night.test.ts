import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { answer, inOrder, useTool } from '../support/mockApi';
import { repositoryAt } from '../support/repository';
import { until } from '../support/wait';
import { asUser } from './user';

describe('on any system, a checked night', () => {
  it(
    'keeps the task that passes, sets aside the one that fails, and leaves no worktree',
    asUser(async (user) => {
      const { git, write, commit } = repositoryAt(user.project);
      git('config', 'user.name', 'Zoë');
      git('config', 'user.email', 'zoe@example.com');
      git('config', 'core.autocrlf', 'true');
      write(
        'check.js',
        `if (require('fs').existsSync('bad.txt')) {\r\n  console.log('1 failing');\r\n  process.exit(1);\r\n}\r\n`,
      );
      commit('Begin', '.');
      write('TODO.md', '- [ ] Write good.txt\r\n- [ ] Write bad.txt\r\n');
      const night = () => user.records()[0].night;
      const writing = (name) =>
        inOrder(
          (call) => useTool('Write', { file_path: path.join(night().folder, name), content: name })(call),
          answer(),
        );
      const [good, bad] = [writing('good.txt'), writing('bad.txt')];
      user.api.reply = (call) => (user.api.texts.some((text) => text.includes('bad.txt')) ? bad : good)(call);

      user.standInForTerminal();
      const flags = ['--night', '--check', `"${process.execPath}" check.js`, '--permission-mode', 'acceptEdits'];
      const queued = await user.cli('session', 'queue', '--file', 'TODO.md', ...flags);
      assert.equal(queued.code, 0, queued.stderr);
      await until(() => user.records()[0].timeline.some(({ type }) => type === 'queue-finished'), 180_000);

      const { tasks } = JSON.parse((await user.cli('session', 'report', '--json')).stdout);
      assert.deepEqual(
        tasks.map(({ outcome, check }) => `${outcome} ${check}`),
        ['finished passed', 'stopped failed'],
      );
      const { branch, base, worktree } = night();
      assert.equal(git('diff', '--name-only', base, branch), 'good.txt\n');
      assert.equal(git('diff', '--name-only', branch, `${branch}-task-2`), 'bad.txt\n');
      assert.equal(fs.existsSync(path.join(worktree, 'bad.txt')), false);
      assert.match((await user.cli('session', 'diff', '2')).stdout, /^diff --git a\/bad\.txt/);
      assert.equal(git('status', '--porcelain'), '?? TODO.md\n');

      const ended = await user.cli('session', 'end');
      assert.deepEqual([ended.code, fs.existsSync(worktree)], [0, false], ended.stdout + ended.stderr);
    }),
  );
});
