import fs from 'node:fs';
import * as z from 'zod/mini';
import { configDirOf } from '../claude/environment';
import { holdersOf } from '../claude/files/holders';
import { readJson, replaceFile } from '../platform/files';
import { withLock } from '../platform/locks';
import { statePath, writablePath } from '../platform/stateFolder';
import { MODES } from '../sessions/modes';
import { hasNoHost } from '../sessions/probe';
import { openConversationOf, SessionId } from '../sessions/record';
import { storedRecord } from '../sessions/store';
import type { Journal } from './journal';

// Only the session that holds a conversation's lease sends anything to it.

const LeaseFile = z.object({ session: SessionId });

const sessionWithLease = (conversationId: string): string | undefined =>
  readJson(statePath('leases', conversationId), LeaseFile)?.session;

/** A lease lapses when its session has lost its host for certain, or has moved to another conversation. */
async function nameIfValid(session: string, conversationId: string): Promise<string | undefined> {
  const stored = storedRecord(session);
  if (!stored || openConversationOf(stored)?.id !== conversationId) return undefined;
  return (await hasNoHost(stored)) ? undefined : stored.name;
}

/** Takes the lease if it is free. Gives the name of the session that has it otherwise. */
async function claimLease(conversationId: string, session: string): Promise<string | undefined> {
  if (sessionWithLease(conversationId) === session) return undefined;
  return withLock(`lease-${conversationId}`, async () => {
    const owner = sessionWithLease(conversationId);
    const other = owner && owner !== session ? await nameIfValid(owner, conversationId) : undefined;
    if (!other) replaceFile(writablePath('leases', conversationId), JSON.stringify({ session }), { fsync: false });
    return other;
  });
}

function releaseLease(conversationId: string, session: string): void {
  if (sessionWithLease(conversationId) === session) fs.rmSync(statePath('leases', conversationId), { force: true });
}

/** A session's hold on its conversation, which follows it from one conversation to the next. */
export class Lease {
  private conversationId?: string;

  constructor(
    private readonly journal: Journal,
    private readonly env: Record<string, string>,
  ) {}

  /** To be called once the record is saved, since others read the conversation there. */
  follow(): void {
    const id = openConversationOf(this.journal.record)?.id;
    if (id === this.conversationId) return;
    this.release();
    this.conversationId = id;
    void this.obstacle();
  }

  /** Why this session may not send to its conversation now. */
  async obstacle(): Promise<string | undefined> {
    const { id, mode } = this.journal.record;
    const conversation = openConversationOf(this.journal.record);
    if (!conversation) return undefined;
    // A disk that takes no lease must not cost the night.
    const other = await claimLease(conversation.id, id).catch(() => undefined);
    if (other) return `the session ${other} has the same conversation open`;
    // A background run starts a `claude` for each try.
    const [holder] = MODES[mode].hasResult ? await holdersOf(configDirOf(this.env), conversation.id) : [];
    return holder && `its conversation is open in another Claude (process ${holder.pid})`;
  }

  release(): void {
    if (this.conversationId) releaseLease(this.conversationId, this.journal.record.id);
  }
}
