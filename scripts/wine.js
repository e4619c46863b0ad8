// Installs Wine and the Windows programs that the tests need into one folder, and runs commands there.
const { execFileSync, spawn } = require('node:child_process');
const events = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { must, onPath, root, stop } = require('./steps');
const { needPrograms } = require('./test-tools');
const { buildWindowsGit } = require('./windows-git');

const MINGW = 'x86_64-w64-mingw32-gcc';
const LONGEST_RUN_MS = 15 * 60_000;
/** Where the repository and the tools appear. */
const [PROJECT, TOOLS] = ['C:\\project', 'C:\\check'];

class Wine {
  constructor(folder) {
    this.folder = path.resolve(folder);
    this.system = path.join(this.folder, 'root');
    this.drive = path.join(this.system, 'prefix', 'drive_c');
  }

  tool(name) {
    return path.join(this.drive, 'check', name);
  }

  /** Does whichever steps have not been done. */
  async setUp() {
    if (process.platform !== 'linux' || process.getuid() !== 0) stop('Wine is set up and run as root, on Debian.');
    needPrograms('ip', 'unshare', MINGW);
    if (!fs.existsSync(path.join(this.system, 'usr/lib/wine/wine64'))) {
      needPrograms('mmdebstrap');
      fs.rmSync(this.system, { recursive: true, force: true });
      fs.mkdirSync(this.folder, { recursive: true });
      // Debian 12's Wine cannot load claude.exe.
      must('mmdebstrap', ['--quiet', '--variant=essential', '--include=wine64,wine', 'trixie', this.system]);
    }
    fs.mkdirSync(this.tool('stand-ins'), { recursive: true });
    if (!fs.existsSync(this.tool('node.exe'))) {
      if (!onPath('micromamba')) stop('The Windows build of Node is installed with micromamba, which was not found.');
      const prefix = path.join(this.folder, 'node');
      must('micromamba', ['create', '-qy', '-p', prefix, '--platform', 'win-64', '-c', 'conda-forge', 'nodejs=22']);
      fs.copyFileSync(path.join(prefix, 'node.exe'), this.tool('node.exe'));
    }
    if (!fs.existsSync(this.tool('git.exe'))) buildWindowsGit(path.join(this.folder, 'git'), this.tool('git.exe'));
    const claude = require('../test/claude/package-lock.json').packages['node_modules/claude-current'].version;
    this.unpack('@anthropic-ai/claude-code-win32-x64', claude, 'claude');
    this.unpack('@esbuild/win32-x64', require('esbuild/package.json').version, 'esbuild');
    for (const name of ['powershell', 'onConsole'])
      must(MINGW, ['-O1', '-municode', '-o', this.tool(`stand-ins/${name}.exe`), `test/windows/${name}.c`, '-lntdll']);
    if (!fs.existsSync(path.join(this.drive, 'windows')) && !(await this.run(['wineboot', '-i'])))
      stop('Wine could not be started.');
  }

  /** npm would refuse to install another system's package. */
  unpack(name, version, into) {
    const manifest = this.tool(`${into}/package.json`);
    if (fs.existsSync(manifest) && JSON.parse(fs.readFileSync(manifest, 'utf8')).version === version) return;
    const packed = execFileSync('npm', ['pack', '--silent', `${name}@${version}`], { cwd: this.folder });
    const tarball = path.join(this.folder, packed.toString().trim());
    fs.mkdirSync(this.tool(into), { recursive: true });
    must('tar', ['-xzf', tarball, '-C', this.tool(into), '--strip-components=1']);
    fs.rmSync(tarball);
  }

  /** Runs a Windows program in the repository, with only loopback for a network. Says whether it succeeded. */
  async run(command, env = {}) {
    const enter = `system=$1 project=$2 modules=$3; shift 3
      ip link set lo up
      mount --rbind /dev "$system/dev"; mount -t proc proc "$system/proc"; mount -t tmpfs tmpfs "$system/tmp"
      mkdir -p "$system/prefix/drive_c/project"; mount --bind "$project" "$system/prefix/drive_c/project"
      # node_modules may be a link to another folder.
      mkdir -p "$system$modules"; mount --bind "$modules" "$system$modules"
      exec chroot "$system" sh -c 'cd /prefix/drive_c/project; wine64 "$@"; code=$?; wineserver -k; exit $code' sh "$@"`;
    const places = [this.system, root, fs.realpathSync(path.join(root, 'node_modules'))];
    const namespaces = ['--net', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc'];
    // Node under Wine cannot write to a Unix pipe.
    const log = path.join(this.folder, 'output.log');
    const output = fs.openSync(log, 'w');
    const child = spawn(onPath('unshare'), [...namespaces, 'sh', '-ec', enter, 'sh', ...places, ...command], {
      stdio: ['ignore', output, output],
      // When Wine's server crashes, its programs hang.
      timeout: LONGEST_RUN_MS,
      killSignal: 'SIGKILL',
      env: {
        PATH: '/usr/lib/wine:/usr/sbin:/usr/bin',
        HOME: '/root',
        LANG: 'C.UTF-8',
        XDG_RUNTIME_DIR: '/tmp',
        WINEPREFIX: '/prefix',
        WINEDEBUG: '-all',
        WINEDLLOVERRIDES: 'mscoree,mshtml=',
        WINEPATH: `${TOOLS}\\stand-ins;${TOOLS}`,
        ESBUILD_BINARY_PATH: `${TOOLS}\\esbuild\\esbuild.exe`,
        WINE_TOOLS: TOOLS,
        TEST_ROOT: PROJECT,
        ...env,
      },
    });
    const shown = spawn('tail', ['-n', '+1', '-f', `--pid=${child.pid}`, log], { stdio: 'inherit' });
    const [[code]] = await Promise.all([child, shown].map((each) => events.once(each, 'exit')));
    return code === 0;
  }
}

module.exports = { Wine };
