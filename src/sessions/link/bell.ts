import fs from 'node:fs';
import http from 'node:http';
import { LONGEST_SOCKET_PATH, statePath, writablePath } from '../../platform/stateFolder';

/**
 * Wakes the plugin when there are new orders, so that it need not poll. A plugin can watch no file, but it can read
 * an answer that never ends. Nothing else crosses this socket, and where there is none the plugin polls.
 */
export class Bell {
  readonly address?: string;
  private readonly server = http.createServer((_, response) => this.onRequest(response));
  private readonly waiting = new Set<http.ServerResponse>();

  constructor(link: string) {
    const address = statePath('links', `${link}.sock`);
    // A plugin reaches only Unix sockets, and on Windows Node listens on none.
    if (process.platform === 'win32' || Buffer.byteLength(address) > LONGEST_SOCKET_PATH) return;
    try {
      writablePath('links');
      fs.rmSync(address, { force: true });
    } catch {
      return;
    }
    this.server.on('error', () => {}).listen(address);
    this.server.unref();
    this.address = address;
  }

  get isWaitedAt(): boolean {
    return this.waiting.size > 0;
  }

  ring(): void {
    for (const response of this.waiting) response.write('.');
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  private onRequest(response: http.ServerResponse): void {
    response.write('.');
    this.waiting.add(response);
    response.once('close', () => this.waiting.delete(response));
  }
}
