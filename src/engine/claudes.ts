import path from 'node:path';
import { STAY_IN_PROCESS } from '../claude/environment';
import type { Transcript } from '../claude/files/transcript';
import type { ClaudeCommand } from '../claude/launch';
import { barOnPlugins, withPlugin } from '../claude/plugin';
import { isQueued } from '../core/tasks/task';
import type { ClaudeProcess, Exit } from '../drivers/driver';
import { LinkedTerminal } from '../drivers/link/linkedTerminal';
import { PrintDriver } from '../drivers/print/printDriver';
import type { DisplayPort, Source } from '../drivers/terminal/pty/pausablePty';
import { TerminalDriver } from '../drivers/terminal/terminalDriver';
import { readText, replaceFile } from '../platform/files';
import { resultPath, statePath, writablePath } from '../platform/stateFolder';
import type { Mode } from '../sessions/modes';
import type { Journal } from './journal';
import type { Settings } from './settings';

/** What a session works with. */
export interface Parts {
  env: Record<string, string>;
  journal: Journal;
  settings: Settings;
  /** `reset` makes room for a new process, and `source` is the one that gets the terminal's keys. */
  display: DisplayPort & { readonly attached: boolean; source?: Source; reset(): void };
}

/** What is needed to start one `claude`. */
export interface Start extends ClaudeCommand {
  /** What the conversation held before. */
  transcript: Transcript;
  onChange: () => void;
  onExit: (exit: Exit) => void;
}

function optionsOf(start: Start, { env, journal, settings }: Parts) {
  const warn = (problem: string): void => journal.warn(problem);
  return { ...start, env, reading: settings.reading, warn };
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
  const { id, conversation, recovery } = parts.journal.record;
  const keep = (text: string): void => {
    try {
      replaceFile(writablePath('results', path.basename(resultPath(id))), text);
    } catch {
      // The whole is written once more at the end, and a failure is told then.
    }
  };
  const earlier = { text: readText(resultPath(id)) ?? '', keep };
  const driver = new PrintDriver({ ...optionsOf(start, parts), conversation, earlier });
  // The run may have finished after its host had died. Before its first prompt, an answer is not the run's.
  if (recovery.phase.name !== 'watching' || !recovery.tasks.every(isQueued))
    driver.output = start.transcript.answer ?? '';
  return driver;
}

/** How a `claude` of ours is started for each kind of session. An outside session becomes interactive first. */
const STARTS: Readonly<Record<Mode, (start: Start, parts: Parts) => ClaudeProcess>> = {
  interactive,
  outside: interactive,
  print,
  demo: (start, parts) => inTerminal(start, parts, { ...parts.env, ELECTRON_RUN_AS_NODE: '1' }),
};

export const startClaude = (start: Start, parts: Parts): ClaudeProcess =>
  STARTS[parts.journal.record.mode](start, parts);
