import { asSubmitted, asTyped } from '../../../claude/typedPrompt';
import type { Delivery } from '../../../core/recovery/events';
import { GAVE_WAY, UNKNOWN, type Submission } from '../../driver';
import { LAG } from '../screen/turn';
import type { TerminalState } from '../screen/watcher';
import { Acknowledgement } from './acknowledgement';
import { isEmptyPrompt, pressAndSee, settledBindings, until, untilAwake, type KeyboardJob } from './keyboardJob';
import { noKey, obstacleOn, UNEXPECTED } from './readiness';
import { clearPrompt, endsIn, showsText, takeBack, typeAlone } from './typing';

const ESCAPE = '\x1b';
/** Claude Code reads two of Esc in quick succession as the shortcut to Rewind. */
const DOUBLE_ESC_MS = 1000;
/** How long Claude Code takes to draw what it has already done. */
const REDRAW_MS = 500;

const notSent = (obstacle: string | undefined): Delivery => ({ type: 'not-sent', obstacle });

/** Our texts never end in a line break. So if the prompt does, Claude has read the submit key as a new line. */
const endsInLineBreak = ({ box }: TerminalState): boolean => box?.rows.at(-1) === '';

/** Does one job with keys. Each key goes to a screen that has just been seen, and its effect is awaited. */
export class Keyboard {
  /** Once this is true, the prompt may have been sent, whatever fails afterwards. */
  hasPressedSubmit = false;
  private userHasHadKeys = false;
  /** The user's draft, as it was shown before we stashed it. */
  private setAside?: string;
  /** The submit key has been pressed to no effect. */
  private isStashUntouched = false;

  constructor(private readonly job: KeyboardJob) {}

  async submit({ text, isWanted }: Submission): Promise<Delivery> {
    const { job } = this;
    const typed = asSubmitted(text);
    const wanted = (): boolean => isWanted() && !job.userIsWaiting();
    return this.atEmptyPrompt(wanted, async () => {
      const outcome = await typeAlone(job, typed);
      if (outcome !== 'shown') return outcome === 'failed' ? notSent(UNEXPECTED) : GAVE_WAY;
      // Nothing is awaited between this last look and the key.
      const [isStillWanted, seen, key] = [wanted(), job.look(), job.bindings?.keyFor('submit')];
      if (isStillWanted && seen && key && showsText(seen, typed)) return this.send(typed, key.input, seen);
      await clearPrompt(job);
      return GAVE_WAY;
    });
  }

  /** The cancel key stops Claude Code's own wait, but only at an empty prompt. Gives the obstacle, if there is one. */
  async stopBuiltInWait(): Promise<string | undefined> {
    const { job } = this;
    const key = (await settledBindings(job))?.keyFor('cancel');
    if (!key) return noKey('cancel it (chat:cancel)');
    const wanted = (): boolean => {
      const seen = job.look();
      return seen !== undefined && seen.waitArmed && !seen.busy && !job.userIsWaiting();
    };
    const outcome = await this.atEmptyPrompt(wanted, async ({ vimMode }) => {
      if (vimMode === 'insert' && key.input === ESCAPE) {
        await pressAndSee(job, ESCAPE);
        await job.sleep(DOUBLE_ESC_MS);
        if (!wanted() || !isEmptyPrompt(job.look())) return GAVE_WAY;
      }
      await pressAndSee(job, key.input);
      return (await until(job, (seen) => !seen.waitArmed)) ? GAVE_WAY : notSent(UNEXPECTED);
    });
    return outcome.type === 'not-sent' ? outcome.obstacle : undefined;
  }

  /** Types into the empty prompt, and leaves the text there. */
  async fill(text: string): Promise<boolean> {
    await this.makeRoom();
    return isEmptyPrompt(this.job.look()) && (await typeAlone(this.job, asTyped(text))) === 'shown';
  }

  /** Presses the submit key, and finds out what became of the text. */
  private async send(typed: string, key: string, before: TerminalState): Promise<Delivery> {
    const { job } = this;
    const acknowledgement = new Acknowledgement(typed, before, job.now());
    let delivery: Delivery | undefined;
    const isKnown = (seen: TerminalState): boolean =>
      (delivery ??= acknowledgement.read(seen, job.now())) !== undefined;
    this.hasPressedSubmit = true;
    await this.pressSubmit(key, typed, before, isKnown);
    if (!(await until(job, isKnown, LAG))) {
      // A hook may take a minute, and the user need not wait for it.
      if (!showsText(job.look(), typed)) this.releaseUserKeys();
      await until(job, (each) => isKnown(each) || !each.busy, Infinity);
      await until(job, isKnown);
    }
    if (delivery?.type === 'accepted') {
      // Claude Code's files can be ahead of its screen, where the next job would take our text for a draft.
      const isGone = (each: TerminalState): boolean => !showsText(each, typed) || each.draft === this.setAside;
      await until(job, isGone, this.setAside === undefined ? undefined : LAG);
      return delivery;
    }
    job.holdUserKeys(true);
    if (delivery) {
      if (await until(job, (each) => endsIn(each, typed), REDRAW_MS)) await this.takeBackRefused(typed);
      return delivery;
    }
    return this.withdraw(typed, before);
  }

