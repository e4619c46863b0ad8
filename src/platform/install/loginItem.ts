import fs from 'node:fs';
import path from 'node:path';
import { fail, messageOf, succeed, type Result } from '../../core/result';
import { homeOf, variableIn, type Environment } from '../environment';
import { replaceFile } from '../files';
import { loginShell, quoteForShell } from '../processes/shell';
import { stateHome, writablePath } from '../stateFolder';
import { batchFile } from './batchFile';
import { installLauncher, OUR_MARK } from './launcher';
import { isOurFile, removeOurFile, writeOurFile } from './ourFiles';

/** Has the system run `claude-auto session revive --all` at login. Gives a sentence for the user either way. */
export function installLoginItem(dist: string, env: Environment = process.env): Result<string> {
  const { file, wants } = loginItemPlace(process.platform, env);
  try {
    const paths = {
      home: stateHome(),
      launcher: installLauncher(dist),
      script: writablePath('system', 'at-login.sh'),
      log: writablePath('system', 'at-login.log'),
    };
    if (process.platform !== 'win32') replaceFile(paths.script, loginScript(paths, loginShell(env)));
    writeOurFile(file, loginItemText(process.platform, paths, env), 0o644);
    if (wants) {
      // This link is all that `systemctl enable` makes, and systemctl cannot be reached from every shell.
      fs.mkdirSync(path.dirname(wants), { recursive: true });
      fs.rmSync(wants, { force: true });
      fs.symlinkSync(file, wants);
    }
  } catch (error) {
    return fail(`Start at Login could not be set up: ${messageOf(error)}.`);
  }
  const done = `Sessions with work pending will come back when you log in (${file}).`;
  return succeed(wants ? `${done} ${systemdAdvice()}` : done);
}

const systemdAdvice = (): string =>
  fs.existsSync('/run/systemd/system')
    ? 'To have that happen at boot, before you log in, run "loginctl enable-linger".'
    : 'That needs systemd, which is not running here. Until it is, have your own start-up run "claude-auto session revive --all".';

/** True if there was a login item. */
export function uninstallLoginItem(env: Environment = process.env): Result<boolean> {
  const { file, wants } = loginItemPlace(process.platform, env);
  try {
    const removed = removeOurFile(file);
    if (wants && !fs.existsSync(file)) fs.rmSync(wants, { force: true });
    return succeed(removed);
  } catch (error) {
    return fail(`The login item could not be removed: ${messageOf(error)}.`);
  }
}

export function hasLoginItem(env: Environment = process.env): boolean {
  const { file, wants } = loginItemPlace(process.platform, env);
  return fs.existsSync(wants ?? file) && isOurFile(file);
}

const REVIVE = ['session', 'revive', '--all'];
const AGENT = 'claude-auto.revive';

/** Where each system looks for what to start at login. systemd starts a unit that has a link in `wants`. */
export function loginItemPlace(platform: string, env: Environment): { file: string; wants?: string } {
  const home = homeOf(env, platform);
  if (platform === 'darwin') return { file: path.posix.join(home, 'Library/LaunchAgents', `${AGENT}.plist`) };
  if (platform === 'win32') {
    const roaming = variableIn(env, 'APPDATA') ?? path.win32.join(home, 'AppData/Roaming');
    return { file: path.win32.join(roaming, 'Microsoft/Windows/Start Menu/Programs/Startup/Claude Auto.cmd') };
  }
  const config = env.XDG_CONFIG_HOME?.startsWith('/') ? env.XDG_CONFIG_HOME : path.posix.join(home, '.config');
  const unit = (below: string): string => path.posix.join(config, 'systemd/user', below, 'claude-auto.service');
  return { file: unit(''), wants: unit('default.target.wants') };
}

export interface LoginPaths {
  /** The state folder. */
  home: string;
  launcher: string;
  /** The file that holds `loginScript`. */
  script: string;
  /** Takes what the command prints. */
  log: string;
}

export function loginItemText(platform: string, paths: LoginPaths, env: Environment): string {
  if (platform === 'win32') return startupBatch(paths, env);
  const command = ['/bin/sh', paths.script, ...REVIVE];
  return platform === 'darwin' ? launchAgent(command) : systemdUnit(command);
}

/**
 * Runs the launcher with the variables that the user's start-up files set, since a session needs its account's. A file
 * that is meant for a terminal may fail or start another shell, so the log shows whether the launcher was reached.
 */
function loginScript({ home, launcher, script, log }: LoginPaths, shell: string): string {
  return `#!/bin/sh
log=${quoteForShell(log)}
if [ "$1" = --now ]; then
  shift
  unset CLAUDE_AUTO_LOGIN_SCRIPT
  CLAUDE_AUTO_HOME=${quoteForShell(home)} exec ${quoteForShell(launcher)} "$@" >"$log" 2>&1
fi
shell=\${SHELL:-${quoteForShell(shell)}}
export CLAUDE_AUTO_LOGIN_SCRIPT=${quoteForShell(script)} TERM=xterm-256color
command="exec /bin/sh \\"\\$CLAUDE_AUTO_LOGIN_SCRIPT\\" --now $*"
rm -f "$log"
for flags in '-i -l' -l -i; do
  "$shell" $flags -c "$command" </dev/null
  status=$?
  [ ! -e "$log" ] || exit $status
done
exec /bin/sh -c "$command"
`;
}

function systemdUnit(command: string[]): string {
  // JSON's escapes are also systemd's, which besides expands % and $.
  const word = (text: string): string =>
    /^[\w/.-]+$/.test(text) ? text : JSON.stringify(text).replace(/[%$]/g, '$&$&');
  return `# ${OUR_MARK}
[Unit]
Description=Bring back Claude Auto sessions that have work pending

[Service]
Type=oneshot
RemainAfterExit=yes
# The command exits with 1 when there is nothing to bring back.
SuccessExitStatus=1
# The sessions outlive the command.
KillMode=process
ExecStart=${command.map(word).join(' ')}

[Install]
WantedBy=default.target
`;
}

function launchAgent(command: string[]): string {
  const string = (text: string): string =>
    `<string>${text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</string>`;
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- ${OUR_MARK} -->
<plist version="1.0">
<dict>
  <key>Label</key>${string(AGENT)}
  <key>ProgramArguments</key><array>${command.map(string).join('')}</array>
  <key>RunAtLoad</key><true/>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`;
}

/** Windows gives it the user's variables itself. */
function startupBatch({ home, launcher, log }: LoginPaths, env: Environment): string {
  const variables = { CLAUDE_AUTO_HOME: home, _launcher: `${launcher}.cmd`, _log: log };
  return batchFile(
    variables,
    [`rem ${OUR_MARK}`, `"%ComSpec%" /d /s /c ""%_launcher%" ${REVIVE.join(' ')}" >"%_log%" 2>&1`],
    env,
  );
}
