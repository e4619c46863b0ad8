// Builds, and writes the one .vsix for all platforms.
const fs = require('node:fs');
const path = require('node:path');
const { name, version } = require('../package.json');
const { must, root } = require('./steps');

const vsix = path.join(root, `${name}-${version}.vsix`);

function makePackage() {
  must(process.execPath, ['esbuild.js']);
  for (const file of fs.readdirSync(root).filter((each) => each.endsWith('.vsix'))) fs.rmSync(path.join(root, file));
  // Without a repository address, vsce cannot turn the README's links into absolute ones.
  const flags = ['--no-dependencies', '--allow-missing-repository', '--no-rewrite-relative-links'];
  must(process.execPath, [require.resolve('@vscode/vsce/vsce'), 'package', ...flags, '--out', vsix]);
}

if (require.main === module) makePackage();

module.exports = { makePackage, vsix };
