import type { IDisposable } from '@xterm/headless';
import type { Files } from '../../../claude/files/claudeFiles';
import type { Transcript } from '../../../claude/files/transcript';
import type { Key } from '../../../claude/keys';
import { readProgramStatus } from '../../../claude/screen/programStatus';
import { readScreen, type Screen } from '../../../claude/screen/screen';
import type { Reading } from '../../../claude/stops/stopFrom';
import type { Actor } from '../../../core/observation';
import type { Mirror } from './mirror';
import { Observer, type TerminalObservation } from './observer';

const PROGRAM_STATUS = 7501;
const SYNCHRONIZED_OUTPUT = 2026;
const STATUS_SUPPORTED = `\x1b]${PROGRAM_STATUS};?\x1b\\`;

/** The mirror is read when output has been quiet this long, and at least this often while it flows. */
export const QUIET_MS = 150;
export const LONGEST_UNREAD_MS = 1000;

interface Options {
  reading: Reading;
  /** What the conversation held before. */
  transcript?: Transcript;
  now(): number;
  /** Writes to `claude`. */
  answer(data: string): void;
}

/** Watches the mirror for one `claude` process. A live session and `explain` share it. */
export class Detector {
  readonly observer: Observer;
  private readonly hooks: IDisposable[];

  constructor(
    private readonly mirror: Mirror,
    private readonly options: Options,
  ) {
    const { terminal } = mirror;
    this.observer = new Observer(options.reading, options.now(), options.transcript);
    this.hooks = [
      terminal.onTitleChange((title) => this.observer.onTitle(title)),
      terminal.parser.registerOscHandler(PROGRAM_STATUS, (payload) => {
        const status = readProgramStatus(payload);
        if (status) this.observer.onStatus(status, options.now());
        else if (payload === '?') options.answer(STATUS_SUPPORTED);
        return true;
      }),
      // The end of a frame is the same place in the output, however that was split into chunks.
      terminal.parser.registerCsiHandler({ prefix: '?', final: 'l' }, (modes) => {
        if (modes.includes(SYNCHRONIZED_OUTPUT) && this.observer.needsFrames)
          this.observer.onFrame(this.screen(), options.now());
        return false;
      }),
    ];
  }

  /** `claude` is in the middle of drawing. */
  get midFrame(): boolean {
    return this.mirror.terminal.modes.synchronizedOutputMode;
  }

  screen(): Screen {
    return readScreen(this.mirror.grid(), this.options.reading.custom);
  }

  onKey(key: Key, by: Actor): void {
    if (key !== 'report') this.observer.onKey(key, by, () => this.screen(), this.options.now());
  }

  look(screen: Screen, files?: Files): TerminalObservation {
    return this.observer.look(screen, files, this.options.now());
  }

  dispose(): void {
    for (const hook of this.hooks) hook.dispose();
  }
}
