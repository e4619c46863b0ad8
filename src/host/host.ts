import { isDeepStrictEqual } from 'node:util';
import { environmentOn } from '../claude/account';
import type { Command } from '../core/recovery/events';
import { stopOf } from '../core/recovery/state';
import { MINUTE, SECOND } from '../core/time/durations';
import { screenAsCast } from '../drivers/terminal/screen/mirror';
import { Journal } from '../engine/journal';
import { Session, type Farewell } from '../engine/session';
import { Settings } from '../engine/settings';
import { machineName } from '../platform/environment';
import { endProcessTree, identify } from '../platform/processes/processes';
import { onPulse } from '../platform/timers';
import { MODES } from '../sessions/modes';
import type { HostStart, Request } from '../sessions/protocol';
import type { Endpoint, SessionRecord } from '../sessions/record';
import type { SessionView } from '../sessions/view';
import { Clients, type Client } from './clients';
import type { Display } from './display';

/** How long a host stays with nothing to do. An outside session costs no process while all is well. */
const IDLE_EXIT = { own: 10 * MINUTE, outside: 3 * SECOND };
/** How long `claude` is kept waiting for the client that has asked for it. */
const FIRST_CLIENT_MS = 5000;
const PULSES_TO_A_REPAIR = 3;

/** One session as its clients meet it, from its start to its end. */
export class Host {
  private readonly settings = new Settings((problem) => this.journal.warn(problem));
  private readonly journal: Journal;
  private readonly clients: Clients;
  private readonly session: Session;
  private view?: SessionView;
  private neededAt = Date.now();
  private hasBeenShown = false;
  private begun?: Promise<void>;

  constructor(
    private readonly start: HostStart,
    endpoint: Endpoint,
    private readonly display: Display,
  ) {
    // The installed plugin keeps out of a session that bears this variable.
    const env = { ...environmentOn(start.record.launch.account, start.env), CLAUDE_AUTO_SESSION: start.record.id };
    const { settings } = this;
    this.clients = new Clients(endpoint, {
      onJoin: (client) => this.onJoin(client),
      onInput: (client, data) => display.input(client, data),
      onRequest: async (client, request) => {
        if (request.type === 'command') return this.onCommand(request.command);
        if (request.type === 'offer') return this.session.offer(request.command);
        this.onRequest(client, request);
        return undefined;
      },
      onLeave: (client) => this.onDetach(client),
    });
    const host = { ...endpoint, process: { pid: process.pid, started: '' }, runtime: __dirname };
    const record = { ...start.record, life: 'running' as const, failure: null, machine: machineName(), host };
    const journal = (this.journal = new Journal(record, { settings, env, logFile: start.logFile }));
    journal.on('log', (line) => this.clients.broadcast({ type: 'log', line })).on('change', () => this.publish());
    this.session = new Session({ env, journal, settings, display });
    this.session.on('change', () => this.onChange()).on('over', (ending) => void this.leave(ending));
    display.mirror.terminal.onTitleChange(() => this.clients.broadcast({ type: 'title', title: display.mirror.title }));
    settings.follow(start.record, env);
    this.noteSettings();
    settings.onChange(() => {
      this.noteSettings();
      void this.begun?.then(() => this.session.look());
    });
  }

  get record(): SessionRecord {
    return this.journal.record;
  }

  async open(): Promise<void> {
    // A `claude` that has outlived its host must not share the conversation with the new one.
    await endProcessTree(this.record.claude);
    await this.clients.listen();
    for (const warning of this.start.warnings ?? [])
      if (!this.record.timeline.some(({ text }) => text === warning)) this.journal.warn(warning);
    this.journal.postWhatIsLeft();
    this.journal.save();
    void identify(process.pid).then((own) => {
      if (this.record.host) this.journal.update({ host: { ...this.record.host, process: own } });
      this.journal.save();
    });
    setTimeout(() => void this.begin(), FIRST_CLIENT_MS);
    onPulse(() => this.repair(), PULSES_TO_A_REPAIR);
  }

  /** The system is going down, or the host has failed. The session stays as it is, for the next host. False if it was over. */
  async abandon(reason: string): Promise<boolean> {
    const wasOver = this.session.isOver;
    void this.session.halt();
    this.journal.log(`the host is leaving: ${reason}`);
    await endProcessTree(this.record.claude, 1000);
    this.clients.stopListening();
    this.journal.update({ host: this.record.host && { ...this.record.host, process: null } });
    this.journal.save();
    return !wasOver;
  }

