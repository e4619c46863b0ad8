import assert from 'node:assert/strict';
import { notice } from '../../../src/core/wording/notices';
import { webhookRequest } from '../../../src/core/wording/webhook';
import { proxyFor } from '../../../src/engine/notify/httpPost';

describe('webhookRequest', () => {
  const entry = { ...notice('gave-up', 'problem', 'Stop.'), at: 0, seq: 1 };
  const request = (url, format = 'auto') => webhookRequest(url, format, { id: '1', name: '<!all> [a](b)' }, entry);

  it('gives ntfy plain text on any host, with the login of the address in a header', () => {
    assert.deepEqual(request('https://me:p%40ss@push.example.org/topic', 'ntfy'), {
      url: 'https://push.example.org/topic',
      headers: {
        Authorization: `Basic ${btoa('me:p@ss')}`,
        'Content-Type': 'text/plain; charset=utf-8',
        Title: 'Claude Auto',
        Priority: 'high',
      },
      body: '<!all> [a](b): Stop.',
    });
  });

  it('takes a bare % in a password as it is', () =>
    assert.equal(request('https://me:100%@example.org').headers.Authorization, `Basic ${btoa('me:100%')}`));

  const card = {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.2',
    body: [{ type: 'TextBlock', text: '<!all> \\[a\\](b): Stop.', wrap: true }],
  };
  const forms = [
    { format: 'slack', host: 'hooks.slack.com', body: { text: '&lt;!all&gt; [a](b): Stop.', mrkdwn: false } },
    {
      format: 'discord',
      host: 'discord.com',
      body: { content: '\\<!all\\> \\[a\\](b): Stop.', allowed_mentions: { parse: [] } },
    },
    { format: 'google-chat', host: 'chat.googleapis.com', body: { text: '‹!all› [a](b): Stop.' } },
    {
      format: 'teams',
      host: 'contoso.webhook.office.com',
      body: {
        type: 'message',
        attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', contentUrl: null, content: card }],
      },
    },
    {
      format: 'json',
      host: 'notdiscord.com',
      body: {
        event: 'gave-up',
        level: 'problem',
        session: { id: '1', name: '<!all> [a](b)' },
        message: 'Stop.',
        text: '<!all> [a](b): Stop.',
        at: '1970-01-01T00:00:00.000Z',
        time: null,
      },
    },
  ];
  it("gives a workflow's address both the card and the fields that 0.1.0 sent there", () => {
    const entry = { type: 'limit', level: 'info', text: 'Stop.', at: 0, seq: 1 };
    const bodyAs = (format) =>
      JSON.parse(webhookRequest('https://prod-1.westus.logic.azure.com/x', format, { id: '1', name: 'a' }, entry).body);
    assert.deepEqual(bodyAs('auto'), { ...bodyAs('json'), ...bodyAs('teams') });
  });

  for (const { format, host, body } of forms) {
    it(`gives ${format} its own form, by its host or by the setting`, () => {
      assert.deepEqual(JSON.parse(request(`https://${host}/x`).body), body);
      assert.deepEqual(JSON.parse(request('https://ntfy.sh/x', format).body), body);
    });
  }
});

describe('proxyFor', () => {
  const env = { HTTPS_PROXY: 'secure:1', http_proxy: 'http://plain:2' };
  const cases = [
    ['takes HTTPS_PROXY for https', 'https://a.example', {}, env, 'http://secure:1'],
    ['takes HTTP_PROXY for http', 'http://a.example', {}, env, 'http://plain:2'],
    ['falls back to HTTP_PROXY', 'https://a.example', {}, { HTTP_PROXY: 'plain:2' }, 'http://plain:2'],
    ["prefers the editor's", 'https://a.example', { 'http.proxy': ' https://own:3 ' }, env, 'https://own:3'],
    [
      'passes over empty settings',
      'https://a.example',
      { 'http.proxy': '', 'http.noProxy': [] },
      env,
      'http://secure:1',
    ],
    ['leaves out a domain', 'https://a.example', {}, { ...env, NO_PROXY: 'b, Example' }, undefined],
    ['leaves out all', 'https://a.example', {}, { ...env, no_proxy: '*' }, undefined],
    ['leaves out an address', 'http://[::1]:8', {}, { ...env, NO_PROXY: '::1' }, undefined],
    ["leaves out the editor's list", 'https://a.example', { 'http.noProxy': ['*.example:443'] }, env, undefined],
    [
      'matches whole names and ports',
      'https://a.example',
      {},
      { ...env, NO_PROXY: 'ample,,a.example:80' },
      'http://secure:1',
    ],
  ];
  for (const [name, url, settings, variables, proxy] of cases)
    it(name, () => assert.equal(proxyFor(new URL(url), settings, variables), proxy));
});
