// A Messages API that answers the real `claude` as scripted, and keeps what it was sent.
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

let serial = 0;

function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

async function sendMessage({ response, body }, { text = '', tool, stop = 'end_turn', category, before, cut }) {
  const message = {
    id: `msg_${++serial}`,
    type: 'message',
    role: 'assistant',
    model: body.model,
    usage: { input_tokens: 9, output_tokens: 9 },
  };
  const ending = { stop_reason: stop, stop_details: category && { type: 'refusal', category } };
  const call = tool && { type: 'tool_use', id: `toolu_${++serial}`, ...tool };
  if (!body.stream) {
    if (cut) return response.destroy();
    return sendJson(response, 200, { ...message, ...ending, content: [call ?? { type: 'text', text }] });
  }
  const emit = (type, data = {}) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  emit('message_start', { message: { ...message, content: [], stop_reason: null } });
  if (call || text) {
    const delta = call
      ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }
      : { type: 'text_delta', text };
    emit('content_block_start', {
      index: 0,
      content_block: call ? { ...call, input: {} } : { type: 'text', text: '' },
    });
    emit('content_block_delta', { index: 0, delta });
    await before;
    emit('content_block_stop', { index: 0 });
  }
  if (cut) return sleep(300).then(() => response.destroy());
  emit('message_delta', { delta: ending, usage: { output_tokens: 9 } });
  emit('message_stop');
  response.end();
}

export const answer =
  (text = 'Finished.') =>
  (call) =>
    sendMessage(call, { text });
/** Begins an answer, and ends it when `before` settles. */
export const slowAnswer =
  (before, text = 'Working on it.\n\nStill working.\n') =>
  (call) =>
    sendMessage(call, { text, before });
export const useTool = (name, input) => (call) => sendMessage(call, { tool: { name, input }, stop: 'tool_use' });
export const cutStream = () => (call) => sendMessage(call, { text: 'The first step is to', cut: true });
export const flagged = (category) => (call) => sendMessage(call, { stop: 'refusal', category });
export const apiError =
  (status, type, message, headers) =>
  ({ response }) =>
    sendJson(response, status, { type: 'error', error: { type, message } }, headers);
export const overloaded = () => apiError(529, 'overloaded_error', 'Overloaded');

/** A subscription limit. `resetAt` is in milliseconds, on a whole second. */
export function limit(resetAt, claim = 'five_hour') {
  const header = (name) => `anthropic-ratelimit-unified-${name}`;
  return apiError(429, 'rate_limit_error', 'Rate limit reached.', {
    [header('status')]: 'rejected',
    [header('representative-claim')]: claim,
    ...(resetAt && { [header('reset')]: String(resetAt / 1000) }),
  });
}

export const limitUntil =
  (resetAt, then = answer(), claim) =>
  (call) =>
    (call.at < resetAt ? limit(resetAt, claim) : then)(call);

/** One reply for each request. The last repeats. */
export const inOrder =
  (...replies) =>
  (call) =>
    (replies.length > 1 ? replies.shift() : replies[0])(call);

function userBlocks(body) {
  const blocks = body.messages
    .filter(({ role }) => role === 'user')
    .flatMap(({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content));
  return blocks
    .map((block) => block.text?.replace(/<system-reminder>.*?<\/system-reminder>/gs, '').trim() ?? null)
    .filter((text) => text !== '');
}

export async function startMockApi(now = Date.now) {
  const api = {
    reply: answer(),
    suggestion: '',
    /** Answers a request with no tools, such as that for a title, or for the verdict on a goal. */
    aside: answer('{"title":"Parser refactoring"}'),
    /** One for each submission: neither the CLI's own retries nor its side requests count. */
    prompts: [],
    get texts() {
      return api.prompts.map(({ text }) => text);
    },
  };
  const lastOf = new Map();
  const server = http.createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (!body || request.url.split('?')[0] !== '/v1/messages') return sendJson(response, 404, {});
    const call = { response, body, at: now() };
    const history = userBlocks(body);
    const text = history.at(-1);
    if (text?.startsWith('[SUGGESTION MODE')) return answer(api.suggestion)(call);
    if (body.max_tokens === 1 || !body.tools?.length) return api.aside(call);
    const conversation = /session_id\W+([\da-f-]{36})/.exec(body.metadata?.user_id)?.[1];
    const shape = JSON.stringify(history);
    const isRetry = lastOf.get(conversation) === shape && !api.countRepeats;
    if (text !== null && !isRetry) api.prompts.push({ text, at: call.at, history, conversation, body });
    lastOf.set(conversation, shape);
    await api.reply({ ...call, text, conversation });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(api, {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  });
}
