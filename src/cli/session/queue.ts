import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { configDirOf } from '../../claude/environment';
import { holdersOf } from '../../claude/files/holders';
import { findClaude } from '../../claude/findClaude';
import { newLaunch } from '../../claude/launch';
import type { Command } from '../../core/recovery/events';
import { fail, succeed } from '../../core/result';
import { queueOf } from '../../core/tasks/task';
import { counted } from '../../core/text';
import { SECOND } from '../../core/time/durations';
import type { Environment } from '../../platform/environment';
import { realPath } from '../../platform/files';
import { takeLock } from '../../platform/locks';
import type { Listed } from '../../sessions/atRest';
import { launchSettings } from '../../sessions/folderSettings';
import { currentView, listSessions } from '../../sessions/listing';
import { MODES } from '../../sessions/modes';
import { readRecord } from '../../sessions/store';
import type { SessionView } from '../../sessions/view';
import { askIfMeant } from '../ask';
import { managerOf, shellRecord, type Invocation } from '../invocation';
import { EXIT, print, refuse, say } from '../output';
import { timeOf, type Arguments } from './arguments';
import { allSessions, enclosingSession, labelOf, namedSession, sessionForTasks } from './choose';
import { clearQueue, editQueue } from './editQueue';
import { promptOfText, promptsOfFile } from './prompts';
import { adviceOnQueue, whyQueueWaits } from './queueAdvice';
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
  const fresh = switches.has('--fresh');
  const prompts = given.value.map(({ text, title }) => ({ id: randomUUID(), text, title, ...(fresh && { fresh }) }));
  return enqueue(id, { type: 'enqueue', prompts, at: at.value }, invocation);
}

/** The flags that are given, but for the one that only names the session. */
const flagsOf = ({ values, switches }: Arguments): string[] =>
  [...Object.keys(values), ...switches].filter((flag) => flag !== '--session');

