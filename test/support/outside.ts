// Sessions that Claude Auto did not start: the chat panel's stand-in, and plain `claude` in a terminal.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { readLinks } from '../../src/sessions/link/files';
import { promisify } from 'node:util';
import { installPlugin } from '../../src/sessions/link/install';
import { QUICK, TASK } from './hostWorld';
import { limitUntil } from './mockApi';
import { claudeProgram, DIST, ROOT, writeJson } from './profile';
import { until } from './wait';

function inEnvironmentOf(world, work) {
  const own = process.env;
  process.env = world.env;
  try {
    return work();
  } finally {
    process.env = own;
  }
}

/** Installs the plugin, and leaves settings for the project as an editor window does. */
export function protect(world, settings = {}) {
  assert.equal(inEnvironmentOf(world, () => installPlugin(DIST, world.env)).problem, undefined);
  writeJson(world.state('workspaces', 'window.json'), {
    folders: { [world.project]: { ...QUICK, ...settings } },
    elsewhere: {},
  });
}

/** Anthropic's Agent SDK, with the options that the chat panel is known to give it. No permission is ever answered. */
export async function openPanel(world, { entrypoint = 'claude-vscode', env, ...options } = {}) {
  const sdk = createRequire(path.join(ROOT, 'test/claude/package.json')).resolve('@anthropic-ai/claude-agent-sdk');
  const { query } = await import(sdk);
  const prompt = new PassThrough({ objectMode: true });
  const panel = { messages: [], asks: [] };
  const chat = query({
    prompt,
    options: {
      pathToClaudeCodeExecutable: claudeProgram(),
      cwd: world.project,
      env: { ...world.env, ...env, CLAUDE_CODE_ENTRYPOINT: entrypoint },
      permissionMode: 'default',
      settingSources: ['user', 'project', 'local'],
      extraArgs: { 'replay-user-messages': null },
      canUseTool: (name) => new Promise(() => panel.asks.push(name)),
      spawnClaudeCodeProcess: ({ command, args, ...rest }) => (panel.child = spawn(command, args, rest)),
      ...options,
    },
  });
  void (async () => {
    for await (const message of chat) panel.messages.push(message);
  })().catch(() => {});
  return Object.assign(panel, {
    results: () => panel.messages.filter(({ type }) => type === 'result'),
    say(text) {
      const message = { role: 'user', content: [{ type: 'text', text }] };
      prompt.write({ type: 'user', uuid: randomUUID(), session_id: '', parent_tool_use_id: null, message });
    },
    interrupt: () => chat.interrupt(),
    setMode: (mode) => chat.setPermissionMode(mode),
    close() {
      chat.close();
      return until(() => panel.child.exitCode !== null || panel.child.signalCode !== null);
    },
  });
}

export async function openTerminal(world, args = [], cli = 'current') {
  const terminal = world.inTerminal(claudeProgram(cli), args);
  await terminal.ready();
  return terminal;
}

export function runClaude(world, args, env, cwd = world.project) {
  const run = promisify(execFile)(claudeProgram(), args, { cwd, env: { ...world.env, ...env } });
  run.child.stdin.end();
  return run;
}

export const statusOf = async (world) => JSON.parse((await world.cli(['status', '--json']).done).stdout);
export const hostsOf = (world) => world.processes().filter(({ command }) => /\/(?:host|outside)\.js/.test(command));

/** As the product reads them, since the plugin's file can be caught half written. */
export const linksOf = (world) => inEnvironmentOf(world, readLinks);

/** A protected panel whose first prompt meets a limit. */
export async function limitedPanel(world) {
  protect(world);
  const resetAt = world.in(3600);
  world.api.reply = limitUntil(resetAt);
  const panel = await openPanel(world);
  panel.say(TASK);
  return { panel, resetAt };
}

/** The only stored session, once it waits. */
export const waitingRecord = (world) =>
  until(() => world.records().find(({ recovery }) => recovery.phase.name === 'waiting'));

/** A notice of the only stored session. */
export const toldOf = (world, type, pattern = /./) =>
  until(() => world.records()[0].timeline.find((entry) => entry.type === type && pattern.test(entry.text)));

export const conversationsOf = (world) => new Set(world.api.prompts.map(({ conversation }) => conversation));
