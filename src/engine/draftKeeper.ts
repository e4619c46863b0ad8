import { SETTLING, type Observation } from '../core/observation';
import { notice } from '../core/wording/notices';
import type { ClaudeProcess } from '../drivers/driver';
import type { Journal } from './journal';

const LONGEST_DRAFT = 100_000;

/** Stores what the user has typed and not sent, and puts it back into the next `claude`. */
export class DraftKeeper {
  /** `kept` could not be put back, and is offered to copy until the user has moved on. */
  private stage: 'following' | 'to-restore' | 'restoring' | 'kept';

  constructor(
    private readonly claude: ClaudeProcess,
    private readonly journal: Journal,
  ) {
    this.stage = journal.record.draft && claude.restoreDraft ? 'to-restore' : 'following';
  }

  /** Nothing is sent until the draft is back. */
  enrich(seen: Observation): Observation {
    const isAway = this.stage === 'restoring' || (this.stage === 'to-restore' && seen.input.state === 'ready');
    return isAway ? { ...seen, input: SETTLING } : seen;
  }

  follow(seen: Observation): void {
    const { journal, claude } = this;
    if (this.stage === 'to-restore' && claude.look().input.state === 'ready') void this.restore();
    if (this.stage === 'kept' && seen.startedBy === 'user' && seen.busy) this.stage = 'following';
    // While we send, the prompt may hold our own text.
    if (this.stage !== 'following' || journal.record.recovery.phase.name === 'sending') return;
    const { draft } = claude;
    if (draft !== undefined) journal.update({ draft: draft?.slice(0, LONGEST_DRAFT) ?? null });
  }

  /** What stood at the prompt as the user left was their way out, such as `/exit`. */
  onExit(): void {
    if (this.stage === 'following') this.journal.update({ draft: null });
    this.stage = 'kept';
  }

  private async restore(): Promise<void> {
    this.stage = 'restoring';
    const isBack = await this.claude.restoreDraft?.(this.journal.record.draft ?? '').catch(() => false);
    this.stage = isBack ? 'following' : 'kept';
    const text = "What you had typed at Claude's prompt could not be put back. You can copy it in the editor.";
    if (!isBack) this.journal.notify(notice('draft', 'problem', text));
  }
}
