import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { appendLog } from '../../../src/engine/journal';
import { writablePath } from '../../../src/platform/stateFolder';
import { DIST } from '../../support/profile';
import { useStateFolder } from '../../support/stateFolder';

describe('session logs', () => {
  useStateFolder();

  it("prints the escape sequence in a folder's name as text", () => {
    appendLog(writablePath('logs', '0000abcd.log'), 'starting claude in /a\x1b]0;title\x07\x9b2J');
    const printed = execFileSync(process.execPath, [`${DIST}/cli.js`, 'session', 'logs', '0000abcd'], {
      encoding: 'utf8',
    });
    assert.match(printed, /in \/a␛\]0;title␇\ufffd2J\n$/);
  });
});
