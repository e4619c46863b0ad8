import fs from 'node:fs';
import * as z from 'zod/mini';
import { parseJson } from '../../core/result';
import { askSystem, powerShell } from './programs';

/** Unless they are `exact`, an argument with spaces may be split. */
export interface RunningCommand {
  program: string;
  args: string[];
  exact: boolean;
}

/** A running process's program and arguments, if the system tells them. */
export function commandLineOf(pid: number, platform: string = process.platform): Promise<RunningCommand | undefined> {
  return platform === 'linux' ? fromProc(pid) : platform === 'win32' ? fromWindows(pid) : fromPs(pid);
}

async function fromProc(pid: number): Promise<RunningCommand | undefined> {
  try {
    const args = (await fs.promises.readFile(`/proc/${pid}/cmdline`, 'utf8')).split('\0').slice(1, -1);
    return { program: await fs.promises.readlink(`/proc/${pid}/exe`), args, exact: true };
  } catch {
    return undefined;
  }
}

async function fromPs(pid: number): Promise<RunningCommand | undefined> {
  const column = (name: string): Promise<string | undefined> =>
    askSystem(['/bin/ps', ['-ww', '-p', String(pid), '-o', `${name}=`]]);
  const files = askSystem(['/usr/sbin/lsof', ['-a', '-p', String(pid), '-d', 'txt', '-Fn']]);
  const [name, line] = await Promise.all([column('comm'), column('args')]);
  return name && line ? readPsCommand(name.trim(), line.trim(), await files) : undefined;
}

/** `ps` names the program as it was typed, and joins the arguments with spaces. `lsof` lists the program's file first. */
export function readPsCommand(name: string, line: string, files = ''): RunningCommand {
  const rest = line.startsWith(name) ? line.slice(name.length) : line.replace(/^\S+/, '');
  return { program: /^n(\/.*)$/m.exec(files)?.[1] ?? name, args: rest.match(/\S+/g) ?? [], exact: false };
}

const WindowsProcess = z.object({ ExecutablePath: z.string(), CommandLine: z.string() });

async function fromWindows(pid: number): Promise<RunningCommand | undefined> {
  const query = `Get-CimInstance Win32_Process -Filter 'ProcessId=${pid}' | Select-Object ExecutablePath, CommandLine`;
  const output = await askSystem(
    powerShell(`[Console]::OutputEncoding = [Text.Encoding]::UTF8; ${query} | ConvertTo-Json`),
  );
  const found = WindowsProcess.safeParse(parseJson(output?.trim() ?? '')).data;
  return found && { program: found.ExecutablePath, args: splitWindowsLine(found.CommandLine).slice(1), exact: true };
}

/** Splits a command line as Microsoft's C runtime does: backslashes are special only before a quote. */
export function splitWindowsLine(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let quoted = false;
  for (const [piece, slashes = '', quotes] of line.matchAll(/(\\*)("+)|\\+|[^]/g)) {
    if (!quoted && /^[ \t]$/.test(piece)) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    word = (word ?? '') + (quotes ? '\\'.repeat(slashes.length >> 1) + '"'.repeat(slashes.length % 2) : piece);
    for (let left = (quotes?.length ?? 0) - (slashes.length % 2); left > 0; left--) {
      // Within quotes, two of them stand for one.
      if (quoted && left > 1) [word, left] = [`${word}"`, left - 1];
      else quoted = !quoted;
    }
  }
  return word === undefined ? words : [...words, word];
}
