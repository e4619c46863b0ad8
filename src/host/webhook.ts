import { isWanted, type TimelineEntry } from '../core/notices';
import type { Policy } from '../core/policy';
import { messageOf } from '../core/result';
import { webhookRequest } from '../core/webhook';

const TIMEOUT_MS = 10_000;

/** Posts a notice if the settings ask for it. It never rejects, and nothing that resumes Claude waits for it. */
export async function postNotice(
  { webhookUrl, notifications }: Policy,
  session: { id: string; name: string },
  entry: TimelineEntry,
  log: (line: string) => void,
): Promise<void> {
  if (!webhookUrl || !isWanted(entry, notifications)) return;
  try {
    const { url, ...request } = webhookRequest(webhookUrl, session, entry);
    const response = await fetch(url, {
      method: 'POST',
      ...request,
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    if (!response.ok) log(`the webhook answered ${response.status}`);
  } catch (error) {
    log(`the webhook failed: ${messageOf(error instanceof Error ? (error.cause ?? error) : error)}`);
  }
}
