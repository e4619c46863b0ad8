import assert from 'node:assert/strict';
import { readResumeTime } from '../../../src/core/time/resumeTime';

const NOW = '2027-01-10T09:00:07Z';

describe('readResumeTime', () => {
  const cases = [
    ...['0m', '0s', '0 minutes', 'in 0h 0m', '0', ' Now '].map((text) => [text, NOW]),
    ['1s', '2027-01-10T09:00:08Z'],
    ['0h30m', '2027-01-10T09:30:07Z'],
    ['9:00', '2027-01-11T09:00Z'],
    ['noon', '2027-01-10T12:00Z'],
    ['at 12 noon', '2027-01-10T12:00Z'],
    ['12:00 noon', '2027-01-10T12:00Z'],
    ['until 3pm', '2027-01-10T15:00Z'],
    ['Midnight', '2027-01-11T00:00Z'],
    ['tomorrow noon', '2027-01-11T12:00Z'],
    ['noon tomorrow', '2027-01-11T12:00Z'],
    ['3pm tomorrow', '2027-01-11T15:00Z'],
    ...[
      '2h30',
      '2h 30',
      '2:30h',
      '2.5h',
      '150 min',
      'in 2 hours and 30 minutes',
      '+2h30m',
      '2 hrs, 30 mins from now',
    ].map((text) => [text, '2027-01-10T11:30:07Z']),
    ['1:30h', '2027-01-10T10:30:07Z'],
    ['in an hour', '2027-01-10T10:00:07Z'],
    ...['7.30pm', '19.30', '7:30 P.M.', 'at 19:30 today', 'tonight 7:30', '１９：３０'].map((text) => [
      text,
      '2027-01-10T19:30Z',
    ]),
    ['15.30', '2027-01-10T15:30Z'],
    ['7AM', '2027-01-11T07:00Z'],
    ['8:55', '2027-01-11T08:55Z'],
    ['tonight 11pm', '2027-01-10T23:00Z'],
    ['2am tonight', '2027-01-11T02:00Z'],
    ['midnight tonight', '2027-01-11T00:00Z'],
    ['tomorrow at 9:00', '2027-01-11T09:00Z'],
    ['9am sunday', '2027-01-17T09:00Z'],
    ['Sunday 10am', '2027-01-10T10:00Z'],
    ['3pm on Tues', '2027-01-12T15:00Z'],
    ...[
      'Jan 12 6am',
      '12 January 2027, 06:00',
      '6am on Jan 12th',
      'Tue, Jan 12 at 6:00',
      '2027-01-12 06:00',
      '2027-01-12T06:00:00.000Z',
      '2027-01-12T11:30+05:30',
      '2027-01-11T22:00:00-0800',
    ].map((text) => [text, '2027-01-12T06:00Z']),
    ['2027-01-12T06:00:30.250Z', '2027-01-12T06:00:30.250Z'],
    ['Feb 1', '2027-02-01T00:00Z'],
    ['3pm PST', '2027-01-10T23:00Z'],
    ['9pm (Asia/Tokyo)', '2027-01-10T12:00Z'],
    ['3pm GMT+2', '2027-01-10T13:00Z'],
    ...[
      'afternoon',
      '',
      '9',
      '45m ago',
      '-45m',
      '2h3',
      '2h75',
      '1h and',
      '5 months',
      '31d',
      '3pm yesterday',
      '3pm or 4pm',
      '3pm please',
      '3pm ish',
      '3pm IST',
      '3pm +99',
      '25:00',
      '13pm',
      '7.5',
      'tomorrow',
      'today 8am',
      'next monday 9am',
      'Mon Jan 12 6am',
      'Feb 30 9am',
      '2026-01-12 06:00',
      'tomorrow 2h',
      '1/12 9am',
    ].map((text) => [text]),
  ];
  for (const [text, at] of cases)
    it(`"${text}"`, () => assert.equal(readResumeTime(text, Date.parse(NOW), 'UTC'), at && Date.parse(at)));

  const elsewhere = [
    ['9am monday', '2027-01-11T15:00+01:00', '2027-01-18T09:00+01:00'],
    ['tonight 3am', '2027-01-11T00:30+01:00', '2027-01-11T03:00+01:00'],
    ['tonight 1:30am', '2027-01-11T01:10+01:00', '2027-01-11T01:30+01:00'],
    ['tonight 12:30', '2027-01-11T00:10+01:00', '2027-01-11T00:30+01:00'],
    ['Jan 2 9am', '2026-12-30T12:00+01:00', '2027-01-02T09:00+01:00'],
    ['7:00', '2027-03-27T23:00+01:00', '2027-03-28T07:00+02:00'],
    ['2:30', '2027-10-31T02:45+02:00', '2027-10-31T02:30+01:00'],
  ];
  for (const [text, now, at] of elsewhere) {
    it(`"${text}" at ${now} in Zurich`, () =>
      assert.equal(readResumeTime(text, Date.parse(now), 'Europe/Zurich'), Date.parse(at)));
  }
});
