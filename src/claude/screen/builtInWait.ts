import type { Actor } from '../../core/observation';
import type { Screen } from './screen';

/** Claude Code also cancels its wait when it exits, relaunches or moves to the background, which says nothing of the user's wish. */
export const isCancelByUser = (words: string): boolean =>
  words.startsWith('Automatic continue cancelled') && !/exited|relaunched|moved to the background/.test(words);

/** Follows Claude Code's own auto-continue, whose footer a dialog or a low terminal can hide. */
export class BuiltInWait {
  armed = false;
  userCancelledAt = 0;
  private armedAt = 0;

  /** While no stop stands, only the footer counts: it outlasts the wait by a frame or two. */
  lookWithNoStop(screen: Screen, now: number): void {
    this.armed = screen.builtInWait !== null;
    this.armedAt = now;
  }

  /** `cancelledAt` is the transcript's last word on a cancel; `lastKeyBy` tells the user's Esc from ours. */
  look(screen: Screen, cancelledAt: number | undefined, lastKeyBy: Actor, now: number): void {
    const notice =
      screen.conversation.notices.find((text) => /automatic(?:ally| continue)|has reset/i.test(text)) ?? '';
    const cancelled = isCancelByUser(notice);
    if (screen.builtInWait) {
      if (!this.armed) this.armedAt = now;
      this.armed = true;
    } else if (this.armed && (cancelled || screen.waitCancelled || (cancelledAt ?? 0) > this.armedAt)) {
      this.armed = false;
      if (lastKeyBy === 'user') this.userCancelledAt = now;
    } else if (this.armed && /^Automatic continue|has reset/.test(notice)) {
      this.armed = false;
    }
  }
}
