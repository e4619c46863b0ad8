// Runs suite.ts in a desktop VS Code, whose Electron the other editor tests never meet.
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { runTests } from '@vscode/test-electron';
import { buildSync } from 'esbuild';
import { findPrograms } from '../../../src/platform/processes/programs';
import { ROOT } from '../../support/profile';
import { User } from '../user';

async function main() {
  const extensionTestsPath = path.join(ROOT, 'out', 'desktop-suite.js');
  const entryPoints = [path.join(__dirname, 'suite.ts')];
  buildSync({ entryPoints, outfile: extensionTestsPath, bundle: true, platform: 'node', packages: 'external' });
  const user = await User.create();
  const { DESKTOP_CODE: vscodeExecutablePath, DISPLAY, XAUTHORITY, TEST_COUNTS, WITHOUT_NODE } = process.env;
  const folders = user.env.PATH.split(path.delimiter);
  // Without a Node on the PATH, sessions run on a copy of the editor.
  const PATH = folders
    .filter((folder) => !WITHOUT_NODE || findPrograms('node', [folder]).length === 0)
    .join(path.delimiter);
  // The real CLI must not inherit the developer's own account. VSCODE_CLI stops the editor from asking a shell for more.
  process.env = { ...user.env, PATH, DISPLAY, XAUTHORITY, TEST_COUNTS, TEST_ROOT: ROOT, VSCODE_CLI: '1' };
  // The editor's socket goes into this folder, and macOS allows only a short path for one.
  const profile = [
    `--user-data-dir=${path.join(user.scratch, 'd')}`,
    `--extensions-dir=${path.join(user.scratch, 'e')}`,
  ];
  try {
    const launchArgs = [`--folder-uri=${pathToFileURL(user.project).href}`, '--use-mock-keychain', ...profile];
    await runTests({ vscodeExecutablePath, extensionDevelopmentPath: ROOT, extensionTestsPath, launchArgs });
  } finally {
    await user.destroy();
  }
}

void main();
