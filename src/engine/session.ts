import { EventEmitter } from 'node:events';
import fs from 'node:fs';
import pLimit from 'p-limit';
import { configDirOf } from '../claude/environment';
import { findTranscript } from '../claude/files/conversations';
import { historyOf, type Transcript } from '../claude/files/transcript';
import { commandOf, narrowedTo, type Occasion } from '../claude/launch';
import type { Observation } from '../core/observation';
import {
  closedNotice,
  hasJustClosed,
  inputAt,
  place,
  type Placement,
  type PlacementEffect,
  type PlacementEvent,
} from '../core/placement';
import type { Command } from '../core/recovery/events';
import { hasPendingWork, jobOf, stopOf, taskInHand, type Recovery } from '../core/recovery/state';
import { IDLE, type Status } from '../core/recovery/status';
import { messageOf } from '../core/result';
import { queueOf } from '../core/tasks/task';
import { MINUTE } from '../core/time/durations';
import { notice } from '../core/wording/notices';
import { keptWords, reasonOf } from '../core/wording/reasons';
import type { ClaudeProcess, Exit } from '../drivers/driver';
import { LinkDriver } from '../drivers/link/linkDriver';
import { lostAccessTo } from '../platform/files';
import { KeepAwake } from '../platform/processes/keepAwake';
import { endProcessTree, pidExists } from '../platform/processes/processes';
import { onPulse } from '../platform/timers';
import { readLink, removeLink, removeLinksOf, writeOrders } from '../sessions/link/files';
import { MODES } from '../sessions/modes';
import { hasWork, openConversationOf, type SessionRecord } from '../sessions/record';
import { keepLaunchSettings } from '../sessions/store';
import { refusalBy, viewOf, type SessionView } from '../sessions/view';
import { Chores } from './chores';
import { ClaudeInUse } from './claudeInUse';
import { keepResult, outsideNight, prepareRestart, startClaude, type Parts } from './claudes';
import { Lease } from './lease';
import { keepQuota, latestQuota } from './sharedQuota';
import { Supervisor } from './supervisor';
import { followChoices, followMove, forgetTheirs, launchLike, noteTheirs } from './theirs';
import { readPast, survey, watchHolders, type Found } from './whereabouts';

/** Watching a folder can fail without a word, as on a network drive. */
const SURVEY_EVERY_MS = 5 * MINUTE;
const NOTHING_FOUND: Found = { holder: null, fate: null };

export interface Farewell {
  exitCode: number;
  /** Set when the session did not end by the user's hand. */
  problem: string | null;
}

/**
 * Keeps a session's conversation going through however many `claude` processes, ours or the user's, and its record up
 * to date. The supervisor decides what is sent, and `place` who it is sent to.
 */
export class Session extends EventEmitter<{ change: []; over: [Farewell] }> {
  isOver = false;
  private readonly supervisor: Supervisor;
  private readonly lease: Lease;
  private readonly keepAwake: KeepAwake;
  private readonly inTurn = pLimit(1);
  private placement: Placement;
  /** The `claude` in use, or with none, how much of the transcript has been read. Neither while one is on its way. */
  private using?: ClaudeInUse;
  private vacancy?: { transcriptSize: number | undefined };
  private status = IDLE;
  private shown: Partial<SessionView> = {};
  /** Undefined until another `claude` has to be looked out for. */
  private surveyedAt?: number;
  /** When the launch was last known to hold the user's choices. */
  private followedAt: number;
  private lostAccess?: string;

