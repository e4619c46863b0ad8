// Remakes the pictures in media/screenshots, and puts one of every state, in both themes, into out/screenshots.
import fs from 'node:fs';
import { answer, limit, useTool } from './support/mockApi';
import { ROOT, writeJson } from './support/profile';
import { withQuota } from './support/quota';
import { repositoryAt } from './support/repository';
import { QUICK_SETTINGS, reset } from './support/uiSuite';
import { until } from './support/wait';
import { Workbench } from './support/workbench';

const FOR_DOCS = {
  'dark-waiting': 'countdown',
  'light-protect': 'protect',
  'dark-split': 'split',
  'dark-report': 'report',
  'dark-settings': 'settings',
};

/** Each task's title, the minutes that it takes, what the mock has Claude run, and its last words. */
const TASKS = [
  ['Add a total to the invoice', 22, 'touch total.js total.test.js', 'The invoice has a total, and a test for it.'],
  ['Round the tax half-even', 14, 'touch tax.js broken', 'One test of the rounding still fails.'],
  ['Add a currency field', 18, 'touch currency.js', 'The field is added.\n\nShall I also migrate the old data?'],
  ['Regenerate the fixtures', 9, 'node scripts/gen-fixtures.js', 'I was not allowed to run the script.'],
  ['Export invoices as CSV', 16, 'touch csv.js csv.test.js', 'Invoices export as CSV, with quoted fields.'],
  ['Remove the old parser', 19, 'touch parser.js', 'Removed, with its two last callers.'],
  ['Speed up the monthly run', 26, 'touch monthly.js', 'The monthly run reads each account once.'],
  ['Update the docs', 12, 'touch API.md', 'The docs describe the total and the export.'],
];
const LIMITED = 4;

function writeProject({ project }) {
  const { git, write, commit } = repositoryAt(project);
  git('config', 'user.name', 'Test');
  git('config', 'user.email', 'test@example.com');
  write(
    'tasks.md',
    `# Tonight\n\nKeep the public API as it is.\n\n${TASKS.map(([title]) => `- [ ] ${title}\n`).join('')}`,
  );
  write('package.json', JSON.stringify({ scripts: { test: 'if [ -e broken ]; then echo 1 failing; exit 1; fi' } }));
  commit('Begin', '.');
}

/** Works through the tasks, moving the clock as they take their time, and meets one limit. */
function playClaude(workbench, resetAt) {
  const weekEnd = workbench.in(4 * 86_400);
  let index;
  workbench.api.reply = (call) => {
    const named = TASKS.findIndex(([title]) => call.text?.includes(title));
    index = named < 0 ? index : named;
    if (index === LIMITED && call.at < resetAt) return limit(resetAt)(call);
    const fiveHour = call.at < resetAt ? [0.97, resetAt] : [0.31, resetAt + 5 * 3_600_000];
    const [, minutes, command, words] = TASKS[index];
    if (!call.text) workbench.jumpTo(workbench.in(minutes * 60));
    const quota = { '5h': fiveHour, '7d': [0.42, weekEnd] };
    return withQuota(quota, call.text ? useTool('Bash', { command }) : answer(words))(call);
  };
}

async function evening(workbench, shoot) {
  await workbench.run('View: Show Claude Auto');
  await workbench.run('Welcome: Open Walkthrough...');
  await workbench.pick('Get Started with Claude Auto');
  await workbench.page.locator('.getting-started-step', { hasText: 'Protect all your sessions' }).click();
  await shoot('empty', 2500);
  await workbench.run('Notifications: Clear All Notifications');
  await workbench.auto('Protect All Sessions');
  await workbench.dialog.waitFor();
  await shoot('protect');
  await workbench.confirm('Cancel');
  await workbench.run('View: Close All Editors');

  await workbench.run('Go to File...');
  await workbench.page.keyboard.type('tasks.md');
  await workbench.pick('tasks.md');
  await workbench.editorShows(/Tonight/);
  await workbench.auto('Queue Tasks from File…');
  await workbench.quickInput.getByText('Queue 8 Tasks').waitFor();
  for (const row of ['Run as a night', 'Check each task']) await workbench.toggle(row);
  await workbench.quickInput.getByText(/Queue 8 Tasks.*for a Night/).waitFor();
  await shoot('split');
  await workbench.quickInput.getByRole('button', { name: 'OK' }).click();
  await workbench.fillInput('Check Each Task', 'npm test');
  await until(() => workbench.records()[0].recovery.phase.name === 'waiting', 180_000);
  await workbench.run('Notifications: Clear All Notifications');
  await workbench.run('View: Close All Editors');
  await workbench.run('View: Toggle Maximized Panel');
  await workbench.statusShows(/resumes in/);
  await shoot('waiting', 4000);
  await workbench.clickStatus('resumes in');
  await shoot('actions');
  await workbench.closeQuickInput();
}

async function morning(workbench, shoot) {
  await workbench.open();
  await workbench.shows(/The docs describe/);
  if (!/Update the docs/.test(await workbench.terminalText())) await workbench.run('View: Toggle Maximized Panel');
  if (!(await workbench.treeRows()).some((row) => /passed/.test(row))) await workbench.run('View: Show Claude Auto');
  await workbench.rowsShow(/passed/);
  await shoot('morning');
  await workbench.run('View: Toggle Panel Visibility');
  await workbench.answer(/While you were away/, 'Show Report');
  await workbench.pageShows(/5 passed, 3 need you/);
  await workbench.run('Notifications: Clear All Notifications');
  await shoot('report');

  await reset(workbench);
  await workbench.run('View: Close All Editors');
  await workbench.run('Preferences: Open Remote Settings');
  await workbench.page.locator('.settings-editor').waitFor();
  await workbench.page.keyboard.insertText('@id:claudeAuto.check,claudeAuto.keepAwake,claudeAuto.webhookUrl');
  await shoot('settings', 2500);
}

async function main() {
  for (const folder of ['out', 'media']) fs.mkdirSync(`${ROOT}/${folder}/screenshots`, { recursive: true });
  for (const [theme, colorTheme] of [
    ['dark', 'Dark Modern'],
    ['light', 'Light Modern'],
  ]) {
    const workbench = await Workbench.launch({
      settings: { ...QUICK_SETTINGS, 'workbench.colorTheme': colorTheme },
      claudeSettings: { permissions: { defaultMode: 'acceptEdits' } },
    });
    const config = `${workbench.env.CLAUDE_CONFIG_DIR}/.claude.json`;
    writeJson(config, { ...JSON.parse(fs.readFileSync(config, 'utf8')), theme });
    const shoot = async (state, settleMs = 1000) => {
      const name = `${theme}-${state}`;
      await workbench.page.mouse.move(24, 560);
      await workbench.page.waitForTimeout(settleMs);
      await workbench.page.screenshot({ path: `${ROOT}/out/screenshots/${name}.png` });
      if (FOR_DOCS[name])
        fs.copyFileSync(`${ROOT}/out/screenshots/${name}.png`, `${ROOT}/media/screenshots/${FOR_DOCS[name]}.png`);
    };
    try {
      const resetAt = workbench.in(3 * 3600 + 45 * 60);
      writeProject(workbench);
      playClaude(workbench, resetAt);
      await evening(workbench, shoot);
      await workbench.closeWindow();
      workbench.jumpTo(resetAt);
      await until(() => workbench.records()[0].timeline.some(({ type }) => type === 'queue-finished'), 180_000);
      await morning(workbench, shoot);
    } catch (error) {
      await shoot('failed');
      throw error;
    } finally {
      await workbench.destroy();
    }
  }
}

void main();
