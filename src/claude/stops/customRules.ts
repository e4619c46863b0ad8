import vm from 'node:vm';
import type { CustomPattern } from '../../core/settings/policy';
import { flatten, type CustomRules } from './catalogue';

const TIME_LIMIT_MS = 25;
const LONGEST_MESSAGE = 2000;

/** Text on which the usual slow patterns show themselves, before any real message meets them. */
const TRIALS = ['a', '1', 'a ', 'x'].map((unit) => `${unit.repeat(40)}\0`);

/** Only a script can be stopped in the middle of a match. */
const matcher = new vm.Script('pattern.test(text)');
let sandbox: vm.Context | undefined;

/** The user's patterns as rules. One that is too slow is reported and dropped. */
export function customRules(patterns: readonly CustomPattern[], report: (problem: string) => void): CustomRules {
  const rules = new Set(
    patterns.map(({ pattern, kind }) => ({ kind, source: pattern, pattern: new RegExp(pattern, 'i') })),
  );
  const matching = (text: string): CustomPattern['kind'][] =>
    [...rules].flatMap((rule) => {
      // The limit is on elapsed time, so a busy machine can exceed it once by chance.
      const matches = matchInTime(rule.pattern, text) ?? matchInTime(rule.pattern, text);
      if (matches === undefined) {
        rules.delete(rule);
        report(`claudeAuto.customPatterns: ${JSON.stringify(rule.source)} is skipped. It is too slow to match.`);
      }
      return matches ? [rule.kind] : [];
    });
  for (const trial of TRIALS) matching(trial);
  return (message) => {
    const [kind] = rules.size > 0 ? matching(flatten(message.slice(0, LONGEST_MESSAGE))) : [];
    return kind && { kind, cause: 'a message matched claudeAuto.customPatterns' };
  };
}

function matchInTime(pattern: RegExp, text: string): boolean | undefined {
  sandbox ??= vm.createContext();
  try {
    return matcher.runInContext(Object.assign(sandbox, { pattern, text }), { timeout: TIME_LIMIT_MS }) === true;
  } catch {
    return undefined;
  }
}