  constructor(
    private readonly parts: Parts,
    private readonly spawn = startClaude,
  ) {
    super();
    const { journal, settings, env } = parts;
    const { recovery, crashes, outside } = journal.record;
    this.placement = { place: { in: 'unknown' }, crashes, behind: outside?.isBehind ? outside.pid : null };
    this.followedAt = journal.record.updatedAt;
    this.lease = new Lease(journal, env);
    this.keepAwake = new KeepAwake(env, (problem) => journal.warn(problem));
    this.supervisor = new Supervisor(recovery, {
      policy: () => settings.policy,
      onStep: (...step) => this.onStep(...step),
      beforeJob: () => this.beforeJob(),
      chores: new Chores(journal, env),
      isVacant: () => this.vacancy !== undefined,
      strayedTo: () => outsideNight(this.record, this.using?.claude.opened?.cwd),
      enrich: (seen) => this.enrich(seen),
      // A background run announces its result instead.
      notify: (added) => (this.using?.claude.result && added.type === 'queue-finished') || journal.notify(added),
      log: (line) => journal.log(line),
    });
  }

  get record(): SessionRecord {
    return this.parts.journal.record;
  }

  get view(): SessionView {
    return { ...viewOf(this.record, this.status), ...this.shown, attached: this.parts.display.attached };
  }

  /** Starts a new session's first `claude`, with all the arguments that were given. */
  start(given: readonly string[]): void {
    this.placement = { ...this.placement, place: { in: 'ours', guest: null } };
    if (this.run({ given }, {})) this.look();
  }

  /** Goes on with a stored session, or with the user's own `claude`. `crash` says what had stopped ours. */
  async goOn(crash: string | null): Promise<void> {
    if (MODES[this.record.mode].ownsClaude) await this.inTurn(() => this.apply({ type: 'lost', crash }));
    await this.survey();
  }

  /** Finds out where the conversation is. `isWanted` has a `claude` of ours started if it is nowhere. */
  survey(isWanted = false): Promise<void> {
    return this.inTurn(async () => {
      const { record, configDir } = this;
      if (this.isOver) return;
      if (record.outside) this.watchOut();
      const mayBeElsewhere = !MODES[record.mode].hasResult && (record.outside || this.placement.place.in !== 'ours');
      const found = mayBeElsewhere ? await survey(record, configDir, this.using?.claude.pid) : NOTHING_FOUND;
      if (found.lastWords && !MODES[record.mode].ownsClaude) followChoices(this.parts.journal, found.lastWords);
      // `--resume` opens the branch that was marked last, and a `claude` marks its own as it exits in good order.
      if (found.lastWords?.ended && this.record.launch.doubt?.type === 'forked')
        this.parts.journal.updateLaunch({ doubt: null });
      if (this.hasUnreadTranscript) this.vacate();
      await this.apply({ type: 'surveyed', survey: found, isWanted: isWanted || this.isDue }, found);
    });
  }

  /** Gives the reason if the command does nothing. */
  command(command: Command): string | undefined {
    // What Claude did before the command must count as before it, such as an interrupt that pauses a queue.
    this.look();
    const refusal = this.isOver ? 'the session has just closed' : refusalBy(this.record, this.status, command);
    if (refusal) return refusal;
    // The user walks away from work once it is taken. What holds work back is obeyed also where it cannot be stored.
    const addsWork = command.type === 'enqueue' || command.type === 'editQueue' || command.type === 'retry';
    const unstored = addsWork ? this.parts.journal.saveAhead(this.supervisor.stateAfter(command)) : undefined;
    if (!unstored) this.supervisor.dispatch(command);
    return unstored;
  }

  /** The user has left. Whatever the session holds is kept, and nothing more is sent until they go on. */
  leave(reason: string): void {
    if (this.isOver) return;
    const { journal } = this.parts;
    const { mode, recovery, draft, night } = this.record;
    if (!MODES[mode].lasting) return void this.finish('ended', reason);
    const isPending = hasWork(this.record);
    if (isPending && recovery.hold !== 'unprotected') {
      this.supervisor.dispatch({ type: 'hold', why: 'left' });
      journal.notify(notice('left', 'problem', keptWords(recovery)));
    } else if (draft !== null) {
      journal.notify({ ...notice('draft', 'problem', 'What you had typed and not sent is kept.'), only: 'timeline' });
    }
    void this.finish(isPending || recovery.tasks.length > 0 || draft !== null || night ? 'closed' : 'ended', reason);
  }

