import { isDeepStrictEqual } from 'node:util';
import type { CustomRules } from '../claude/stops/catalogue';
import { customRules } from '../claude/stops/customRules';
import type { Reading } from '../claude/stops/stopFrom';
import { readPolicy, type Policy, type RawSettings } from '../core/settings/policy';
import type { Environment } from '../platform/environment';
import { storedSettings, watchSettings } from '../sessions/folderSettings';
import { SessionRecord } from '../sessions/record';

export const LOCAL_ZONE = 'system';

/** The settings of a running session, and the way of reading messages that follows from them. */
export class Settings {
  policy: Policy = readPolicy({}).policy;
  raw: RawSettings = {};
  readonly reading: Reading = { zone: LOCAL_ZONE, custom: (message) => this.rules(message) };
  private rules: CustomRules = () => undefined;
  private stored: RawSettings = {};
  private readonly listeners: (() => void)[] = [];

  constructor(private readonly warn: (problem: string) => void) {}

  /** Keeps to what the editor has stored for the session's folder, under the session's own flags and variables. */
  follow({ cwd, settings, overrides }: Pick<SessionRecord, 'cwd' | 'settings' | 'overrides'>, env: Environment): void {
    this.stored = settings ?? {};
    const read = (): void => {
      this.stored = storedSettings(cwd, env, this.stored).raw;
      this.apply({ ...this.stored, ...overrides });
    };
    watchSettings(read, this.warn);
    read();
  }

  /** What a record keeps, to go by if the stored settings are lost. The webhook's address is a secret, and stands once. */
  get toKeep(): RawSettings {
    const { webhookUrl: _url, 'http.proxy': _proxy, ...kept } = this.stored;
    return kept;
  }

  /** Bad values are reported where they were written. A slow pattern shows only here. */
  apply(raw: RawSettings): void {
    if (isDeepStrictEqual(raw, this.raw)) return;
    const before = this.policy.customPatterns;
    this.raw = raw;
    this.policy = readPolicy(raw).policy;
    if (!isDeepStrictEqual(before, this.policy.customPatterns))
      this.rules = customRules(this.policy.customPatterns, this.warn);
    for (const listener of this.listeners) listener();
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }
}
