import path from 'node:path';
import { PassThrough, type Readable } from 'node:stream';
import { initialRecovery } from '../core/recovery/state';
import type { Status } from '../core/recovery/status';
import { formatDuration } from '../core/time/durations';
import { wordingOf, type Notice } from '../core/wording/notices';
import { PrintDriver } from '../drivers/print/printDriver';
import { appendLog } from '../engine/journal';
import { Webhook } from '../engine/notify/webhook';
import { Settings } from '../engine/settings';
import { Supervisor } from '../engine/supervisor';
import { KeepAwake } from '../platform/processes/keepAwake';
import { endProcessTree, identify } from '../platform/processes/processes';
import type { Invocation } from './invocation';
import { EXIT, say } from './output';

const SIGNAL_EXITS = { SIGINT: EXIT.interrupted, SIGTERM: 143, SIGHUP: 129 } as const;

/** `claude -p`, retried until it has a result. It runs in this process: a pipe has no use for a session that outlives it. */
export function oneShotCommand(program: string, args: string[], invocation: Invocation): Promise<number> {
  const { env, logFile, verbose } = invocation;
  const settings = new Settings(say);
  settings.follow({ cwd: process.cwd(), settings: null, overrides: invocation.overrides }, env);
  const countdown = new Countdown();
  const keepAwake = new KeepAwake(env, say);
  const posts: Promise<unknown>[] = [];
  const log = (line: string): void => {
    if (logFile) appendLog(logFile, line);
    else if (verbose) countdown.interrupt(line);
  };
  const webhook = new Webhook(settings, env, log);
  const notify = (notice: Notice): void => {
    const at = Date.now();
    // Claude's own output says why it cannot go on.
    if (notice.type !== 'needs-user') countdown.interrupt(wordingOf(notice, at));
    if (logFile) appendLog(logFile, wordingOf(notice, at));
    posts.push(
      webhook
        .post({ id: String(process.pid), name: path.basename(process.cwd()) }, { ...notice, at, seq: 0 })
        .then((problem) => problem && countdown.interrupt(`A notification did not reach your webhook: ${problem}.`)),
    );
  };

  return new Promise((resolve) => {
    let exitCode = 0;
    let over = false;
    const leave = (code: number, before: Promise<unknown>): void => {
      over = true;
      void supervisor.stop();
      webhook.leave();
      keepAwake.set(false);
      countdown.clear();
      void before.then(() => resolve(code));
    };
    const deliver = (): void => {
      process.stdout.write(claude.output);
      leave(exitCode, Promise.all(posts));
    };
    const abort = (code: number): void =>
      leave(code, claude.pid ? identify(claude.pid).then((root) => endProcessTree(root, 300)) : Promise.resolve());

    const claude = new PrintDriver({
      program,
      args,
      cwd: process.cwd(),
      env,
      reading: settings.reading,
      conversation: null,
      onStream: (line) => process.stdout.write(line),
      onStderr: (data) => process.stderr.write(data),
      warn: (problem) => countdown.interrupt(problem),
      onChange: () => supervisor.dispatch({ type: 'look' }),
      onExit: ({ code, signal }) => {
        exitCode = code;
        if (signal && !over) deliver();
        else supervisor.dispatch({ type: 'look' });
      },
    });
    const supervisor: Supervisor = new Supervisor(initialRecovery(Date.now()), {
      policy: () => settings.policy,
      notify,
      log,
      onStep: (_, status, seen) => {
        if (!seen.busy && status.state !== 'working' && status.state !== 'waiting') return deliver();
        keepAwake.set(settings.policy.keepAwake);
        countdown.show(status);
      },
    });
    supervisor.use(claude);
    settings.onChange(() => supervisor.dispatch({ type: 'look' }));
    for (const [signal, code] of Object.entries(SIGNAL_EXITS)) process.on(signal, () => abort(code));
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => abort(EXIT.failed));
    const tooLarge = (): void => {
      say('Standard input is too large: the limit is 64 MB.');
      abort(EXIT.usage);
    };
    claude.start(process.stdin.isTTY ? () => '' : keepInput(process.stdin, tooLarge));
  });
}

/** Shows the time left on standard error. On a terminal it rewrites one line; elsewhere it prints once for each wait. */
class Countdown {
  private shownFor: number | null = null;

  show({ resumeAt }: Status): void {
    const left = resumeAt === null ? 0 : resumeAt - Date.now();
    if (left <= 0) return this.clear();
    const text = `resumes in ${formatDuration(left)}`;
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[Kclaude-auto: ${text}`);
    else if (resumeAt !== this.shownFor) say(text);
    this.shownFor = resumeAt;
  }

  interrupt(line: string): void {
    this.clear();
    say(line);
  }

  clear(): void {
    if (process.stderr.isTTY && this.shownFor !== null) process.stderr.write('\r\x1b[K');
    this.shownFor = null;
  }
}

/** Far more than a prompt can hold. */
const LARGEST_INPUT = 64 * 1024 * 1024;

/** Passes `source` on as it comes, and keeps it. Each call of the result gives all of it again. */
function keepInput(source: Readable, onTooLarge: () => void): () => Readable {
  const chunks: Buffer[] = [];
  let size = 0;
  let reader: PassThrough | undefined;
  let ended = false;
  const end = (): void => {
    ended = true;
    reader?.end();
  };
  source.on('end', end).on('error', end);
  source.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size > LARGEST_INPUT) {
      source.destroy();
      return onTooLarge();
    }
    chunks.push(chunk);
    reader?.write(chunk);
  });
  return () => {
    reader = new PassThrough();
    for (const chunk of chunks) reader.write(chunk);
    return ended ? reader.end() : reader;
  };
}
