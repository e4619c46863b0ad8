import { FIRST_WITH_PLUGIN } from '../../claude/plugin';
import { withExactReset } from '../../claude/stops/stopFrom';
import { needsTyping } from '../../claude/typedPrompt';
import { SETTLING, type Conversation, type Observation } from '../../core/observation';
import type { Delivery } from '../../core/recovery/events';
import type { Stop } from '../../core/stop';
import { SECOND } from '../../core/time/durations';
import { readLinks, removeLink, watchLinks } from '../../sessions/link/files';
import { GAVE_WAY, type ClaudeProcess, type Outlook, type Submission } from '../driver';
import type { TerminalDriver } from '../terminal/terminalDriver';
import { LinkDriver, type LinkOptions } from './linkDriver';

interface Options extends LinkOptions {
  session: string;
  /** Why the plugin will not load, where that is known beforehand. */
  noPlugin: string | undefined;
}

/** The plugin reports at about the time that the prompt appears. It is given this long before anything is typed. */
const LINK_GRACE_MS = 1500;

/** A plugin that begins to answer while a prompt is typed may still report the turn before it, for this long. */
const CATCH_UP_MS = 1500;

/** A plugin that has not told of the first turn by then never will, as where that was a command. */
const FIRST_TURN_LAG_MS = 10 * SECOND;

const NOT_LOADED = `Claude Code has not loaded the plugin. It may be older than ${FIRST_WITH_PLUGIN}, or have plugins turned off by disableAllHooks or a policy`;

/** A `claude` in a pty of ours. The link serves while it answers, and the screen and the keyboard otherwise. */
export class LinkedTerminal implements ClaudeProcess {
  private link?: LinkDriver;
  private readonly continuity = new Continuity();
  private readonly startedAt = Date.now();
  private readonly unwatch: () => void;
  private readySince?: number;
  /** The next prompt needs the keyboard, link or no link. */
  private isTyping = false;
  private screenServesUntil = -Infinity;
  private trailsUntil = -Infinity;

  constructor(
    private readonly terminal: TerminalDriver,
    private readonly options: Options,
  ) {
    this.unwatch = options.noPlugin ? () => {} : watchLinks(() => this.working ?? options.onChange());
  }

  get pid(): number {
    return this.terminal.pid;
  }

  get conversation(): Conversation | null | undefined {
    return this.terminal.conversation;
  }

  get draft(): string | null | undefined {
    const { working } = this;
    const terminal: ClaudeProcess = this.terminal;
    if (!working) return terminal.draft;
    const { draft } = working.end.state;
    return draft === null ? undefined : draft || null;
  }

  get opened(): Conversation | undefined {
    return this.terminal.opened;
  }

  get permissionMode(): string | undefined {
    return this.working?.permissionMode ?? this.terminal.permissionMode;
  }

  get model(): string | undefined {
    return this.working?.model ?? this.terminal.model;
  }

  get unlinkedReason(): string | undefined {
    if (this.link?.end.answers) return undefined;
    return this.options.noPlugin ?? (this.link ? 'the plugin has stopped answering' : NOT_LOADED);
  }

  look(): Observation {
    const screen = this.terminal.look();
    const heard = this.link?.look();
    if (this.working && heard) return this.continuity.of(this.working, this.joined(heard, screen));
    this.readySince = screen.input.state === 'ready' ? (this.readySince ?? performance.now()) : undefined;
    const mayYetLink =
      !this.link && !this.options.noPlugin && performance.now() - (this.readySince ?? -Infinity) < LINK_GRACE_MS;
    const isSettling = mayYetLink || this.link?.end.answers;
    return this.continuity.of(this.terminal, isSettling ? { ...screen, input: SETTLING } : screen);
  }

  adopt(stop: Stop): void {
    this.terminal.adopt(stop);
    this.link?.adopt(stop);
  }

  async submit(submission: Submission): Promise<Delivery> {
    const cwd = this.link?.end.state.conversation.cwd;
    const sender = cwd && needsTyping(submission.text, cwd) ? this.terminal : this.sender;
    this.isTyping = sender === this.terminal;
    const delivery = await this.withOneSource(sender.submit(submission));
    this.isTyping &&= delivery.type === 'not-sent';
    return this.orByKeyboard(sender, delivery);
  }

  abort(): void {
    this.terminal.abort();
  }

  async newConversation(isWanted: () => boolean, to?: string): Promise<Delivery> {
    const { sender } = this;
    return this.orByKeyboard(sender, await this.withOneSource(sender.newConversation(isWanted, to)));
  }

  stopBuiltInWait(): Promise<string | undefined> {
    return this.terminal.stopBuiltInWait();
  }

  async restoreDraft(text: string): Promise<boolean> {
    return (await this.sender.restoreDraft?.(text)) ?? false;
  }

  afterStep(needed: boolean): void {
    if (!this.working) this.findLink();
    if (this.link && performance.now() < this.trailsUntil) this.awaitAgreement(this.link);
    this.terminal.afterStep(needed && (!this.working || this.isTyping || this.working.isShutOut));
  }

