import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { conptyFilter, runsOnMusl, startOnBestConpty } from '../../../src/drivers/terminal/pty/nodePty';
import { DIST } from '../../support/profile';
import { useStateFolder } from '../../support/stateFolder';

describe('node-pty', () => {
  const scratch = useStateFolder();

  it('is not needed to load a host, and its lack is told in words', () => {
    for (const name of ['host.js', 'hostMain.js']) fs.copyFileSync(path.join(DIST, name), scratch(name));
    const { status, stderr } = spawnSync(process.execPath, [scratch('host.js'), '--check-pty'], { encoding: 'utf8' });
    assert.equal(status, 1);
    assert.match(stderr, /^Claude Auto's terminal .* cannot be loaded on this system\. Background runs/);
  });

  it('is not tried on musl', () => {
    const maps = (library) => `7f00-7f01 r-xp 0 00:01 5 /lib/${library}\n7f02-7f03 rw-p 0 00:00 0 [stack]\n`;
    assert.deepEqual(['ld-musl-x86_64.so.1', 'ld-linux-x86-64.so.2'].map(maps).map(runsOnMusl), [true, false]);
  });

  it("uses the ConPTY that we ship, and Windows' own only if that fails", () => {
    assert.equal(startOnBestConpty(() => 'pty', 'win32').shipped, true);
    const start = (shipped) => (shipped ? assert.fail('blocked') : 'pty');
    assert.deepEqual(startOnBestConpty(start, 'win32'), { pty: 'pty', shipped: false });
  });

  it("answers ConPTY's first query itself, and leaves Claude's to the terminal", () => {
    const answers = [];
    const filter = conptyFilter(true, (answer) => answers.push(answer));
    const output = ['\x1b[1t', '\x1b[c\x1b[?1004h\x1b[?9001h', 'claude\x1b[c'].map(filter);
    assert.deepEqual([output, answers], [['\x1b[1t', '\x1b[?1004h', 'claude\x1b[c'], ['\x1b[?61;22c']]);
    assert.equal(conptyFilter(false, assert.fail)('\x1b[?9001h\x1b[c'), '\x1b[c');
  });
});
