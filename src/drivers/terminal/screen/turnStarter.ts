import type { Key } from '../../../claude/keys';
import { compacts } from '../../../claude/prompts';
import type { Screen } from '../../../claude/screen/screen';
import type { Actor } from '../../../core/observation';
import { SECOND } from '../../../core/time/durations';

/** A turn that begins this soon after Enter belongs to whoever pressed it. */
const ENTER_TO_TURN = 10 * SECOND;

export interface Enter {
  by: Actor;
  at: number;
  /** What the prompt held, while no later key may have changed that. */
  draft: string | null;
}

/** Follows the keys, to tell who has begun a turn. */
export class TurnStarter {
  lastKeyBy: Actor = 'claude';
  private enter?: Enter & { prompts: string | undefined };

  /** Enter has been pressed, and no turn has followed yet. */
  get isExpecting(): boolean {
    return this.enter !== undefined;
  }

  onKey(key: Key, by: Actor, screen: () => Screen, now: number): void {
    this.lastKeyBy = by;
    // A draft that goes after a later key may have been deleted.
    if (key !== 'enter' && this.enter) this.enter.draft = null;
    if (key !== 'enter') return;
    const { surface, draft, conversation } = screen();
    // Closing a dialog uncovers earlier prompts, which must not pass for new ones.
    this.enter = { by, at: now, draft, prompts: surface === 'prompt' ? conversation.prompts : undefined };
  }

  /** Whether the last Enter has moved a prompt into the conversation. */
  wasSubmitted({ surface, draft, conversation }: Screen, now: number): boolean {
    if (this.enter && now - this.enter.at > ENTER_TO_TURN) this.enter = undefined;
    const { enter } = this;
    if (enter?.prompts === undefined) return false;
    // Of the built-in commands only this one asks the model, and so can meet a stop or end one.
    if (compacts(enter.draft ?? '')) return draft !== enter.draft;
    if (enter.draft?.startsWith('/') || conversation.ending.type === 'command') return false;
    if (enter.draft !== null && draft === null && surface !== 'other') return true;
    return conversation.prompts !== enter.prompts && conversation.prompts.startsWith(enter.prompts);
  }

  /** The Enter that has begun a turn now, if one has. */
  claim(now: number): Enter | undefined {
    const { enter } = this;
    this.enter = undefined;
    return enter && now - enter.at < ENTER_TO_TURN ? enter : undefined;
  }
}
