import assert from 'node:assert/strict';
import { activityOf, withLine } from '../../../src/claude/files/transcript';
import { readScreen } from '../../../src/claude/screen/screen';
import { HOUR, SECOND } from '../../../src/core/time/durations';
import { Mirror } from '../../../src/drivers/terminal/screen/mirror';
import { Observer } from '../../../src/drivers/terminal/screen/observer';
import { ERROR_LAG } from '../../../src/drivers/terminal/screen/turn';
import { readingIn } from '../../support/fixtures';

const START = Date.parse('2026-03-01T12:00:00Z');
const OVERLOADED = 'API Error: 529 Overloaded.';

const entry = (offset, fields) => JSON.stringify({ timestamp: new Date(START + offset).toISOString(), ...fields });
const prompt = (offset) => entry(offset, { type: 'user', message: { content: 'go' } });
const toolResult = (offset) => entry(offset, { type: 'user', message: { content: [{ type: 'tool_result' }] } });
const answer = (offset, fields) =>
  entry(offset, { type: 'assistant', message: { stop_reason: 'end_turn', content: OVERLOADED }, ...fields });
const error = (offset) => answer(offset, { isApiErrorMessage: true });
const read = (lines) => lines.reduce(withLine, {});

const orders = (items) =>
  items.length < 2
    ? [items]
    : items.flatMap((item, index) => orders(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));

describe('a transcript', () => {
  for (const ending of [answer, error]) {
    it(`that ends in an ${ending.name} reads the same in whatever order it was written`, () => {
      const lines = [prompt(0), prompt(500), toolResult(1000), ending(2000)];
      assert.deepEqual([read(lines).last.type, read(lines).promptAt], [ending.name, START + 500]);
      // Until its prompt is written, an answer passes for that of the turn before.
      const lastTurnOf = ({ received, ...rest }) => ({
        ...rest,
        ids: received.map(({ id }) => id),
        turn: received.at(-1),
      });
      for (const order of orders(lines)) assert.deepEqual(lastTurnOf(read(order)), lastTurnOf(read(lines)));
    });
  }

  it('takes an entry that follows from the last as the latest, though the clock was set back a little', () => {
    const chained = (line, uuid, parentUuid) => JSON.stringify({ ...JSON.parse(line), uuid, parentUuid });
    const { last, answerAt } = read([
      chained(answer(0), 'a'),
      chained(prompt(-30_000), 'b', 'a'),
      chained(error(-29_000), 'c', 'b'),
    ]);
    assert.deepEqual([last.type, last.at, answerAt], ['error', START - 29_000, undefined]);
  });

  it('says what the open call runs or asks', () => {
    const detailOf = (name, input) =>
      activityOf(
        read([
          prompt(0),
          entry(1, { type: 'assistant', message: { content: [{ type: 'tool_use', id: 'a', name, input }] } }),
        ]),
      ).detail;
    assert.equal(detailOf('Bash', { command: 'rm -r build' }), 'rm -r build');
    assert.equal(detailOf('AskUserQuestion', { questions: [{ question: 'Which table?' }] }), 'Which table?');
  });

  it('is followed after the clock was set back', () => {
    assert.deepEqual(read([answer(0), prompt(-HOUR)]).last, { type: 'under-way', at: START - HOUR });
  });
});

describe('an error on the screen of a CLI with no program status', () => {
  function screenOf(conversation, draft = '') {
    const mirror = new Mirror({ cols: 60, rows: 20 });
    const rule = '─'.repeat(30);
    mirror.write(`${[...conversation, rule, `❯\u00a0${draft}\x1b7`, rule].join('\r\n')}\x1b8`);
    return readScreen(mirror.grid(), () => undefined);
  }

  /** Presses Enter on a prompt. Returns a look at the error, some time later and with these lines written. */
  function afterEnter() {
    const observer = new Observer(readingIn('UTC'), START - HOUR);
    observer.onKey('enter', 'user', () => screenOf([], 'go'), START);
    const screen = screenOf(['❯ go', `● ${OVERLOADED}`]);
    return (offset, lines) =>
      observer.look(screen, { conversationId: 'a', busy: false, transcript: read(lines) }, START + offset).outcome;
  }

  it('waits for a transcript that is late', () => {
    const look = afterEnter();
    assert.deepEqual([look(0, []), look(ERROR_LAG - 1, [prompt(0)])], [null, null]);
    assert.equal(look(ERROR_LAG - 1, [prompt(0), answer(100)]), 'finished');
  });

  it('is a stop once the transcript says so', () => {
    assert.equal(afterEnter()(200, [prompt(0), error(100)]), 'stopped');
  });

  it('is a stop where the transcript stays silent, until that says otherwise', () => {
    const look = afterEnter();
    assert.deepEqual([look(0, []), look(ERROR_LAG, [])], [null, 'stopped']);
    assert.equal(look(2 * ERROR_LAG, [prompt(0), answer(100)]), 'finished');
  });

  it('is judged by the transcript although the host saw the turn late', () => {
    assert.equal(afterEnter()(5 * SECOND, [prompt(0), answer(100)]), 'finished');
  });
});
