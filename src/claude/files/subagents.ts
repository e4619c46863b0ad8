import fs from 'node:fs';
import path from 'node:path';
import type { Received } from '../../core/observation';
import { parseJson } from '../../core/result';
import { withProblems } from '../../core/tasks/task';
import { callsIn, Entry, errorIn, refusedCall, type Call } from './entry';
import { JsonLines, withFile } from './jsonLines';
import type { Transcript } from './transcript';

/** At one look, of the agents that have written last. */
const MOST_READ = 32 * 1024 * 1024;
/** The other lines are most of the bytes. */
const TELLING = /"type": ?"assistant"|"toolDenialKind"/;

interface Agent {
  lines: JsonLines;
  calls: Map<string | undefined, Call>;
}

/** Follows the transcripts that a conversation's subagents write. Its own shows only what they report at the end. */
export class Subagents {
  private readonly agents = new Map<string, Agent>();
  /** By the conversation's turn that has set the agent to work. */
  private readonly refusals = new Map<string | undefined, NonNullable<Received['problems']>>();
  private last?: Transcript['agentLast'];
  private writtenAt = 0;

  read(transcriptFile: string): void {
    try {
      this.readFolder(path.join(transcriptFile.replace(/\.jsonl$/, ''), 'subagents'));
    } catch {
      // Most conversations have none, and one that is being moved is read at the next look.
    }
  }

  /** The conversation's transcript, with what its agents were refused, and the error of one that a command has run. */
  addedTo(transcript: Transcript): Transcript {
    if (this.agents.size === 0) return transcript;
    const { fork, last, promptAt = 0, turnId } = transcript;
    const error =
      fork && last?.type === 'answer' && this.last?.type === 'error' && this.last.at >= promptAt && this.last;
    const withAgents = (turn: Received): Received => {
      const refusals = this.refusals.get(turn.id);
      return {
        ...turn,
        ...(refusals && { problems: withProblems(turn.problems ?? [], refusals) }),
        ...(error && turn.id === turnId && { ending: 'stopped' }),
      };
    };
    return {
      ...transcript,
      agentAt: this.writtenAt,
      agentLast: this.last,
      ...((error || this.refusals.size > 0) && { received: transcript.received?.map(withAgents) }),
      ...(error && { last: { ...error, command: fork } }),
    };
  }

  private readFolder(folder: string): void {
    // A workflow's agents have a folder of their own.
    const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' });
    const files = names
      .filter((name) => /agent-[^\\/]*\.jsonl$/.test(name))
      .map((name) => {
        const agent: Agent = this.agents.get(name) ?? { lines: new JsonLines(0), calls: new Map() };
        const { size, mtimeMs } = fs.statSync(path.join(folder, name));
        this.agents.set(name, agent);
        return { name, agent, size, mtimeMs, unread: size - agent.lines.offset };
      })
      .sort((a, b) => a.mtimeMs - b.mtimeMs);
    this.writtenAt = files.at(-1)?.mtimeMs ?? 0;
    let excess = files.reduce((sum, { unread }) => sum + unread, -MOST_READ);
    for (const { name, agent, size, unread } of files.filter((each) => each.unread > 0)) {
      if (excess > 0) agent.lines = new JsonLines(agent.lines.offset + Math.min(excess, unread - 1));
      excess -= unread;
      withFile(path.join(folder, name), (descriptor) => {
        for (const line of agent.lines.upTo(size, descriptor)) if (TELLING.test(line)) this.take(agent, line);
      });
    }
  }

  private take(agent: Agent, line: string): void {
    const entry = Entry.safeParse(parseJson(line)).data;
    if (!entry?.message) return;
    const at = Date.parse(entry.timestamp);
    if (entry.type === 'assistant') this.last = errorIn(entry, at) ?? { type: 'answer', at };
    if (entry.message.stop_reason === 'end_turn') agent.calls.clear();
    for (const [id, call] of callsIn(entry)) agent.calls.set(id, call);
    const refused = entry.message.content.flatMap(
      ({ tool_use_id: id }) => refusedCall(agent.calls.get(id), entry) ?? [],
    );
    if (refused.length > 0)
      this.refusals.set(entry.promptId, withProblems(this.refusals.get(entry.promptId) ?? [], refused));
  }
}
