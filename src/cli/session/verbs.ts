import fs from 'node:fs';
import type { Result } from '../../core/result';
import { PROMPT_LIMIT } from '../../core/tasks/task';
import { asPlainText } from '../../core/text';
import { quoteForShell } from '../../platform/processes/shell';
import { logPath, resultPath } from '../../platform/stateFolder';
import type { Listed } from '../../sessions/atRest';
import { lossesAtEnd } from '../../sessions/ending';
import { currentView } from '../../sessions/listing';
import { isOfThisMachine } from '../../sessions/record';
import { askYesOrNo, canAsk } from '../ask';
import { attachCommand } from '../interactive';
import { managerOf, type Invocation } from '../invocation';
import { EXIT, print, refuse } from '../output';
import { readArguments, timeOf, type Arguments, type Syntax } from './arguments';
import {
  allSessions,
  isOutside,
  labelOf,
  namedSession,
  nearestSession,
  onlyOwnSession,
  reportedSession,
} from './choose';
import { queueCommand } from './queue';
import { diffCommand, reportCommand, retryCommand, skipCommand } from './report';
import { reviveAll } from './revive';
import { steerCommand, type Steer } from './steer';

type Run = (args: Arguments, invocation: Invocation) => Promise<number> | number;

/** A verb that acts on the session that is named, or else on the one that `unnamed` chooses. */
function onSession(
  unnamed: (sessions: Listed[]) => Result<Listed>,
  act: (session: Listed, invocation: Invocation, args: Arguments) => Promise<number> | number,
): Run {
  return async (args, invocation) => {
    const sessions = await allSessions();
    const chosen = args.word === undefined ? unnamed(sessions) : namedSession(sessions, args.word);
    return chosen.ok ? act(chosen.value, invocation, args) : refuse(chosen.problem);
  };
}

const steering = (command: Steer): Run =>
  onSession(
    (sessions) => nearestSession(sessions, process.cwd()),
    (session, invocation) => steerCommand(session, command, invocation),
  );

const resume: Run = (args, invocation) => {
  const at = timeOf(args);
  if (!at.ok) return refuse(at.problem, EXIT.usage);
  const isLater = at.value !== undefined && at.value > Date.now();
  return steering(isLater && at.value ? { type: 'resumeAt', at: at.value } : { type: 'resumeNow' })(args, invocation);
};

const reported = (sessions: Listed[]): Result<Listed> => reportedSession(sessions, process.cwd());

const report = onSession(reported, (session, _invocation, args) => reportCommand(session, args));

/** A verb on the tasks of the report's session. Only `retry` takes a text. */
function onTasks(act: Parameters<typeof onSession>[1], { takesText = false } = {}): Run {
  return (args, invocation) => {
    if (args.word !== undefined && !takesText)
      return refuse(`${args.word} is one word too many. --session names a session.`, EXIT.usage);
    return onSession(reported, (session) => act(session, invocation, args))(
      { ...args, word: args.values['--session'] },
      invocation,
    );
  };
}

const diff = onTasks((session, _invocation, { task = 0 }) => diffCommand(session, task));

const retry = onTasks(
  (session, invocation, { task = 0, word }) => {
    if (word !== undefined && (word.trim() === '' || word.length > PROMPT_LIMIT))
      return refuse(`The text must have from 1 to ${PROMPT_LIMIT.toLocaleString('en')} characters.`, EXIT.usage);
    return retryCommand(session, task, word, invocation);
  },
  { takesText: true },
);

const revive: Run = ({ word, switches }, invocation) =>
  word === undefined && switches.has('--all')
    ? reviveAll(invocation)
    : refuse(
        'usage: claude-auto session revive --all\n"claude-auto session attach" brings back one session.',
        EXIT.usage,
      );

const logs: Run = (args, invocation) => {
  const { word = '' } = args;
  // A log is kept for some days after its session.
  if (/^[\da-f]{8}$/.test(word) && fs.existsSync(logPath(word))) return printLog(word);
  return onSession(onlyOwnSession, ({ record }) => printLog(record.id))(args, invocation);
};

