import assert from 'node:assert/strict';
import { needsTyping } from '../../../src/claude/typedPrompt';
import { writeJson } from '../../support/profile';
import { useStateFolder } from '../../support/stateFolder';

describe('a prompt with an @', () => {
  const project = useStateFolder();
  beforeEach(() => ['a.ts', 'a b.md', 'src/b.ts'].forEach((name) => writeJson(project(name), {})));

  const typed = [
    '@a.ts',
    'see\n@"a b.md"',
    'Read @src/b.ts.',
    'in @src/, then',
    '@a.ts#L3-9',
    '先看。@a.ts吧',
    'Ask @agent-reviewer',
    '@docs:file://api',
  ];
  for (const text of typed) it(`is typed: ${JSON.stringify(text)}`, () => assert.ok(needsTyping(text, project())));

  const asWritten = [
    'Add @types/node',
    'Add @types/node\n\tthen build',
    'me@a.ts',
    '3 @ 4',
    '@Override',
    'why @?',
    '@a.ts\n\tindented',
  ];
  for (const text of asWritten)
    it(`goes as it is written: ${JSON.stringify(text)}`, () => assert.ok(!needsTyping(text, project())));
});
