import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import * as vscode from 'vscode';
import { queueOf } from '../../../src/core/tasks/task';
import { commandsOf } from '../../../src/editor/commands';
import { terminalEnvironment } from '../../../src/editor/terminal/terminalEnvironment';
import { limitUntil, startMockApi } from '../../support/mockApi';
import { writeScript } from '../../support/profile';
import { storedSettings } from '../../../src/sessions/folderSettings';
import { until } from '../../support/wait';

const { HOME, CLAUDE_AUTO_HOME } = process.env;
const extension = vscode.extensions.getExtension('claude-auto.claude-auto');
const execute = (name) => vscode.commands.executeCommand(`claudeAuto.${name}`);
const set = (key, value) => vscode.workspace.getConfiguration().update(key, value, true);
const ours = () => vscode.window.terminals.filter(({ creationOptions }) => creationOptions.pty);
const records = () =>
  fs
    .readdirSync(`${CLAUDE_AUTO_HOME}/sessions`)
    .filter((name) => name.endsWith('.json'))
    .map((name) => JSON.parse(fs.readFileSync(`${CLAUDE_AUTO_HOME}/sessions/${name}`, 'utf8')));
const readEnvironment = (file) =>
  Object.fromEntries(
    fs
      .readFileSync(file, 'utf8')
      .split('\0')
      .filter(Boolean)
      .map((entry) => entry.split(/=(.*)/s, 2)),
  );

