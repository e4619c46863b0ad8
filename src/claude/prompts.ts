import { oneLine } from '../core/text';

/** The whole name counts: `/update-docs` is a command of the user's. */
const runs = (text: string, ...commands: string[]): boolean => commands.includes(text.split(/\s/, 1)[0] ?? '');

export const endsClaude = (text: string): boolean => runs(text, '/exit', '/quit', '/logout');
export const clears = (text: string): boolean => runs(text, '/clear', '/new', '/reset');
export const compacts = (text: string): boolean => runs(text, '/compact');

/** Claude Code starts itself again for these, and reports that like a turn which was interrupted. */
export const relaunches = (text: string): boolean => runs(text, '/tui', '/update', '/restart');

/** Why a prompt was refused, as a clause. Claude Code's words also name the hook's command and repeat the prompt. */
export function hookRefusal(message: string): { reason: string; words: string } {
  const words = message
    .replace(/\s*Original prompt: .*/s, '')
    .replace(/^(?:UserPrompt\w+ operation blocked|Operation stopped) by hook:?\s*(?:\[.*?\]: )?/s, '');
  return { reason: 'a hook refused it', words: oneLine(words, 200) || 'with no reason given' };
}
