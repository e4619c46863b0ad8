import { randomBytes } from 'node:crypto';
import * as z from 'zod/mini';
import { Launch } from '../claude/launch';
import { Conversation } from '../core/observation';
import { Quota } from '../core/quota';
import { reservedUntil } from '../core/recovery/schedule';
import { hasPendingWork, initialRecovery, Recovery, stopOf, waitOf } from '../core/recovery/state';
import { RawSettings, readPolicy, type Policy } from '../core/settings/policy';
import { Instant } from '../core/time/clockTime';
import { DAY } from '../core/time/durations';
import { TimelineEntry } from '../core/wording/notices';
import { machineName, type Environment } from '../platform/environment';
import { Night } from '../platform/git/worktree';
import { CheckProcess } from '../platform/processes/check';
import { ProcessIdentity } from '../platform/processes/processList';
import { storedSettings } from './folderSettings';
import { Mode, MODES } from './modes';

/** docs/records.md describes this format. A change that an older record does not satisfy needs a new version. */
export const RECORD_VERSION = 3;

export const Endpoint = z.object({ socket: z.string(), token: z.string() });
export type Endpoint = z.infer<typeof Endpoint>;

export const SessionId = z.string().check(z.regex(/^[\da-f]{8}$/));

/** The `claude` of an outside session, or the one that a session was taken over from. */
export const Outside = z.object({
  /** Names the plugin's files, while a `claude` with the plugin has the conversation open. */
  link: z.nullable(SessionId),
  place: z.enum(['panel', 'terminal', 'background']),
  pid: z.nullable(z.number()),
  /** Claude Code's name for a background session, until a `claude` of ours has taken its place. */
  job: z.nullable(z.string().check(z.regex(/^\w+$/))),
  /** It opened the conversation during our turn, and lacks that turn. */
  isBehind: z.boolean(),
});
export type Outside = z.infer<typeof Outside>;

export const SessionRecord = z.object({
  version: z.literal(RECORD_VERSION),
  id: SessionId,
  name: z.string(),
  mode: Mode,
  origin: z.enum(['editor', 'shell', 'outside']),
  /** A night belongs to the folder that it was queued from, and its Claude works in `night.folder`. */
  cwd: z.string(),
  night: z.nullable(Night),
  launch: Launch,
  /** The settings that the session last had. They count only while the editor's stored ones are missing. */
  settings: z.nullable(RawSettings),
  /** Settings given as flags or variables, which win over the workspace's. */
  overrides: RawSettings,
  machine: z.nullable(z.string()),
  conversation: z.nullable(Conversation),
  /** The one that its `claude` last had open, also before anything of that was saved. */
  opened: z.nullable(Conversation),
  outside: z.nullable(Outside),
  /** A record that says `running` while its host does not was cut short by a crash or a reboot. */
  life: z.enum(['running', 'closed', 'finished']),
  /** Why a background run failed, or why a session was closed against the user's will. */
  failure: z.nullable(z.string()),
  host: z.nullable(z.extend(Endpoint, { process: z.nullable(ProcessIdentity), runtime: z.string() })),
  claude: z.nullable(ProcessIdentity),
  /** A check that is running, so that a later host can end what is left of it. */
  checkProcess: z.nullable(CheckProcess),
  working: z.boolean(),
  crashes: z.number(),
  /** What the user had typed at Claude's prompt and not sent. */
  draft: z.nullable(z.string()),
  quota: z.nullable(Quota),
  recovery: Recovery,
  timeline: z.array(TimelineEntry),
  /** What the webhook has yet to take. */
  unposted: z.array(TimelineEntry),
  createdAt: Instant,
  updatedAt: Instant,
  /** When `recovery` last agreed with the conversation for certain. What the transcript holds after this is news. */
  watchedAt: Instant,
});
export type SessionRecord = z.infer<typeof SessionRecord>;

type Particulars = Pick<SessionRecord, 'name' | 'mode' | 'origin' | 'cwd' | 'launch'>;

export function newRecord(particulars: Particulars & Partial<SessionRecord>): SessionRecord {
  const now = Date.now();
  return {
    version: RECORD_VERSION,
    id: randomBytes(4).toString('hex'),
    night: null,
    settings: null,
    overrides: {},
    machine: machineName(),
    conversation: null,
    opened: null,
    outside: null,
    life: 'running',
    failure: null,
    host: null,
    claude: null,
    checkProcess: null,
    working: false,
    crashes: 0,
    draft: null,
    quota: null,
    recovery: initialRecovery(now),
    timeline: [],
    unposted: [],
    createdAt: now,
    updatedAt: now,
    watchedAt: now,
    ...particulars,
  };
}

export const hasWork = ({ recovery, working }: SessionRecord): boolean => hasPendingWork(recovery, working);

/** Whether a session whose host is gone should be brought back without being asked for. */
export function needsRevival(record: SessionRecord): boolean {
  const { life, mode, recovery } = record;
  return life === 'running' && MODES[mode].lasting && !recovery.hold && hasWork(record);
}

/** The settings of the session's folder, with the flags and variables that the session was given. */
export const policyOf = ({ cwd, settings, overrides }: SessionRecord, env: Environment = {}): Policy =>
  readPolicy(storedSettings(cwd, env, settings ?? {}).raw, overrides).policy;

/** The posts that wait, as far as they are still news. */
export const stillToPost = ({ unposted }: SessionRecord): TimelineEntry[] =>
  unposted.filter(({ at }) => Date.now() - at < DAY);

export const openConversationOf = ({ opened, conversation }: SessionRecord): Conversation | null =>
  opened ?? conversation;

export const isOfThisMachine = ({ machine }: SessionRecord): boolean => machine === null || machine === machineName();

/** The start of the id tells namesakes apart, and the command takes it too. */
export const distinctName = ({ name, id }: Pick<SessionRecord, 'name' | 'id'>, taken: readonly string[]): string =>
  taken.includes(name) ? `${name} #${id.slice(0, 4)}` : name;

/** Why a session with work pending is brought back only if the user asks for that very session. */
export type RevivalBar = { type: 'other-machine' } | { type: 'late'; byMs: number };

export function barOnRevival(record: SessionRecord, now: number): RevivalBar | undefined {
  if (!isOfThisMachine(record)) return { type: 'other-machine' };

  const { phase, queueStart, waived } = record.recovery;
  const reserveEnd = waived.includes('reserve') ? undefined : reservedUntil(record.quota, policyOf(record));
  const times = [record.updatedAt, stopOf(phase)?.resetAt, waitOf(phase)?.chosen?.at, queueStart, reserveEnd];
  const byMs = now - Math.max(...times.map((time) => time ?? 0));
  return byMs > DAY ? { type: 'late', byMs } : undefined;
}
