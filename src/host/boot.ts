// Runs the host's bundle with the code that an earlier host compiled, which shortens its start.
// Node's own cache holds only what runs as a file loads, and is written only when the process exits.
import fs from 'node:fs';
import path from 'node:path';
import v8 from 'node:v8';
import vm from 'node:vm';

/** By then `claude` has been started and drawn, so all that a start needs has been compiled. */
const WARM_AFTER_MS = 1500;

// V8 would let garbage pile up to several times what is in use. On the command line, a flag that it has dropped would be fatal.
v8.setFlagsFromString('--optimize-for-size');

const bundle = path.join(__dirname, 'hostMain.js');
// V8 checks that the cache is of its own version and flags, and the folder belongs to one build.
const cache = path.join(__dirname, `hostMain-${process.arch}-${process.versions.v8}.cache`);
const script = new vm.Script(`(function (require, __dirname, __filename) {${fs.readFileSync(bundle, 'utf8')}\n})`, {
  filename: bundle,
  cachedData: fs.existsSync(cache) ? fs.readFileSync(cache) : undefined,
});

function saveCache(): void {
  const staging = `${cache}.${process.pid}`;
  try {
    // V8 does not notice a cache that a power cut has left half written.
    fs.writeFileSync(staging, script.createCachedData(), { flush: true });
    fs.renameSync(staging, cache);
  } catch {
    // The next host compiles for itself.
  }
}

// A host with an argument only checks something, and compiles too little.
if (script.cachedDataRejected !== false && process.argv[2] === undefined) {
  process.once('exit', saveCache);
  setTimeout(() => {
    process.off('exit', saveCache);
    saveCache();
  }, WARM_AFTER_MS).unref();
}

script.runInThisContext()(require, __dirname, bundle);
