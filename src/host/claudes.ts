import path from 'node:path';
import { providerVariables, STAY_IN_PROCESS } from '../claude/environment';
import { barOnPlugins, withPlugin } from '../claude/plugin';
import type { ClaudeProcess } from '../drivers/driver';
import { LinkedTerminal } from '../drivers/link/linkedTerminal';
import { PrintDriver } from '../drivers/print/printDriver';
import { TerminalDriver } from '../drivers/terminal/terminalDriver';
import type { Journal } from '../engine/journal';
import type { Start } from '../engine/runner';
import type { Settings } from '../engine/settings';
import { statePath } from '../platform/stateFolder';
import type { Mode } from '../sessions/modes';
import type { HostStart } from '../sessions/protocol';
import type { Display } from './display';

interface Parts {
  env: Record<string, string>;
  journal: Journal;
  settings: Settings;
  display: Display;
}

/** The account is the session's own, whichever the window or shell that brings it back would choose. */
export function environmentOf({ record, env }: HostStart): Record<string, string> {
  const own = record.providerVariables;
  const foreign = own ? providerVariables(env).filter((name) => !own.includes(name)) : [];
  const kept = Object.entries(env).filter(([name]) => name !== 'CLAUDE_CONFIG_DIR' && !foreign.includes(name));
  return {
    ...Object.fromEntries(kept),
    ...(record.configDir !== null && { CLAUDE_CONFIG_DIR: record.configDir }),
    // The installed plugin keeps out of a session that bears this.
    CLAUDE_AUTO_SESSION: record.id,
  };
}

function optionsOf(start: Start, { env, journal, settings }: Parts) {
  const warn = (problem: string): void => journal.warn(problem);
  return { ...start, program: journal.record.program, env, reading: settings.reading, warn };
}

function inTerminal(start: Start, parts: Parts, env: Record<string, string>): TerminalDriver {
  const { display } = parts;
  display.reset();
  return (display.source = new TerminalDriver({ ...optionsOf(start, parts), env, display }));
}

function interactive(start: Start, parts: Parts): ClaudeProcess {
  const { env, settings, journal } = parts;
  const noPlugin = settings.policy.usePlugin ? barOnPlugins(start.args) : 'claudeAuto.usePlugin is off';
  const { CLAUDE_AUTO_LINKS: _inherited, ...plain } = env;
  const linked = {
    ...withPlugin(env, path.join(__dirname, 'plugin')),
    CLAUDE_AUTO_LINKS: path.resolve(statePath('links')),
  };
  const terminal = inTerminal(start, parts, { ...(noPlugin ? plain : linked), ...STAY_IN_PROCESS });
  return new LinkedTerminal(terminal, { ...start, reading: settings.reading, session: journal.record.id, noPlugin });
}

function print(start: Start, parts: Parts): ClaudeProcess {
  const driver = new PrintDriver({ ...optionsOf(start, parts), conversation: parts.journal.record.conversation });
  // The run may have finished after its host had died.
  driver.output = start.transcript.answer ?? '';
  return driver;
}

/** How a `claude` of ours is started for each kind of session. An outside session becomes interactive first. */
export const START_CLAUDE: Readonly<Record<Mode, (start: Start, parts: Parts) => ClaudeProcess>> = {
  interactive,
  outside: interactive,
  print,
  demo: (start, parts) => inTerminal(start, parts, { ...parts.env, ELECTRON_RUN_AS_NODE: '1' }),
};
