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

  it('gives numbers and switches the type of their settings', () => {
    const argv = '--max-resumes 0 --weekly-reserve=20% --stop-at 7:30am --stall-after 1h --keep-awake task'.split(' ');
    const env = {
      CLAUDE_AUTO_USE_PLUGIN: ' False ',
      CLAUDE_AUTO_WEBHOOK_URL: 'https://push.example/a',
      CLAUDE_AUTO_WEBHOOK_FORMAT: 'ntfy',
    };
    const { overrides, claudeArgs } = readOptions(argv, env).value;
    assert.deepEqual(claudeArgs, ['task']);
    assert.deepEqual(overrides, {
      maxResumes: 0,
      weeklyReserve: 20,
      stopAt: '7:30am',
      stallAfter: '1h',
      keepAwake: true,
      usePlugin: false,
      webhookUrl: 'https://push.example/a',
      webhookFormat: 'ntfy',
    });
  });

  it("reads a night's settings from variables, and leaves flags of those names to Claude", () => {
    const { overrides, claudeArgs } = readOptions(['--check', 'x'], {
      CLAUDE_AUTO_ALLOW_PAID_USAGE: 'yes',
      CLAUDE_AUTO_READY_BY: '9am',
      CLAUDE_AUTO_CHECK: 'npm test',
      CLAUDE_AUTO_CHECK_RETRIES: '0',
      CLAUDE_AUTO_CHECK_TIMEOUT: '5m',
      CLAUDE_AUTO_BACKGROUND_WAIT: '0',
    }).value;
    assert.deepEqual(claudeArgs, ['--check', 'x']);
    assert.deepEqual(overrides, {
      allowPaidUsage: true,
      readyBy: '9am',
      check: 'npm test',
      checkRetries: 0,
      checkTimeout: '5m',
      backgroundWait: '0',
    });
  });

  it('lets --keep-awake turn its variable off', () => {
    for (const argv of [['--keep-awake=false'], ['--keep-awake', 'false']]) {
      const { overrides, claudeArgs } = readOptions(argv, { CLAUDE_AUTO_KEEP_AWAKE: '1' }).value;
      assert.deepEqual([overrides, claudeArgs], [{ keepAwake: false }, []]);
    }
  });

  const bad = [
    [['--keep-awake=maybe'], {}, /^--keep-awake must be true or false/],
    [['--max-resumes', '1.5'], {}, /^--max-resumes must be a whole number/],
    [['--weekly-reserve', '100'], {}, /^--weekly-reserve must be a whole number of percent/],
    [['--webhook-url', 'ftp://secret'], {}, /^--webhook-url must be an http or https address\.$/],
    [['--webhook-format', 'irc'], {}, /^--webhook-format must be one of/],
    [[], { CLAUDE_AUTO_USE_PLUGIN: 'perhaps' }, /^CLAUDE_AUTO_USE_PLUGIN must be true or false/],
    [['--verbose=loud'], {}, /^--verbose must be true or false/],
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
