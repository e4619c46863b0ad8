import path from 'node:path';
import { variableIn, type Environment } from '../environment';

const isAscii = (text: string): boolean => /^[ -~]*$/.test(text);

/**
 * A batch file that sets `variables` to paths, and then runs `lines`. cmd.exe reads such a file in the console's code
 * page, so a path that is not ASCII is written by way of the user's folders, or else read under UTF-8.
 */
export function batchFile(variables: Record<string, string>, lines: string[], env: Environment): string {
  const settings = Object.entries(variables).map(([name, file]) => `set "${name}=${spell(file, env)}"`);
  const readable = settings.every(isAscii)
    ? settings
    : [
        `for /f "tokens=2 delims=:." %%p in ('"%SystemRoot%\\System32\\chcp.com"') do set "_page=%%p"`,
        '"%SystemRoot%\\System32\\chcp.com" 65001 >nul <nul',
        ...settings,
        '"%SystemRoot%\\System32\\chcp.com" %_page% >nul <nul',
      ];
  return ['@echo off', 'setlocal DisableDelayedExpansion', ...readable, ...lines, ''].join('\r\n');
}

function spell(file: string, env: Environment): string {
  const literal = (text: string): string => text.replaceAll('%', '%%');
  if (isAscii(file)) return literal(file);
  for (const name of ['LOCALAPPDATA', 'APPDATA', 'USERPROFILE']) {
    const folder = variableIn(env, name);
    const below = folder ? path.win32.relative(folder, file) : '..';
    if (!below.startsWith('..') && !path.win32.isAbsolute(below)) return `%${name}%\\${literal(below)}`;
  }
  return literal(file);
}
