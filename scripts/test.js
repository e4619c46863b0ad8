// From a fresh clone: installs what the tests need, runs them, and ends with their counts.
// Usage: npm test [-- LAYER... [MOCHA FLAGS]], where a layer is checks, unit, host, editor, ui, portable or desktop.
const fs = require('node:fs');
const path = require('node:path');
const { makePackage } = require('./package');
const { installPackages, must, root, splitArguments, stop, succeeds } = require('./steps');
const { codeServer, desktopCode, isolation, needPrograms } = require('./test-tools');

const { named, flags } = splitArguments();
const out = path.join(root, 'out');
const counts = path.join(out, `counts-${process.pid}.jsonl`);
const env = { ...process.env, TEST_ROOT: root, TEST_COUNTS: counts };

const node = (...rest) => [process.execPath, '--require', 'tsx/cjs', ...rest];
const mocha = (files, ...more) => [
  process.execPath,
  'node_modules/mocha/bin/mocha.js',
  ...[
    '--require',
    'tsx/cjs',
    '--reporter',
    'test/support/reporter.js',
    '--exit',
    '--forbid-only',
    ...more,
    ...flags,
    ...[files].flat(),
  ],
];
const run = ([program, ...rest]) => succeeds(program, rest, { env });

/** Runs a command that starts the real `claude`, and with `editor` a real editor. */
function runIsolated(command, { editor = false } = {}) {
  if (process.platform !== 'linux') stop('This layer needs Linux. Here, run: npm test -- checks unit portable desktop');
  needPrograms('ip', 'cc', 'git', 'unshare', ...(editor ? ['chromium'] : []));
  installPackages(path.join(root, 'test', 'claude'));
  const library = path.join(out, 'shiftClock.so');
  // Renamed into place, since a test that is running may have the old one loaded.
  must('cc', ['-shared', '-fPIC', '-O2', '-o', `${library}.new`, 'test/support/shiftClock.c']);
  fs.renameSync(`${library}.new`, library);
  if (editor) env.CODE_SERVER = codeServer();
  return run([...isolation(), ...command]);
}

const PATIENT = ['--timeout', '240000', '--slow', '60000'];
/** A test with this in its title is left to `npm run faults`. */
const ONLY_SLOW = ['--fgrep', '@slow'];
const ALL_BUT_SLOW = [...ONLY_SLOW, '--invert'];

/** Most of a test's time is spent waiting, so several files run at once. None of the `longest` is left to run alone. */
function sideBySide(jobs, folders, longest, choice = ALL_BUT_SLOW) {
  const files = folders
    .flatMap((folder) => fs.readdirSync(path.join(root, folder)).map((name) => `${folder}/${name}`))
    .filter((file) => file.endsWith('.test.ts'));
  const isLong = (file) => Number(longest.includes(path.basename(file, '.test.ts')));
  const longestFirst = files.toSorted((one, other) => isLong(other) - isLong(one));
  return mocha(
    longestFirst,
    ...PATIENT,
    ...(flags.some((flag) => /^(?:-[gf]|--f?grep)\b/.test(flag)) ? [] : choice),
    '--parallel',
    '--jobs',
    String(jobs),
  );
}

const LAYERS = {
  checks: () =>
    [
      ['run', 'lint'],
      ['run', 'typecheck'],
      ['exec', '--', 'prettier', '--check', '.'],
    ]
      .map((each) => run(['npm', ...each]))
      .every(Boolean),
  unit: () => {
    if (process.platform === 'linux') needPrograms('git', 'systemd-analyze');
    return run(mocha('test/unit/**/*.test.ts', '--timeout', '240000', '--slow', '2000', '--parallel', '--jobs', '2'));
  },
  host: () => runIsolated(sideBySide(5, ['test/e2e/host', 'test/portable'], ['wrongKey', 'resume', 'link', 'outside'])),
  editor: async () => {
    env.DESKTOP_CODE = await desktopCode();
    const command = node('test/e2e/editor/run.ts');
    return runIsolated(env.DESKTOP_CODE ? ['xvfb-run', '-a', ...command] : command, { editor: true });
  },
  ui: () => runIsolated(sideBySide(2, ['test/e2e/ui'], ['steering', 'night']), { editor: true }),
};

/** Runs what needs nothing of Linux, and still has only loopback there. */
function runAnywhere(command) {
  if (process.platform === 'linux') return runIsolated(command);
  installPackages(path.join(root, 'test', 'claude'));
  return run(command);
}

/** These run only when they are named. */
const TOOLS = {
  portable: () =>
    runAnywhere(
      mocha(`test/${process.platform === 'win32' ? '{portable,windows}' : 'portable'}/*.test.ts`, ...PATIENT),
    ),
  desktop: async () => {
    env.DESKTOP_CODE = await require('@vscode/test-electron').downloadAndUnzipVSCode();
    const command = node('test/portable/desktop/run.ts');
    return runAnywhere(process.platform === 'linux' ? ['xvfb-run', '-a', ...command] : command);
  },
  faults: () =>
    [
      runIsolated(sideBySide(3, ['test/e2e/host'], ['faults', 'taskFaults', 'panelFaults'], ONLY_SLOW)),
      runIsolated(sideBySide(2, ['test/e2e/ui'], ['experience', 'resume'], ONLY_SLOW), { editor: true }),
    ].every(Boolean),
  bench: () => runIsolated(node('test/bench/main.ts', ...flags), { editor: true }),
  screenshots: () => runIsolated(node('test/screenshots.ts', ...flags), { editor: true }),
};

async function main() {
  const chosen = named.length > 0 ? named : Object.keys(LAYERS);
  const all = { ...LAYERS, ...TOOLS };
  if (!chosen.every((name) => name in all)) stop(`The layers are ${Object.keys(LAYERS).join(', ')}.`);
  installPackages(root);
  fs.mkdirSync(out, { recursive: true });
  fs.writeFileSync(counts, '');
  if (!process.env.NO_BUILD) makePackage();

  const total = { passes: 0, failures: 0, pending: 0 };
  for (const name of chosen) {
    console.log(`\n== ${name}`);
    const succeeded = await all[name]();
    const stats = fs
      .readFileSync(counts, 'utf8')
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    fs.writeFileSync(counts, '');
    for (const key of Object.keys(total)) total[key] += stats.reduce((sum, each) => sum + each[key], 0);
    // A check that fails, or a layer that breaks before it can count, is one failure.
    if (!succeeded && !stats.some(({ failures }) => failures > 0)) total.failures++;
  }
  fs.rmSync(counts);
  if (!chosen.some((name) => name === 'bench' || name === 'screenshots')) {
    console.log(
      `${total.passes} passed, ${total.failures} failed${total.pending > 0 ? `, ${total.pending} skipped` : ''}`,
    );
  }
  process.exitCode = total.failures > 0 ? 1 : 0;
}

void main();