  /** Returns once Claude has read the key. Until then, a key that deletes our text could meet the user's draft instead. */
  private async pressSubmit(
    key: string,
    typed: string,
    before: TerminalState,
    isKnown: (seen: TerminalState) => boolean,
  ): Promise<void> {
    const { job } = this;
    const isRead = (seen: TerminalState): boolean =>
      isKnown(seen) || seen.turn !== before.turn || !showsText(seen, typed) || endsInLineBreak(seen);
    const asksAgain = (seen: TerminalState): boolean => seen.asksToReview && !before.asksToReview;
    job.press(key);
    const seen = await untilAwake(job, (each) => isRead(each) || asksAgain(each));
    if (!seen || !asksAgain(seen) || seen.turn !== before.turn || seen.surface !== 'prompt' || isKnown(seen)) return;
    job.press(key);
    await untilAwake(job, isRead);
  }

  /** The old CLI puts no refused text back, and the user's draft may end just like ours. */
  private async takeBackRefused(typed: string): Promise<void> {
    const { draft } = this.job.look() ?? {};
    if (draft !== this.setAside) await takeBack(this.job, typed);
  }

  /** Nothing has been heard. If the text has never left the prompt, taking it out settles that it was not sent. */
  private async withdraw(typed: string, before: TerminalState): Promise<Delivery> {
    const { job } = this;
    const seen = job.look();
    const isStuck = seen?.turn === before.turn && !this.userHasHadKeys && showsText(seen, typed);
    // The user's draft, come back from the stash, may read the same.
    if (!isStuck || (seen.draft === this.setAside && !seen.stashed) || !(await clearPrompt(job))) return UNKNOWN;
    this.isStashUntouched = true;
    return { type: 'refused', reason: 'it did not act on the key that submits a prompt', final: false };
  }

  private releaseUserKeys(): void {
    this.userHasHadKeys = true;
    this.job.holdUserKeys(false);
  }

  private async makeRoom(): Promise<void> {
    const { job } = this;
    const outputs = job.look()?.outputs;
    if (!job.makeRoom()) return;
    await untilAwake(job, (seen) => seen.outputs !== outputs);
    await job.sleep(REDRAW_MS);
    await until(job, (seen) => seen.surface !== 'other');
  }

  /** Leaves the limit menu, sets a draft aside, runs `action`, and sees the draft come back. */
  private async atEmptyPrompt(
    wanted: () => boolean,
    action: (seen: TerminalState) => Promise<Delivery>,
  ): Promise<Delivery> {
    const { job } = this;
    if (wanted()) await this.makeRoom();
    const closeMenu = (await settledBindings(job))?.keyFor('closeMenu');
    let seen = job.look();
    if (seen?.surface === 'limit-menu' && closeMenu && wanted()) {
      // Cancelling chooses nothing, whatever the entries are and in whichever order.
      await pressAndSee(job, closeMenu.input);
      if (!(await until(job, ({ surface }) => surface === 'prompt'))) return notSent('the limit menu did not close');
      await job.sleep(DOUBLE_ESC_MS);
      seen = await until(job, () => true);
    }
    const { bindings } = job;
    if (!seen || !bindings || !wanted()) return GAVE_WAY;
    const obstacle = obstacleOn(seen, bindings);
    if (obstacle || seen.surface !== 'prompt') return notSent(obstacle ?? UNEXPECTED);
    const stash = bindings.keyFor('stash');
    if (seen.draft === null || !stash) return action(seen);

    this.setAside = seen.draft;
    await pressAndSee(job, stash.input);
    const emptied = await until(job, isEmptyPrompt);
    if (!emptied) return notSent('the draft in the prompt could not be set aside');
    const outcome = wanted() ? await action(emptied) : GAVE_WAY;
    if (!(await this.bringBack()))
      job.warn(`Your draft may still be in Claude Code's stash. ${stash.name} at the empty prompt brings it back.`);
    return outcome;
  }

  private async bringBack(): Promise<boolean> {
    const { job } = this;
    const isBack = ({ draft, stashed }: TerminalState): boolean => draft !== null && !stashed;
    // A submission brings the draft back by itself, and a command does once it is over.
    if (this.hasPressedSubmit && !this.isStashUntouched) {
      if (this.userHasHadKeys) return true;
      if (await until(job, (seen) => isBack(seen) || seen.surface !== 'prompt', LAG)) return true;
      if (job.look()?.busy) return true;
    }
    const stash = (await settledBindings(job))?.keyFor('stash');
    if (stash && isEmptyPrompt(job.look())) await pressAndSee(job, stash.input);
    return (await until(job, isBack)) !== undefined;
  }
}
