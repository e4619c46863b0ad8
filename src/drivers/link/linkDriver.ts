import type { Transcript } from '../../claude/files/transcript';
import { TranscriptTail } from '../../claude/files/transcriptTail';
import { isRefusalAfterInterrupt, SHUT_OUT } from '../../claude/plugin';
import { endsClaude, hookRefusal } from '../../claude/prompts';
import type { Reading } from '../../claude/stops/stopFrom';
import type { Conversation, Observation } from '../../core/observation';
import type { Delivery } from '../../core/recovery/events';
import type { Status } from '../../core/recovery/status';
import type { Stop } from '../../core/stop';
import { isSlashCommand, oneLine } from '../../core/text';
import { formatTime } from '../../core/wording/notices';
import { waitFor } from '../../platform/timers';
import { isTakingHandover, readOrders, withdrawHandover } from '../../sessions/link/files';
import type { LinkState } from '../../sessions/link/messages';
import { configDirOfLink } from '../../sessions/link/outside';
import { ACCEPTED, GAVE_WAY, UNKNOWN, type ClaudeProcess, type Outlook, type Submission } from '../driver';
import { LinkEnd, type Receipt } from './linkEnd';
import { LinkObserver } from './linkObserver';

export interface LinkOptions {
  reading: Reading;
  onChange: () => void;
}

/** The transcript trails the plugin's report of a failed turn by a moment. */
const RECHECK_MS = 50;
/** Not every command leaves a trace in the transcript. */
const COMMAND_TRACE_MS = 2000;
const CLEAR_TIMEOUT_MS = 10_000;

/** A `claude` with our plugin in it, driven with no key. */
export class LinkDriver implements ClaudeProcess {
  readonly pid = undefined;
  readonly end: LinkEnd;
  private readonly observer: LinkObserver;
  private tail?: TranscriptTail;
  private transcript: Transcript = {};
  private recheck?: NodeJS.Timeout;

  constructor(
    state: LinkState,
    private readonly options: LinkOptions,
  ) {
    this.end = new LinkEnd(state, options.onChange);
    this.observer = new LinkObserver(options.reading, readOrders(state.link).dismissedTurn);
  }

  get conversation(): Conversation | null {
    return this.transcript.last ? this.end.state.conversation : null;
  }

  get permissionMode(): string | undefined {
    return this.end.state.permissionMode ?? undefined;
  }

  get model(): string | undefined {
    return this.end.state.model ?? undefined;
  }

  get opened(): Conversation {
    return this.end.state.conversation;
  }

  /** Claude Code has turned down our last handover, and will do so again until something is typed. */
  get isShutOut(): boolean {
    const { receipt, turn } = this.end.state;
    return receipt !== null && receipt.takenAt >= (turn.end?.at ?? Infinity) && isRefusalAfterInterrupt(receipt.detail);
  }

  look(): Observation {
    const state = this.end.read();
    const seen = this.observer.look(state, this.readTranscript(), Date.now());
    clearTimeout(this.recheck);
    if (seen.busy && state.turn.end) this.recheck = setTimeout(this.options.onChange, RECHECK_MS);
    if (this.end.answers) return seen;
    return {
      ...seen,
      linked: false,
      input: { state: 'blocked', obstacle: "Claude Auto's plugin in it does not answer" },
    };
  }

  adopt(stop: Stop): void {
    this.observer.adopt(stop, this.end.state);
  }

