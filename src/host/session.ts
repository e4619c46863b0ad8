import fs from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Observation } from '../core/detection/observation';
import { MINUTE } from '../core/durations';
import { notice } from '../core/notices';
import type { RawSettings } from '../core/policy';
import { type Recovery, stopOf } from '../core/recovery/state';
import { hasPendingWork, IDLE, type Status } from '../core/recovery/status';
import { messageOf } from '../core/result';
import { configDirOf, findTranscript } from '../session/conversations';
import { resultPath, writablePath } from '../session/paths';
import { endProcessTree, identify } from '../session/processes';
import type { Launch, Request } from '../session/protocol';
import type { Endpoint, SessionRecord } from '../session/record';
import { type SessionView, viewOf } from '../session/view';
import type { Exit } from './claude';
import { type Client, Clients } from './clients';
import { Display } from './display';
import { InteractiveClaude } from './interactiveClaude';
import { Journal } from './journal';
import { KeepAwake } from './keepAwake';
import { PrintClaude } from './printClaude';
import { screenAsCast } from './screenAsCast';
import { Settings } from './settings';
import { Supervisor } from './supervisor';
import { TranscriptTail } from './transcriptTail';

const IDLE_EXIT = 10 * MINUTE;
const MOST_CRASHES = 3;
/** A `claude` that has sat at its prompt this long has not crashed "in a row". */
const STABLE_AFTER = MINUTE;
const TERMINAL_WAIT_MS = 5000;

/** One session, from its launch to its end, through however many `claude` processes. */
export class Session {
  private readonly settings = new Settings((problem) => this.journal.warn(problem));
  private readonly journal: Journal;
  private readonly clients: Clients;
  private readonly display = new Display();
  private readonly keepAwake: KeepAwake;
  private readonly env: Record<string, string>;
  private claude?: InteractiveClaude | PrintClaude;
  private supervisor?: Supervisor;
  private live: Status & { message: string | null } = { ...IDLE, message: null };
  private view?: SessionView;
  private startedAt?: number;
  private neededAt = Date.now();
  private ending = false;

  constructor(
    private readonly launch: Launch,
    endpoint: Endpoint,
  ) {
    const { record, logFile } = launch;
    const { CLAUDE_CONFIG_DIR: _ofTheWindow, ...env } = launch.env;
    this.env = record.configDir === null ? env : { ...env, CLAUDE_CONFIG_DIR: record.configDir };
    this.clients = new Clients(endpoint, {
      onJoin: (client) => this.onJoin(client),
      onInput: (client, data) => this.display.input(client, data),
      onRequest: (client, request) => this.onRequest(client, request),
      onLeave: (client) => this.onDetach(client),
    });
    this.journal = new Journal(
      { ...record, life: 'running', host: { ...endpoint, process: identify(process.pid), runtime: __dirname } },
      { policy: () => this.settings.policy, logFile, onLog: (line) => this.clients.broadcast({ type: 'log', line }) },
    );
    this.keepAwake = new KeepAwake(this.env, (problem) => this.journal.warn(problem));
    this.display.mirror.terminal.onTitleChange(() =>
      this.clients.broadcast({ type: 'title', title: this.display.mirror.title }),
    );
    this.applySettings(launch.settings);
  }

  private get record(): SessionRecord {
    return this.journal.record;
  }

  async open(): Promise<void> {
    await this.clients.listen();
    this.journal.save();
    // A `claude` that has outlived its host must not share the conversation with the new one.
    await endProcessTree(this.record.claude);
    setTimeout(() => this.begin(), this.launch.awaitTerminal || this.record.mode === 'print' ? TERMINAL_WAIT_MS : 0);
  }

  /** The system is going down, or the host has failed. The record stays as it is, for the next host. */
  async abandon(reason: string): Promise<void> {
    this.ending = true;
    this.supervisor?.stop();
    this.journal.log(`the host is leaving: ${reason}`);
    await endProcessTree(this.record.claude, 1000);
    process.exit(1);
  }

  private begin(): void {
    if (this.startedAt !== undefined || this.ending) return;
    if (this.launch.how === 'new') this.run(this.launch.firstArgs);
    else
      this.revive(
        this.launch.how === 'revive' && this.launch.record.life === 'running' ? 'Its host was lost' : undefined,
      );
  }

