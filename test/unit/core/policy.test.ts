import assert from 'node:assert/strict';
import { readPolicy } from '../../../src/core/settings/policy';
import { formatDuration } from '../../../src/core/time/durations';

describe('readPolicy', () => {
  const good = [
    ['cooldown', ' 1H 30m ', 5_400_000],
    ['cooldown', '1.5s', 1500],
    ['cooldown', '0', 0],
    ['overload.backoff', '30s, 1m', [30_000, 60_000]],
    ['notifications', ' Problems', 'problems'],
    ['stopAt', '7:30 PM', { hour: 19, minute: 30 }],
    ['stopAt', '12am', { hour: 0, minute: 0 }],
    ['stopAt', ' ', null],
    ['readyBy', '9am', { hour: 9, minute: 0 }],
    ['check', ' npm test ', 'npm test'],
    ['check', ' ', null],
    ['continueText', ' go on! ', 'go on!'],
    [
      'customPatterns',
      ['quota', { pattern: 'x', kind: 'Transient' }],
      [
        { pattern: 'quota', kind: 'usage-limit' },
        { pattern: 'x', kind: 'transient' },
      ],
    ],
  ];
  for (const [key, value, expected] of good) {
    it(`reads ${key} ${JSON.stringify(value)}`, () => {
      const { policy, problems } = readPolicy({ [key]: value });
      assert.deepEqual([policy[key], problems], [expected, []]);
    });
  }

  const bad = [
    ['cooldown', '30'],
    ['cooldown', 30],
    ['cooldown', '-5s'],
    ['cooldown', '999d'],
    ['continueText', ' !rm -r .'],
    ['continueText', 'one\ntwo'],
    ['continueText', 'a\x1b[201~'],
    ['continueText', ''],
    ['maxRetries', 1.5],
    ['safeguard.retries', 4],
    ['overload.backoff', []],
    ['stopAt', '7'],
    ['checkTimeout', '0'],
    ['claudeArgs', '--model opus'],
    ['customPatterns', [{ pattern: '(', kind: 'transient' }]],
    ['customPatterns', [{ pattern: 'x', kind: 'fatal' }]],
    ['customPatterns', ['.*']],
  ];
  for (const [key, value] of bad) {
    it(`names ${key} ${JSON.stringify(value)}, and uses the default`, () => {
      const { policy, problems } = readPolicy({ [key]: value });
      assert.deepEqual(policy, readPolicy({}).policy);
      assert.deepEqual(
        problems.map(({ message }) => message.startsWith(`claudeAuto.${key}`)),
        [true],
      );
    });
  }

  it('does not repeat a bad webhook address, which may be a secret', () => {
    assert.deepEqual(
      readPolicy({ webhookUrl: 'ntfy.sh/secret' }).problems.map(({ message }) => message.includes('secret')),
      [false],
    );
  });

  it('keeps the two ends of the jitter in order', () => {
    const range = (raw) => [
      readPolicy(raw).policy.jitterMin,
      readPolicy(raw).policy.jitterMax,
      readPolicy(raw).problems.length,
    ];
    assert.deepEqual(range({ jitterMax: '0s' }), [0, 0, 0]);
    assert.deepEqual(range({ jitterMin: '1m' }), [60_000, 60_000, 0]);
    assert.deepEqual(range({ jitterMin: '1m', jitterMax: '5s' }), [2000, 10_000, 1]);
  });
});

describe('formatDuration', () => {
  it('rounds up to its two largest units', () => {
    assert.deepEqual([-5, 59_001, 245_000, 3_599_000, 8_000_000, 273_600_000].map(formatDuration), [
      '0s',
      '1m 00s',
      '4m 05s',
      '1h 00m',
      '2h 14m',
      '3d 4h',
    ]);
  });
});
