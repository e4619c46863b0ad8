import assert from 'node:assert/strict';
import { classifyInput, holdsSuspend, holdsText, withoutSuspend } from '../../../src/claude/keys';
import { asSubmitted, barOnTyping, pasteKeys, showsPrompt } from '../../../src/claude/typedPrompt';
import { seeded } from '../../support/random';

describe('classifyInput', () => {
  const cases = {
    report: [
      '\x1b[I',
      '\x1b[O',
      '\x1b[<35;10;5M',
      '\x1b[M !!',
      '\x1b[?1;2c',
      '\x1b[12;40R',
      '\x1b[?0u',
      '\x1b[0n',
      '\x1b[?997;1n',
      '\x1b[?2026;2$y',
      '\x1b]11;rgb:0/0/0\x1b\\',
      '\x1bP>|xterm.js\x1b\\',
      '\x1b[13;1:3u',
    ],
    typing: ['a', '\x1b', '\x1b[A', '\x1b[27u', '\x1b[13;2u', '\x1b\r', '\x1b[200~a\r\x1b[201~', '\x1b[Ia'],
    enter: ['\r', 'go\r', '\x1b[13u', '\x1b[13;129u'],
    stash: ['\x13', '\x1b[115;5u', '\x1b[27;5;115~'],
  };
  for (const [kind, inputs] of Object.entries(cases)) {
    it(`knows ${kind}`, () =>
      assert.deepEqual(
        inputs.filter((input) => classifyInput(input) !== kind),
        [],
      ));
  }
});

describe('holdsSuspend', () => {
  it('finds Ctrl+Z beside other input, but not in a paste', () => {
    const inputs = ['\x1a', '\x1b[?1;2c\x1a', 'a\x1b[122;5u', 'z', '\x1b[200~a\x1ab\x1b[201~', '\x1b[200~a\x1a'];
    assert.deepEqual(inputs.map(holdsSuspend), [true, true, true, false, false, false]);
  });
});

describe('withoutSuspend', () => {
  it('takes out Ctrl+Z in each encoding, and nothing else', () => {
    const others = 'z\x1b[122u\x1b[122;6u\x1b[122;5:3u\x1b[27;6;122~';
    assert.equal(withoutSuspend(`\x1aa\x1b[122;5u\x1b[122;69:1ub\x1b[27;5;122~${others}`), `ab${others}`);
  });
});

describe('pasteKeys', () => {
  it('lets no character out of the paste, or act as a key within it', () => {
    const random = seeded(3);
    const pieces = [
      '\x1b[201~',
      '\x1b',
      '[201~',
      '\r',
      '\n',
      '\x03',
      '\x7f',
      '\x9b',
      '\t',
      '!',
      'word',
      '🎉',
      'x'.repeat(499),
    ];
    for (let run = 0; run < 500; run++) {
      const keys = pasteKeys(asSubmitted(`a${Array.from({ length: 30 }, () => random.pick(pieces)).join('')}`));
      assert.match(keys, /^(?:\x1b\[200~(?:[^\p{Cc}\p{Cs}]|[\n\t])+\x1b\[201~)+$/u);
    }
  });
});

describe('a pasted prompt', () => {
  const lines = 'see\n/tmp/a.png\n"b.JPEG" /c.gif\nmatrix[I';
  for (const [name, text] of [
    ['short', lines],
    ['long', `${'words\n'.repeat(2000)}${lines}`],
  ]) {
    it(`that is ${name} is whole, in pieces that Claude Code leaves as they are`, () => {
      const pieces = pasteKeys(text).split(/\x1b\[20[01]~/);
      assert.equal(pieces.join(''), text);
      assert.deepEqual(
        pieces.filter((piece) => /\.(?:png|jpeg|gif)|\[I$/i.test(piece)),
        [],
      );
    });
  }
});

describe('barOnTyping', () => {
  it('bars what would end Claude Code or leave the prompt empty, and no sentence about it', () => {
    const barred = ['exit', ' Quit\n', ':wq!', '/exit', '/quit now', 'ex\u200bit', '\u202a'];
    assert.deepEqual([...barred, 'exit the loop', '/exits', ':quick'].filter(barOnTyping), barred);
  });
});

describe('holdsText', () => {
  it('tells text from keys that need not show', () => {
    const texts = ['a', '日', '\x1b[200~x\x1b[201~'];
    assert.deepEqual([...texts, '\r', '\x1b', '\x1b[A', '\x1bb', '\x1b[<35;1;1M'].filter(holdsText), texts);
  });
});

describe('showsPrompt', () => {
  const cases = [
    ['con\ntinue', 'continue', true],
    ['the end.', 'A long text, and the end.', true],
    ['[Pasted text #1 +5 lines]', 'anything', true],
    ['/clear  [name]', '/clear', true],
    ['half a thoughtcontinue', 'continue', false],
    ['mine[Pasted text #1]', 'continue', false],
    ['conti', 'continue', false],
    ['?', 'continue', false],
    ['}\n}', 'if (a) {\n}\n}\n}', true],
    [null, 'continue', false],
  ];
  for (const [draft, prompt, expected] of cases)
    it(`${JSON.stringify(draft)} for "${prompt}"`, () => assert.equal(showsPrompt(draft, prompt), expected));
});
