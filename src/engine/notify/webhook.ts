import { fail, succeed, type Result } from '../../core/result';
import type { Policy, RawSettings } from '../../core/settings/policy';
import { oneLine } from '../../core/text';
import { isWanted, type TimelineEntry } from '../../core/wording/notices';
import { retryAfterUnit, webhookRequest } from '../../core/wording/webhook';
import type { Environment } from '../../platform/environment';
import { distinctName } from '../../sessions/record';
import { readRecords } from '../../sessions/store';
import { Settings } from '../settings';
import { httpPost, proxyFor, type HttpAnswer } from './httpPost';
import { Outbox, TRY_TIMEOUT, type Failure } from './outbox';

/** Where posts go, and by which way. */
export interface Route {
  policy: Policy;
  /** The settings as written, with the editor's `http.proxy` and `http.noProxy` among them. */
  raw: RawSettings;
  env: Environment;
}

interface Sender {
  id: string;
  name: string;
}

/** Posts a session's notices. Each try goes by the settings as they are then. */
export class Webhook {
  private readonly outbox = new Outbox();

  constructor(
    private readonly settings: Settings,
    private readonly env: Environment,
    private readonly log: (line: string) => void,
  ) {
    let address = settings.policy.webhookUrl;
    settings.onChange(() => {
      if (address !== settings.policy.webhookUrl) this.outbox.startAfresh();
      address = settings.policy.webhookUrl;
    });
  }

  /** Posts a notice if the settings ask for it, and gives the reason if that fails for good. No resume waits for it. */
  async post({ id, name }: Sender, entry: TimelineEntry): Promise<string | undefined> {
    if (!this.wants(entry)) return undefined;
    const taken = readRecords().records.flatMap((other) => (other.id === id ? [] : other.name));
    const sender = { id, name: distinctName({ id, name }, taken) };
    return this.outbox.send((timeout) => this.attempt(sender, entry, timeout));
  }

  leave(): void {
    this.outbox.leave();
  }

  wants(entry: TimelineEntry): boolean {
    const { webhookUrl, notifications } = this.settings.policy;
    return webhookUrl !== null && entry.only !== 'timeline' && isWanted(entry, notifications);
  }

  private async attempt(session: Sender, entry: TimelineEntry, timeout: number): Promise<Failure | undefined> {
    if (!this.wants(entry)) return undefined;
    const { policy, raw } = this.settings;
    const failure = failureOf(await postOnce({ policy, raw, env: this.env }, session, entry, timeout));
    if (!failure) return undefined;
    this.log(`the webhook failed: ${failure.reason}`);
    return policy.webhookUrl === this.settings.policy.webhookUrl ? failure : this.attempt(session, entry, timeout);
  }
}

export interface WebhookAnswer {
  status: number;
  accepted: boolean;
  /** The start of what the server said, on one line. It may be empty. */
  text: string;
}

/** Posts a trial notice once, whatever `notifications` says. A problem is a clause, such as "no answer came in time". */
export async function postTest(route: Route): Promise<Result<WebhookAnswer>> {
  const text = 'This is a test. Notifications about your sessions will arrive here.';
  const entry = { type: 'test', level: 'info' as const, text, seq: 0, at: Date.now() };
  const outcome = await postOnce(route, { id: 'test', name: 'Claude Auto' }, entry, TRY_TIMEOUT);
  if (outcome.type === 'failed') return fail(outcome.reason);
  return succeed({ status: outcome.status, accepted: !failureOf(outcome), text: oneLine(outcome.body, 200) });
}

type Outcome = ({ type: 'answered'; waitUnit: number } & HttpAnswer) | ({ type: 'failed' } & Failure);

async function postOnce(route: Route, session: Sender, entry: TimelineEntry, timeout: number): Promise<Outcome> {
  const { webhookUrl, webhookFormat } = route.policy;
  if (!webhookUrl) return { type: 'failed', reason: 'claudeAuto.webhookUrl is not set', isFinal: true };
  const proxy = proxyFor(new URL(webhookUrl), route.raw, route.env);
  if (proxy && !(/^https?:/i.test(proxy) && URL.canParse(proxy)))
    return { type: 'failed', reason: 'the proxy is not an http or https address', isFinal: true };
  const signal = AbortSignal.timeout(timeout);
  try {
    const request = webhookRequest(webhookUrl, webhookFormat, session, entry);
    return {
      type: 'answered',
      waitUnit: retryAfterUnit(webhookUrl, webhookFormat),
      ...(await httpPost(request, proxy, signal)),
    };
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
  const { retryAfter = '', waitUnit, body } = outcome;
  // A Teams connector answers 200, and names the real status in the body.
  const status = Number(/Microsoft Teams endpoint returned HTTP error (\d{3})/.exec(body)?.[1] ?? outcome.status);
  if (status >= 200 && status < 300) return undefined;
  const wait = /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * waitUnit : Date.parse(retryAfter) - Date.now();
  return {
    reason: `the server answered ${status}`,
    isFinal: status < 500 && ![408, 425, 429].includes(status),
    retryAfter: wait > 0 ? wait : undefined,
  };
}
