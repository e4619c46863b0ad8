import fs from 'node:fs';
import { movedArgs, restartArgs, withoutPrompts } from '../claude/args';
import { configDirOf } from '../claude/environment';
import { isResumable } from '../claude/files/conversations';
import { historyOf } from '../claude/files/history';
import type { Transcript } from '../claude/files/transcript';
import { SETTLING, type Observation } from '../core/observation';
import type { Event } from '../core/recovery/events';
import { hasPendingWork, stopOf, type Recovery } from '../core/recovery/state';
import type { Status } from '../core/recovery/status';
import { messageOf } from '../core/result';
import { queueOf } from '../core/tasks/task';
import { MINUTE, SECOND } from '../core/time/durations';
import { notice, type Notice } from '../core/wording/notices';
import { reasonOf } from '../core/wording/reasons';
import type { ClaudeProcess, Exit } from '../drivers/driver';
import { lostAccessTo } from '../platform/files';
import { identify } from '../platform/processes/processes';
import { resultPath, writablePath } from '../platform/stateFolder';
import { MODES } from '../sessions/modes';
import { Chores } from './chores';
import { DraftKeeper } from './draftKeeper';
import type { Journal } from './journal';
import { readPast } from './pastTurns';
import type { Settings } from './settings';
import { latestQuota } from './sharedQuota';
import { Supervisor } from './supervisor';

/** The wait before each restart in a row. An update can take the program away for a while. */
const RESTART_DELAYS = [0, 2 * SECOND, 4 * SECOND, 8 * SECOND, 30 * SECOND, MINUTE, 2 * MINUTE, 5 * MINUTE];
/** A `claude` that has sat at its prompt this long has not crashed "in a row". */
const STABLE_AFTER = MINUTE;

/** What is needed to start one `claude`. */
export interface Start {
  args: readonly string[];
  cwd: string;
  /** What the conversation held before. */
  transcript: Transcript;
  onChange: () => void;
  onExit: (exit: Exit) => void;
}

interface Options {
  env: Record<string, string>;
  settings: Settings;
  journal: Journal;
  spawn(start: Start): ClaudeProcess;
  /** False if another process has the conversation, and the session now follows that one. */
  mayReopen(): Promise<boolean>;
  /** Why nothing may be sent to the conversation now. */
  barOnSending(): Promise<string | undefined>;
  /** No new work is to be begun, for a reason that passes by itself. */
  holdsBack(): boolean;
  onStatus(status: Status, seen: Observation): void;
  /** The user has left `claude`, or a background run has its result. */
  onDone(): void;
  onFailure(problem: string, exitCode: number): void;
}

/** Keeps a session's conversation running, through however many `claude` processes, and its record up to date. */
export class Runner {
  claude?: ClaudeProcess;
  private readonly supervisor: Supervisor;

  private drafts?: DraftKeeper;
  private startedAt = 0;
  private restart?: { at: number; crash: string };
  private identified?: number;
  private lostAccess?: string;
  private stopped = false;

  constructor(private readonly options: Options) {
    const { journal, settings } = options;

    this.supervisor = new Supervisor(journal.record.recovery, {
      policy: () => settings.policy,
      onStep: (...step) => this.onStep(...step),
      beforeJob: () => this.beforeJob(),
      chores: new Chores(journal),
      enrich: (seen) => ({
        ...(this.drafts?.enrich(seen) ?? seen),
        ...(options.holdsBack() && seen.input.state === 'ready' && { input: SETTLING }),
        quota: latestQuota(seen, journal),
      }),
      notify: (added) => this.notify(added),
      log: (line) => journal.log(line),
    });
  }

  start(args: readonly string[]): void {
    if (this.spawn(args, {})) this.dispatch({ type: 'look' });
  }

