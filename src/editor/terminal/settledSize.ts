import type { Size } from '../../platform/terminal';

/** VS Code reports a size up to 100 ms before its terminal has it. What is drawn for it any sooner is cut or wrapped. */
const SETTLE_MS = 150;

export interface SizeListener {
  onResize(size: Size): void;
  /** The terminal has been through other sizes and back, which has cut its text though the program saw no change. */
  onDisturbed(): void;
}

const isSame = (one: Size, other: Size): boolean => one.cols === other.cols && one.rows === other.rows;

/** Passes a terminal's size on once it has stopped changing. */
export class SettledSize {
  private timer?: NodeJS.Timeout;
  private hasStrayed = false;

  constructor(
    public value: Size,
    private readonly listener: SizeListener,
  ) {}

  report(size: Size): void {
    this.hasStrayed ||= !isSame(size, this.value);
    if (!this.hasStrayed) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      const isBack = isSame(size, this.value);
      this.value = size;
      this.hasStrayed = false;
      if (isBack) this.listener.onDisturbed();
      else this.listener.onResize(size);
    }, SETTLE_MS);
  }

  dispose(): void {
    clearTimeout(this.timer);
  }
}
