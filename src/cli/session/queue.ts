import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { modeIn } from '../../claude/args';
import { configDirOf } from '../../claude/environment';
import { holdersOf } from '../../claude/files/holders';
import { findClaude } from '../../claude/findClaude';
import { newLaunch } from '../../claude/launch';
import type { Command } from '../../core/recovery/events';
import { fail, succeed } from '../../core/result';
import { queueOf } from '../../core/tasks/task';
import { counted } from '../../core/text';
import { MINUTE, SECOND } from '../../core/time/durations';
import type { Environment } from '../../platform/environment';
import { realPath } from '../../platform/files';
import { undoNight } from '../../platform/git/night';
import { withLock } from '../../platform/locks';
import { waitFor } from '../../platform/timers';
import type { Listed } from '../../sessions/atRest';
import { launchSettings } from '../../sessions/folderSettings';
import { currentView, listSessions } from '../../sessions/listing';
import { MODES } from '../../sessions/modes';
import {
  beginNight,
  PERMISSION_MODES,
  usualCheck,
  warningsOnNight,
  wordOnCheck,
  type Warning,
} from '../../sessions/night';
import { SessionRecord } from '../../sessions/record';
import { latestRecord } from '../../sessions/store';
import { isRunning, type SessionView } from '../../sessions/view';
import { askIfMeant } from '../ask';
import { managerOf, shellRecord, type Invocation } from '../invocation';
import { EXIT, print, refuse, say } from '../output';
import { timeOf, type Arguments } from './arguments';
import { allSessions, enclosingSession, labelOf, namedSession, pendingNight, sessionForTasks } from './choose';
import { clearQueue, editQueue } from './editQueue';
import { promptOfText, promptsOfFile, type Prompt } from './prompts';
import { adviceOnQueue, doubtOnStart, whyQueueWaits } from './queueAdvice';
import { isOfOtherAccount, isOver, keptFromEarlier, staleWorkIn } from './reuse';
import { send, steer } from './steer';

type Enqueue = Extract<Command, { type: 'enqueue' }>;

/** Words that look like a verb, and the flag that does what they say. A listing needs none. */
const LONE_WORDS = new Map([
  ['list', ''],
  ['ls', ''],
  ['show', ''],
  ['clear', '--clear'],
  ['edit', '--edit'],
]);

export async function queueCommand(args: Arguments, invocation: Invocation): Promise<number> {
  const { word: text, values, switches } = args;
  const { '--file': file, '--session': id } = values;
  const misuse = misuseOf(args);
  if (misuse) return refuse(misuse, EXIT.usage);
  const at = timeOf(args);
  if (!at.ok) return refuse(at.problem, EXIT.usage);
  const flag = flagsOf(args).length === 0 ? LONE_WORDS.get(text?.toLowerCase() ?? '') : undefined;
  if (text !== undefined && flag !== undefined) {
    const isMeant = await askIfMeant(`session queue ${flag}`.trim(), text);
    if (isMeant === undefined) return EXIT.interrupted;
    if (isMeant) return queueCommand({ values, switches: new Set(flag ? [flag] : []) }, invocation);
  }
  const given =
    file === undefined ? text !== undefined && promptOfText(text) : await promptsOfFile(file, args, await folderOf(id));
  if (!given) return onQueue(args, at.value, invocation);
  if (!given.ok) return refuse(given.problem, EXIT.usage);
  if (switches.has('--dry-run')) return 0;
  if (given.value.length === 0) return refuse('Nothing was queued.', EXIT.failed);
  const order = {
    id,
    prompts: given.value,
    at: at.value,
    fresh: switches.has('--fresh'),
    isNight: switches.has('--night'),
    check: values['--check']?.trim(),
    permissionMode: modeOf(args),
  };
  return enqueue(order, invocation);
}

/** What the user has asked for. */
interface Order {
  id: string | undefined;
  prompts: Prompt[];
  at: number | undefined;
  fresh: boolean;
  isNight: boolean;
  /** Empty for none, whatever the settings say. */
  check: string | undefined;
  permissionMode: string | undefined;
}

const modeOf = ({ values }: Arguments): string | undefined =>
  PERMISSION_MODES.find((mode) => mode.toLowerCase() === values['--permission-mode']?.trim().toLowerCase());

