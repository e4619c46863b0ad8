// Finds or installs the programs that the tests need beside npm's packages.
const dns = require('node:dns/promises');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { must, onPath, stop, succeeds } = require('./steps');

const CODE_SERVER_VERSION = '4.114';
const DEBIAN_PACKAGES = {
  chromium: ['chromium', 'fonts-dejavu-core', 'fonts-symbola'],
  ip: ['iproute2'],
  cc: ['gcc', 'libc6-dev'],
  git: ['git'],
  make: ['make'],
  xz: ['xz-utils'],
  unshare: ['util-linux'],
  'systemd-analyze': ['systemd'],
  mmdebstrap: ['mmdebstrap'],
  'x86_64-w64-mingw32-gcc': ['gcc-mingw-w64-x86-64-win32'],
};

function needPrograms(...programs) {
  const missing = programs.filter((program) => !onPath(program));
  if (missing.length === 0) return;
  if (!onPath('apt-get')) stop(`The tests need ${missing.join(', ')} on the PATH.`);
  const apt = (...args) => (process.getuid() === 0 ? must('apt-get', args) : must('sudo', ['apt-get', ...args]));
  apt('update');
  apt('install', '-y', '--no-install-recommends', ...missing.flatMap((program) => DEBIAN_PACKAGES[program]));
}

function codeServer() {
  if (process.env.CODE_SERVER) return process.env.CODE_SERVER;
  const prefix = path.join(os.homedir(), '.cache', 'claude-auto', `code-server-${CODE_SERVER_VERSION}`);
  const program = path.join(prefix, 'bin', 'code-server');
  if (fs.existsSync(program)) return program;
  const conda = ['micromamba', 'mamba', 'conda'].find(onPath);
  if (!conda)
    return (
      onPath('code-server') ??
      stop('The editor tests need code-server, or micromamba, mamba or conda to install it with.')
    );
  must(conda, ['create', '-y', '-p', prefix, '-c', 'conda-forge', `code-server=${CODE_SERVER_VERSION}`]);
  return program;
}

/** Desktop VS Code, where it can be downloaded and has a display to run on. */
async function desktopCode() {
  if (!onPath('xvfb-run')) return undefined;
  try {
    await dns.lookup('update.code.visualstudio.com');
    return await require('@vscode/test-electron').downloadAndUnzipVSCode();
  } catch (error) {
    console.log(`Desktop VS Code cannot be downloaded (${error.message}), so the suite runs in code-server.`);
    return undefined;
  }
}

/** A command that runs what follows it with only loopback for a network, and leaves no process behind. */
function isolation() {
  const flags = [
    '--net',
    '--mount',
    '--pid',
    '--fork',
    '--kill-child',
    '--mount-proc',
    ...(process.getuid() === 0 ? [] : ['--map-root-user']),
  ];
  if (!succeeds('unshare', [...flags, 'true']))
    stop('The tests with the real claude need Linux namespaces, which unshare was refused.');
  const setUp = [
    'ip link set lo up',
    // VS Code drops LD_PRELOAD, so the movable clock is preloaded through a copy of /etc that only this command sees.
    'mount -t tmpfs tmpfs out/etc',
    'echo "$PWD/out/shiftClock.so" > out/etc/ld.so.preload',
    'mount -t overlay overlay -o "lowerdir=$PWD/out/etc:/etc" /etc',
  ];
  // The shell stays, as the first process, to reap the hosts that detach.
  return ['unshare', ...flags, 'sh', '-c', `mkdir -p out/etc && ${setUp.join(' && ')} && "$@"; exit $?`, 'sh'];
}

module.exports = { needPrograms, codeServer, desktopCode, isolation };
