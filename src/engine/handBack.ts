import { jobOf } from '../core/recovery/state';
import { notice } from '../core/wording/notices';
import { endProcessTree } from '../platform/processes/processes';
import { writeOrders } from '../sessions/link/files';
import type { Journal } from './journal';
import type { Runner } from './runner';
import type { Whereabouts } from './whereabouts';

const STILL_AT_WORK =
  'You have opened this conversation again while Claude Auto is at work on it. It finishes this turn, and then hands over.';

/** Ends our `claude`, after its turn, when the user has opened the conversation in one of their own. */
export class HandBack {
  isWanted = false;

  constructor(
    private readonly journal: Journal,
    private readonly runner: Runner,
  ) {}

  /** True once the conversation is the user's again. */
  async follow(where: Whereabouts): Promise<boolean> {
    const { journal, runner, isWanted: wasWanted } = this;
    this.isWanted = where.in !== 'none';
    if (!this.isWanted || !runner.claude) return false;
    const { working, recovery, claude } = journal.record;
    if (working || jobOf(recovery.phase)) {
      if (!wasWanted) journal.warn(STILL_AT_WORK);
      // The line shows only while the orders are fresh.
      if (where.in === 'link')
        writeOrders(where.link.state.link, { host: 'present', statusLine: STILL_AT_WORK }, where.link.state.heard);
      return false;
    }
    runner.use(undefined);
    await endProcessTree(claude);
    this.isWanted = false;
    journal.update({ mode: 'outside', claude: null });
    const stale = wasWanted ? ' Open it once more there to see the latest turn.' : '';
    journal.notify(notice('revived', 'info', `The conversation is back in the Claude that you have opened.${stale}`));
    return true;
  }
}
