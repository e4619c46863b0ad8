import assert from 'node:assert/strict';
import { pageOf, reportAsText, rulesFor } from '../../../src/core/tasks/report';
import { newTask, Problem } from '../../../src/core/tasks/task';
import { conversationHtml, reportHtml } from '../../../src/editor/report/reportHtml';

describe("a night's report", () => {
  const options = { now: 100_000 };
  const task = (number, text, more) => ({
    ...newTask({ id: `t${number}`, text, check: 'npm test' }, 2),
    number,
    outcome: 'finished',
    check: 'passed',
    startedAt: number * 1000,
    endedAt: (number + 1) * 1000,
    answer: null,
    changes: { commits: 0, files: 0, subjects: [], paths: [] },
    ...more,
  });
  const having = (type, detail) => ({ problems: [{ type, detail }] });
  const reportOn = (...tasks) => ({
    ...{ id: 'abc', name: 'app', cwd: '/app', night: { branch: 'night/2027-01-12', worktree: '/app/w' } },
    ...{ needs: [], resumeAt: null, waitsFor: null, waitedMs: 0, blockedMs: 0, tasks, lastPrompt: null },
  });

  it('opens with the verdict and a line for each task, and ends with how to take the work', () => {
    const lines = reportAsText(
      reportOn(
        task(1, 'Add a total', {
          ranges: [{ from: 'a1', to: 'b2' }],
          changes: { commits: 1, files: 2, subjects: [], paths: [] },
        }),
        task(2, 'Round the tax half-even', {
          ...having('check-failed', '12 passing\n1 failing\n\nat tax.js:3'),
          ...{
            outcome: 'stopped',
            check: 'failed',
            aside: 'night/2027-01-12-task-2',
            ranges: [{ from: 'b2', to: 'c3' }],
          },
        }),
        task(3, 'Add a currency field', having('asked', 'Shall I also migrate the old data?')),
        task(4, 'Regenerate the fixtures', having('refused', 'Bash: node scripts/gen-fixtures.js')),
        task(5, 'Look around', { check: null }),
      ),
      options,
    ).split('\n');
    assert.deepEqual(lines.slice(0, 6), [
      '5 tasks: 1 passed, 1 finished, 3 need you    on branch night/2027-01-12',
      '2  failed    Round the tax half-even  npm test: 1 failing; set aside',
      '3  asked     Add a currency field     "Shall I also migrate the old data?"',
      '4  refused   Regenerate the fixtures  Bash: node scripts/gen-fixtures.js',
      '1  passed    Add a total              1 commit, 2 changed files',
      '5  finished  Look around              not checked; changed nothing',
    ]);
    assert.ok(lines.includes('      "Bash(node scripts/gen-fixtures.js)"'));
    assert.match(
      lines.slice(-3).join('\n'),
      /git merge night\/2027-01-12\n.*task 1: +git revert --no-edit a1\.\.b2\n$/,
    );
  });

  for (const type of Problem.shape.type.options) {
    it(`says that nothing needs the user ${type === 'skipped' ? 'after' : 'only without'} a problem of type ${type}`, () => {
      assert.equal(pageOf(reportOn(task(1, 'Do it', having(type, 'why'))), options).isAllWell, type === 'skipped');
    });
  }

  it('says the verdict again where it would scroll out of the terminal', () => {
    const report = reportOn(task(1, 'Ask', { ...having('asked', 'Why?'), answer: 'A line\n'.repeat(30) }));
    const openings = (height) => reportAsText(report, { ...options, height }).match(/^1 task: .*\n1  asked/gm).length;
    assert.deepEqual([24, 80, undefined].map(openings), [2, 1, 1]);
    assert.match(
      reportAsText(report, { ...options, height: 24 })
        .split('\n')
        .slice(-8)
        .join('\n'),
      /1 needs you/,
    );
  });

  it('does not call a task set aside while it runs again', () => {
    const retried = task(1, 'Round', { outcome: 'running', check: null, aside: 'night/2027-01-12-task-1' });
    assert.match(reportAsText(reportOn(retried), options), /^1  running  Round\n[^]*of its last run is set aside/m);
  });

  it('shows the latest batch, and earlier ones on request', () => {
    const report = reportOn(task(1, 'Yesterday', { batch: 1, ...having('asked', 'Why?') }), task(1, 'Today'));
    assert.match(reportAsText(report, options), /^1 task: 1 passed(?![^]*Yesterday)[^]*Nothing needs you/);
    assert.match(
      reportAsText(report, { ...options, all: true }),
      /Today[^]*Earlier, 1 task: 1 needs you\n1  asked  Yesterday/,
    );
  });

  for (const [call, rules] of [
    ['Bash: npm ci && echo "a; b" 2>&1 | tee log', ['Bash(npm ci)', 'Bash(echo "a; b" 2>&1)', 'Bash(tee log)']],
    ['Write: /app/w/src/a.ts', ['Edit(/src/a.ts)']],
    ['Read: /etc/hosts', ['Read(//etc/hosts)']],
    ['Edit: C:\\other\\a.ts', ['Edit(//c/other/a.ts)']],
    ['WebFetch: https://example.com:8080/page', ['WebFetch(domain:example.com)']],
    ['mcp__db__query: select 1', ['mcp__db__query']],
    ['WebSearch', ['WebSearch']],
  ]) {
    it(`names the rules for ${call}`, () => assert.deepEqual(rulesFor(call, '/app/w'), rules));
  }

  it('draws tasks, waits and checks to scale', () => {
    const spans = [
      { type: 'wait', from: 1200, to: 1700 },
      { type: 'check', from: 1900, to: 2000 },
    ];
    const page = pageOf(reportOn(task(1, 'One', { spans }), task(2, 'Two')), options);
    const html = reportHtml('app', page, { ofPage: [], ofTask: () => [] }, options);
    assert.deepEqual(
      [...html.matchAll(/class="(\w+)[^"]*" style="left:(\d+).*?width:(\d+)/g)].map((each) => each.slice(1).join(' ')),
      ['task 0 50', 'wait 10 25', 'check 45 5', 'task 50 50'],
    );
  });

  it('leaves room for the work beside hours of waiting', () => {
    const long = { endedAt: 9_003_000, spans: [{ type: 'wait', from: 2500, to: 9_002_500 }] };
    const page = pageOf(reportOn(task(1, 'One'), task(2, 'Two', long)), options);
    const html = reportHtml('app', page, { ofPage: [], ofTask: () => [] }, options);
    assert.deepEqual(html.match(/(?<=;width:)\d+/g), ['35', '64', '28']);
    assert.match(html, /<b>2h 30m<\/b>/);
  });

  it("keeps Claude's words text in the editor", () => {
    const words =
      '"><script>x</script> [Quit](command:quit) ![](https://x/y) <command:quit> [a]\n\n[a]: command:quit\x1b';
    const hostile = task(1, words, {
      answer: words,
      aside: words,
      checkCommand: words,
      ...having('check-failed', words),
    });
    const page = pageOf({ ...reportOn(hostile), needs: [words], name: words }, options);
    const messages = ['prompt', 'answer', 'tool'].map((type) => ({ type, text: words }));
    for (const html of [
      reportHtml(words, page, { ofPage: [], ofTask: () => [] }, options),
      conversationHtml(words, 'c1', messages),
    ]) {
      assert.doesNotMatch(html, /<script|<img|href="[^#]/);
      assert.deepEqual([html.includes('[Quit](command:quit)'), html.includes('\x1b')], [true, false]);
    }
  });
});
