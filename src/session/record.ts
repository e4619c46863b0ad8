import { randomBytes } from 'node:crypto';
import * as z from 'zod/mini';
import { TimelineEntry } from '../core/notices';
import { RawSettings } from '../core/policy';
import { initialRecovery, Recovery } from '../core/recovery/state';
import { hasPendingWork } from '../core/recovery/status';
import { isRunning, ProcessIdentity } from './processes';

/** docs/records.md describes this format. A change that an older record does not satisfy needs a new version. */
export const RECORD_VERSION = 1;

export const Endpoint = z.object({ socket: z.string(), token: z.string() });
export type Endpoint = z.infer<typeof Endpoint>;

/** The id reaches a command line and a file name. */
export const Conversation = z.object({ id: z.string().check(z.regex(/^\w[\w-]*$/)), cwd: z.string() });
export type Conversation = z.infer<typeof Conversation>;

export const SessionRecord = z.object({
  version: z.literal(RECORD_VERSION),
  id: z.string().check(z.regex(/^[\da-f]{8}$/)),
  name: z.string(),
  mode: z.enum(['interactive', 'print', 'demo']),
  origin: z.enum(['editor', 'shell']),
  cwd: z.string(),
  program: z.string(),
  /** Without any prompt or choice of conversation. */
  args: z.array(z.string()),
  configDir: z.nullable(z.string()),
  /** Settings given as flags or variables, which win over the workspace's. */
  overrides: RawSettings,
  conversation: z.nullable(Conversation),
  /** A record that says `running` while its host does not was cut short by a crash or a reboot. */
  life: z.enum(['running', 'closed', 'finished']),
  host: z.nullable(z.extend(Endpoint, { process: z.nullable(ProcessIdentity), runtime: z.string() })),
  claude: z.nullable(ProcessIdentity),
  working: z.boolean(),
  crashes: z.number(),
  recovery: Recovery,
  timeline: z.array(TimelineEntry),
  createdAt: z.number(),
  updatedAt: z.number(),
});
export type SessionRecord = z.infer<typeof SessionRecord>;

type Particulars = Pick<SessionRecord, 'name' | 'mode' | 'origin' | 'cwd' | 'program' | 'args' | 'configDir'>;

export function newRecord(particulars: Particulars & Partial<SessionRecord>): SessionRecord {
  const now = Date.now();
  return {
    version: RECORD_VERSION,
    id: randomBytes(4).toString('hex'),
    overrides: {},
    conversation: null,
    life: 'running',
    host: null,
    claude: null,
    working: false,
    crashes: 0,
    recovery: initialRecovery(now),
    timeline: [],
    createdAt: now,
    updatedAt: now,
    ...particulars,
  };
}

export const hostIsRunning = (record: SessionRecord): boolean => isRunning(record.host?.process ?? null);

/** Whether a session whose host is gone should be brought back without being asked for. */
export function needsRevival(record: SessionRecord): boolean {
  return record.life === 'running' && record.mode !== 'demo' && hasPendingWork(record.recovery, record.working);
}
