// Drives a real VS Code, code-server in headless Chromium, as a user would.
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';
import which from 'which';
import { signal } from './processes';
import { claudeProgram, ROOT, writeJson, writeScript } from './profile';
import { until } from './wait';
import { World } from './world';

export const USER_SETTINGS = {
  'security.workspace.trust.enabled': false,
  // This renderer keeps the terminal's text in the page.
  'terminal.integrated.gpuAcceleration': 'off',
  'terminal.integrated.localEchoEnabled': 'off',
  'terminal.integrated.initialHint': false,
  'terminal.integrated.confirmOnKill': 'never',
  'window.confirmBeforeClose': 'never',
  'workbench.startupEditor': 'none',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.reduceMotion': 'on',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'chat.disableAIFeatures': true,
  'extensions.autoCheckUpdates': false,
  'telemetry.telemetryLevel': 'off',
};

const QUICK_INPUT = '.quick-input-widget input[type=text]';
const QUICK_ROW = '.quick-input-list .monaco-list-row:visible';
const STATUS_ITEM = '.part.statusbar .statusbar-item:visible';
const TREE_ROW = '.part.sidebar .monaco-list-row';
const plain = (text) => text.replaceAll('\u00a0', ' ').replaceAll('\u200b', '');

export const packagedExtension = () =>
  path.join(
    ROOT,
    fs.readdirSync(ROOT).find((name) => name.endsWith('.vsix')),
  );

/** conda-forge's code-server has its Node beside it. */
export const editorRuntime = () => path.join(path.dirname(process.env.CODE_SERVER), 'node');

export class Workbench extends World {
  settings = {};
  port = 0;

  /** Makes the profile. `claude` goes where its installer puts it, which is not on the PATH. */
  prepare(settings = {}) {
    fs.mkdirSync(`${this.home}/.local/bin`, { recursive: true });
    fs.symlinkSync(claudeProgram(), `${this.home}/.local/bin/claude`);
    // keepAwake must not reach the machine that runs the tests.
    writeScript(`${this.home}/bin/systemd-inhibit`, '#!/bin/sh\ntouch "$HOME/inhibited"\nexec cat');
    fs.appendFileSync(`${this.home}/.profile`, 'PATH="$HOME/bin:$PATH"\n');
    writeJson(`${this.home}/editor/user-data-dir/User/settings.json`, USER_SETTINGS);
    this.configure(settings);
    return this;
  }

  /** An editor with the packaged extension installed, and a window on the project. */
  static async launch({ settings, ...options } = {}) {
    const workbench = (await this.create(options)).prepare(settings);
    execFileSync(process.env.CODE_SERVER, [...workbench.profileFlags, '--install-extension', packagedExtension()], {
      env: workbench.serverEnv,
    });
    await workbench.open();
    return workbench;
  }

  get profileFlags() {
    return ['config', 'user-data-dir', 'extensions-dir'].map((flag) => `--${flag}=${this.home}/editor/${flag}`);
  }

  get serverEnv() {
    // conda-forge's launcher runs the first `node` on the PATH, and its own lies beside it.
    return { ...this.env, PATH: `${this.home}/bin:${path.dirname(process.env.CODE_SERVER)}:/usr/bin:/bin` };
  }

  /** Writes the remote machine's settings: code-server does not notice a change to the user's file. */
  configure(settings) {
    writeJson(`${this.home}/editor/user-data-dir/Machine/settings.json`, Object.assign(this.settings, settings));
  }

  async newPage() {
    if (!this.server) {
      const flags = [
        '--auth=none',
        `--bind-addr=127.0.0.1:${this.port}`,
        '--disable-telemetry',
        '--disable-update-check',
        '--disable-workspace-trust',
      ];
      const log = `${this.home}/editor/server.log`;
      const stdio = ['ignore', fs.openSync(log, 'w'), 'ignore'];
      this.server = spawn(process.env.CODE_SERVER, [...this.profileFlags, ...flags], {
        cwd: this.home,
        env: this.serverEnv,
        stdio,
      });
      // The port is kept for a restart, since the browser's storage belongs to it.
      this.port = await until(() => /listening on http:\/\/127\.0\.0\.1:(\d+)/.exec(fs.readFileSync(log, 'utf8'))?.[1]);
    }
    this.browser ??= await chromium.launch({
      executablePath: which.sync('chromium'),
      env: { HOME: this.home, PATH: '/usr/bin:/bin' },
    });
    const options = {
      viewport: { width: 1280, height: 800 },
      timezoneId: 'UTC',
      // Without a GPU, animations take the processor from the tests.
      reducedMotion: 'reduce',
      permissions: ['clipboard-read', 'clipboard-write'],
    };
    this.context ??= await this.browser.newContext(options);
    this.context.setDefaultTimeout(60_000);
    return (this.page = await this.context.newPage());
  }

  address(query) {
    return `http://127.0.0.1:${this.port}/?${new URLSearchParams(query)}`;
  }

  async open(query = { folder: this.project }) {
    await (await this.newPage()).goto(this.address(query));
    await this.loaded();
  }

