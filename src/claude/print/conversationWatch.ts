import type { Conversation } from '../../core/observation';
import { ClaudeFiles } from '../files/claudeFiles';
import { conversationsChangedSince, isResumable, locate } from '../files/conversations';

/** The session file goes with its process, and a run that meets a limit names its conversation for only some 100 ms. */
const LOOK_MS = 15;

/** Finds out which conversation a `claude -p` has chosen by itself, as under `-c`. Text output does not name it. */
export class ConversationWatch {
  private found?: Conversation;
  private readonly since = Date.now();
  private readonly files: ClaudeFiles;
  private readonly timer = setInterval(() => this.look(), LOOK_MS).unref();

  /** To be made before the process starts. */
  constructor(
    private readonly configDir: string,
    private readonly cwd: string,
    pid: () => number,
  ) {
    this.files = new ClaudeFiles(configDir, pid);
  }

  /** To be called once the process has ended. Undefined where it could be another's. */
  end(): Conversation | undefined {
    this.look();
    clearInterval(this.timer);
    return this.found;
  }

  /** A run that saves has written to its conversation, so if only one has changed, it is that one. */
  onlyChanged(): Conversation | undefined {
    const changed = conversationsChangedSince(this.configDir, this.cwd, this.since);
    return changed.length === 1 ? changed[0] : undefined;
  }

  private look(): void {
    const id = this.files.read()?.conversationId;
    const named = id && locate(this.configDir, { id, cwd: this.cwd });
    // The file first bears a provisional id, under which nothing is saved.
    if (named && isResumable(this.configDir, named)) this.found = named;
    if (this.found) clearInterval(this.timer);
  }
}
