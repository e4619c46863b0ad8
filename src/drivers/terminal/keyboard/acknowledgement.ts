import { compacts, hookRefusal } from '../../../claude/prompts';
import { hasReceived } from '../../../core/observation';
import type { Delivery } from '../../../core/recovery/events';
import { isSlashCommand, oneLine } from '../../../core/text';
import { ACCEPTED } from '../../driver';
import { LAG } from '../screen/turn';
import type { TerminalState } from '../screen/watcher';

const UNKNOWN_COMMAND = /^Unknown (?:slash )?(?:command|skill): (\S+)/;

/** Tells from each look after Enter whether Claude has taken a prompt. A turn alone does not say: hooks run within it. */
export class Acknowledgement {
  /** When the screen first said so, which the transcript may still overrule. */
  private shownAt?: number;

  constructor(
    private readonly text: string,
    private readonly before: TerminalState,
    private readonly pressedAt: number,
  ) {}

  /** Undefined while nothing is known. */
  read(seen: TerminalState, now: number): Delivery | undefined {
    const { before } = this;
    if (seen.refusal && seen.refusal.at !== before.refusal?.at && seen.refusal.at >= this.pressedAt)
      return seen.busy && seen.startedBy === 'us' ? undefined : refused(seen.refusal.message);
    if (this.isWritten(seen)) return ACCEPTED;
    this.shownAt = this.isShown(seen) ? (this.shownAt ?? now) : undefined;
    const lag = seen.conversationId === undefined ? 0 : LAG;
    return this.shownAt !== undefined && now - this.shownAt >= lag ? ACCEPTED : undefined;
  }

  private isWritten(seen: TerminalState): boolean {
    const { before, text } = this;
    if (hasReceived(seen.received, text, this.pressedAt)) return true;
    if (isSlashCommand(text) && before.conversationId && seen.conversationId !== before.conversationId) return true;
    // Claude Code may have changed the text, as it does with an image.
    return this.hasBegunTurn(seen) && seen.promptAt !== before.promptAt && (seen.promptAt ?? 0) >= this.pressedAt;
  }

  private isShown(seen: TerminalState): boolean {
    const { ending, progress } = seen.conversation;
    if (this.hasBegunTurn(seen) && !seen.busy) return true;
    if (ending.type === 'refused') return false;
    if (!isSlashCommand(this.text)) return this.hasBegunTurn(seen) && (seen.asking || this.isAnswering(seen));
    // The transcript gets a built-in command only once it is over, or its dialog is closed.
    if (seen.surface !== 'prompt' || (this.hasBegunTurn(seen) && compacts(this.text))) return true;
    const isOver = !seen.busy && (ending.type === 'command' || ending.type === 'cleared');
    return seen.draft !== this.before.draft && (isOver || (this.hasBegunTurn(seen) && progress !== 'none'));
  }

  private isAnswering({ conversation }: TerminalState): boolean {
    return conversation.progress !== 'none' && conversation.written !== this.before.conversation.written;
  }

  private hasBegunTurn(seen: TerminalState): boolean {
    return seen.turn > this.before.turn;
  }
}

function refused(message: string): Delivery {
  const command = UNKNOWN_COMMAND.exec(message)?.[1];
  return command
    ? { type: 'refused', reason: `Claude Code has no command ${oneLine(command, 60)}`, final: true }
    : { type: 'refused', ...hookRefusal(message), final: false };
}
