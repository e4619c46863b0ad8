import assert from 'node:assert/strict';
import {
  joinArgs,
  lastingArgs,
  mapPaths,
  onConversation,
  restartArgs,
  startsWithSubcommand,
  withoutPrompts,
} from '../../../src/claude/args';
import { fingerprintOf } from '../../../src/core/observation';

const split = (line) => line.split(' ').filter(Boolean);

describe('claudeArgs', () => {
  const cases = [
    ['--model opus prompt', '--model opus'],
    ['prompt --dangerously-skip-permissions', '--dangerously-skip-permissions'],
    ['--init prompt', '--init'],
    ['--maintenance --enable-auto-mode --debug-to-stderr prompt', '--maintenance --enable-auto-mode --debug-to-stderr'],
    ['prompt --channels a b', '--channels a b'],
    ['--verbose prompt', '--verbose'],
    ['--add-dir a b --resume id prompt', '--add-dir a b'],
    ['-c --fork-session --session-id=x -w tree', ''],
    ['-cp prompt --output-format=json', '-p --output-format=json'],
    ['--append-system-prompt -terse -- -prompt', '--append-system-prompt -terse'],
  ];
  for (const [given, kept] of cases)
    it(`keeps "${kept}" of "${given}"`, () => assert.deepEqual(lastingArgs(split(given)), split(kept)));

  const restarts = [
    ['drops the prompt after a new switch', '--new task --model opus', ['task'], '--new --model opus'],
    ['drops a prompt that was stored after --init', '--init task', [], '--init'],
    ['keeps the value of a new flag', '--new high task', ['task'], '--new high'],
    ['keeps it where the prompt was typed later', '--new high', ['task'], '--new high'],
    ['drops the first word of a prompt with no quotes', '--new fix the bug', ['fix'], '--new'],
    ['keeps a known value that was also a prompt', '--model opus', ['opus'], '--model opus'],
    ['keeps it where no prompt has been sent yet', '--new Write --other', [], '--new Write --other'],
  ];
  for (const [name, given, prompts, kept] of restarts) {
    it(`a restart ${name}`, () => assert.deepEqual(restartArgs(split(given), prompts.map(fingerprintOf)), split(kept)));
  }

  it('keeps a doubtful word in store until it turns out to be the prompt', () => {
    const stored = (...prompts) => withoutPrompts(['--new', 'Fix it'], prompts.map(fingerprintOf));
    assert.deepEqual([stored(), stored('Fix it')], [['--new', 'Fix it'], ['--new']]);
  });

  it('knows a prompt that Claude Code has added to, and keeps a short value', () => {
    const kept = (word, prompt) => restartArgs(['--new', word], [fingerprintOf(prompt)]).length;
    assert.deepEqual(
      [kept('summarize', 'summarize\nthe log'), kept('/deploy prod', '/ops:deploy prod'), kept('high', 'high time')],
      [1, 1, 2],
    );
  });

  it('names the conversation, and keeps the prompt a prompt', () => {
    assert.deepEqual(
      ['--add-dir a -c prompt', '-p -- prompt'].map((given) => onConversation(split(given), 'id').join(' ')),
      ['--add-dir a --resume id prompt', '--resume id -p -- prompt'],
    );
  });

  it('finds the paths among the values', () => {
    assert.deepEqual(
      mapPaths(split('a --add-dir b c --settings=d --model e -- --settings f'), (value) => `/${value}`),
      split('a --add-dir /b /c --settings=/d --model e -- --settings f'),
    );
  });

  it('tells a subcommand from a prompt or a value', () => {
    assert.deepEqual(
      [['mcp', 'list'], ['--debug-file', 'x', 'update'], ['update the docs'], ['--agent', 'doctor']].map(
        startsWithSubcommand,
      ),
      [true, true, false, false],
    );
  });

  it("keeps a prompt out of the settings' last list", () => {
    assert.deepEqual(joinArgs(['--add-dir', 'a'], ['prompt']), ['prompt', '--add-dir', 'a']);
  });
});
