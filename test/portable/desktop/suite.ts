import assert from 'node:assert/strict';
import Mocha from 'mocha';
import * as vscode from 'vscode';
import { HostClient } from '../../../src/sessions/client';
import { readRecords } from '../../../src/sessions/store';
import Reporter from '../../support/reporter';
import { until } from '../../support/wait';

const execute = (name) => vscode.commands.executeCommand(`claudeAuto.${name}`);
const recordOf = (mode) => readRecords().records.find((record) => record.mode === mode);

const TESTS = {
  async 'Check Setup finds no problem'() {
    await execute('checkSetup');
    const report = vscode.window.activeTextEditor.document.getText();
    console.log(report);
    assert.match(report, /^- Pty: starts$/m);
    assert.doesNotMatch(report, /PROBLEM/);
  },
  async 'the demo meets its limit and is resumed'() {
    await execute('tryADemo');
    await until(() => recordOf('demo').timeline.some(({ type }) => type === 'resumed'));
  },
  async 'a new session has the real claude, in a folder that it trusts, answer a prompt'() {
    await execute('newSession');
    const { id } = await until(() => recordOf('interactive')?.host && recordOf('interactive'));
    const { value: client } = await HostClient.connect(recordOf('interactive').host);
    await client.command({ type: 'enqueue', prompts: [{ id, text: 'Refactor the parser' }] });
    await until(() => recordOf('interactive').timeline.some(({ type }) => type === 'queue-finished'));
    await client.end();
  },
};

export async function run() {
  const mocha = new Mocha({ timeout: 120_000, slow: 60_000, color: false, reporter: Reporter });
  for (const [name, test] of Object.entries(TESTS)) mocha.suite.addTest(new Mocha.Test(name, test));
  const failures = await new Promise((resolve) => mocha.run(resolve));
  if (failures > 0) throw new Error(`${failures} tests failed`);
}
