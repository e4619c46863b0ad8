import fs from 'node:fs';

/** Writes about 50 MB of styled, numbered lines, as a build or a test run prints them. */
export function writeFlood(folder) {
  const line = (n) =>
    `\x1b[3${n % 8}m${String(n).padStart(8, '0')}\x1b[0m \x1b[1mcompiled\x1b[22m src/module/file-${n % 997}.ts \x1b[38;5;${n % 256}m✓ in ${n % 89} ms\x1b[39m\n`;
  const file = `${folder}/flood.txt`;
  fs.writeFileSync(file, Array.from({ length: 560_000 }, (_, n) => line(n)).join(''));
  return { file, megabytes: fs.statSync(file).size / 1e6 };
}
