import { fail, succeed, type Result } from '../../core/result';
import type { Policy, RawSettings } from '../../core/settings/policy';
import { oneLine } from '../../core/text';
import { SECOND } from '../../core/time/durations';
import { isWanted, type TimelineEntry } from '../../core/wording/notices';
import { webhookRequest } from '../../core/wording/webhook';
import type { Environment } from '../../platform/environment';
import { httpPost, proxyFor, type HttpAnswer } from './httpPost';
import { Outbox, TRY_TIMEOUT, type Failure } from './outbox';

/** Where posts go, and by which way. */
export interface Webhook {
  policy: Policy;
  /** The settings as written, with the editor's `http.proxy` and `http.noProxy` among them. */
  raw: RawSettings;
  env: Environment;
}

export interface Posting extends Webhook {
  log: (line: string) => void;
  /** Aborted when the process wants to end. */
  leaving: AbortSignal;
}

interface Sender {
  id: string;
  name: string;
}

/** By sender, which its signal stands for, and by address: a corrected address does not wait for the wrong one. */
const outboxes = new WeakMap<AbortSignal, Map<string, Outbox>>();

/** Posts a notice if the settings ask for it, and gives the reason if that fails for good. No resume waits for it. */
export async function postNotice(posting: Posting, session: Sender, entry: TimelineEntry): Promise<string | undefined> {
  const { policy, log, leaving } = posting;
  const address = policy.webhookUrl;
  if (!address || !isWanted(entry, policy.notifications)) return undefined;
  const byAddress = outboxes.get(leaving) ?? new Map<string, Outbox>();
  const outbox = byAddress.get(address) ?? new Outbox(leaving);
  outboxes.set(leaving, byAddress.set(address, outbox));
  return outbox.send(async (timeout) => {
    const failure = failureOf(await postOnce(posting, session, entry, timeout));
    if (failure) log(`the webhook failed: ${failure.reason}`);
    return failure;
  });
}

export interface WebhookAnswer {
  status: number;
  accepted: boolean;
  /** The start of what the server said, on one line. It may be empty. */
  text: string;
}

/** Posts a trial notice once, whatever `notifications` says. A problem is a clause, such as "no answer came in time". */
export async function testWebhook(webhook: Webhook): Promise<Result<WebhookAnswer>> {
  const text = 'This is a test. Notifications about your sessions will arrive here.';
  const entry = { type: 'test', level: 'info' as const, text, seq: 0, at: Date.now() };
  const outcome = await postOnce(webhook, { id: 'test', name: 'Claude Auto' }, entry, TRY_TIMEOUT);
  if (outcome.type === 'failed') return fail(outcome.reason);
  return succeed({ status: outcome.status, accepted: !failureOf(outcome), text: oneLine(outcome.body, 200) });
}

type Outcome = ({ type: 'answered' } & HttpAnswer) | ({ type: 'failed' } & Failure);

async function postOnce(webhook: Webhook, session: Sender, entry: TimelineEntry, timeout: number): Promise<Outcome> {
  const { webhookUrl, webhookFormat } = webhook.policy;
  if (!webhookUrl) return { type: 'failed', reason: 'claudeAuto.webhookUrl is not set', isFinal: true };
  const proxy = proxyFor(new URL(webhookUrl), webhook.raw, webhook.env);
  if (proxy && !(/^https?:/i.test(proxy) && URL.canParse(proxy)))
    return { type: 'failed', reason: 'the proxy is not an http or https address', isFinal: true };
  const signal = AbortSignal.timeout(timeout);
  try {
    const request = webhookRequest(webhookUrl, webhookFormat, session, entry);
    return { type: 'answered', ...(await httpPost(request, proxy, signal)) };
  } catch (error) {
    // The error's message may quote the address, which is a secret.
    const code = error instanceof Error && 'code' in error ? ` (${String(error.code)})` : '';
    const connection = proxy ? 'the connection through the proxy' : 'the connection';
    const reason = signal.aborted ? 'no answer came in time' : `${connection} failed${code}`;
    return { type: 'failed', reason, isFinal: false };
  }
}

function failureOf(outcome: Outcome): Failure | undefined {
  if (outcome.type === 'failed') return outcome;
  const { retryAfter = '', body } = outcome;
  // A Teams connector answers 200, and names the real status in the body.
  const status = Number(/Microsoft Teams endpoint returned HTTP error (\d{3})/.exec(body)?.[1] ?? outcome.status);
  if (status >= 200 && status < 300) return undefined;
  const wait = /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * SECOND : Date.parse(retryAfter) - Date.now();
  return {
    reason: `the server answered ${status}`,
    isFinal: status < 500 && ![408, 425, 429].includes(status),
    retryAfter: wait > 0 ? wait : undefined,
  };
}
