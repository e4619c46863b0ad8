import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { spawnProgram } from '../../../src/platform/processes/commandLine';
import { commandLineOf, readPsCommand, splitWindowsLine } from '../../../src/platform/processes/commandLineOf';
import {
  endProcessTree,
  identify,
  livenessOf,
  pidExists,
  startChecker,
  treeOf,
} from '../../../src/platform/processes/processes';
import {
  instantOfStart,
  listCommand,
  parseProcessList,
  parseProcStat,
} from '../../../src/platform/processes/processList';
import { onLinux, onPosix } from '../../support/platforms';

const IDLE = ['-e', 'setInterval(() => {}, 1000)'];

describe('processes', () => {
  it('are listed once for many questions about their start, and again only for a later process or after minutes', async () => {
    const began = Date.parse('2027-01-10T22:00:00Z');
    let [now, lists] = [began + 60_000, 0];
    const list = async () => (lists++, [{ pid: 7, parent: 1, started: 'Sun Jan 10 22:00:00 2027' }]);
    const beganAfter = startChecker(list, () => now);
    const answers = await Promise.all([beganAfter(7, began), beganAfter(7, began - 60_000), beganAfter(8, began)]);
    assert.deepEqual([answers, lists], [[false, true, false], 1]);
    for (const [later, seenAgo, expected] of [
      [60_000, 120_000, 1],
      [1000, 500, 2],
      [1000, -3_600_000, 2],
      [301_000, 900_000, 3],
    ]) {
      now += later;
      await beganAfter(7, now - seenAgo);
      assert.equal(lists, expected);
    }
  });

  it("are read from each system's list", () => {
    const stat = `7 (a) S (b) S 3 ${'0 '.repeat(17)}4242 0`;
    assert.deepEqual(parseProcStat(stat, 'boot'), { pid: 7, parent: 3, started: 'boot:4242' });
    assert.deepEqual(parseProcessList('  7     3 Sun Jan 10 09:00:00 2027  \n8 7 134434\r\n'), [
      { pid: 7, parent: 3, started: 'Sun Jan 10 09:00:00 2027' },
      { pid: 8, parent: 7, started: '134434' },
    ]);
  });

  it('have a start that can be put on the clock, except on Linux', () => {
    const starts = ['Sat Jan  9 09:00:00 2027', '116444736010000000', 'boot:4242', ''];
    assert.deepEqual(starts.map(instantOfStart), [Date.parse('2027-01-09T09:00Z'), 1000, undefined, undefined]);
  });

  onPosix("are listed by the ps of macOS's form", () => {
    const [row] = parseProcessList(execFileSync(...listCommand('darwin', process.pid), { encoding: 'utf8' }));
    assert.equal(row.parent, process.ppid);
  });

  it('take no older orphan for a child on Windows', () => {
    const rows = [
      { pid: 10, parent: 4, started: '500' },
      { pid: 11, parent: 10, started: '1000' },
      { pid: 12, parent: 10, started: '90' },
    ];
    assert.deepEqual(treeOf(10, rows, 'win32'), rows.slice(0, 2));
  });

  it("are never ended on a guess, unless they are this process's own", async () => {
    const [own, other] = [spawnProgram(process.execPath, IDLE, {}), spawn(process.execPath, IDLE)];
    const exits = [own, other].map((child) => once(child, 'exit'));
    const unread = ({ pid }) => ({ pid, started: '' });
    assert.equal(await livenessOf(unread(other)), 'unknown');
    assert.equal(await livenessOf({ pid: other.pid, started: '1' }), 'dead');
    await Promise.all([endProcessTree(unread(own)), endProcessTree(unread(other)), exits[0]]);
    assert.equal(pidExists(other.pid), true);
    await Promise.all([endProcessTree(await identify(other.pid)), exits[1]]);
    assert.equal(await livenessOf(unread(other)), 'dead');
  });

  onLinux('give their command line, exactly or as ps joins it', async () => {
    const child = spawn('/bin/sh', ['-c', 'echo; read line', 'a b']);
    await once(child.stdout, 'data');
    const [exact, joined] = await Promise.all([commandLineOf(child.pid), commandLineOf(child.pid, 'darwin')]);
    child.kill();
    assert.deepEqual(exact, {
      program: fs.realpathSync('/bin/sh'),
      args: ['-c', 'echo; read line', 'a b'],
      exact: true,
    });
    assert.deepEqual([joined.args.slice(-2), joined.exact], [['a', 'b'], false]);
  });

  it('are found on macOS by their file, though its path has spaces', () => {
    assert.deepEqual(
      readPsCommand('/My Tools/claude', '/My Tools/claude -c', 'p7\nftxt\nn/real/2.1\nftxt\nn/usr/lib/dyld\n'),
      {
        program: '/real/2.1',
        args: ['-c'],
        exact: false,
      },
    );
  });

  // The examples of Microsoft's "Parsing C command-line arguments".
  const lines = [
    [String.raw`"a b c" d e`, ['a b c', 'd', 'e']],
    [String.raw`"ab\"c" "\\" d`, ['ab"c', '\\', 'd']],
    [String.raw`a\\\b d"e f"g h`, [String.raw`a\\\b`, 'de fg', 'h']],
    [String.raw`a\\\"b c d`, [String.raw`a\"b`, 'c', 'd']],
    [String.raw`a\\\\"b c" d e`, [String.raw`a\\b c`, 'd', 'e']],
    [String.raw`a"b"" c d`, ['ab" c d']],
    ['a  "" b ', ['a', '', 'b']],
  ];
  for (const [line, words] of lines)
    it(`have their Windows command line split: ${line}`, () => assert.deepEqual(splitWindowsLine(line), words));
});
