import { EventEmitter } from 'node:events';
import net from 'node:net';
import { fail, type Result, succeed } from '../core/result';
import { Channel, FRAME_LIMIT } from './channel';
import { type Ended, PROTOCOL_VERSION, Report, type Request } from './protocol';
import type { Endpoint } from './record';
import type { SessionView } from './view';

interface Events {
  output: [text: string];
  report: [report: Report];
  /** `ended` is missing when the host was lost. */
  close: [ended: Ended | undefined];
}

const ANSWER_TIMEOUT_MS = 10_000;

/** A connection to one host. */
export class HostClient extends EventEmitter<Events> {
  view?: SessionView;
  ended?: Ended;
  closed = false;
  private readonly channel: Channel;

  private constructor({ socket, token }: Endpoint) {
    super();
    this.channel = new Channel(net.connect(socket), {
      onText: (text) => this.emit('output', text),
      onMessage: (message) => this.receive(message),
      onClose: () => {
        this.closed = true;
        this.emit('close', this.ended);
      },
    });
    this.channel.send({ type: 'hello', protocol: PROTOCOL_VERSION, token });
  }

  /** Resolves once the host has sent its first view. */
  static connect(endpoint: Endpoint, timeoutMs = ANSWER_TIMEOUT_MS): Promise<Result<HostClient>> {
    const client = new HostClient(endpoint);
    // Reports that arrive with the first view are missed by the caller's listeners, but `view` and `ended` hold them.
    return new Promise((resolve) => {
      const settle = (problem?: string): void => {
        clearTimeout(timer);
        client.removeAllListeners();
        if (problem) client.channel.socket.destroy();
        resolve(problem ? fail(problem) : succeed(client));
      };
      const timer = setTimeout(() => settle("The session's host does not answer."), timeoutMs);
      client.on('close', () => settle("The session's host cannot be reached."));
      client.on('report', (report) => settle(report.type === 'refused' ? report.problem : undefined));
    });
  }

  send(request: Request): void {
    this.channel.send(request);
  }

  /** False for a paste that is too large to carry. */
  input(data: string): boolean {
    const fits = Buffer.byteLength(data) < FRAME_LIMIT / 2;
    if (fits) this.channel.sendText(data);
    return fits;
  }

  /** Ends the session, and resolves when `claude` and its host are gone. */
  async end(): Promise<Ended | undefined> {
    this.send({ type: 'end' });
    if (!this.closed) await EventEmitter.once(this, 'close');
    return this.ended;
  }

  close(): void {
    this.removeAllListeners();
    this.channel.end();
    this.channel.socket.unref();
  }

  private receive(message: unknown): void {
    // A newer host may say more than we understand.
    const report = Report.safeParse(message).data;
    if (report?.type === 'view') this.view = report.view;
    if (report?.type === 'ended') this.ended = report;
    if (report) this.emit('report', report);
  }
}
