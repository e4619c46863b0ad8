import { setTimeout as sleep } from 'node:timers/promises';
import type { Keybindings } from '../../../claude/keybindings';
import type { DisplayPort } from '../pty/pausablePty';
import { Keyboard } from './keyboard';
import type { KeyboardPort, TerminalState } from './keyboardPort';

/** The `claude` that a job types into. */
export interface Target {
  display: Pick<DisplayPort, 'isCramped' | 'makeRoom' | 'uncover'>;
  /** Undefined just after they have changed. */
  bindings(): Keybindings | undefined;
  /** Undefined once it has exited. */
  look(): TerminalState | undefined;
  press(keys: string): void;
  /** Passes on a key of the user's. */
  pass(data: string): void;
  warn(problem: string): void;
}

/** One job of typing into a `claude`. The user's keys are kept back meanwhile, and passed on afterwards. */
export class KeyboardJob implements KeyboardPort {
  /** `claude` has left a key unanswered for a long time. The job goes on, to tidy up when it wakes. */
  isOverdue = false;
  isOver = false;
  private held: string[] | undefined = [];
  private hasCovered = false;
  private giveUp = (): void => {};

  constructor(private readonly target: Target) {}

  get bindings(): Keybindings | undefined {
    return this.target.bindings();
  }

  /** Gives the result of `work`, or that of `whenOverdue` without waiting for it. */
  run<T>(work: (keyboard: Keyboard) => Promise<T>, whenOverdue: (keyboard: Keyboard) => T): Promise<T> {
    const keyboard = new Keyboard(this);
    const overdue = new Promise<T>((resolve) => (this.giveUp = () => resolve(whenOverdue(keyboard))));
    return Promise.race([work(keyboard).finally(() => this.end()), overdue]);
  }

  /** True if the key is kept back. */
  keepsBack(data: string): boolean {
    // The user must be able to reach a `claude` that never answers us.
    if (this.isOverdue && this.held) this.end();
    this.held?.push(data);
    return this.held !== undefined;
  }

  look(): TerminalState | undefined {
    return this.isOver ? undefined : this.target.look();
  }

  press(keys: string): void {
    if (!this.isOver) this.target.press(keys);
  }

  makeRoom(): boolean {
    const { display } = this.target;
    this.hasCovered = display.isCramped;
    if (this.hasCovered) display.makeRoom();
    return this.hasCovered;
  }

  holdUserKeys(hold: boolean): void {
    const { held = [] } = this;
    this.held = hold && !this.isOver ? held : undefined;
    if (this.held) return;
    if (this.hasCovered) this.target.display.uncover();
    this.hasCovered = false;
    for (const data of held) this.target.pass(data);
  }

  userIsWaiting(): boolean {
    return this.isOverdue || (this.held?.length ?? 0) > 0;
  }

  onOverdue(): void {
    this.isOverdue = true;
    this.giveUp();
  }

  warn(problem: string): void {
    // What was in the prompt of a `claude` that has exited is gone with it.
    if (this.target.look()) this.target.warn(problem);
  }

  now(): number {
    return Date.now();
  }

  sleep(ms: number): Promise<void> {
    return sleep(ms);
  }

  private end(): void {
    this.isOver = true;
    this.holdUserKeys(false);
  }
}
