import assert from 'node:assert/strict';
import { providerVariables } from '../../../src/claude/environment';
import { refusalReason } from '../../../src/claude/prompts';
import { permissionArgs, takeoverArgs, takeoverEnvironment } from '../../../src/claude/takeover';

describe('taking a conversation over', () => {
  const argsOf = (line, exact = true) => takeoverArgs({ args: line.split(' '), exact });

  it('keeps what narrows permissions, and nothing that widens them or chooses a conversation', () => {
    const line =
      '--output-format stream-json --dangerously-skip-permissions --permission-mode bypassPermissions --resume x --disallowedTools Bash Edit --model opus';
    assert.deepEqual(argsOf(line).value, ['--disallowedTools', 'Bash', 'Edit', '--model', 'opus']);
  });

  it('refuses where a narrowing flag, or the whole command line, cannot be read for certain', () => {
    assert.deepEqual(argsOf('--setting-sources=user,project --verbose', false).value, [
      '--setting-sources=user,project',
    ]);
    assert.match(argsOf('--disallowedTools Bash(rm -rf)', false).problem, /--disallowedTools/);
    assert.equal(takeoverArgs(undefined).ok, false);
  });

  it('names the last permission mode, and never a bypass', () => {
    const modes = ['plan', 'acceptEdits', 'bypassPermissions', 'invented', undefined].map(
      (mode) => permissionArgs(mode)[1],
    );
    assert.deepEqual(modes, ['plan', 'acceptEdits', 'acceptEdits', 'default', 'default']);
  });

  it("keeps the account's variables, and drops those of the one process", () => {
    const env = {
      ANTHROPIC_AUTH_TOKEN: 'x',
      CLAUDE_CODE_USE_BEDROCK: '1',
      AWS_PROFILE: 'work',
      ANTHROPIC_MODEL: 'opus',
      CLAUDE_CODE_ENTRYPOINT: 'claude-vscode',
    };
    assert.deepEqual(Object.keys(takeoverEnvironment(env)), [...Object.keys(env).slice(0, -1), 'TERM']);
    assert.deepEqual(providerVariables(env), ['ANTHROPIC_AUTH_TOKEN', 'AWS_PROFILE', 'CLAUDE_CODE_USE_BEDROCK']);
  });
});

describe("a hook's refusal", () => {
  it("has the hook's words, without its command or the prompt", () => {
    const message =
      'UserPromptSubmit operation blocked by hook:\n[if [ -f x ]; then exit 2; fi]: not now\n\n\nOriginal prompt: secret';
    assert.equal(refusalReason(message), 'a hook refused it (not now)');
  });
});
