import type { Agent } from 'node:http';
import type { RawSettings } from '../../core/settings/policy';
import type { WebhookRequest } from '../../core/wording/webhook';

export interface HttpAnswer {
  status: number;
  retryAfter: string | undefined;
  /** Its start only. */
  body: string;
}

const LONGEST_BODY = 1000;

// Most sessions never post, so HTTP, TLS and the proxy agents are loaded only when one does.

async function agentFor(proxy: string, isSecure: boolean, signal: AbortSignal): Promise<Agent> {
  // The agent gets the signal too, or a proxy that never answers would keep its socket.
  return isSecure
    ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, { signal })
    : new (await import('http-proxy-agent')).HttpProxyAgent(proxy, { signal });
}

/** One POST, with no redirect followed. Node's `fetch` cannot be given a proxy. */
export async function httpPost(
  request: WebhookRequest,
  proxy: string | undefined,
  signal: AbortSignal,
): Promise<HttpAnswer> {
  const isSecure = request.url.startsWith('https:');
  const client = await (isSecure ? import('node:https') : import('node:http'));
  const agent = proxy ? await agentFor(proxy, isSecure, signal) : false;
  const headers = { 'User-Agent': 'claude-auto', ...request.headers };
  return new Promise((resolve, reject) => {
    const sent = client.request(request.url, { method: 'POST', headers, agent, signal });
    sent.on('error', reject).on('response', (response) => {
      const answer = { status: response.statusCode ?? 0, retryAfter: response.headers['retry-after'], body: '' };
      // The status has come, and stands even if the body breaks off.
      sent.off('error', reject).on('error', () => resolve(answer));
      response.on('close', () => resolve(answer));
      response.setEncoding('utf8').on('data', (text: string) => {
        answer.body = (answer.body + text).slice(0, LONGEST_BODY);
        if (answer.body.length === LONGEST_BODY) response.destroy();
      });
    });
    sent.end(request.body);
  });
}

type Variables = Readonly<Record<string, string | undefined>>;

/** The address of the proxy for `url`. The editor's `http.proxy` and `http.noProxy` each win over their variables. */
export function proxyFor(url: URL, settings: RawSettings, env: Variables): string | undefined {
  const variable = (name: string): string | undefined => env[name]?.trim() || env[name.toUpperCase()]?.trim();
  const { 'http.proxy': setProxy, 'http.noProxy': setExceptions } = settings;
  const proxy =
    (typeof setProxy === 'string' && setProxy.trim()) ||
    (url.protocol === 'https:' && variable('https_proxy')) ||
    variable('http_proxy');
  const exceptions = (Array.isArray(setExceptions) && setExceptions.join()) || variable('no_proxy') || '';
  if (!proxy || exceptions.split(/[\s,]+/).some((entry) => covers(entry.toLowerCase(), url))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

/** An entry is `*`, or a host that stands for its subdomains too, with or without a port. */
function covers(entry: string, url: URL): boolean {
  const [, host = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;
  const domain = host.replace(/^\*?\./, '');
  return host === '*' || url.hostname === `[${host}]` || `.${url.hostname}`.endsWith(`.${domain}`);
}
