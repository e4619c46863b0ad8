import assert from 'node:assert/strict';
import { TASK_LINE } from '../../../src/core/tasks/taskFile';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { badNight, CHECK } from '../../support/checkedNight';
import { killHost } from '../../support/command';
import { TASK } from '../../support/hostWorld';
import { answer, apiError, inOrder, limit, limitUntil, slowAnswer, useTool } from '../../support/mockApi';
import { openPanel } from '../../support/outside';
import { writeJson } from '../../support/profile';
import { withQuota } from '../../support/quota';
import { signal } from '../../support/processes';
import { configure, meetLimit, newSession, PROMPT, QUICK_SETTINGS, reset, shareWorkbench } from '../../support/uiSuite';
import { until } from '../../support/wait';

describe('the installed extension, over a night', () => {
  const claudeSettings = { permissions: { defaultMode: 'default', allow: ['Bash'] } };
  const inEditor = shareWorkbench({ settings: QUICK_SETTINGS, claudeSettings });

  it(
    'resumes through the plugin, once, and leaves a draft as it is',
    inEditor(async (workbench) => {
      await workbench.told(/can also resume Claude Code in its chat panel/);
      const resetAt = await meetLimit(workbench);
      await workbench.type('half a thought');
      await workbench.shows(/❯ half a thought/);
      workbench.jumpTo(resetAt);
      await workbench.shows(/Prompt from the .* plugin[^]*Finished[^]*❯ half a thought/);
      await workbench.auto('Check Setup');
      await workbench.editorShows(/A new session: the plugin[^]*project: the plugin, which answers/);
      await workbench.run('View: Revert and Close Editor');
      assert.deepEqual(workbench.api.texts, [TASK, 'continue']);
    }),
  );

  it(
    'shows the quota, and says what a stalled turn was doing',
    inEditor(async (workbench) => {
      await configure(workbench, 'stallAfter', '2s');
      await workbench.run('View: Show Claude Auto');
      await newSession(workbench);
      workbench.api.reply = withQuota(
        { '7d': [0.42, workbench.in(86_400)] },
        inOrder(answer(), useTool('Bash', { command: 'tail -f /dev/null' })),
      );
      await workbench.submit(TASK);
      await workbench.rowsShow(/Quota ?weekly 42% used.*as of under a minute ago/);
      await workbench.page.locator('.statusbar-item', { hasText: 'Claude Auto' }).hover();
      await workbench.page.locator('.monaco-hover', { hasText: /weekly 42% used/ }).waitFor();
      await workbench.submit('Watch the log');
      await workbench.told(/no progress.*tail -f \/dev\/null/);
    }),
  );

  it(
    'names each session that needs the user, in the morning @slow',
    inEditor(async (workbench) => {
      let answerNow;
      const closed = new Promise((resolve) => (answerNow = resolve));
      const replies = {
        ask: useTool('Write', { file_path: `${workbench.project}/new`, content: '' }),
        pay: apiError(400, 'invalid_request_error', 'Your credit balance is too low to access the Anthropic API.'),
      };
      workbench.api.reply = (call) => closed.then(() => replies[call.text](call));
      for (const [index, text] of Object.keys(replies).entries()) {
        await newSession(workbench);
        await until(() => workbench.records().length > index);
        await until(async () => !(await workbench.terminalText()).includes('ask'));
        await workbench.shows(PROMPT);
        await workbench.submit(text);
        await until(() => workbench.api.texts.includes(text));
      }
      await workbench.closeWindow();
      answerNow();
      await until(() => workbench.records().every(({ timeline }) => timeline.some(({ level }) => level === 'problem')));
      await workbench.open();
      await workbench.told(/While you were away.*project: Claude is waiting for you.*project 2: .*out of credit/);
    }),
  );

  it(
    'runs a file of eight tasks through two limits and a killed host, and reports on them @slow',
    inEditor(async (workbench) => {
      const { api, project } = workbench;
      const git = (...args) => execFileSync('git', args, { cwd: project, env: workbench.env });
      const numbers = [1, 2, 3, 4, 5, 6, 7, 8];
      const sections = [...numbers, 9].map((number) => `## Task ${number}\n\nDo part ${number}.`);
      fs.writeFileSync(`${project}/tasks.md`, `# Tonight\n\nNever push.\n\n${sections.join('\n\n')}\n`);
      git('init', '-q');
      git('config', 'user.name', 'Test');
      git('config', 'user.email', 'test@example.com');
      git('add', '.');
      git('commit', '-qm', 'Begin');
      const resets = { 3: workbench.in(3600), 6: workbench.in(7200) };
      const hostile = '[Quit](command:workbench.action.quit) <img src=x>';
      let current;
      api.reply = (call) => {
        current = /Task (\d)/.exec(call.text)?.[1] ?? current;
        if (call.at < resets[current]) return limit(resets[current])(call);
        if (current === '2' && call.text)
          return useTool('Bash', { command: 'touch two && git add two && git commit -qm "Add two"' })(call);
        return answer(`Part ${current} is done. ${current === '8' ? hostile : ''}`)(call);
      };

      await workbench.run('View: Show Explorer');
      await workbench.run('Refresh Explorer');
      await workbench.pickInMenuOf('tasks.md', 'Queue Tasks from File…');
      await workbench.quickInput.getByText('Queue 9 Tasks from tasks.md for a New Session').waitFor();
      await workbench.quickInput.getByPlaceholder(/^One task for each section/).waitFor();
      for (const row of ['new conversation', '9. Task 9']) await workbench.toggle(row);
      await workbench.quickInput.getByText('Queue 8 Tasks').waitFor();
      await workbench.quickInput.getByRole('button', { name: 'OK' }).click();
      await workbench.answer(/asks for a permission/, 'About Permission Modes');
      await workbench.pageShows(/acceptEdits/);
      await workbench.run('View: Close All Editors');

      const waitsFor = (resetAt) => until(() => workbench.records()[0].recovery.phase.wait?.stop.resetAt === resetAt);
      await waitsFor(resets[3]);
      signal(workbench.records()[0].host.process.pid);
      await workbench.told(/was restarted/);
      workbench.jumpTo(resets[3]);
      await waitsFor(resets[6]);
      await workbench.closeWindow();
      workbench.jumpTo(resets[6]);
      await until(() => workbench.records()[0].timeline.some(({ type }) => type === 'queue-finished'));
      await until(() => {
        workbench.jumpTo(workbench.in(600));
        return workbench.records()[0].life === 'closed';
      });
      const sent = numbers.flatMap((number) => [
        `Never push.\n\n${TASK_LINE}\n\n${sections[number - 1]}`,
        ...(resets[number] ? ['continue'] : []),
      ]);
      assert.deepEqual(api.texts, sent);
      assert.equal(new Set(api.prompts.map(({ conversation }) => conversation)).size, 8);

      await workbench.open();
      await workbench.answer(/While you were away.*finished the queue/, 'Show Report');
      const report = await workbench.pageShows(/8 tasks: 8 finished/);
      const text = await report.innerText();
      assert.deepEqual(text.match(/(?<=Part )\d(?= is done)/g), numbers.map(String));
      assert.deepEqual(
        await report.locator('.note').allInnerTexts(),
        numbers.map((number) => `not checked; ${number === 2 ? '1 commit, 1 changed file' : 'changed nothing'}`),
      );
      assert.match(text, /Nothing needs you[^]*waited out on limits: (1h 5\dm|2h 0\dm)[^]*Add two/);
      assert.ok(text.includes(hostile));
      assert.deepEqual([await report.locator('.words a').count(), await report.locator('img').count()], [0, 0]);

      await report.getByText('Show Session').click();
      await workbench.shows(/Part 8 is done/);
      await workbench.run('Terminal: Kill the Active Terminal Instance');
      await until(() => workbench.records()[0].life === 'closed');
      assert.equal(workbench.records()[0].recovery.tasks.length, 8);
      await report.getByText('Conversation', { exact: true }).nth(3).click();
      await workbench.pageShows(/claude --resume[^]*Part 4 is done/);
      assert.equal(workbench.records().length, 1);
      await workbench.run('View: Close All Editors');
      await workbench.run('View: Show Claude Auto');
      await workbench.rowsShow(/8\. Task 8 ?finished, not checked[^]*Sent: Task 8[^]*Sent: Task 7/);
      assert.deepEqual(api.texts, sent);
    }),
  );

  it(
    'runs a checked night, in which each bad task costs one task, and shows its diffs',
    inEditor(async (workbench) => {
      for (const name of fs.readdirSync(workbench.project))
        fs.rmSync(`${workbench.project}/${name}`, { recursive: true });
      // The suite allows every command, and one must be refused.
      writeJson(`${workbench.project}/.claude/settings.local.json`, { permissions: { ask: ['Bash(node scripts/*)'] } });
      const { user, night, replies, write, ...course } = badNight(workbench);
      const openList = async () => {
        await workbench.run('View: Show Explorer');
        await workbench.run('Refresh Explorer');
        await workbench.pickInMenuOf('TODO.md', 'Queue Tasks from File…');
      };
      await openList();
      for (const row of ['Run as a night', 'Check each task', 'Permission mode']) await workbench.toggle(row);
      await workbench.quickInput.getByText('Queue 7 Tasks from TODO.md for a Night').waitFor();
      await workbench.quickInput.getByRole('button', { name: 'OK' }).click();
      await workbench.fillInput('Check Each Task', CHECK);
      await workbench.pick('acceptEdits');
      await workbench.told(/uncommitted changes in notes\.txt/);
      await workbench.told(/goes to sleep/);

      await course.hangingCheck();
      await killHost(workbench);
      await course.passLimit();
      course.assertOutcome();

      await workbench.run('View: Show Claude Auto');
      await workbench.rowsShow(/1\. Add the totals ?passed\n2\. Round the tax half-even ?failed/);
      await workbench.auto('Show Report');
      const report = () => workbench.pageShows(/7 tasks: \d passed[^]*git merge night/);
      assert.match(await (await report()).innerText(), /3 passed, 4 need you[^]*1 failing; set aside/);
      await (await report()).locator('#task-1-2').getByText('Diff').click();
      await workbench.page.locator('.multiDiffEditor', { hasText: /tax\.js[^]*BUG/ }).waitFor();
      await workbench.run('View: Close Editor');

      replies['Round the tax half-even'] = inOrder(write('tax.js', '// Half-even\n'), answer());
      await (await report()).locator('#task-1-2').getByText('Retry…').click();
      await workbench.fillInput('Retry: Round the tax', 'Use Math.round');
      await workbench.pageShows(/4 passed, 3 need you/);
      assert.equal(user.git('show', `${night().branch}:tax.js`), '// Half-even\n');

      await openList();
      await workbench.quickInput.getByText(/for a Night/).waitFor();
      await workbench.quickInput.getByText(CHECK).waitFor();
      await workbench.closeQuickInput();
      await workbench.run('View: Close All Editors');
    }),
  );

  it(
    'protects a plain claude, and a chat panel, which get a row, a countdown and their resume',
    inEditor(async (workbench) => {
      const plugin = `${workbench.env.CLAUDE_CONFIG_DIR}/skills/claude-auto`;
      await workbench.auto('Protect All Sessions');
      const terms = await workbench.dialog.innerText();
      assert.match(terms, /goes on after you close[^]*\/reload-plugins/);
      assert.deepEqual([terms.includes(plugin), fs.existsSync(plugin)], [true, false]);
      await workbench.confirm('Protect All Sessions');
      await workbench.told(/now protected/);

      await workbench.run('View: Show Claude Auto');
      await workbench.page.locator('.welcome-view-content', { hasText: 'Protect All Sessions is on' }).waitFor();
      await workbench.run('Terminal: Create New Terminal');
      await workbench.shows(/project[#$]/);
      await workbench.submit('~/.local/bin/claude');
      await workbench.shows(PROMPT);
      await workbench.rowsShow(/project \(terminal\) ?idle/);
      assert.deepEqual(workbench.records(), []);
      const resetAt = workbench.in(900);
      workbench.api.reply = limitUntil(resetAt);
      await workbench.submit(TASK);
      await workbench.statusShows(/resumes in/);
      await workbench.rowsShow(/project \(terminal\) ?waiting, resumes in 1\dm/);

      fs.writeFileSync(`${workbench.project}/notes.md`, '');
      await workbench.auto('Queue Prompt');
      await workbench.fillInput('Then Pick a Session', 'Read @notes.md');
      await workbench.pick('project (terminal)');
      await workbench.told(/@file goes to this session as plain text/);
      await workbench.run('Terminal: Create New Terminal');
      await until(async () => !(await workbench.terminalText()).includes(TASK));
      await workbench.answer(/project \(terminal\): .*usage limit/, 'Show Conversation');
      await workbench.shows(/hit your 5-hour limit/);
      workbench.jumpTo(resetAt);
      await workbench.told(/project \(terminal\): .*finished the queued/);
      assert.deepEqual(workbench.api.texts, [TASK, 'continue', 'Read @notes.md']);

      // Ending it leaves its claude, which is watched again from its next stop.
      const stopAgain = async () => {
        workbench.api.reply = limit(workbench.in(900));
        await workbench.submit('One more thing');
        await workbench.statusShows(/resumes in/);
      };
      await stopAgain();
      await workbench.clickInRow('project (terminal)', 'End Session');
      await workbench.confirm('End Session');
      await workbench.told(/Claude keeps running where you started it/);
      await workbench.rowsShow(/^project \(terminal\) ?idle$/);
      await stopAgain();
      await workbench.run('Terminal: Kill the Active Terminal Instance');
      await workbench.answer(/project \(terminal\): .*closed/, 'Cancel');
      await until(async () => !/resumes in/.test(await workbench.statusText()));

      // A chat panel that closes is taken over, in a terminal that the user can open.
      await reset(workbench);
      const panel = await openPanel(workbench);
      const panelReset = workbench.in(900);
      let finish;
      workbench.api.reply = limitUntil(panelReset, slowAnswer(new Promise((resolve) => (finish = resolve))));
      panel.say(TASK);
      await workbench.answer(/project \(chat panel\): .*usage limit/, 'Show Conversation');
      await workbench.told(/runs in the chat panel of another editor/);
      await panel.close();
      await workbench.told(/\(chat panel\): .*has closed/);
      workbench.jumpTo(panelReset);
      await workbench.answer(/\(chat panel\): .*has resumed/, 'Show Terminal');
      await workbench.shows(/Prompt from the .* plugin/);
      await workbench.answer(/\(chat panel\): .*has closed/, 'Cancel');
      await workbench.told(/nothing to cancel/);

      // Opened again meanwhile, the panel gets it back after the turn, and our terminal goes.
      const again = await openPanel(workbench, { resume: workbench.records()[0].conversation.id });
      await workbench.told(/\(chat panel\): .*finishes this turn/);
      finish();
      await workbench.told(/\(chat panel\): .*back in the Claude that you have opened/);
      await until(async () => (await workbench.tabNames()).length === 0);
      assert.deepEqual(workbench.api.texts, [TASK, 'continue']);
      await again.close();

      await workbench.auto('Stop Protecting All Sessions');
      await workbench.told(/The plugin is removed/);
      assert.equal(fs.existsSync(plugin), false);
    }),
  );
});
