import fs from 'node:fs';
import JSON5 from 'json5';
import { fail, messageOf, succeed, type Result } from '../core/result';
import { readAutoConf, readRetryJson, type Imported } from '../core/settings/peerSettings';

const LARGEST_FILE = 256 * 1024;

export function readPeerFile(file: string): Result<Imported> {
  try {
    const stats = fs.statSync(file);
    if (!stats.isFile() || stats.size > LARGEST_FILE) return fail(`${file} is not a file of up to 256 kB.`);
    const text = fs.readFileSync(file, 'utf8');
    if (text.includes('\0')) return fail(`${file} is not UTF-8 text. Save it as UTF-8 and try again.`);
    // JSON5 also takes the comments and trailing commas that people leave in such a file.
    const imported = file.endsWith('.json') ? readRetryJson(text, JSON5.parse) : succeed(readAutoConf(text));
    return imported.ok ? imported : fail(`${file} ${imported.problem}.`);
  } catch (error) {
    return fail(`${file} cannot be read (${messageOf(error)}).`);
  }
}