function printLog(id: string): number {
  const files = [`${logPath(id)}.old`, logPath(id)].filter((file) => fs.existsSync(file));
  for (const file of files) process.stdout.write(asPlainText(fs.readFileSync(file, 'utf8')));
  return files.length > 0 ? 0 : refuse(`The session ${id} has no log yet.`);
}

async function end(session: Listed, invocation: Invocation): Promise<number> {
  const { record } = session;
  const label = labelOf(record);
  const view = await currentView(session);
  const losses = canAsk() ? lossesAtEnd(view, fs.existsSync(resultPath(record.id))) : [];
  if (losses.length > 0) {
    print(losses.join('\n'));
    const isMeant = await askYesOrNo(`End ${label}?`, false);
    if (!isMeant) return isMeant === undefined ? EXIT.interrupted : refuse('Nothing was ended.');
  }
  const mayRunElsewhere = !isOfThisMachine(record) && view.state === 'unreachable';
  const ended = await managerOf(invocation).end(record);
  if (!ended.ok) return refuse(ended.problem);
  if (mayRunElsewhere)
    print(`Removed ${label} here. If it is still running on ${record.machine}, it goes on until you end it there.`);
  else if (isOutside(session)) print(`Dropped the wait and the queue of ${label}. Its Claude is left running.`);
  else print(`Ended ${label}.`);
  if (record.night) {
    const { branch, worktree } = record.night;
    const asides = record.recovery.tasks.flatMap(({ aside }) => aside ?? []);
    print(
      `The branch ${branch} stays.${asides.length > 0 ? ` Work that was set aside is on ${asides.join(', ')}.` : ''}`,
    );
    if (fs.existsSync(worktree))
      print(
        `Its worktree stays too, as it holds files that are in no commit. To remove it: git worktree remove ${quoteForShell(worktree)}`,
      );
  }
  return 0;
}

const VERBS: Readonly<Record<string, Syntax & { run: Run }>> = {
  queue: {
    usage:
      'queue [TEXT | --file FILE [--split sections|items] [--no-context] [--dry-run] | --edit | --clear] [--night] [--check COMMAND] [--permission-mode MODE] [--fresh] [--at TIME] [--session ID]',
    values: ['--file', '--split', '--check', '--permission-mode', '--at', '--session'],
    switches: ['--night', '--fresh', '--no-context', '--dry-run', '--edit', '--clear'],
    run: queueCommand,
  },
  cancel: { usage: 'cancel [ID]', run: steering({ type: 'cancel' }) },
  pause: { usage: 'pause [ID]', run: steering({ type: 'pause', paused: true }) },
  unpause: { usage: 'unpause [ID]', run: steering({ type: 'pause', paused: false }) },
  resume: { usage: 'resume [ID] [--at TIME]', values: ['--at'], run: resume },
  report: { usage: 'report [ID] [--all] [--json]', switches: ['--all', '--json'], run: report },
  diff: { usage: 'diff N [--session ID]', takesTask: true, values: ['--session'], run: diff },
  retry: { usage: 'retry N [TEXT] [--session ID]', takesTask: true, values: ['--session'], run: retry },
  skip: { usage: 'skip [--session ID]', values: ['--session'], run: onTasks(skipCommand) },
  revive: { usage: 'revive --all', switches: ['--all'], run: revive },
  attach: { usage: 'attach [ID]', run: onSession(onlyOwnSession, attachCommand) },
  logs: { usage: 'logs [ID]', run: logs },
  end: { usage: 'end [ID]', run: onSession(onlyOwnSession, end) },
};

export const isSessionVerb = ([first, name = '']: readonly string[]): boolean =>
  first === 'session' && Object.hasOwn(VERBS, name);

export async function sessionCommand([name = '', ...rest]: string[], invocation: Invocation): Promise<number> {
  const verb = Object.hasOwn(VERBS, name) ? VERBS[name] : undefined;
  if (!verb) {
    const lines = Object.values(VERBS).map(({ usage }) => `  claude-auto session ${usage}`);
    return refuse(['usage:', ...lines].join('\n'), EXIT.usage);
  }
  const args = readArguments(rest, verb);
  return args.ok ? verb.run(args.value, invocation) : refuse(args.problem, EXIT.usage);
}
