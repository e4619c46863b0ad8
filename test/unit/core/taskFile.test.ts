import assert from 'node:assert/strict';
import { titlesOf } from '../../../src/core/tasks/task';
import { splitTasks, withPreamble } from '../../../src/core/tasks/taskFile';

function split(text) {
  const result = splitTasks(text);
  assert.ok(result.ok, result.problem);
  return result.value;
}
const textsOf = (text) => split(text).tasks.map((task) => task.text);

const FENCE = '```sh\n# no heading\n\n- no item\n# nor this\n```';

describe('splitTasks', () => {
  const cases = [
    ['sections, with their headings', '## A\none\n\n## B\n\ntwo *b*\n', ['## A\none', '## B\n\ntwo *b*']],
    ['sections at the level of a title', '# A\none\n# B\ntwo', ['# A\none', '# B\ntwo']],
    ['sections under a heading of their own', '# Backlog\n## A\n## B', ['## A', '## B']],
    ['items under a heading of their own', '# Backlog\n- a\n- b', ['a', 'b']],
    ['the highest level that repeats', '## A\n### 1\n### 2\n## B\n- x\n- y', ['## A\n### 1\n### 2', '## B\n- x\n- y']],
    ['underlined headings', 'A\n---\none\n\nB\n---\ntwo', ['A\n---\none', 'B\n---\ntwo']],
    ['a fence in a section', `## A\n${FENCE}\n## B`, [`## A\n${FENCE}`, '## B']],
    ['ticked sections', '## [x] A\none\n## 2. [X] B\n## [ ] C\n- [x] a\n- [ ] b', ['## [ ] C\n- [x] a\n- [ ] b']],
    ['a section whose items are all ticked', '## Todo\n- [ ] a\n## Done\n- [x] b\n- [x] c', ['## Todo\n- [ ] a']],
    [
      'a section with an open item under a ticked one',
      '## A\n- [x] a\n  - [ ] b\n## B',
      ['## A\n- [x] a\n  - [ ] b', '## B'],
    ],
    ['boxes without bullets, some alone or indented', '[ ] a\n\n [x] b\n [ ] c\n\n[ ] d', ['a', 'c', 'd']],
    ['boxes without bullets', '[x] a\n[ ] b\nmore\n[ ] c', ['b\nmore', 'c']],
    ['list items, with all that is under them', '- a\n  - b\n\n  c\n- d\n\n* e', ['a\n- b\n\nc', 'd', 'e']],
    ['numbered items', '9. a\n   b\n10) c', ['a\nb', 'c']],
    ['boxes', '- [ ] a\n- [x] b\n- [X] c\n-   [ ]  d\n- [x](link) e\n- [ ]\n-', ['a', 'd', '[x](link) e']],
    ['a fence in an item', `- a\n${FENCE.replace(/^(?=.)/gm, '  ')}\n- b`, [`a\n${FENCE}`, 'b']],
    ['a fence after an item', '- a\n```\n  x\n```\n- b', ['a\n```\n  x\n```', 'b']],
    ['paragraphs', 'a\nb\n\n\nc\n\n***\n\n[x] d', ['a\nb', 'c']],
    ['a fence and a quotation after a paragraph', `a\n\n${FENCE}\n\n> q\n\nb`, [`a\n\n${FENCE}\n\n> q`, 'b']],
    ['a comment that hides headings', 'a\n\n<!--\nx\ny\n# 1\n# 2\nz\nend -->\nb', ['a', 'b']],
    ['a long line that closes a comment', `<!-- ${'x'.repeat(500)} -->\na\n\nb`, ['a', 'b']],
  ];
  const forms = {
    clean: (text) => text,
    'a BOM and CRLF': (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
    'a title': (text) => `# Tonight\n\n${text}`,
    'front matter': (text) => `---\ntitle: Tonight\ntags:\n- a\n- b\n---\n${text}`,
    'all at once': (text) => `\uFEFF\r\n+++\r\ntitle = "x"\r\n+++\r\n\r\nTonight\r\n===\r\n\r\n${text}\r\n \r\n\r\n`,
  };
  for (const [name, text, expected] of cases) {
    it(`reads ${name}, however the file is saved`, () => {
      for (const [form, rewrite] of Object.entries(forms)) assert.deepEqual(textsOf(rewrite(text)), expected, form);
    });
  }

  it('keeps tasks that are only a heading, and names a title that could be one', () => {
    assert.deepEqual(textsOf('# A\n# B\n# C\nmore'), ['# A', '# B', '# C\nmore']);
    assert.deepEqual(textsOf('# A\n# B\nmore'), ['# A', '# B\nmore']);
    assert.deepEqual(split('# Tonight\n# A\none\n# B\ntwo').unseen, [{ text: '# Tonight', line: 1 }]);
  });

  it('does not take a rule above the first task for front matter', () => {
    assert.deepEqual(textsOf('---\n\nFix a\n\n---\n\nFix b'), ['Fix a', 'Fix b']);
    assert.deepEqual(textsOf('---\n\nTask: fix a\n\n---\n\nTask: fix b'), ['Task: fix a', 'Task: fix b']);
    for (const opening of ['---\n\n# A', '---\n## A']) {
      const level = /#+/.exec(opening)[0];
      const texts = textsOf(`${opening}\n\nfile: a.ts\n\n---\n\n${level} B\n\n${level} C`);
      assert.match(texts[0], /A\n\nfile: a\.ts/);
    }
  });

  it('gives the text that is in no task, and the part above the first', () => {
    const { tasks, ticked, unseen, preamble, by } = split(
      '# Tonight\n\nNever push.\n\nUse npm.\n\n## Tasks\n- [x] old\n- a\n\nSee the wiki.\n- b\n',
    );
    assert.deepEqual(tasks, [
      { title: 'a', text: 'a', line: 9 },
      { title: 'b', text: 'b', line: 12 },
    ]);
    assert.deepEqual(unseen, [
      { text: 'Never push.\n\nUse npm.\n\n## Tasks', line: 3 },
      { text: 'See the wiki.', line: 11 },
    ]);
    assert.deepEqual([by, ticked.length, preamble], ['list item', 1, 'Never push.\n\nUse npm.']);
    assert.equal(withPreamble(tasks, preamble).value[1].text, 'Never push.\n\nUse npm.\n\nb');
    assert.match(withPreamble(tasks, 'x'.repeat(100_000)).problem, /line 9 has 100,003 characters/);
  });

  it('ends a section at a higher heading', () => {
    const { tasks, unseen } = split('## A\n## B\nb\n# Notes\nn');
    assert.deepEqual([tasks[1].text, unseen], ['## B\nb', [{ text: '# Notes\nn', line: 4 }]]);
  });

  it('gives titles that are one plain line', () => {
    assert.deepEqual(
      split(`## [ ] Fix \x1b[2Jit\nmore\n## ${'x'.repeat(200)}`).tasks.map(({ title }) => title),
      ['Fix ␛[2Jit', `${'x'.repeat(79)}…`],
    );
  });

  it('passes over rules that were put before each task, for its title', () => {
    const ruled = ['## Fix a\n\nx', '## Fix b'].map((text) => `Never push.\n\nUse npm.\n\n${text}`);
    assert.deepEqual(titlesOf([...ruled, 'Same\n\nx', 'Same\n\nx']), ['Fix a', 'Fix b', 'Same', 'Same']);
  });

  it('takes a full queue of the longest prompts', () => {
    const task = (index) => `## ${index}\n${'some words\n'.repeat(10_000)}`.slice(0, 99_999) + '.';
    const tasks = Array.from({ length: 100 }, (_, index) => task(index));
    assert.ok(textsOf(tasks.join('\n\n')).every((text, index) => text === tasks[index]));
  });

  const refusals = [
    ['an empty file', ' \r\n\n', /^it is empty$/],
    ['front matter alone', '---\na: b\n---\n', /^it is empty$/],
    ['a title alone', '# Tonight', /no task/],
    ['a file that is all done', '- [x] a', /all its tasks are ticked/],
    ['too many tasks', '- a\n'.repeat(101), /101 tasks, and a queue holds at most 100/],
    ['too long a task', `- a\n- ${'b'.repeat(100_001)}`, /line 2 has 100,001 characters/],
    ['a huge list', '- a\n'.repeat(500_000), /more than 10,000 headings/],
    ['millions of short lines', 'a\n'.repeat(3_000_000), /more than 2,000,000 lines/],
    ['deep nesting', `${'> - '.repeat(500)}a\n`.repeat(500), /more than 10,000 headings/],
    ['a line of brackets and stars', '[*a_'.repeat(500_000), /line 1 has 2,000,000 characters/],
  ];
  for (const [name, text, problem] of refusals)
    it(`refuses ${name}`, () => assert.match(splitTasks(text).problem, problem));
});
