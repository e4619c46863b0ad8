import { isDeepStrictEqual } from 'node:util';
import type { Reading } from '../core/detection/stop';
import type { CustomRules } from '../core/detection/stops';
import { type Policy, type RawSettings, readPolicy } from '../core/policy';
import { customRules } from './customRules';
import { LOCAL_ZONE } from './supervisor';

/** The settings of a running session, and the way of reading messages that follows from them. */
export class Settings {
  policy: Policy = readPolicy({}).policy;
  readonly reading: Reading = { zone: LOCAL_ZONE, custom: (message) => this.rules(message) };
  private rules: CustomRules = () => undefined;

  constructor(private readonly warn: (problem: string) => void) {}

  /** Bad values are the sender's to report. A slow pattern shows only here. */
  apply(raw: RawSettings): void {
    const before = this.policy.customPatterns;
    this.policy = readPolicy(raw).policy;
    if (!isDeepStrictEqual(before, this.policy.customPatterns))
      this.rules = customRules(this.policy.customPatterns, this.warn);
  }
}
