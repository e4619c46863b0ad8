import type { Handover, LinkState } from '../sessions/link/messages';
import type { Engine } from './engine';
import { fileOf, type Link, readJson, report } from './link';
import { compactAsTurn, forkAsTurn } from './turns';

type Outcome = Pick<NonNullable<LinkState['receipt']>, 'result' | 'detail'>;

const LULL_MS = 40;
const ACCEPTED: Outcome = { result: 'accepted', detail: '' };
const NOT_IDLE: Outcome = { result: 'not-idle', detail: '' };

/** Takes what the host has offered, if it has. The rename fails if the host has withdrawn it. */
export async function takeHandover($: Engine, link: Link): Promise<void> {
  const [offered, taken] = [fileOf(link, 'handover'), fileOf(link, 'taken')];
  if (!(await $.fs.exists(offered))) return;
  await $.fs.rename(offered, taken);
  const handover = await readJson<Handover>($, taken);
  if (!handover) return;
  const receipt = { id: handover.id, takenAt: Date.now() };
  if (handover.kind === 'prompt') link.lull = $.clock.sleep(LULL_MS).catch(() => {});
  const reported = report($, link, { receipt: { ...receipt, result: null, detail: '' } });
  // Not awaited: a command can take minutes, and the host must go on hearing from us.
  void carryOut($, link, handover)
    .catch((error: unknown): Outcome => ({ result: 'failed', detail: String(error) }))
    .then((outcome) => {
      if (link.nextStarter === 'us' && outcome.result !== 'accepted') link.nextStarter = 'claude';
      return link.state.receipt?.id === receipt.id
        ? report($, link, { receipt: { ...receipt, ...outcome } })
        : undefined;
    });
  // Until the receipt is written, this file tells the next host that the handover was taken.
  await reported;
  await $.fs.remove(taken);
}

async function carryOut($: Engine, link: Link, { kind, text, afterTurn, expiresAt }: Handover): Promise<Outcome> {
  if (kind === 'draft') {
    const isFilled = (await $.prompt.read()).text === '' && (await $.prompt.fill({ text })).isFilled;
    return isFilled ? ACCEPTED : NOT_IDLE;
  }
  // Claude Code would keep the prompt for later, and run it even after the user has refused a permission.
  const { status, turn, question } = link.state;
  if (status !== 'idle' || question || turn.number !== afterTurn || Date.now() > expiresAt) return NOT_IDLE;
  link.nextStarter = 'us';
  link.submittedAt = Date.now();
  if (kind === 'prompt') {
    const { drop } = await $.prompt.submit({ text, asUser: true });
    return drop === undefined ? ACCEPTED : { result: 'dropped', detail: drop.slice(0, 2000) };
  }
  const [, command = '', args = ''] = /^(\S*)\s*(.*)$/s.exec(text) ?? [];
  // A plugin does not hear its own commands.
  if (command === 'compact') await compactAsTurn($, link, true, () => $.command.run({ command, args }));
  else await forkAsTurn($, link, () => $.command.run({ command, args }));
  return ACCEPTED;
}
