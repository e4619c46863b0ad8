import { oneLine } from '../core/text';

const OPTION = /^(?:[-*+•]|\(?(?:\d{1,2}|[a-z])[.)]|\*\*(?:Option )?\w[.):]|\|)(?:\s|\*|$)|^\s+\S/i;
const ASKS = /[?？؟](?=[\s*_"'”’»)）」]|$)|？/g;
/** What may follow a question, and leave it the answer's last word. */
const COURTESY =
  /^(?:\(.*\)|(?:let me know|just (?:say|let|tell)|tell me|say the word|please (?:confirm|advise|let)|if (?:so|not|yes|you)|otherwise|either way|I(?:'ll| will| can) wait|once you)\b.*)?$/i;

/** The question with which an answer ends, if it does. Its choices may follow it as a list. */
export function questionIn(answer: string): string | undefined {
  const lines = answer
    .slice(-4000)
    .replace(/^ *(```|~~~)[^]*?^ *\1.*$/gm, '```')
    .split('\n')
    .filter((line) => line.trim() !== '');
  const aboveChoices = lines.findLastIndex((line) => !OPTION.test(line));
  const isCourtesy = (text: string): boolean => COURTESY.test(text.replace(/^[^\p{L}\p{N}(`]+/u, '').trim());
  const last = lines.length - 1;
  for (const line of [lines[last], lines[aboveChoices], isCourtesy(lines[last] ?? '') ? lines[last - 1] : undefined]) {
    // A quotation is someone else's question.
    const end =
      line && !line.startsWith('>')
        ? [...line.replace(/`[^`]*`/g, (code) => 'x'.repeat(code.length)).matchAll(ASKS)].at(-1)?.index
        : undefined;
    if (!line || end === undefined || !isCourtesy(line.slice(end + 1))) continue;
    const sentence =
      line
        .slice(0, end + 1)
        .split(/(?<=[.!](?<!\b(?:e\.g|i\.e|vs|etc)\.))\s+(?=[\p{Lu}*_])|(?<=[。！])/u)
        .at(-1) ?? '';
    return oneLine(sentence.replace(/^(?:[-*+•]\s|#+\s|\d+[.)]\s)|\*\*/g, ''), 500);
  }
  return undefined;
}
