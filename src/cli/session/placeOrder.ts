// Gets tasks into a session, starting one if need be, and stays until the user has heard how that went.
import { createHash } from 'node:crypto';
import path from 'node:path';
import { modeIn } from '../../claude/args';
import { configDirOf } from '../../claude/environment';
import { findClaude } from '../../claude/findClaude';
import { newLaunch } from '../../claude/launch';
import { fail, succeed, type Result } from '../../core/result';
import { queueOf } from '../../core/tasks/task';
import { counted, oneLine } from '../../core/text';
import { MINUTE, SECOND } from '../../core/time/durations';
import { realPath } from '../../platform/files';
import { undoNight } from '../../platform/git/night';
import { withLock } from '../../platform/locks';
import { waitFor } from '../../platform/timers';
import type { Listed } from '../../sessions/atRest';
import { currentView } from '../../sessions/listing';
import { MODES } from '../../sessions/modes';
import { beginNight, warningsOnNight, type Warning } from '../../sessions/night';
import { enqueueOf, wordOnCheck, type Enqueue, type QueueOrder } from '../../sessions/queueOrder';
import { barOnRevival, SessionRecord } from '../../sessions/record';
import { latestRecord } from '../../sessions/store';
import { isRunning, SessionView } from '../../sessions/view';
import { managerOf, shellRecord, type Invocation } from '../invocation';
import { EXIT, print, refuse, say } from '../output';
import { labelOf, sessionToQueueIn } from './choose';
import { adviceOnQueue, doubtOnStart, isOfOtherAccount, whyQueueWaits } from './queueAdvice';
import { send } from './steer';

export interface ShellOrder extends QueueOrder {
  id: string | undefined;
  isNight: boolean;
  permissionMode: string | undefined;
}

/** A session that has taken the prompts, and how it stood before, unless it is new. */
interface Stored {
  session: Listed;
  before?: SessionView;
  command: Enqueue;
  onCheck: string | undefined;
  unseen?: string[];
}

export async function placeOrder(order: ShellOrder, invocation: Invocation): Promise<number> {
  // Of two commands at once in a folder, the second must find the session that the first has started.
  const lock = `queue-${createHash('sha1').update(realPath(process.cwd())).digest('hex')}`;
  const stored = await withLock(lock, () => store(order, invocation));
  if (!stored.ok) return refuse(stored.problem, stored.code === 'no-claude' ? EXIT.notFound : EXIT.failed);
  const { session, before, command, onCheck, unseen = [] } = stored.value;
  const { record } = session;
  const { prompts } = command;
  if (!before) print(`Started the session ${labelOf(record)}. "claude-auto session attach ${record.id}" shows it.`);
  const each = prompts.length > 1 ? 'each ' : '';
  const fresh = prompts[0]?.fresh ? `, ${each}in a new conversation` : '';
  const earlier = before ? queueOf(before).length : 0;
  const ahead = earlier > 0 ? ` ${counted(earlier, 'earlier prompt')} will go first.` : '';
  print(`Queued ${counted(prompts.length, 'prompt')} to ${labelOf(record)}${fresh}.${ahead}`);
  if (record.night) print(`The night works on the branch ${record.night.branch}, in ${record.night.worktree}.`);
  if (onCheck) say(onCheck);

  const kept = before && isOver(record, before) && keptFromEarlier(record, invocation.env);
  if (kept) say(kept);

  const isStarting = !before || before.state === 'lost' || before.state === 'closed';
  const after = await (isStarting ? waitForStart(session) : latestOf(session));
  const why = whyQueueWaits(after.view);
  if (why) print(why);
  const doubt = isStarting && doubtOnStart(after.view);
  if (doubt) print(doubt);
  const isFirst = !before || before.tasks.length === 0;
  for (const advice of adviceOnQueue({ ...after, prompts, isFirst, invocation })) say(advice);
  if (record.night) {
    const known = { unseen, shownMode: after.view.permissionMode, env: invocation.env };
    for (const { type, text } of await warningsOnNight(after.session.record, known))
      say(`${text}${REMEDIES[type]?.(record.id) ?? ''}`);
  }
  if (prompts[0]?.check && !before?.pending) await tellOfFirstCheck(session);
  return 0;
}

const REMEDIES: Partial<Record<Warning['type'], (id: string) => string>> = {
  mode: (id) =>
    ` End it with "claude-auto session end ${id}", and queue again with --permission-mode auto or acceptEdits.`,
  sleep: () => ' In a shell, that is CLAUDE_AUTO_KEEP_AWAKE=true.',
};

async function store(order: ShellOrder, invocation: Invocation): Promise<Result<Stored>> {
  const { id, isNight, permissionMode } = order;
  const chosen = await sessionToQueueIn(id, isNight);
  if (!chosen.ok) return chosen;
  const session = chosen.value;
  if (!session) return start(order, invocation);
  const undone = `Nothing was queued to ${labelOf(session.record)}`;
  const notQueued = (problem: string): Result<never> => fail(`${undone}: ${problem}.`);
  if (!MODES[session.record.mode].takesTasks) return notQueued('a background run or a demo has no queue');
  const before = await currentView(session);
  const hasEnded = isOver(session.record, before);
  const isNamed = id !== undefined;
  if (isNight && !session.record.night) return notQueued('it is no night, and --night without --session begins one');
  const { launch } = session.record;
  const hasMode =
    permissionMode === undefined ||
    permissionMode === (before.permissionMode ?? launch.permissionMode ?? modeIn(launch.args));
  if (hasEnded && !isNamed && (!hasMode || isOfOtherAccount(session.record, invocation.env)))
    return start(order, invocation);
  if (!hasMode)
    return notQueued(
      'it has its own permission mode, and --permission-mode is for a new session. Leave the flag out, or end that session first',
    );
  const stale = !isNamed && staleWorkIn(session.record, before);
  if (stale) return notQueued(stale);
  const record = hasEnded ? { ...session.record, overrides: invocation.overrides } : session.record;
  const command = enqueueOf(order, record, invocation.policy);
  const onCheck = wordOnCheck(command, record.cwd);
  const done = await send({ ...session, record }, command, invocation, { before, undone });
  return done.ok ? succeed({ session, before, command, onCheck }) : done;
}

