import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { activityOf } from '../../../src/claude/files/transcript';
import { TranscriptTail } from '../../../src/claude/files/transcriptTail';
import { commandFailure } from '../../../src/claude/print/printOutput';
import { closed, denied, failed, forked, prompt, said } from '../../support/entries';
import { useStateFolder } from '../../support/stateFolder';

describe("a conversation's subagents", () => {
  const state = useStateFolder();
  let now = Date.parse('2027-01-10T09:00Z');
  function write(name, entries, more) {
    const file = state('projects', '-app', name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const lineOf = (each) => `${JSON.stringify({ ...each, ...more, timestamp: new Date(now++) })}\n`;
    fs.appendFileSync(file, entries.flat().map(lineOf).join(''));
    return file;
  }
  const ofAgent = (name, promptId, ...entries) =>
    write(`c/subagents/${name}.jsonl`, entries, { isSidechain: true, promptId });
  const newTail = () => new TranscriptTail(state(), { id: 'c', cwd: '/app' });

  it('have their refusals put down to the turn that set them to work, once', () => {
    const turns = [prompt('one'), prompt('two')];
    const tail = newTail();
    ofAgent('agent-a', turns[0].promptId, denied('rm x'), denied('rm y', 'user_reject'));
    write('c.jsonl', turns);
    tail.read();
    ofAgent('workflows/w/agent-b', turns[0].promptId, denied('rm x'), denied('make'));
    write('c.jsonl', [said()]);
    assert.deepEqual(
      tail.read().received.map(({ problems = [] }) => problems.map(({ detail }) => detail)),
      [['Bash: rm x', 'Bash: make'], []],
    );
  });

  it('are progress, also in the folder of a workflow', () => {
    write('c.jsonl', [prompt('one'), said(), closed]);
    const file = ofAgent('workflows/w/agent-a', 'p', said());
    const before = activityOf(newTail().read()).mark;
    fs.utimesSync(file, new Date(now), new Date(now));
    assert.notEqual(activityOf(newTail().read()).mark, before);
  });

  it('are read from their latest words, where they have written more than a look reads', () => {
    const turn = prompt('one');
    write('c.jsonl', [turn]);
    ofAgent('agent-a', turn.promptId, denied('early'), said('x'.repeat(33 * 2 ** 20)), denied('late'));
    assert.deepEqual(newTail().read().received[0].problems, [{ type: 'refused', detail: 'Bash: late' }]);
  });

  const WORDS = 'Request timed out because the proxy is the bottleneck.';
  const forks = [
    ['its error', failed, undefined, ['stopped', '/deep now', WORDS]],
    ['no error in the same words', said, undefined, ['answer', undefined, undefined]],
    ['no error from the background, since Claude hears of that', failed, 'a', ['answer', undefined, WORDS]],
  ];
  for (const [name, end, agentId, expected] of forks)
    it(`give a forked skill ${name}`, () => {
      const [command, output] = forked('/deep now', WORDS, agentId);
      write('c.jsonl', [command]);
      ofAgent('agent-a', command.promptId, end(WORDS));
      write('c.jsonl', [output]);
      const transcript = newTail().read();
      const printed = commandFailure({ output: WORDS, beganAt: 1, transcript }, () => undefined);
      assert.deepEqual([transcript.received[0].ending, transcript.last.command, printed?.message], expected);
    });
});
