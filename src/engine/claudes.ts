import fs from 'node:fs';
import path from 'node:path';
import { withoutPrompts } from '../claude/args';
import { configDirOf, STAY_IN_PROCESS } from '../claude/environment';
import { isResumable } from '../claude/files/conversations';
import type { Transcript } from '../claude/files/transcript';
import { findClaude } from '../claude/findClaude';
import { narrowedTo, type ClaudeCommand, type Occasion } from '../claude/launch';
import { barOnPlugins, withPlugin } from '../claude/plugin';
import { taskAtWork } from '../core/recovery/state';
import { messageOf } from '../core/result';
import { isQueued, queueOf } from '../core/tasks/task';
import { notice } from '../core/wording/notices';
import type { ClaudeProcess, Exit } from '../drivers/driver';
import { LinkedTerminal } from '../drivers/link/linkedTerminal';
import { PrintDriver } from '../drivers/print/printDriver';
import type { DisplayPort } from '../drivers/terminal/screen/mirror';
import { TerminalDriver, type Source } from '../drivers/terminal/terminalDriver';
import { isSameFolder, readText, replaceFile } from '../platform/files';
import { resultPath, statePath, writablePath } from '../platform/stateFolder';
import { MODES, type Mode } from '../sessions/modes';
import { SessionRecord } from '../sessions/record';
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

/** Gives the folder if the session is a night, and it is not the night's. */
export const outsideNight = ({ night }: SessionRecord, folder: string | null | undefined): string | undefined =>
  night && folder && !isSameFolder(folder, night.folder) ? folder : undefined;

interface Restart {
  occasion: Occasion;
  /** What the conversation that it opens holds. */
  inherited: Transcript;
  /** The conversation was not found. */
  afresh: boolean;
}

/** Brings the launch up to date for a `claude` of ours that takes another's place. */
export function prepareRestart({ journal, env }: Parts, transcript: Transcript, hasGoneOnUnwatched: boolean): Restart {
  const { received = [], permissionMode } = transcript;
  const { conversation, launch, outside, night, recovery } = journal.record;
  if (!MODES[journal.record.mode].ownsClaude) {
    // An update of the chat panel takes its program away.
    const found = fs.existsSync(launch.program) ? undefined : findClaude('claude', env);
    if (found?.ok) journal.updateLaunch({ program: found.value });
    journal.update({ mode: 'interactive', outside: outside && { ...outside, job: null } });
  }
  if (hasGoneOnUnwatched || !launch.permissionMode)
    journal.updateLaunch(narrowedTo(journal.record.launch, permissionMode));
  if (conversation && fs.existsSync(conversation.cwd)) journal.updateLaunch({ folder: conversation.cwd });
  journal.updateLaunch({ args: withoutPrompts(launch.args, received) });

  const isBetweenTasks = recovery.isPassed && !taskAtWork(recovery) && recovery.clearedFor === null;
  if (night && isBetweenTasks && outsideNight(journal.record, journal.record.launch.folder)) {
    // Resuming the conversation that has moved away would take Claude there again.
    journal.updateLaunch({ folder: night.folder });
    journal.update({ conversation: null, opened: null });
    return { occasion: { resume: undefined, received }, inherited: {}, afresh: false };
  }
  const { hasTerminal } = MODES[journal.record.mode];
  const resume =
    hasTerminal && conversation && isResumable(configDirOf(env), conversation) ? conversation.id : undefined;
  return { occasion: { resume, received }, inherited: transcript, afresh: hasTerminal && !resume };
}

/** Stores what a background run has printed, and says so. */
export function keepResult(journal: Journal, result: string, failure: string | null): void {
  const { id, recovery } = journal.record;
  journal.update({ failure });
  try {
    writablePath('results');
    const unsent = queueOf(recovery).map(({ text }) => `\n---\n\nThis prompt was not sent:\n\n${text}\n`);
    fs.writeFileSync(resultPath(id), result + unsent.join(''), { mode: 0o600 });
    const text = `The background run has ${failure ? 'failed' : 'finished'}.`;
    journal.notify(failure ? { ...notice('result', 'quiet', text), code: 'failure' } : notice('result', 'info', text));
  } catch (error) {
    journal.warn(`The result could not be saved (${messageOf(error)}). It is still in the conversation.`);
  }
}
