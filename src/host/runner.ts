import fs from 'node:fs';
import type { Observation } from '../core/detection/observation';
import { MINUTE } from '../core/durations';
import { type Notice, notice } from '../core/notices';
import { type Event, type Recovery, stopOf } from '../core/recovery/state';
import { hasPendingWork, type Status } from '../core/recovery/status';
import { messageOf } from '../core/result';
import { configDirOf, isResumable } from '../session/conversations';
import { resultPath, writablePath } from '../session/paths';
import { identify } from '../session/processes';
import type { Exit } from './claude';
import type { Display } from './display';
import { InteractiveClaude } from './interactiveClaude';
import type { Journal } from './journal';
import { movedArgs } from './movedArgs';
import { PrintClaude } from './printClaude';
import type { Settings } from './settings';
import { Supervisor } from './supervisor';
import { TranscriptTail } from './transcriptTail';

const MOST_CRASHES = 3;
/** A `claude` that has sat at its prompt this long has not crashed "in a row". */
const STABLE_AFTER = MINUTE;

interface Options {
  env: Record<string, string>;
  settings: Settings;
  journal: Journal;
  display: Display;
  onStatus(status: Status, seen: Observation): void;
  /** The user has left `claude`, or a background run has its result. */
  onDone(): void;
  onFailure(problem: string, exitCode: number): void;
}

/** Keeps a session's conversation running, through however many `claude` processes, and its record up to date. */
export class Runner {
  private claude?: InteractiveClaude | PrintClaude;
  private supervisor?: Supervisor;
  private startedAt = 0;
  private stopped = false;

  constructor(private readonly options: Options) {}

  start(args: readonly string[]): void {
    this.run(args)?.dispatch({ type: 'look' });
  }

  /** Starts `claude` again on the same conversation. `crash` says what went wrong, if something did. */
  revive(crash: string | undefined): void {
    const { journal, display, env, settings } = this.options;
    const { args, conversation, working, mode } = journal.record;
    const crashes = crash ? journal.record.crashes + 1 : 0;
    journal.update({ crashes });
    journal.save();
    if (crashes >= MOST_CRASHES) {
      return this.options.onFailure(
        `Claude has crashed ${crashes} times in a row, and is not started again. ${crash}.`,
        1,
      );
    }
    const transcript = (conversation && new TranscriptTail(configDirOf(env), conversation).read()) ?? {};
    const resumable = mode === 'interactive' && conversation && isResumable(configDirOf(env), conversation);
    const restarted = `${crash}, so Claude was restarted${resumable ? ' on the same conversation' : ''}.`;
    journal.notify(notice('revived', crash ? 'info' : 'quiet', crash ? restarted : 'The session was reopened.'));
    display.reset();
    const supervisor = this.run(resumable ? [...args, '--resume', conversation.id] : args);
    // The run may have finished after its host had died.
    if (this.claude instanceof PrintClaude) this.claude.output = transcript.answer ?? '';
    const afresh = mode === 'interactive' && !resumable;
    supervisor?.dispatch({ type: 'revived', transcript, working, afresh, custom: settings.reading.custom });
  }

  dispatch(event: Event): void {
    this.supervisor?.dispatch(event);
  }

  stop(): void {
    this.stopped = true;
    this.supervisor?.stop();
  }

  private run(args: readonly string[]): Supervisor | undefined {
    const { journal, settings } = this.options;
    try {
      this.claude = this.spawn(args);
    } catch (error) {
      this.options.onFailure(`Claude could not be started: ${messageOf(error)}`, 1);
      return undefined;
    }
    this.startedAt = Date.now();
    return (this.supervisor = new Supervisor(this.claude, journal.record.recovery, {
      policy: () => settings.policy,
      onStep: (...step) => this.onStep(...step),
      notify: (added) => this.notify(added),
      log: (line) => journal.log(line),
    }));
  }

  private spawn(args: readonly string[]): InteractiveClaude | PrintClaude {
    const { journal, display, settings, env } = this.options;
    const { program, mode, conversation } = journal.record;
    // A conversation in a worktree is resumed there.
    const cwd = conversation && fs.existsSync(conversation.cwd) ? conversation.cwd : journal.record.cwd;
    if (!fs.existsSync(cwd)) throw new Error(`the folder ${cwd} does not exist.`);
    journal.log(`starting ${program} in ${cwd}`);
    const shared = {
      program,
      args: movedArgs(args, journal.record.cwd, cwd),
      cwd,
      env: mode === 'demo' ? { ...env, ELECTRON_RUN_AS_NODE: '1' } : env,
      reading: settings.reading,
      warn: (problem: string) => journal.warn(problem),
      onChange: () => this.dispatch({ type: 'look' }),
      onExit: (exit: Exit) => this.onExit(exit),
    };
    if (mode === 'print') return new PrintClaude({ ...shared, conversation });
    return (display.source = new InteractiveClaude({ ...shared, display }));
  }

  private notify(added: Notice): void {
    // A background run announces its result instead.
    const muted = this.claude instanceof PrintClaude && added.type === 'queue-finished';
    if (!muted) this.options.journal.notify(added);
  }

  private onStep(recovery: Recovery, status: Status, seen: Observation): void {
    const { claude } = this;
    const { journal } = this.options;
    const { record } = journal;
    const stable = seen.outcome === 'finished' || (!seen.busy && Date.now() - this.startedAt > STABLE_AFTER);
    journal.update({
      recovery,
      working: seen.busy,
      crashes: stable ? 0 : record.crashes,
      conversation: claude?.conversation === undefined ? record.conversation : claude.conversation,
      claude: claude?.pid === undefined || claude.pid === record.claude?.pid ? record.claude : identify(claude.pid),
    });
    this.options.onStatus(status, seen);
    const over =
      recovery.phase.name === 'needs-user' || (!hasPendingWork(recovery, seen.busy) && !stopOf(recovery.phase));
    if (claude instanceof InteractiveClaude) claude.keepReadable(!over, seen);
    else if (claude && over) this.deliver(claude, !seen.stop);
  }

  private onExit({ code, signal, byUser }: Exit): void {
    // What it showed last decides whether anything is still pending.
    this.dispatch({ type: 'look' });
    const { recovery, working, mode } = this.options.journal.record;
    if (this.stopped || (mode === 'print' && !signal)) return;
    this.supervisor?.stop();
    const how = signal ? `Claude was killed by signal ${signal}` : `Claude exited with code ${code}`;
    if (code === 0) this.options.onDone();
    else if (mode !== 'demo' && !byUser && hasPendingWork(recovery, working)) this.revive(how);
    else this.options.onFailure(`${how}.`, code);
  }

  private deliver({ output, stderr }: PrintClaude, succeeded: boolean): void {
    const { journal } = this.options;
    try {
      writablePath('results');
      fs.writeFileSync(resultPath(journal.record.id), output.trim() ? output : stderr, { mode: 0o600 });
      journal.notify(
        notice('result', succeeded ? 'info' : 'quiet', `The background run has ${succeeded ? 'finished' : 'failed'}.`),
      );
    } catch (error) {
      journal.warn(`The result could not be saved (${messageOf(error)}). It is still in the conversation.`);
    }
    this.options.onDone();
  }
}
