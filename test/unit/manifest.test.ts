import assert from 'node:assert/strict';
import fs from 'node:fs';
import { contributes } from '../../package.json';
import { complaintAbout, MACHINE_KEYS, SETTING_KEYS, SETTINGS } from '../../src/core/settings/policy';
import { DURATION_PATTERN } from '../../src/core/time/durations';
import { ABILITIES } from '../../src/editor/sessions/abilities';
import { ROOT } from '../support/profile';

const declared = Object.assign({}, ...contributes.configuration.map(({ properties }) => properties));
const page = fs.readFileSync(`${ROOT}/docs/settings.md`, 'utf8');

/** What the Settings editor makes of a value. */
function editorAccepts({ type, pattern, minimum, maximum, enum: choices }, value) {
  if (![type].flat().includes(typeof value === 'number' ? 'integer' : typeof value)) return false;
  if (typeof value === 'number') return value >= minimum && value <= maximum;
  return new RegExp(pattern ?? '', 'u').test(value) && (choices?.includes(value) ?? true);
}

describe('package.json, the schema and the settings page', () => {
  it('list the same settings', () => {
    assert.deepEqual(
      Object.keys(declared),
      SETTING_KEYS.map((key) => `claudeAuto.${key}`),
    );
    assert.deepEqual(
      [...page.matchAll(/^\| `([\w.]+)` /gm)].map(([, key]) => key),
      SETTING_KEYS,
    );
  });

  for (const key of SETTING_KEYS) {
    it(`agree on ${key}`, () => {
      const setting = declared[`claudeAuto.${key}`];
      assert.deepEqual(setting.default, SETTINGS[key].default);
      assert.deepEqual(
        JSON.parse(new RegExp(`^\\| \`${key}\` +\\| \`(.*?)\``, 'm').exec(page)[1]),
        SETTINGS[key].default,
      );
      assert.equal(setting.scope, MACHINE_KEYS.includes(key) ? 'machine' : 'resource');
      if (SETTINGS[key].expects.includes('duration'))
        assert.equal((setting.items ?? setting).pattern, DURATION_PATTERN);
      if (setting.type === 'array') return;
      for (const value of [
        '1h30m',
        '90',
        'soon',
        '07:30',
        '7pm',
        '7.30',
        '7.30am',
        '25:00',
        '!ls',
        'a\nb',
        'off',
        'https://x.org/y',
        -1,
        0,
        3,
        4,
        101,
        1001,
        10_001,
        true,
      ]) {
        assert.equal(editorAccepts(setting, value), complaintAbout(key, value) === undefined, JSON.stringify(value));
      }
    });
  }

  it('offer commands by abilities that exist', () => {
    const conditions = Object.values(contributes.menus)
      .flat()
      .map(({ when }) => when)
      .join();
    assert.deepEqual(new Set(conditions.match(/(?<=claudeAuto\.can\.|=~ \/ )\w+/g)), new Set(ABILITIES));
  });

  it('name each command after its title', () => {
    const fixed = [
      'New Session',
      'Continue Last Conversation',
      'Resume Now',
      'Resume At…',
      'Cancel Resume',
      'Pause Auto-Resume',
      'End Session',
      'Queue Prompt',
      'Run Prompt in Background',
      'Show Log',
      'Import Settings',
      'Check Setup',
      'Try a Demo',
      'Protect All Sessions',
      'Stop Protecting All Sessions',
      'Start at Login',
      'Stop Starting at Login',
      'Queue Tasks from File…',
      'Start Queue At…',
      'Clear Queue',
      'Show Report',
      'Test Webhook',
      'Install Shell Command',
    ];
    const idOf = (title) =>
      `claudeAuto.${title.toLowerCase().replace(/\W+(\w?)/g, (_, letter) => letter.toUpperCase())}`;
    assert.deepEqual(
      fixed.map((title) => contributes.commands.find((command) => command.title === title)?.command),
      fixed.map(idOf),
    );
  });
});
