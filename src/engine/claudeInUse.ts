import { withoutPrompts } from '../claude/args';
import { following } from '../claude/launch';
import { followingTheirs } from '../claude/takeover';
import { SETTLING, type Observation } from '../core/observation';
import { MINUTE } from '../core/time/durations';
import { notice } from '../core/wording/notices';
import type { ClaudeProcess } from '../drivers/driver';
import { identify } from '../platform/processes/processes';
import { MODES } from '../sessions/modes';
import type { Journal } from './journal';

const LONGEST_DRAFT = 100_000;
/** A `claude` that has sat at its prompt this long has not crashed "in a row". */
const STEADY_AFTER_MS = MINUTE;

/**
 * The `claude` that a session uses. It notes in the record what one that takes its place will need: the conversation, the
 * user's choices, and what they have typed and not sent, which is put back into the next.
 */
export class ClaudeInUse {
  private readonly since = performance.now();
  private pid?: number;
  /** `kept` could not be put back, and is offered to copy until the user has moved on. */
  private draft: 'following' | 'to-restore' | 'restoring' | 'kept';

  constructor(
    readonly claude: ClaudeProcess,
    private readonly journal: Journal,
  ) {
    this.draft = journal.record.draft && claude.restoreDraft ? 'to-restore' : 'following';
  }

  /** Nothing is sent until the draft is back. */
  enrich(seen: Observation): Observation {
    const isAway = this.draft === 'restoring' || (this.draft === 'to-restore' && seen.input.state === 'ready');
    return isAway ? { ...seen, input: SETTLING } : seen;
  }

  isSteady({ outcome, busy }: Observation): boolean {
    return outcome === 'finished' || (!busy && performance.now() - this.since > STEADY_AFTER_MS);
  }

  follow(seen: Observation): void {
    const { journal } = this;
    const { launch, mode } = journal.record;
    const { conversation, opened = conversation, permissionMode, model } = this.claude;
    if (conversation !== undefined) journal.update({ conversation });
    if (opened !== undefined) journal.update({ opened });
    const follow = MODES[mode].ownsClaude ? following : followingTheirs;
    const args = withoutPrompts(launch.args, seen.received);
    journal.updateLaunch(follow({ ...launch, args }, { folder: opened?.cwd, permissionMode, model }));
    this.followDraft(seen);
    void this.followProcess();
  }

  /** What stood at the prompt as the user left was their way out, such as `/exit`. */
  onExit(): void {
    if (this.draft === 'following') this.journal.update({ draft: null });
    this.draft = 'kept';
  }

  private async followProcess(): Promise<void> {
    const { journal } = this;
    const { pid } = this.claude;
    if (!pid || pid === this.pid) return;
    this.pid = pid;
    journal.update({ claude: { pid, started: '' } });
    const claude = await identify(pid);
    if (journal.record.claude?.pid !== pid) return;
    journal.update({ claude });
    journal.save();
  }

  private followDraft(seen: Observation): void {
    const { journal, claude } = this;
    if (this.draft === 'to-restore' && claude.look().input.state === 'ready') void this.restore();
    if (this.draft === 'kept' && seen.startedBy === 'user' && seen.busy) this.draft = 'following';
    // While we send, the prompt may hold our own text.
    if (this.draft !== 'following' || journal.record.recovery.phase.name === 'sending') return;
    const { draft } = claude;
    if (draft !== undefined) journal.update({ draft: draft?.slice(0, LONGEST_DRAFT) ?? null });
  }

  private async restore(): Promise<void> {
    this.draft = 'restoring';
    const isBack = await this.claude.restoreDraft?.(this.journal.record.draft ?? '').catch(() => false);
    this.draft = isBack ? 'following' : 'kept';
    const text = "What you had typed at Claude's prompt could not be put back. You can copy it in the editor.";
    if (!isBack) this.journal.notify(notice('draft', 'problem', text));
  }
}
