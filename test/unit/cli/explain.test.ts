import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { DIST } from '../../support/profile';
import { useStateFolder } from '../../support/stateFolder';

describe('claude-auto explain', () => {
  const scratch = useStateFolder();
  const explain = (...args) =>
    spawnSync(process.execPath, [`${DIST}/cli.js`, 'explain', ...args], {
      encoding: 'utf8',
      env: { TZ: 'Asia/Tokyo' },
    });

  it('prints one line of JSON, in the zone of TZ', () => {
    fs.writeFileSync(scratch('out.txt'), "\ufeffYou've hit your limit · resets 8pm\r\n");
    const expected = {
      kind: 'usage-limit',
      resetAt: '2027-01-10T11:00:00.000Z',
      menuOpen: false,
      builtInWait: false,
      draft: null,
      cause: 'a usage limit is reached',
    };
    assert.equal(explain(scratch('out.txt'), '--now', '2027-01-10T09:00Z').stdout, `${JSON.stringify(expected)}\n`);
  });

  const header = '{"version":2,"width":80,"height":24}\n';
  const bad = [
    ['missing.txt', undefined, /does not exist/],
    ['empty.txt', ' \n', /is empty/],
    ['utf16.txt', Buffer.from('Rate limit', 'utf16le'), /not UTF-8/],
    ['text.cast', 'hello', /not an asciicast v2/],
    ['wide.cast', header.replace('80', '99999999'), /up to 2000/],
    ['cut.cast', `${header}[0,"o","a"]\n[1,"o","b`, /line 3 is not an event/],
    ['resized.cast', `${header}[0,"r","big"]`, /line 2 does not give a size/],
    ['huge.txt', Buffer.alloc(33 * 2 ** 20, 'x'), /limit is 32 MB/],
  ];
  for (const [name, content, problem] of bad) {
    it(`refuses ${name}`, () => {
      if (content) fs.writeFileSync(scratch(name), content);
      const { status, stdout, stderr } = explain(scratch(name));
      assert.deepEqual([status, stdout], [2, '']);
      assert.match(stderr, problem);
    });
  }

  it('refuses a bad --now', () => assert.match(explain('x', '--now', 'noon').stderr, /--now must be an ISO time/));
});
