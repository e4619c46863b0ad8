import { type TimelineEntry, wordingOf } from './notices';

export interface WebhookRequest {
  url: string;
  headers: Record<string, string>;
  body: string;
}

/** The POST that announces `entry`, in the form that the service behind `address` takes. */
export function webhookRequest(
  address: string,
  session: { id: string; name: string },
  entry: TimelineEntry,
): WebhookRequest {
  const url = new URL(address);
  const login = `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
  const authorization: Record<string, string> =
    login === ':' ? {} : { Authorization: `Basic ${Buffer.from(login).toString('base64')}` };
  url.username = url.password = '';
  const message = wordingOf(entry, entry.at);
  const text = `${session.name}: ${message}`;
  const json = (body: object): WebhookRequest => ({
    url: url.href,
    headers: { ...authorization, 'Content-Type': 'application/json' },
    body: JSON.stringify(body),
  });

  if (/(?:^|\.)ntfy\./.test(url.hostname)) {
    const priority = entry.level === 'problem' ? 'high' : 'default';
    return { url: url.href, headers: { ...authorization, Title: 'Claude Auto', Priority: priority }, body: text };
  }
  if (/^hooks\.slack(?:-gov)?\.com$/.test(url.hostname)) {
    return json({ text: text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'), mrkdwn: false });
  }
  if (/(?:^|\.)discord(?:app)?\.com$/.test(url.hostname)) {
    return json({ content: text.replace(/[\\*_~`|[\]<>#]/g, '\\$&'), allowed_mentions: { parse: [] } });
  }
  const iso = (at: number | undefined): string | null => (at === undefined ? null : new Date(at).toISOString());
  return json({
    event: entry.type,
    level: entry.level,
    session,
    message,
    text,
    at: iso(entry.at),
    time: iso(entry.time),
  });
}
