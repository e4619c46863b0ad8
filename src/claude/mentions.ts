// Claude Code brings in what an @ names only for a typed prompt, and not for a plugin's.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { survivesTyping } from './typedPrompt';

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
