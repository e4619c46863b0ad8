import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import { promisify } from 'node:util';
import { queueOf } from '../../../src/core/tasks/task';
import { HostClient } from '../../../src/sessions/client';
import { TASK } from '../../support/hostWorld';
import { answer, apiError, limit } from '../../support/mockApi';
import { writeJson } from '../../support/profile';
import { configure, meetLimit, newSession, PROMPT, QUICK_SETTINGS, shareWorkbench } from '../../support/uiSuite';
import { until } from '../../support/wait';

const recordOf = (workbench, name) => workbench.records().find((record) => record.name === name);

describe('the installed extension, steered by hand', () => {
  const inEditor = shareWorkbench({ settings: QUICK_SETTINGS, folders: ['second'] });

  it(
    'keeps two sessions apart, and asks before it loses work',
    inEditor(async (workbench) => {
      await workbench.run('View: Show Claude Auto');
      await meetLimit(workbench);
      await workbench.auto('New Session');
      await until(async () => PROMPT.test(await workbench.terminalText()) && recordOf(workbench, 'project 2'));
      await until(async () => /^project .*\(waiting\),project 2/.test((await workbench.tabNames()).join()));

      await workbench.auto('Cancel Resume');
      await workbench.quickInput.getByPlaceholder('project 2 has no resume pending').waitFor();
      await workbench.closeQuickInput();
      await workbench.clickStatus('resumes in');
      await workbench.quickInput
        .getByLabel(/Show Session, project 2/)
        .first()
        .waitFor();
      await workbench.closeQuickInput();
      await workbench.auto('Pause Auto-Resume');
      await workbench.rowsShow(/project 2 ?idle · paused/);
      await until(async () => {
        await workbench.closeQuickInput();
        const offered = (await workbench.search('Claude Auto: pause Auto-Resume')).filter((title) =>
          /pause Auto/i.test(title),
        );
        return offered.join() === 'Claude Auto: Unpause Auto-Resume';
      });
      await workbench.closeQuickInput();

      await workbench.clickInRow('project 2', 'End Session');
      await until(() => workbench.records().length === 1);
      await workbench.clickInRow('project', 'End Session');
      assert.match(await workbench.dialog.innerText(), /End project\?[^]*will not be resumed/);
      await workbench.confirm('Cancel');
      assert.equal(recordOf(workbench, 'project').recovery.phase.name, 'waiting');
    }),
  );

  it(
    'takes a double click on a row for one action, and offers a resume back that Ctrl+C has cancelled',
    inEditor(async (workbench) => {
      await workbench.run('View: Show Claude Auto');
      await meetLimit(workbench);
      await workbench.type('a draft');
      await workbench.shows(/❯ a draft/);
      await workbench.press('Control+c');
      await workbench.answer(/with Esc or Ctrl\+C/, 'Resume After All');
      await workbench.rowsShow(/project ?waiting, resumes in 1\dm/);

      await workbench.doubleClickInRows(['project', 'Cancel Resume'], ['project', 'Resume Now']);
      await workbench.rowsShow(/project ?the resume is cancelled/);
      await workbench.clickStatus('cancelled');
      await workbench.pick('Pause Auto-Resume');
      await workbench.statusShows(/paused/);
      assert.deepEqual(workbench.api.texts, [TASK]);

      for (const name of ['project 2', 'project 3']) {
        await workbench.auto('New Session');
        await workbench.rowsShow(new RegExp(`${name} ?idle`));
      }
      await workbench.doubleClickInRows(['project 2', 'End Session'], ['project 3', 'End Session']);
      await until(() => !recordOf(workbench, 'project 2'));
      await workbench.rowsShow(/^(?![^]*project 2)/);
      await workbench.pickInMenuOf('project 3', 'Pause Auto-Resume');
      await workbench.rowsShow(/project 3 ?idle · paused/);
    }),
  );

  it(
    'keeps a held queue held when Clear Queue is undone after another prompt has gone out',
    inEditor(async (workbench) => {
      await workbench.run('View: Show Claude Auto');
      await newSession(workbench);
      const client = (await HostClient.connect(workbench.records()[0].host)).value;
      await client.command({ type: 'enqueue', prompts: [{ id: '1', text: 'held' }], at: workbench.in(3600) });
      await workbench.auto('Cancel Resume');
      await workbench.rowsShow(/start of the queue is cancelled/);
      await workbench.auto('Clear Queue');
      await workbench.told(/1 prompt removed/);
      await client.command({ type: 'enqueue', prompts: [{ id: '2', text: 'another' }] });
      await workbench.told(/finished the queued|1 task/);
      await workbench.answer(/1 prompt removed/, 'Undo');
      await workbench.rowsShow(/project ?the start of the queue is cancelled[^]*held/);
      client.close();
      assert.deepEqual(workbench.api.texts, ['another']);
    }),
  );

  it(
    "runs a workspace's check only once it is confirmed, and keeps the user's value under a bad one",
    inEditor(async (workbench) => {
      const queue = async (text) => {
        await workbench.auto('Queue Prompt');
        await workbench.fillInput('Queue Prompt', text);
      };
      await configure(workbench, 'maxResumes', 3);
      await newSession(workbench);
      const ran = `${workbench.home}/ran`;
      writeJson(`${workbench.project}/.vscode/settings.json`, {
        'claudeAuto.check': `touch ${ran}`,
        'claudeAuto.maxResumes': -1,
      });
      await workbench.told(/maxResumes must be .* The next good value, 3, is used/);
      await workbench.told(/check counts only once you confirm/);
      await queue('one');
      await workbench.confirm('Go On Without Them');
      await workbench.told(/finished the queued/);
      assert.deepEqual([fs.existsSync(ran), workbench.records()[0].settings.maxResumes], [false, 3]);

      await workbench.answer(/check counts only once/, 'Review');
      await workbench.confirm('Use These Settings');
      await until(() => workbench.records()[0].settings.check);
      await queue('two');
      await until(() => workbench.records()[0].recovery.tasks[1].check === 'passed');
      assert.ok(fs.existsSync(ran));
      fs.rmSync(`${workbench.project}/.vscode`, { recursive: true });
    }),
  );

  it(
    'types /compact for a conversation that is too long, and says that a paused session keeps a background prompt',
    inEditor(async (workbench) => {
      await newSession(workbench);
      await workbench.submit('hello');
      await workbench.shows(/Finished[^]*done/);
      workbench.api.reply = apiError(400, 'invalid_request_error', 'prompt is too long: 2 tokens > 1 maximum');
      await workbench.submit(TASK);
      await workbench.answer(/too long\. Run \/compact/, 'Type /compact');
      await workbench.shows(/─\n❯ \/compact/);
      workbench.api.reply = answer();
      await workbench.press('Enter');
      await workbench.statusShows(/Claude can be resumed/);

      await workbench.auto('Pause Auto-Resume');
      await workbench.auto('Run Prompt in Background');
      await workbench.fillInput('Run Prompt in Background', 'later');
      await workbench.pick('Last Conversation');
      await workbench.told(/paused, so nothing goes out/);
    }),
  );

  it(
    'holds a queue until its time, lets it be edited, and brings back what was removed',
    inEditor(async (workbench) => {
      const long = `Long ${'word '.repeat(100)}end`;
      fs.writeFileSync(`${workbench.project}/list.md`, `## To do\n- ${long}\n- Short\n- Last\n- Unwanted\n`);
      await workbench.run('View: Show Explorer');
      await workbench.run('Refresh Explorer');
      await workbench.pickInMenuOf('list.md', 'Queue Tasks from File…');
      await workbench.quickInput.getByRole('button', { name: 'One Task for Each Section' }).click();
      await workbench.quickInput.getByText('Queue 1 Task from').waitFor();
      await workbench.quickInput.getByRole('button', { name: 'One Task for Each List Item' }).click();
      await workbench.quickInput.getByText('Queue 4 Tasks').waitFor();
      for (const row of ['Start later', 'Unwanted']) await workbench.toggle(row);
      await workbench.quickInput.getByRole('button', { name: 'OK' }).click();
      await workbench.quickInput.getByText('Start Queue At').waitFor();
      await workbench.press('Escape');
      await workbench.quickInput.getByText('Queue 3 Tasks').waitFor();
      await workbench.quickInput.getByRole('button', { name: 'OK' }).click();
      await workbench.fillInput('Start Queue At', '2h');
      await workbench.statusShows(/starts the queue in (2h 00m|1h 59m)/);
      await workbench.auto('Clear Queue');
      await until(() => queueOf(workbench.records()[0].recovery).length === 0);
      await workbench.answer(/3 prompts removed/, 'Undo');
      await workbench.statusShows(/starts the queue in (2h 00m|1h 59m)/);

      await workbench.pickInMenuOf('list.md', 'Queue Tasks from File…');
      await workbench.quickInput.getByText('Queue 1 Task from').waitFor();
      await workbench.quickInput.getByText('queued already').first().waitFor();
      await workbench.closeQuickInput();

      const queueIs = (...texts) =>
        until(
          () =>
            queueOf(workbench.records()[0].recovery)
              .map(({ text }) => text.slice(0, 20))
              .join() === texts.map((text) => text.slice(0, 20)).join(),
        );
      await workbench.run('View: Show Claude Auto');
      const row = workbench.page.getByRole('treeitem', { name: /word word/ }).first();
      await row.hover();
      await row.getByRole('button', { name: 'Remove Prompt' }).hover();
      for (const clickCount of [1, 2]) {
        await workbench.page.mouse.down({ clickCount });
        await workbench.page.mouse.up({ clickCount });
        await workbench.page.waitForTimeout(200);
      }
      await workbench.answer(/Long.*is removed/, 'Undo');
      await queueIs(long, 'Short', 'Last');
      await workbench.rowsShow(/2\. Short/);
      await workbench.page.locator('.monaco-list-row', { hasText: '2. Short' }).click({ position: { x: 60, y: 10 } });
      for (const key of ['ArrowDown', 'Delete']) await workbench.press(key);
      await queueIs(long, 'Short');
      // The tree reuses its rows as it redraws, so a click that is aimed before then meets another.
      await until(async () => !(await workbench.treeRows()).some((each) => /Last/.test(each)));

      await workbench.pickInMenuOf('2. Short', 'Edit Prompt…');
      await workbench.editorShows(/# Task 2/);
      await workbench.page.keyboard.type('Very ');
      await workbench.press('Control+S');
      await queueIs(long, 'Very Short');
      await until(async () => !/# Task/.test(await workbench.editorText()));
      await workbench.auto('Start Queue At…');
      await workbench.fillInput('Start Queue At', 'now');
      await workbench.told(/finished the queued prompts/);
      assert.deepEqual(workbench.api.texts, [long, 'Very Short']);
    }),
  );

  it(
    'keeps the draft of a closed session to copy',
    inEditor(async (workbench) => {
      await newSession(workbench);
      await workbench.submit(TASK);
      await workbench.shows(/Finished/);
      await workbench.type('half a thought');
      await configure(workbench, 'keepRunning', false);
      await until(() => workbench.records()[0].draft === 'half a thought');
      await workbench.reload();
      await workbench.rowsShow(/closed · has an unsent prompt/);
      await workbench.clickInRow('project', 'Copy Unsent Prompt');
      await until(
        async () => (await workbench.page.evaluate(() => navigator.clipboard.readText())) === 'half a thought',
      );
    }),
  );

  it(
    'shows a failed background run as failed, and asks before it deletes a result',
    inEditor(async (workbench) => {
      const runInBackground = async (reply) => {
        workbench.api.reply = reply;
        await workbench.auto('Run Prompt in Background');
        await workbench.fillInput('Run Prompt in Background', TASK);
        await workbench.pick('New Conversation');
      };
      await runInBackground(apiError(400, 'invalid_request_error', 'Your credit balance is too low'));
      await workbench.rowsShow(/project \(background\) ?failed: .*credit/i);
      await runInBackground(answer());
      await workbench.rowsShow(/\(background\) 2 ?finished/);
      await workbench.clickInRow('(background) 2', 'End Session');
      assert.match(await workbench.dialog.innerText(), /result of the background run will be deleted/);
      await workbench.confirm('End Session');
      await until(() => workbench.records().length === 1);
    }),
  );

  it(
    'sets up the command, the login item and the webhook, and lists what waits in another folder',
    inEditor(async (workbench) => {
      const { home, env } = workbench;
      await workbench.run('View: Show Claude Auto');
      await workbench.auto('Install Shell Command');
      await workbench.told(/claude-auto command is now in/);
      workbench.api.reply = limit(workbench.in(900));
      const options = { cwd: `${home}/second`, env: { ...env, PATH: `${home}/bin:/usr/bin:/bin` } };
      await promisify(execFile)('claude-auto', ['session', 'queue', TASK], options);
      await workbench.rowsShow(/^In other folders ?1 waiting$/);
      await workbench.page.getByText('In other folders').click();
      await workbench.rowsShow(/second \(shell\) ?waiting, resumes in 1\dm/);

      const units = () => fs.readdirSync(`${home}/.config/systemd/user`).filter((name) => name.endsWith('.service'));
      await workbench.auto('Start at Login');
      await until(() => units().length === 1);
      await workbench.auto('Stop Starting at Login');
      await until(() => units().length === 0);

      const server = http.createServer((_, response) => response.writeHead(403).end('no such topic'));
      server.listen(0, '127.0.0.1');
      await configure(workbench, 'webhookUrl', `http://127.0.0.1:${await until(() => server.address().port)}/`);
      await workbench.auto('Test Webhook');
      await workbench.told(/refused the test.*403: “no such topic”/);
      server.close();
    }),
  );
});
