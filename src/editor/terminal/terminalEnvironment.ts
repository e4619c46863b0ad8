import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { environmentForClaude } from '../../claude/environment';
import { envOfLoginShell } from '../../platform/processes/shell';
import { prepareSocket } from '../../platform/stateFolder';

/** Opens a hidden terminal on a program. */
type Open = (options: vscode.TerminalOptions) => vscode.Terminal;

const CAT = '/bin/cat';
const SEND_ENVIRONMENT = String.raw`require('net').connect(process.argv[1]).end(Object.entries(process.env).map((pair) => pair.join('=')).join('\0'))`;

/**
 * The environment of a native terminal in `cwd`. VS Code gives a Pseudoterminal none, and other extensions' variables
 * cannot be read, so a hidden terminal is asked.
 */
export async function terminalEnvironment(
  cwd: string,
  timeoutMs: number,
  platform: string = process.platform,
): Promise<Record<string, string>> {
  let terminal: vscode.Terminal | undefined;
  const open: Open = (options) =>
    (terminal = vscode.window.createTerminal({ ...options, cwd, hideFromUser: true, isTransient: true }));
  const ask = platform === 'linux' && fs.existsSync(CAT) ? readFromProc : receiveOverSocket;
  try {
    const block = await ask(open, AbortSignal.timeout(timeoutMs));
    const given = Object.fromEntries(
      [...block.matchAll(/([^=\0]+)=([^\0]*)/g)].map(([, name = '', value = '']) => [name, value]),
    );
    // Without inheritEnv a terminal starts with the system's bare PATH, and leaves the rest to its shell.
    const inherits = vscode.workspace.getConfiguration('terminal.integrated').get('inheritEnv') !== false;
    const env = inherits || platform === 'win32' ? given : await envOfLoginShell(given, cwd, timeoutMs);
    // In a remote window, `code` and $BROWSER reach the editor through this socket. The hidden terminal's own dies with it.
    return environmentForClaude({
      ...env,
      VSCODE_IPC_HOOK_CLI: env.VSCODE_IPC_HOOK_CLI && process.env.VSCODE_IPC_HOOK_CLI,
    });
  } finally {
    terminal?.dispose();
  }
}

/** Linux shows a process's environment, which spares the start of a Node process. */
async function readFromProc(open: Open, signal: AbortSignal): Promise<string> {
  const { processId } = open({ shellPath: CAT, shellArgs: [] });
  const pid = await Promise.race([processId, once(signal, 'abort').then(() => undefined)]);
  if (pid === undefined) throw new Error('no terminal started');
  // Until the fork has become `cat`, it shows the environment of its parent.
  while (!fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').startsWith(CAT)) await sleep(2, undefined, { signal });
  return fs.readFileSync(`/proc/${pid}/environ`, 'utf8');
}

/** A socket leaves no secret on the disk. */
async function receiveOverSocket(open: Open, signal: AbortSignal): Promise<string> {
  const address = prepareSocket(`env-${randomBytes(5).toString('hex')}`);
  const server = net.createServer().listen(address);
  open({
    shellPath: process.execPath,
    shellArgs: ['-e', SEND_ENVIRONMENT, address],
    env: { ELECTRON_RUN_AS_NODE: '1' },
  });
  try {
    const [socket] = (await once(server, 'connection', { signal })) as [net.Socket];
    return await text(socket);
  } finally {
    server.close();
  }
}