function enqueueOf({ prompts, at, fresh, check }: Order, record: SessionRecord, { policy }: Invocation): Enqueue {
  const each = { fresh: fresh || record.night !== null, check: (check ?? usualCheck(record, policy)) || undefined };
  return {
    type: 'enqueue',
    prompts: prompts.map(({ text, title }) => ({ id: randomUUID(), text, title, ...each })),
    at,
  };
}

/** The flags that are given, but for the one that only names the session. */
const flagsOf = ({ values, switches }: Arguments): string[] =>
  [...Object.keys(values), ...switches].filter((flag) => flag !== '--session');

function misuseOf(args: Arguments): string | undefined {
  const flags = flagsOf(args);
  const [hasText, hasFile] = [args.word !== undefined, flags.includes('--file')];
  const alone = flags.find((flag) => flag === '--edit' || flag === '--clear');
  if (alone && (hasText || flags.some((flag) => flag !== alone && flag !== '--night')))
    return `${alone} takes no text, and no flag but --session or --night.`;
  if (hasText && hasFile) return 'Give a text or --file, not both.';
  const ofFile = flags.find((flag) => ['--split', '--no-context', '--dry-run'].includes(flag));
  if (ofFile && !hasFile) return `${ofFile} needs --file.`;
  const typedMode = args.values['--permission-mode'];
  if (typedMode !== undefined && !modeOf(args))
    return `--permission-mode must be one of ${PERMISSION_MODES.join(', ')}, not ${JSON.stringify(typedMode)}.`;
  const ofTasks = flags.find((flag) => flag !== '--at' && flag !== '--night' && flag !== alone);
  return ofTasks && !hasText && !hasFile ? `${ofTasks} needs a text or --file.` : undefined;
}

/** Where the tasks will run. */
async function folderOf(id: string | undefined): Promise<string> {
  const named = id === undefined ? undefined : namedSession((await listSessions()).sessions, id);
  return named?.ok ? named.value.record.cwd : process.cwd();
}

const OUT_OF_REACH =
  'This command runs inside a Claude that Claude Auto cannot reach, and starts no second one. Run "claude-auto --install-plugin" and then /reload-plugins, or queue from a shell of your own.';

async function isInsideClaude(env: Environment): Promise<boolean> {
  const conversation = env.CLAUDE_CODE_SESSION_ID;
  return conversation !== undefined && (await holdersOf(configDirOf(env), conversation)).length > 0;
}

async function choose(id: string | undefined, isNight: boolean): Promise<ReturnType<typeof sessionForTasks>> {
  const sessions = await allSessions();
  if (id !== undefined) return namedSession(sessions, id);
  if (isNight) return succeed(pendingNight(sessions, process.cwd()));
  const enclosing = enclosingSession(sessions, process.cwd(), process.env);
  if (enclosing) return succeed(enclosing);
  const ofFolder = sessionForTasks(sessions, process.cwd());
  return ofFolder.ok && !ofFolder.value && (await isInsideClaude(process.env)) ? fail(OUT_OF_REACH) : ofFolder;
}

/** Lists, edits or clears the queue, or sets its start. */
async function onQueue(
  { values, switches }: Arguments,
  at: number | undefined,
  invocation: Invocation,
): Promise<number> {
  const id = values['--session'];
  const chosen = await choose(id, switches.has('--night'));
  if (!chosen.ok) return refuse(chosen.problem, EXIT.failed);
  const hasQueue = chosen.value && queueOf(chosen.value.record.recovery).length > 0;
  const night = id === undefined && !hasQueue && pendingNight(await allSessions(), process.cwd());
  const session = night || chosen.value;
  if (!session && switches.has('--night'))
    return refuse('No night has work pending here. Give a text or --file to begin one.', EXIT.failed);
  if (!session) return refuse('There is no session of ours in this folder. Name one with --session.', EXIT.failed);
  if (switches.has('--edit')) return editQueue(session, invocation);
  if (switches.has('--clear')) return clearQueue(session, invocation);
  if (at !== undefined) return steer(session, { type: 'startQueueAt', at }, invocation);
  const view = await currentView(session);
  const queue = queueOf(view);
  const label = labelOf(session.record);
  print(
    queue.length === 0
      ? `The queue of ${label} is empty.`
      : `${counted(queue.length, 'prompt')} in the queue of ${label}:`,
  );
  queue.forEach(({ title, fresh }, index) =>
    print(`${String(index + 1).padStart(4)}. ${title}${fresh ? ' (in a new conversation)' : ''}`),
  );
  const why = queue.length > 0 && whyQueueWaits(view, session.record.id);
  if (why) print(why);
  return 0;
}

