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

/** `byDefault` is what Enter alone means. Undefined on Ctrl+C. */
export async function askYesOrNo(question: string, byDefault: boolean): Promise<boolean | undefined> {
  for (;;) {
    const answer = await ask(`${question} ${byDefault ? '[Y/n]' : '[y/N]'} `);
    if (answer.type !== 'typed') return undefined;
    if (/^(?:y|yes|n|no|)$/.test(answer.text)) return answer.text === '' ? byDefault : answer.text.startsWith('y');
  }
}

const PATIENCE = 10 * SECOND;

/** A word that is also a command is a prompt, unless the user says that they meant the command. Undefined on Ctrl+C. */
export async function askIfMeant(command: string, word: string): Promise<boolean | undefined> {
  if (!canAsk()) return false;
  const answer = await ask(
    `Did you mean "claude-auto ${command}"? Otherwise, or in 10 s, "${word}" goes to Claude as a prompt. [y/N] `,
    PATIENCE,
  );
  return answer.type === 'interrupted' ? undefined : answer.type === 'typed' && /^y(?:es)?$/.test(answer.text);
}

const VERBS = ['cancel', 'pause', 'unpause', 'resume', 'queue', 'report'];

/** The arguments as they were meant, where they are one word such as `cancel`. Undefined on Ctrl+C. */
export async function askIfVerbWasMeant(argv: string[]): Promise<string[] | undefined> {
  const [typed = ''] = argv;
  const word = typed.toLowerCase();
  if (argv.length !== 1 || !VERBS.includes(word)) return argv;
  const isMeant = await askIfMeant(`session ${word}`, typed);
  return isMeant === undefined ? undefined : isMeant ? ['session', word] : argv;
}
