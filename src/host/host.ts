import { isDeepStrictEqual } from 'node:util';
import type { Observation } from '../core/observation';
import { refusalOf } from '../core/recovery/commands';
import type { Command } from '../core/recovery/events';
import { hasPendingWork, stopOf, taskInHand } from '../core/recovery/state';
import { IDLE, type Status } from '../core/recovery/status';
import { isQueued, queueOf } from '../core/tasks/task';
import { MINUTE, SECOND } from '../core/time/durations';
import { screenAsCast } from '../drivers/terminal/screen/mirror';
import { Custody } from '../engine/custody';
import { Journal } from '../engine/journal';
import { Lease } from '../engine/lease';
import { Runner } from '../engine/runner';
import { Settings } from '../engine/settings';
import { machineName } from '../platform/environment';
import { KeepAwake } from '../platform/processes/keepAwake';
import { endProcessTree, identify } from '../platform/processes/processes';
import { MODES } from '../sessions/modes';
import type { HostStart, Request } from '../sessions/protocol';
import type { Endpoint, SessionRecord } from '../sessions/record';
import { viewOf, type SessionView } from '../sessions/view';
import { environmentOf, START_CLAUDE } from './claudes';
import { Clients, type Client } from './clients';
import type { Display } from './display';

/** How long a host stays with nothing to do. An outside session costs no process while all is well. */
const IDLE_EXIT = { own: 10 * MINUTE, outside: 3 * SECOND };
/** How long `claude` is kept waiting for the client that has asked for it. */
const FIRST_CLIENT_MS = 5000;
const REPAIR_MS = 2000;
/** A last report must fit into a frame. */
const TASK_TEXT_AT_END = 2000;

/** One session as its clients meet it, from its start to its end. */
export class Host {
  private readonly settings = new Settings((problem) => this.journal.warn(problem));
  private readonly journal: Journal;
  private readonly clients: Clients;
  private readonly runner: Runner;
  private readonly custody: Custody;
  private readonly lease: Lease;
  private readonly keepAwake: KeepAwake;
  private status = IDLE;
  private live: Partial<SessionView> = {};
  private view?: SessionView;
  private neededAt = Date.now();
  private stage: 'opening' | 'beginning' | 'running' | 'ending' = 'opening';
  private begun?: Promise<void>;

