import type { CommandOutput, Engine, RateLimit } from './engine';
import { type Link, reportSoon } from './link';

/** Claude Code waits for us to hear of a prompt, but not of its turn, which on a busy machine can be over by then. */
function startOfTurn({ state, submittedAt = Infinity }: Link): number {
  return Math.min(Date.now(), Math.max(submittedAt, (state.turn.end?.at ?? 0) + 1));
}

function beginTurn($: Engine, link: Link, startedAt = startOfTurn(link), isCompact = false): void {
  const turn = { number: link.state.turn.number + 1, startedBy: link.nextStarter, startedAt, isCompact };
  link.nextStarter = 'claude';
  link.submittedAt = undefined;
  reportSoon($, link, { turn: { ...turn, conversationId: '', asked: false, end: null }, interrupted: false });
}

function endTurn($: Engine, link: Link, reason: string): void {
  const end = { reason, at: Date.now() };
  reportSoon($, link, { turn: { ...link.state.turn, end }, interrupted: reason === 'aborted' });
}

/** A forked skill raises only its agent's turn. That can take an hour or meet a limit, so it counts as the conversation's. */
export async function forkAsTurn($: Engine, link: Link, run: () => Promise<CommandOutput>): Promise<void> {
  const command: Link['command'] = (link.command = { reason: 'answer' });
  try {
    await run();
  } finally {
    link.command = undefined;
    if (command.agentId) endTurn($, link, command.reason);
  }
}

export function onTurnStart($: Engine, link: Link, agentId: string | undefined): void {
  const isForCommand = link.command !== undefined && link.state.turn.end !== null;
  if (agentId !== undefined && !isForCommand) return;
  beginTurn($, link);
  if (link.command) link.command.agentId = agentId;
}

export function onTurnComplete($: Engine, link: Link, agentId: string | undefined, reason: string): void {
  if (agentId === undefined) endTurn($, link, reason);
  else if (link.command?.agentId === agentId) link.command.reason = reason;
}

export const hasFailed = ({ state }: Link): boolean => /^(?:error|refusal)$/.test(state.turn.end?.reason ?? '');

/** At a limit Claude may be told to wrap up, and its turn then ends well. Only the transcript tells that from an answer. */
export function mayHaveStopped(link: Link): boolean {
  const { turn, rateLimits } = link.state;
  const isSpent = ({ percentUsed, resetsAt = '' }: RateLimit): boolean =>
    percentUsed >= 100 && Date.parse(resetsAt) > turn.startedAt;
  return hasFailed(link) || (turn.end?.reason === 'answer' && rateLimits.some(isSpent));
}

const reasonOf = ({ text }: CommandOutput): string => (text?.includes('Error during compaction') ? 'error' : 'answer');

/** Claude Code raises no turn for `/compact`, which can meet a limit too. Its success does not hide a failed turn from a host. */
export async function compactAsTurn(
  $: Engine,
  link: Link,
  isAwaited: boolean,
  compact: () => Promise<CommandOutput>,
): Promise<CommandOutput> {
  const startedAt = Date.now();
  const followsFailure = isAwaited && hasFailed(link) && !link.state.turn.isCompact;
  const begin = (): void => beginTurn($, link, startedAt, true);
  if (!followsFailure) begin();
  let reason = 'aborted';
  try {
    const output = await compact();
    reason = reasonOf(output);
    return output;
  } finally {
    if (followsFailure && reason === 'error') begin();
    if (!followsFailure || reason === 'error') endTurn($, link, reason);
  }
}
