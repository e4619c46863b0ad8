import fs from 'node:fs';
import { SETTINGS } from '../../src/core/settings/policy';
import { HostClient } from '../../src/sessions/client';
import { TASK } from './hostWorld';
import { answer, limitUntil } from './mockApi';
import { ROOT } from './profile';
import { until } from './wait';
import { Workbench } from './workbench';

export const PROMPT = /─\n❯.*\n─+\n.*\S/;
export const QUICK_SETTINGS = {
  'claudeAuto.jitterMin': '0s',
  'claudeAuto.jitterMax': '0s',
  'claudeAuto.cooldown': '1s',
};

/** One editor for all the tests of a suite. Each starts with no session and no notification. */
export function shareWorkbench(options = {}) {
  const shared = {};
  before(async () => (shared.workbench = await Workbench.launch(options)));
  after(() => shared.workbench?.destroy());
  afterEach(async function () {
    const { workbench } = shared;
    if (this.currentTest.state === 'failed') {
      const file = `${ROOT}/out/failed-${this.currentTest.title.replace(/\W+/g, '-').slice(0, 40)}.png`;
      await workbench.page.screenshot({ path: file });
      console.log(file, await workbench.notifications(), workbench.api.texts, `\n${workbench.logs().slice(-700)}`);
    }
    await reset(workbench);
    for (const key of Object.keys(workbench.settings).filter((each) => !(each in QUICK_SETTINGS))) {
      const name = key.replace('claudeAuto.', '');
      await configure(workbench, name, SETTINGS[name].default);
    }
  });
  return (test) => () => test(shared.workbench);
}

/** Changes a setting, and waits until the extension has it. */
export async function configure(workbench, key, value) {
  workbench.configure({ [`claudeAuto.${key}`]: value });
  const stored = () => JSON.parse(fs.readFileSync(workbench.state('workspaces', 'user.json'), 'utf8')).user[key];
  await until(() => JSON.stringify(stored() ?? null) === JSON.stringify(value));
}

export async function reset(workbench) {
  await workbench.press('Escape');
  for (const { id, host } of workbench.records()) {
    await (host && (await HostClient.connect(host))).value?.end();
    fs.rmSync(workbench.state('sessions', `${id}.json`), { force: true });
  }
  await until(() => !workbench.processes().some(({ command }) => command.endsWith('host.js ')));
  if ((await workbench.page.locator('.terminal-wrapper').count()) > 0)
    await workbench.run('Terminal: Kill All Terminals');
  await workbench.run('Notifications: Clear All Notifications');
  Object.assign(workbench.api, { prompts: [], reply: answer() });
}

export async function newSession(workbench) {
  await workbench.auto('New Session');
  await workbench.shows(PROMPT);
}

/** Starts a session and runs it into a limit. Returns the reset. */
export async function meetLimit(workbench, resetIn = 900, claim) {
  await newSession(workbench);
  const resetAt = workbench.in(resetIn);
  workbench.api.reply = limitUntil(resetAt, answer(), claim);
  await workbench.submit(TASK);
  await workbench.statusShows(/resumes in/);
  await until(() => workbench.records().some(({ recovery }) => recovery.phase.wait?.stop.exact));
  return resetAt;
}
