/** Turns each control character but line breaks and tabs into its visible picture, so that none acts as a key. */
export function asPlainText(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]/gu, (control) =>
      control < ' ' ? String.fromCharCode(0x2400 + control.charCodeAt(0)) : '\ufffd',
    );
}

/** A problem may be a clause or a sentence. This ends either as a sentence. */
export const withStop = (problem: string): string => problem.replace(/\.?$/, '.');

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function oneLine(text: string, longest: number): string {
  const characters = Array.from(
    asPlainText(text.slice(0, longest * 8))
      .replace(/\s+/g, ' ')
      .trim(),
  );
  return characters.length > longest ? `${characters.slice(0, longest - 1).join('')}…` : characters.join('');
}

/** Whether a prompt is a slash command. `/etc/hosts is wrong` is none. */
export const isSlashCommand = (text: string): boolean => /^\/[\w:.-]+(?:\s|$)/.test(text);
