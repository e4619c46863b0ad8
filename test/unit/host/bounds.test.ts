import assert from 'node:assert/strict';
import fs from 'node:fs';
import { TranscriptTail } from '../../../src/claude/files/transcriptTail';
import { customRules } from '../../../src/claude/stops/customRules';
import { Journal } from '../../../src/engine/journal';
import { Settings } from '../../../src/engine/settings';
import { Simulation, START } from '../../support/simulation';
import { someRecord, useStateFolder } from '../../support/stateFolder';

describe('what a host keeps is bounded', () => {
  const state = useStateFolder();

  it('a week of limits and errors leaves a record under 64 kB, 200 entries, and two logs of 256 kB', () => {
    const run = new Simulation().begin();
    const journal = new Journal(someRecord(), { settings: new Settings(assert.fail), env: {} });
    let stops = 0;
    while (run.now < START + 7 * 86_400_000) {
      run.stop(stops++ % 100 === 0 ? 'usage-limit' : 'transient', { resetAt: run.now + 3_600_000 }).resume();
      run.see({ progress: 'tool' });
      for (const { notice } of run.effects.splice(0)) if (notice) journal.notify(notice);
    }
    journal.update({ recovery: run.state });
    journal.save();
    const { id, timeline } = journal.record;
    assert.deepEqual([timeline.length, timeline.at(-1).seq], [200, 2 * stops]);
    assert.ok(stops > 5000 && fs.statSync(state('sessions', `${id}.json`)).size < 64 * 1024);
    assert.deepEqual(
      fs.readdirSync(state('logs')).map((name) => fs.statSync(state('logs', name)).size <= 256 * 1024),
      [true, true],
    );
  });

  it('of a 500 MB transcript only the end is read, and a line only once it is whole', () => {
    const file = state('projects/-app/c.jsonl');
    const line = (entry) => `${JSON.stringify({ timestamp: '2027-01-10T09:00:00Z', ...entry })}\n`;
    fs.mkdirSync(state('projects/-app'), { recursive: true });
    fs.writeFileSync(file, line({ type: 'user', message: { content: 'at the start' } }));
    fs.truncateSync(file, 500 * 2 ** 20);
    const error = line({
      type: 'assistant',
      uuid: 'limit',
      isApiErrorMessage: true,
      quotaLimits: { resetsAt: 1_800_000_000 },
      message: { content: [{ type: 'text', text: 'Limit' }] },
    });
    fs.appendFileSync(file, `\n${line({ type: 'assistant', message: 'a surprise' })}${error.slice(0, 40)}`);
    const tail = new TranscriptTail(state(), { id: 'c', cwd: '/app' });
    assert.deepEqual(tail.read(), {});
    fs.appendFileSync(file, error.slice(40));
    assert.deepEqual(tail.read(), {
      last: { type: 'error', at: Date.parse('2027-01-10T09:00Z'), message: 'Limit', exactReset: 1_800_000_000_000 },
      tip: 'limit',
    });
  });

  it('a pattern that turns slow on a real message is named once, and the next one still matches', () => {
    const problems = [];
    const rules = customRules(
      [
        { pattern: 'Error: (z+)+$', kind: 'transient' },
        { pattern: 'zz', kind: 'interrupted' },
      ],
      (problem) => problems.push(problem),
    );
    assert.deepEqual(problems, []);
    assert.deepEqual(
      [1, 2].map(() => rules(`Error: ${'z'.repeat(60)}!`).kind),
      ['interrupted', 'interrupted'],
    );
    assert.deepEqual(problems, ['claudeAuto.customPatterns: "Error: (z+)+$" is skipped. It is too slow to match.']);
  });
});
