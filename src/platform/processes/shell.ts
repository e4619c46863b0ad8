import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { parseJson } from '../../core/result';
import type { Environment } from '../environment';

export const loginShell = (env: Environment): string => env.SHELL || process.env.SHELL || '/bin/sh';

/**
 * `env` as the user's start-up files leave it. If they fail or hang it gets this process's PATH, which the editor has
 * read from the same shell.
 */
export function envOfLoginShell(env: Environment, cwd: string, timeoutMs: number): Promise<Environment> {
  // Start-up files print things too.
  const mark = randomUUID();
  const ours = {
    CLAUDE_AUTO_NODE: process.execPath,
    CLAUDE_AUTO_PRINT: `'${mark}' + JSON.stringify(process.env) + '${mark}'`,
  };
  const command = 'exec /usr/bin/env ELECTRON_RUN_AS_NODE=1 "$CLAUDE_AUTO_NODE" -p "$CLAUDE_AUTO_PRINT"';
  const shell = loginShell(env);
  // csh takes -l only on its own.
  const flags = shell.endsWith('csh') ? ['-i'] : ['-i', '-l'];
  const child = spawn(shell, [...flags, '-c', command], {
    cwd,
    env: { ...env, ...ours },
    stdio: ['ignore', 'pipe', 'ignore'],
    // An interactive shell would take over our terminal, and ignores SIGTERM.
    detached: true,
    timeout: timeoutMs,
    killSignal: 'SIGKILL',
  });
  return new Promise((resolve) => {
    const giveUp = (): void => resolve({ ...env, PATH: process.env.PATH });
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      const printed = parseJson(new RegExp(`${mark}(\\{.*\\})${mark}`, 's').exec((output += text))?.[1] ?? '');
      if (!printed) return;
      const { CLAUDE_AUTO_NODE: _node, CLAUDE_AUTO_PRINT: _print, ...theirs } = printed as Environment;
      resolve(theirs);
    });
    // A program that the files have started may keep the output open for good.
    child.on('error', giveUp).on('close', giveUp);
    setTimeout(giveUp, timeoutMs).unref();
  });
}

/** One word for a POSIX shell. */
export const quoteForShell = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
