import assert from 'node:assert/strict';
import { TASK } from '../../support/hostWorld';
import { limitUntil } from '../../support/mockApi';
import { meetLimit, PROMPT, QUICK_SETTINGS, shareWorkbench } from '../../support/uiSuite';
import { until } from '../../support/wait';

const recordOf = (workbench, name) => workbench.records().find((record) => record.name === name);

describe("the installed extension's terminals", () => {
  const inEditor = shareWorkbench({ settings: QUICK_SETTINGS });

  it(
    'acts from the status bar on the session that it counts down for, whichever terminal is active',
    inEditor(async (workbench) => {
      await meetLimit(workbench);
      await workbench.auto('New Session');
      await until(async () => {
        const text = await workbench.terminalText();
        return PROMPT.test(text) && !text.includes(TASK);
      });
      workbench.api.reply = limitUntil(workbench.in(7200));
      await workbench.submit(TASK);
      await until(() => recordOf(workbench, 'project 2').recovery.phase.wait?.stop.exact);

      await workbench.clickStatus('resumes in');
      await workbench.quickInput.getByPlaceholder(/^project: waiting, resumes in 1\dm$/).waitFor();
      await workbench.pick('Cancel Resume');
      await workbench.statusShows(/resumes in [12]h/);
      assert.equal(recordOf(workbench, 'project 2').recovery.phase.name, 'waiting');
    }),
  );
});
