import { configDirOf } from '../../claude/environment';
import { holdersOf } from '../../claude/files/holders';
import { fail, succeed, type Result } from '../../core/result';
import { oneLine } from '../../core/text';
import type { Environment } from '../../platform/environment';
import { isWithin } from '../../platform/files';
import type { Listed } from '../../sessions/atRest';
import { listSessions } from '../../sessions/listing';
import { MODES } from '../../sessions/modes';
import { isPendingNight } from '../../sessions/night';
import { hasWork, isOfThisMachine, needsRevival, type SessionRecord } from '../../sessions/record';
import { sweep } from '../../sessions/sweep';
import { say } from '../output';

/** Every session that can be read. The others are named on standard error. */
export async function allSessions(): Promise<Listed[]> {
  const hostless = await sweep(say);
  const { sessions, problems } = await listSessions();
  for (const problem of problems) say(problem);
  return sessions.map((session) => ({ ...session, isHostGone: hostless.includes(session.record.id) }));
}

export const labelOf = ({ name, id }: SessionRecord): string => `${oneLine(name, 80)} [${id}]`;

/** The command that goes on with a session which has no `claude`. Attaching lets go of nothing that is held. */
export const restartCommand = ({ id, mode }: Pick<SessionRecord, 'id' | 'mode'>, isHeld: boolean): string =>
  `"claude-auto session ${MODES[mode].hasTerminal && !isHeld ? 'attach' : 'resume'} ${id}"`;

type Test = (session: Listed) => boolean;

const isRunning: Test = ({ record, isHostGone }) => record.life === 'running' && !isHostGone;

/** A session of ours that does not run is an outside one once the user opens its conversation elsewhere. */
export const isOutside: Test = (session) =>
  !MODES[session.record.mode].ownsClaude || (session.link !== undefined && !isRunning(session));

const isOpen: Test = (session) => isRunning(session) || needsRevival(session.record) || session.link !== undefined;
const isIn =
  (folder: string): Test =>
  ({ record }) =>
    isOfThisMachine(record) &&
    [record.cwd, record.night?.folder].some((each) => each && isWithin(folder, each) && isWithin(each, folder));

const isNight: Test = ({ record }) => record.night !== null;
const isPending: Test = ({ record }) => hasWork(record);

/** Those that pass the test, or all of them if none does. */
function preferring(sessions: Listed[], test: Test): Listed[] {
  const preferred = sessions.filter(test);
  return preferred.length > 0 ? preferred : sessions;
}

/** The open sessions, or else the one that was closed last. */
function current(sessions: Listed[]): Listed[] {
  const open = sessions.filter(isOpen);
  return open.length > 0 ? open : sessions.toSorted((a, b) => a.record.updatedAt - b.record.updatedAt).slice(-1);
}

function onlyOne(sessions: Listed[], ifNone = 'There is no session.'): Result<Listed> {
  const [only, second] = sessions;
  if (!only) return fail(ifNone);
  if (!second) return succeed(only);
  const choices = sessions.map(({ record }) => `${record.id} (${oneLine(record.name, 80)}, in ${record.cwd})`);
  return fail(`Name one of these sessions: ${choices.join(', ')}`);
}

/** By its id, its name, the start of its id, or its name without the part in brackets, in that order. */
export function namedSession(sessions: Listed[], typed: string): Result<Listed> {
  const wanted = typed.trim().toLowerCase();
  const nameOf = ({ record }: Listed): string => record.name.trim().toLowerCase();
  // The editor tells namesakes apart by `#` and the start of the id.
  const idStart = /(?:^| )#([\da-f]+)$/.exec(wanted)?.[1] ?? wanted;
  const found = [
    sessions.filter(({ record }) => record.id === wanted),
    preferring(
      sessions.filter((session) => nameOf(session) === wanted),
      isOpen,
    ),
    sessions.filter(({ record }) => wanted !== '' && record.id.startsWith(idStart)),
    preferring(
      sessions.filter((session) => nameOf(session).replace(/ \([^()]*\)$/, '') === wanted),
      isOpen,
    ),
  ].find((matches) => matches.length > 0);
  return onlyOne(
    found ?? [],
    `There is no session ${wanted ? typed : 'with an empty name'}. "claude-auto status" lists them.`,
  );
}