describe('in the extension host', () => {
  before(() => extension.activate());

  afterEach(async () => {
    if (ours().length > 0) await execute('endSession');
    await until(() => ours().length === 0);
    await set('claudeAuto.claudePath', undefined);
  });

  it('loads only its small entry with no session, and never a terminal library', async () => {
    const dist = path.join(extension.extensionPath, 'dist');
    const [entry, rest] = ['extension.js', 'editor/main.js'].map((name) => path.join(dist, name));
    const loaded = () => Object.keys(createRequire(entry).cache).filter((file) => file.startsWith(dist));
    await until(() => fs.existsSync(`${CLAUDE_AUTO_HOME}/sessions`));
    assert.deepEqual(loaded(), [entry]);
    assert.doesNotMatch(fs.readFileSync(entry, 'utf8'), /ZodMini|luxon/i);
    await execute('showLog');
    assert.deepEqual(loaded(), [entry, rest]);
    assert.doesNotMatch(fs.readFileSync(rest, 'utf8'), /registerCsiHandler|pty\.node/);
  });

  it('has a handler for every command of the manifest', () => {
    assert.deepEqual(
      new Set(Object.keys(commandsOf({})).map((name) => `claudeAuto.${name}`)),
      new Set(extension.packageJSON.contributes.commands.map(({ command }) => command)),
    );
  });

  it('gives claude the environment of a native terminal', async () => {
    await set('terminal.integrated.env.linux', { FROM_SETTINGS: '${workspaceFolder}/x' });
    await vscode.extensions.getExtension('vscode.git').activate();
    const probe = writeScript(
      `${HOME}/probe`,
      `#!/bin/sh\nenv -0 > "$HOME/env.tmp" && mv "$HOME/env.tmp" "$HOME/\${1:-ours}.env"\nexec cat`,
    );
    await set('claudeAuto.claudePath', probe);
    const native = await until(async () => {
      fs.rmSync(`${HOME}/native.env`, { force: true });
      const terminal = vscode.window.createTerminal({ shellPath: probe, shellArgs: ['native'] });
      const env = await until(() => readEnvironment(`${HOME}/native.env`));
      terminal.dispose();
      return env.GIT_ASKPASS && env;
    });
    await execute('newSession');
    const env = await until(() => readEnvironment(`${HOME}/ours.env`));
    const ofEachTerminal = { VSCODE_NONCE: '', VSCODE_IPC_HOOK_CLI: '' };
    const ofThePlugin = { CLAUDE_AUTO_LINKS: '', CLAUDE_AUTO_SESSION: '', CLAUDE_CODE_PLUGIN_DIRS: '' };
    const own = { ...ofEachTerminal, ...ofThePlugin };
    assert.deepEqual({ ...env, ...own }, { ...native, ...own, CLAUDE_CODE_DISABLE_AGENT_VIEW: '1' });
    if (vscode.env.remoteName) {
      await until(() => vscode.window.terminals.length === 1);
      assert.ok(fs.statSync(env.VSCODE_IPC_HOOK_CLI).isSocket());
    }
    assert.equal(env.FROM_SETTINGS, `${HOME}/project/x`);
    assert.equal(env.TERM_PROGRAM, 'vscode');
  });

  it('reads the same environment in the way of macOS and Windows', async () => {
    await set('terminal.integrated.env.linux', { AWKWARD: 'a=b\nc é' });
    const read = async (platform) => ({ ...(await terminalEnvironment(HOME, 60_000, platform)), VSCODE_NONCE: '' });
    const env = await read('darwin');
    assert.equal(env.AWKWARD, 'a=b\nc é');
    assert.deepEqual(env, await read('linux'));
  });

  it("takes the login shell's variables where terminals inherit none", async () => {
    const profiles = ['.profile', '.bash_profile', '.zprofile'].map((name) => `${HOME}/${name}`);
    for (const file of profiles) fs.writeFileSync(file, 'export FROM_PROFILE=yes\n');
    const read = async () => (await terminalEnvironment(HOME, 60_000, 'darwin')).FROM_PROFILE;
    try {
      const inherited = await read();
      await set('terminal.integrated.inheritEnv', false);
      assert.deepEqual([inherited, await read()], [undefined, 'yes']);
    } finally {
      await set('terminal.integrated.inheritEnv', undefined);
      for (const file of profiles) fs.rmSync(file);
    }
  });

  it("leaves the user's proxy, and what the workspace sets, for sessions that have no window", async () => {
    const setInWorkspace = (value) => vscode.workspace.getConfiguration().update('claudeAuto.stopAt', value, false);
    const [project] = vscode.workspace.workspaceFolders.map(({ uri }) => uri.fsPath);
    await set('http.proxy', 'http://127.0.0.1:9');
    await setInWorkspace('7am');
    try {
      await until(() => storedSettings(project, {}).raw.stopAt === '7am');
      const elsewhere = storedSettings(HOME, {}).raw;
      assert.deepEqual([elsewhere['http.proxy'], elsewhere.stopAt], ['http://127.0.0.1:9', undefined]);
    } finally {
      await set('http.proxy', undefined);
      await setInWorkspace(undefined);
    }
  });

  it('can unpause by the toggle while another session is not paused', async () => {
    await set('claudeAuto.claudePath', writeScript(`${HOME}/silent`, '#!/bin/sh\nexec cat'));
    await execute('newSession');
    await execute('newSession');
    await until(() => records().length === 2 && vscode.window.activeTerminal === ours()[1]);
    await execute('pauseAutoResume');
    await until(() => ours()[1].name.endsWith('(paused)'));
    const shell = vscode.window.createTerminal({ shellPath: '/bin/cat' });
    shell.show();
    await until(() => vscode.window.activeTerminal === shell);
    const { showQuickPick } = vscode.window;
    let labels;
    vscode.window.showQuickPick = (items) => Promise.resolve(((labels = items.map(({ label }) => label)), items[1]));
    try {
      await execute('pauseAutoResume');
    } finally {
      vscode.window.showQuickPick = showQuickPick;
      shell.dispose();
    }
    assert.deepEqual(labels, ['Pause project', 'Unpause project 2']);
    assert.ok(records().every(({ recovery }) => !recovery.paused));
    ours()[1].show();
    await until(() => vscode.window.activeTerminal === ours()[1]);
    await execute('endSession');
    await until(() => records().length === 1 && ours().length === 1);
  });

  it("names the tab after the session and claude's title", async () => {
    await set(
      'claudeAuto.claudePath',
      writeScript(`${HOME}/titled`, `#!/bin/sh\nprintf '\\033]0;✳ Fix the parser\\007'\nexec cat`),
    );
    await execute('newSession');
    await until(() => ours()[0].name === 'project · Fix the parser');
    await execute('pauseAutoResume');
    await until(() => ours()[0].name === 'project · Fix the parser (paused)');
    await execute('pauseAutoResume');
    await until(() => ours()[0].name === 'project · Fix the parser');
  });

  it("does not take a click on a forgotten row for the active terminal's session", async () => {
    await set('claudeAuto.claudePath', writeScript(`${HOME}/silent`, '#!/bin/sh\nexec cat'));
    await execute('newSession');
    await execute('newSession');
    await until(() => records().length === 2 && vscode.window.activeTerminal === ours()[1]);
    let settled = false;
    void vscode.commands.executeCommand('claudeAuto.endSession', undefined).then(() => (settled = true));
    await until(async () => {
      await vscode.commands.executeCommand('workbench.action.closeQuickOpen');
      return settled;
    });
    assert.equal(records().length, 2);
    await execute('endSession');
    await until(() => records().length === 1 && ours().length === 1);
  });

  it('asks which prompt was meant when its row has been forgotten, and then acts on it', async () => {
    await set('claudeAuto.claudePath', writeScript(`${HOME}/silent`, '#!/bin/sh\nexec cat'));
    const editor = await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: 'a task' }));
    editor.selection = new vscode.Selection(0, 0, 0, 6);
    await execute('queueSelection');
    assert.equal(queueOf(records()[0].recovery).length, 1);
    void vscode.commands.executeCommand('claudeAuto.removePrompt', undefined);
    await until(async () => {
      await vscode.commands.executeCommand('workbench.action.acceptSelectedQuickOpenItem');
      return queueOf(records()[0].recovery).length === 0;
    });
  });

  it('resumes the real CLI on Resume Now', async () => {
    const api = await startMockApi();
    await set('terminal.integrated.env.linux', { ANTHROPIC_BASE_URL: api.url });
    await set('claudeAuto.claudeArgs', ['the task']);
    api.reply = limitUntil(Math.ceil(Date.now() / 1000 + 3600) * 1000);
    await execute('newSession');
    await until(() => ours()[0].name.endsWith('(waiting)'));
    api.reply = limitUntil(0);
    await execute('resumeNow');
    await until(() => records()[0].timeline.some(({ type }) => type === 'resumed'));
    // End Session would ask about a turn that is under way, and a test cannot answer a dialog.
    await until(() => !records()[0].working && records()[0].recovery.phase.name === 'watching');
    assert.deepEqual(api.texts, ['the task', 'continue']);
    api.close();
  });
});