  /** Starts `claude` again on the same conversation. `crash` says what went wrong, if something did. */
  async revive(crash: string | undefined): Promise<void> {
    const { journal } = this.options;
    this.use(undefined);
    const crashes = crash ? journal.record.crashes + 1 : 0;
    journal.update({ crashes });
    journal.save();
    const delay = crash ? RESTART_DELAYS[crashes - 1] : 0;
    if (delay === undefined) {
      const problem = `Claude has crashed ${crashes} times in a row, and is not started again until you open the session. ${crash}.`;
      return this.options.onFailure(problem, 1);
    }
    if (!crash || delay === 0) return this.reopen(crash);
    this.restart = { at: Date.now() + delay, crash };
    this.dispatch({ type: 'look' });
  }

  /** Lets go of the `claude` in use, if there is one, and goes on with this one. */
  use(claude: ClaudeProcess | undefined): void {
    this.claude?.release?.();
    this.claude = claude;
    this.drafts = claude && new DraftKeeper(claude, this.options.journal);
    this.startedAt = Date.now();
    this.supervisor.use(claude);
  }

  /** Brings the state up to what the transcript says, for a `claude` that we have not been watching. */
  catchUp(transcript: Transcript, afresh = false): void {
    const { journal, settings } = this.options;
    const { watchedAt: savedAt, working } = journal.record;
    journal.update({ watchedAt: Date.now() });
    this.dispatch({ type: 'revived', history: historyOf(transcript, settings.reading), savedAt, working, afresh });
  }

  /** Finds the conversation where it is now, and reads it. */
  readTranscript(): Transcript {
    const { journal, env } = this.options;
    const { conversation, transcript } = readPast(journal.record, configDirOf(env));
    journal.update({ conversation });
    return transcript;
  }

  /** Starts a `claude` of ours on the conversation. */
  resume(): void {
    const { journal, env } = this.options;
    const transcript = this.readTranscript();
    const { conversation, mode, origin } = journal.record;
    const { received = [] } = transcript;
    journal.update({ args: withoutPrompts(journal.record.args, received) });
    // Only a command line can have a prompt among its flags.
    const args = origin === 'shell' ? restartArgs(journal.record.args, received) : journal.record.args;
    const { hasTerminal } = MODES[mode];
    const resumable = hasTerminal && conversation && isResumable(configDirOf(env), conversation);
    if (this.spawn([...args, ...(resumable ? ['--resume', conversation.id] : [])], transcript))
      this.catchUp(transcript, hasTerminal && !resumable);
  }

  dispatch(event: Event): void {
    this.supervisor.dispatch(event);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.options.journal.update({ recovery: await this.supervisor.stop() });
  }

  private async reopen(crash: string | undefined): Promise<void> {
    if (!(await this.options.mayReopen()) || this.stopped) return;
    const { journal } = this.options;
    // One word is enough while it keeps failing.
    const level = crash && journal.record.crashes === 1 ? 'info' : 'quiet';
    const restarted = { ...notice('revived', level, `Claude was restarted. ${crash}.`), code: 'restart' as const };
    journal.notify(crash ? restarted : notice('revived', level, 'The session was reopened.'));
    this.resume();
  }

  private spawn(args: readonly string[], transcript: Transcript): boolean {
    const { journal } = this.options;
    const { program, conversation } = journal.record;
    // A conversation in a worktree is resumed there.
    const cwd = conversation && fs.existsSync(conversation.cwd) ? conversation.cwd : journal.record.cwd;
    try {
      if (!fs.existsSync(cwd)) throw new Error(`the folder ${cwd} does not exist.`);
      journal.log(`starting ${program} in ${cwd}`);
      const claude: ClaudeProcess = this.options.spawn({
        args: movedArgs(args, journal.record.cwd, cwd),
        cwd,
        transcript,
        onChange: () => this.dispatch({ type: 'look' }),
        onExit: (exit) => this.claude === claude && this.onExit(exit),
      });
      this.use(claude);
      return true;
    } catch (error) {
      const problem = `Claude could not be started: ${messageOf(error)}`;
      // On Windows a missing program fails here, where elsewhere it exits.
      if (journal.record.crashes > 0 && fs.existsSync(cwd)) void this.revive(problem);
      else this.options.onFailure(problem, 1);
      return false;
    }
  }

