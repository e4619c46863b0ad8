import type * as NodePty from 'node-pty';
import { messageOf } from '../../../core/result';
import { oneLine } from '../../../core/text';
import { readText } from '../../../platform/files';

const STILL_WORKS =
  'Background runs and claude-auto -p still work, and Protect All Sessions resumes a claude that you start yourself.';

/** Whether this Node was built for musl, by the list of what it has loaded. */
export const runsOnMusl = (maps: string): boolean => /\/ld-musl-[^/\n]*$/m.test(maps);

/** Loaded on first need, since a session without a terminal must work where this cannot. Throws a sentence for the user. */
export function loadNodePty(): typeof NodePty {
  // There the library may load, and then crash the process as it starts a program.
  if (process.platform === 'linux' && runsOnMusl(readText('/proc/self/maps') ?? ''))
    throw new Error(`Claude Auto's terminal needs glibc, and this system has musl, as Alpine does. ${STILL_WORKS}`);
  try {
    return require('node-pty') as typeof NodePty;
  } catch (error) {
    const needs = process.platform === 'linux' ? ', which needs glibc 2.28 or later,' : '';
    throw new Error(
      `Claude Auto's terminal (node-pty)${needs} cannot be loaded on this system. ${STILL_WORKS} The cause: ${oneLine(messageOf(error), 300)}`,
      { cause: error },
    );
  }
}

/** The ConPTY inside Windows redraws and reorders what Claude writes, so it serves only if the one we ship cannot start. */
export function startOnBestConpty(
  start: (shipped: boolean) => NodePty.IPty,
  platform: string = process.platform,
): { pty: NodePty.IPty; shipped: boolean } {
  try {
    if (platform === 'win32') return { pty: start(true), shipped: true };
  } catch {
    // If the fault lies elsewhere, the second try throws it again.
  }
  return { pty: start(false), shipped: false };
}

const ATTRIBUTES_QUERY = '\x1b[c';
/** A terminal with colour and no more. Told of more, ConPTY would use sequences that xterm.js lacks. */
const ATTRIBUTES = '\x1b[?61;22c';
/** Has the terminal send Windows' own key events, in which we could not tell Enter from typing. */
const WIN32_INPUT_MODE = '\x1b[?9001h';
/** ConPTY asks before the program has written anything. */
const HANDSHAKE_LENGTH = 64;

/** Takes out of ConPTY's output what it asks for itself. The one we ship waits 3 s for an answer to its first query. */
export function conptyFilter(shipped: boolean, answer: (data: string) => void): (data: string) => string {
  let handshakeLeft = shipped ? HANDSHAKE_LENGTH : 0;
  return (output) => {
    const data = output.replaceAll(WIN32_INPUT_MODE, '');
    const asks = handshakeLeft > 0 && data.slice(0, handshakeLeft).includes(ATTRIBUTES_QUERY);
    handshakeLeft = asks ? 0 : handshakeLeft - data.length;
    if (asks) answer(ATTRIBUTES);
    return asks ? data.replace(ATTRIBUTES_QUERY, '') : data;
  };
}
