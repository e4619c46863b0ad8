import { EventEmitter } from 'node:events';
import net from 'node:net';
import type { Command } from '../core/recovery/events';
import { fail, succeed, type Result } from '../core/result';
import { Channel, FRAME_LIMIT } from './channel';
import { HostMessage, PROTOCOL_VERSION, type Ended, type Request } from './protocol';
import type { Endpoint } from './record';
import type { SessionView } from './view';

interface Events {
  output: [text: string];
  report: [report: HostMessage];
  /** `ended` is missing when the host was lost. */
  close: [ended: Ended | undefined];
}

const ANSWER_TIMEOUT_MS = 10_000;

/** Why there is no connection. Only a host that is `not-listening` may be dead. */
const NO_CONNECTION = {
  'no-answer': 'The session does not answer.',
  'not-listening': 'The session cannot be reached.',
  'other-protocol': 'The session runs under another version of Claude Auto.',
};

/** A connection to one host. */
export class HostClient extends EventEmitter<Events> {
  view?: SessionView;
  ended?: Ended;
  closed = false;
  private readonly channel: Channel;
  private requests = 0;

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
      const settle = (code?: keyof typeof NO_CONNECTION): void => {
        clearTimeout(timer);
        client.removeAllListeners();
        if (code) client.channel.socket.destroy();
        resolve(code ? fail(NO_CONNECTION[code], code) : succeed(client));
      };
      const timer = setTimeout(() => settle('no-answer'), timeoutMs);
      client.on('close', () => settle('not-listening'));
      client.on('report', (report) => settle(report.type === 'refused' ? 'other-protocol' : undefined));
    });
  }

  send(request: Request): void {
    this.channel.send(request);
  }

  /** Resolves once the host has stored the command's effect, and `view` shows it. A problem is a clause. */
  command(command: Command): Promise<Result<void>> {
    return this.request({ type: 'command', command });
  }

  async request(request: Extract<Request, { type: 'command' | 'offer' }>): Promise<Result<void>> {
    const requestId = ++this.requests;
    this.channel.send({ ...request, requestId });
    const options = { close: ['close'], signal: AbortSignal.timeout(3 * ANSWER_TIMEOUT_MS) };
    try {
      for await (const [report] of this.closed ? [] : EventEmitter.on(this, 'report', options))
        if (report.type === 'reply' && report.requestId === requestId)
          return report.problem === null ? succeed(undefined) : fail(report.problem);
      return fail('the session stopped before it answered');
    } catch {
      return fail('the session does not answer');
    }
  }

  /** False for a paste that is too large to carry. */
  input(data: string): boolean {
    const fits = Buffer.byteLength(data) < FRAME_LIMIT / 2;
    if (fits) this.channel.sendText(data);
    return fits;
  }

  /** Ends the session, and resolves when `claude` and its host are gone. Undefined if the host did not say so. */
  async end(): Promise<Ended | undefined> {
    this.send({ type: 'end' });
    const signal = AbortSignal.timeout(2 * ANSWER_TIMEOUT_MS);
    if (!this.closed) await EventEmitter.once(this, 'close', { signal }).catch(() => {});
    return this.ended;
  }

  close(): void {
    this.removeAllListeners();
    this.channel.end();
    this.channel.socket.unref();
  }

  private receive(message: unknown): void {
    // A newer host may say more than we understand.
    const report = HostMessage.safeParse(message).data;
    if (report?.type === 'view') this.view = report.view;
    if (report?.type === 'ended') this.ended = report;
    if (report) this.emit('report', report);
  }
}
