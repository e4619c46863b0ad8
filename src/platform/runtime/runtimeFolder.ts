import fs from 'node:fs';
import path from 'node:path';
import { pastReaders } from '../files';
import { writablePath } from '../stateFolder';

/** Copies the bundles out of `dist`, which an update deletes, into a folder of this build's own. Returns that folder. */
export function installRuntime(dist: string): string {
  const folder = writablePath('runtime', fs.readFileSync(path.join(dist, 'build-id'), 'utf8').trim());
  const thisPlatform = `${process.platform}-${process.arch}`;
  const isNeeded = (file: string): boolean =>
    path.basename(path.dirname(file)) === 'prebuilds'
      ? path.basename(file) === thisPlatform
      : !['extension.js', 'editor'].includes(path.relative(dist, file));
  return makeFolderOnce(folder, (staging) => {
    fs.cpSync(dist, staging, { recursive: true, filter: isNeeded });
    // A .vsix does not keep the run bit, which macOS needs.
    const helper = path.join(staging, 'node-pty', 'prebuilds', thisPlatform, 'spawn-helper');
    if (fs.existsSync(helper)) fs.chmodSync(helper, 0o755);
  });
}

/** Unless `folder` exists, fills one beside it and moves that into place, so that it is never seen half made. */
export function makeFolderOnce(folder: string, fill: (staging: string) => void): string {
  if (fs.existsSync(folder)) {
    // The sweep goes by this time.
    fs.utimesSync(folder, new Date(), new Date());
    return folder;
  }
  const staging = fs.mkdtempSync(`${folder}.`);
  try {
    fill(staging);
    pastReaders(() => fs.renameSync(staging, folder));
  } catch (error) {
    fs.rmSync(staging, { recursive: true, force: true });
    // Another window may have been quicker.
    if (!fs.existsSync(folder)) throw error;
  }
  return folder;
}
