// A light stand-in for `claude`, for stress tests and benchmarks. It draws a prompt, and obeys what is submitted:
// `flood MB`, `line MB`, `junk`, `limit EPOCH_SECONDS`, `exit`, joined by `;`. Each prompt is noted in $STAND_IN_LOG.
const fs = require('node:fs');

function write(data) {
  const bytes = Buffer.from(data);
  for (let sent = 0; sent < bytes.length;) {
    try {
      sent += fs.writeSync(1, bytes, sent);
    } catch (error) {
      if (error.code !== 'EAGAIN') throw error;
    }
  }
}

const status = (state, message = '') =>
  write(`\x1b]7501;state=${state}:msg=${Buffer.from(message).toString('base64')}\x07`);
let draft = '';
let lines = 0;

function draw() {
  const rule = '─'.repeat(Math.min(process.stdout.columns, 30));
  const shown = draft.slice(-20);
  write(
    `\x1b[?2026h\x1b[0m\x1b[H\x1b[2J${lines} lines\r\n${rule}\r\n❯\u00a0${shown}\r\n${rule}\r\n  ready\x1b[3;${shown.length + 3}H\x1b[?2026l`,
  );
}

const COMMANDS = {
  flood(megabytes) {
    for (let size = 0; size < megabytes * 2 ** 20; size += 100 * 64) {
      write(
        Array.from(
          { length: 100 },
          () => `\x1b[3${lines % 8}m<${String(lines++).padStart(9, '0')}> é ${'x'.repeat(38)}\x1b[0m\r\n`,
        ).join(''),
      );
    }
  },
  line: (megabytes) => write('y'.repeat(megabytes * 2 ** 20)),
  junk: () => write(Buffer.from(Array.from({ length: 100_000 }, (_, n) => 0x80 + ((n * 37) % 128)))),
  limit: (epoch) => `Claude AI usage limit reached|${epoch}`,
  exit: () => process.exit(0),
};

function submit(prompt) {
  fs.appendFileSync(process.env.STAND_IN_LOG, `${JSON.stringify({ at: Date.now(), pid: process.pid, prompt })}\n`);
  status('working');
  const error = prompt
    .split(';')
    .map((command) => command.split(' '))
    .map(([name, value]) => COMMANDS[name]?.(value))
    .at(-1);
  draw();
  status(error ? 'error' : 'done', error);
}

process.stdin.setRawMode(true).setEncoding('utf8');
process.stdin.on('data', (data) => {
  const [typed, ...afterEnter] = data.split('\r');
  draft = (draft + typed).replace(/\x1b\[20[01]~/g, '');
  if (afterEnter.length === 0) return draw();
  const prompt = draft;
  draft = '';
  submit(prompt);
});
process.stdout.on('resize', draw);
status('idle');
draw();