  constructor(
    private readonly start: HostStart,
    endpoint: Endpoint,
    private readonly display: Display,
  ) {
    const env = environmentOf(start);
    const { settings } = this;
    this.clients = new Clients(endpoint, {
      onJoin: (client) => this.onJoin(client),
      onInput: (client, data) => display.input(client, data),
      onRequest: async (client, request) => {
        if (request.type === 'command') return this.onCommand(request.command);
        this.onRequest(client, request);
        return undefined;
      },
      onLeave: (client) => this.onDetach(client),
    });
    const host = { ...endpoint, process: { pid: process.pid, started: '' }, runtime: __dirname };
    const journal = (this.journal = new Journal(
      { ...start.record, life: 'running', failure: null, machine: machineName(), host },
      {
        settings,
        env,
        logFile: start.logFile,
        onLog: (line) => this.clients.broadcast({ type: 'log', line }),
        onLateChange: () => this.publish(),
      },
    ));
    this.lease = new Lease(journal, env);
    const runner = (this.runner = new Runner({
      env,
      settings,
      journal,
      spawn: (start) => START_CLAUDE[this.record.mode](start, { env, journal, settings, display }),
      mayReopen: () => this.custody.mayReopen(),
      barOnSending: () => this.lease.obstacle(),
      holdsBack: () => this.custody.isChangingHands,
      onStatus: (status, seen) => this.onStatus(status, seen),
      onDone: () => this.onDone(),
      onFailure: (problem, exitCode) => this.fail(problem, exitCode),
    }));
    this.custody = new Custody({ env, journal, settings, runner, onOver: (life, why) => void this.finish(life, why) });
    this.keepAwake = new KeepAwake(env, (problem) => journal.warn(problem));
    display.mirror.terminal.onTitleChange(() => this.clients.broadcast({ type: 'title', title: display.mirror.title }));
    settings.follow(start.record, env);
    this.noteSettings();
    settings.onChange(() => {
      this.noteSettings();
      if (this.stage === 'running') runner.dispatch({ type: 'look' });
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
    this.journal.save();
    void identify(process.pid).then((own) => {
      if (this.record.host) this.journal.update({ host: { ...this.record.host, process: own } });
      this.journal.save();
    });
    setTimeout(() => void this.begin(), FIRST_CLIENT_MS);
    setInterval(() => this.repair(), REPAIR_MS).unref();
  }

  /** The system is going down, or the host has failed. The session stays as it is, for the next host. False if it was over. */
  async abandon(reason: string): Promise<boolean> {
    const wasOver = this.stage === 'ending';
    this.stage = 'ending';
    void this.runner.stop();
    this.custody.stop();
    this.journal.log(`the host is leaving: ${reason}`);
    await endProcessTree(this.record.claude, 1000);
    this.clients.stopListening();
    this.journal.update({ host: null });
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
    if (this.stage === 'opening') {
      this.stage = 'beginning';
      this.begun = this.startClaude().then(() => {
        if (this.stage === 'beginning') this.stage = 'running';
      });
    }
    return this.begun ?? Promise.resolve();
  }

  private async startClaude(): Promise<void> {
    const { how, record, firstArgs } = this.start;
    if (!MODES[record.mode].ownsClaude) return this.custody.follow();
    if (how === 'new') return this.runner.start(firstArgs);
    const crashed = how === 'revive' && record.life === 'running';
    return this.runner.revive(crashed ? 'A crash or a reboot had stopped it' : undefined);
  }

  /** The state folder may be deleted at any time. */
  private repair(): void {
    if (this.stage === 'ending') return;
    this.clients.repair().catch(() => {});
    this.journal.repair();
  }

  private onStatus(status: Status, { message, activity, linked, quota }: Observation): void {
    const { claude } = this.runner;
    const isStalled = status.why === 'stalled';
    const { unlinkedReason = null, permissionMode = null } = claude ?? {};
    const words = isStalled ? (activity.detail ?? activity.tool) : message;
    this.status = status;
    this.live = { message: words?.slice(0, 300) ?? null, linked, quota, unlinkedReason, permissionMode };
    const { pending, attached } = this.publish();
    this.lease.follow();
    const isAtWork = status.state === 'working' || status.state === 'waiting' || isStalled;
    this.keepAwake.set(this.settings.policy.keepAwake && isAtWork);
    const { ownsClaude } = MODES[this.record.mode];
    if (pending || (attached && ownsClaude) || this.journal.isPosting) this.neededAt = Date.now();
    else if (Date.now() - this.neededAt >= (ownsClaude ? IDLE_EXIT.own : IDLE_EXIT.outside))
      void this.finish('closed', 'it has nothing to do');
  }

  private publish(): SessionView {
    this.journal.save();
    const view = { ...viewOf(this.record, this.status), ...this.live, attached: this.display.attached };
    if (!isDeepStrictEqual(view, this.view)) this.clients.broadcast({ type: 'view', view });
    return (this.view = view);
  }

  private onDone(): void {
    const { mode, recovery } = this.record;
    // Leaving Claude drops work that is pending, but not the report of work that is done.
    const hasOnlyReport =
      recovery.tasks.length > 0 && !hasPendingWork(recovery, taskInHand(recovery)?.outcome === 'running');
    this.journal.update({ working: false });
    void this.finish(MODES[mode].hasResult ? 'finished' : hasOnlyReport ? 'closed' : 'ended', 'Claude is done');
  }

  private fail(problem: string, exitCode: number): void {
    const { conversation, recovery } = this.record;
    this.status = IDLE;
    this.live = { message: conversation ? null : this.display.mirror.lastLine() };
    this.journal.warn(problem);
    this.journal.update({ failure: problem });
    const nothingToKeep = this.display.attached && !conversation && queueOf(recovery).length === 0;
    void this.finish(nothingToKeep ? 'ended' : 'closed', 'it has failed', exitCode, problem);
  }

  private async finish(
    life: 'ended' | 'closed' | 'finished',
    reason: string,
    exitCode = 0,
    problem: string | null = null,
  ): Promise<void> {
    if (this.stage === 'ending') return;
    this.stage = 'ending';
    const measured = this.runner.stop();
    this.custody.stop();
    this.runner.use(undefined);
    this.keepAwake.set(false);
    this.journal.log(`the session is over: ${reason}`);
    // First of all, so that a host killed from here on is not revived.
    if (life === 'ended') this.journal.remove();
    else this.journal.update({ life });
    this.publish();
    await Promise.all([endProcessTree(this.record.claude), measured]);
    this.lease.release();
    this.journal.close();
    this.display.catchUp();
    const { recovery } = this.record;
    const tasks = recovery.tasks.map((task) =>
      isQueued(task) ? task : { ...task, text: task.text.slice(0, TASK_TEXT_AT_END) },
    );
    this.clients.broadcast({
      type: 'ended',
      exitCode,
      problem,
      record: { ...this.record, recovery: { ...recovery, tasks } },
    });
    await Promise.all([this.clients.close(), this.journal.flushed()]);
    process.exit(0);
  }

  private noteSettings(): void {
    this.journal.update({ settings: this.settings.toKeep });
    if (this.start.verbose)
      this.journal.log(`settings: ${JSON.stringify({ ...this.settings.policy, webhookUrl: undefined })}`);
  }

  private onJoin(client: Client): void {
    client.send({ type: 'view', view: this.view ?? viewOf(this.record, IDLE) });
    if (!this.start.awaitTerminal) void this.begin();
  }

  private onDetach(client: Client): void {
    const { hasResult, lasting, ownsClaude } = MODES[this.record.mode];
    const unwatched = this.display.detach(client) || (hasResult && this.clients.joined.length === 0);
    if (!unwatched) return;
    if (!lasting) void this.finish('ended', 'the demo has lost its window');
    else if (ownsClaude && !this.settings.policy.keepRunning)
      void this.finish('closed', 'its window is gone, and keepRunning is off');
    else this.publish();
  }

  /** Gives the reason if the command does nothing. */
  private async onCommand(command: Command): Promise<string | undefined> {
    if (this.stage === 'opening' || this.stage === 'beginning') await this.begin();
    if (this.stage === 'ending') return 'the session has just closed';
    this.neededAt = Date.now();
    const refusal = refusalOf(command, this.record.recovery, this.status);
    if (!refusal) this.runner.dispatch(command);
    return refusal;
  }

  private onRequest(client: Client, request: Exclude<Request, { type: 'command' }>): void {
    const { display } = this;
    switch (request.type) {
      case 'attach':
        display.attach(client, request.size, request.scrollback);
        client.send({ type: 'title', title: display.mirror.title });
        void this.begin().then(() => this.custody.takeOverIfVacant());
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
        return void this.finish('closed', 'the user has closed its terminal');
      case 'end':
        return void this.finish('ended', 'the user has ended it');
    }
  }
}