  private run(args: readonly string[], revived?: { type: 'revived'; working: boolean }): void {
    const { program, mode, conversation, recovery } = this.record;
    const transcript = (conversation && new TranscriptTail(configDirOf(this.env), conversation).read()) ?? {};
    const shared = {
      program,
      args,
      cwd: conversation && fs.existsSync(conversation.cwd) ? conversation.cwd : this.record.cwd,
      env: mode === 'demo' ? { ...this.env, ELECTRON_RUN_AS_NODE: '1' } : this.env,
      reading: this.settings.reading,
      onChange: () => this.supervisor?.dispatch({ type: 'look' }),
      onExit: (exit: Exit) => this.onExit(exit),
    };
    this.startedAt = Date.now();
    this.journal.log(`starting ${program} in ${shared.cwd}`);
    try {
      if (!fs.existsSync(shared.cwd)) throw new Error(`the folder ${shared.cwd} does not exist`);
      if (mode === 'print') this.claude = new PrintClaude({ ...shared, conversation });
      else
        this.claude = this.display.source = new InteractiveClaude({
          ...shared,
          display: this.display,
          warn: (problem) => this.journal.warn(problem),
        });
    } catch (error) {
      return void this.fail(`Claude could not be started: ${messageOf(error)}`, 1);
    }
    if (this.claude instanceof PrintClaude && revived) this.claude.output = transcript.answer ?? '';
    this.supervisor = new Supervisor(this.claude, recovery, {
      policy: () => this.settings.policy,
      onStep: (...step) => this.onStep(...step),
      // A background run reports its result instead.
      notify: (added) =>
        this.journal.notify(
          mode === 'print' && /^(?:resumed|queue-finished)$/.test(added.type) ? { ...added, level: 'quiet' } : added,
        ),
      log: (line) => this.journal.log(line),
    });
    this.supervisor.dispatch(revived ? { ...revived, transcript } : { type: 'look' });
  }

  /** Starts `claude` again on the same conversation. `crash` says what went wrong, if something did. */
  private revive(crash: string | undefined): void {
    const { args, conversation, working, mode } = this.record;
    const crashes = crash ? this.record.crashes + 1 : 0;
    this.journal.update({ crashes });
    this.journal.save();
    if (crashes >= MOST_CRASHES)
      return void this.fail(`Claude has crashed ${crashes} times in a row, and is not started again. ${crash}.`, 1);
    this.journal.notify(
      notice(
        'revived',
        crash ? 'info' : 'quiet',
        crash ? `${crash}, so Claude was restarted on the same conversation.` : 'Reopened.',
      ),
    );
    const resumable = mode === 'interactive' && conversation && findTranscript(configDirOf(this.env), conversation);
    this.display.reset();
    this.run(resumable ? [...args, '--resume', conversation.id] : args, { type: 'revived', working });
  }

  private onStep(recovery: Recovery, status: Status, seen: Observation): void {
    const { claude, record } = this;
    const now = Date.now();
    const stable = seen.outcome === 'finished' || (!seen.busy && now - (this.startedAt ?? now) > STABLE_AFTER);
    this.live = { ...status, message: seen.message?.slice(0, 300) ?? null };
    this.journal.update({
      recovery,
      working: seen.busy,
      crashes: stable ? 0 : record.crashes,
      conversation: claude?.conversation === undefined ? record.conversation : claude.conversation,
      claude: claude?.pid === undefined || claude.pid === record.claude?.pid ? record.claude : identify(claude.pid),
    });
    this.publish();

    const pending = hasPendingWork(recovery, seen.busy);
    this.keepAwake.set(this.settings.policy.keepAwake && (status.state === 'working' || status.state === 'waiting'));
    if (pending || this.display.attached) this.neededAt = now;
    if (
      claude instanceof PrintClaude &&
      (recovery.phase.name === 'needs-user' || (!pending && !stopOf(recovery.phase)))
    )
      this.deliver(claude, !seen.stop);
    else if (now - this.neededAt >= IDLE_EXIT) void this.finish('closed', 'idle, with no window', 0);
  }

  private publish(): void {
    this.journal.save();
    const view = { ...viewOf(this.record), ...this.live, attached: this.display.attached };
    if (!isDeepStrictEqual(view, this.view)) this.clients.broadcast({ type: 'view', view });
    this.view = view;
  }

