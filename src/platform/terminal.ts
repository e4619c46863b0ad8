import * as z from 'zod/mini';

const cells = z.int().check(z.minimum(1), z.maximum(2000));
export const Size = z.object({ cols: cells, rows: cells });
export type Size = z.infer<typeof Size>;

/** Takes a terminal out of every mode that `claude` may have left it in. */
export const RESET_MODES = [
  '\x1b[?2026l\x1b[<99u',
  // 1047 leaves the alternate screen without moving the cursor of a terminal that was not on it.
  '\x1b[?1047l\x1b[<99u\x1b[>4m',
  '\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[?2031l',
  '\x1b[?25h\x1b[0m',
].join('');

export const CLEAR_SCREEN = '\x1b[H\x1b[2J';