  /** Now and then the editor opens a workspace file without its folders, and stays so. */
  async openWorkspace(workspace) {
    await this.open({ workspace });
    const folder = this.page.locator('.explorer-folders-view .monaco-list-row').first();
    await until(() =>
      folder.waitFor({ timeout: 5000 }).then(
        () => true,
        () => this.reload(),
      ),
    );
  }

  loaded() {
    return this.page.waitForFunction(() => performance.getEntriesByName('code/didLoadExtensions').length > 0);
  }

  async reload() {
    await Promise.all([this.page.waitForEvent('load'), this.run('Developer: Reload Window')]);
    await this.loaded();
  }

  async closeWindow() {
    this.page.once('dialog', (dialog) => dialog.accept());
    await Promise.all([this.page.waitForEvent('close'), this.page.close({ runBeforeUnload: true })]);
  }

  /** The window goes without a goodbye, and its extension host lives on. */
  async dropConnection() {
    const devtools = await this.context.newCDPSession(this.page);
    devtools.send('Page.crash').catch(() => {});
    await this.page.waitForEvent('crash');
    await this.page.close();
  }

  extensionHosts() {
    return this.processes().filter(({ command }) => command.includes('--type=extensionHost'));
  }

  killExtensionHosts() {
    for (const { pid } of this.extensionHosts()) signal(pid);
  }

  /** The titles that the palette offers for a search. It is left open. */
  async search(text) {
    if (!(await this.page.locator(QUICK_INPUT).isVisible())) await this.press('F1');
    await this.page.locator(QUICK_INPUT).fill(`>${text}`, { timeout: 3000 });
    await this.page.locator(QUICK_ROW).first().waitFor({ timeout: 3000 });
    return this.choices();
  }

  async run(title) {
    const row = this.page
      .locator(QUICK_ROW)
      .filter({ has: this.page.locator('.label-name').getByText(title, { exact: true }) });
    // An open palette does not learn of a command that has just become available.
    await until(async () => {
      await this.search(title);
      const isOffered = await row
        .first()
        .waitFor({ timeout: 2000 })
        .then(
          () => true,
          () => false,
        );
      if (!isOffered) return this.closeQuickInput();
      // A click that is given up on may still take effect, and the command would run twice.
      await row.first().click({ timeout: 20_000 });
      return true;
    });
  }

  /** An Esc that reached the terminal would cancel Claude Code's wait. */
  async closeQuickInput() {
    if (await this.page.locator(QUICK_INPUT).isVisible()) await this.page.locator(QUICK_INPUT).press('Escape');
  }

  auto(title) {
    return this.run(`Claude Auto: ${title}`);
  }

  press(key) {
    return this.page.keyboard.press(key);
  }

  async fillInput(title, text) {
    await this.page.locator('.quick-input-title', { hasText: title }).waitFor();
    await this.page.locator(QUICK_INPUT).fill(text);
    await this.press('Enter');
  }

  get quickInput() {
    return this.page.locator('.quick-input-widget');
  }

  inputValue() {
    return this.page.locator(QUICK_INPUT).inputValue();
  }

  async choices() {
    return (await this.page.locator(`${QUICK_ROW} .label-name`).allTextContents()).map((label) => plain(label).trim());
  }

  pick(label) {
    return this.page.locator(QUICK_ROW, { hasText: label }).first().click();
  }

  get terminal() {
    return this.page.locator('.terminal-wrapper.active:visible').last();
  }

  async terminalText() {
    return (await this.terminal.locator('.xterm-rows > div').allTextContents())
      .map((row) => plain(row).trimEnd())
      .join('\n');
  }

  shows(pattern) {
    return until(async () => pattern.test(await this.terminalText()));
  }

  async type(text) {
    await this.terminal.locator('.xterm-helper-textarea').focus();
    await this.page.keyboard.type(text);
  }

  async submit(text) {
    await this.type(text);
    await until(async () => (await this.terminalText()).replaceAll('\n', '').includes(text.slice(-10)));
    await this.press('Enter');
  }

  /** Ctrl+clicks the start of some text in the terminal, once it is a link. */
  async followLink(text) {
    const row = this.terminal.locator('.xterm-rows > div', { hasText: text }).last();
    await this.page.keyboard.down('Control');
    await until(async () => {
      const { x, y, width, height } = await row.evaluate(
        (element, offset) => {
          const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
          while (offset >= walker.nextNode().length) offset -= walker.currentNode.length;
          const range = new Range();
          range.setStart(walker.currentNode, offset);
          range.setEnd(walker.currentNode, offset + 1);
          return range.getBoundingClientRect().toJSON();
        },
        plain(await row.textContent()).indexOf(text),
      );
      await this.page.mouse.move(x + width / 2, y + height / 2);
      return this.terminal.locator('.xterm-cursor-pointer').isVisible();
    });
    await this.page.mouse.down();
    await this.page.mouse.up();
    await this.page.keyboard.up('Control');
  }

