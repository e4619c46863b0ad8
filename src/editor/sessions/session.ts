import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { Command } from '../../core/recovery/events';
import { fail, type Result } from '../../core/result';
import { foreignView, restingView, type Listed } from '../../sessions/atRest';
import type { HostClient } from '../../sessions/client';
import type { OutsideLink } from '../../sessions/link/outside';
import { MODES, type Mode } from '../../sessions/modes';
import { probeHost } from '../../sessions/probe';
import type { Ended, HostMessage } from '../../sessions/protocol';
import { isOfThisMachine, needsRevival, type SessionRecord } from '../../sessions/record';
import { latestRecord, readRecord, storedRecord } from '../../sessions/store';
import type { SessionView } from '../../sessions/view';
import type { EditorSettings } from '../settings/settings';
import { SessionTerminal } from '../terminal/terminal';
import { SHOW_LOG, tell } from '../ui';
import type { Hosts, Opening } from './hosts';
import { tabName, topicOf } from './labels';

export interface Services {
  hosts: Hosts;
  settings: EditorSettings;
  log: vscode.LogOutputChannel;
}

interface Listener {
  onChange(): void;
  /** Its host has left, so from now on its files say how it stands. */
  onRest(): void;
}

/** A shell that showed the session has first go at reviving it, since it has the session's own environment. */
const SHELL_HEAD_START_MS = 3000;

/** A session as this window knows it: its record, a connection if it has a host, and a terminal if it is shown here. */
export class Session {
  record: SessionRecord;
  link?: OutsideLink;
  view: SessionView;
  terminal?: SessionTerminal;
  /** It has ended for good, or is about to. */
  gone = false;
  /** It is being ended, so its record may still be there. */
  ending = false;
  private title = '';
  /** A host that was found dead, and one that speaks another protocol. */
  private deadHost?: SessionRecord['host'];
  private foreignHost?: SessionRecord['host'];
  private client?: HostClient;
  private connecting?: Promise<void>;
  private onScreen?: (cast: string | undefined) => void;

  /** `name` is the record's, with more where another session here has that one. */
  constructor(
    listed: Listed,
    readonly name: string,
    private readonly services: Services,
    private readonly listener: Listener,
  ) {
    this.record = listed.record;
    this.link = listed.link;
    this.view = restingView(listed);
  }

  get isLive(): boolean {
    return this.client !== undefined || this.connecting !== undefined;
  }

  /** Its `claude` is running, or is watched over. An outside one needs no host for that. */
  get isOpen(): boolean {
    return this.isLive || this.link !== undefined;
  }

  /** Its record names a host that may be running, and that this window is not connected to. */
  get mayHaveHost(): boolean {
    const { life, host } = this.record;
    return !this.isLive && life === 'running' && host !== null && !isDeepStrictEqual(host, this.deadHost);
  }

  get traits(): (typeof MODES)[Mode] {
    return MODES[this.view.mode];
  }

  /** The conversation is open in a `claude` that the user started, so there is nothing for a tab of ours to show. */
  private get isInUsersClaude(): boolean {
    return !this.traits.ownsClaude && this.view.linked;
  }

  get topic(): string {
    return topicOf(this.title);
  }

  /** Its view, with what only this window knows. */
  get shown(): SessionView {
    const attached = this.view.attached || (this.terminal?.isShowing ?? false);
    const shown = { ...this.view, name: this.name, hasHost: this.isLive, attached };
    const starting = !this.client && this.connecting && !this.link && shown.state !== 'unreachable';
    return starting ? { ...shown, state: 'starting', reason: null } : shown;
  }

  /** The record as it is stored now. A view leaves out the conversation, the tasks and the whole of each prompt. */
  reread(): SessionRecord {
    return (this.record = latestRecord(this.record));
  }

  /** Gives the session a terminal, which the caller then has VS Code open. */
  addTerminal(): SessionTerminal {
    this.terminal = new SessionTerminal(tabName(this.title, this.shown));
    if (this.client) this.terminal.attach(this.client);
    this.changed();
    return this.terminal;
  }

  /** Shows the terminal if the session has one, and takes the session back or reopens it where needed. */
  async show(preserveFocus = false): Promise<void> {
    if (this.traits.hasTerminal) this.showTerminal(preserveFocus);
    await this.connecting;
    if (!this.isLive && !this.gone) await this.open();
  }

  /** An outside conversation that no `claude` has open is taken over by this. */
  showTerminal(preserveFocus = false): void {
    if (this.terminal && !this.terminal.isShowing && this.client) this.terminal.attach(this.client);
    (this.terminal?.tab ?? vscode.window.createTerminal(this.addTerminal().options)).show(preserveFocus);
  }

  open(opening: Opening = { how: 'open' }): Promise<void> {
    return this.whileConnecting(async () => {
      const client = await this.services.hosts.open(this.record, opening, this.terminal !== undefined);
      if (client.ok) return this.adopt(client.value);
      this.gone ||= !this.link && readRecord(this.record.id) === undefined;
      this.leaveReadable(client.problem);
    });
  }

  /** Connects to the session's host if it has one, and starts nothing. */
  connect(): Promise<void> {
    return this.whileConnecting(async () => {
      const { host } = this.record;
      const probe = await probeHost(this.record);
      if (probe.host === 'alive') return this.adopt(probe.client);
      if (probe.host !== 'unknown') {
        this.deadHost = probe.host === 'dead' ? host : undefined;
        this.foreignHost = probe.host === 'foreign' ? host : undefined;
        this.view = this.viewOfRecord();
        return;
      }
      if (this.view.state !== 'unreachable' && isOfThisMachine(this.record))
        tell('warning', `${this.name}: ${probe.problem} If that lasts, end it with End Session.`, SHOW_LOG);
      this.view = { ...this.view, commands: [], state: 'unreachable', reason: probe.problem };
      this.leaveReadable(probe.problem);
    });
  }

