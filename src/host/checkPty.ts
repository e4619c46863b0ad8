import { environmentForClaude } from '../claude/environment';
import { messageOf } from '../core/result';
import { PausablePty } from '../drivers/terminal/pty/pausablePty';
import { windowsProgram } from '../platform/processes/programs';

/** For Check Setup: exits with 0 if a program's output comes back through a pty. It prints what the user should know. */
export function checkPty(): void {
  const isWindows = process.platform === 'win32';
  const [program, args] = isWindows
    ? [windowsProgram('cmd.exe'), ['/d', '/c', 'echo ok>CON']]
    : ['/bin/sh', ['-c', 'echo ok']];
  let output = '';
  try {
    const { shipped } = new PausablePty(
      { program, args, cwd: process.cwd(), env: environmentForClaude(process.env) },
      { cols: 80, rows: 24 },
      (data) => (output += data),
      () => process.exit(output.includes('ok') ? 0 : 1),
    );
    if (isWindows && !shipped) console.log("starts, but only on Windows' own ConPTY, which may garble Claude's screen");
  } catch (error) {
    console.error(messageOf(error));
    process.exitCode = 1;
  }
}
