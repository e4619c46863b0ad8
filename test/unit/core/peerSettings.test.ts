import assert from 'node:assert/strict';
import JSON5 from 'json5';
import { readAutoConf, readRetryJson } from '../../../src/core/settings/peerSettings';

describe("other tools' files", () => {
  it('reads .claude-auto.conf as people write it', () => {
    const text = [
      '\ufeff# mine',
      '  Continue_Text = "go on # now"  # why',
      "default-wait='15m'",
      'cooldown=5',
      'jitter-max=20s # slow',
      '',
      'constructor=1',
      'nonsense',
      'claude-flags=--model  opus --dangerously-skip-permissions',
    ];
    const { settings, leftOut } = readAutoConf(text.join('\r\n'));
    assert.deepEqual(settings, {
      continueText: 'go on # now',
      defaultWait: '15m',
      jitterMax: '20s',
      claudeArgs: ['--model', 'opus'],
    });
    assert.match(
      leftOut.join('\n'),
      /^cooldown must be a duration.*\nconstructor has no equivalent\nline 8 is not.*\n--dangerously-skip-permissions is never imported/,
    );
  });

  it('reads .claude-auto-retry.json, with comments and partial blocks', () => {
    const text = `\ufeff{ // mine
      "marginSeconds": 90, "fallbackWaitHours": 1.5, "retryMessage": "Go on.", "maxRetries": "many", "pollIntervalSeconds": 5,
      "customPatterns": ["quota", "("], "overload": { "backoffSeconds": [10, 20], "patterns": ["busy"] },
      "safeguard": { "enabled": false, "maxRetries": 9 }, }`;
    const { settings, leftOut } = readRetryJson(text, JSON5.parse).value;
    assert.deepEqual(settings, {
      resetMargin: '90s',
      defaultWait: '1.5h',
      maxBackoff: '1.5h',
      continueText: 'Go on.',
      'overload.backoff': ['10s', '20s'],
      'safeguard.retries': 0,
      customPatterns: [
        { pattern: 'quota', kind: 'usage-limit' },
        { pattern: 'busy', kind: 'transient' },
      ],
    });
    assert.match(
      leftOut.join('\n'),
      /^maxRetries must be.*\npollIntervalSeconds has no equivalent\ncustomPatterns: "\(" is skipped/,
    );
  });

  it('names what is wrong with a file that is no JSON object', () => {
    assert.match(readRetryJson('{ "a": ', JSON5.parse).problem, /not valid JSON.*1:8/);
    assert.match(readRetryJson('[]', JSON5.parse).problem, /does not hold a JSON object/);
  });

  it('reads a number that was written in quotes', () => {
    const { value } = readRetryJson('{"maxRetries": "3", "marginSeconds": " 90 "}', JSON.parse);
    assert.deepEqual(value, { settings: { maxRetries: 3, resetMargin: '90s' }, leftOut: [] });
  });
});