  async tabNames() {
    const tabs = this.page.locator('.tabs-list .monaco-list-row:visible, .single-terminal-tab:visible');
    return (await tabs.allInnerTexts()).map((name) => plain(name).trim());
  }

  async statusText() {
    return plain((await this.page.locator(STATUS_ITEM).allInnerTexts()).join(' | '));
  }

  statusShows(pattern) {
    return until(async () => pattern.test(await this.statusText()));
  }

  clickStatus(text) {
    return this.page.locator(STATUS_ITEM, { hasText: text }).first().click();
  }

  /** Runs `action` with the notification centre open, which has them all, toast or no toast. */
  async inNotifications(action) {
    const centre = this.page.locator('.notifications-center.visible');
    const toggle = () => this.page.locator('[id="status.notifications"] a').dispatchEvent('click');
    if (!(await centre.isVisible())) await toggle();
    await centre.waitFor({ timeout: 3000 });
    try {
      return await action(centre);
    } finally {
      if (await centre.isVisible()) await toggle();
    }
  }

  notifications() {
    return this.inNotifications(async (centre) =>
      (await centre.locator('.notification-list-item-message').allTextContents()).map(plain),
    );
  }

  told(pattern) {
    return until(async () => (await this.notifications()).find((message) => pattern.test(message)));
  }

  /** The centre can show a row too many as it opens. A real second notification stays, and fails this. */
  toldOnly(message, about) {
    return until(async () => (await this.notifications()).filter((each) => about.test(each)).join('\n') === message);
  }

  async answer(pattern, button) {
    await this.told(pattern);
    await this.inNotifications((centre) =>
      centre
        .locator('.notification-list-item', { hasText: pattern })
        .first()
        .locator('.monaco-button', { hasText: button })
        .click(),
    );
  }

  get dialog() {
    return this.page.locator('.monaco-dialog-box');
  }

  confirm(button) {
    return this.dialog.getByRole('button', { name: button, exact: true }).click();
  }

  /** Ticks or unticks a row of a list with boxes. */
  async toggle(label) {
    const row = this.page.locator(QUICK_ROW, { hasText: label }).first();
    await this.page.locator(QUICK_ROW).first().waitFor();
    // The list draws only the rows in view.
    await until(async () => {
      if (await row.isVisible()) return true;
      await this.page.locator(QUICK_ROW).first().hover();
      await this.page.mouse.wheel(0, 100);
    });
    await row.locator('.label-name').first().click();
  }

  async pickInMenuOf(row, title) {
    await this.pastDoubleClick();
    // A menu closes as the focus moves, and a row can move under the pointer.
    await until(async () => {
      await this.page.locator(TREE_ROW, { hasText: row }).first().click({ button: 'right' });
      const picking = this.page.getByRole('menuitem', { name: title }).click({ delay: 300, timeout: 10_000 });
      return picking.then(
        () => true,
        () => this.press('Escape'),
      );
    });
    this.clickedAt = performance.now();
  }

  rowsShow(pattern) {
    return until(async () => pattern.test((await this.treeRows()).join('\n')));
  }

  editorShows(pattern) {
    return until(async () => pattern.exec(await this.editorText())?.input);
  }

  /** The body of the webview whose text matches. */
  pageShows(pattern) {
    return until(async () => {
      for (const frame of this.page
        .frames()
        .filter((each) => each.name() === 'pending-frame' || each.name() === 'active-frame')) {
        const body = frame.locator('body');
        if (pattern.test(await body.innerText({ timeout: 1000 }))) return body;
      }
    });
  }

  async treeRows() {
    return (await this.page.locator(TREE_ROW).allInnerTexts()).map((row) => plain(row).replaceAll('\n', ' ').trim());
  }

  async clickInRow(text, action) {
    const row = this.page.locator(TREE_ROW, { hasText: text }).first();
    await this.pastDoubleClick();
    await until(async () => {
      await row.hover({ timeout: 2000 });
      const button = row.locator(`.action-label[aria-label^="${action}"]`);
      await button.click({ timeout: 2000 });
      return true;
    });
    this.clickedAt = performance.now();
  }

  /** A double click whose second half lands on another button, as it does once the first has changed the rows. */
  async doubleClickInRows(...targets) {
    await this.pastDoubleClick();
    const buttons = await Promise.all(
      targets.map(([text, action]) =>
        this.page
          .locator(TREE_ROW, { hasText: text })
          .first()
          .locator(`.action-label[aria-label^="${action}"]`)
          .elementHandle(),
      ),
    );
    await this.page.evaluate((each) => each.forEach((button) => button.click()), buttons);
    this.clickedAt = performance.now();
  }

  /** Two actions on rows that follow sooner are taken for one double click. */
  pastDoubleClick() {
    return until(() => performance.now() - (this.clickedAt ?? 0) > 700);
  }

  async editorText() {
    return plain((await this.page.locator('.part.editor .view-line').allTextContents()).join('\n'));
  }

  async destroy() {
    await this.browser?.close();
    await super.destroy();
  }
}
