import readline from 'node:readline';
import { SECOND } from '../core/time/durations';

export const canAsk = (): boolean => process.stdin.isTTY && process.stdout.isTTY;

export type Answer = { type: 'typed'; text: string } | { type: 'interrupted' | 'timed-out' };

/** Asks on the terminal. The text comes trimmed and in lower case. */
export function ask(question: string, timeoutMs?: number): Promise<Answer> {
  const terminal = readline.createInterface({ input: process.stdin, output: process.stdout });
  return new Promise((resolve) => {
    const settle = (answer: Answer): void => {
      clearTimeout(timer);
      if (answer.type !== 'typed') process.stdout.write('\n');
      terminal.off('close', interrupt).close();
      resolve(answer);
    };
    const timer = timeoutMs && setTimeout(() => settle({ type: 'timed-out' }), timeoutMs);
    const interrupt = (): void => settle({ type: 'interrupted' });
    terminal.on('SIGINT', interrupt).on('close', interrupt);
    terminal.question(question, (text) => settle({ type: 'typed', text: text.trim().toLowerCase() }));
  });
}

const VERBS = ['cancel', 'pause', 'unpause', 'resume', 'queue', 'report'];
const PATIENCE = 10 * SECOND;

/** A word such as `cancel` alone is a prompt, unless the user says that they meant the verb. Undefined on Ctrl+C. */
export async function askIfVerbWasMeant(argv: string[]): Promise<string[] | undefined> {
  const word = argv.length === 1 ? (argv[0]?.toLowerCase() ?? '') : '';
  if (!VERBS.includes(word) || !canAsk()) return argv;
  const answer = await ask(
    `Did you mean "claude-auto session ${word}"? Otherwise, or in 10 s, "${argv[0]}" goes to Claude as a prompt. [y/N] `,
    PATIENCE,
  );
  if (answer.type === 'interrupted') return undefined;
  return answer.type === 'typed' && /^y(?:es)?$/.test(answer.text) ? ['session', word] : argv;
}