  async submit({ text, isWanted }: Submission): Promise<Delivery> {
    if (endsClaude(text)) return { type: 'refused', reason: 'it would end the session', final: true };
    if (!isWanted()) return GAVE_WAY;
    // Claude Code takes no text from a plugin that begins with a slash.
    const content = isSlashCommand(text)
      ? { kind: 'command' as const, text: text.slice(1) }
      : { kind: 'prompt' as const, text: text.replace(/^\//, '\u200b/') };
    const before = this.end.state;
    const receipt = await this.end.handOver(content, isWanted);
    if (receipt === 'withdrawn') return GAVE_WAY;
    const hasRun = content.kind === 'command' && receipt.result === 'accepted';
    return hasRun ? this.deliveryOfCommand(receipt, before) : deliveryOf(receipt);
  }

  /** Claude Code tells a plugin that a command has run even where a hook has refused it. Only the transcript knows. */
  private async deliveryOfCommand({ takenAt }: Receipt, before: LinkState): Promise<Delivery> {
    const traceOfIt = (): Delivery | false => {
      const { turn, conversation, status } = this.end.read();
      if (turn.number > before.turn.number || conversation.id !== before.conversation.id || status === 'waiting')
        return ACCEPTED;
      const { refusal, received = [] } = this.readTranscript();
      if (refusal && refusal.at >= takenAt) return { type: 'refused', ...hookRefusal(refusal.message), final: false };
      return received.some(({ at }) => at >= takenAt) && ACCEPTED;
    };
    return (await waitFor(traceOfIt, COMMAND_TRACE_MS)) ?? ACCEPTED;
  }

  private readTranscript(): Transcript {
    const { state } = this.end;
    if (this.tail?.conversation.id !== state.conversation.id)
      this.tail = new TranscriptTail(configDirOfLink(state), state.conversation);
    this.transcript = this.tail.read() ?? {};
    return this.transcript;
  }

  async newConversation(isWanted: () => boolean, to?: string): Promise<Delivery> {
    const before = this.end.state.conversation.id;
    if (to ? to === before : !this.conversation && this.end.state.turn.conversationId !== before) return ACCEPTED;
    const delivery = await this.submit({ text: to ? `/resume ${to}` : '/clear', isWanted });
    if (delivery.type !== 'accepted') return delivery;
    return (await waitFor(() => this.end.read().conversation.id !== before, CLEAR_TIMEOUT_MS)) ? ACCEPTED : UNKNOWN;
  }

  /** The plugin asks when that wait fires, so there is nothing to stop beforehand. */
  stopBuiltInWait(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  async restoreDraft(text: string): Promise<boolean> {
    const receipt = await this.end.handOver({ kind: 'draft', text }, () => true);
    return receipt !== 'withdrawn' && receipt.result === 'accepted';
  }

  /** What became of a prompt that an earlier host began to hand over at `since`. */
  earlierDelivery(since: number): Delivery {
    const { link } = this.end.state;
    if (withdrawHandover(link)) return GAVE_WAY;
    const isTaking = isTakingHandover(link);
    const { receipt } = this.end.read();
    if (receipt && receipt.takenAt >= since) return deliveryOf(receipt);
    return isTaking ? UNKNOWN : GAVE_WAY;
  }

  plan({ status, hasQueue, allowsBuiltInContinue }: Outlook): void {
    const { question, session } = this.end.state;
    const answer = question && { id: question.id, hold: question.about === 'limit-menu' || !allowsBuiltInContinue() };
    this.end.order({
      expectAt: status.resumeAt ?? (hasQueue ? 0 : null),
      statusLine: statusLine(status, session === null),
      ...(answer && { answer }),
    });
  }

  release(): void {
    clearTimeout(this.recheck);
    this.end.close();
  }
}

function deliveryOf({ result, detail }: Receipt): Delivery {
  if (result === 'accepted') return ACCEPTED;
  if (result === 'not-idle') return GAVE_WAY;
  if (isRefusalAfterInterrupt(detail)) return { type: 'not-sent', obstacle: SHUT_OUT };
  if (result === 'dropped') return { type: 'refused', ...hookRefusal(detail), final: false };
  if (result === null) return UNKNOWN;
  const unknownCommand = /no command named (\S+)/.exec(detail)?.[1];
  if (unknownCommand)
    return { type: 'refused', reason: `Claude Code has no command ${oneLine(unknownCommand, 60)}`, final: true };
  return {
    type: 'refused',
    reason: 'Claude Code turned it down',
    words: oneLine(detail.replace(/^.*?\$\.[\w.]+: /, ''), 200),
    final: false,
  };
}

/** In our own terminals the status bar counts down. But there too Claude Code's footer may promise what we hold back. */
function statusLine({ state, kind, reason, resumeAt }: Status, isOutside: boolean): string | null {
  if (state === 'waiting' && resumeAt !== null)
    return isOutside ? `Claude Auto resumes at ${formatTime(resumeAt, Date.now())}` : null;
  return kind === 'usage-limit' && resumeAt === null ? `Claude Auto will not resume: ${reason}` : null;
}
