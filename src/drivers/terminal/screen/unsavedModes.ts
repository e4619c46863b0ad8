import type { IFunctionIdentifier, Terminal } from '@xterm/headless';

const CURSOR_VISIBLE = 25;
/** Mouse encodings, and reports of a change of theme. */
const OTHER_MODES = [1005, 1006, 1015, 1016, 2031];
const KITTY_STACK_LIMIT = 16;

/** The terminal modes that xterm.js's serialiser leaves out. */
export class UnsavedModes {
  private readonly privateModes = new Map<number, boolean>();
  /** The kitty keyboard protocol, on which Shift+Enter depends, has a stack of flags for each screen. */
  private readonly kitty = { normal: [] as number[], alternate: [] as number[] };
  private modifyOtherKeys = 0;

  constructor(private readonly terminal: Terminal) {
    const watch = (id: IFunctionIdentifier, note: (parameters: number[]) => unknown): void => {
      terminal.parser.registerCsiHandler(id, (parameters) => {
        note(parameters.flat());
        return false;
      });
    };
    watch({ prefix: '?', final: 'h' }, (modes) => this.set(modes, true));
    watch({ prefix: '?', final: 'l' }, (modes) => this.set(modes, false));
    watch({ prefix: '>', final: 'm' }, ([resource, level = 0]) => resource === 4 && (this.modifyOtherKeys = level));
    watch(
      { prefix: '>', final: 'u' },
      ([flags = 0]) => this.stack.push(flags) > KITTY_STACK_LIMIT && this.stack.shift(),
    );
    watch({ prefix: '<', final: 'u' }, ([count]) => this.stack.splice(-(count || 1)));
    watch({ prefix: '=', final: 'u' }, ([flags = 0]) => this.stack.splice(-1, 1, flags));
    // Unanswered, `claude` would do without the protocol even after a terminal has attached.
    watch({ prefix: '?', final: 'u' }, () => terminal.input(`\x1b[?${this.stack.at(-1) ?? 0}u`, false));
  }

  /** To go before the serialised screen, which may switch to the alternate one. */
  before(): string {
    return pushes(this.kitty.normal);
  }

  after(): string {
    return [
      ...[...this.privateModes].map(([mode, on]) => `\x1b[?${mode}${on ? 'h' : 'l'}`),
      this.stack === this.kitty.alternate ? pushes(this.stack) : '',
      this.modifyOtherKeys > 0 ? `\x1b[>4;${this.modifyOtherKeys}m` : '',
    ].join('');
  }

  private get stack(): number[] {
    return this.kitty[this.terminal.buffer.active.type];
  }

  private set(modes: number[], on: boolean): void {
    for (const mode of modes) {
      if (mode === CURSOR_VISIBLE || (on && OTHER_MODES.includes(mode))) this.privateModes.set(mode, on);
      else this.privateModes.delete(mode);
    }
  }
}

const pushes = (stack: readonly number[]): string => stack.map((flags) => `\x1b[>${flags}u`).join('');