  /** Puts a command into Claude's empty prompt, for the user to send. Gives the reason if it cannot. */
  async offer(command: string): Promise<string | undefined> {
    // Only the driver knows whether the prompt is empty: the stored draft can trail it.
    const isFree = this.status.why === 'gave-up';
    return isFree && (await this.using?.claude.restoreDraft?.(command)) ? undefined : "Claude's prompt is not free";
  }

  look(): void {
    this.supervisor.dispatch({ type: 'look' });
  }

  /** Nothing more is done, and the record stays as it is for the next host. */
  async halt(): Promise<void> {
    this.isOver = true;
    this.keepAwake.set(false);
    this.parts.journal.update({ recovery: await this.supervisor.stop() });
  }

  /** The work is `ended` for good, or `closed` or `finished` and kept. */
  async finish(
    life: 'ended' | 'closed' | 'finished',
    reason: string,
    ending: Farewell = { exitCode: 0, problem: null },
  ): Promise<void> {
    const { journal } = this.parts;
    if (this.isOver) return;
    const halted = this.halt();
    this.use(undefined);
    journal.log(`the session is over: ${reason}`);
    // First of all, so that a host killed from here on is not revived.
    if (life === 'ended') journal.remove();
    else journal.update({ life });
    this.changed();
    await Promise.all([endProcessTree(this.record.claude), halted]);
    removeLinksOf(this.record.id);
    this.lease.release();
    journal.close();
    this.emit('over', ending);
  }

  private get configDir(): string {
    return configDirOf(this.parts.env);
  }

  private get isDue(): boolean {
    return this.placement.place.in === 'vacant' && this.status.why === 'handing-over';
  }

  private get hasUnreadTranscript(): boolean {
    return this.vacancy !== undefined && this.vacancy.transcriptSize !== this.transcriptStats()?.size;
  }

  private changed(): void {
    this.parts.journal.save();
    this.emit('change');
  }

  // Where the conversation is

  private async apply(event: PlacementEvent, found = NOTHING_FOUND): Promise<void> {
    if (this.isOver) return;
    const { journal, settings } = this.parts;
    const { working, recovery, outside, launch } = this.record;
    const isInTurn = working || recovery.phase.name === 'confirming' || recovery.phase.name === 'unconfirmed';
    const before = this.placement;
    const { state, effects } = place(before, event, {
      now: Date.now(),
      work: isInTurn ? 'turn' : jobOf(recovery.phase) ? 'sending' : 'none',
      wasOpen: Boolean(outside?.pid),
      keepRunning: settings.policy.keepRunning,
      doubt: launch.doubt,
    });
    this.placement = state;
    journal.update({ crashes: state.crashes });
    for (const effect of effects) if (!this.isOver) await this.carryOut(effect, found);
    if (JSON.stringify(state) !== JSON.stringify(before)) this.look();
  }

  private async carryOut(effect: PlacementEffect, found: Found): Promise<void> {
    const { journal } = this.parts;
    switch (effect.type) {
      case 'start':
        return this.restart();
      case 'let-go':
        this.use(undefined);
        // A crash counts even if it takes the host along next time.
        journal.save();
        await endProcessTree(this.record.claude);
        return journal.update({ claude: null });
      case 'adopt':
        return this.adopt(found);
      case 'vacate':
        return this.vacate();
      case 'closed': {
        await forgetTheirs(this.parts, found);
        const { recovery, working, outside, launch } = this.record;
        const added = outside && closedNotice(outside.place, recovery, working, launch.doubt);
        return added ? journal.notify(added) : undefined;
      }
      case 'moved':
        this.use(undefined);
        return followMove(journal, found);
      case 'forked':
        return journal.updateLaunch({ doubt: this.record.launch.doubt ?? { type: 'forked', names: [] } });
      case 'tell-guest':
        // The line shows only while the orders are fresh.
        if (found.report)
          writeOrders(found.report.link, { host: 'present', statusLine: effect.text }, found.report.heard);
        return;
      case 'notify':
        return journal.notify(effect.notice);
      case 'over':
        return this.onTheirsOver(effect.why, found);
      case 'failed':
        return this.fail(effect.problem, 1);
    }
  }

