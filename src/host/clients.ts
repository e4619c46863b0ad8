import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { prepareSocket } from '../platform/stateFolder';
import { Channel, FRAME_LIMIT } from '../sessions/channel';
import { Addressed, Hello, PROTOCOL_VERSION, Request, type HostMessage } from '../sessions/protocol';
import type { Endpoint } from '../sessions/record';

const HELLO_LIMIT = 1024;
const HELLO_TIMEOUT_MS = 10_000;
const MOST_CONNECTIONS = 64;
/** With this much unread, a client is sent only the newest of each kind of report, once it reads again. */
const CONGESTED_BYTES = 1024 * 1024;
/** A chunk this large is part of a flood, and more follows at once. */
const BULK = 2048;
/** A flood is gathered for this long into one write. */
const GATHER_MS = 4;
const GOODBYE_MS = 5000;
const NOT_UNDERSTOOD = 'this version of Claude Auto does not understand that';

export interface ClientEvents {
  onJoin(client: Client): void;
  onInput(client: Client, data: string): void;
  /** Gives the reason if the request does nothing. */
  onRequest(client: Client, request: Request): Promise<string | undefined>;
  onLeave(client: Client): void;
}

/** One connection. Anything but the token and then requests drops it. */
export class Client {
  readonly channel: Channel;
  joined = false;
  private readonly deferred = new Map<HostMessage['type'], HostMessage>();
  private gathered = '';
  private gathering?: NodeJS.Timeout;

  constructor(socket: net.Socket, token: string, events: ClientEvents) {
    const drop = (): void => void socket.destroy();
    const greet = (message: unknown): void => {
      const hello = Hello.safeParse(message).data;
      if (hello?.token !== token) return drop();
      if (hello.protocol !== PROTOCOL_VERSION) {
        this.send({
          type: 'refused',
          problem:
            'This session runs under another version of Claude Auto, and is left running. Update this one to show it.',
        });
        return this.channel.end();
      }
      this.joined = true;
      this.channel.frameLimit = FRAME_LIMIT;
      events.onJoin(this);
    };
    this.channel = new Channel(socket, {
      onText: (data) => (this.joined ? events.onInput(this, data) : drop()),
      onMessage: (message) => {
        if (!this.joined) return greet(message);
        const request = Request.safeParse(message).data;
        const { requestId } = Addressed.safeParse(message).data ?? {};
        if (!request && requestId === undefined) return drop();
        const done = request ? events.onRequest(this, request) : Promise.resolve(NOT_UNDERSTOOD);
        if (requestId !== undefined)
          void done.then((problem) => this.send({ type: 'reply', requestId, problem: problem ?? null }));
      },
      onClose: () => events.onLeave(this),
    });
    this.channel.frameLimit = HELLO_LIMIT;
    socket.on('drain', () => this.sendDeferred());
    setTimeout(() => this.joined || drop(), HELLO_TIMEOUT_MS).unref();
  }

  sendOutput(data: string): void {
    const isFirst = this.gathered === '';
    this.gathered += data;
    if (!isFirst) return;
    if (data.length < BULK) this.flushOutput();
    else this.gathering = setTimeout(() => this.flushOutput(), GATHER_MS);
  }

  send(report: HostMessage): void {
    this.channel.socket.cork();
    this.flushOutput();
    this.deferred.delete(report.type);
    if (this.channel.socket.writableLength > CONGESTED_BYTES && report.type !== 'ended' && report.type !== 'reply')
      this.deferred.set(report.type, report);
    else this.channel.send(report);
    this.channel.socket.uncork();
  }

  private flushOutput(): void {
    clearTimeout(this.gathering);
    if (this.gathered !== '') this.channel.sendText(this.gathered);
    this.gathered = '';
  }

  private sendDeferred(): void {
    const reports = Array.from(this.deferred.values());
    for (const report of reports) this.send(report);
  }
}

/** The host's socket, and all who are connected to it. */
export class Clients {
  private readonly all = new Set<Client>();
  private server?: net.Server;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly events: ClientEvents,
  ) {}

  private serve(): net.Server {
    const { events, endpoint } = this;
    const onLeave = (client: Client): void => {
      this.all.delete(client);
      if (client.joined) events.onLeave(client);
    };
    const server = net.createServer((socket) =>
      this.all.add(new Client(socket, endpoint.token, { ...events, onLeave })),
    );
    server.maxConnections = MOST_CONNECTIONS;
    return server;
  }

  get joined(): Client[] {
    return [...this.all].filter((client) => client.joined);
  }

  async listen(): Promise<void> {
    this.server = this.serve();
    await once(this.server.listen(this.endpoint.socket), 'listening');
    if (process.platform !== 'win32') fs.chmodSync(this.endpoint.socket, 0o600);
  }

  /** Listens again if someone has deleted the socket. Those who are connected stay so. */
  async repair(): Promise<void> {
    const { socket } = this.endpoint;
    if (process.platform === 'win32' || fs.existsSync(socket)) return;
    this.server?.close();
    prepareSocket(path.basename(socket, '.sock'));
    await this.listen();
  }

  stopListening(): void {
    this.server?.close();
  }

  broadcast(report: HostMessage): void {
    for (const client of this.joined) client.send(report);
  }

  /** Resolves when every client has been sent its last bytes, or has had time enough to take them. */
  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server?.close(resolve));
    for (const client of this.all) client.channel.end();
    await Promise.race([closed, sleep(GOODBYE_MS)]);
  }
}