  private onExit({ code, signal }: Exit): void {
    if (this.ending) return;
    if (this.record.mode === 'print' && !signal) return this.supervisor?.dispatch({ type: 'look' });
    this.supervisor?.stop();
    const how = signal ? `Claude was killed by signal ${signal}` : `Claude exited with code ${code}`;
    const { recovery, working, mode } = this.record;
    if (this.claude?.conversation) this.journal.update({ conversation: this.claude.conversation });
    if (code === 0) void this.finish('ended', 'Claude has exited', 0);
    else if (mode !== 'demo' && hasPendingWork(recovery, working)) this.revive(how);
    else void this.fail(`${how}.`, code);
  }

  private deliver(claude: PrintClaude, succeeded: boolean): void {
    try {
      writablePath('results');
      fs.writeFileSync(resultPath(this.record.id), claude.output.trim() ? claude.output : claude.stderr, {
        mode: 0o600,
      });
      this.journal.notify(
        notice('result', succeeded ? 'info' : 'quiet', `The background run has ${succeeded ? 'finished' : 'failed'}.`),
      );
    } catch (error) {
      this.journal.warn(`The result could not be saved (${messageOf(error)}). It is still in the conversation.`);
    }
    void this.finish('finished', 'the run is over', 0);
  }

  private fail(problem: string, exitCode: number): Promise<void> {
    const { conversation, recovery } = this.record;
    this.live = { ...IDLE, message: this.display.mirror.lastLine() };
    this.journal.warn(problem);
    const nothingToKeep = this.display.attached && !conversation && recovery.queue.length === 0;
    return this.finish(nothingToKeep ? 'ended' : 'closed', 'it has failed', exitCode, problem);
  }

  private async finish(
    life: 'ended' | 'closed' | 'finished',
    reason: string,
    exitCode: number,
    problem: string | null = null,
  ): Promise<void> {
    if (this.ending) return;
    this.ending = true;
    this.supervisor?.stop();
    this.keepAwake.set(false);
    this.journal.log(`the session is over: ${reason}`);
    // First of all, so that a host killed from here on is not revived.
    if (life === 'ended') this.journal.remove();
    else this.journal.update({ life });
    this.publish();
    await endProcessTree(this.record.claude);
    this.display.catchUp();
    this.clients.broadcast({ type: 'ended', exitCode, problem, record: this.record });
    await Promise.all([this.clients.close(), this.journal.flushed()]);
    process.exit(0);
  }

  private applySettings(raw: RawSettings): void {
    this.settings.apply({ ...raw, ...this.record.overrides });
    if (this.launch.verbose)
      this.journal.log(`settings: ${JSON.stringify({ ...this.settings.policy, webhookUrl: undefined })}`);
  }

  private onJoin(client: Client): void {
    client.send({ type: 'view', view: this.view ?? viewOf(this.record) });
    if (this.record.mode === 'print') this.begin();
  }

  private onDetach(client: Client): void {
    const unwatched = this.display.detach(client) || (this.record.mode === 'print' && this.clients.joined.length === 0);
    if (!unwatched) return;
    if (this.record.mode === 'demo') void this.finish('ended', 'the demo has lost its window', 0);
    else if (!this.settings.policy.keepRunning)
      void this.finish('closed', 'its window is gone, and keepRunning is off', 0);
    else this.publish();
  }

  private onRequest(client: Client, request: Request): void {
    switch (request.type) {
      case 'attach':
        this.display.attach(client, request.size);
        client.send({ type: 'title', title: this.display.mirror.title });
        this.begin();
        return this.publish();
      case 'detach':
        return this.onDetach(client);
      case 'resize':
        return this.display.resize(client, request.size);
      case 'drawn':
        return this.display.drawn(client, request.mark);
      case 'settings':
        this.applySettings(request.settings);
        return this.supervisor?.dispatch({ type: 'look' });
      case 'command':
        this.begin();
        return this.supervisor?.dispatch(request.command);
      case 'saveScreen':
        return client.send({ type: 'screen', cast: screenAsCast(this.display.mirror, this.hasHadTurn()) });
      case 'end':
        return void this.finish('ended', 'the user has ended it', 0);
    }
  }

  private hasHadTurn(): boolean {
    return this.record.recovery.handled.turn > 0 || stopOf(this.record.recovery.phase) !== undefined;
  }
}
