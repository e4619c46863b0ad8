import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import os from 'node:os';
import readline from 'node:readline';
import type { Readable } from 'node:stream';
import { findFlag, movedArgs, onConversation, promptIn, restartArgs } from '../../claude/args';
import { configDirOf } from '../../claude/environment';
import { isResumable, locate } from '../../claude/files/conversations';
import { activityOf } from '../../claude/files/transcript';
import { TranscriptTail } from '../../claude/files/transcriptTail';
import { ConversationWatch } from '../../claude/print/conversationWatch';
import { commandFailure, readPrintResult, reportsCommandError, roleInStream } from '../../claude/print/printOutput';
import { lastPrintedError } from '../../claude/stops/printed';
import { stopFrom, type Reading } from '../../claude/stops/stopFrom';
import { Conversation, NOTHING_SEEN, READY, type Observation } from '../../core/observation';
import type { Delivery, RetryRules } from '../../core/recovery/events';
import type { Stop } from '../../core/stop';
import { spawnProgram } from '../../platform/processes/commandLine';
import { ACCEPTED, GAVE_WAY, type ClaudeProcess, type Exit, type Submission } from '../driver';
import type { Program } from '../terminal/pty/pausablePty';

interface Options extends Program {
  reading: Reading;
  /** The conversation to go on with, where the arguments do not choose one. */
  conversation: Conversation | null;
  /** Takes stream-json as it comes, without the failures that a retry makes good. */
  onStream?: (line: string) => void;
  onStderr?(data: Buffer): void;
  /** The results of the prompts before, kept where they outlast this process. */
  earlier?: { text: string; keep(text: string): void };
  warn(problem: string): void;
  onChange(): void;
  onExit(exit: Exit): void;
}

const STDERR_KEPT = 16 * 1024;
const STARTS_OVER = 'The conversation is not saved, so a retry starts over, and may run the same tools again.';

/** `claude -p` as a series of attempts on one conversation. Each attempt is a process, and a turn. */
export class PrintDriver implements ClaudeProcess {
  readonly retryRules: RetryRules = { oneShot: true, barOnRetry: (stop) => this.barOnRetry(stop) };
  conversation: Conversation | null;
  /** What the last attempt printed, less what has been streamed. */
  output = '';
  stderr = '';
  private earlier: string;
  private child?: ChildProcess;
  private seen: Observation = { ...NOTHING_SEEN, input: READY };
  private firstInput?: () => Readable | string;
  private tail?: TranscriptTail;
  private watch?: ConversationWatch;
  private conversationUnknown = false;
  /** The last attempt sent a slash command, and that ended in an error which left no turn to continue. */
  private commandFailed = false;
  private isCommand = false;
  private warned = false;
  private streamOpened = false;
  private readonly configDir: string;

