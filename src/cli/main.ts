import fs from 'node:fs';
import path from 'node:path';
import { version } from '../../package.json';
import { findFlag, joinArgs, positionalsIn, startsWithSubcommand } from '../claude/args';
import { environmentForClaude } from '../claude/environment';
import { findClaude } from '../claude/findClaude';
import { messageOf } from '../core/result';
import { readPolicy } from '../core/settings/policy';
import { SETTINGS_VARIABLE } from '../platform/environment';
import { stateHomeProblem } from '../platform/stateFolder';
import { storedSettings } from '../sessions/folderSettings';
import { askIfVerbWasMeant } from './ask';
import { HELP } from './help';
import { interactiveCommand } from './interactive';
import type { Invocation } from './invocation';
import { oneShotCommand } from './oneShot';
import { readOptions } from './options';
import { EXIT, exitOnceWritten, outliveReaders, refuse, say } from './output';
import { isClaudesOwn, passThrough } from './passThrough';
import { mentionPeerFiles } from './peerHint';
import { SETTINGS_HINT } from './session/arguments';
import { isSessionVerb, sessionCommand } from './session/verbs';
import { SETUP_FLAGS } from './setup';
import { statusCommand } from './status';
import { flagWithSubstitution, keepSubstitutions } from './substitutions';

async function main(typed: string[]): Promise<number> {
  const argv = await askIfVerbWasMeant(typed);
  if (!argv) return EXIT.interrupted;
  const env = environmentForClaude(process.env);
  const stored = storedSettings(process.cwd(), env);
  const settings = stored.raw;
  const [first = '', ...rest] = argv;
  const setUp = SETUP_FLAGS.get(first);
  const ours = setUp !== undefined || ['status', 'session', 'explain'].includes(first);
  const flags = rest.includes('--') ? rest.slice(0, rest.indexOf('--')) : rest;
  // What follows one of Claude's subcommands is never ours, not even --help.
  const options = readOptions(
    startsWithSubcommand([first]) ? ['--', ...argv] : ours ? flags.filter((arg) => /^(?:-h|--help)$/.test(arg)) : argv,
    env,
  );
  if (!options.ok) return refuse(options.problem, EXIT.usage);
  if (options.value.help || options.value.version) {
    process.stdout.write(options.value.help ? HELP : `${version} (Claude Auto)\n`);
    return 0;
  }
  const { policy, problems } = readPolicy(settings, options.value.overrides);
  for (const message of new Set([...stored.problems, ...problems].map((each) => each.message))) say(message);
  const logFile = options.value.logFile && path.resolve(options.value.logFile);
  const invocation: Invocation = { ...options.value, logFile, dist: __dirname, env, settings, policy };

  // Only `explain` needs the terminal emulator, which is slow to load.
  if (first === 'explain') return (await import('./explain')).explainCommand(rest, settings);
  const misplaced = setUp ? rest.length > 0 && first : !ours && findFlag(argv, ...SETUP_FLAGS.keys())?.flag;
  if (misplaced && !startsWithSubcommand([first])) return refuse(`${misplaced} takes no other arguments.`, EXIT.usage);
  if (!ours && !argv.includes('--') && isSessionVerb(positionalsIn(invocation.claudeArgs)))
    return refuse(`"session" must come first. ${SETTINGS_HINT}`, EXIT.usage);
  if (!ours) return runClaude(invocation);
  outliveReaders();
  const problem = stateHomeProblem();
  if (problem) return refuse(problem);
  if (setUp) return setUp(invocation);
  return first === 'status' ? statusCommand(rest) : sessionCommand(rest, invocation);
}

async function runClaude(invocation: Invocation): Promise<number> {
  const { claudeArgs, env, policy, logFile } = invocation;
  const program = findClaude(policy.claudePath, env);
  if (!program.ok) return refuse(program.problem, EXIT.notFound);
  if (isClaudesOwn(claudeArgs)) return passThrough(program.value, claudeArgs, env);
  try {
    if (logFile) fs.appendFileSync(logFile, '', { mode: 0o600 });
  } catch (error) {
    return refuse(`--log cannot be written: ${messageOf(error)}`, EXIT.usage);
  }
  mentionPeerFiles(process.cwd());
  // Outside an editor's terminal, as in a script, the command line is all that Claude gets.
  const args = joinArgs(env[SETTINGS_VARIABLE] ? policy.claudeArgs : [], claudeArgs);
  // Without a terminal to draw on, `claude` runs as with -p.
  if (findFlag(args, '-p', '--print')) return oneShotCommand(program.value, keepSubstitutions(args), invocation);
  if (!process.stdout.isTTY) return oneShotCommand(program.value, ['-p', ...keepSubstitutions(args)], invocation);
  if (process.stdin.isTTY) {
    const flag = flagWithSubstitution(args);
    if (!flag) return interactiveCommand(program.value, args, invocation);
    return refuse(
      `${flag} needs a file: a session outlives the shell, and cannot use a process substitution.`,
      EXIT.usage,
    );
  }
  say('Standard input is not a terminal, so this session will not be resumed. Add -p for a one-shot run that is.');
  return passThrough(program.value, args, env);
}

void main(process.argv.slice(2))
  .catch((error: unknown) => refuse(messageOf(error)))
  .then(exitOnceWritten);
