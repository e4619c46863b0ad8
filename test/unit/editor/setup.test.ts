import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { isTooOldForPlugin } from '../../../src/claude/plugin';
import { fail, succeed } from '../../../src/core/result';
import { readPolicy } from '../../../src/core/settings/policy';
import { planImport } from '../../../src/editor/settings/importPlan';
import { settingLine, settingsInEffect } from '../../../src/editor/settings/inEffect';
import { protectionOf, wayInOf, wayInOfNew, webhookOutcome } from '../../../src/editor/setup/setupWording';
import { useStateFolder } from '../../support/stateFolder';

describe('the settings in effect', () => {
  const cases = [
    ['a good value', { defaultWait: '15m' }, 'defaultWait: "15m"'],
    ['a bad value', { defaultWait: '5' }, 'defaultWait: "10m" (in place of "5")'],
    ['an end that follows the other', { jitterMin: '1m' }, 'jitterMax: "1m" (in place of "10s")'],
    ['the lower end likewise', { jitterMax: '1s' }, 'jitterMin: "1s" (in place of "2s")'],
    ['a reversed range', { jitterMin: '1m', jitterMax: '30s' }, 'jitterMax: "10s" (in place of "30s")'],
    ['a skipped pattern', { customPatterns: ['('] }, 'customPatterns: [] (in place of ["("])'],
    ['a secret', { webhookUrl: 'https://x.org/secret' }, 'webhookUrl: (set, not shown)'],
    ['a bad secret', { webhookUrl: 'x.org/secret' }, 'webhookUrl: ""'],
  ];
  for (const [name, raw, line] of cases)
    it(`show ${name}`, () => {
      const [key] = line.split(':');
      assert.equal(settingLine(settingsInEffect(raw).find((each) => each.key === key)), line);
    });
});

describe('Import Settings', () => {
  const home = useStateFolder();
  function plan({ ofHome = '', ofProject = '', user = {}, here = user }) {
    const files = ['.', 'app'].map((folder) => path.join(home(), folder, '.claude-auto.conf'));
    fs.mkdirSync(path.dirname(files[1]), { recursive: true });
    [ofHome, ofProject].forEach((text, index) => fs.writeFileSync(files[index], text));
    return planImport(files, home(), user, here);
  }

  it("puts the home's file into the user's settings, and a project's into its own", () => {
    const { changes } = plan({
      ofHome: 'default-wait=20m\ncooldown=1m',
      ofProject: 'default-wait=10m\nclaude-flags=--permission-mode acceptEdits',
    });
    assert.deepEqual(changes.map(Object.values), [
      ['user', 'defaultWait', '20m'],
      ['user', 'cooldown', '1m'],
      ['folder', 'defaultWait', '10m'],
      ['folder', 'claudeArgs', ['--permission-mode', 'acceptEdits']],
    ]);
  });

  it('imports a value that the workspace overrides, and says so', () => {
    const { changes, detail } = plan({ ofHome: 'cooldown=1m', here: { cooldown: '2m' } });
    assert.deepEqual(changes, [{ scope: 'user', key: 'cooldown', value: '1m' }]);
    assert.match(detail, /cooldown: "30s" → "1m"[^]*cooldown stays "2m"/);
  });

  it('says what takes effect where that is not what was written', () => {
    assert.match(
      plan({ ofHome: 'jitter-min=1m' }).detail,
      /jitterMin: "2s" → "1m" \(~.*\n.*jitterMax: "10s" → "1m" \(to match/,
    );
    assert.match(
      plan({ ofHome: 'jitter-min=1m', user: { jitterMax: '20s' } }).detail,
      /jitterMin: "2s" → "2s" \(adjusted from "1m".*\n.*jitterMax: "20s" → "10s"/,
    );
  });
});

describe('how prompts reach Claude', () => {
  const [loads, fails] = [{ type: 'loads' }, { type: 'fails', why: 'it is too old' }];
  const cases = [
    [{}, loads, /^the plugin/],
    [{}, fails, /^the keyboard, since it is too old/],
    [{ usePlugin: false }, loads, /^the keyboard, since claudeAuto\.usePlugin is off/],
    [{ claudeArgs: ['--bare'] }, loads, /^the keyboard, .*--bare/],
  ];
  for (const [raw, trial, expected] of cases)
    it(`in a new session with ${JSON.stringify(raw)}, where the plugin ${trial.type}`, () =>
      assert.match(wayInOfNew(readPolicy(raw).policy, trial), expected));

  it('from Protect All Sessions, which is on only where the plugin loads', () =>
    assert.deepEqual(
      [undefined, loads, fails].map((trial) => protectionOf(trial, '/x').split(/\W/)[0]),
      ['off', 'on', 'PROBLEM'],
    ));

  it('by the version of Claude Code', () =>
    assert.deepEqual(
      ['2.1.287', '2.1.332 (Claude Code)', '2.1.333', '2.1.1000', '3.0.0', 'a wrapper'].map(isTooOldForPlugin),
      [true, true, false, false, false, false],
    ));

  it('in a running session, where an outside one has no keyboard to fall back on', () => {
    const unlinked = { linked: false, unlinkedReason: 'it broke' };
    assert.deepEqual(
      [wayInOf({ linked: true }, true), wayInOf(unlinked, true), wayInOf(unlinked, false)],
      ['the plugin, which answers', 'the keyboard, since it broke', 'nothing at present, since it broke'],
    );
  });
});

describe('Test Webhook', () => {
  it("gives the server's answer, or why there was none", () => {
    assert.match(webhookOutcome(succeed({ status: 403, accepted: false, text: 'no' }), 'all'), /refused.*403: “no”$/);
    assert.match(
      webhookOutcome(succeed({ status: 204, accepted: true, text: '' }), 'off'),
      /accepted.*204\. Nothing else is posted/,
    );
    assert.match(webhookOutcome(fail('no answer came in time'), 'all'), /did not reach your webhook: no answer/);
  });
});
