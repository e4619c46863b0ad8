import { holdsSuspend } from '../claude/keys';
import { newLaunch } from '../claude/launch';
import type { Result } from '../core/result';
import { keptWords } from '../core/wording/reasons';
import { RESET_MODES, type Size } from '../platform/terminal';
import type { Listed } from '../sessions/atRest';
import type { HostClient } from '../sessions/client';
import { MODES } from '../sessions/modes';
import type { Ended } from '../sessions/protocol';
import { needsRevival, type SessionRecord } from '../sessions/record';
import { storedRecord } from '../sessions/store';
import { managerOf, shellRecord, type Invocation } from './invocation';
import { EXIT, refuse, say } from './output';
import { isOutside, labelOf } from './session/choose';

const ATTACHING = { awaitTerminal: true };

export async function interactiveCommand(program: string, args: string[], invocation: Invocation): Promise<number> {
  const record = shellRecord(newLaunch(process.cwd(), args, { program, mayHoldPrompt: true }), invocation);
  const manager = managerOf(invocation);
  return showUntilOver(record.id, await manager.start(record, args, ATTACHING), invocation);
}

const PLACES = { panel: 'the chat panel', terminal: 'another terminal', background: 'the background' } as const;

export async function attachCommand(session: Listed, invocation: Invocation): Promise<number> {
  const { record, link } = session;
  if (isOutside(session)) {
    const where = link
      ? `It runs in ${PLACES[link.state.place]}`
      : `"claude --resume ${record.conversation?.id}" opens its conversation`;
    return refuse(`${labelOf(record)} was not started by Claude Auto, so it cannot be shown here. ${where}.`);
  }
  if (!MODES[record.mode].hasTerminal)
    return refuse('A background run has no terminal. "claude-auto session logs" shows how it is going.');
  if (!process.stdin.isTTY || !process.stdout.isTTY) return refuse('Attaching needs a terminal.', EXIT.usage);
  return showUntilOver(record.id, await reopen(record, invocation), invocation);
}

const reopen = (record: SessionRecord, invocation: Invocation): Promise<Result<HostClient>> =>
  managerOf(invocation).open(record, ATTACHING);

/** Shows the session until it ends or goes elsewhere, and brings it back if its host dies. */
async function showUntilOver(id: string, client: Result<HostClient>, invocation: Invocation): Promise<number> {
  if (!client.ok) return refuse(client.problem);
  const end = await relay(client.value);
  const attach = `"claude-auto session attach ${id}"`;
  const stored = storedRecord(id);
  if (end.type === 'ended' && stored?.recovery.hold)
    say(
      `${keptWords(stored.recovery)} "claude-auto session resume ${id}" goes on, and "claude-auto session end ${id}" deletes it.`,
    );
  if (end.type === 'ended') return end.problem ? refuse(end.problem, end.exitCode) : end.exitCode;
  if (end.type !== 'lost') {
    const words = {
      displaced: `is now shown elsewhere. ${attach} brings it back.`,
      signalled: `goes on. ${attach} brings it back.`,
      'handed-back': 'goes on in the Claude in which you have opened its conversation.',
    };
    say(`Session ${id} ${words[end.type]}`);
    return 0;
  }
  if (stored && needsRevival(stored)) return showUntilOver(id, await reopen(stored, invocation), invocation);
  return refuse(`The session has crashed. ${attach} reopens the conversation.`);
}

/** Why this terminal has stopped showing the session. */
type RelayEnd = Ended | { type: 'displaced' | 'signalled' | 'handed-back' | 'lost' };

function relay(client: HostClient): Promise<RelayEnd> {
  const { stdin, stdout } = process;
  const size = (): Size => ({ cols: Math.min(stdout.columns || 80, 2000), rows: Math.min(stdout.rows || 24, 2000) });
  const attach = (): void => client.send({ type: 'attach', size: size() });
  const onInput = (data: string): void => {
    client.input(data);
    // The key can come in one piece with others, or with the terminal's answer to a query. The host leaves it out.
    if (process.platform === 'win32' || !holdsSuspend(data)) return;
    suspend();
    attach();
  };
  const onResize = (): void => client.send({ type: 'resize', size: size() });
  const isHandedBack = (): boolean => !MODES[client.view?.mode ?? 'interactive'].hasTerminal;
  return new Promise((resolve) => {
    const onSignal = (): void => stop({ type: 'signalled' });
    const stop = (end: RelayEnd): void => {
      const sessionGoesOn = end.type !== 'ended' && end.type !== 'lost';
      client.close();
      stdin.off('data', onInput).setRawMode(false).pause();
      stdout.off('resize', onResize).write(sessionGoesOn ? `${RESET_MODES}\r\n` : RESET_MODES);
      process.off('SIGTERM', onSignal);
      resolve(end);
    };
    stdin.setRawMode(true).setEncoding('utf8').on('data', onInput).resume();
    stdout.on('resize', onResize);
    process.on('SIGTERM', onSignal);
    client.on('output', (text) => stdout.write(text));
    client.on('close', (ended) => stop(ended ?? { type: 'lost' }));
    client.on('report', (report) => {
      if (report.type === 'mark') stdout.write('', () => client.send({ type: 'drawn', mark: report.mark }));
      if (report.type === 'displaced') stop({ type: 'displaced' });
      if (report.type === 'view' && isHandedBack()) stop({ type: 'handed-back' });
    });
    if (isHandedBack()) stop({ type: 'handed-back' });
    else attach();
  });
}

/** Gives the terminal to the shell, and returns after its `fg`. */
function suspend(): void {
  process.stdin.setRawMode(false);
  process.stdout.write(`${RESET_MODES}\r\n`);
  say('Claude goes on meanwhile. "fg" brings it back.');
  // The whole job, as a terminal would: `npx` or a wrapper script may stand between us and the shell.
  process.kill(0, 'SIGTSTP');
  process.stdin.setRawMode(true);
}
