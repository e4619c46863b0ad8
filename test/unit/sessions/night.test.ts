import assert from 'node:assert/strict';
import { warningsOnNight } from '../../../src/sessions/night';
import { onPosix } from '../../support/platforms';
import { writeJson, writeScript } from '../../support/profile';
import { someRecord, useStateFolder } from '../../support/stateFolder';

describe('what would cost a night', () => {
  const state = useStateFolder();
  const cases = [
    ['nothing', {}, []],
    ['a Claude Code that cannot refuse', { version: '2.1.99' }, ['version']],
    ['a mode that Claude shows', { shownMode: 'default' }, ['mode']],
    ['a mode in the settings', { permissions: { defaultMode: 'dontAsk' } }, ['mode']],
    ['no mode in which a rule allows edits', { permissions: { defaultMode: 'dontAsk', allow: ['Edit(src/**)'] } }, []],
    ['planning, whatever is allowed', { args: ['--permission-mode', 'plan', '--allowedTools', 'Edit'] }, ['mode']],
    ['uncommitted files, and sleep', { unseen: ['a'], keepAwake: false }, ['unseen', 'sleep']],
  ];
  for (const [name, given, expected] of cases) {
    onPosix(`is ${name}`, async () => {
      const {
        version = '2.1.319',
        shownMode = null,
        permissions = {},
        args = [],
        unseen = [],
        keepAwake = true,
      } = given;
      const program = writeScript(state('claude'), `#!/bin/sh\necho '${version} (Claude Code)'`);
      writeJson(state('config', 'settings.json'), { permissions });
      const record = someRecord({ program, args, overrides: { keepAwake } });
      const warnings = await warningsOnNight(record, {
        unseen,
        shownMode,
        env: { CLAUDE_CONFIG_DIR: state('config') },
      });
      assert.deepEqual(
        warnings.map(({ type }) => type),
        expected,
      );
    });
  }
});
