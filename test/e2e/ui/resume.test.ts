import assert from 'node:assert/strict';
import fs from 'node:fs';
import { queueOf } from '../../../src/core/tasks/task';
import { TASK } from '../../support/hostWorld';
import { signal } from '../../support/processes';
import { writeJson } from '../../support/profile';
import { meetLimit, newSession, PROMPT, QUICK_SETTINGS, shareWorkbench } from '../../support/uiSuite';
import { until } from '../../support/wait';

async function assertResumedOnce(workbench, text = 'continue') {
  await workbench.shows(/Finished/);
  await until(() => workbench.records().every(({ working }) => !working));
  assert.deepEqual(workbench.api.texts, [TASK, text]);
  await until(async () => !/resumes in/.test(await workbench.statusText()));
}

describe('the installed extension, at a limit', () => {
  const inEditor = shareWorkbench();

  it(
    "counts down and resumes once, before Claude Code's own wait, on the real clock and default settings @slow",
    inEditor(async (workbench) => {
      const resetAt = await meetLimit(workbench, 20);
      await workbench.answer(/hit a usage limit, which resets at/, 'Keep Awake');
      await until(() => fs.existsSync(`${workbench.home}/inhibited`));
      await workbench.run('View: Toggle Panel Visibility');
      await workbench.answer(/has resumed/, 'Show Terminal');
      await assertResumedOnce(workbench);
      const late = workbench.api.prompts[1].at - resetAt;
      assert.ok(late >= 2000 && late < 50_000, `${late} ms after the reset`);
      workbench.configure(QUICK_SETTINGS);
    }),
  );

  it(
    'sends nothing after Cancel Resume, and still says that the limit has reset @slow',
    inEditor(async (workbench) => {
      const resetAt = await meetLimit(workbench);
      await workbench.clickStatus('resumes in');
      await until(async () => (await workbench.choices()).slice(0, 3).join() === 'Resume Now,Resume At…,Cancel Resume');
      await workbench.pick('Cancel Resume');
      await workbench.statusShows(/resume cancelled/);
      workbench.jumpTo(resetAt + 200_000);
      await workbench.told(/has reset. Nothing was sent/);
      // The plugin holds Claude Code's own continue back when that falls due.
      await workbench.shows(/Automatic continue did not run/);
      assert.deepEqual(workbench.api.texts, [TASK]);
      assert.doesNotMatch(await workbench.statusText(), /resumes in/);
    }),
  );

  it(
    "types the workspace's continueText, set while it waits, at the time of Resume At…, though it is paused",
    inEditor(async (workbench) => {
      const resetAt = await meetLimit(workbench);
      writeJson(`${workbench.project}/.vscode/settings.json`, {
        'claudeAuto.continueText': 'weiter, bitte',
        'claudeAuto.maxBackoff': 'soon',
      });
      await workbench.told(/claudeAuto.maxBackoff must be a duration.*"soon"/);
      await workbench.auto('Pause Auto-Resume');
      await workbench.statusShows(/paused/);
      await workbench.auto('Resume At…');
      await workbench.quickInput.getByPlaceholder('A time or a duration').fill('2h');
      await workbench.quickInput.getByText('The pause does not hold this one resume').waitFor();
      await workbench.press('Enter');
      await workbench.statusShows(/resumes in 2h 00m \(.*\d:\d\d/);
      workbench.jumpTo(resetAt + 2 * 3_600_000);
      await assertResumedOnce(workbench, 'weiter, bitte');
      fs.rmSync(`${workbench.project}/.vscode`, { recursive: true });
    }),
  );

  it(
    'survives a reload with its screen, countdown and Shift+Enter, and tells of keepRunning',
    inEditor(async (workbench) => {
      const resetAt = await meetLimit(workbench);
      await workbench.reload();
      await workbench.shows(/hit your 5-hour limit/);
      await workbench.statusShows(/resumes in/);
      await until(async () => (await workbench.tabNames()).some((name) => /\(waiting\)$/.test(name)));
      await workbench.told(/kept running without a window.*keepRunning/);
      await workbench.type('one');
      await workbench.press('Shift+Enter');
      await workbench.type('two');
      await workbench.shows(/❯ one\n {2}two/);
      workbench.jumpTo(resetAt);
      await assertResumedOnce(workbench);
    }),
  );

  for (const [name, leave] of [
    ['a closed window', 'closeWindow'],
    ['a dropped connection', 'dropConnection'],
  ]) {
    it(
      `resumes after ${name}, and tells the next window in one summary @slow`,
      inEditor(async (workbench) => {
        const resetAt = await meetLimit(workbench);
        await workbench[leave]();
        workbench.jumpTo(resetAt);
        await until(() => workbench.records()[0].timeline.some(({ type }) => type === 'resumed'));
        await workbench.open();
        const summary = await workbench.told(/While you were away.*has resumed/);
        await assertResumedOnce(workbench);
        await workbench.toldOnly(summary, /project/);
      }),
    );
  }

  it(
    'survives a killed extension host',
    inEditor(async (workbench) => {
      const resetAt = await meetLimit(workbench);
      workbench.killExtensionHosts();
      await until(() => workbench.extensionHosts().length === 0);
      workbench.jumpTo(resetAt);
      await assertResumedOnce(workbench);
      await workbench.told(/has resumed/);
    }),
  );

  it(
    'brings a killed host back in the same terminal',
    inEditor(async (workbench) => {
      const resetAt = await meetLimit(workbench);
      signal(workbench.records()[0].host.process.pid);
      await workbench.told(/was restarted/);
      workbench.jumpTo(resetAt);
      await assertResumedOnce(workbench);
    }),
  );

  it(
    'comes back after a reboot, and asks first when it is over a day late @slow',
    inEditor(async (workbench) => {
      const resetAt = await meetLimit(workbench);
      await workbench.closeWindow();
      await until(() => workbench.processes().map(({ pid }) => signal(pid)).length === 0);
      workbench.server = undefined;
      workbench.jumpTo(resetAt + 2 * 86_400_000);
      await workbench.open();
      await workbench.told(/was to go on 2d/);
      assert.deepEqual(workbench.api.texts, [TASK]);
      await workbench.answer(/was to go on/, 'Resume');
      await assertResumedOnce(workbench);
    }),
  );

  it(
    'keeps its work when its terminal is closed, and offers to go on',
    inEditor(async (workbench) => {
      const resetAt = await meetLimit(workbench);
      await workbench.run('Terminal: Kill the Active Terminal Instance');
      await workbench.told(/nothing more is sent/);
      await until(() => !workbench.processes().some(({ command }) => /bin\/claude /.test(command)));
      assert.equal(workbench.records()[0].recovery.phase.name, 'waiting');
      await workbench.answer(/nothing more is sent/, 'Go On');
      await workbench.statusShows(/resumes in/);
      workbench.jumpTo(resetAt);
      await assertResumedOnce(workbench);

      await workbench.auto('End Session');
      await until(() => workbench.records().length === 0);
      await workbench.auto('Continue Last Conversation');
      await workbench.shows(/❯ continue[^]*Finished/);

      await workbench.type('half a thought');
      await until(() => workbench.records()[0].draft === 'half a thought');
      await workbench.run('Terminal: Kill the Active Terminal Instance');
      await workbench.answer(/typed and not sent is kept/, 'Copy Unsent Prompt');
      await workbench.page.getByText('Your unsent prompt is on the clipboard').waitFor();
    }),
  );

  it(
    'opens no second session on a conversation that one has open',
    inEditor(async (workbench) => {
      const resetAt = await meetLimit(workbench);
      await workbench.run('View: Toggle Panel Visibility');
      await workbench.auto('Continue Last Conversation');
      await workbench.shows(/hit your 5-hour limit/);
      await workbench.auto('Run Prompt in Background');
      await workbench.fillInput('Run Prompt in Background', 'And the tests');
      await workbench.pick('queue it in project');
      await until(() => queueOf(workbench.records()[0].recovery).length === 1);
      assert.equal(workbench.records().length, 1);
      workbench.jumpTo(resetAt);
      await workbench.told(/finished the queued prompts/);
      assert.deepEqual(workbench.api.texts, [TASK, 'continue', 'And the tests']);
    }),
  );

  it(
    'starts from the terminal profile beside another session, and closes on exit',
    inEditor(async (workbench) => {
      await newSession(workbench);
      await workbench.type('first session');
      await workbench.page.locator('.part.panel .action-label[aria-label^="Launch Profile"]').click();
      await workbench.page.getByRole('menuitem', { name: 'Claude Auto', exact: true }).first().click({ delay: 300 });
      await until(() => workbench.records().length === 2);
      await until(
        async () =>
          PROMPT.test(await workbench.terminalText()) && !/first session/.test(await workbench.terminalText()),
      );
      await workbench.submit('/exit');
      await workbench.shows(/❯ first session/);
      assert.deepEqual(
        workbench.records().map(({ name }) => name),
        ['project'],
      );
    }),
  );
});