  /** Says that the session has failed too often to be brought back again. */
  giveUp(problem: string): Promise<void> {
    this.journal.warn(problem);
    this.journal.update({ life: 'closed', failure: problem });
    this.journal.save();
    return this.journal.flushed();
  }

  private begin(): Promise<void> {
    return (this.begun ??= this.startClaude());
  }

  private async startClaude(): Promise<void> {
    const { how, record, firstArgs } = this.start;
    if (this.session.isOver) return;
    if (how === 'new' && MODES[record.mode].ownsClaude) return this.session.start(firstArgs);
    const hasCrashed = how === 'revive' && record.life === 'running';
    return this.session.goOn(hasCrashed ? 'A crash or a reboot had stopped it' : null);
  }

  /** The state folder may be deleted at any time. */
  private repair(): void {
    if (this.session.isOver) return;
    this.clients.repair().catch(() => {});
    this.journal.repair();
  }

  private onChange(): void {
    const { pending, attached, why } = this.publish();
    const { ownsClaude } = MODES[this.record.mode];
    this.hasBeenShown ||= attached;
    // The chat panel does not open a conversation while a `claude` of ours has it.
    const lingers = ownsClaude && (this.hasBeenShown || this.record.outside?.place !== 'panel');
    // A dialog is posted once it has stood for a while.
    if (pending || why === 'dialog' || (attached && ownsClaude) || this.journal.isPosting) this.neededAt = Date.now();
    else if (Date.now() - this.neededAt >= (lingers ? IDLE_EXIT.own : IDLE_EXIT.outside))
      void this.session.finish('closed', 'it has nothing to do');
  }

  private publish(): SessionView {
    this.journal.save();
    const { view } = this.session;
    if (!isDeepStrictEqual(view, this.view)) this.clients.broadcast({ type: 'view', view });
    return (this.view = view);
  }

  private async leave({ exitCode, problem }: Farewell): Promise<void> {
    this.display.catchUp();
    this.clients.broadcast({ type: 'ended', exitCode, problem });
    await Promise.all([this.clients.close(), this.journal.flushed()]);
    process.exit(0);
  }

  private noteSettings(): void {
    this.journal.update({ settings: this.settings.toKeep });
    if (this.start.verbose)
      this.journal.log(`settings: ${JSON.stringify({ ...this.settings.policy, webhookUrl: undefined })}`);
  }

  private onJoin(client: Client): void {
    client.send({ type: 'view', view: this.view ?? this.session.view });
    if (!this.start.awaitTerminal) void this.begin();
  }

  private onDetach(client: Client): void {
    const { hasResult, lasting, ownsClaude } = MODES[this.record.mode];
    const unwatched = this.display.detach(client) || (hasResult && this.clients.joined.length === 0);
    if (!unwatched) return;
    if (!lasting) void this.session.finish('ended', 'the demo has lost its window');
    else if (ownsClaude && !this.settings.policy.keepRunning)
      void this.session.finish('closed', 'its window is gone, and keepRunning is off');
    else this.publish();
  }

  /** Gives the reason if the command does nothing. */
  private async onCommand(command: Command): Promise<string | undefined> {
    await this.begin();
    this.neededAt = Date.now();
    return this.session.command(command);
  }

  private onRequest(client: Client, request: Exclude<Request, { type: 'command' | 'offer' }>): void {
    const { display } = this;
    switch (request.type) {
      case 'attach':
        display.attach(client, request.size, request.scrollback);
        client.send({ type: 'title', title: display.mirror.title });
        void this.begin().then(() => this.session.survey(true));
        this.publish();
        return;
      case 'detach':
        return this.onDetach(client);
      case 'resize':
        return display.resize(client, request.size);
      case 'drawn':
        return display.drawn(client, request.mark);
      case 'saveScreen': {
        const { handled, phase } = this.record.recovery;
        const cast = screenAsCast(display.mirror, handled.turn > 0 || stopOf(phase) !== undefined);
        return client.send({ type: 'screen', cast });
      }
      case 'close':
        return this.session.leave('the user has closed its terminal');
      case 'end':
        return void this.session.finish('ended', 'the user has ended it');
    }
  }
}
