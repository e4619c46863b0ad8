import assert from 'node:assert/strict';
import { Mirror } from '../../../src/drivers/terminal/screen/mirror';

function mirrorOf(output) {
  const mirror = new Mirror({ cols: 20, rows: 4 });
  mirror.write(output);
  return mirror;
}

describe('Mirror', () => {
  it('parses at once, and knows when it is inside a sequence', () => {
    const mirror = mirrorOf('hello\x1b[3');
    assert.deepEqual([mirror.lastLine(), mirror.isBetweenSequences], ['hello', false]);
    mirror.write('1m');
    assert.equal(mirror.isBetweenSequences, true);
  });

  for (const final of ['L', 'M', 'S', 'T', 'I', 'Z', '@', 'P', 'X', ' @', ' A', "'}", "'~"]) {
    it(`takes a huge count in CSI ${final} for one that covers the screen`, () => {
      const after = (count) => mirrorOf(`1\r\n2\r\n3\r\n4444\x1b[2;3H\x1b[${count}${final}x`).snapshot();
      assert.equal(after(2147483647), after(20));
    });
  }

  it('repeats a character for one line at most, and never one that is a heap of marks', () => {
    const text = (output) =>
      mirrorOf(output)
        .grid()
        .rows.map((row) => row.text)
        .join('');
    assert.deepEqual([text('a\x1b[3b'), text('a\x1b[2147483647b')], ['aaaa', 'a'.repeat(21)]);
    const heap = `a${'\u0301'.repeat(50)}`;
    assert.equal(text(`${heap}\x1b[9b`), heap);
  });

  it('has a snapshot with the scrollback, both screens and every input mode', () => {
    const modes =
      '\x1b[?2004h\x1b[?1004h\x1b[?1003h\x1b[?1006h\x1b[?25l\x1b[>1u\x1b[<u\x1b[>5u\x1b[>4;2m\x1b]0;Title\x07';
    const snapshot = mirrorOf(`1\r\n2\r\n3\r\n4\r\n5\r\n6\x1b[?1049h\x1b[H\x1b[31mfull${modes}`).snapshot();
    for (const part of [
      '\x1b[?2004h',
      '\x1b[?1004h',
      '\x1b[?1003h',
      '\x1b[?1006h',
      '\x1b[?25l',
      '\x1b[>5u',
      '\x1b[>4;2m',
      '\x1b]0;Title\x07',
    ]) {
      assert.ok(snapshot.includes(part), JSON.stringify(part));
    }
    assert.ok(!snapshot.includes('\x1b[>1u'));
    const copy = mirrorOf(snapshot);
    assert.deepEqual([copy.lastLine(), copy.grid().rows[0].toneAt(0)], ['full', 'alert']);
    copy.write('\x1b[?1049l');
    assert.deepEqual(
      copy.grid().rows.map(({ text }) => text),
      ['1', '2', '3', '4', '5', '6'],
    );
  });
});