  private watchOut(): void {
    const isRoutine = (link: string): boolean => {
      const report = readLink(link);
      if (link === this.record.outside?.link) return !report?.ended;
      return report !== undefined && report.conversation.id !== openConversationOf(this.record)?.id;
    };
    if (this.surveyedAt === undefined) {
      watchHolders(this.configDir, isRoutine, () => this.surveySoon());
      // A `claude` that is killed changes no file. Asking whether its pid exists costs next to nothing.
      onPulse(() => this.needsSurvey() && this.surveySoon());
    }
    this.surveyedAt = performance.now();
  }

  private surveySoon(): void {
    if (this.inTurn.pendingCount === 0) void this.survey();
  }

  /** Whether something has happened that no watched folder tells of. */
  private needsSurvey(): boolean {
    const { place: at, behind } = this.placement;
    if (performance.now() - (this.surveyedAt ?? Infinity) > SURVEY_EVERY_MS) return true;
    if (at.in === 'theirs' || at.in === 'unreachable')
      return this.hasUnreadTranscript || behind !== null || !pidExists(at.pid);
    if (at.in === 'ours') return at.guest !== null;
    return at.in === 'moving' || at.in === 'restarting' || hasJustClosed(at, Date.now()) || this.isDue;
  }

  // The user's own `claude`

  private async adopt(found: Found): Promise<void> {
    const { journal, settings, env } = this.parts;
    const { holder, report } = found;
    const launch = await launchLike(this.record, found, env);
    if (this.isOver || !holder) return;
    const { id, outside: before, recovery, watchedAt, conversation } = this.record;
    noteTheirs(journal, launch, { ...found, holder }, this.placement.behind === holder.pid);
    this.watchOut();
    if (!report) return;

    const driver = new LinkDriver(report, { reading: settings.reading, onChange: () => this.look() });
    this.use(driver);
    const { phase, handled } = recovery;
    // An earlier host has been watching this very process, and has counted its turns.
    const isKnown = before?.link === report.link && (handled.turn > 0 || jobOf(phase) !== undefined);
    const isNew = id === report.link && watchedAt >= report.startedAt && phase.name === 'watching';
    if (!isKnown && !isNew) return this.catchUp(this.readTranscript());
    const stop = stopOf(phase);
    // The stop may have been read from the transcript, under another name than the link would give it.
    const stands = phase.name !== 'confirming' && handled.turn === report.turn.number;
    if (stop && stands && conversation?.id === report.conversation.id) driver.adopt(stop);
    if (phase.name === 'sending')
      this.supervisor.dispatch({ type: 'delivery', delivery: driver.earlierDelivery(phase.since) });
  }

  private vacate(): void {
    this.use(undefined);
    const transcript = this.readTranscript();
    this.vacancy = { transcriptSize: this.transcriptStats()?.size };
    // With no plugin, only the transcript tells of a change of mode.
    if (this.placement.place.in === 'unreachable')
      this.parts.journal.updateLaunch(narrowedTo(this.record.launch, transcript.permissionMode));
    this.catchUp(transcript);
  }

  private async onTheirsOver(why: Extract<PlacementEffect, { type: 'over' }>['why'], found: Found): Promise<void> {
    const { link } = this.record.outside ?? {};
    if (why !== 'unkept') {
      this.vacate();
      if (why === 'stopped') this.supervisor.dispatch({ type: 'cancel' });
      await forgetTheirs(this.parts, found);
      // From here on the conversation goes on only if the user says so, and then in a `claude` of ours.
      const { outside } = this.record;
      this.parts.journal.update({ outside: outside && { ...outside, job: null } });
    }
    const reason = {
      left: 'the user has left Claude',
      stopped: 'the user has stopped the background session',
      unkept: 'its window is gone, and keepRunning is off',
    }[why];
    if (why === 'left') this.leave(reason);
    else void this.finish('closed', reason);
    if (link) removeLink(link);
  }

