import { queueOf } from '../../core/tasks/task';
import { counted } from '../../core/text';
import { currentView, listSessions } from '../../sessions/listing';
import { PERMISSION_MODES } from '../../sessions/night';
import { askIfMeant } from '../ask';
import type { Invocation } from '../invocation';
import { EXIT, print, refuse } from '../output';
import { timeOf, type Arguments } from './arguments';
import { allSessions, labelOf, namedSession, pendingNight, sessionToQueueIn } from './choose';
import { clearQueueCommand, editQueueCommand } from './editQueue';
import { placeOrder } from './placeOrder';
import { promptOfText, promptsOfFile } from './prompts';
import { whyQueueWaits } from './queueAdvice';
import { steerCommand } from './steer';

/** Words that look like a verb, and the flag that does what they say. A listing needs none. */
const LONE_WORDS = new Map([
  ['list', ''],
  ['ls', ''],
  ['show', ''],
  ['clear', '--clear'],
  ['edit', '--edit'],
]);

export async function queueCommand(args: Arguments, invocation: Invocation): Promise<number> {
  const { word: text, values, switches } = args;
  const { '--file': file, '--session': id } = values;
  const misuse = misuseOf(args);
  if (misuse) return refuse(misuse, EXIT.usage);
  const at = timeOf(args);
  if (!at.ok) return refuse(at.problem, EXIT.usage);
  const flag = flagsOf(args).length === 0 ? LONE_WORDS.get(text?.toLowerCase() ?? '') : undefined;
  if (text !== undefined && flag !== undefined) {
    const isMeant = await askIfMeant(`session queue ${flag}`.trim(), text);
    if (isMeant === undefined) return EXIT.interrupted;
    if (isMeant) return queueCommand({ values, switches: new Set(flag ? [flag] : []) }, invocation);
  }
  const given =
    file === undefined ? text !== undefined && promptOfText(text) : await promptsOfFile(file, args, await folderOf(id));
  if (!given) return onQueue(args, at.value, invocation);
  if (!given.ok) return refuse(given.problem, EXIT.usage);
  if (switches.has('--dry-run')) return 0;
  if (given.value.length === 0) return refuse('Nothing was queued.');
  const order = {
    id,
    prompts: given.value,
    at: at.value,
    fresh: switches.has('--fresh'),
    isNight: switches.has('--night'),
    check: values['--check']?.trim(),
    permissionMode: modeOf(args),
  };
  return placeOrder(order, invocation);
}

const modeOf = ({ values }: Arguments): string | undefined =>
  PERMISSION_MODES.find((mode) => mode.toLowerCase() === values['--permission-mode']?.trim().toLowerCase());

/** The flags that are given, but for the one that only names the session. */
const flagsOf = ({ values, switches }: Arguments): string[] =>
  [...Object.keys(values), ...switches].filter((flag) => flag !== '--session');

function misuseOf(args: Arguments): string | undefined {
  const flags = flagsOf(args);
  const [hasText, hasFile] = [args.word !== undefined, flags.includes('--file')];
  const alone = flags.find((flag) => flag === '--edit' || flag === '--clear');
  if (alone && (hasText || flags.some((flag) => flag !== alone && flag !== '--night')))
    return `${alone} takes no text, and no flag but --session or --night.`;
  if (hasText && hasFile) return 'Give a text or --file, not both.';
  const ofFile = flags.find((flag) => ['--split', '--no-context', '--dry-run'].includes(flag));
  if (ofFile && !hasFile) return `${ofFile} needs --file.`;
  const typedMode = args.values['--permission-mode'];
  if (typedMode !== undefined && !modeOf(args))
    return `--permission-mode must be one of ${PERMISSION_MODES.join(', ')}, not ${JSON.stringify(typedMode)}.`;
  const ofTasks = flags.find((flag) => flag !== '--at' && flag !== '--night' && flag !== alone);
  return ofTasks && !hasText && !hasFile ? `${ofTasks} needs a text or --file.` : undefined;
}

/** Where the tasks will run. */
async function folderOf(id: string | undefined): Promise<string> {
  const named = id === undefined ? undefined : namedSession((await listSessions()).sessions, id);
  return named?.ok ? named.value.record.cwd : process.cwd();
}

/** Lists, edits or clears the queue, or sets its start. */
async function onQueue(
  { values, switches }: Arguments,
  at: number | undefined,
  invocation: Invocation,
): Promise<number> {
  const id = values['--session'];
  const chosen = await sessionToQueueIn(id, switches.has('--night'));
  if (!chosen.ok) return refuse(chosen.problem);
  const hasQueue = chosen.value && queueOf(chosen.value.record.recovery).length > 0;
  const night = id === undefined && !hasQueue && pendingNight(await allSessions(), process.cwd());
  const session = night || chosen.value;
  if (!session && switches.has('--night'))
    return refuse('No night has work pending here. Give a text or --file to begin one.');
  if (!session) return refuse('There is no session of ours in this folder. Name one with --session.');
  if (switches.has('--edit')) return editQueueCommand(session, invocation);
  if (switches.has('--clear')) return clearQueueCommand(session, invocation);
  if (at !== undefined) return steerCommand(session, { type: 'startQueueAt', at }, invocation);
  const view = await currentView(session);
  const queue = queueOf(view);
  const label = labelOf(session.record);
  print(
    queue.length === 0
      ? `The queue of ${label} is empty.`
      : `${counted(queue.length, 'prompt')} in the queue of ${label}:`,
  );
  queue.forEach(({ title, fresh }, index) =>
    print(`${String(index + 1).padStart(4)}. ${title}${fresh ? ' (in a new conversation)' : ''}`),
  );
  const why = queue.length > 0 && whyQueueWaits(view);
  if (why) print(why);
  return 0;
}
