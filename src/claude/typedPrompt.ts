import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { asPlainText, isSlashCommand } from '../core/text';
import { endsClaude } from './prompts';

/** Claude Code exits when one of these is typed, also after a space. */
const EXIT_WORDS = /^(?:exit|quit|:w?q!?)$/i;

/** Claude Code takes these out of a typed prompt, and then wants Enter a second time. */
const INVISIBLE = /[\u200b\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]/g;

/** Beyond this, Claude Code turns the input into an attachment however it arrives. */
const LONGEST_TYPED = 8000;

/** A paste in which a line ends so is taken for dropped image files, and loses that line. */
const IMAGE_ENDING = /\.(?=png|jpe?g|gif|webp)/i;
/** No paste may hold the whole of such an ending, nor end in what Claude Code takes for a focus report. */
const BREAKS = new RegExp(`(?<=${IMAGE_ENDING.source})|(?<=\\[)(?=[IO]$)`, 'i');

/** What the prompt shows in place of a long paste or an image. */
export const PLACEHOLDER = /\[(?:Pasted\s+text|Image|\.\.\.Truncated\s+text)\s+#[^\]]*\]/;

/** Why this text must never be typed as a prompt. */
export function barOnTyping(text: string): string | undefined {
  const typed = asTyped(text).trim();
  if (typed === '') return 'it holds only invisible characters';
  return EXIT_WORDS.test(typed) || endsClaude(typed.toLowerCase()) ? 'it would end the session' : undefined;
}

/** Text as it can go into Claude's empty prompt. */
export const asTyped = (text: string): string =>
  asPlainText(text.replace(INVISIBLE, ''))
    .trim()
    // A leading "!" would switch to shell mode, and a lone "?" opens the help.
    .replace(/^(?:!|\?(?=\s|$))/, ' $&');

/** An ending for which Claude Code offers completions. */
const OPENS_COMPLETIONS = /(?:(?<!\S)[@/#:]|(?<=[。、？！])@)\S*$/;

/** The same, such that Enter then submits it: after a backslash Enter breaks the line, and after @, /, : or a command's argument it can take a completion. */
export function asSubmitted(text: string): string {
  const typed = asTyped(text);
  return typed.endsWith('\\') || isSlashCommand(typed) || OPENS_COMPLETIONS.test(typed) ? `${typed} ` : typed;
}

/** Whether Claude gets these very words if they are typed. Claude Code makes spaces of a tab. */
const survivesTyping = (text: string): boolean => !text.includes('\t') && text.search(INVISIBLE) < 0;

/** Whether the prompt shows this text as it is, and not as a placeholder. */
export const isShownWhole = (typed: string): boolean => typed.length <= LONGEST_TYPED;

/** The input that puts `typed`, which `asTyped` has made safe, into the prompt. */
export function pasteKeys(typed: string): string {
  // A long paste reaches the model marked as quoted material; short ones count as the user's own words.
  const pieces = isShownWhole(typed) ? shortPieces(typed) : longPieces(typed);
  return pieces.map((piece) => `\x1b[200~${piece}\x1b[201~`).join('');
}

const shortPieces = (text: string): string[] =>
  (text.match(/\n[^\n]{0,500}|[^\n]{1,500}/gu) ?? []).flatMap((piece) => piece.split(BREAKS));

/** One paste, but for the lines that Claude Code would tamper with. */
function longPieces(text: string): string[] {
  const pieces = [''];
  for (const line of text.split(/(?=\n)/)) {
    if (IMAGE_ENDING.test(line)) pieces.push(...shortPieces(line), '');
    else pieces.push(`${pieces.pop()}${line}`);
  }
  return pieces.flatMap((piece) => piece.split(/(?<=\[)(?=[IO]$)/)).filter((piece) => piece !== '');
}

/** What of a text can be compared with the screen, which wraps lines and may draw emoji in its own way. */
export const comparable = (text: string): string => text.normalize().replace(/[^\p{L}\p{N}\p{P}!-~]/gu, '');

/** What `comparable` leaves out, and the screen shows all the same: emoji, arrows and rules. */
export const symbolsIn = (text: string): string => text.replace(/[\P{S}!-~]/gu, '');

/** Whether the visible draft is the end of `typed`, allowing for wrapping, scrolling and the CLI's own placeholders. */
export function showsPrompt(draft: string | null, typed: string): boolean {
  if (draft === null) return false;
  const whole = comparable(typed);
  if (whole.endsWith(comparable(draft))) return true;
  // A slash command is followed by a hint at its arguments.
  if (typed.startsWith('/') && draft.startsWith(`${typed.trim()} `)) return true;
  const parts = draft.split(PLACEHOLDER);
  return parts.length > 1 && parts.every((part) => whole.includes(comparable(part)));
}

/** Stands in for a start that cannot be typed by itself. */
const OTHER_LETTERS = 'next';

/**
 * What is typed first: a start of the text that fits in the narrowest row. It ends before a command or a mention, which
 * would open a list of completions. On a slow redraw Enter would then take the list's entry, in place of our text.
 */
export function firstLetters(text: string): string {
  const letters = /^[^\n\t]{1,8}/u.exec(text)?.[0] ?? '';
  if (letters.startsWith('/')) return OTHER_LETTERS;
  const start = letters.replace(OPENS_COMPLETIONS, '');
  return start.trim() === '' ? OTHER_LETTERS : start;
}

// Claude Code brings in what an @ names only for a typed prompt, and not for a plugin's.

const MENTION = /(?<=^|[\s。、？！])@(?:"([^"\n]{1,1000})"|([^\s@"]\S{0,1000}))/g;
/** A subagent, or a resource of an MCP server. */
const NO_FILE = /^agent-[\w:.-]+$| \(agent\)$|^[\w-]+:\w+:\/\//;

function exists(mention: string, cwd: string): boolean {
  const name = mention.replace(/#L\d.*/, '').replace(/^~(?=[\\/])/, () => os.homedir());
  // A sentence may go on, or end, right after the name.
  const names = [name, name.replace(/(?<=[\p{L}\p{N}_/])[^\p{L}\p{N}_/]+$/u, ''), name.replace(/[^!-~].*/, '')];
  // To look for a file on another machine would connect to it.
  return !/^[\\/]{2}/.test(name) && names.some((each) => each !== '' && fs.existsSync(path.resolve(cwd, each)));
}

/** Whether an @ in the text names something that is there. `@types/node` mostly does not. */
export const mentionsFile = (text: string, cwd: string): boolean =>
  [...text.matchAll(MENTION)].some(
    ([, quoted, bare = '']) => NO_FILE.test(quoted ?? bare) || exists(quoted ?? bare, cwd),
  );

/** The words as written come first, since Claude can read a file for itself. */
export const needsTyping = (text: string, cwd: string): boolean => survivesTyping(text) && mentionsFile(text, cwd);
