// Claude Code passes over a plugin that it cannot or may not load in silence, so the only way to know is to start it.
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { findClaude } from '../../claude/findClaude';
import { FIRST_WITH_PLUGIN, isTooOldForPlugin } from '../../claude/plugin';
import { fail, messageOf, succeed, type Result } from '../../core/result';
import { oneLine } from '../../core/text';
import type { Environment } from '../../platform/environment';
import { spawnProgram } from '../../platform/processes/commandLine';
import { waitFor } from '../../platform/timers';

const TIMEOUT_MS = 30_000;
const LOAD_PATIENCE_MS = 12_000;

/** With no input it loads its plugins and ends. It asks the model nothing, saves nothing and starts no MCP server. */
const LOAD_AND_END = [
  '-p',
  '--input-format=stream-json',
  '--output-format=stream-json',
  '--verbose',
  '--no-session-persistence',
  '--strict-mcp-config',
];

/** What a program prints. It gets no input, which ends once `inputEnds` has settled. A problem is a clause. */
export async function outputOf(
  [program = '', ...args]: readonly string[],
  env: Environment,
  cwd?: string,
  inputEnds: Promise<unknown> = Promise.resolve(),
): Promise<Result<string>> {
  try {
    const child = spawnProgram(program, args, { env, cwd, timeout: TIMEOUT_MS, stdio: 'pipe' });
    child.stdin?.on('error', () => {});
    void inputEnds.then(() => child.stdin?.end());
    const [[code], stdout, stderr] = await Promise.all([
      once(child, 'close'),
      child.stdout ? text(child.stdout) : '',
      child.stderr ? text(child.stderr) : '',
    ]);
    if (code === 0) return succeed(oneLine(stdout, 200));
    const said = oneLine(/^.*Error.*$/m.exec(stderr)?.[0] ?? stderr, 400);
    return fail(`it failed with ${code ?? 'a time-out'}${said && ` (${said})`}`);
  } catch (error) {
    return fail(messageOf(error));
  }
}

/** `why` is a clause. */
export type Trial = { type: 'loads' } | { type: 'fails' | 'unknown'; why: string };

/** Whether the user's `claude` loads the plugin that `env` leads it to. */
export async function tryPlugin(claudePath: string, env: Environment): Promise<Trial> {
  const found = findClaude(claudePath, env);
  if (!found.ok) return { type: 'unknown', why: `"${claudePath}" was not found` };
  const program = found.value;
  const unknown = (problem: string): Trial => ({ type: 'unknown', why: `${program} could not be asked: ${problem}` });
  const version = await outputOf([program, '--version'], env);
  if (!version.ok) return unknown(version.problem);
  if (isTooOldForPlugin(version.value))
    return {
      type: 'fails',
      why: `the plugin needs Claude Code ${FIRST_WITH_PLUGIN} or later, and ${program} is ${version.value}`,
    };
  // An empty folder has no project's hooks.
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'claude-auto-'));
  const sign = path.join(folder, 'loaded');
  // At the end of its input it would not wait for a plugin that is slow to start.
  let hasExited = false;
  const loaded = waitFor(() => hasExited || fs.existsSync(sign), LOAD_PATIENCE_MS, 50);
  const run = await outputOf([program, ...LOAD_AND_END], { ...env, CLAUDE_AUTO_TRIAL: sign }, folder, loaded);
  hasExited = true;
  const hasLoaded = fs.existsSync(sign);
  await fs.promises.rm(folder, { recursive: true, maxRetries: 5 }).catch(() => {});
  if (hasLoaded) return { type: 'loads' };
  if (!run.ok) return unknown(run.problem);
  return {
    type: 'fails',
    why: `${program} does not load the plugin, as with disableAllHooks, a policy, or /plugin having it off`,
  };
}

/** What the user is told once the plugin is installed. */
export function outcomeOfInstall(trial: Trial): string {
  const reload = 'In one that is running already, type /reload-plugins.';
  if (trial.type === 'loads') return `New Claude Code sessions are now protected. ${reload}`;
  if (trial.type === 'fails') return `The plugin is installed, but sessions are not protected yet: ${trial.why}.`;
  return `The plugin is installed. It is not known whether Claude Code loads it, since ${trial.why}. It needs ${FIRST_WITH_PLUGIN} or later.`;
}