async function start(order: ShellOrder, invocation: Invocation): Promise<Result<Stored>> {
  const { claudePath, claudeArgs } = invocation.policy;
  const program = findClaude(claudePath, invocation.env);
  if (!program.ok) return fail(program.problem, 'no-claude');
  const launch = newLaunch(process.cwd(), claudeArgs, {
    program: program.value,
    permissionMode: order.permissionMode ?? null,
  });
  const night = order.isNight ? await beginNight(launch, invocation.env) : undefined;
  if (night?.ok === false) return fail(`Nothing was queued. ${night.problem}`);
  const record = shellRecord(launch, invocation, night?.value.particulars);
  const command = enqueueOf(order, record, invocation.policy);
  const onCheck = wordOnCheck(command, record.cwd);
  const manager = managerOf(invocation);
  const client = await manager.start(record, claudeArgs);
  const done = client.ok ? await client.value.command(command) : client;
  if (client.ok) client.value.close();
  if (done.ok) return succeed({ session: { record }, command, onCheck, unseen: night?.value.unseen });
  if (client.ok) await manager.end(record);
  if (record.night) await undoNight(record.night);
  return fail(client.ok ? `Nothing was queued: ${done.problem}.` : done.problem);
}

const isOver = ({ mode }: SessionRecord, { state, pending }: SessionView): boolean =>
  state === 'closed' && !pending && MODES[mode].ownsClaude;

/** Why new tasks must not bring this session back unasked, as a clause. */
export function staleWorkIn(record: SessionRecord, { state, pending }: SessionView): string | undefined {
  const isLeftOver = state === 'lost' || (state === 'closed' && pending);
  if (!isLeftOver || barOnRevival(record, Date.now())?.type !== 'late') return undefined;
  const verb = (name: string): string => `"claude-auto session ${name} ${record.id}"`;
  return `it has work left that is over a day late, and would run first. ${verb('attach')} goes on with that, and ${verb('end')} drops it`;
}

/** What a session that is opened again keeps from its first evening, and a new one would not have. */
export function keptFromEarlier({ id, launch }: SessionRecord, env: Invocation['env']): string | undefined {
  const {
    args,
    account: { configDir },
  } = launch;
  const hasOwnAccount = configDir !== null && path.resolve(configDir) !== path.resolve(configDirOf(env));
  const kept = [
    ...(args.length > 0 ? [`its arguments (${oneLine(args.join(' '), 200)})`] : []),
    ...(hasOwnAccount ? [`its account (${configDir})`] : []),
  ];
  if (kept.length === 0) return undefined;
  return `The session is opened again with ${kept.join(' and ')}. "claude-auto session end ${id}" makes way for a new one.`;
}

async function latestOf(listed: Listed): Promise<{ session: Listed; view: SessionView }> {
  const session = { ...listed, record: latestRecord(listed.record) };
  return { session, view: await currentView(session) };
}

const START_PATIENCE = 45 * SECOND;
/** Claude's permission mode shows in its transcript a moment after the first prompt. */
const MODE_PATIENCE = 2 * SECOND;
/** A screen that is still being drawn can look like a dialog. */
const DIALOG_PATIENCE = 2 * SECOND;

/** Waits until `claude` is ready or asking, since whoever queues a night's work must hear of a dialog before they leave. */
async function waitForStart(session: Listed): ReturnType<typeof latestOf> {
  let last: { input: SessionView['input']; since: number } = { input: null, since: performance.now() };
  const isKnown = async (): Promise<boolean> => {
    const { view } = await latestOf(session);
    const { state, input, permissionMode } = view;
    if (input !== last.input) last = { input, since: performance.now() };
    const age = performance.now() - last.since;
    const awaitsMode = state === 'working' && permissionMode === null && age < MODE_PATIENCE;
    const hasSettled = input === 'ready' ? !awaitsMode : input === 'blocked' && age > DIALOG_PATIENCE;
    return hasSettled || state === 'needs-user' || !isRunning(view);
  };
  await waitFor(isKnown, START_PATIENCE, 100);
  return latestOf(session);
}

const CHECK_PATIENCE = 2 * MINUTE;
const LINES_OF_CHECK = 10;

/** The check runs before the first task, so that the user hears of a failure while they can still mend it. */
async function tellOfFirstCheck(session: Listed): Promise<void> {
  const hasRun = async (): Promise<boolean> => (await latestOf(session)).view.firstCheck !== 'running';
  if (!(await hasRun())) print('Running the check once before the first task. Ctrl+C leaves it running.');
  if (!(await waitFor(hasRun, CHECK_PATIENCE, 200))) return print('The check is still running.');
  const { gate } = (await latestOf(session)).session.record.recovery;
  if (gate?.hasPassed) print('The check passes.');
  if (gate?.hasPassed !== false) return;
  const end = gate.output.split('\n').slice(-LINES_OF_CHECK).join('\n').replace(/^/gm, '  ');
  say(
    `The check fails already. Until it first passes, no task is blamed for it or set aside. Its output ends:\n${end}`,
  );
}
