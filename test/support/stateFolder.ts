import fs from 'node:fs';
import { newLaunch } from '../../src/claude/launch';
import { newRecord } from '../../src/sessions/record';
import { scratchFolder } from './profile';

/** Gives each test of a suite an empty state folder. */
export function useStateFolder() {
  beforeEach(() => (process.env.CLAUDE_AUTO_HOME = scratchFolder()));
  afterEach(() => fs.rmSync(process.env.CLAUDE_AUTO_HOME, { recursive: true }));
  return (...parts) => [process.env.CLAUDE_AUTO_HOME, ...parts].join('/');
}

export function someRecord({ cwd = '/app', program = 'claude', args = [], configDir = null, ...particulars } = {}) {
  const launch = newLaunch(cwd, args, { program, account: { configDir, salt: '', variables: null } });
  return newRecord({ name: 'app', mode: 'interactive', origin: 'editor', cwd, launch, ...particulars });
}