/** For `attach`, `logs` and `end`: the only session of ours that is running, else the only one of ours. */
export function onlyOwnSession(sessions: Listed[]): Result<Listed> {
  const own = sessions.filter((session) => !isOutside(session));
  const ofThisMachine = preferring(own, ({ record }) => isOfThisMachine(record));
  const ifNone =
    sessions.length > 0 ? 'There are only outside sessions. Name one: "claude-auto status" lists them.' : undefined;
  return onlyOne(preferring(ofThisMachine, isRunning), ifNone);
}

/** This folder's session, else the only one. A night counts only while it has work pending, or stands alone. */
export function nearestSession(sessions: Listed[], folder: string): Result<Listed> {
  const here = sessions.filter(isIn(folder));
  return onlyOne(here.length > 0 ? current(besideNights(here)) : preferring(sessions, isOpen));
}

const besideNights = (here: Listed[]): Listed[] =>
  here.some(({ record }) => isPendingNight(record))
    ? here.filter(isPending)
    : preferring(here, (each) => !isNight(each));

/** The same, for the report: one that has had tasks comes first. Beside a night, it is the one that has had them last. */
export function reportedSession(sessions: Listed[], folder: string): Result<Listed> {
  const here = sessions.filter(isIn(folder)).filter(({ record }) => record.recovery.tasks.length > 0);
  if (here.length === 0) return nearestSession(sessions, folder);
  if (!here.some(isNight)) return onlyOne(current(here));
  const lastTaskAt = ({ record }: Listed): number =>
    Math.max(record.createdAt, ...record.recovery.tasks.map(({ startedAt }) => startedAt ?? 0));
  return onlyOne(
    preferring(here, isPending)
      .toSorted((a, b) => lastTaskAt(a) - lastTaskAt(b))
      .slice(-1),
  );
}

/** Our own session in this folder that takes tasks and is no night, or undefined where there is none. */
export function sessionForTasks(sessions: Listed[], folder: string): Result<Listed | undefined> {
  const takesTasks: Test = (session) =>
    !isOutside(session) && !isNight(session) && MODES[session.record.mode].takesTasks;
  const candidates = current(sessions.filter(isIn(folder)).filter(takesTasks));
  return candidates.length === 0 ? succeed(undefined) : onlyOne(candidates);
}

/** This folder's night, while it has work pending. */
export const pendingNight = (sessions: Listed[], folder: string): Listed | undefined =>
  sessions.filter(isIn(folder)).findLast(({ record }) => isPendingNight(record));

/** The session whose Claude has run this command, as with `!` or its Bash tool, unless that was for another folder. */
export function enclosingSession(sessions: Listed[], folder: string, env: Environment): Listed | undefined {
  const { CLAUDE_CODE_SESSION_ID: conversation, CLAUDE_AUTO_SESSION: ours } = env;
  const here = sessions.filter(isOpen).filter(({ record, link }) => {
    const roots = [record.cwd, record.conversation?.cwd, link?.state.conversation.cwd];
    return roots.some((root) => root && isWithin(root, folder));
  });
  const holds: Test = ({ record, link }) => (link?.state ?? record).conversation?.id === conversation;
  return (conversation ? here.find(holds) : undefined) ?? here.find(({ record }) => record.id === ours);
}

const OUT_OF_REACH =
  'This command runs inside a Claude that Claude Auto cannot reach, and starts no second one. Run "claude-auto --install-plugin" and then /reload-plugins, or queue from a shell of your own.';

async function isInsideClaude(env: Environment): Promise<boolean> {
  const conversation = env.CLAUDE_CODE_SESSION_ID;
  return conversation !== undefined && (await holdersOf(configDirOf(env), conversation)).length > 0;
}

/** The session that `queue` is about, or undefined where it would begin one. */
export async function sessionToQueueIn(id: string | undefined, isNight: boolean): Promise<Result<Listed | undefined>> {
  const sessions = await allSessions();
  if (id !== undefined) return namedSession(sessions, id);
  if (isNight) return succeed(pendingNight(sessions, process.cwd()));
  const enclosing = enclosingSession(sessions, process.cwd(), process.env);
  if (enclosing) return succeed(enclosing);
  const ofFolder = sessionForTasks(sessions, process.cwd());
  return ofFolder.ok && !ofFolder.value && (await isInsideClaude(process.env)) ? fail(OUT_OF_REACH) : ofFolder;
}
