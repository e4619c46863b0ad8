import fs from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type * as z from 'zod/mini';
import { parseJson } from '../core/result';
import { block } from './timers';

/** The editor writes `c:\` where a terminal has `C:\`, and Claude Code keeps a folder's trust and servers by that text. */
export const nativePath = (file: string, platform: string = process.platform): string =>
  platform === 'win32' ? file.replace(/^[a-z]:/, (drive) => drive.toUpperCase()) : file;

export function namesIn(folder: string): string[] {
  return fs.existsSync(folder) ? fs.readdirSync(folder) : [];
}

/** Both are 0 where there is no such file. */
export const sizeOfFile = (file: string): number => fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
export const modifiedAt = (file: string): number => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Whether `inner` is `folder` or lies below it. */
export function isWithin(folder: string, inner: string): boolean {
  const relative = path.relative(realPath(folder), realPath(inner));
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

/** Of the folders that hold `inner`, the deepest. */
export function innermostOf(folders: readonly string[], inner: string): string | undefined {
  return folders.filter((folder) => isWithin(folder, inner)).sort((a, b) => b.length - a.length)[0];
}

export const realPath = (file: string): string => (fs.existsSync(file) ? fs.realpathSync(file) : file);

/** Whatever links or letter case the two are spelt with. */
export function isSameFolder(one: string, other: string): boolean {
  const spelt = (folder: string): string => (fs.existsSync(folder) ? fs.realpathSync.native(folder) : folder);
  return one === other || spelt(one) === spelt(other);
}

/** A reader, such as another window or a virus scanner, mostly has a file for less than the sum of these. */
const PAUSES_MS = [2, 5, 15, 40];

/** Replaces a file that only this user may read, such that a reader finds the old text or the new. */
export function replaceFile(file: string, text: string, { fsync = true, mode = 0o600 } = {}): void {
  pastReaders(() => writeFileAtomic.sync(file, text, { mode, fsync }));
}

/** The file's text, or undefined where there is no file that can be read. */
export function readText(file: string): string | undefined {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch {
    return undefined;
  }
}

/** Whether a write failed only because a reader has the file open, as on Windows. It passes by itself. */
export const isHeldByReader = (error: unknown, platform: string = process.platform): boolean =>
  platform === 'win32' && /^(?:EPERM|EBUSY|EACCES)$/.test((error as NodeJS.ErrnoException).code ?? '');

/** Renames or replaces a file, and tries again for a moment while a reader is in the way. */
export function pastReaders(write: () => void, platform: string = process.platform): void {
  for (const pause of PAUSES_MS) {
    try {
      return write();
    } catch (error) {
      if (!isHeldByReader(error, platform)) throw error;
      block(pause);
    }
  }
  write();
}

/** Undefined where the file is missing, or is not what the schema asks for. */
export const readJson = <T>(file: string, schema: z.ZodMiniType<T>): T | undefined =>
  schema.safeParse(parseJson(readText(file) ?? '')).data;

/**
 * macOS lets a program into Documents or Desktop on behalf of the app that started it, and stops when updates have
 * removed that app's files. Says so, if it has happened to this process.
 */
export function lostAccessTo(folder: string, platform: string = process.platform): string | undefined {
  try {
    if (platform === 'darwin') fs.opendirSync(folder).closeSync();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EPERM') {
      return `macOS does not let this session read ${folder}, which can happen after the editor is updated. End the session and continue its conversation in a new one, or allow the editor under Privacy & Security > Files and Folders.`;
    }
  }
  return undefined;
}
