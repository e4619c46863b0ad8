import assert from 'node:assert/strict';
import path from 'node:path';
import { pathMentions, withoutOverlaps } from '../../../src/editor/terminal/pathMentions';

const FILES = [
  'src/a.ts',
  'a.ts',
  'Makefile',
  '../b.ts',
  'my notes.txt',
  'notes.txt',
  'app/(shop)/[id].tsx',
  'é/日本.md',
];

/** Each link's text, then where it leads. */
const linksIn = (text) =>
  withoutOverlaps(pathMentions(text).filter((mention) => FILES.includes(path.posix.normalize(mention.path))))
    .sort((a, b) => a.start - b.start)
    .map(({ start, length, path: file, line, column }) =>
      [text.slice(start, start + length), '→', file, line, column].filter(Boolean).join(' '),
    );

describe('paths in a line of output', () => {
  const cases = [
    ['See src/a.ts:3 and ./src/a.ts:2:7.', 'src/a.ts:3 → src/a.ts 3', './src/a.ts:2:7 → ./src/a.ts 2 7'],
    ['● Read(src/a.ts)', 'src/a.ts → src/a.ts'],
    ['(at src/a.ts:3:4)', 'src/a.ts:3:4 → src/a.ts 3 4'],
    ['src/a.ts(3,5): error', 'src/a.ts(3,5) → src/a.ts 3 5'],
    ['@src/a.ts#L3-9, a.ts:4,5', 'src/a.ts#L3 → src/a.ts 3', 'a.ts:4 → a.ts 4'],
    ['Edit .\\src\\a.ts:3', '.\\src\\a.ts:3 → ./src/a.ts 3'],
    ['[Makefile], then ../b.ts.', 'Makefile → Makefile', '../b.ts → ../b.ts'],
    ['Write(my notes.txt)', 'my notes.txt → my notes.txt'],
    ['in "my notes.txt:2"', 'my notes.txt:2 → my notes.txt 2'],
    ['Read(app/(shop)/[id].tsx)', 'app/(shop)/[id].tsx → app/(shop)/[id].tsx'],
    ['in app/(shop)/[id].tsx:8', 'app/(shop)/[id].tsx:8 → app/(shop)/[id].tsx 8'],
    ['🙂 é/日本.md:0', 'é/日本.md:0 → é/日本.md'],
    ['lib/src/a.ts, /src/a.ts, C:\\src\\a.ts, https://example.com/a.ts'],
    [''],
  ];
  for (const [text, ...links] of cases) it(`"${text}"`, () => assert.deepEqual(linksIn(text), links));

  it('never offers a path on another machine', () =>
    assert.deepEqual(pathMentions('\\\\host\\share\\a.ts //host/share/a.ts'), []));

  it('offers a bounded number for any line', () => assert.equal(pathMentions('(a '.repeat(1000)).length, 200));
});
