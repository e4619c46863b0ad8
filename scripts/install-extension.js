// From a fresh clone: installs the build tools, packages the extension, and installs it into an editor.
// Usage: npm run install-extension [-- EDITOR [ITS FLAGS]]
const fs = require('node:fs');
const { makePackage, vsix } = require('./package');
const { installPackages, must, onPath, root, stop } = require('./steps');

const EDITORS = ['code', 'code-insiders', 'codium', 'cursor', 'windsurf', 'code-server', 'openvscode-server'];
const MAC_CODE = '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code';

const [named, ...flags] = process.argv.slice(2);
const editor = named ? (onPath(named) ?? named) : (EDITORS.map(onPath).find(Boolean) ?? MAC_CODE);

installPackages(root);
makePackage();
if (!fs.existsSync(editor)) {
  stop(
    `${named ?? `None of ${EDITORS.join(', ')}`} ${named ? 'was not' : 'was'} found. Name your editor's command, as in ` +
      `"npm run install-extension -- code", or run "Extensions: Install from VSIX..." in the editor on ${vsix}`,
  );
}
must(editor, [...flags, '--install-extension', vsix, '--force']);
console.log(`Installed into ${editor}. Reload its window, then run "Claude Auto: Try a Demo".`);
