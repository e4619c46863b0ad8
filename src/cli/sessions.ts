import fs from 'node:fs';
import { formatDuration } from '../core/durations';
import { asPlainText } from '../core/keys';
import { fail, type Result, succeed } from '../core/result';
import { HostClient } from '../session/client';
import { logPath } from '../session/paths';
import { endProcessTree } from '../session/processes';
import { hostIsRunning, needsRevival, type SessionRecord } from '../session/record';
import { readRecords, removeRecord } from '../session/store';
import { sweep } from '../session/sweep';
import { type SessionView, viewOf } from '../session/view';
import { attachCommand } from './interactive';
import type { Invocation } from './invocation';
import { EXIT, refuse, say } from './output';

const STATUS_TIMEOUT_MS = 3000;

function listRecords(): SessionRecord[] {
  sweep();
  const { records, problems } = readRecords();
  for (const problem of problems) say(problem);
  return records;
}

async function stateOf(record: SessionRecord): Promise<Omit<SessionView, 'state'> & { state: string }> {
  if (!record.host || !hostIsRunning(record)) {
    return {
      ...viewOf(record),
      state: needsRevival(record) ? 'lost' : record.life === 'finished' ? 'finished' : 'closed',
    };
  }
  const client = await HostClient.connect(record.host, STATUS_TIMEOUT_MS);
  if (!client.ok) return { ...viewOf(record), state: 'unreachable', reason: client.problem };
  client.value.close();
  return client.value.view ?? viewOf(record);
}

export async function statusCommand(args: string[]): Promise<number> {
  if (args.some((arg) => arg !== '--json')) return refuse('usage: claude-auto status [--json]', EXIT.usage);
  const iso = (at: number | null): string | null => (at === null ? null : new Date(at).toISOString());
  const describe = async (record: SessionRecord) => {
    const { state, reason, kind, resetAt, resumeAt, paused, attached, queue } = await stateOf(record);
    const { id, name, cwd, mode, conversation } = record;
    const times = { resetAt: iso(resetAt), resumeAt: iso(resumeAt) };
    return {
      id,
      name,
      cwd,
      mode,
      state,
      reason,
      kind,
      ...times,
      paused,
      attached,
      queued: queue.length,
      conversationId: conversation?.id ?? null,
    };
  };
  const sessions = await Promise.all(listRecords().map(describe));
  const lines = sessions.map(({ id, cwd, state, reason, resumeAt, queued, attached, mode }) => {
    const remarks = [
      resumeAt && state === 'waiting' ? `resumes in ${formatDuration(Date.parse(resumeAt) - Date.now())}` : reason,
      queued > 0 && `${queued} queued`,
      mode === 'print' ? 'background run' : !attached && 'no window',
    ];
    return asPlainText(`${id}  ${state.padEnd(11)}  ${cwd}  ${remarks.filter(Boolean).join(', ')}`).trimEnd();
  });
  process.stdout.write(`${args.length > 0 ? JSON.stringify(sessions) : lines.join('\n') || 'No sessions.'}\n`);
  return 0;
}

export async function sessionCommand([action, id, ...more]: string[], invocation: Invocation): Promise<number> {
  if (!['attach', 'logs', 'end'].includes(action ?? '') || more.length > 0) {
    return refuse('usage: claude-auto session attach|logs|end [id]', EXIT.usage);
  }
  // A log is kept for some days after its session.
  if (action === 'logs' && id && /^[\da-f]{8}$/.test(id) && fs.existsSync(logPath(id))) return printLog(id);
  const chosen = chooseSession(listRecords(), id);
  if (!chosen.ok) return refuse(chosen.problem, EXIT.failed);
  if (action === 'logs') return printLog(chosen.value.id);
  return action === 'end' ? endSession(chosen.value) : attachCommand(chosen.value, invocation);
}

function chooseSession(records: SessionRecord[], id: string | undefined): Result<SessionRecord> {
  const named = records.filter((record) => record.id.startsWith(id?.trim().toLowerCase() ?? ''));
  const running = named.filter(hostIsRunning);
  const [only, second] = id === undefined && running.length > 0 ? running : named;
  if (!only)
    return fail(
      id === undefined ? 'There is no session.' : `There is no session ${id}. "claude-auto status" lists them.`,
    );
  return second
    ? fail(`Name one of these sessions: ${named.map((record) => `${record.id} (${record.cwd})`).join(', ')}`)
    : succeed(only);
}

function printLog(id: string): number {
  for (const file of [`${logPath(id)}.old`, logPath(id)])
    if (fs.existsSync(file)) process.stdout.write(fs.readFileSync(file));
  return 0;
}

async function endSession(record: SessionRecord): Promise<number> {
  if (record.host && hostIsRunning(record)) {
    const client = await HostClient.connect(record.host);
    if (!client.ok) return refuse(client.problem, EXIT.failed);
    await client.value.end();
  }
  removeRecord(record);
  await endProcessTree(record.claude);
  return 0;
}
