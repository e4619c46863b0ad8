// Claude Code passes over a plugin that it cannot or may not load in silence, so the only way to know is to start it.
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { FIRST_WITH_PLUGIN, isTooOldForPlugin } from '../../claude/plugin';
import { fail, messageOf, succeed, type Result } from '../../core/result';
import { oneLine } from '../../core/text';
import type { Environment } from '../../platform/environment';
import { spawnProgram } from '../../platform/processes/commandLine';

const TIMEOUT_MS = 20_000;

/** With no input it loads its plugins and ends. It asks the model nothing, saves nothing and starts no MCP server. */
const LOAD_AND_END = [
  '-p',
  '--input-format=stream-json',
  '--output-format=stream-json',
  '--verbose',
  '--no-session-persistence',
  '--strict-mcp-config',
];

/** What a program prints. A problem is a clause. */
export async function outputOf(
  [program = '', ...args]: readonly string[],
  env: Environment,
  cwd?: string,
): Promise<Result<string>> {
  try {
    const child = spawnProgram(program, args, { env, cwd, timeout: TIMEOUT_MS, stdio: ['ignore', 'pipe', 'pipe'] });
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

/** Why this `claude` does not load the plugin that `env` leads it to, as a clause. Undefined if it does. */
export async function whyPluginFails(program: string, env: Environment): Promise<string | undefined> {
  const version = await outputOf([program, '--version'], env);
  if (!version.ok) return `${program} could not be asked: ${version.problem}`;
  if (isTooOldForPlugin(version.value))
    return `the plugin needs Claude Code ${FIRST_WITH_PLUGIN} or later, and ${program} is ${version.value}. "claude update" mends that`;
  // An empty folder has no project's hooks.
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'claude-auto-'));
  const sign = path.join(folder, 'loaded');
  const run = await outputOf([program, ...LOAD_AND_END], { ...env, CLAUDE_AUTO_TRIAL: sign }, folder);
  const hasLoaded = fs.existsSync(sign);
  await fs.promises.rm(folder, { recursive: true, maxRetries: 5 }).catch(() => {});
  if (hasLoaded) return undefined;
  if (!run.ok) return `${program} could not be asked: ${run.problem}`;
  return `${program} does not load the plugin. Look for disableAllHooks in Claude Code's settings, a policy, or /plugin having it turned off`;
}
