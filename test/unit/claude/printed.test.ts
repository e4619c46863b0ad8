import assert from 'node:assert/strict';
import { CATALOGUE, classifyError } from '../../../src/claude/stops/catalogue';
import { explain } from '../../../src/cli/explain';
import { fixtureLines, iso, readingIn } from '../../support/fixtures';

function read(text, now = '2027-01-10T09:00Z', zone = 'UTC') {
  const { stop } = explain(text, false, Date.parse(now), readingIn(zone)).value;
  return [stop?.kind ?? 'none', iso(stop?.resetAt)];
}

const MESSAGES = [...fixtureLines('messages.jsonl'), ...fixtureLines('providers.jsonl')];

/** A new wording costs one row in the catalogue, and one here. */
const WORDINGS = [
  ['You have reached your weekly usage limit. Resets tomorrow at 9am', 'usage-limit', '2027-01-11T09:00Z'],
  ["You've hit your Opus 4.8 limit · resets Jan 12 at 7:30pm (UTC)", 'usage-limit', '2027-01-12T19:30Z'],
  ['Session limit reached ∙ resets 11pm\n/upgrade to increase your usage limit.', 'usage-limit', '2027-01-10T23:00Z'],
  ['Opus weekly limit reached ∙ resets Jan 14, 1pm', 'usage-limit', '2027-01-14T13:00Z'],
  ['Rate limited. Please wait 30 seconds.', 'usage-limit', '2027-01-10T09:00:30Z'],
  ['Too many requests. Retry-After: 120', 'usage-limit', '2027-01-10T09:02Z'],
  ['Please try again in 5 hours', 'usage-limit', '2027-01-10T14:00Z'],
  ['Please wait 10 minutes.', 'usage-limit', '2027-01-10T09:10Z'],
  ['Claude will be available again at 3pm tomorrow', 'usage-limit', '2027-01-11T15:00Z'],
  ['Usage limit reached. Resets at 3pm on Jan 12', 'usage-limit', '2027-01-12T15:00Z'],
  ['Usage limit reached. Resets at 3pm pst', 'usage-limit', '2027-01-10T23:00Z'],
  ["You've hit your limit · resets 9pm (Japan)", 'usage-limit', '2027-01-10T12:00Z'],
  ['Usage limit reached.\n\nAvailable at 3pm.', 'usage-limit', '2027-01-10T15:00Z'],
  ["You're being rate limited, try again in 2 minutes", 'usage-limit', '2027-01-10T09:02Z'],
  [
    "You've hit your limit · resets 1pm (UTC)\nYou've hit your limit · resets 6pm (UTC)",
    'usage-limit',
    '2027-01-10T18:00Z',
  ],
  ['API Error 529: Overloaded', 'transient'],
  ['Spending cap reached resets 11pm', 'usage-limit', '2027-01-10T23:00Z'],
  ['API Error: Rate limit reached', 'usage-limit'],
  ['API Error: Request rejected (429) · Rate limit exceeded, try again in an hour', 'usage-limit', '2027-01-10T10:00Z'],
  [
    'API Error: 400 You have reached your specified API usage limits. You will regain access on 2027-02-01 at 00:00 UTC.',
    'usage-limit',
    '2027-02-01T00:00Z',
  ],
  ["Error during compaction: You've hit your session limit · resets 3pm (UTC)", 'usage-limit', '2027-01-10T15:00Z'],
  ["Working...\nYou've hit your limit · resets 3pm (UTC)", 'usage-limit', '2027-01-10T15:00Z'],
  [
    "  ⎿  You've hit your limit · resets 3pm (Asia/Tokyo)\n\n∷ Usage limit reached · set to continue automatically at 3pm",
    'usage-limit',
    '2027-01-11T06:00Z',
  ],
  ["\x1b[31mYou've hit your limit\x1b[0m · resets 3pm (UTC)\r\n", 'usage-limit', '2027-01-10T15:00Z'],
  ['API Error: 429 {"type":"error","error":{"type":"rate_limit_error","message":"Error"}}', 'transient'],
  ['API Error: 502 <html>Bad Gateway</html>', 'transient'],
  ['API Error: Connection error.', 'transient'],
  ["Can't reach the API server — check your internet or DNS (ENOTFOUND)", 'transient'],
  ['Unable to connect to API (ECONNRESET)', 'transient'],
  ['API Error: Response stalled mid-stream. The response above may be incomplete.', 'interrupted'],
  ['API Error: Connection closed while thinking, before producing a response. Try again.', 'interrupted'],
  [
    'Next I will do this:\n\nAPI Error: Connection lost mid-response. The response above may be incomplete.',
    'interrupted',
  ],
  ["You've hit your org's monthly spend limit · ask your admin to raise it", 'needs-user'],
  ["You've hit your team's shared budget · ask your admin to raise it", 'needs-user'],
  ["You're out of extra usage", 'needs-user'],
  ['OAuth token revoked · Please run /login', 'needs-user'],
  ['Request too large (max 30 MB). Double press esc to go back and try with a smaller file.', 'needs-user'],
  ["There's an issue with the selected model (x). It may not exist.", 'needs-user'],
  ['API Error: Request rejected (429) · Could not verify your quota, please retry', 'transient'],
  ['API Error: Server is temporarily limiting requests (not your usage limit) · spend limit unavailable', 'transient'],
  ['API Error: Request rejected (429) · spend limit reached', 'needs-user'],
  ["API Error: Claude's response exceeded the 32000 output token maximum.", 'interrupted'],
  ['API Error: 503 upstream is the cause. I could not reach it. This was the last try.', 'transient'],
  ['API Error: Connection error (proxy "a") was logged. That is the third in a row.', 'transient'],
  ['API Error: 529 {"type":"overloaded_error"} is what the log shows.', 'none'],
  ['API Error: Something that nobody has seen before', 'needs-user'],
  ["The log ends with:\n\nYou've hit your limit · resets 3pm (UTC)", 'none'],
  ["```\n\nYou've hit your limit · resets 3pm (UTC)\n\n```", 'none'],
  ["> You've hit your limit · resets 3pm (UTC)", 'none'],
  ["⏺ Bash(cat log)\n  ⎿  You've hit your limit · resets 3pm (UTC)", 'none'],
  ["You've hit your limit · resets 3pm (UTC)\n\n❯ continue\n\n⏺ Done.", 'none'],
  ['API Error: 529 is what the server returns when it is overloaded.', 'none'],
  ['Rate limit exceeded errors are now retried three times.', 'none'],
  ['Rate limit exceeded, so I added a backoff.', 'none'],
  ['Request timed out is the message that the client now shows.', 'none'],
  ['Request timed out errors are now retried.', 'none'],
  ['Too many requests, so the client batches them.', 'none'],
  ['Your limit resets every 5 hours.', 'none'],
  ['Usage limit reset · Continuing automatically', 'none'],
  ['I restarted the server.\n\nTry again in 5 minutes.', 'none'],
  ['Limit reached: 50 files shown.', 'none'],
  ['Quota exceeded. That is the message the API returns.', 'none'],
  ['Limit exceeded (max 10 items).', 'none'],
  ['Limit reached. Only the first 100 rows are listed.', 'none'],
  ['API limit reached for the search, showing 30 results.', 'none'],
  ['Session limit reached: the sixth login now gets a 403.', 'none'],
  ["You've reached the recursion limit.", 'none'],
  ['You have hit the limit of what a regular expression can do.', 'none'],
  ["You've exceeded your disk limit by 2 GB.", 'none'],
  ['Insufficient balance now raises PaymentError.', 'none'],
  ['已达到 5 小时的使用上限 这条消息现在可以识别了。', 'none'],
  ["The model's tool call could not be parsed in two of the tests.", 'none'],
  ['Limit reached · resets 3pm', 'usage-limit', '2027-01-10T15:00Z'],
  ["You've hit your Mythos limit", 'usage-limit'],
  ['Available on port 3000.', 'none'],
  ['Wait 5 minutes for the DNS change to spread.', 'none'],
  ['Rate limiting is in place. Try again in 5 minutes to see it reset.', 'none'],
];