async function enqueue(order: Order, invocation: Invocation): Promise<number> {
  // Of two commands at once in a folder, the second must find the session that the first has started.
  const lock = `queue-${createHash('sha1').update(realPath(process.cwd())).digest('hex')}`;
  const stored = await withLock(lock, () => store(order, invocation));
  if (stored.type === 'refused') return refuse(stored.problem, stored.exitCode);
  const { session, before, command, onCheck, unseen = [] } = stored;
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
  const why = whyQueueWaits(after.view, record.id);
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

/** A session that has taken the prompts, and how it stood before, unless it is new. */
interface Stored {
  type: 'stored';
  session: Listed;
  before?: SessionView;
  command: Enqueue;
  onCheck: string | undefined;
  unseen?: string[];
}

interface Refused {
  type: 'refused';
  problem: string;
  exitCode: number;
}

const refused = (problem: string, exitCode: number = EXIT.failed): Refused => ({ type: 'refused', problem, exitCode });

async function store(order: Order, invocation: Invocation): Promise<Stored | Refused> {
  const { id, isNight, permissionMode } = order;
  const chosen = await choose(id, isNight);
  if (!chosen.ok) return refused(chosen.problem);
  const session = chosen.value;
  if (!session) return start(order, invocation);
  const notQueued = (problem: string): Refused =>
    refused(`Nothing was queued to ${labelOf(session.record)}: ${problem}.`);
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
  const command = enqueueOf(order, record, invocation);
  const onCheck = wordOnCheck(command.prompts[0]?.check, record.cwd);
  const done = await send({ ...session, record }, before, command, invocation);
  return done.ok ? { type: 'stored', session, before, command, onCheck } : notQueued(done.problem);
}

async function start(order: Order, invocation: Invocation): Promise<Stored | Refused> {
  const { claudePath, claudeArgs } = launchSettings(process.cwd(), invocation.env);
  const program = findClaude(claudePath, invocation.env);
  if (!program.ok) return refused(program.problem, EXIT.notFound);
  const launch = newLaunch(process.cwd(), claudeArgs, {
    program: program.value,
    permissionMode: order.permissionMode ?? null,
  });
  const night = order.isNight ? await beginNight(launch, invocation.env) : undefined;
  if (night?.ok === false) return refused(`Nothing was queued. ${night.problem}`);
  const record = shellRecord(launch, invocation, night?.value.particulars);
  const command = enqueueOf(order, record, invocation);
  const onCheck = wordOnCheck(command.prompts[0]?.check, record.cwd);
  const manager = managerOf(invocation);
  const client = await manager.start(record, claudeArgs);
  const done = client.ok ? await client.value.command(command) : client;
  if (client.ok) client.value.close();
  if (done.ok) return { type: 'stored', session: { record }, command, onCheck, unseen: night?.value.unseen };
  if (client.ok) await manager.end(record);
  if (record.night) await undoNight(record.night);
  return refused(client.ok ? `Nothing was queued: ${done.problem}.` : done.problem);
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
  const since = performance.now();
  for (let last: { input: SessionView['input']; since: number } = { input: null, since }; ; await sleep(100)) {
    const latest = await latestOf(session);
    const { state, input, permissionMode } = latest.view;
    const now = performance.now();
    if (input !== last.input) last = { input, since: now };
    const awaitsMode = state === 'working' && permissionMode === null && now - last.since < MODE_PATIENCE;
    const isKnown = input === 'ready' ? !awaitsMode : input === 'blocked' && now - last.since > DIALOG_PATIENCE;
    if (isKnown || state === 'needs-user' || !isRunning(latest.view) || now - since > START_PATIENCE) return latest;
  }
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
