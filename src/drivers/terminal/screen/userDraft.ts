import type { InputBox, Screen } from '../../../claude/screen/screen';
import { PLACEHOLDER } from '../../../claude/typedPrompt';

// oxlint-disable-next-line no-control-regex
const PASTE = /\x1b\[200~([^]*?)\x1b\[201~/g;
const PLACEHOLDERS = new RegExp(PLACEHOLDER.source, 'g');

/** Puts the user's unsent text together from what the prompt has shown of it, and what they have pasted. */
export class UserDraft {
  /** Undefined while the prompt cannot be seen. */
  text: string | null | undefined;
  /** The rows of the draft, with those that have scrolled out of view as they were last seen. */
  private rows: string[] = [];
  private lastShown: string | null = null;
  private lastPaste?: string;
  /** What each of the draft's placeholders stands for. */
  private pastes = new Map<string, string>();

  onInput(data: string): void {
    const pasted = [...data.matchAll(PASTE)].at(-1)?.[1];
    if (pasted !== undefined) this.onPaste(pasted);
  }

  onPaste(text: string): void {
    this.lastPaste = text.replace(/\r\n?/g, '\n');
  }

  look({ box, draft }: Pick<Screen, 'box' | 'draft'>, stashed: boolean): void {
    if (!box) this.text = undefined;
    else if (draft === null) this.text = this.lastShown = stashed ? this.lastShown : null;
    else this.text = this.lastShown = this.withPastes(unwrap(this.rowsWith(box), box.width));
  }

  private rowsWith({ rows, above, below }: InputBox): string[] {
    const before = Array.from({ length: above }, (_, index) => this.rows[index] ?? '');
    return (this.rows = [...before, ...rows, ...(below > 0 ? this.rows.slice(-below) : [])]);
  }

  private withPastes(shown: string): string {
    const known = this.pastes;
    this.pastes = new Map();
    return shown.replace(PLACEHOLDERS, (placeholder) => {
      const name = placeholder.replace(/\s+/g, ' ');
      let text = known.get(name);
      if (text === undefined && name.startsWith('[Pasted')) [text, this.lastPaste] = [this.lastPaste, undefined];
      if (text !== undefined) this.pastes.set(name, text);
      return text ?? placeholder;
    });
  }
}

/** A row goes on in the next if that one's first word would not have fitted. */
function unwrap(rows: readonly string[], width: number): string {
  const joined = rows.map((row, index) => {
    const word = /^\S+/.exec(rows[index + 1] ?? '')?.[0];
    if (word === undefined || row.length + 1 + word.length <= width) return `${row}\n`;
    return row.length >= width && !row.includes(' ') ? row : `${row} `;
  });
  return joined.join('').trim();
}