  constructor(private readonly options: Options) {
    this.conversation = options.conversation;
    this.earlier = options.earlier?.text ?? '';
    this.configDir = configDirOf(options.env);
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  look(): Observation {
    const { seen, conversation } = this;
    if (!seen.busy || !conversation) return seen;
    if (this.tail?.conversation.id !== conversation.id) this.tail = new TranscriptTail(this.configDir, conversation);
    return { ...seen, activity: activityOf(this.tail.read() ?? {}) };
  }

  result(): string {
    return this.earlier + (this.output.trim() ? this.output : this.stderr);
  }

  adopt(stop: Stop): void {
    this.seen = { ...this.seen, stop, outcome: 'stopped' };
  }

  /** Runs the arguments as given. `input` is asked again if this has to be repeated. */
  start(input: () => Readable | string): void {
    const { args, cwd } = this.options;
    this.firstInput = input;
    const chosen = findFlag(args, '-c', '--continue', '-r', '--resume', '--session-id', '--from-pr', '--teleport');
    const named = findFlag(args, '--session-id') ?? (findFlag(args, '--fork-session') ? undefined : chosen);
    // Text output does not name the conversation, so a new one is named beforehand.
    const id = chosen ? named?.value : randomUUID();
    this.conversation = /^[\da-f-]{36}$/i.test(id ?? '') && id ? { id, cwd } : null;
    if (!this.conversation) this.watch = new ConversationWatch(this.configDir, cwd, () => this.pid ?? 0);
    this.attempt(chosen || !id ? args : ['--session-id', id, ...args], input());
  }

  submit({ text, isWanted }: Submission): Promise<Delivery> {
    if (!isWanted()) return Promise.resolve(GAVE_WAY);
    if (!this.seen.stop && this.output.trim()) {
      this.earlier = `${this.result().trimEnd()}\n\n---\n\n`;
      this.options.earlier?.keep(this.earlier);
    }
    if (this.seen.stop) this.retry(text);
    else this.send(() => text);
    return Promise.resolve(ACCEPTED);
  }

  newConversation(): Promise<Delivery> {
    this.conversation = null;
    return Promise.resolve(ACCEPTED);
  }

  stopBuiltInWait(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  private retry(continueText: string): void {
    const saved = this.saved();
    if (this.firstInput && (!saved || !this.saves || this.commandFailed)) return this.send(this.firstInput);
    if (!saved) return this.start(() => continueText);
    const { received = [] } = new TranscriptTail(this.configDir, saved).read() ?? {};
    this.attempt([...restartArgs(this.options.args, received), '--resume', saved.id], continueText, saved.cwd);
    // If this fails as a command, it is still the prompt's turn that is to be continued.
    this.isCommand = false;
  }

  /** Sends a prompt of the user's, into the conversation if there is one. */
  private send(input: () => Readable | string): void {
    const saved = this.saved();
    if (!saved) return this.start(input);
    this.firstInput = input;
    this.attempt(onConversation(this.options.args, saved.id), input(), saved.cwd);
  }

  private get saves(): boolean {
    return !findFlag(this.options.args, '--no-session-persistence');
  }

  private saved(): Conversation | undefined {
    const { conversation } = this;
    return conversation && isResumable(this.configDir, conversation) ? conversation : undefined;
  }

  private barOnRetry({ kind }: Stop): string | undefined {
    // Only an interactive `claude` drops a flagged prompt from the conversation.
    if (kind === 'safeguard') return 'a retry would send it again';
    if (!this.conversationUnknown) return undefined;
    return 'it is not certain which conversation this run was in. Go on with --resume and its id';
  }

  private attempt(args: readonly string[], input: Readable | string, cwd = this.options.cwd): void {
    const { program, env } = this.options;
    const beganAt = Date.now();
    this.seen = { ...NOTHING_SEEN, input: READY, turn: this.seen.turn + 1, startedBy: 'us', busy: true };
    this.output = this.stderr = '';
    const child = (this.child = spawnProgram(program, movedArgs(args, this.options.cwd, cwd), { cwd, env }));
    // `claude` need not read all of its input.
    child.stdin?.on('error', () => {});
    if (typeof input === 'string') child.stdin?.end(input);
    else if (child.stdin) input.pipe(child.stdin);
    const prompt = promptIn(args) ?? (typeof input === 'string' ? input : undefined);
    this.isCommand = prompt?.startsWith('/') ?? false;
    if (prompt === undefined && typeof input !== 'string')
      input.once('data', (data: Buffer) => (this.isCommand = data.toString('utf8', 0, 1) === '/'));
    if (child.stdout) this.collect(child.stdout);
    child.stderr?.on('data', (data: Buffer) => {
      this.stderr = (this.stderr + data.toString()).slice(-STDERR_KEPT);
      this.options.onStderr?.(data);
    });
    child.on('error', (error) => child.stderr?.emit('data', Buffer.from(`${error.message}\n`)));
    child.on('close', (code, signalName) => {
      const signal = signalName ? os.constants.signals[signalName] : undefined;
      if (signal) this.watch?.end();
      else this.conclude(code === 0, beganAt);
      // `claude` exits with 0 after a slash command that has failed.
      const ownCode = Math.abs(code ?? 1) || Number(this.commandFailed);
      this.options.onExit({ code: signal ? 128 + signal : ownCode, signal });
    });
    this.options.onChange();
  }

  private collect(stdout: Readable): void {
    const { onStream, args, reading } = this.options;
    if (!onStream || findFlag(args, '--output-format')?.value !== 'stream-json') {
      return void stdout.setEncoding('utf8').on('data', (text: string) => (this.output += text));
    }
    readline.createInterface({ input: stdout }).on('line', (line) => {
      const role = this.isCommand && reportsCommandError(line, reading.custom) ? 'failure' : roleInStream(line);
      if (role === 'failure') this.output += `${line}\n`;
      else if (role === 'work' || !this.streamOpened) onStream(`${line}\n`);
      this.streamOpened ||= role === 'opening';
    });
  }

  private findConversation(id: string | undefined): void {
    const { args, cwd } = this.options;
    const { watch, saves } = this;
    this.watch = undefined;
    const watched = watch?.end();
    const named = Conversation.safeParse({ id, cwd }).data;
    const conversation = named ?? this.conversation ?? watched ?? (saves ? watch?.onlyChanged() : undefined);
    this.conversation = conversation ? locate(this.configDir, conversation) : null;
    // Starting over is no way out where work was saved somewhere, or where -c may by then mean another conversation.
    const byRecency = findFlag(args, '-c', '--continue') !== undefined;
    this.conversationUnknown = byRecency ? !this.saved() : saves && !conversation;
  }

  private conclude(succeeded: boolean, beganAt: number): void {
    const { reading } = this.options;
    const result = readPrintResult(this.output);
    this.findConversation(result?.conversationId);
    const { output, isCommand, configDir, conversation } = this;
    const transcript = conversation ? new TranscriptTail(configDir, conversation).read() : undefined;
    const failure =
      succeeded && isCommand ? commandFailure({ output, beganAt, transcript }, reading.custom) : undefined;
    this.commandFailed = failure !== undefined;
    const last = transcript?.last;
    const wrapUp = last?.type === 'answer' && last.at >= beganAt ? last.wrapUp : undefined;
    if (succeeded && !failure && !wrapUp) {
      this.seen = { ...this.seen, busy: false, outcome: 'finished' };
      return;
    }
    const written = failure ?? (last?.type === 'error' && last.at >= beganAt ? last : undefined);
    const printed = lastPrintedError(this.output, reading.custom) ?? lastPrintedError(this.stderr, reading.custom);
    const message =
      wrapUp ?? result?.error ?? written?.message ?? printed ?? (this.stderr.trim() || this.output.trim());
    const error = { message, exactReset: result?.exactReset ?? written?.exactReset };
    const stop = stopFrom(`${beganAt}-${this.seen.turn}`, error, Date.now(), reading);
    const progress = (transcript?.toolAt ?? 0) >= beganAt ? 'tool' : 'none';
    this.seen = { ...this.seen, busy: false, outcome: 'stopped', stop, message, progress };
    const startsOver = stop.kind !== 'needs-user' && !this.barOnRetry(stop) && !(this.saves && this.saved());
    // Before the wait, while the user can still end the run.
    if (startsOver && !this.warned) this.options.warn(STARTS_OVER);
    this.warned ||= startsOver;
  }
}