describe('printed text', () => {
  for (const { id, text, now, localZone, kind, resetAt } of MESSAGES) {
    it(id, () => assert.deepEqual(read(text, now, localZone), [kind, iso(resetAt)]));
  }
  for (const [text, kind, resetAt] of WORDINGS) {
    it(`${kind}: ${JSON.stringify(text).slice(0, 70)}`, () => assert.deepEqual(read(text), [kind, iso(resetAt)]));
  }
  for (const { name, stdout, now, localZone, kind } of fixtureLines('recordings/print-mode.jsonl')) {
    it(`claude -p: ${name}`, () => assert.equal(read(stdout, now, localZone)[0], kind));
  }

  it('reads the same with Windows line ends and trailing space', () => {
    for (const { text, now, localZone } of MESSAGES) {
      assert.deepEqual(
        read(`${text.replaceAll('\n', '  \r\n')} \r\n\r\n`, now, localZone),
        read(text, now, localZone),
        text,
      );
    }
  });

  it('has a case for every row of the catalogue', () => {
    const texts = [...MESSAGES.map(({ text }) => text), ...WORDINGS.map(([text]) => text)];
    const used = new Set(texts.map((text) => classifyError(text, () => undefined).id));
    assert.deepEqual(
      CATALOGUE.map(({ id }) => id).filter((id) => !used.has(id)),
      [],
    );
  });
});