  /** Takes in what other processes have written while the session had no host. */
  refresh(listed: Listed): void {
    this.record = listed.record;
    this.link = listed.link;
    if (this.view.state !== 'unreachable' || listed.record.life !== 'running') this.view = this.viewOfRecord();
    this.changed();
  }

  /** Resolves once the session has taken the command, or refused it. A problem is a clause or a sentence. */
  async command(command: Command): Promise<Result<unknown>> {
    await this.connecting;
    if (this.client) return this.client.command(command);
    if (this.gone) return fail('the session has ended');
    const done = await this.services.hosts.manager().command({ record: this.reread(), link: this.link }, command);
    if (done.ok && !this.isLive) this.view = done.value;
    this.listener.onRest();
    this.changed();
    return done;
  }

  async offer(command: '/compact' | '/login'): Promise<Result<unknown>> {
    return this.client?.request({ type: 'offer', command }) ?? fail('the session is not running');
  }

  /** Undefined if the session stops first. */
  async saveScreen(): Promise<string | undefined> {
    await this.connecting;
    this.client?.send({ type: 'saveScreen' });
    return this.client && new Promise((resolve) => (this.onScreen = resolve));
  }

  /** Ends its `claude`, and keeps its work, its report and its draft. */
  async close(): Promise<void> {
    await this.connecting;
    this.client?.send({ type: 'close' });
  }

  /** Ends the session for good, and returns its last record. Undefined if it could not, which the user has been told. */
  async end(): Promise<SessionRecord | undefined> {
    this.gone = this.ending = true;
    this.terminal?.exit();
    this.changed();
    await this.connecting;
    const ended = await this.services.hosts.manager().end(this.record);
    this.gone = ended.ok;
    this.ending = false;
    this.listener.onRest();
    this.changed();
    if (!ended.ok) tell('error', `${this.name}: ${ended.problem}`, SHOW_LOG);
    return ended.ok ? ended.value : undefined;
  }

  dispose(): void {
    this.client?.close();
  }

  private viewOfRecord(): SessionView {
    const { life, host } = this.record;
    return life === 'running' && host && host.token === this.foreignHost?.token ? foreignView(this) : restingView(this);
  }

  private whileConnecting(work: () => Promise<void>): Promise<void> {
    this.connecting ??= work().finally(() => {
      this.connecting = undefined;
      this.changed();
    });
    this.changed();
    return this.connecting;
  }

  private adopt(client: HostClient): void {
    this.client = client;
    this.view = client.view ?? this.view;
    this.reread();
    client.on('output', (text) => this.terminal?.write(text));
    client.on('report', (report) => this.onReport(report));
    client.on('close', (ended) => void this.onClose(ended));
    if (this.isInUsersClaude) this.dropTerminal();
    this.terminal?.attach(client);
    if (client.closed) void this.onClose(client.ended);
  }

  private onReport(report: HostMessage): void {
    if (report.type === 'mark') return this.terminal?.onMark(report);
    if (report.type === 'log') return this.services.log.info(`[${this.name}] ${report.line}`);
    if (report.type === 'screen') return this.onScreen?.(report.cast);
    if (report.type === 'reply' || (report.type === 'title' && topicOf(report.title) === this.topic)) return;
    if (report.type === 'title') this.title = report.title;
    if (report.type === 'view') this.onView(report.view);
    if (report.type === 'displaced')
      this.terminal?.part('This session is now shown elsewhere. Press Enter to show it here.', () => void this.show());
    this.changed();
  }

  private onView(view: SessionView): void {
    const before = this.view;
    const hadTerminal = this.traits.hasTerminal;
    this.view = view;
    const traceOf = ({ mode, tasks, timeline }: SessionView): string =>
      JSON.stringify([mode, tasks, timeline.at(-1)?.seq]);
    if (traceOf(view) !== traceOf(before)) this.reread();
    if (this.isInUsersClaude || (hadTerminal && !this.traits.hasTerminal)) this.dropTerminal();
  }

  private async onClose(ended: Ended | undefined): Promise<void> {
    this.client = undefined;
    this.onScreen?.(undefined);
    if (this.gone) return;
    const shownInShell = this.view.attached && this.record.origin === 'shell' && !this.terminal?.isShowing;
    await this.connecting;
    if (!ended && shownInShell) await this.whileConnecting(() => sleep(SHELL_HEAD_START_MS));
    const record = storedRecord(this.record.id);
    if (record) this.refresh({ record, link: this.link });
    this.gone ||= !record;

    if (!ended && !this.gone && needsRevival(this.record)) {
      this.services.log.warn(`[${this.name}] the host was lost, so the session is brought back`);
      // A terminal that the session has left must not take it back unasked.
      if (!this.terminal?.isShowing) this.dropTerminal();
      return this.open();
    }
    this.listener.onRest();
    if (ended && !ended.problem) this.terminal?.exit();
    else this.leaveReadable(ended?.problem ?? 'The session has stopped unexpectedly.');
    this.changed();
  }

  private dropTerminal(): void {
    this.terminal?.exit();
    this.terminal = undefined;
  }

  private leaveReadable(problem: string): void {
    const { terminal, gone } = this;
    const next = gone ? 'close this terminal' : 'try again';
    terminal?.part(`${problem} Press Enter to ${next}.`, () => (this.gone ? terminal.exit() : void this.show()));
  }

  private changed(): void {
    this.terminal?.rename(tabName(this.title, this.shown));
    this.listener.onChange();
  }
}
