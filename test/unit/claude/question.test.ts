import assert from 'node:assert/strict';
import { questionIn } from '../../../src/claude/question';

describe('the question that an answer ends with', () => {
  const cases = [
    ['I added the field. Shall I also migrate the old data?', 'Shall I also migrate the old data?'],
    ['Done.\n\n**Should I drop `old_users`, e.g. Now or later?**\n', 'Should I drop `old_users`, e.g. Now or later?'],
    ['Which do you prefer?\n\n1. Keep it\n2. Drop it\n   for good', 'Which do you prefer?'],
    ['Two things are open:\n- Keep the index?\n- Drop the table?', 'Drop the table?'],
    ['Want me to push? Let me know.', 'Want me to push?'],
    ['Shall I go on? (y/n)', 'Shall I go on?'],
    ['Shall I go on? 🙂\n\nJust say the word.', 'Shall I go on?'],
    ['已完成。要删除旧表吗？', '要删除旧表吗？'],
    ['Why did it fail? The index was missing.', undefined],
    ['Why did it fail?\n\nThe index was missing, and I added it.', undefined],
    ['The field is now optional: `name?`', undefined],
    ['See https://example.com/search?q=1', undefined],
    ['It now prints:\n```\nContinue?\n```', undefined],
    ['The dialog reads:\n> Are you sure?', undefined],
    ['Done. Let me know if you need more.', undefined],
    ['', undefined],
  ];
  for (const [answer, question] of cases)
    it(`is ${question ?? 'none'} in ${JSON.stringify(answer)}`, () => assert.equal(questionIn(answer), question));
});