  private beforeJob(): Promise<string | undefined> {
    const lostAccess = lostAccessTo(this.options.journal.record.cwd);
    if (lostAccess && lostAccess !== this.lostAccess) this.options.journal.warn(lostAccess);
    this.lostAccess = lostAccess;
    return this.options.barOnSending();
  }

  private notify(added: Notice): void {
    // A background run announces its result instead.
    if (!this.claude?.result || added.type !== 'queue-finished') this.options.journal.notify(added);
  }

  private onStep(recovery: Recovery, status: Status, seen: Observation): void {
    const { claude } = this;
    const { journal } = this.options;
    const { record } = journal;
    journal.update({ recovery });
    if (!claude) return this.awaitRestart(status, seen);
    const stable = seen.outcome === 'finished' || (!seen.busy && Date.now() - this.startedAt > STABLE_AFTER);
    // What the user does by hand in a `claude` of their own is not our work.
    const isByHand = seen.startedBy === 'user' && !seen.awaitsCause && queueOf(recovery).length === 0;
    const isOurWork = MODES[record.mode].ownsClaude || !isByHand;
    journal.update({
      args: withoutPrompts(record.args, seen.received),
      working: seen.busy && isOurWork,
      crashes: stable ? 0 : record.crashes,
      conversation: claude.conversation === undefined ? record.conversation : claude.conversation,
      watchedAt: recovery.handled === record.recovery.handled ? record.watchedAt : Date.now(),
    });
    this.identify(claude.pid);

    this.drafts?.follow(seen);
    const allowsBuiltInContinue = (): boolean => this.supervisor.allowsBuiltInContinue();
    claude.plan?.({ status, hasQueue: queueOf(recovery).length > 0, allowsBuiltInContinue });
    this.options.onStatus(status, seen);
    const over =
      recovery.phase.name === 'needs-user' || (!hasPendingWork(recovery, seen.busy) && !stopOf(recovery.phase));
    claude.afterStep?.(!over);
    if (claude.result && over) this.deliver(claude.result(), seen.stop ? status.reason : null);
  }

  private awaitRestart(status: Status, seen: Observation): void {
    const { restart } = this;
    const waiting = restart && {
      state: 'waiting' as const,
      why: 'restart' as const,
      reason: reasonOf({ type: 'restart' }),
      resumeAt: restart.at,
    };
    this.options.onStatus({ ...status, ...waiting }, seen);
    if (!restart || Date.now() < restart.at) return;
    this.restart = undefined;
    void this.reopen(restart.crash);
  }

  private identify(pid: number | undefined): void {
    if (!pid || pid === this.identified) return;
    this.identified = pid;
    const { journal } = this.options;
    journal.update({ claude: { pid, started: '' } });
    void identify(pid).then((claude) => {
      if (pid !== this.identified) return;
      journal.update({ claude });
      journal.save();
    });
  }

  private onExit({ code, signal, byUser }: Exit): void {
    // What it showed last decides whether anything is still pending.
    this.dispatch({ type: 'look' });
    const { recovery, working, mode } = this.options.journal.record;
    if (this.stopped || (MODES[mode].hasResult && !signal)) return;
    const how = signal ? `Claude was killed by signal ${signal}` : `Claude exited with code ${code}`;
    if (code === 0) this.options.onDone();
    else if (MODES[mode].lasting && !byUser && hasPendingWork(recovery, working)) void this.revive(how);
    else this.options.onFailure(`${how}.`, code);
  }

  private deliver(result: string, failure: string | null): void {
    const { journal } = this.options;
    journal.update({ failure });
    try {
      writablePath('results');
      fs.writeFileSync(resultPath(journal.record.id), result, { mode: 0o600 });
      const text = `The background run has ${failure ? 'failed' : 'finished'}.`;
      journal.notify(
        failure ? { ...notice('result', 'quiet', text), code: 'failure' } : notice('result', 'info', text),
      );
    } catch (error) {
      journal.warn(`The result could not be saved (${messageOf(error)}). It is still in the conversation.`);
    }
    this.options.onDone();
  }
}
