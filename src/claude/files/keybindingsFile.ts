import { readText } from '../../platform/files';
import path from 'node:path';
import { Keybindings } from '../keybindings';

/** Claude Code notices a change of the file within this long. */
const RELOAD_MS = 3000;

/** Follows the user's keybindings.json. */
export class KeybindingsFile {
  private readonly file: string;
  private text: string;
  private bindings: Keybindings;
  private changedAt = -Infinity;

  /** In safe mode Claude Code does not load the file, which `ignored` says. */
  constructor(
    configDir: string,
    private readonly ignored: boolean,
  ) {
    this.file = path.join(configDir, 'keybindings.json');
    this.text = this.written();
    this.bindings = new Keybindings(this.text);
  }

  /** As of the last `read`. */
  get known(): Keybindings {
    return this.bindings;
  }

  /** Undefined just after a change, when Claude Code may have either the old bindings or the new. */
  read(): Keybindings | undefined {
    const text = this.written();
    if (text !== this.text) {
      this.text = text;
      this.bindings = new Keybindings(text);
      this.changedAt = performance.now();
    }
    return performance.now() - this.changedAt < RELOAD_MS ? undefined : this.bindings;
  }

  private written(): string {
    return this.ignored ? '' : (readText(this.file) ?? '');
  }
}
