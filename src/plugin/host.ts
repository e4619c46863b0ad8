import type { HostCommand, LinkState, Orders } from '../sessions/link/messages';
import type { Engine } from './engine';
import { takeHandover } from './handover';
import { fileOf, type Link, readJson, report } from './link';
import { mayHaveStopped } from './turns';

/**
 * How often we look for orders: with no host, with one, and while it is about to hand something over. Each look costs
 * Claude Code a few milliseconds, all night long.
 */
const POLL_MS = { alone: 1000, hosted: 500, eager: 10 };
const EAGER_FOR_MS = 2000;
/** A host repeats its orders every 5 s. Polls are counted, since the clock runs on through sleep. */
const SILENT_AFTER_MS = 20_000;
const DRAFT_EVERY_MS = 1000;
/** Claude Code gives a hook ten seconds. */
const ANSWER_TIMEOUT_MS = 7000;
const MOST_STARTS = 3;

let timer: { cancel(): void } | undefined;
let polling = false;
let silentMs = 0;
let draftAgeMs = 0;
let starting = false;
/** A host has been started, and its first orders are still to be read. */
let isHostUnheard = false;
let startedForTurn = 0;
let shownLine: string | null = null;

export const hasHost = ({ orders }: Link): boolean => orders?.host === 'present' && silentMs < SILENT_AFTER_MS;

/** Whether a host is there, or on its way, to read our last words. */
export const isAwaited = (link: Link): boolean =>
  starting || isHostUnheard || link.orders?.host === 'present' || isNewStop(link);

const isNewStop = (link: Link): boolean =>
  mayHaveStopped(link) && link.state.turn.number > Math.max(startedForTurn, link.orders?.dismissedTurn ?? 0);

/** Looks for orders now, and from then on. */
export function listen($: Engine, link: Link): void {
  if (polling) return;
  polling = true;
  timer?.cancel();
  void poll($, link)
    .catch(() => {})
    .then(() => {
      polling = false;
      if (link.state.ended !== null) return;
      const wait = pollInterval(link);
      timer = $.clock.after(wait, () => {
        silentMs += wait;
        draftAgeMs += wait;
        listen($, link);
      });
    });
}

function pollInterval(link: Link): number {
  const { status, statusAt, question } = link.state;
  if (question) return POLL_MS.eager;
  if (!hasHost(link)) return starting || link.state.session ? POLL_MS.hosted : POLL_MS.alone;
  const expectAt = link.orders?.expectAt ?? Infinity;
  const now = Date.now();
  const isNear = now > expectAt - POLL_MS.hosted && now < Math.max(expectAt, statusAt) + EAGER_FOR_MS;
  return status === 'idle' && isNear ? POLL_MS.eager : POLL_MS.hosted;
}

async function poll($: Engine, link: Link): Promise<void> {
  const { state } = link;
  if (hasHost(link)) await takeHandover($, link);
  const orders = await readJson<Orders>($, fileOf(link, 'orders'));
  const isNews = orders !== undefined && orders.serial !== state.heard;
  if (isNews) {
    link.orders = orders;
    silentMs = 0;
    isHostUnheard = false;
    void report($, link, { heard: orders.serial });
  }
  const hostIsLost = link.orders?.host === 'present' && !hasHost(link);
  if (hasHost(link)) startedForTurn = state.turn.end ? state.turn.number : startedForTurn;
  else if (isNewStop(link) || hostIsLost || (isNews && orders.host === 'wanted')) void startHost($, link);

  const line = hasHost(link) ? (link.orders?.statusLine ?? null) : null;
  if (line !== shownLine) $.ui.status((shownLine = line) ?? undefined);
  if (state.session === null || draftAgeMs < DRAFT_EVERY_MS) return;
  draftAgeMs = 0;
  const draft = (await $.prompt.read()).text;
  if (draft !== state.draft) void report($, link, { draft });
}

/** False if there is nothing to start, as after Claude Auto has been removed. */
async function startHost($: Engine, link: Link): Promise<boolean> {
  if (starting || link.state.session !== null) return starting;
  starting = true;
  startedForTurn = link.state.turn.end ? link.state.turn.number : startedForTurn;
  try {
    await report($, link);
    const command = await readJson<HostCommand>($, `${link.folder}/launcher.json`);
    if (!command) return false;
    for (let tries = 0; tries < MOST_STARTS; tries++) {
      if (!(await runHostCommand($, command, link.state.link))) continue;
      isHostUnheard = !hasHost(link);
      return true;
    }
    $.ui.status('Claude Auto could not start, so this session is not protected. Run "Claude Auto: Check Setup".');
    return false;
  } catch {
    return false;
  } finally {
    starting = false;
    // A host that has not spoken by now is not tried again and again.
    if (!hasHost(link)) link.orders &&= { ...link.orders, host: 'left' };
  }
}

/** An upgrade of Node can remove the runtime. On Windows a bare name would be looked for in the project first. */
async function runHostCommand(
  $: Engine,
  { argv: [runtime = '', ...args], env }: HostCommand,
  id: string,
): Promise<boolean> {
  const isGone = runtime.startsWith('/') && !(await $.fs.exists(runtime));
  const ran = await $.process.run([isGone ? 'node' : runtime, ...args, id], { env }).catch(() => undefined);
  return ran?.exitCode === 0;
}

/** Whether a live host wants Claude Code held back. With no answer it goes ahead. */
export async function hostHolds(
  $: Engine,
  link: Link,
  about: NonNullable<LinkState['question']>['about'],
): Promise<boolean> {
  const dismissedTurn = link.orders?.dismissedTurn ?? 0;
  if ((dismissedTurn > 0 && link.state.turn.number <= dismissedTurn) || !(await $.fs.exists(link.folder))) return false;
  const id = Date.now();
  let hopeless = false;
  await report($, link, { question: { id, about } });
  if (!hasHost(link)) void startHost($, link).then((started) => (hopeless = !started && link.state.session === null));
  listen($, link);
  const isAnswered = (): boolean => link.orders?.answer?.id === id;
  for (let waited = 0; waited < ANSWER_TIMEOUT_MS && !isAnswered() && !hopeless; waited += 50) await $.clock.sleep(50);
  void report($, link, { question: null });
  return isAnswered() && link.orders?.answer?.hold === true;
}
