import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';
import { json } from 'node:stream/consumers';
import * as vscode from 'vscode';
import { environmentForClaude } from '../session/launch';
import { prepareSocket } from '../session/paths';
import { Launch } from '../session/protocol';

const SEND_ENVIRONMENT = `require('net').connect(process.argv[1]).end(JSON.stringify(process.env))`;

/**
 * The environment of a native terminal in `cwd`. VS Code gives a Pseudoterminal none, and other extensions' variables
 * cannot be read, so a hidden terminal is asked. It answers over a socket, which leaves no secret on the disk.
 */
export async function terminalEnvironment(cwd: string, timeoutMs: number): Promise<Record<string, string>> {
  const address = prepareSocket(`env-${randomBytes(5).toString('hex')}`);
  const server = net.createServer().listen(address);
  const terminal = vscode.window.createTerminal({
    name: 'Claude Auto environment',
    shellPath: process.execPath,
    shellArgs: ['-e', SEND_ENVIRONMENT, address],
    env: { ELECTRON_RUN_AS_NODE: '1' },
    cwd,
    hideFromUser: true,
    isTransient: true,
  });
  try {
    const [socket] = (await once(server, 'connection', { signal: AbortSignal.timeout(timeoutMs) })) as [net.Socket];
    const env = Launch.shape.env.parse(await json(socket));
    // In a remote window, `code` and $BROWSER reach the editor through this socket. The hidden terminal's own dies with it.
    return environmentForClaude({
      ...env,
      VSCODE_IPC_HOOK_CLI: env.VSCODE_IPC_HOOK_CLI && process.env.VSCODE_IPC_HOOK_CLI,
    });
  } catch (error) {
    terminal.dispose();
    throw error;
  } finally {
    server.close();
  }
}
