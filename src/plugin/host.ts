import type { HostCommand, LinkState, Orders } from '../sessions/link/messages';
import { waitAtBell } from './bell';
import type { Engine } from './engine';
import { takeHandover } from './handover';
import { fileOf, type Link, readJson, report, reportLater } from './link';
import { mayHaveStopped } from './turns';

/**
 * How often we look for orders where no bell tells of them: with a host, and while it is about to hand something over.
 * With no host the looks grow rare, since each costs Claude Code a few milliseconds, all day long.
 */
const POLL_MS = { hosted: 500, eager: 10, alone: 1000, longAlone: 10_000 };
const EAGER_FOR_MS = 2000;
/** A host repeats its orders every 6 s unless we wait at its bell. Polls are counted, since the clock runs on through sleep. */
const SILENT_AFTER_MS = 20_000;
/** Claude Code gives a hook ten seconds. */
const ANSWER_TIMEOUT_MS = 7000;
/** A dialog that has stood this long gets a host, which tells the user. */
const DIALOG_AGE_MS = 60_000;
const MOST_STARTS = 3;

let timer: { cancel(): void } | undefined;
let polling: 'no' | 'once' | 'again' = 'no';
let silentMs = 0;
let starting = false;
/** A host has been started, and its first orders are still to be read. */
let isHostUnheard = false;
let startedForTurn = 0;
let startedForDialog = 0;
let checkedConversation = '';
let shownLine: string | null = null;

export const hasHost = ({ orders }: Link): boolean => orders?.host === 'present' && silentMs < SILENT_AFTER_MS;

/** Whether a host is there, or on its way, to read our last words. */
export const isAwaited = (link: Link): boolean =>
  starting || isHostUnheard || link.orders?.host === 'present' || isNewStop(link);

const isNewStop = (link: Link): boolean =>
  mayHaveStopped(link) && link.state.turn.number > Math.max(startedForTurn, link.orders?.dismissedTurn ?? 0);

/** Between turns, a dialog that asks for nothing is one that the user has opened. */
const isAsking = ({ status, waitingFor, turn }: LinkState): boolean =>
  status === 'waiting' && (!turn.end || waitingFor !== 'dialog open');

const isLastingDialog = ({ state }: Link): boolean =>
  isAsking(state) && state.statusAt !== startedForDialog && Date.now() - state.statusAt >= DIALOG_AGE_MS;

/** Looks for orders now, and from then on. */
export function listen($: Engine, link: Link): void {
  const isUnderWay = polling !== 'no';
  polling = isUnderWay ? 'again' : 'once';
  if (isUnderWay) return;
  timer?.cancel();
  void poll($, link)
    .catch(() => {})
    .then(() => {
      const isStale = polling === 'again';
      polling = 'no';
      if (link.state.ended !== null) return;
      if (isStale) return listen($, link);
      const isAtBell = link.orders && hasHost(link) && waitAtBell($, link.orders, () => listen($, link));
      if (isAtBell && !link.orders?.userIsTyping) return;
      const wait = isAtBell ? POLL_MS.hosted : pollInterval(link);
      timer = $.clock.after(wait, () => {
        if (!isAtBell) silentMs += wait;
        listen($, link);
      });
    });
}

function pollInterval(link: Link): number {
  const { status, statusAt, question, session } = link.state;
  const now = Date.now();
  if (question) return POLL_MS.eager;
  if (!hasHost(link)) {
    if (starting || isHostUnheard || session) return POLL_MS.hosted;
    return Math.min(Math.max(Math.round((now - statusAt) / 4), POLL_MS.alone), POLL_MS.longAlone);
  }
  const expectAt = link.orders?.expectAt ?? Infinity;
  const isNear = now > expectAt - POLL_MS.hosted && now < Math.max(expectAt, statusAt) + EAGER_FOR_MS;
  return status === 'idle' && isNear ? POLL_MS.eager : POLL_MS.hosted;
}

async function poll($: Engine, link: Link): Promise<void> {
  const { state } = link;
  if (hasHost(link)) await takeHandover($, link);
  const file = fileOf(link, 'orders');
  // Most sessions never get orders, and a read that fails is dearer than this question.
  const orders = link.orders || (await $.fs.exists(file)) ? await readJson<Orders>($, file) : undefined;
  const isNews = orders !== undefined && orders.serial !== state.heard;
  if (isNews) {
    link.orders = orders;
    silentMs = 0;
    isHostUnheard = false;
    reportLater($, link, { heard: orders.serial });
    // These orders may tell of a handover that came after our look for one, and the bell will not ring for it again.
    if (hasHost(link)) await takeHandover($, link);
  }
  const hostIsLost = link.orders?.host === 'present' && !hasHost(link);
  const isWanted = isNews && orders.host === 'wanted';
  if (hasHost(link)) noteHosted(link);
  else if (isNewStop(link) || isLastingDialog(link) || hostIsLost || isWanted || (await isLeased($, link)))
    void startHost($, link);

  const line = hasHost(link) ? (link.orders?.statusLine ?? null) : null;
  if (line !== shownLine) $.ui.status((shownLine = line) ?? undefined);
  if (state.session === null) return;
  const draft = (await $.prompt.read()).text;
  if (draft !== state.draft) void report($, link, { draft });
}

/** A conversation that has just been opened may have work from before a crash or a reboot. Its lease is then still there. */
async function isLeased($: Engine, { folder, state }: Link): Promise<boolean> {
  if (state.session !== null || state.conversation.id === checkedConversation) return false;
  checkedConversation = state.conversation.id;
  return $.fs.exists(`${folder}/../leases/${checkedConversation}`);
}

/** What has had a host gets no second one. */
function noteHosted(link: Link): void {
  const { turn, statusAt } = link.state;
  if (turn.end) startedForTurn = turn.number;
  if (isLastingDialog(link)) startedForDialog = statusAt;
}

/** False if there is nothing to start, as after Claude Auto has been removed. */
async function startHost($: Engine, link: Link): Promise<boolean> {
  if (starting || link.state.session !== null) return starting;
  starting = true;
  noteHosted(link);
  try {
    for (let tries = 0; tries < MOST_STARTS; tries++) {
      const ran = await runHelper($, link);
      if (!ran) return false;
      if (ran.exitCode !== 0) continue;
      isHostUnheard = !hasHost(link);
      return true;
    }
    $.ui.status('Claude Auto could not start, so this session is not protected. Run "Claude Auto: Check Setup".');
    return false;
  } finally {
    starting = false;
    // A host that has not spoken by now is not tried again and again.
    if (!hasHost(link)) link.orders &&= { ...link.orders, host: 'left' };
    listen($, link);
  }
}

/** Runs Claude Auto's own program for this link. Undefined if there is none. */
export async function runHelper(
  $: Engine,
  link: Link,
  request?: { verb: string; stdin: string },
): Promise<{ exitCode: number; stdout: string } | undefined> {
  await report($, link);
  const command =
    link.state.session === null ? await readJson<HostCommand>($, `${link.folder}/launcher.json`) : link.orders?.helper;
  if (!command) return undefined;
  const [runtime = '', ...args] = [...command.argv, link.state.link, ...(request ? [request.verb] : [])];
  try {
    // An upgrade of Node can remove the runtime. On Windows a bare name would be looked for in the project first.
    const isGone = runtime.startsWith('/') && !(await $.fs.exists(runtime));
    return await $.process.run([isGone ? 'node' : runtime, ...args], { env: command.env, stdin: request?.stdin ?? '' });
  } catch {
    return { exitCode: 1, stdout: '' };
  }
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
