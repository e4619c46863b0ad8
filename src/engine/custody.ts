import fs from 'node:fs';
import { configDirOf } from '../claude/environment';
import { findTranscript } from '../claude/files/conversations';
import { READY, SETTLING, type Input } from '../core/observation';
import { jobOf, stopOf } from '../core/recovery/state';
import type { Stop } from '../core/stop';
import { queueOf } from '../core/tasks/task';
import { SECOND } from '../core/time/durations';
import { notice } from '../core/wording/notices';
import { LinkDriver } from '../drivers/link/linkDriver';
import { VacantDriver } from '../drivers/link/vacantDriver';
import { pidExists } from '../platform/processes/processes';
import { readLink, removeLink, watchLinks } from '../sessions/link/files';
import type { LinkState } from '../sessions/link/messages';
import { moveOf, type OutsideLink } from '../sessions/link/outside';
import { MODES } from '../sessions/modes';
import type { Outside, SessionRecord } from '../sessions/record';
import { HandBack } from './handBack';
import type { Journal } from './journal';
import type { Runner } from './runner';
import type { Settings } from './settings';
import { closedWindowNotice, noteProcess, takenOver } from './takeover';
import { whereaboutsOf, type Whereabouts } from './whereabouts';

const CHECK_MS = SECOND;
/** After a window has gone, this long is left for it to come back, or for the user to cancel. */
const TAKEOVER_GRACE = 10 * SECOND;
/** A `claude` is given this long to load the plugin, or to finish exiting, before it counts as being in the way. */
const HOLDER_GRACE_MS = 5 * SECOND;
const LEFT_BY_USER = ['prompt_input_exit', 'logout'];

interface Options {
  env: Record<string, string>;
  journal: Journal;
  settings: Settings;
  runner: Runner;
  /** Nothing more is to be done: the work is `ended` for good, or `closed` and kept. */
  onOver(life: 'ended' | 'closed', reason: string): void;
}

/**
 * Sees to it that a conversation has one `claude`. It follows the user's own while there is one, starts ours when
 * something is due and there is none, and hands back when the user opens the conversation again.
 */
export class Custody {
  private where?: Whereabouts & { since: number };
  private goneAt = 0;
  private transcriptSize?: number;
  private readonly handBack: HandBack;
  private isMoving = false;
  private checks: Promise<void> = Promise.resolve();
  private watching = false;
  private stopped = false;

  constructor(private readonly options: Options) {
    this.handBack = new HandBack(options.journal, options.runner);
  }

  /** The conversation is on its way to another `claude`, so this one takes on no new work. */
  get isChangingHands(): boolean {
    return this.isMoving || this.handBack.isWanted;
  }

  /** Begins to follow an outside session. */
  follow(): Promise<void> {
    this.watch();
    return this.serially(() => this.check());
  }

  /** Whether a `claude` of ours may be started on the conversation. If not, the one that has it is followed. */
  async mayReopen(): Promise<boolean> {
    if (this.record.outside) this.watch();
    if (!MODES[this.record.mode].hasTerminal || (await this.look()).in === 'none') return true;
    const { journal } = this.options;
    journal.update({ mode: 'outside', claude: null });
    journal.notify(
      notice('revived', 'info', 'The conversation is open in another Claude, so no second one was started.'),
    );
    await this.follow();
    return false;
  }

  /** The user wants to see a conversation that has no window. */
  takeOverIfVacant(): Promise<void> {
    return this.serially(async () => {
      if (MODES[this.record.mode].ownsClaude) return;
      await this.check();
      if (this.where?.in === 'none' && !this.stopped) this.takeOver();
    });
  }

  stop(): void {
    this.stopped = true;
  }

  private get record(): SessionRecord {
    return this.options.journal.record;
  }

  private look(): Promise<Whereabouts> {
    return whereaboutsOf(this.record, configDirOf(this.options.env), this.options.runner.claude?.pid);
  }

  private serially(work: () => Promise<void>): Promise<void> {
    return (this.checks = this.checks.then(() => (this.stopped ? undefined : work())));
  }

  private watch(): void {
    if (this.watching) return;
    this.watching = true;
    const checkSoon = (): void => void this.serially(() => this.check());
    setInterval(checkSoon, CHECK_MS).unref();
    watchLinks((link) => (link !== this.record.outside?.link || readLink(link)?.ended) && checkSoon());
  }

  private async check(): Promise<void> {
    const { ownsClaude } = MODES[this.record.mode];
    const where = await this.look();
    if (this.stopped) return;
    if (ownsClaude) return (await this.handBack.follow(where)) ? this.check() : undefined;
    // Read only now, so that a `claude` found gone has said its last: how it ended, and in which mode.
    const { outside } = this.record;
    const state = outside?.link ? readLink(outside.link) : undefined;
    if (outside && state)
      this.options.journal.update({ outside: { ...outside, permissionMode: state.permissionMode } });
    const move = state && moveOf(state);
    this.isMoving = Boolean(move);
    if (move) return this.followMove(state, move);
    if (LEFT_BY_USER.includes(state?.ended ?? '')) return this.leave(outside, 'ended', 'the user has left Claude');
    const followed = this.where?.in === 'link' ? this.where.link : undefined;
    // A plugin that is reloaded after an update has a new link, and the old one just falls silent.
    if (where.in === 'link' && where.link.state.link !== followed?.state.link) return this.followLink(where.link);
    // Around a /clear the plugin and Claude Code's own file name different conversations for a moment.
    if (where.in === 'link' || (followed && !state?.ended && pidExists(followed.pid))) return;
    const isNews = where.in !== this.where?.in;
    const wasVacant = this.where !== undefined && this.where.in !== 'link';
    if (isNews) this.where = { ...where, since: performance.now() };
    if (isNews && where.in === 'other' && where.pid !== outside?.pid)
      await noteProcess(this.options.journal, where.pid, { link: null, permissionMode: null });
    if (!wasVacant) this.vacate();
    else if (this.sizeOfTranscript() !== this.transcriptSize) this.catchUp();
    if (isNews && where.in === 'none') this.onGone(this.record.outside);
  }

