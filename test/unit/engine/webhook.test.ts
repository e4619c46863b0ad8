import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { readPolicy } from '../../../src/core/settings/policy';
import { notice } from '../../../src/core/wording/notices';
import { postTest, Webhook } from '../../../src/engine/notify/webhook';
import { Settings } from '../../../src/engine/settings';
import { until } from '../../support/wait';

describe('a webhook', function () {
  this.timeout(30_000);
  let server, origin, requests, reply, lines;
  beforeEach(async () => {
    [requests, lines] = [[], []];
    server = http.createServer(async (request, response) => {
      requests.push({ url: request.url, headers: request.headers, body: await text(request) });
      reply(response);
    });
    server.on('connect', ({ url, headers }, socket) => {
      requests.push({ url, headers });
      socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    origin = `http://127.0.0.1:${server.address().port}`;
  });
  afterEach(() => server.close().closeAllConnections());

  function posting(settings, env = {}) {
    const raw = { webhookUrl: `${origin}/secret`, ...settings };
    return { policy: readPolicy(raw).policy, raw, env };
  }
  function sending(raw) {
    const settings = new Settings(assert.fail);
    const change = (changed) => settings.apply(posting(changed).raw);
    change(raw);
    return { change, webhook: new Webhook(settings, {}, (line) => lines.push(line)) };
  }
  const post = ({ webhook }, words) =>
    webhook.post({ id: '1', name: 'é' }, { ...notice('needs-user', 'problem', words), at: 0, seq: 1 });

  const changes = [
    [
      'goes to a new address, whatever pause the old one asked for',
      () => ({ webhookUrl: `${origin}/new` }),
      ['/secret', '/new'],
    ],
    ['is dropped once the address is removed', () => ({ webhookUrl: '' }), ['/secret']],
  ];
  for (const [name, changed, urls] of changes) {
    it(`that is being retried ${name}`, async () => {
      reply = (response) => response.writeHead(requests.length === 1 ? 429 : 204, { 'Retry-After': '1800' }).end();
      const how = sending();
      const posted = post(how, 'one');
      await until(() => lines.length > 0);
      how.change(changed());
      assert.deepEqual([await posted, requests.map(({ url }) => url)], [undefined, urls]);
    });
  }

  it('is not tried again once notifications are turned off', async () => {
    const how = sending();
    reply = (response) => {
      how.change({ notifications: 'off' });
      response.writeHead(503).end();
    };
    assert.deepEqual([await post(how, 'one'), requests.length], [undefined, 1]);
  });

  it("takes Discord's Retry-After for milliseconds, but from v8 on for seconds", async () => {
    const outcomeAt = (path) => {
      requests.length = 0;
      return post(sending({ webhookUrl: `${origin}${path}`, webhookFormat: 'discord' }), 'one');
    };
    reply = (response) => response.writeHead(requests.length === 1 ? 429 : 204, { 'Retry-After': '2800' }).end();
    assert.equal(await outcomeAt('/api/webhooks/1/a'), undefined);
    assert.equal(await outcomeAt('/api/v10/webhooks/1/a'), 'the server answered 429');
  });

  it('gets each post once and in order, through a 503', async () => {
    reply = (response) => response.writeHead(requests.length === 1 ? 503 : 204).end();
    const how = sending();
    assert.deepEqual(await Promise.all([post(how, 'one'), post(how, 'two')]), [undefined, undefined]);
    assert.deepEqual(
      requests.map(({ body }) => JSON.parse(body).text),
      ['é: one', 'é: one', 'é: two'],
    );
  });

  const tomorrow = new Date(Date.now() + 86_400_000).toUTCString();
  const final = [
    { status: 404, headers: {} },
    { status: 302, headers: { Location: '/elsewhere' } },
    { status: 429, headers: { 'Retry-After': '86400' } },
    { status: 503, headers: { 'Retry-After': tomorrow } },
  ];
  for (const { status, headers } of final) {
    it(`fails for good on a ${status} with [${Object.keys(headers).join()}], and keeps its address secret`, async () => {
      reply = (response) => response.writeHead(status, headers).end('Cannot POST /secret');
      assert.equal(await post(sending(), 'one'), `the server answered ${status}`);
      assert.deepEqual([requests.length, lines], [1, [`the webhook failed: the server answered ${status}`]]);
    });
  }

  it("is tested once, with the start of the server's answer, even one with no end", async () => {
    reply = (response) => response.writeHead(503).write(`Down\r\nfor \x1b${'now '.repeat(1000)}`);
    const { value } = await postTest(posting({ notifications: 'off' }));
    assert.deepEqual([value.status, value.accepted, value.text.length, requests.length], [503, false, 200, 1]);
    assert.match(value.text, /^Down for ␛now /);
  });

  it('is not taken in by the 200 of a Teams connector', async () => {
    reply = (response) =>
      response.end('Webhook message delivery failed with error: Microsoft Teams endpoint returned HTTP error 429');
    assert.equal((await postTest(posting())).value.accepted, false);
  });

  it('says why a test got no answer', async () => {
    reply = (response) => response.destroy();
    assert.equal((await postTest(posting())).problem, 'the connection failed (ECONNRESET)');
    assert.match((await postTest(posting({ webhookUrl: '' }))).problem, /webhookUrl is not set/);
    assert.match((await postTest(posting({ 'http.proxy': 'socks5://127.0.0.1' }))).problem, /not an http or https/);
  });

  it('goes through the proxy, unless NO_PROXY names it', async () => {
    reply = (response) => response.end('ok');
    await postTest(posting({ 'http.proxy': origin }));
    await postTest(posting({}, { HTTP_PROXY: origin, NO_PROXY: '127.0.0.1' }));
    assert.deepEqual(
      requests.map(({ url }) => url),
      [`${origin}/secret`, '/secret'],
    );
  });

  it("asks the proxy for a tunnel to https, with the proxy's login and nothing of the post", async () => {
    const webhookUrl = `${origin.replace('http', 'https')}/secret`;
    const { value } = await postTest(posting({ webhookUrl }, { HTTPS_PROXY: origin.replace('//', '//me:pw@') }));
    assert.deepEqual(
      [value.status, requests.map(({ url, headers }) => [url, headers['proxy-authorization']])],
      [407, [[new URL(origin).host, `Basic ${btoa('me:pw')}`]]],
    );
  });
});
