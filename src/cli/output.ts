import { asPlainText } from '../core/text';
import { formatDuration } from '../core/time/durations';
import { formatTime } from '../core/wording/notices';

/** Our own exit codes. Any other is Claude's. */
export const EXIT = { failed: 1, usage: 2, notFound: 127, interrupted: 130 } as const;

/** Writes a line of ours to standard error, which leaves standard output to Claude. */
export function say(text: string): void {
  process.stderr.write(`claude-auto: ${asPlainText(text)}\n`);
}

export function refuse(problem: string, exitCode: number = EXIT.failed): number {
  say(problem);
  return exitCode;
}

/** A reader such as `head` may leave early, which is no failure. A full disk is one. */
const isFailedWrite = (error?: NodeJS.ErrnoException | null): error is Error => !!error && error.code !== 'EPIPE';

const refuseOutput = ({ message }: Error): number => refuse(`The output could not be written: ${message}`);

/** What the command has begun is finished, though no one reads of it. */
export function outliveReaders(): void {
  for (const stream of [process.stdout, process.stderr])
    stream.on('error', (error: Error) => {
      if (isFailedWrite(error)) process.exit(refuseOutput(error));
    });
}

/** An open standard input would keep the process alive, and a pipe may still be taking the output. */
export function exitOnceWritten(exitCode: number): void {
  process.stdout.write('', (error) => {
    const finalCode = exitCode === 0 && isFailedWrite(error) ? refuseOutput(error) : exitCode;
    process.stderr.write('', () => process.exit(finalCode));
  });
}

/** Writes what a command has done or found to standard output. */
export function print(text: string): void {
  process.stdout.write(`${asPlainText(text)}\n`);
}

export const whenOf = (at: number): string =>
  `at ${formatTime(at, Date.now())} (in ${formatDuration(at - Date.now())})`;

export const isoOf = (at: number | null): string | null => (at === null ? null : new Date(at).toISOString());

export function printJson(value: unknown): void {
  // JSON may hold the controls from 0x7f to 0x9f as they are, and a terminal acts on some of them.
  const json = JSON.stringify(value).replace(/\p{Cc}/gu, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
  process.stdout.write(`${json}\n`);
}
