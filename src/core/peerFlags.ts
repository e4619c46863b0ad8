import type { SettingKey } from './policy';

/** claude-auto's options that are settings here. Its flags, variables and file all use these names. */
export const FLAG_SETTINGS: Readonly<Partial<Record<string, SettingKey>>> = {
  'continue-text': 'continueText',
  'default-wait': 'defaultWait',
  cooldown: 'cooldown',
  'jitter-min': 'jitterMin',
  'jitter-max': 'jitterMax',
  'max-backoff': 'maxBackoff',
};
