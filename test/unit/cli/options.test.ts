import assert from 'node:assert/strict';
import { readOptions } from '../../../src/cli/options';

describe('readOptions', () => {
  const cases = [
    [
      'takes ours out from anywhere',
      ['-p', 'hi', '--cooldown=1m', '--model', 'x', '--max-buffer-bytes', '9'],
      ['-p', 'hi', '--model', 'x'],
    ],
    ['leaves all after -- to Claude', ['--cooldown', '1m', '--', '--log', 'x', '--help'], ['--log', 'x', '--help']],
    [
      'leaves a value that looks like our flag',
      ['--append-system-prompt', '--cooldown'],
      ['--append-system-prompt', '--cooldown'],
    ],
    ['shares --verbose', ['--verbose', '-p', 'hi'], ['--verbose', '-p', 'hi']],
    [
      "keeps a -- that guards Claude's prompt",
      ['-p', '--tools', 'Bash', '--', 'the prompt'],
      ['-p', '--tools', 'Bash', '--', 'the prompt'],
    ],
    ["drops a -- before more of Claude's flags", ['-p', 'hi', '--', '--model', 'x'], ['-p', 'hi', '--model', 'x']],
  ];
  for (const [name, argv, claudeArgs] of cases)
    it(name, () => assert.deepEqual(readOptions(argv, {}).value.claudeArgs, claudeArgs));

  it('puts a flag over its variable', () => {
    const env = {
      CLAUDE_AUTO_COOLDOWN: 'bad',
      CLAUDE_AUTO_DEFAULT_WAIT: '5m',
      CLAUDE_AUTO_VERBOSE: 'TRUE',
      CLAUDE_AUTO_LOG: 'a.log',
    };
    const { overrides, verbose, logFile, claudeArgs } = readOptions(['--cooldown', '1m'], env).value;
    assert.deepEqual(
      [overrides, verbose, logFile, claudeArgs],
      [{ cooldown: '1m', defaultWait: '5m' }, true, 'a.log', []],
    );
  });

  it('takes a value that begins with a dash', () => {
    const { overrides, claudeArgs } = readOptions(['--continue-text', '-> go', '-p', 'x'], {}).value;
    assert.deepEqual([overrides, claudeArgs], [{ continueText: '-> go' }, ['-p', 'x']]);
  });

  const bad = [
    [['--continue-text', '-p', 'x'], {}, /^--continue-text needs a value/],
    [['--jitter-min', '20s', '--jitter-max', '5s'], {}, /^--jitter-min must not be longer than --jitter-max/],
    [['--jitter-min', '2s'], { CLAUDE_AUTO_JITTER_MAX: '1s' }, /^--jitter-min .* CLAUDE_AUTO_JITTER_MAX/],
    [['--jitter-min'], {}, /^--jitter-min needs a value/],
    [['--cooldown', '-5s'], {}, /^--cooldown must be a duration.*"-5s"/],
    [['--continue-text', '!ls'], {}, /^--continue-text must be/],
    [['--max-buffer-bytes', 'lots'], {}, /^--max-buffer-bytes must be/],
    [[], { CLAUDE_AUTO_MAX_BACKOFF: '10' }, /^CLAUDE_AUTO_MAX_BACKOFF must be/],
  ];
  for (const [argv, env, problem] of bad)
    it(`refuses with ${problem}`, () => assert.match(readOptions(argv, env).problem, problem));
});
