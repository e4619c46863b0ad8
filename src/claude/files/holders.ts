import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { namesIn, readJson } from '../../platform/files';
import { beganAfter, identify, pidExists } from '../../platform/processes/processes';

const SessionFile = z.object({
  pid: z.int().check(z.minimum(2)),
  sessionId: z.string(),
  startedAt: z.number(),
  procStart: z.optional(z.string()),
  pidDomain: z.optional(z.string()),
  /** Of a background session. It names a folder. */
  jobId: z.catch(z.optional(z.string().check(z.regex(/^\w+$/))), undefined),
});

type SessionFile = z.infer<typeof SessionFile>;

/** A killed `claude` leaves its file, and its pid may be another process's by now. In doubt it counts as running. */
async function isRunning({ pid, startedAt, procStart, pidDomain }: SessionFile): Promise<boolean> {
  if (!pidExists(pid)) return false;
  if (process.platform !== 'linux') return !(await beganAfter(pid, startedAt));
  const isElsewhere = pidDomain?.includes('pid:[') && !pidDomain.endsWith(fs.readlinkSync('/proc/self/ns/pid'));
  const { started } = await identify(pid);
  return !isElsewhere && started !== '' && (procStart === undefined || started.endsWith(`:${procStart}`));
}

/** The files of each running `claude` that has the conversation open, with or without our plugin. */
export async function holdersOf(configDir: string, conversationId: string): Promise<SessionFile[]> {
  const folder = path.join(configDir, 'sessions');
  const named = namesIn(folder)
    .filter((name) => /^\d+\.json$/.test(name))
    .flatMap((name) => readJson(path.join(folder, name), SessionFile) ?? [])
    .filter(({ sessionId }) => sessionId === conversationId);
  const running = await Promise.all(named.map(isRunning));
  return named.filter((_, index) => running[index]);
}
