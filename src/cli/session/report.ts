import { reportAsText, type Report } from '../../core/tasks/report';
import type { Listed } from '../../sessions/atRest';
import { MODES } from '../../sessions/modes';
import { reportOf } from '../../sessions/report';
import { isoOf, print, printJson } from '../output';
import { isOutside } from './choose';

export async function reportCommand(session: Listed, asJson: boolean): Promise<number> {
  const report = await reportOf(session);
  if (asJson) printJson(jsonOf(report));
  else process.stdout.write(reportAsText(report, { now: Date.now() }));
  if (!asJson && report.needs.length > 0 && !isOutside(session) && MODES[session.record.mode].hasTerminal)
    print(`\n"claude-auto session attach ${report.id}" shows the session.`);
  return 0;
}

function jsonOf({ id, name, waitedMs, blockedMs, tasks }: Report): unknown {
  return {
    id,
    name,
    waitedMs,
    blockedMs,
    tasks: tasks.map(({ text, outcome, startedAt, endedAt, conversation, answer, changes }) => ({
      text,
      outcome,
      startedAt: isoOf(startedAt),
      endedAt: isoOf(endedAt),
      conversationId: conversation?.id ?? null,
      answer,
      changes: changes && { commits: changes.commits, files: changes.files },
    })),
  };
}
