// A workspace may have come with a repository, so what runs a program or spends money waits for the user's word.
// The extension loads this as it activates, and so it imports no schema.
import type { RawSettings } from './policy';

/** What each can do, in the words of the question. */
export const RISKS = {
  claudeArgs: 'Arguments can turn off permission prompts or run commands.',
  check: "The check is run after each task, outside Claude's permissions.",
  allowPaidUsage: 'Unattended work then goes on while your account is billed for it.',
};
export type RiskyKey = keyof typeof RISKS;
export const RISKY_KEYS = Object.keys(RISKS) as RiskyKey[];

/** A workspace's layers, parted into what counts and what waits. `confirmed` holds values as JSON. */
export function partByConfirmation(
  layers: readonly RawSettings[],
  confirmed: readonly string[],
): { layers: RawSettings[]; unconfirmed: RawSettings } {
  // An empty value waits too, as it would take away a restriction of the user's.
  const waits = ([key, value]: [string, unknown]): boolean =>
    key in RISKS && value !== false && !confirmed.includes(JSON.stringify(value));
  return {
    layers: layers.map((layer) => Object.fromEntries(Object.entries(layer).filter((entry) => !waits(entry)))),
    unconfirmed: Object.fromEntries(Object.entries(Object.assign({}, ...layers) as RawSettings).filter(waits)),
  };
}
