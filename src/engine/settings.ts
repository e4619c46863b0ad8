import { isDeepStrictEqual } from 'node:util';
import type { CustomRules } from '../claude/stops/catalogue';
import { customRules } from '../claude/stops/customRules';
import type { Reading } from '../claude/stops/stopFrom';
import { readPolicy, type Policy, type RawSettings } from '../core/settings/policy';

export const LOCAL_ZONE = 'system';

/** The settings of a running session, and the way of reading messages that follows from them. */
export class Settings {
  policy: Policy = readPolicy({}).policy;
  raw: RawSettings = {};
  readonly reading: Reading = { zone: LOCAL_ZONE, custom: (message) => this.rules(message) };
  private rules: CustomRules = () => undefined;

  constructor(private readonly warn: (problem: string) => void) {}

  /** Bad values are the sender's to report. A slow pattern shows only here. */
  apply(raw: RawSettings): void {
    const before = this.policy.customPatterns;
    this.raw = raw;
    this.policy = readPolicy(raw).policy;
    if (!isDeepStrictEqual(before, this.policy.customPatterns))
      this.rules = customRules(this.policy.customPatterns, this.warn);
  }
}