  // A `claude` of ours

  private restart(): void {
    const transcript = this.readTranscript();
    const hasGoneOnUnwatched = (this.transcriptStats()?.mtimeMs ?? 0) > this.followedAt;
    const { occasion, inherited, afresh } = prepareRestart(this.parts, transcript, hasGoneOnUnwatched);
    if (this.run(occasion, inherited)) this.catchUp(transcript, afresh);
  }

  private run(occasion: Occasion, transcript: Transcript): boolean {
    const { id, launch, crashes } = this.record;
    const problemOf = (cause: string): string => `Claude could not be started: ${cause}`;
    try {
      const command = commandOf(launch, occasion, (json) => keepLaunchSettings(id, json));
      if (!command.ok) {
        this.fail(problemOf(`${command.problem}.`), 1);
        return false;
      }
      this.parts.journal.log(`starting ${launch.program} in ${command.value.cwd}`);
      const onExit = (exit: Exit): void => (this.using?.claude === claude ? this.onExit(exit) : undefined);
      const claude: ClaudeProcess = this.spawn(
        { ...command.value, transcript, onChange: () => this.look(), onExit },
        this.parts,
      );
      this.use(claude);
      return true;
    } catch (error) {
      // On Windows a missing program fails here, where elsewhere it exits.
      if (crashes > 0) void this.goOn(problemOf(messageOf(error)));
      else this.fail(problemOf(messageOf(error)), 1);
      return false;
    }
  }

  private onExit({ code, signal, byUser, byUs }: Exit): void {
    // What it showed last decides whether anything is still pending.
    this.look();
    const { mode } = this.record;
    if (this.isOver || (MODES[mode].hasResult && !signal)) return;
    if (code === 0) return this.onDone();
    const how = signal ? `Claude was killed by signal ${signal}` : `Claude exited with code ${code}`;
    if (!MODES[mode].lasting || byUser || !(byUs || hasWork(this.record))) return this.fail(`${how}.`, code);
    this.use(undefined);
    void this.goOn(byUs ? 'That was the only safe way to stop what it was doing' : how);
  }

  /** The user has left `claude`, or a background run has its result. */
  private onDone(): void {
    const { mode, recovery, working } = this.record;
    // A turn of their own that they have left is not ours to go on with.
    this.parts.journal.update({
      working: working && MODES[mode].takesTasks && taskInHand(recovery)?.outcome === 'running',
    });
    if (MODES[mode].hasResult) return void this.finish('finished', 'Claude is done');
    this.using?.onExit();
    this.leave('the user has left Claude');
  }

  private fail(problem: string, exitCode: number): void {
    const { journal, display } = this.parts;
    const { conversation, recovery, night, draft } = this.record;
    this.status = IDLE;
    this.shown = { message: conversation ? null : display.mirror.lastLine() };
    journal.warn(problem);
    journal.update({ failure: problem });
    const nothingToKeep = display.attached && !conversation && !night && !draft && recovery.tasks.length === 0;
    void this.finish(nothingToKeep ? 'ended' : 'closed', 'it has failed', { exitCode, problem });
  }

  // Whichever `claude` is in use

  private use(claude: ClaudeProcess | undefined): void {
    this.using?.claude.release?.();
    this.using = claude && new ClaudeInUse(claude, this.parts.journal);
    this.vacancy = undefined;
    this.supervisor.use(claude);
  }

  private readTranscript(): Transcript {
    const { transcript, ...found } = readPast(this.record, this.configDir);
    this.parts.journal.update(found);
    return transcript;
  }

  private transcriptStats(): fs.Stats | undefined {
    const file = this.record.conversation && findTranscript(this.configDir, this.record.conversation);
    return file ? fs.statSync(file, { throwIfNoEntry: false }) : undefined;
  }

