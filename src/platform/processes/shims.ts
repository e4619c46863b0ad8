import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../environment';
import { readText } from '../files';
import { findPrograms, foldersOnPath } from './programs';

/** The lines with which npm's shims find their own folder and Node. */
const BOILERPLATE =
  /^@?(?:echo off|goto start|:find_dp0|set dp0=%~dp0|exit \/b|:start|setlocal|call :find_dp0|if exist "%dp0%\\node\.exe" \(|set "_prog=(?:%dp0%\\node\.exe|node)"|\)(?: else \()?|set PATHEXT=%PATHEXT:;\.JS;=;%|)$/i;
const CALL = /^(?:endLocal & .* & )?@?((?:"[^"]+" +){1,2})%\*$/i;

/** The program, and its script if it has one, of a batch file that does nothing but pass its arguments on. */
export function readShim(text: string, folder: string): string[] | undefined {
  const [call = '', ...others] = text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => !BOILERPLATE.test(line));
  const words = others.length === 0 ? CALL.exec(call)?.[1]?.match(/(?<=")[^" ][^"]*(?=")/g) : undefined;
  if (!words || words.some((word) => /%/.test(word.replace(/^(?:%dp0%|%~dp0|%_prog%$)/, '')))) return undefined;
  return words.map((word) =>
    word === '%_prog%' ? 'node' : path.win32.normalize(word.replace(/^(?:%dp0%|%~dp0)/, () => `${folder}\\`)),
  );
}

/** What to run in place of such a batch file. */
export function behindShim(file: string, env: Environment): string[] | undefined {
  const folder = path.dirname(file);
  const [named, ...script] = readShim(readText(file) ?? '', folder) ?? [];
  const program = named === 'node' ? findPrograms('node.exe', [folder, ...foldersOnPath(env)])[0] : named;
  const isProgram = program && /\.exe$/i.test(program) && path.isAbsolute(program) && fs.existsSync(program);
  return isProgram ? [program, ...script] : undefined;
}
