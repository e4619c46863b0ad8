import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { Conversation } from '../../core/observation';
import { modifiedAt, namesIn } from '../../platform/files';
import { processTree } from '../../platform/processes/processes';
import type { Transcript } from './transcript';
import { TranscriptTail } from './transcriptTail';

/** What the CLI's own files say. */
export interface Files {
  conversationId: string;
  busy: boolean;
  transcript: Transcript;
}

const SessionFile = z.object({ sessionId: Conversation.shape.id, cwd: z.string(), status: z.optional(z.string()) });

/** Reads what Claude Code writes about one of its processes: which conversation it is in, and how that stands. */
export class ClaudeFiles {
  /** Set once there is something to resume. It follows `/clear`. */
  conversation: Conversation | null | undefined;
  /** The same, also before anything of it is saved. */
  opened?: Conversation;
  private sessionFile?: string;
  private searched = '';
  private tail?: TranscriptTail;
  private readonly folder: string;
  /** What earlier processes have left, one of which may have had the same pid. */
  private readonly leftOver: Set<string>;

  /** To be made before the process starts. On Windows its pid is 0 at first. */
  constructor(
    private readonly configDir: string,
    private readonly pid: () => number,
  ) {
    this.folder = path.join(configDir, 'sessions');
    this.leftOver = new Set(namesIn(this.folder).map((name) => this.versionOf(name)));
  }

  read(): Files | undefined {
    const session = this.readSessionFile();
    if (session && session.sessionId !== this.tail?.conversation.id) {
      this.tail = new TranscriptTail(this.configDir, { id: session.sessionId, cwd: session.cwd });
    }
    if (!this.tail) return undefined;
    const transcript = this.tail.read();
    // The folder follows /cd and the EnterWorktree tool.
    this.opened = session ? { id: session.sessionId, cwd: session.cwd } : this.opened;
    this.conversation = (transcript && this.opened) ?? null;
    return {
      conversationId: this.tail.conversation.id,
      busy: session?.status === 'busy',
      transcript: transcript ?? {},
    };
  }

  private readSessionFile(): z.infer<typeof SessionFile> | undefined {
    try {
      if (!this.sessionFile) this.findSessionFile();
      return this.sessionFile ? SessionFile.parse(JSON.parse(fs.readFileSync(this.sessionFile, 'utf8'))) : undefined;
    } catch {
      return undefined; // Half written, gone, or in a form that we do not know.
    }
  }

  /** The file bears the pid of the real program, which a shim starts as its child. */
  private findSessionFile(): void {
    const own = this.pid();
    const names = namesIn(this.folder).filter((name) => !this.leftOver.has(this.versionOf(name)));
    if (own === 0 || names.length === 0 || names.join() === this.searched) return;
    this.searched = names.join();
    const choose = (pids: number[]): void => {
      const name = pids.map((pid) => `${pid}.json`).find((each) => names.includes(each));
      this.sessionFile ??= name && path.join(this.folder, name);
    };
    choose([own]);
    if (!this.sessionFile) void processTree(own).then((tree) => choose(tree.map(({ pid }) => pid)));
  }

  private versionOf(name: string): string {
    return `${name} ${modifiedAt(path.join(this.folder, name))}`;
  }
}
