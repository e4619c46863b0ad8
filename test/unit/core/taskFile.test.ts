import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { repeatOf, splitTasks, TASK_LINE, withContext } from '../../../src/core/tasks/taskFile';

function split(text, reading?) {
  const result = splitTasks(text, reading);
  assert.ok(result.ok, result.problem);
  return result.value;
}
const textsOf = (text) => split(text).tasks.map((task) => task.text);
const titlesOf = (text, reading?) => split(text, reading).tasks.map((task) => task.title);
function promptsOf(text) {
  const { tasks, context } = split(text);
  return withContext(tasks, context).value.map((task) => task.text);
}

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
    ['ticked sections', '## [x] A\none\n## 2. [X] B\n## [ ] C\n- [x] a\n- [ ] b', ['## [ ] C\n- [ ] b']],
    ['a section whose items are all ticked', '## Fix a\n- [ ] a\n## Fix b\nb\n- [x] c', ['## Fix a\n- [ ] a']],
    ['an open step under a ticked item', '- [x] a\n  - [ ]* b\n- [ ] c', ['c']],
    ['items with a dot, or no space before the box', '• a\n-[ ] b\n-[x] c\n- [] d', ['a', 'b', 'd']],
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

  it('keeps tasks that are only a heading, but for a title', () => {
    assert.deepEqual(textsOf('# A\n# B\n# C\nmore'), ['# A', '# B', '# C\nmore']);
    assert.deepEqual(textsOf('# A\n# B\nmore'), ['# A', '# B\nmore']);
    assert.deepEqual(promptsOf('# Garden\n# A\none\n# B\ntwo'), ['# A\none', '# B\ntwo']);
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

  it('ends a section at a higher heading', () => {
    const { tasks, context } = split('## A\n## B\nb\n# Notes\nn');
    assert.deepEqual([tasks[1].text, context], ['## B\nb', [{ text: '# Notes\n\nn', line: 4 }]]);
  });

  it('gives titles that are one plain line', () => {
    assert.deepEqual(
      split(`## [ ] Fix \x1b[2Jit\nmore\n## ${'x'.repeat(200)}`).tasks.map(({ title }) => title),
      ['Fix ␛[2Jit', `${'x'.repeat(79)}…`],
    );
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
    ['a huge list', '- a\n'.repeat(500_000), /more than 20,000 headings/],
    ['millions of short lines', 'a\n'.repeat(3_000_000), /more than 2,000,000 lines/],
    ['deep nesting', `${'> - '.repeat(500)}a\n`.repeat(5000), /more than 20,000 headings|has [\d,]+ characters/],
    ['a huge table', `|Task|Status|\n|-|-|\n${'|a|open|\n'.repeat(500_000)}`, /more than 20,000 headings/],
    [
      'a file with nothing open',
      '## Blocked\n- a\n## Done\n- b',
      /none of its tasks is open: 1 done \(line 4\), 1 blocked \(line 2\)/,
    ],
    ['statuses in unknown words', '|Task|Status|\n|-|-|\n|a|mulling|', /1 with a status that is not known \(line 3\)/],
    [
      'a finished plan with notes',
      '## Phase 1\nAim: x\n- [X] T001 a\n## Hosting\n- b\n## Notes\n- c',
      /all its tasks are ticked/,
    ],
    ['notes alone', '## Overview\nx\n## Notes\n- y', /it has no task, only/],
    ['a table of something else', '|Port|Host|\n|-|-|\n|1|a|', /no column "Task" or "Status"/],
    ['JSON', '{ "stories": [{ "title": "a", "passes": true }] }', /it is JSON/],
    ['a line of brackets and stars', '[*a_'.repeat(500_000), /line 1 has 2,000,000 characters/],
  ];
  for (const [name, text, problem] of refusals)
    it(`refuses ${name}`, () => assert.match(splitTasks(text).problem, problem));
});

describe('task files of each convention', () => {
  const folder = path.join(__dirname, '../../fixtures/tasks');
  for (const name of fs.readdirSync(folder).filter((file) => file.endsWith('.md'))) {
    it(name, () => {
      const read = (file) => fs.readFileSync(path.join(folder, file), 'utf8');
      const { tasks, never, each = [] } = JSON.parse(read(name.replace(/md$/, 'json')));
      const prompts = promptsOf(read(name));
      for (const pasted of [read(name).replaceAll(' ', '\u00A0'), read(name).replace(/.+/g, '\x1b[31m$&\x1b[0m')])
        assert.deepEqual(titlesOf(pasted), titlesOf(read(name)));
      assert.deepEqual(
        prompts.map((prompt) => [...tasks, ...each, ...never].filter((words) => prompt.includes(words))),
        tasks.map((words) => [words, ...each]),
      );
    });
  }
});

describe('what is done, dropped or blocked', () => {
  const marked = [
    ...['✅ X', 'X ✅', 'X ✔️ (2027-01-02)', 'X ✓', '~~X~~', '**~~X~~** moved to the app', '<del>X</del>', '⛔ X'],
    ...['X DONE', 'DONE X', 'DONE: X', '[DONE] X', 'X (done)', 'X - done', 'X — Completed on Monday', '**Done** X'],
    ...[
      'X [BLOCKED]',
      'X (blocked: no key)',
      'X (blocked by legal)',
      'X (waiting on Sam)',
      "X (won't fix)",
      'X #blocked',
    ],
    ...[
      'X CANCELLED',
      'X. Done.',
      'X ✅ see the log',
      'X (no longer needed)',
      '[x] X',
      '[-] X',
      '[!] X',
      '[>] X',
      'X (deferred to v2)',
    ],
  ].map((label) => label.replace(/\bX\b/, 'Wipe the disk'));
  for (const label of marked) {
    it(`is never sent: ${label}`, () => {
      const files = [
        `- ${label}\n- Oil it`,
        `- [ ] Oil it\n- [ ] ${label.replace(/^\[.\] (.*)/, '$1 DONE')}`,
        `## 1. ${label}\nWipe\n## Oil it`,
      ];
      for (const file of files)
        assert.deepEqual(
          promptsOf(file).map((prompt) => prompt.replace('## ', '')),
          ['Oil it'],
          file,
        );
    });
  }

  const headings = [
    ...['Done', '✅ Completed tasks', 'Recently completed', 'Done (this week)', 'Shipped in v2', 'Archive', 'Erledigt'],
    ...[
      "Won't do",
      'Won’t fix',
      'Cancelled / dropped',
      'Not doing',
      'Blocked',
      'Waiting on others',
      'On hold',
      'Icebox',
    ],
    ...[
      'Someday / maybe',
      'Needs a human',
      'Not for Claude',
      'Tasks completed',
      'In review',
      'Phase 1: Setup - COMPLETE! ✅',
      'Phase 2 (blocked)',
    ],
  ];
  for (const heading of headings) {
    it(`is never sent from under "${heading}"`, () => {
      for (const entries of ['- Wipe', '- [ ] Wipe', '### Wipe the disk\nWipe'])
        assert.deepEqual(promptsOf(`## ${heading}\n${entries}\n## To do\n- Oil it`), ['Oil it'], entries);
    });
  }

  const open = [
    ...[
      'Complete the form',
      'Show blocked users',
      'Mark old orders as DONE',
      'Handle the `done` event',
      'Archive old logs',
    ],
    ...[
      'Put a ✅ beside paid bills',
      'Rename "Done" to "Finished"',
      'Keep ~~two~~ three copies',
      'Fix closed-loop control',
    ],
    ...[
      'Add tests (blocked by T003)',
      'Tests first ⚠️ MUST COMPLETE BEFORE 3.3',
      'Fix the [done](done.md) page',
      'Add a waiting room',
    ],
  ];
  for (const label of open) {
    it(`is not: ${label}`, () => {
      assert.deepEqual(titlesOf(`- [ ] ${label}\n- [ ] b`), [label, 'b']);
      assert.deepEqual(titlesOf(`## ${label}\nx\n## Fix b`), [label, 'Fix b']);
    });
  }

  const elsewhere = [
    [
      'a line of status',
      '## Wipe\n**Status:** ✅ Fixed (May)\n## Wipe 2\n- Status: blocked\n## Oil it\nStatus: open',
      ['## Oil it\nStatus: open'],
    ],
    [
      'a line under an item',
      '- [ ] Wipe\n  - Blocked: no key\n- [ ] Oil it\n  - Blocked by: none',
      ['Oil it\n- Blocked by: none'],
    ],
    ['a line in place of a heading', 'Done:\n- Wipe\nTo do:\n- Oil it\n\n**Blocked**\n\n- Wipe', ['Oil it']],
    ['a folded list', '- [ ] Oil it\n\n<details>\n<summary>Done</summary>\n\n- Wipe\n\n</details>', ['Oil it']],
    ['an item in place of a heading', '- Done\n  - Wipe\n- To do\n  - Oil it', ['Oil it']],
    ['steps', '- [ ] Oil it\n  - [x] Wipe\n  - ~~Wipe~~\n  - [ ] Rub', ['Oil it\n- [ ] Rub']],
    ['all the numbered steps', '- [ ] 1. Wipe\n  - [x] 1.1 Wipe\n- [-] 2. Oil it', ['2. Oil it']],
    ['the end of a wrapped item', '- Wipe\n  the disk ✅\n- Oil it', ['Oil it']],
    ['a comment', '- [ ] Oil it\n\n<!--\n- [ ] Wipe\n-->', ['Oil it']],
    [
      'a table of boxes',
      '| Done | Task |\n|-|-|\n| [x] | Wipe |\n| ✅ | Wipe |\n| | ~~Wipe~~ |\n| [ ] | Oil it |',
      ['Oil it'],
    ],
    [
      'a table that sums up',
      '| # | Task | Status |\n|-|-|-|\n| 1 | Wipe | done |\n\n## Task 1: Wipe\n## Task 2: Oil it',
      ['## Task 2: Oil it'],
    ],
  ];
  for (const [name, text, expected] of elsewhere)
    it(`is read from ${name}`, () => assert.deepEqual(promptsOf(text), expected));

  it("follows the file's legend", () => {
    assert.deepEqual(titlesOf('Marks: `[~]` dropped, `[-]` in progress\n\n- [~] a\n- [-] b'), ['b']);
  });

  it('keeps lines of a task that only speak of a state', () => {
    const task = '## Add filters\nThey are:\n- Blocked\n- Open\n- **Done**: when both work';
    assert.deepEqual(promptsOf(task), [task]);
  });

  it('keeps ticks that are only bullets', () => {
    const task = '## Fix a\n**Acceptance criteria:**\n- ✅ It builds\n- ✅ It runs';
    assert.deepEqual(promptsOf(`## ✅ Rules\n- ✅ Test\n- 🚫 Never push\n${task}`), [
      `## ✅ Rules\n\n- ✅ Test\n- 🚫 Never push\n\n${TASK_LINE}\n\n${task}`,
    ]);
  });
});

describe('which parts are the tasks', () => {
  const cases = [
    [
      'task headings under a section of rules',
      '## Constraints\nx\n### Task 1: A\n- [ ] s\n### Task 2: B',
      ['Task 1: A', 'Task 2: B'],
    ],
    [
      'task headings, and not the checklist',
      '## Task 1: A\n## Task 2: B\n## Release checklist\n- [ ] c',
      ['Task 1: A', 'Task 2: B'],
    ],
    ['headings with ids', '## Server\n### BUG-1: A\n## Client\n### UX-2: B\n## Hosting\nx', ['BUG-1: A', 'UX-2: B']],
    [
      'bold lines as task headings',
      '**Task 1: A**\n- [ ] s\n- [ ] t\n\n**Task 2: B**\n\nx',
      ['Task 1: A', 'Task 2: B'],
    ],
    [
      'boxes under topics',
      '## Backend\n- [ ] a\n- [ ] b\n## Build and release\n- [ ] c\n## Hosting\nx',
      ['a', 'b', 'c'],
    ],
    [
      'numbered boxes under any heading',
      '## 1. Add login\n- [ ] 1.1 a\n- [ ] 1.2 b\n## 2. Fix it\n- [ ] 2.1 c',
      ['1.1 a', '1.2 b', '2.1 c'],
    ],
    ['numbered steps beside their task', '- [ ] 1. a\n- [ ] 1.1 s\n- [ ] 2. b\n- [ ] 2.1 t', ['1. a', '2. b']],
    ['boxes after a line of a phase', '## Phase 1\n**Goal**: x\n\n- [ ] a\n## Phase 2\n### Tests\n- [ ] b', ['a', 'b']],
    ['phases with no boxes', '## Overview\nx\n## Phase 1: A\n- s\n## Phase 2: B\n- t', ['Phase 1: A', 'Phase 2: B']],
    ['work under ranks', '## Now\n### Dark mode\nx\n## Later\n### Fix b\n- [ ] s', ['Dark mode', 'Fix b']],
    ['work under topics', '## Backend\n### Fix a\n### Add b\n## Frontend\n### Fix c', ['Fix a', 'Add b', 'Fix c']],
    ['plain items under ranks', '## P0\n- a\n## Nice to have\n- b\n## Low priority\n_None_\n## Notes\n- n', ['a', 'b']],
    [
      'topics beside work',
      '## Context\nx\n## Login flakiness\nx\n## Release notes\nx\n## Cleanup\nx\n## Fix b\n- [ ] s',
      ['Login flakiness', 'Release notes', 'Cleanup', 'Fix b'],
    ],
    [
      'topics with criteria',
      '## Dark mode\nAcceptance criteria:\n- [ ] s\n## Search\n### Steps\n- [ ] t',
      ['Dark mode', 'Search'],
    ],
    [
      'topics that are described',
      '## Password reset\nx\n- [ ] s\n## CSV export\ny\n- [ ] t',
      ['Password reset', 'CSV export'],
    ],
    ['numbered boxes of stories', '## User Story 1\n- [ ] T001 a\n## Dependencies\n### User Story 1\n- x', ['T001 a']],
    ["a plan's tasks, and no other boxes", '## Phase A\n### Task 1: A\n## Manual QA\n- [ ] s', ['Task 1: A']],
    ['one piece of work with its steps', '# Tonight\n## Fix a\n- [ ] s\n- [ ] t', ['Fix a']],
    ['one ticket', '# Add dark mode\n## Context\nx\n## Acceptance criteria\n- [ ] s', ['Add dark mode']],
    ['items, and not the rules', 'Rules:\n- Never push\n\nDo these:\n- a\n- b', ['a', 'b']],
    ['boxes, and not the plain list', 'We use:\n- Node\n\nThen:\n- [ ] a\n\n## Definition of done\n- [ ] d', ['a']],
    [
      'rows under a heading of status',
      '## Status\n|Task|Title|State|\n|-|-|-|\n|T1|Oil it|🔄 in-progress|\n|T2|b|`wontfix`|',
      ['Oil it'],
    ],
  ];
  for (const [name, text, expected] of cases) it(name, () => assert.deepEqual(titlesOf(text), expected));

  it("takes a heading with a box beside a plan's tasks for one of them", () => {
    const { tasks, skipped } = split('## Task 1\n## [x] Docs\n## [ ] Tests');
    assert.deepEqual([tasks.length, skipped], [2, [{ title: 'Docs', line: 2, progress: 'done' }]]);
  });

  it('gives the other reading on request', () => {
    const phases = '## Phase 1\n- [x] a\n## Phase 2\n### Tests\n- [ ] b\n- [ ] c\n## Notes\n- n';
    assert.deepEqual([split(phases).other, titlesOf(phases, 'sections')], ['sections', ['Phase 2']]);
    const work = '## Task 1: A\n- [x] a\n- [ ] b\n- [ ] c\n## Task 2: B\nx';
    assert.deepEqual([split(work).other, titlesOf(work, 'items')], ['items', ['b', 'c', 'Task 2: B']]);
    assert.deepEqual(titlesOf('## A\n- a\n## B\n- b\n## Done\n- c', 'items'), ['a', 'b']);
    assert.match(splitTasks('- a', 'sections').problem, /no section that is a task/);
    assert.match(splitTasks('a\n\nb', 'items').problem, /no list item that is a task/);
  });
});

describe('the context of a task', () => {
  it('is the text in no task, and the headings that say what it is about', () => {
    assert.deepEqual(promptsOf('# Tonight\n\nNever push.\n\n## Backend\n- [ ] a\n## Later\n- [ ] b\n\nUse npm.'), [
      `Never push.\n\n## Later\n\nUse npm.\n\n${TASK_LINE}\n\n## Backend\n\na`,
      `Never push.\n\n## Later\n\nUse npm.\n\n${TASK_LINE}\n\nb`,
    ]);
  });

  it('keeps a rule that stands among finished tasks', () => {
    assert.match(promptsOf('## Tasks\nNever push.\n- [x] a\n## Later\n- [ ] b')[0], /Never push/);
  });

  it('neither makes nor breaks a slash command', () => {
    assert.deepEqual(promptsOf('/api is frozen.\n\n- /review\n- a'), [
      '/review',
      `\\/api is frozen.\n\n${TASK_LINE}\n\na`,
    ]);
  });

  it('counts towards the length of a prompt', () => {
    const { tasks, context } = split(`${'x'.repeat(100_000)}\n\n- a`);
    assert.match(
      withContext(tasks, context).problem,
      /line 3 has 100,0\d\d characters with the text that is in no task/,
    );
  });

  it('does not hide that a task was queued before', () => {
    const [earlier] = promptsOf('Old rules.\n\n## Backend\n- [ ] Add tests');
    const { tasks } = split('New rules.\n\n## Backend\n- [ ] Add tests\n## Frontend\n- [ ] Add tests');
    const day = 86_400_000;
    const repeats = (outcome, endedAt?) =>
      tasks.map((task) => repeatOf(task, [{ text: earlier, outcome, endedAt }], 10 * day));
    assert.deepEqual(repeats('queued'), ['queued already', undefined]);
    assert.deepEqual(repeats('finished', 4 * day), ['finished here in the last week', undefined]);
    assert.deepEqual([repeats('finished', 2 * day)[0], repeats('stopped', 9 * day)[0]], [undefined, undefined]);
  });
});
