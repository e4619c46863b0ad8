import type { Keybindings } from '../../../claude/keybindings';
import { holdsText } from '../../../claude/keys';
import type { Surface } from '../../../claude/screen/screen';
import { READY, type Input } from '../../../core/observation';
import type { TerminalObservation } from '../screen/observer';

/** No key is sent until the user's last one is this old. */
const TYPING_PAUSE_MS = 3000;
/** Nor is one sent to a screen that has only just appeared. */
const SETTLE_MS = 1000;
/** A screen must have stood this long to count as a dialog: `claude` passes through others as it starts and redraws. */
const DIALOG_AGE_MS = 4000;
/** Text that has not been echoed is still unread, so the screen is out of date. But some screens echo nothing. */
const ECHO_MS = 30_000;

/** Decides when the user and the screen have been still for long enough that keys may be sent. */
export class Readiness {
  surface?: Surface;
  hasHadKey = false;
  private lastKeyAt = performance.now();
  private surfaceSince = performance.now();
  private awaitsEcho = false;

  get keyIdleMs(): number {
    return performance.now() - this.lastKeyAt;
  }

  get isTyping(): boolean {
    return this.hasHadKey && this.keyIdleMs < TYPING_PAUSE_MS;
  }

  /** The screen has stood for as long as a dialog does. */
  get isLasting(): boolean {
    return performance.now() - this.surfaceSince >= DIALOG_AGE_MS;
  }

  onUserInput(data: string): void {
    this.lastKeyAt = performance.now();
    this.hasHadKey = true;
    this.awaitsEcho ||= this.surface === 'prompt' && holdsText(data);
  }

  onOutput(): void {
    this.awaitsEcho = false;
  }

  /** A screen that is `unfinished` does not age. */
  onSurface(surface: Surface, unfinished: boolean): void {
    if (surface !== this.surface || unfinished) this.surfaceSince = performance.now();
    this.surface = surface;
  }

  input(obstacle: string | undefined): Input {
    const { keyIdleMs } = this;
    const ageMs = performance.now() - this.surfaceSince;
    if (obstacle && Math.min(keyIdleMs, ageMs) >= DIALOG_AGE_MS) return { state: 'blocked', obstacle };
    if (!obstacle && keyIdleMs >= (this.awaitsEcho ? ECHO_MS : TYPING_PAUSE_MS) && ageMs >= SETTLE_MS) return READY;
    return { state: 'in-use', typing: keyIdleMs < Math.min(TYPING_PAUSE_MS, ageMs) };
  }
}

export const FROZEN = 'it does not respond to keys, and may be frozen';
export const UNEXPECTED = 'the screen did not answer as expected';
export const SCREEN_READER = 'Claude Auto cannot type in screen reader mode';

export const noKey = (purpose: string): string => `keybindings.json leaves no safe key to ${purpose}`;

/** Why no key may be sent to this screen. */
export function obstacleOn(
  { surface, draft, stashed }: TerminalObservation,
  bindings: Keybindings,
): string | undefined {
  if (surface === 'other') return 'a dialog or another screen is open';
  if (surface === 'limit-menu' && !bindings.keyFor('closeMenu')) return noKey('close the limit menu (select:cancel)');
  if (!bindings.keyFor('submit')) return noKey('submit a prompt (chat:submit)');
  if (!bindings.editingKey('backspace')) return noKey('delete text (Backspace)');
  if (draft === null) return undefined;
  // The stash has one slot.
  if (stashed) return 'the prompt holds a draft, and another is stashed';
  return bindings.keyFor('stash') ? undefined : noKey('set your draft aside (chat:stash)');
}
