import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { MINUTE, SECOND } from '../../core/time/durations';
import { onPulse } from '../../platform/timers';
import { Bell } from '../../sessions/link/bell';
import {
  hasReport,
  makeRoomForReport,
  offerHandover,
  readLink,
  watchLinks,
  withdrawHandover,
  writeOrders,
} from '../../sessions/link/files';
import { hostCommand } from '../../sessions/link/install';
import type { Handover, LinkState, Orders } from '../../sessions/link/messages';

/** Six seconds. */
const PULSES_TO_A_BEAT = 3;
/** A plugin that has not read its orders, or taken a handover, in this time does not answer. */
const PATIENCE_MS = 6 * SECOND;
/** A hook may think this long about a prompt. */
const RECEIPT_TIMEOUT_MS = 2 * MINUTE;
/** While a prompt is on its way, it is asked this often whether that is still wanted. */
const RECHECK_MS = 100;

export type Receipt = NonNullable<LinkState['receipt']>;

/** The host's end of a link: it reads the plugin's reports, gives it orders, and knows whether it still answers. */
export class LinkEnd {
  private orders: Partial<Orders> = { host: 'present', expectAt: null, statusLine: null, answer: null };
  private unheard?: { serial: number; since: number };
  private onReport?: () => void;
  private wires: { bell: Bell; unwatch: () => void };
  private readonly stopBeating = onPulse(() => this.beat(), PULSES_TO_A_BEAT);

  constructor(
    private latest: LinkState,
    private readonly onChange: () => void,
  ) {
    if (latest.session !== null) this.orders.helper = hostCommand(__dirname);
    this.wires = this.connect();
    this.ping();
  }

  /** A file that is half written, or gone, leaves the last report standing. */
  read(): LinkState {
    this.latest = readLink(this.latest.link) ?? this.latest;
    if (this.unheard && this.latest.heard >= this.unheard.serial) this.unheard = undefined;
    return this.latest;
  }

  get state(): LinkState {
    return this.latest;
  }

  get answers(): boolean {
    return this.latest.ended === null && performance.now() - (this.unheard?.since ?? Infinity) < PATIENCE_MS;
  }

  order(changes: Partial<Orders>): void {
    const orders = { ...this.orders, ...changes };
    if (isDeepStrictEqual(orders, this.orders)) return;
    this.orders = orders;
    this.ping();
  }

  /** `withdrawn` means for certain that the plugin did not take it. A receipt with no result leaves that in doubt. */
  async handOver(content: Pick<Handover, 'kind' | 'text'>, isWanted: () => boolean): Promise<Receipt | 'withdrawn'> {
    const { link, turn } = this.latest;
    const isCommand = content.kind === 'command';
    const id = randomUUID();
    try {
      offerHandover(link, { ...content, id, afterTurn: turn.number, expiresAt: Date.now() + PATIENCE_MS });
    } catch {
      this.markSilent();
      return 'withdrawn';
    }
    this.ping();
    for (const offeredAt = performance.now(); ; await this.nextReport()) {
      const waited = performance.now() - offeredAt;
      const state = this.read();
      const ours = state.receipt?.id === id ? state.receipt : undefined;
      if (ours?.result) return ours;
      // A command has no result until it is over, which can take minutes.
      const isRunning = state.turn.number > turn.number || state.status === 'waiting' || waited > RECEIPT_TIMEOUT_MS;
      if (ours && isCommand && isRunning) return { ...ours, result: 'accepted' };
      if (!ours && (waited > PATIENCE_MS || !isWanted()) && withdrawHandover(link)) {
        if (waited > PATIENCE_MS) this.markSilent();
        return 'withdrawn';
      }
      if (waited > (this.answers && ours ? RECEIPT_TIMEOUT_MS : 2 * PATIENCE_MS))
        return { id, takenAt: 0, result: null, detail: '' };
    }
  }

  /** Takes back what the plugin has not taken, and tells it that the host has left. */
  close(): void {
    this.stopBeating();
    withdrawHandover(this.latest.link);
    this.order({ host: 'left', statusLine: null, expectAt: null });
    this.disconnect();
  }

  private connect(): LinkEnd['wires'] {
    const { link } = this.latest;
    const unwatch = watchLinks((reporter) => {
      if (reporter !== link) return;
      this.onReport?.();
      this.onChange();
    });
    return { bell: new Bell(link), unwatch };
  }

  private nextReport(): Promise<void> {
    return new Promise((resolve) => {
      this.onReport = resolve;
      setTimeout(resolve, RECHECK_MS);
    });
  }

  private disconnect(): void {
    this.wires.unwatch();
    this.wires.bell.close();
  }

  /** A plugin that waits at the bell is there, and is not woken to prove it. */
  private beat(): void {
    if (this.latest.ended !== null) return;
    const isThere = hasReport(this.latest.link);
    // The state folder may be deleted at any time, and the watch and the bell with it.
    if (!isThere) {
      this.disconnect();
      this.wires = this.connect();
    }
    const isLost = isThere && !readLink(this.latest.link);
    if (isLost) makeRoomForReport();
    if (this.unheard) this.onChange();
    if (isLost || !this.wires.bell.isWaitedAt) this.ping();
  }

  private markSilent(): void {
    this.unheard = { serial: this.latest.heard + 1, since: -Infinity };
  }

  private ping(): void {
    if (this.latest.ended !== null) return;
    const { bell } = this.wires;
    try {
      const serial = writeOrders(this.latest.link, { ...this.orders, bell: bell.address }, this.latest.heard);
      bell.ring();
      this.unheard ??= { serial, since: performance.now() };
    } catch {
      // On a full disk no orders arrive, and soon the link counts as broken.
      this.unheard ??= { serial: this.latest.heard + 1, since: performance.now() };
    }
  }
}
