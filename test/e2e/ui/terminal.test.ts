import assert from 'node:assert/strict';
import fs from 'node:fs';
import { TASK } from '../../support/hostWorld';
import { answer, limitUntil } from '../../support/mockApi';
import { writeScript } from '../../support/profile';
import { configure, meetLimit, newSession, PROMPT, QUICK_SETTINGS, shareWorkbench } from '../../support/uiSuite';
import { until } from '../../support/wait';

const recordOf = (workbench, name) => workbench.records().find((record) => record.name === name);

describe("the installed extension's terminals @slow", () => {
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

  it(
    'shows the session again after a relaunch, even where it would not outlive its window',
    inEditor(async (workbench) => {
      await configure(workbench, 'keepRunning', false);
      await newSession(workbench);
      await workbench.type('before');
      await workbench.shows(/❯ before/);
      const { claude } = workbench.records()[0];
      await workbench.run('Terminal: Relaunch Active Terminal');
      await workbench.submit(' and after');
      await workbench.shows(/❯ before and after\n[^]*Finished/);
      assert.deepEqual([workbench.api.texts, workbench.records()[0].claude], [['before and after'], claude]);

      await until(() => workbench.records().every(({ working, draft }) => !working && draft === null));
      await workbench.run('Terminal: Kill the Active Terminal Instance');
      await until(() => workbench.records().length === 0);
    }),
  );

  it(
    'draws output once after a relaunch',
    inEditor(async (workbench) => {
      // Claude Code redraws in place, which would hide output that came twice.
      await configure(
        workbench,
        'claudePath',
        writeScript(`${workbench.home}/echo`, '#!/bin/sh\necho ready\nexec cat'),
      );
      await workbench.auto('New Session');
      await workbench.shows(/ready/);
      await workbench.run('Terminal: Relaunch Active Terminal');
      await workbench.submit('abc');
      await workbench.shows(/^ready\nabc\nabc\s*$/);
    }),
  );

  it(
    'is whole after it has moved to the editor area and back',
    inEditor(async (workbench) => {
      // With this much scrollback, VS Code resizes its terminal some time after it has reported the new size.
      const program = String.raw`#!${process.execPath}
        const out = process.stdout;
        const draw = () => out.write('\x1b[H\x1b[2Jtop\x1b[' + out.rows + ';' + (out.columns - 5) + 'Hcorner');
        out.write('line\n'.repeat(400));
        out.on('resize', draw);
        draw();
        process.stdin.resume();`;
      await configure(workbench, 'claudePath', writeScript(`${workbench.home}/corners`, program));
      await workbench.auto('New Session');
      await workbench.shows(/corner/);
      // A second tab makes the panel's terminal narrower than the editor's.
      await workbench.run('Terminal: Create New Terminal');
      await workbench.shows(/[$#]\s*$/);
      const isWholeIn = async (part) => {
        const rows = workbench.page.locator(`.part.${part} .terminal-wrapper:visible .xterm-rows > div`);
        return /^top\s*\n\s+corner$/.test((await rows.allTextContents()).join('\n'));
      };
      for (const [from, place, to] of [
        ['panel', 'Editor Area', 'editor'],
        ['editor', 'Panel', 'panel'],
        ['panel', 'Editor Area', 'editor'],
      ]) {
        await workbench.auto('Show Session');
        await until(() => isWholeIn(from));
        await workbench.run(`Terminal: Move Terminal into ${place}`);
        await until(() => isWholeIn(to));
      }
    }),
  );

  it(
    "opens a relative path from the session's folder, at its line and column",
    inEditor(async (workbench) => {
      for (const folder of ['src', 'lib/src']) {
        fs.mkdirSync(`${workbench.project}/${folder}`, { recursive: true });
        fs.writeFileSync(`${workbench.project}/${folder}/parser.txt`, `in ${folder}\nsecond\nthird\n`);
      }
      await newSession(workbench);
      workbench.api.reply = answer('See Read(./src/parser.txt:3:2).');
      await workbench.submit(TASK);
      await workbench.shows(/See Read/);
      await until(() => !workbench.records()[0].working);
      await workbench.followLink('parser.txt');
      await workbench.statusShows(/Ln 3, Col 2/);
      assert.match(await workbench.editorText(), /in src/);
      await workbench.run('View: Close All Editors');
    }),
  );

  it(
    'marks the state on a tab until the user names it',
    inEditor(async (workbench) => {
      await newSession(workbench);
      await workbench.auto('Pause Auto-Resume');
      await until(async () => /\(paused\)$/.test((await workbench.tabNames()).join()));
      await workbench.run('Terminal: Rename...');
      await until(async () => /\(paused\)$/.test(await workbench.inputValue()));
      await workbench.quickInput.getByRole('textbox').fill('Night job');
      await workbench.press('Enter');
      await until(async () => (await workbench.tabNames()).join() === 'Night job');
      await workbench.auto('Unpause Auto-Resume');
      await until(async () => !/paused/.test(await workbench.statusText()));
      // A new name would have reached the window before this echo.
      await workbench.type('echo');
      await workbench.shows(/❯ echo/);
      assert.deepEqual(await workbench.tabNames(), ['Night job']);
    }),
  );

  it(
    'says which session gets a queued prompt, and how to keep line breaks',
    inEditor(async (workbench) => {
      await workbench.auto('Queue Prompt');
      await workbench.quickInput.getByText(/To keep line breaks, select/).waitFor();
      await workbench.fillInput('Queue Prompt for a New Session', 'first');
      await workbench.shows(/Finished/);
      await workbench.auto('Queue Prompt');
      await workbench.fillInput('Queue Prompt for project', 'second');
      await until(() => workbench.api.texts.join() === 'first,second');
    }),
  );
});
