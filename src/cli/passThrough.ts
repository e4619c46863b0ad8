import os from 'node:os';
import { findFlag, startsWithSubcommand } from '../claude/args';
import { spawnProgram } from '../platform/processes/commandLine';
import { EXIT, refuse } from './output';

/** Whether these arguments ask for something other than a conversation that we could resume. */
export function isClaudesOwn(args: readonly string[]): boolean {
  const runsElsewhere = findFlag(
    args,
    '-h',
    '--help',
    '-v',
    '--version',
    '--bg',
    '--background',
    '--cloud',
    '--environment',
    '--init-only',
    '--desktop',
    '--tmux',
  );
  // A program that talks to `claude` over both pipes does its own retrying.
  const duplex = findFlag(args, '--input-format')?.value === 'stream-json';
  return runsElsewhere !== undefined || duplex || (startsWithSubcommand(args) && !findFlag(args, '-p', '--print'));
}

/** Runs `claude` as if we were not there. */
export function passThrough(program: string, args: readonly string[], env: Record<string, string>): Promise<number> {
  const child = spawnProgram(program, args, { env, stdio: 'inherit' });
  // The terminal sends Ctrl+C to the child as well.
  process.on('SIGINT', () => process.stdin.isTTY || child.kill('SIGINT'));
  process.on('SIGTERM', () => child.kill('SIGTERM'));
  return new Promise((resolve) => {
    child.on('error', (error) => resolve(refuse(`${program} could not be started: ${error.message}`, EXIT.notFound)));
    child.on('exit', (code, signal) => resolve(signal ? 128 + os.constants.signals[signal] : (code ?? EXIT.failed)));
  });
}