  /** Goes on in the background process that has taken the conversation, once that is up. */
  private async followMove({ link, conversation }: LinkState, move: { id: string; at: number }): Promise<void> {
    const { journal, runner, env } = this.options;
    const moved = { ...conversation, id: move.id };
    const outside = this.record.outside && { ...this.record.outside, link: null };
    const where = await whereaboutsOf({ ...this.record, conversation: moved, outside }, configDirOf(env));
    if (this.stopped || (where.in !== 'link' && Math.abs(Date.now() - move.at) < TAKEOVER_GRACE)) return;
    runner.use(undefined);
    removeLink(link);
    this.isMoving = false;
    this.where = undefined;
    journal.update({ conversation: moved, outside });
    const isHeld = this.record.recovery.queueBlock !== null && queueOf(this.record.recovery).length > 0;
    const text = `The conversation has moved to the background${where.in === 'link' ? ', and is followed there' : ''}.`;
    const held = `${text} Its queue is paused, and Resume Now goes on with it.`;
    journal.notify(isHeld ? notice('needs-user', 'problem', held) : notice('revived', 'quiet', text));
    await this.check();
  }

  private async followLink({ state, pid }: OutsideLink): Promise<void> {
    const { runner, settings } = this.options;
    const { outside, recovery, watchedAt } = this.record;
    // An earlier host has been watching this very process, and has counted its turns.
    const isKnown = outside?.link === state.link && (recovery.handled.turn > 0 || jobOf(recovery.phase) !== undefined);
    const isNew = this.record.id === state.link && watchedAt >= state.startedAt && recovery.phase.name === 'watching';
    await noteProcess(this.options.journal, pid, {
      link: state.link,
      place: state.place,
      permissionMode: state.permissionMode,
    });
    this.where = { in: 'link', link: { state, pid }, since: performance.now() };
    const onChange = (): void => runner.dispatch({ type: 'look' });
    const driver = new LinkDriver(state, { reading: settings.reading, onChange });
    runner.use(driver);
    const { phase } = this.record.recovery;
    if (!isKnown && !isNew) return this.catchUp();
    const stop = stopOf(phase);
    // The stop may have been read from the transcript, under another name than the link would give it.
    if (stop && recovery.handled.turn === state.turn.number && this.record.conversation?.id === state.conversation.id)
      driver.adopt(stop);
    if (phase.name === 'sending') runner.dispatch({ type: 'delivery', delivery: driver.earlierDelivery(phase.since) });
    else onChange();
  }

  private vacate(): void {
    this.goneAt = Date.now();
    const onDue = (): Promise<void> => this.takeOverIfVacant();
    const stop = (): Stop | undefined => stopOf(this.record.recovery.phase);
    this.options.runner.use(new VacantDriver({ input: () => this.vacantInput(), stop, onDue }));
    this.catchUp();
  }

  private vacantInput(): Input {
    const { where } = this;
    const bar = this.record.outside?.barOnTakeover;
    if (where?.in === 'other') {
      const obstacle = `its conversation is open in another Claude (process ${where.pid}), which Claude Auto cannot reach`;
      return performance.now() - where.since < HOLDER_GRACE_MS ? SETTLING : { state: 'blocked', obstacle };
    }
    if (bar) return { state: 'blocked', obstacle: `its window has closed, and ${bar}. Open the conversation again` };
    return Math.abs(Date.now() - this.goneAt) < TAKEOVER_GRACE
      ? { state: 'absent', why: 'window-closed', until: this.goneAt + TAKEOVER_GRACE }
      : READY;
  }

  private sizeOfTranscript(): number | undefined {
    const { conversation } = this.record;
    const file = conversation && findTranscript(configDirOf(this.options.env), conversation);
    return file ? fs.statSync(file, { throwIfNoEntry: false })?.size : undefined;
  }

  private catchUp(): void {
    const { runner } = this.options;
    this.transcriptSize = this.sizeOfTranscript();
    runner.catchUp(runner.readTranscript());
  }

  private onGone(outside: Outside | null): void {
    const { journal, settings } = this.options;
    this.goneAt = Date.now();
    if (!outside?.pid) return;
    if (!settings.policy.keepRunning)
      return this.leave(outside, 'closed', 'its window is gone, and keepRunning is off');
    if (outside.link) removeLink(outside.link);
    journal.update({ outside: { ...outside, link: null, pid: null } });
    const added = closedWindowNotice(this.record, outside);
    if (added) journal.notify(added);
  }

  private leave(outside: Outside | null, life: 'ended' | 'closed', reason: string): void {
    this.options.onOver(life, reason);
    if (outside?.link) removeLink(outside.link);
  }

  private takeOver(): void {
    const { journal, runner, env } = this.options;
    if (this.record.outside?.barOnTakeover) return;
    journal.update(takenOver(this.record, env));
    journal.notify(notice('revived', 'quiet', 'The conversation goes on in a session of Claude Auto.'));
    this.where = undefined;
    runner.resume();
  }
}