  plan(outlook: Outlook): void {
    this.link?.plan(outlook);
    this.link?.end.order({ userIsTyping: this.terminal.userIsTyping });
  }

  release(): void {
    this.unwatch();
    this.dropLink();
  }

  private get working(): LinkDriver | undefined {
    const isBelieved = performance.now() >= Math.max(this.screenServesUntil, this.trailsUntil);
    return this.link?.end.answers && isBelieved ? this.link : undefined;
  }

  /** What is typed while there is no link is followed on the screen, also if the link comes back meanwhile. */
  private async withOneSource(delivery: Promise<Delivery>): Promise<Delivery> {
    if (this.working) return delivery;
    this.screenServesUntil = Infinity;
    return delivery.finally(() => (this.screenServesUntil = performance.now() + CATCH_UP_MS));
  }

  /** The plugin cannot close a limit menu that is open already. */
  private get sender(): ClaudeProcess {
    const { working, terminal } = this;
    return !working || working.isShutOut || terminal.surfaceShown === 'limit-menu' ? terminal : working;
  }

  /** When the link is shut out, the next try is typed. After an interrupt that we missed, as of /compact, the user decides. */
  private orByKeyboard(sender: ClaudeProcess, delivery: Delivery): Delivery {
    if (sender !== this.link || !this.link.isShutOut || delivery.type !== 'not-sent') return delivery;
    return this.link.end.state.interrupted
      ? GAVE_WAY
      : { type: 'refused', reason: 'you have interrupted it', final: true };
  }

  private joined(heard: Observation, screen: Observation): Observation {
    const userIsAtIt = heard.dialog && screen.input.state === 'in-use';
    return {
      ...heard,
      input: userIsAtIt || this.sender === this.terminal ? screen.input : heard.input,
      foreseen: heard.foreseen && screen.input.state === 'blocked' ? screen.input.obstacle : null,
      // The screen shows an answer as it streams, and the transcript only once it is whole.
      progress: heard.busy && screen.busy && heard.progress === 'none' ? screen.progress : heard.progress,
      activity: { ...heard.activity, mark: `${heard.activity.mark} ${screen.activity.mark}` },
    };
  }

  /** A `claude` that one of the session's tools starts loads the plugin too, but has a conversation of its own. */
  private findLink(): void {
    const { session, noPlugin } = this.options;
    if (noPlugin) return;
    const newest = this.link?.end.state.startedAt ?? this.startedAt - 1;
    const candidates = readLinks().filter(
      (each) => each.session === session && each.ended === null && each.startedAt > newest,
    );
    const state = candidates.find(({ conversation }) => conversation.id === this.terminal.conversationId);
    if (!state) return;
    const { stop, turn, busy, outcome } = this.terminal.look();
    // Claude Code begins no turn before its plugins have started, but a report can trail the screen.
    if (!this.link && turn > 0 && (busy || outcome)) this.trailsUntil = performance.now() + FIRST_TURN_LAG_MS;
    this.dropLink();
    this.link = new LinkDriver(state, this.options);
    // A plugin that has just been loaded knows nothing of the turns before it.
    if (stop && state.turn.number === 0) this.link.adopt(stop);
    queueMicrotask(this.options.onChange);
  }

  /** The link takes over from the screen where both tell of the same turn, so that none is lost or counted twice. */
  private awaitAgreement(link: LinkDriver): void {
    const heard = link.look();
    if (heard.turn === 0 || heard.busy !== this.terminal.look().busy) return;
    this.trailsUntil = -Infinity;
    queueMicrotask(this.options.onChange);
  }

  private dropLink(): void {
    if (!this.link) return;
    this.link.release();
    removeLink(this.link.end.state.link);
  }
}

/** Two sources see the same stop at most this far apart. */
const SAME_STOP_WITHIN = 20 * SECOND;

/** Keeps turns and stops the same when the source changes, as each source counts and names them for itself. */
class Continuity {
  private source?: object;
  private last?: Observation;
  private turnOffset = 0;
  private alias?: { id: string; stop: Stop };

  of(source: object, seen: Observation): Observation {
    const { last } = this;
    if (last && source !== this.source) this.rebase(last, seen);
    this.source = source;
    const exactReset = (seen.stop?.exact && seen.stop.resetAt) || undefined;
    const stop = seen.stop && seen.stop.id === this.alias?.id ? withExactReset(this.alias.stop, exactReset) : seen.stop;
    return (this.last = { ...seen, turn: seen.turn + this.turnOffset, stop });
  }

  private rebase(last: Observation, { turn, busy, stop }: Observation): void {
    const isSameStop = stop && last.stop && Math.abs(stop.seenAt - last.stop.seenAt) < SAME_STOP_WITHIN;
    this.alias = isSameStop && last.stop ? { id: stop.id, stop: last.stop } : undefined;
    const isSameTurn = last.busy || (!busy && (isSameStop || (!stop && !last.stop)));
    this.turnOffset = last.turn + (isSameTurn ? 0 : 1) - turn;
  }
}
