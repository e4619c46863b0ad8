import assert from 'node:assert/strict';
import { editOf, queueDocument } from '../../../src/core/tasks/queueDocument';
import { titleOf } from '../../../src/core/tasks/task';

const queueOf = (...texts) => texts.map((text, index) => ({ id: 'abcdefgh'[index], text, title: titleOf(text) }));
const promptsOf = (document, seen) => editOf(document, seen, () => 'new').value.command?.prompts;

describe('the queue as a document', () => {
  const queue = queueOf('One', 'Two\nlines', 'Three');
  const document = queueDocument(queue);

  it('changes nothing when it is saved unchanged, whatever the prompts hold', () => {
    const pieces = [
      ...document.split('\n'),
      '# Task',
      '\\# Task 2',
      '# task 1: x',
      '```',
      '<!--',
      '---',
      'a  ',
      '\tb',
      '\u2028',
    ];
    let seed = 7;
    const piece = () => pieces[(seed = (seed * 48_271) % 2_147_483_647) % pieces.length];
    for (let round = 0; round < 300; round++) {
      const texts = [1, 2, 4, 6].map((length) => Array.from({ length }, piece).join('\n').trim() || 'x');
      const seen = queueOf(...texts, texts[0]).map((task, index) => ({ ...task, fresh: index === round % 5 }));
      const written = queueDocument(seen);
      for (const saved of [
        written,
        `\uFEFF${written.replaceAll('\n', '\r\n')}`,
        written.replace(/ +\n/g, '\n').trimEnd(),
      ])
        assert.equal(promptsOf(saved, seen), undefined, saved);
      const last = promptsOf(written.replace('# Task 5', '# Task'), [])[4];
      assert.equal(last.text, texts[0]);
    }
  });

  const added = (text, fresh = false) => ({ id: 'new', text, fresh, check: undefined });
  const [a, b, c] = queue.map(({ id }) => ({ id }));
  const cases = [
    ['a change', document.replace('lines', 'words'), [a, { id: 'b', text: 'Two\nwords' }, c]],
    ['a deletion', document.replace('# Task 2\n\nTwo\nlines', ''), [a, c]],
    ['a task that is emptied', document.replace('One', ''), [b, c]],
    ['a new order', '# Task 3\nThree\n# Task 1\nOne\n# Task 2\nTwo\nlines', [c, a, b]],
    ['a new order with new numbers', '# Task 1\nThree\n# Task 2\nOne\n# Task 3\nTwo\nlines', [c, a, b]],
    ['a new task', `${document}\n# Task (new conversation)\nFour`, [a, b, c, added('Four', true)]],
    ['a new task in its heading', `${document}\n# Task 4: Four`, [a, b, c, added('Four')]],
    ['a copied heading', `# Task 1\nZero\n${document.slice(document.indexOf('# Task 1'))}`, [added('Zero'), a, b, c]],
    ['text above the first heading', `Zero\n${document}`, [added('Zero'), a, b, c]],
    [
      'a new conversation',
      document.replace('# Task 3', '# Task 3 (new conversation)'),
      [a, b, { id: 'c', fresh: true }],
    ],
    ['an empty document', '', []],
  ];
  for (const [name, edited, expected] of cases)
    it(`reads ${name}`, () => assert.deepEqual(promptsOf(edited, queue), expected));

  it("keeps the title of a file's task", () => {
    const seen = [{ id: 'a', text: 'Never push.\n\n## Fix it\nsoon', title: 'Fix it' }];
    assert.equal(promptsOf(queueDocument(seen).replace('soon', 'now'), seen)[0].title, 'Fix it');
  });

  it('refuses what a queue cannot hold', () => {
    assert.match(editOf('# Task\nx\n'.repeat(101), [], () => '').problem, /at most 100 tasks, not 101/);
    assert.match(editOf(`Long\n${'x'.repeat(100_000)}`, [], () => '').problem, /"Long" has more than 100,000/);
  });
});
