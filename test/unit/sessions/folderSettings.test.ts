import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { partByConfirmation } from '../../../src/core/settings/confirmation';
import { Settings } from '../../../src/engine/settings';
import { migrateSettings, storedSettings } from '../../../src/sessions/folderSettings';
import { onPosix } from '../../support/platforms';
import { writeJson } from '../../support/profile';
import { useStateFolder } from '../../support/stateFolder';
import { until } from '../../support/wait';

describe('the stored settings', () => {
  const state = useStateFolder();
  const [all, app, other] = ['/all', '/all/app', '/other'].map((folder) => path.resolve(folder));
  const [hook, newHook] = ['https://hook.example/old', 'https://hook.example/new'];
  let age;
  beforeEach(() => (age = 0));
  function store(name, file) {
    writeJson(state('workspaces', name), file);
    fs.utimesSync(state('workspaces', name), ++age, age);
  }
  const storeUser = (user) => store('user.json', { user });
  const storeFolder = (folder, layers, confirmed = []) =>
    store(`${path.basename(folder)}.json`, {
      folders: {
        [folder]: partByConfirmation(
          layers,
          confirmed.map((value) => JSON.stringify(value)),
        ),
      },
    });
  const rawOf = (cwd) => storedSettings(cwd, {}).raw;

  it("are the user's, under those of the innermost workspace", () => {
    storeUser({ stopAt: '9am', maxResumes: 3 });
    storeFolder(app, [{ stopAt: '7am' }]);
    storeFolder(all, [{ stopAt: '8am', maxResumes: null }]);
    assert.deepEqual([path.join(app, 'src'), all, other].map(rawOf), [
      { stopAt: '7am', maxResumes: 3 },
      { stopAt: '8am', maxResumes: null },
      { stopAt: '9am', maxResumes: 3 },
    ]);
  });

  it('lose what the user removes, also in a folder whose window is closed', () => {
    storeUser({ webhookUrl: hook, maxResumes: 3 });
    storeFolder(app, [{ stopAt: '7am' }]);
    storeUser({});
    assert.deepEqual(rawOf(app), { stopAt: '7am' });
  });

  it("keep the user's good value under a workspace's bad one, and say so", () => {
    storeUser({ stopAt: '6am' });
    storeFolder(app, [{ stopAt: '7' }, { stopAt: '7' }]);
    const { policy, problems } = storedSettings(app, {});
    assert.deepEqual([policy.stopAt, problems.length], [{ hour: 6, minute: 0 }, 1]);
    assert.match(problems[0].message, /stopAt must be .*not "7"\. The next good value, "6am", is used/);
  });

  const risky = [
    ['claudeArgs', ['--disallowedTools', 'Write'], ['--dangerously-skip-permissions']],
    ['claudeArgs', ['--disallowedTools', 'Write'], []],
    ['check', 'npm test', 'make check'],
    ['check', 'npm test', ''],
    ['allowPaidUsage', false, true],
  ];
  for (const [key, own, theirs] of risky) {
    it(`take a workspace's ${key} ${JSON.stringify(theirs)} only once that very value is confirmed`, () => {
      storeUser({ [key]: own });
      const outcome = (confirmed) => {
        storeFolder(app, [{ [key]: theirs }], confirmed);
        const { raw, unconfirmed } = storedSettings(app, {});
        return [raw[key], unconfirmed];
      };
      assert.deepEqual([[], ['another'], [theirs]].map(outcome), [
        [own, [key]],
        [own, [key]],
        [theirs, []],
      ]);
      assert.deepEqual(rawOf(other)[key], own);
    });
  }

  it('ask about nothing that is harmless, bad, or the same as the user has', () => {
    storeUser({ allowPaidUsage: true, check: 'npm test' });
    storeFolder(app, [{ allowPaidUsage: false, check: 'npm test', claudeArgs: '--bare' }]);
    const { policy, unconfirmed, problems } = storedSettings(app, {});
    assert.deepEqual([policy.allowPaidUsage, unconfirmed, problems.map(({ key }) => key)], [false, [], ['claudeArgs']]);
    storeUser({});
    assert.equal(storedSettings(app, {}).policy.check, null);
  });

  it("give a new claude the user's program and arguments", () => {
    storeUser({ claudePath: '/opt/claude', claudeArgs: ['--disallowedTools', 'Write'] });
    storeFolder(app, [{ claudeArgs: ['--bare'] }]);
    const { claudePath, claudeArgs } = storedSettings(app, {}).policy;
    assert.deepEqual([claudePath, claudeArgs], ['/opt/claude', ['--disallowedTools', 'Write']]);
  });

  it('reach a running session under its flags, also after their folder was deleted', async () => {
    storeUser({ webhookUrl: hook, maxResumes: 3, cooldown: '1m' });
    const settings = new Settings(assert.fail);
    settings.follow({ cwd: app, settings: { maxResumes: 9 }, overrides: { cooldown: '5s' } }, {});
    assert.deepEqual(settings.raw, { webhookUrl: hook, maxResumes: 3, cooldown: '5s' });
    assert.deepEqual(settings.toKeep, { maxResumes: 3, cooldown: '1m' });
    storeUser({ maxResumes: 1 });
    await until(() => settings.policy.webhookUrl === null);
    fs.rmSync(state('workspaces'), { recursive: true });
    await until(() => fs.existsSync(state('workspaces')));
    assert.deepEqual(settings.raw, { maxResumes: 1, cooldown: '5s' });
    storeUser({});
    await until(() => settings.policy.maxResumes === null);
  });

  onPosix("are not taken from another user's state folder", () => {
    const { getuid } = process;
    storeUser({ claudePath: '/opt/theirs' });
    process.getuid = () => getuid() + 1;
    try {
      assert.deepEqual(rawOf(app), {});
    } finally {
      process.getuid = getuid;
    }
  });

  it('are found from the terminal of a window that has another state folder', () => {
    writeJson(state('theirs', 'user.json'), { user: { maxResumes: 1 } });
    writeJson(state('theirs', 'w.json'), { folders: { [app]: partByConfirmation([{ stopAt: '7am' }], []) } });
    const env = { CLAUDE_AUTO_WORKSPACE_SETTINGS: state('theirs', 'w.json') };
    assert.deepEqual(storedSettings(app, env).raw, { maxResumes: 1, stopAt: '7am' });
  });

  it("open a file of 0.2.0, and keep only its workspace's values once the user's are stored anew", () => {
    const user = { webhookUrl: hook, maxResumes: 3, claudeArgs: ['--verbose'] };
    const inEffect = { ...user, stopAt: '7am', cooldown: '30s' };
    store('old.json', {
      folders: { [app]: inEffect },
      ownKeys: { [app]: ['stopAt', 'claudeArgs'] },
      elsewhere: inEffect,
      user,
    });
    assert.deepEqual([app, other].map(rawOf), [{ ...user, stopAt: '7am' }, user]);
    storeUser({ webhookUrl: newHook });
    assert.deepEqual(rawOf(app), { webhookUrl: newHook, stopAt: '7am' });
    migrateSettings();
    assert.deepEqual(rawOf(app), { webhookUrl: newHook, stopAt: '7am' });
    assert.ok(!fs.readFileSync(state('workspaces', 'old.json'), 'utf8').includes(hook));
  });

  it("open a file of 0.1.0, whose defaults and webhook give way to the user's", () => {
    const inEffect = { webhookUrl: hook, maxResumes: null, stopAt: '7am', claudeArgs: ['--bare'] };
    store('old.json', { folders: { [app]: inEffect }, elsewhere: inEffect });
    assert.deepEqual([rawOf(app), rawOf(other).claudeArgs], [inEffect, undefined]);
    storeUser({ maxResumes: 2 });
    assert.deepEqual(rawOf(app), { maxResumes: 2, stopAt: '7am', claudeArgs: ['--bare'] });
  });
});
