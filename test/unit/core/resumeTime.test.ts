import assert from 'node:assert/strict';
import { readResumeTime } from '../../../src/core/resumeTime';

const NOW = '2027-01-10T09:00:07Z';

describe('readResumeTime', () => {
  const cases = [
    ...['0m', '0s', '0 minutes', 'in 0h 0m', '0', ' Now '].map((text) => [text, NOW]),
    ['1s', '2027-01-10T09:00:08Z'],
    ['0h30m', '2027-01-10T09:30:07Z'],
    ['9:00', '2027-01-11T09:00Z'],
    ['noon', '2027-01-10T12:00Z'],
    ['at 12 noon', '2027-01-10T12:00Z'],
    ['Midnight', '2027-01-11T00:00Z'],
    ['tomorrow noon', '2027-01-11T12:00Z'],
    ['noon tomorrow', '2027-01-11T12:00Z'],
    ['3pm tomorrow', '2027-01-11T15:00Z'],
    ['afternoon'],
    [''],
  ];
  for (const [text, at] of cases)
    it(`"${text}"`, () => assert.equal(readResumeTime(text, Date.parse(NOW), 'UTC'), at && Date.parse(at)));
});
