import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { TASK } from '../../support/hostWorld';
import { answer, apiError, inOrder, limitUntil, useTool } from '../../support/mockApi';
import { writeJson, writeScript } from '../../support/profile';
import { configure, meetLimit, newSession, PROMPT, QUICK_SETTINGS, shareWorkbench } from '../../support/uiSuite';
import { until } from '../../support/wait';

async function queue(workbench, text) {
  await workbench.auto('Queue Prompt');
  await workbench.fillInput('Queue Prompt', text);
}

describe('the installed extension, in use', () => {
  const inEditor = shareWorkbench({ settings: QUICK_SETTINGS, folders: ['second'] });

  it(
    'says how to start, hides what cannot act, and leads through the demo',
    inEditor(async (workbench) => {
      await workbench.run('View: Show Claude Auto');
      await workbench.page.locator('.welcome-view-content', { hasText: 'Try a Demo' }).waitFor();
      const offered = await until(
        async () =>
          (await workbench.search('Claude Auto: ')).includes('Claude Auto: New Session') && workbench.choices(),
      );
      assert.deepEqual(
        offered.filter((title) => /Resume|End Session|Move|Show Actions/.test(title)),
        [],
      );

      await workbench.run('Welcome: Open Walkthrough...');
      await workbench.pick('Get Started with Claude Auto');
      await workbench.page.locator('.getting-started-step', { hasText: 'Watch it resume' }).click();
      await workbench.page.locator('.getting-started-step .monaco-button', { hasText: 'Try a Demo' }).click();
      await workbench.shows(/stand-in for claude[^]*hit your demo limit/);
      await workbench.statusShows(/resumes in/);
      await workbench.told(/Demo: .*has resumed/);
      await workbench.shows(/❯ continue[^]*Back at work/);
      assert.deepEqual(workbench.api.texts, []);
      await workbench.run('View: Close All Editors');
    }),
  );

  it(
    'shows the queue to edit, reorder and remove, and a timeline that survives a reload @slow',
    inEditor(async (workbench) => {
      // A countdown of days does not redraw the rows under a click.
      const resetAt = await meetLimit(workbench, 50.5 * 3600, 'seven_day');
      fs.writeFileSync(`${workbench.project}/notes.txt`, 'from the selection\nsecond line');
      for (const text of ['alpha', 'beta', 'gamma']) await queue(workbench, text);
      await workbench.run('View: Show Claude Auto');
      await workbench.rowsShow(
        /project ?waiting, resumes in .*\n1\. alpha.*\n2\. beta.*\n3\. gamma.*\n.*hit a usage limit/,
      );
      await workbench.clickInRow('gamma', 'Move Up');
      await workbench.rowsShow(/2\. gamma/);
      await workbench.clickInRow('beta', 'Remove Prompt');
      await until(async () => !/3\. beta/.test((await workbench.treeRows()).join()));
      await workbench.clickInRow('alpha', 'Edit Prompt');
      await workbench.editorShows(/# Task 1/);
      await workbench.press('End');
      await workbench.page.keyboard.insertText(' [x](command:y)');
      await workbench.press('Control+S');
      await workbench.rowsShow(/1\. alpha \[x\]/);

      await workbench.run('Go to File...');
      await workbench.page.keyboard.type('notes.txt');
      await workbench.pick('notes.txt');
      await until(async () => /second line/.test(await workbench.editorText()));
      await workbench.press('Control+A');
      await workbench.statusShows(/selected/);
      await queue(workbench, '');
      await workbench.rowsShow(/3\. from the selection/);
      await workbench.run('View: Close All Editors');

      await workbench.reload();
      await workbench.rowsShow(/1\. alpha \[x\][^]*hit a usage limit/);
      workbench.jumpTo(resetAt);
      await workbench.told(/finished the queued prompts/);
      assert.deepEqual(workbench.api.texts, [
        TASK,
        'continue',
        'alpha [x](command:y)',
        'gamma',
        'from the selection\nsecond line',
      ]);
      await workbench.rowsShow(/project ?idle[^]*finished the queued[^]*has resumed[^]*hit a usage limit/);
    }),
  );

  it(
    'calls for the user at a dialog that they are not looking at, here and at the webhook',
    inEditor(async (workbench) => {
      const posts = [];
      const server = http
        .createServer(async (request, response) => response.end(void posts.push(await json(request))))
        .listen(0, '127.0.0.1');
      await until(() => server.listening);
      await configure(workbench, 'webhookUrl', `http://127.0.0.1:${server.address().port}/`);
      await newSession(workbench);
      workbench.api.reply = inOrder(useTool('Bash', { command: 'touch approved' }), answer());
      await workbench.submit(TASK);
      await workbench.statusShows(/Claude needs you/);
      await workbench.run('View: Toggle Panel Visibility');
      await workbench.page.locator('.activitybar .badge[aria-label*="1 session needs you"]').waitFor();
      await workbench.answer(/Claude is waiting for you.*touch approved/, 'Show Terminal');
      await workbench.shows(/Do you want to proceed/);
      workbench.jumpTo(workbench.in(60));
      await until(() => posts.length > 0);
      assert.deepEqual(
        posts.map(({ event }) => event),
        ['dialog'],
      );
      server.close();
    }),
  );

  it(
    "shows only problems when told to, with Claude's words as plain text",
    inEditor(async (workbench) => {
      await configure(workbench, 'notifications', 'problems');
      const resetAt = await meetLimit(workbench);
      workbench.api.reply = apiError(418, 'teapot_error', 'See [this](command:workbench.action.quit)');
      workbench.jumpTo(resetAt);
      const problem = await workbench.told(/needs you.*See \[this\]\(command:workbench.action.quit\)/);
      await workbench.toldOnly(problem, /project/);
    }),
  );

  it(
    'runs a prompt in the background across a limit and a reload, and opens its result @slow',
    inEditor(async (workbench) => {
      const resetAt = workbench.in(900);
      workbench.api.reply = limitUntil(resetAt, answer('The background answer.'));
      await workbench.auto('Run Prompt in Background');
      await workbench.fillInput('Run Prompt in Background', 'Summarise the repository');
      await workbench.pick('New Conversation');
      await workbench.statusShows(/resumes in/);
      await workbench.reload();
      await workbench.statusShows(/resumes in/);
      workbench.jumpTo(resetAt);
      await workbench.answer(/background run has finished.*The background answer/, 'Open Result');
      await until(async () => /The background answer/.test(await workbench.editorText()));
      assert.deepEqual(workbench.api.texts, ['Summarise the repository', 'continue']);
      await workbench.run('View: Close All Editors');
    }),
  );

  it(
    "gives shells a claude-auto with the workspace's settings, whose session shows here and whose screen it can explain",
    inEditor(async (workbench) => {
      await configure(workbench, 'continueText', 'from settings');
      const resetAt = workbench.in(900);
      workbench.api.reply = limitUntil(resetAt);
      await workbench.run('Terminal: Create New Terminal');
      await workbench.shows(/project[#$]/);
      await workbench.submit(`claude-auto "${TASK}"`);
      await workbench.statusShows(/resumes in/);
      await workbench.auto('Save Screen…');
      await until(async () => (await workbench.inputValue()).endsWith('claude-screen.cast'));
      await workbench.press('Enter');
      await workbench.told(/Saved/);
      workbench.jumpTo(resetAt);
      await workbench.told(/has resumed/);
      assert.deepEqual(workbench.api.texts, [TASK, 'from settings']);
      await workbench.auto('End Session');
      await workbench.shows(/project[#$]\s*$/);
      await workbench.submit('claude-auto explain claude-screen.cast');
      await workbench.shows(/"kind":"usage-limit"/);
    }),
  );

  it(
    'names a claude that is missing or fails at once, and leaves the terminal readable',
    inEditor(async (workbench) => {
      await configure(workbench, 'claudePath', '/no/such/claude');
      await workbench.auto('New Session');
      await workbench.shows(/\/no\/such\/claude does not exist/);
      await workbench.answer(/Claude Code was not found/, 'Open Setting');
      await workbench.page.locator('.settings-editor .setting-item-label', { hasText: 'Claude Path' }).waitFor();
      await workbench.press('Escape');
      await workbench.run('View: Close All Editors');

      await configure(
        workbench,
        'claudePath',
        writeScript(`${workbench.home}/broken`, '#!/bin/sh\necho "libfoo is missing"\nexit 3'),
      );
      await workbench.auto('New Session');
      await workbench.told(/exited with code 3.*libfoo is missing/);
      await workbench.shows(/libfoo is missing[^]*exited with code 3/);
    }),
  );

  it(
    'reports the set-up',
    inEditor(async (workbench) => {
      await configure(workbench, 'defaultWait', '5');
      await workbench.auto('Check Setup');
      const report = await workbench.editorShows(/PROBLEM/);
      assert.match(
        report,
        /claude: ~\/\.local\/bin\/claude, 2\.1\.\d+ \(Claude Code\)[^]*Sessions run on: .*node[^]*Pty: starts[^]*A new session: the plugin, which Claude Code loads[^]*for ~\/project[^]*PROBLEM: claudeAuto\.defaultWait/,
      );
      await workbench.run('View: Close Editor');
      await until(async () => !(await workbench.editorText()).includes('PROBLEM'));
    }),
  );

  it(
    "offers once to import another tool's file, and has a workspace's arguments confirmed once @slow",
    inEditor(async (workbench) => {
      fs.writeFileSync(
        `${workbench.project}/.claude-auto.conf`,
        '\ufeff# mine\r\ndefault-wait = "15m"\r\nverbose=true\r\nclaude-flags=--model sonnet --dangerously-skip-permissions\r\n',
      );
      fs.writeFileSync(workbench.state('sessions', 'deadbeef.json'), '{"version":99,"id":"deadbeef"}');
      await workbench.reload();
      await workbench.told(/deadbeef\.json is from a newer version/);
      await workbench.answer(/can import/, 'Import Settings');
      assert.match(
        await workbench.dialog.innerText(),
        /defaultWait: "10m" → "15m"[^]*verbose has no equivalent[^]*skip-permissions is never imported/,
      );
      await workbench.dialog.getByText('Import', { exact: true }).click();
      await workbench.told(/Imported 2 settings/);
      const written = JSON.parse(fs.readFileSync(`${workbench.project}/.vscode/settings.json`, 'utf8'));
      assert.deepEqual(written, { 'claudeAuto.defaultWait': '15m', 'claudeAuto.claudeArgs': ['--model', 'sonnet'] });
      fs.rmSync(workbench.state('sessions', 'deadbeef.json'));

      await workbench.auto('New Session');
      assert.match(await workbench.dialog.innerText(), /"--model","sonnet"/);
      await workbench.dialog.getByText('Use These Settings').click();
      await workbench.shows(PROMPT);
      await workbench.auto('New Session');
      await until(
        () => workbench.records().filter(({ launch }) => launch.args.join() === '--model,sonnet').length === 2,
      );
      fs.rmSync(`${workbench.project}/.vscode`, { recursive: true });
    }),
  );

  it(
    'asks which folder in a multi-root workspace, and for a folder where none is open @slow',
    inEditor(async (workbench) => {
      writeJson(`${workbench.home}/both.code-workspace`, { folders: [{ path: 'project' }, { path: 'second' }] });
      writeJson(`${workbench.home}/second/.vscode/settings.json`, { 'claudeAuto.continueText': 'in the second' });
      await workbench.closeWindow();
      await workbench.open({ ew: 'true' });
      await workbench.auto('New Session');
      await workbench.told(/No folder is open/);
      await workbench.closeWindow();

      await workbench.openWorkspace(`${workbench.home}/both.code-workspace`);
      const resetAt = workbench.in(900);
      workbench.api.reply = limitUntil(resetAt);
      await queue(workbench, TASK);
      await workbench.pick('second');
      await workbench.statusShows(/resumes in/);
      workbench.jumpTo(resetAt + 60_000);
      await workbench.told(/^second: .*has resumed/);
      assert.deepEqual(workbench.api.texts, [TASK, 'in the second']);
    }),
  );
});