function misuseOf(args: Arguments): string | undefined {
  const flags = flagsOf(args);
  const [hasText, hasFile] = [args.word !== undefined, flags.includes('--file')];
  const alone = flags.find((flag) => flag === '--edit' || flag === '--clear');
  if (alone && (hasText || flags.length > 1)) return `${alone} takes no text, and no flag but --session.`;
  if (hasText && hasFile) return 'Give a text or --file, not both.';
  const ofFile = flags.find((flag) => ['--split', '--no-context', '--dry-run'].includes(flag));
  if (ofFile && !hasFile) return `${ofFile} needs --file.`;
  const ofTasks = flags.find((flag) => flag !== '--at' && flag !== alone);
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

async function choose(id: string | undefined): Promise<ReturnType<typeof sessionForTasks>> {
  const sessions = await allSessions();
  if (id !== undefined) return namedSession(sessions, id);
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
  const chosen = await choose(values['--session']);
  if (!chosen.ok) return refuse(chosen.problem, EXIT.failed);
  const session = chosen.value;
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

async function enqueue(id: string | undefined, command: Enqueue, invocation: Invocation): Promise<number> {
  // Of two commands at once in a folder, the second must find the session that the first has started.
  const release = await takeLock(`queue-${createHash('sha1').update(realPath(process.cwd())).digest('hex')}`);
  let stored: Stored | Refused;
  try {
    stored = await store(id, command, invocation);
  } finally {
    await release().catch(() => {});
  }
  if (stored.type === 'refused') return refuse(stored.problem, stored.exitCode);
  const { session, before } = stored;
  const { record } = session;
  const { prompts } = command;
  if (!before) print(`Started the session ${labelOf(record)}. "claude-auto session attach ${record.id}" shows it.`);
  const each = prompts.length > 1 ? 'each ' : '';
  const fresh = prompts[0]?.fresh ? `, ${each}in a new conversation` : '';
  const earlier = before ? queueOf(before).length : 0;
  const ahead = earlier > 0 ? ` ${counted(earlier, 'earlier prompt')} will go first.` : '';
  print(`Queued ${counted(prompts.length, 'prompt')} to ${labelOf(record)}${fresh}.${ahead}`);

  const kept = before && isOver(record, before) && keptFromEarlier(record, invocation.env);
  if (kept) say(kept);

  const isStarting = !before || before.state === 'lost' || before.state === 'closed';
  const after = await (isStarting ? waitForStart(session) : latestOf(session));
  const why = whyQueueWaits(after.view, record.id);
  if (why) print(why);
  const isFirst = !before || before.tasks.length === 0;
  for (const advice of adviceOnQueue({ ...after, prompts, isFirst, invocation })) say(advice);
  return 0;
}

/** A session that has taken the prompts, and how it stood before, unless it is new. */
interface Stored {
  type: 'stored';
  session: Listed;
  before?: SessionView;
}

interface Refused {
  type: 'refused';
  problem: string;
  exitCode: number;
}

const refused = (problem: string, exitCode: number = EXIT.failed): Refused => ({ type: 'refused', problem, exitCode });

async function store(id: string | undefined, command: Enqueue, invocation: Invocation): Promise<Stored | Refused> {
  const chosen = await choose(id);
  if (!chosen.ok) return refused(chosen.problem);
  const session = chosen.value;
  if (!session) return start(command, invocation);
  const notQueued = (problem: string): Refused =>
    refused(`Nothing was queued to ${labelOf(session.record)}: ${problem}.`);
  if (!MODES[session.record.mode].takesTasks) return notQueued('a background run or a demo has no queue');
  const before = await currentView(session);
  const hasEnded = isOver(session.record, before);
  const isNamed = id !== undefined;
  if (hasEnded && !isNamed && isOfOtherAccount(session.record, invocation.env)) return start(command, invocation);
  const stale = !isNamed && staleWorkIn(session.record, before);
  if (stale) return notQueued(stale);
  const record = hasEnded ? { ...session.record, overrides: invocation.overrides } : session.record;
  const done = await send({ ...session, record }, before, command, invocation);
  return done.ok ? { type: 'stored', session, before } : notQueued(done.problem);
}

async function start(command: Enqueue, invocation: Invocation): Promise<Stored | Refused> {
  const { claudePath, claudeArgs } = launchSettings(process.cwd(), invocation.env);
  const program = findClaude(claudePath, invocation.env);
  if (!program.ok) return refused(program.problem, EXIT.notFound);
  const record = shellRecord(newLaunch(process.cwd(), claudeArgs, { program: program.value }), invocation);
  const manager = managerOf(invocation);
  const client = await manager.start(record, claudeArgs);
  if (!client.ok) return refused(client.problem);
  const done = await client.value.command(command);
  client.value.close();
  if (done.ok) return { type: 'stored', session: { record } };
  await manager.end(record);
  return refused(`Nothing was queued: ${done.problem}.`);
}

async function latestOf(listed: Listed): Promise<{ session: Listed; view: SessionView }> {
  const stored = readRecord(listed.record.id);
  const session = stored?.ok ? { ...listed, record: stored.value } : listed;
  return { session, view: await currentView(session) };
}

/** How long to wait for `claude`. With no prompt going out, only the plugin can show that it is up, so the wait is short. */
const START_PATIENCE = { working: 15 * SECOND, otherwise: 5 * SECOND };
/** Claude's permission mode shows in its transcript a moment after the first prompt. */
const MODE_PATIENCE = SECOND;

/** Gives `claude` a moment to come up, since whoever queues a night's work must hear of a dialog before they leave. */
async function waitForStart(session: Listed): ReturnType<typeof latestOf> {
  const since = performance.now();
  for (let begunAt = Infinity; ; await sleep(100)) {
    const latest = await latestOf(session);
    const { state, linked, permissionMode, paused } = latest.view;
    const now = performance.now();
    if (
      latest.session.record.working ||
      latest.session.record.recovery.inHand?.taskId !== session.record.recovery.inHand?.taskId
    )
      begunAt = Math.min(begunAt, now);
    const isUp = permissionMode !== null || now - begunAt > MODE_PATIENCE || (linked && state !== 'working');
    const isStuck = paused || !['working', 'waiting', 'idle'].includes(state);
    if (isUp || isStuck || now - since > START_PATIENCE[state === 'working' ? state : 'otherwise']) return latest;
  }
}