  /** Brings the state up to what the transcript says, for a `claude` that we have not been watching. */
  private catchUp(transcript: Transcript, afresh = false): void {
    const { journal, settings } = this.parts;
    const { watchedAt: savedAt, working } = this.record;
    journal.update({ watchedAt: Date.now() });
    const history = historyOf(transcript, settings.reading);
    this.supervisor.dispatch({ type: 'revived', history, savedAt, working, afresh });
  }

  private enrich(looked: Observation): Observation {
    const { record } = this;
    // With no `claude` to look at, only the transcript can end the stop at which the session stands.
    const stop = this.vacancy && stopOf(record.recovery.phase);
    const seen: Observation = stop ? { ...looked, stop, outcome: 'stopped' } : (this.using?.enrich(looked) ?? looked);
    const isFree = !this.using || seen.input.state === 'ready';
    const input = (isFree && inputAt(this.placement, record.launch.doubt, Date.now())) || seen.input;
    return { ...seen, input, quota: latestQuota(seen, record) };
  }

  private beforeJob(): Promise<string | undefined> {
    const lostAccess = lostAccessTo(this.record.cwd);
    if (lostAccess && lostAccess !== this.lostAccess) this.parts.journal.warn(lostAccess);
    this.lostAccess = lostAccess;
    return this.lease.obstacle();
  }

  private onStep(recovery: Recovery, status: Status, seen: Observation): void {
    const { journal, settings } = this.parts;
    const { record, using } = this;
    const claude = using?.claude;
    journal.update({ recovery });
    if (using || this.vacancy) {
      // What the user does by hand in a `claude` of their own is not our work.
      const isByHand = seen.startedBy === 'user' && !seen.awaitsCause && queueOf(recovery).length === 0;
      journal.update({
        working: seen.busy && (MODES[record.mode].ownsClaude || !isByHand),
        watchedAt: recovery.handled === record.recovery.handled ? record.watchedAt : Date.now(),
      });
    }
    if (using) {
      using.follow(seen);
      this.followedAt = Date.now();
      if (record.crashes > 0 && using.isSteady(seen)) void this.inTurn(() => this.apply({ type: 'steady' }));
    }
    keepQuota(seen, journal);
    const allowsBuiltInContinue = (): boolean => this.supervisor.allowsBuiltInContinue();
    claude?.plan?.({ status, hasQueue: queueOf(recovery).length > 0, allowsBuiltInContinue });

    this.show(status, seen);
    this.lease.follow();
    const isAtWork = this.status.state === 'working' || this.status.state === 'waiting' || status.why === 'stalled';
    this.keepAwake.set(!this.isOver && settings.policy.keepAwake && isAtWork);
    if (this.needsSurvey()) this.surveySoon();
    const isDone =
      recovery.phase.name === 'needs-user' || (!hasPendingWork(recovery, seen.busy) && !stopOf(recovery.phase));
    claude?.afterStep?.(!isDone);
    if (!claude?.result || !isDone) return;
    keepResult(journal, claude.result(), seen.stop ? status.reason : null);
    this.onDone();
  }

  private show(status: Status, { message, activity, linked, quota, input, busy }: Observation): void {
    const { place: at } = this.placement;
    const { unlinkedReason = null, permissionMode = null } = this.using?.claude ?? {};
    const isInCall = status.why === 'stalled' || status.why === 'dialog';
    const words = isInCall ? (activity.detail ?? activity.tool) : message;
    const restart = { state: 'waiting', why: 'restart', reason: reasonOf({ type: 'restart' }) } as const;
    this.status =
      at.in === 'restarting' && at.delay > 0 ? { ...status, ...restart, resumeAt: at.since + at.delay } : status;
    this.shown = {
      message: words?.slice(0, 300) ?? null,
      linked,
      quota,
      unlinkedReason,
      permissionMode,
      input: busy ? 'ready' : input.state === 'ready' || input.state === 'blocked' ? input.state : null,
    };
    this.changed();
  }
}
