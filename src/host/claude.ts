import type { Stop } from '../core/detection/stop';
import type { Context } from '../core/recovery/state';

export type Sight = Pick<Context, 'seen' | 'keyIdleMs' | 'surfaceAgeMs' | 'barOnRetry'>;

export interface Submission {
  text: string;
  /** Asked before each key. */
  isWanted: () => boolean;
  /** Called in the same tick as Enter. */
  onSent: () => void;
}

/** A `claude` as the supervisor knows it, in a terminal or in print mode. The promises give the obstacle, if any. */
export interface Claude {
  look(): Sight;
  adopt(stop: Stop): void;
  submit(submission: Submission): Promise<string | undefined>;
  stopBuiltInWait(): Promise<string | undefined>;
}

export interface Exit {
  code: number;
  /** It was killed. */
  signal: number | undefined;
  /** It is no crash, whatever the code. */
  byUser?: boolean;
}
