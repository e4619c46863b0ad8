import { oneLine } from '../text';

/** A task's first line, without the marks of a heading. */
export function titleOf(text: string): string {
  const [line = ''] = text.trimStart().slice(0, 500).split('\n');
  return oneLine(line.replace(/^#{1,6}[ \t]+(?:\[[ xX]\] )?/, ''), 80);
}

/** Titles for a list of tasks. Paragraphs that neighbours begin with alike, such as rules for all, are passed over. */
export function titlesOf(texts: readonly string[]): string[] {
  return texts.map((text, index) => {
    const neighbours = [texts[index - 1], texts[index + 1]].map((other = text) => sharedStart(text, other));
    return titleOf(text.slice(Math.max(...neighbours)));
  });
}

/** The length of the whole paragraphs with which two different texts both begin. */
function sharedStart(text: string, other: string): number {
  if (text === other) return 0;
  let same = 0;
  while (text[same] === other[same]) same++;
  return Math.max(0, text.slice(0, same).lastIndexOf('\n\n'));
}
