// Stands in for an interactive claude.exe, which Wine cannot run. It draws a prompt on pipes, asks the mock API, and
// writes the files that it is told to.
const { randomUUID } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

const args = process.argv.slice(2);
if (args.includes('--version')) process.exit(1);
let sessionId = args.includes('--resume') ? args[args.indexOf('--resume') + 1] : randomUUID();
const transcript = () => `projects/${process.cwd().replace(/[^a-z\d]/gi, '-')}/${sessionId}.jsonl`;
const startedAt = Date.now();
const [CTRL_U, BACKSPACE] = ['\x15', '\x7f'];
const RULE = '─'.repeat(30);
let draft = '';

function append(name, entry) {
  const file = path.join(process.env.USERPROFILE, '.claude', name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.appendFileSync(file, `${JSON.stringify(entry)}\n`);
}
const note = (type, message, more) => append(transcript(), { type, timestamp: new Date(), message, ...more });

const report = (state, message = '') =>
  process.stdout.write(`\x1b]7501;state=${state}:msg=${Buffer.from(message).toString('base64')}\x07`);
function draw() {
  const shown = draft.replaceAll('\n', ' ').slice(-25).trimStart();
  process.stdout.write(`\x1b[H\x1b[2J\r\n${RULE}\r\n❯\u00a0${shown}\r\n${RULE}\r\n  ready\x1b[3;${shown.length + 3}H`);
}

function register() {
  const file = path.join(process.env.USERPROFILE, '.claude', 'sessions', `${process.pid}.json`);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify({ pid: process.pid, sessionId, cwd: process.cwd(), startedAt }));
}

async function ask(body) {
  const response = await fetch(`${process.env.ANTHROPIC_BASE_URL}/v1/messages`, { method: 'POST', body });
  const { input } = (await response.json()).content?.[0] ?? {};
  if (!input) return response;
  fs.writeFileSync(input.file_path, input.content);
  return ask(body);
}

async function submit(content) {
  if (content.trim() === '/clear') {
    sessionId = randomUUID();
    return register();
  }
  report('working');
  note('user', { content });
  const messages = [randomUUID(), content].map((text) => ({ role: 'user', content: text }));
  const body = JSON.stringify({ messages, tools: [{}] });
  const { ok, headers } = await ask(body);
  const said = ok ? 'Finished.' : `Claude AI usage limit reached|${headers.get('anthropic-ratelimit-unified-reset')}`;
  note('assistant', { content: said, stop_reason: 'end_turn' }, { isApiErrorMessage: !ok });
  report(ok ? 'done' : 'error', said);
  draw();
}

process.stdin.setEncoding('utf8').on('data', (keys) => {
  // oxlint-disable-next-line no-control-regex
  for (const key of keys.replace(/\x1b\[[\d;?]*[~a-z]/g, '')) {
    if (key === '\r') void submit(draft);
    if (key === '\r' || key === CTRL_U) draft = '';
    else if (key === BACKSPACE) draft = draft.slice(0, -1);
    else if (key === '\n' || key >= ' ') draft += key;
  }
  draw();
});
register();
report('idle');
draw();
const prompt = args.find((arg) => arg.startsWith('Refactor'));
if (prompt) void submit(prompt);
