/* oxlint-disable no-control-regex -- these patterns are about control sequences */
import { DEFAULT_KEYBINDINGS, type Keybindings } from './keybindings';
import { decodeKeystrokes, type Keystroke } from './keystrokes';

/** `enter` is any key that submits. `report` is what a terminal sends by itself: replies to queries, focus and the mouse. */
export type Key = 'enter' | 'stash' | 'typing' | 'report';

const REPORTS = new RegExp(
  [
    String.raw`\x1b\[(?:[IO]|M[^]{3}|<[\d;]+[Mm]|[?>=][\d;]*[cun]|\??[\d;]+(?:R|\$y)|[\d;]+[nt])`,
    // Key releases under the kitty protocol.
    String.raw`\x1b\[[\d:]+;\d+:3[\d;]*[u~A-Z]`,
    String.raw`\x1b[\]P_][^\x07\x1b]*(?:\x07|\x1b\\)`,
  ].join('|'),
  'g',
);

/** Only the last key decides, so the rest of a large paste is not decoded. */
const DECODED = 64;

/** Tells what each piece of terminal input amounts to. It remembers a chord that has been begun. */
export class KeyClassifier {
  private chord: Keystroke[] = [];

  classify(data: string, bindings: Keybindings): Key {
    let key: Key = 'report';
    for (const stroke of decodeKeystrokes(data.replace(REPORTS, '').slice(-DECODED))) {
      const strokes = [...this.chord, stroke];
      const meaning = bindings.meaningOf(strokes);
      this.chord = meaning === 'unfinished' ? strokes : [];
      key = meaning === 'submit' ? 'enter' : meaning === 'stash' ? 'stash' : 'typing';
    }
    return key;
  }
}

/** What a piece of terminal input amounts to under Claude Code's default bindings. */
export const classifyInput = (data: string): Key => new KeyClassifier().classify(data, DEFAULT_KEYBINDINGS);

export const isReport = (data: string): boolean => data.replace(REPORTS, '') === '';

/** Whether the input holds text, which Claude Code shows as soon as it has read it. */
export const holdsText = (data: string): boolean =>
  /[^\p{Cc}\s]/u.test(data.replace(REPORTS, '').replace(/\x1b(?:\[[\d:;]*[~a-zA-Z]|O?.)/g, ''));

/** The input less each Ctrl+Z, in the legacy, kitty and modifyOtherKeys encodings. */
export function withoutSuspend(data: string): string {
  return data.replace(/\x1a|\x1b\[122[\d:]*;(?:5|69|133|197)(?::[12])?u|\x1b\[27;5;122~/g, '');
}

/** Whether Ctrl+Z was pressed, and is not merely among what was pasted. */
export function holdsSuspend(data: string): boolean {
  const typed = data.replace(/\x1b\[200~[^]*?(?:\x1b\[201~|$)/g, '');
  return withoutSuspend(typed) !== typed;
}
