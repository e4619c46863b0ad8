import assert from 'node:assert/strict';
import { readScreen } from '../../../src/claude/screen/screen';
import { Mirror } from '../../../src/drivers/terminal/screen/mirror';

const RULE = '─'.repeat(30);
const CURSOR = '\x1b7';
const red = (text) => `\x1b[38;2;255;107;128m${text}\x1b[39m`;
const grey = (text) => `\x1b[90m${text}\x1b[39m`;
const box = (text = CURSOR) => [grey(RULE), `❯\u00a0${text}`, grey(RULE), '  ? for shortcuts'];
const BANNER = `  ${grey('⎿')}  ${red("You've hit your limit")}`;

function read(lines) {
  const mirror = new Mirror({ cols: 60, rows: 20 });
  mirror.write(`${lines.join('\r\n')}\x1b8`);
  return readScreen(mirror.grid(), () => undefined);
}

describe('readScreen', () => {
  const surfaces = [
    ['a named session', [`${RULE} name ─`, `❯\u00a0${CURSOR}`, RULE], 'prompt', null],
    ['a draft with the cursor at its start', box(`${CURSOR}half a thought`), 'prompt', 'half a thought'],
    ['a suggestion in an ANSI theme', box(`${CURSOR}r${grey('un the tests')}`), 'prompt', null],
    [
      'a draft that has scrolled its mark away',
      [grey(`─── ↑ 3 more ${RULE}`), `  the end${CURSOR}`, RULE],
      'prompt',
      'the end',
    ],
    ['the same in shell mode', [red(`─── ↑ 3 more ${RULE}`), `  rm -r${CURSOR}`, RULE], 'other', null],
    ['a box without the cursor', [...box(''), `  search: ${CURSOR}`], 'other', null],
    ['a prompt that speaks to a subagent', box(`${CURSOR}Message @reviewer…`), 'other', null],
    ['a question between two rules', [RULE, `❯ ${CURSOR}1. Yes`, '  2. No', RULE], 'other', null],
    [
      'a limit menu that puts the paid entry first',
      [RULE, '  What do you want to do?', `  ${CURSOR}❯ 1. Upgrade your plan`, '    2. Stop', '  Enter to confirm'],
      'limit-menu',
      null,
    ],
    [
      'a question in the same words',
      [RULE, '  What do you want to do?', `  ${CURSOR}❯ 1. Refactor`, '  Enter to select'],
      'other',
      null,
    ],
    ['an empty screen', [CURSOR], 'other', null],
  ];
  for (const [name, lines, surface, draft] of surfaces) {
    it(`takes ${name} for ${surface}`, () => {
      const screen = read(lines);
      assert.deepEqual([screen.surface, screen.draft], [surface, draft]);
    });
  }

  const tool = `\x1b[32m●\x1b[39m Bash(cat log)`;
  const endings = [
    ['a banner after the output of a tool', [tool, `  ${grey('⎿')}  ok`, BANNER], 'error'],
    ['a banner that a tool prints in red', [tool, BANNER], 'answer'],
    ['a banner that a shell command prints in red', ['! cat log', BANNER], 'command'],
    ['a banner under a custom command', ['❯ /review', BANNER], 'error'],
    ['/new', ['❯ /new'], 'cleared'],
    ["a command of the user's that begins like it", ['❯ /new-feature'], 'command'],
    ['a command that fails', ['❯ /model x', `  ${grey('⎿')}  ${red('No such model')}`], 'command'],
    ['an error in unknown words', ['❯ go', `  ${grey('⎿')}  ${red('The moon is full')}`], 'error'],
    [
      'a hook that fails',
      ['❯ go', '\x1b[97m●\x1b[39m Done.', `  ${grey('⎿')}  ${red('Stop hook error: 1')}`],
      'answer',
    ],
  ];
  for (const [name, lines, type] of endings) {
    it(`ends ${name} in ${type}`, () => assert.equal(read([lines, '', box()].flat()).conversation.ending.type, type));
  }
});
