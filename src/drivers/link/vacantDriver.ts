import { NOTHING_SEEN, type Input, type Observation } from '../../core/observation';
import type { Delivery } from '../../core/recovery/events';
import type { Stop } from '../../core/stop';
import { GAVE_WAY, type ClaudeProcess } from '../driver';

interface Options {
  input(): Input;
  /** The stop at which the session stands. With no `claude` to look at, only the transcript can end it. */
  stop(): Stop | undefined;
  /** Something is due. It goes to whichever driver takes this one's place. */
  onDue(): Promise<void>;
}

/** Stands in while a conversation has no `claude` that we can reach. */
export class VacantDriver implements ClaudeProcess {
  readonly pid = undefined;
  readonly conversation = undefined;

  constructor(private readonly options: Options) {}

  look(): Observation {
    const stop = this.options.stop() ?? null;
    return { ...NOTHING_SEEN, stop, outcome: stop && 'stopped', input: this.options.input() };
  }

  adopt(): void {}

  async submit(): Promise<Delivery> {
    await this.options.onDue();
    return GAVE_WAY;
  }

  newConversation(): Promise<Delivery> {
    return this.submit();
  }

  stopBuiltInWait(): Promise<undefined> {
    return Promise.resolve(undefined);
  }
}
