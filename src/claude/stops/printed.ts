import { CALLS_TOOL } from '../screen/messages';
import { classifyError, type CustomRules, flatten, isRetrying, readsAsError } from './catalogue';

interface Message {
  marker: string;
  lines: string[];
  /** A tool, the user or a quotation put it there. */
  quoted: boolean;
}

/** Only the end of the text can hold its last message. */
const LINES_READ = 2000;
export const CHARACTERS_READ = 200_000;

const MARKED = /^\s*([⏺●∷⎿❯>!⚠])\s+(.*)/u;
const FURNITURE = /^\s*(?:[✻✽✶✳✢*] \S+ for \d|[─━▔╭╰│]|[❯>]\s*$|[⏸⏵]|\? for shortcuts)/u;
const MENU_START = /^[\s│]*(?:What do you want to do\?|(?:❯ )?\d\. Stop and wait for limit|[❯>] \/rate-limit-options)/;
const HINT =
  /^(?:\/[a-z-]+\b|https?:|(?:Try (?:rephrasing|again|a different)|Send feedback|(?:Please )?double press|You can learn|Learn more|To learn|Re(?:quest|ference) ID|Message ID|Details:|Tip:|If (?:it|this|the (?:issue|problem)) persists|(?:Press )?(?:Enter|Esc) to|Continuing (?:automatically|shortly)|Automatic continue|(?:Your )?usage limit has reset))/i;
/** Says when to come back. It belongs to the message before it, if there is one. */
const WHEN = /^(?:Please )?(?:try again|retry|wait|available|resets?)\b/i;
/** How Claude Code marks an error in plain text. Whatever follows is the error's own, in any words. */
const LABELLED = /^(?:[^.·]{1,70}[.·] )?API Error(?::| \(| \d{3}:)|^Error during compaction:/;
/** A sentence that has a whole error, or its status, as its subject: "API Error: 529 is what the server returns". */
const AS_SUBJECT = [
  /[.}] (?:is|was|means|appears|and|which) /,
  /^(?:API )?Error:? \d{3} (?:(?:is|was|means|now|handling|responses|errors|no longer)\b|表示|的|现在|是)/,
];
/** Signs of a sentence about a message, for text that only its words show to be an error. */
const PROSE = [
  /\bI(?:'(?:ve|ll|m|d))? [a-z]/,
  /\. (?:That|This) (?:is|was) (?:the|what|how) /,
  /[)"] (?:is|was|means|appears|and|which) /,
  /^Request timed out (?:in|on|during|for) (?:the|our|this|that|one) /,
  /^[^.·]{0,60} (?:is|was) (?:the|what|how|an?|now|shown|printed|handled)\b/,
  // The CLI's first clause is a headline: it gives no reasons, and speaks of no errors in general.
  /^[^.·:—(]{0,60}(?:, so|(?<!your login) because| once| when| if| every| (?:errors|warnings|messages|users|calls)| (?:are|were) (?:now|all))\b/,
];

function isProse(message: string): boolean {
  const signs = LABELLED.test(message) ? AS_SUBJECT : [...AS_SUBJECT, ...PROSE];
  return signs.some((sign) => sign.test(message));
}

/** The error with which plain text ends, if it does: text as `claude -p` prints it, or as copied from a screen. */
export function lastPrintedError(text: string, custom: CustomRules): string | undefined {
  const lines = text
    .slice(-CHARACTERS_READ)
    .split(/\r\n|\r|\n/)
    .slice(-LINES_READ)
    .map((line) => line.slice(0, 2000));
  const menu = lines.findLastIndex((line) => MENU_START.test(line));
  const messages = splitMessages(menu < 0 ? lines : withoutMenu(lines, menu), custom);
  const index = messages.findLastIndex((message, at) => !isHint(message, messages[at - 1]));
  const last = messages[index];
  if (!last || last.quoted) return undefined;
  // The built-in wait's notice follows the banner, and names no zone.
  const previous = messages[index - 1];
  const restates =
    previous && !previous.quoted && /^Usage limit reached/.test(textOfMessage(last)) && last.marker !== '';
  const message =
    restates && readsAsError(textOfMessage(previous), custom) ? textOfMessage(previous) : textOfMessage(last);
  const whole = [message, ...messages.slice(index + 1).map(textOfMessage)].join(' ');
  return readsAsError(message, custom) && !isRetrying(whole) && !isProse(message) ? whole : undefined;
}

function isHint(message: Message, previous: Message | undefined): boolean {
  const text = textOfMessage(message);
  return WHEN.test(text) ? message.marker === '' && previous?.quoted === false : HINT.test(text);
}

const textOfMessage = (message: Message): string => flatten(message.lines.join(' '));

function withoutMenu(lines: string[], start: number): string[] {
  const isMenuLine = (line: string): boolean =>
    MENU_START.test(line) || FURNITURE.test(line) || /^\s*(?:$|(?:❯ )?\d\. |.*(?:to confirm|to cancel))/.test(line);
  let first = start;
  while (first > 0 && isMenuLine(lines[first - 1] ?? '')) first--;
  const laterMessage = lines.findIndex((line, index) => index > start && !isMenuLine(line) && !/^\s{3}/.test(line));
  return [...lines.slice(0, first), '', ...(laterMessage < 0 ? [] : lines.slice(laterMessage))];
}

function splitMessages(lines: string[], custom: CustomRules): Message[] {
  const messages: Message[] = [];
  let fenced = false;
  let afterBlank = true;
  for (const line of lines) {
    if (/^\s*```/.test(line)) fenced = !fenced;
    if (line.trim() === '' || FURNITURE.test(line)) {
      afterBlank = true;
      continue;
    }
    const [, marker = '', text = line.trim()] = MARKED.exec(line) ?? [];
    const previous = messages.at(-1);
    if (previous && !marker && !startsMessage(line, previous, afterBlank, custom)) previous.lines.push(text);
    else messages.push({ marker, lines: [text], quoted: fenced || isQuoted(marker, text, previous, custom) });
    afterBlank = false;
  }
  return messages;
}

function startsMessage(line: string, previous: Message, afterBlank: boolean, custom: CustomRules): boolean {
  if (previous.marker && /^\s/.test(line)) return false;
  if (afterBlank) return true;
  const sentenceEnded = /[.!?…)]$/.test(previous.lines.at(-1) ?? '');
  // A repeated banner need not end in a full stop.
  const repeats = previous.lines[0]?.startsWith(line.slice(0, 10)) && readsAsError(line, custom);
  if (repeats || /^API Error: /.test(line)) return true;
  return (
    sentenceEnded &&
    /^[A-Z\d]/.test(line) &&
    readsAsError(line, custom) &&
    !readsAsError(textOfMessage(previous), custom)
  );
}

function isQuoted(marker: string, text: string, previous: Message | undefined, custom: CustomRules): boolean {
  if (/[❯>!]/.test(marker)) return true;
  if (!previous) return false;
  if (marker === '⎿')
    return previous.marker === '!' || (previous.marker !== '⎿' && CALLS_TOOL.test(textOfMessage(previous)));
  // A colon introduces a quotation, but a stream can be cut after one too.
  return marker === '' && textOfMessage(previous).endsWith(':') && classifyError(text, custom).kind !== 'interrupted';
}
