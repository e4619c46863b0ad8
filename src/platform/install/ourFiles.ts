// Files of ours in folders that other programs use too.
import fs from 'node:fs';
import path from 'node:path';
import { parseJson } from '../../core/result';
import type { Environment } from '../environment';
import { readText, replaceFile } from '../files';
import { OUR_MARK } from './launcher';

const LARGEST = 64 * 1024;

export function isOurFile(file: string): boolean {
  const stats = fs.lstatSync(file, { throwIfNoEntry: false });
  return stats !== undefined && stats.isFile() && stats.size < LARGEST && (readText(file)?.includes(OUR_MARK) ?? false);
}

export const isAnothersFile = (file: string): boolean =>
  fs.lstatSync(file, { throwIfNoEntry: false }) !== undefined && !isOurFile(file);

export function writeOurFile(file: string, text: string, mode: number): void {
  if (isAnothersFile(file)) throw new Error(`${file} exists, and Claude Auto did not write it. Move it away first`);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  replaceFile(file, text, { mode });
}

/** True if the file was ours, and is now gone. */
export function removeOurFile(file: string): boolean {
  if (!isOurFile(file)) return false;
  fs.rmSync(file);
  return true;
}

// The editor runs the uninstall script without the user's variables, so those that place our files are noted for it.

const NAMES = ['CLAUDE_AUTO_HOME', 'CLAUDE_CONFIG_DIR', 'XDG_CONFIG_HOME', 'XDG_STATE_HOME'];
const noteOf = (dist: string): string => path.join(dist, '..', 'user-folders.json');

export function notedFolders(dist: string): Record<string, string>[] {
  const noted = parseJson(readText(noteOf(dist)) ?? '');
  return Array.isArray(noted) ? noted : [];
}

export function noteFolders(dist: string, env: Environment): void {
  const set = Object.fromEntries(NAMES.flatMap((name) => (env[name] ? [[name, path.resolve(env[name])]] : [])));
  const noted = notedFolders(dist);
  if (Object.keys(set).length === 0 || noted.some((each) => JSON.stringify(each) === JSON.stringify(set))) return;
  fs.writeFileSync(noteOf(dist), JSON.stringify([...noted, set]));
}
