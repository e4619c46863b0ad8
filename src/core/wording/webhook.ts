import type { Policy } from '../settings/policy';
import { SECOND } from '../time/durations';
import { wordingOf, type TimelineEntry } from './notices';

export interface WebhookRequest {
  url: string;
  headers: Record<string, string>;
  body: string;
}

type Format = Exclude<Policy['webhookFormat'], 'auto'> | 'workflow';

interface Post {
  session: { id: string; name: string };
  entry: TimelineEntry;
  message: string;
  /** The message, after the session's name. */
  text: string;
}

/** What `auto` goes by. */
const HOSTS: ReadonlyArray<readonly [Format, RegExp]> = [
  ['ntfy', /(?:^|\.)ntfy\./],
  ['slack', /^hooks\.slack(?:-gov)?\.com$/],
  ['discord', /(?:^|\.)discord(?:app)?\.com$/],
  ['teams', /\.webhook\.office\.com$/],
  ['workflow', /\.(?:logic\.azure\.(?:com|us)|api\.powerplatform\.com)$/],
  ['google-chat', /^chat\.googleapis\.com$/],
];

const formatOfHost = ({ hostname }: URL): Format => HOSTS.find(([, host]) => host.test(hostname))?.[0] ?? 'json';

/** The milliseconds in one unit of Retry-After. Discord counts seconds only from v8, and the address that it gives has no version. */
export function retryAfterUnit(address: string, format: Policy['webhookFormat']): number {
  const url = new URL(address);
  const version = Number(/\/api\/v(\d+)\//.exec(url.pathname)?.[1] ?? 0);
  return [format, formatOfHost(url)].includes('discord') && version < 8 ? 1 : SECOND;
}

const json = (body: object): Omit<WebhookRequest, 'url'> => ({
  headers: { 'Content-Type': 'application/json' },
  body: JSON.stringify(body),
});

const iso = (at: number | undefined): string | null => (at === undefined ? null : new Date(at).toISOString());

const fieldsOf = ({ session, entry, message, text }: Post): object => ({
  event: entry.type,
  level: entry.level,
  session,
  message,
  text,
  at: iso(entry.at),
  time: iso(entry.time),
});

const cardOf = ({ text }: Post): object => ({
  type: 'message',
  attachments: [
    {
      contentType: 'application/vnd.microsoft.card.adaptive',
      contentUrl: null,
      content: {
        $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
        type: 'AdaptiveCard',
        version: '1.2',
        body: [{ type: 'TextBlock', text: text.replace(/[\\*_[\]]/g, '\\$&'), wrap: true }],
      },
    },
  ],
});

/** In each of them a session's name stays text: it mentions nobody, and hides no link. */
const FORMATS: Readonly<Record<Format, (post: Post) => Omit<WebhookRequest, 'url'>>> = {
  json: (post) => json(fieldsOf(post)),
  ntfy: ({ entry, text }) => ({
    headers: {
      'Content-Type': 'text/plain; charset=utf-8',
      Title: 'Claude Auto',
      Priority: entry.level === 'problem' ? 'high' : 'default',
    },
    body: text,
  }),
  slack: ({ text }) =>
    json({ text: text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'), mrkdwn: false }),
  discord: ({ text }) => json({ content: text.replace(/[\\*_~`|[\]<>#]/g, '\\$&'), allowed_mentions: { parse: [] } }),
  teams: (post) => json(cardOf(post)),
  // Such an address may lead to Teams, or to the user's own workflow, which reads our fields.
  workflow: (post) => json({ ...fieldsOf(post), ...cardOf(post) }),
  // It has no way to escape the brackets of a mention or a link.
  'google-chat': ({ text }) => json({ text: text.replaceAll('<', '‹').replaceAll('>', '›') }),
};

/** The POST that announces `entry`, in the form that the service behind `address` takes. */
export function webhookRequest(
  address: string,
  format: Policy['webhookFormat'],
  session: Post['session'],
  entry: TimelineEntry,
): WebhookRequest {
  const url = new URL(address);
  const login = decodeLogin(`${url.username}:${url.password}`);
  url.username = url.password = '';
  const message = wordingOf(entry, entry.at);
  const chosen = format === 'auto' ? formatOfHost(url) : format;
  const { headers, body } = FORMATS[chosen]({ session, entry, message, text: `${session.name}: ${message}` });
  if (login !== ':') headers.Authorization = `Basic ${Buffer.from(login).toString('base64')}`;
  return { url: url.href, headers, body };
}

/** A password may hold a `%` that was never meant as an escape. */
function decodeLogin(login: string): string {
  try {
    return decodeURIComponent(login);
  } catch {
    return login;
  }
}
