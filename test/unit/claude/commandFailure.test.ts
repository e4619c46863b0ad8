import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { commandFailure } from '../../../src/claude/print/commandFailure';

describe("a forked skill's end", () => {
  it('is an error where its transcript says so, though the words read like prose', () => {
    const configDir = fs.mkdtempSync(path.join(os.tmpdir(), 'fork-'));
    const output = 'Request timed out because the proxy is the bottleneck.';
    const folder = path.join(configDir, 'projects', 'p', 'c', 'subagents');
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(configDir, 'projects', 'p', 'c.jsonl'), '');
    const failureWith = (isApiErrorMessage) => {
      const message = { role: 'assistant', content: [{ type: 'text', text: output }], stop_reason: 'end_turn' };
      const entry = { type: 'assistant', uuid: 'u', timestamp: '2027-01-10T09:00:00Z', isSidechain: true, message };
      fs.writeFileSync(path.join(folder, 'a.jsonl'), `${JSON.stringify({ ...entry, isApiErrorMessage })}\n`);
      const attempt = { output, beganAt: 1, configDir, conversation: { id: 'c', cwd: '/p' }, transcript: undefined };
      return commandFailure(attempt, () => undefined)?.message;
    };
    try {
      assert.deepEqual([failureWith(true), failureWith(false)], [output, undefined]);
    } finally {
      fs.rmSync(configDir, { recursive: true });
    }
  });
});
