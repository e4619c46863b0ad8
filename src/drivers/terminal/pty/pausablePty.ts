import type { IPty } from 'node-pty';
import { commandLine, trackChild } from '../../../platform/processes/commandLine';
import { pidExists } from '../../../platform/processes/processes';
import type { Size } from '../../../platform/terminal';
import type { Exit } from '../../driver';
import { conptyFilter, loadNodePty, startOnBestConpty } from './nodePty';

export interface Program {
  program: string;
  args: readonly string[];
  cwd: string;
  env: Record<string, string>;
}

/** node-pty discards what is unread 200 ms after the child's exit, so a paused pty must notice the exit sooner. */
const EXIT_POLL_MS = 20;

/** A pty that can be paused without losing its last output, and written to after it has gone. */
export class PausablePty {
  exited = false;
  /** On Windows, whether this is the ConPTY that we ship. */
  readonly shipped: boolean;
  private readonly pty: IPty;
  private exitPoll?: NodeJS.Timeout;
  private draining = false;

  constructor(
    { program, args, cwd, env }: Program,
    size: Size,
    onData: (data: string) => void,
    onExit: (exit: Exit) => void,
  ) {
    const line = commandLine(program, args);
    const { spawn } = loadNodePty();
    const start = (useConptyDll: boolean): IPty =>
      spawn(line.file, line.verbatim ? line.args.join(' ') : line.args, {
        ...size,
        cwd,
        env,
        name: env.TERM ?? 'xterm-256color',
        useConptyDll,
      });
    const { pty, shipped } = startOnBestConpty(start);
    this.pty = pty;
    this.shipped = shipped;
    const filter = process.platform === 'win32' && conptyFilter(shipped, (answer) => this.write(answer));
    this.pty.onData(filter ? (data) => onData(filter(data)) : onData);
    const forget = trackChild(this.pty);
    this.pty.onExit(({ exitCode, signal }) => {
      forget();
      this.exited = true;
      clearInterval(this.exitPoll);
      onExit({ code: signal ? 128 + signal : exitCode, signal: signal || undefined });
    });
  }

  get pid(): number {
    return this.pty.pid;
  }

  write(data: string): void {
    if (!this.exited) this.pty.write(data);
  }

  resize({ cols, rows }: Size): void {
    try {
      this.pty.resize(cols, rows);
    } catch {
      // The child has closed its terminal, and its exit is on the way.
    }
  }

  setPaused(paused: boolean): void {
    if (this.exited || this.draining || paused === (this.exitPoll !== undefined)) return;
    if (paused) {
      this.pty.pause();
      this.exitPoll = setInterval(() => this.drainIfExited(), EXIT_POLL_MS);
    } else {
      clearInterval(this.exitPoll);
      this.exitPoll = undefined;
      this.pty.resume();
    }
  }

  private drainIfExited(): void {
    if (pidExists(this.pid)) return;
    this.setPaused(false);
    this.draining = true;
  }
}
