import { queueOf } from '../../src/core/tasks/task';
import { Terminal } from '@xterm/headless';
import { until } from './wait';

/** A terminal, and a user in front of it. */
export class Screen {
  raw = '';

  constructor(send, { cols = 100, rows = 30 } = {}) {
    this.type = send;
    this.terminal = new Terminal({ cols, rows, allowProposedApi: true });
    this.terminal.onData(send);
  }

  write(data, done) {
    this.raw = (this.raw + data).slice(-200_000);
    this.terminal.write(data, done);
  }

  lines() {
    const buffer = this.terminal.buffer.active;
    return Array.from({ length: buffer.length }, (_, y) =>
      buffer.getLine(y).translateToString(true).replaceAll('\u00a0', ' ').trimEnd(),
    );
  }

  text() {
    return this.lines().slice(-this.terminal.rows).join('\n');
  }

  sees(pattern) {
    return until(() => pattern.test(this.text()));
  }

  ready() {
    return this.sees(/─\n❯.*\n─+\n.*\S/);
  }

  async paste(text) {
    this.type(`\x1b[200~${text}\x1b[201~`);
    const tail = text.split('\n').at(-1).slice(-12);
    await until(() =>
      this.terminal.buffer.active
        .getLine(this.terminal.buffer.active.baseY + this.terminal.buffer.active.cursorY)
        .translateToString()
        .includes(tail),
    );
  }

  async submit(text) {
    await this.paste(text);
    this.type('\r');
  }
}

/** A terminal that is attached to a host, as the editor's is. */
export class Tab extends Screen {
  reports = [];

  constructor(client, id, size = {}) {
    super((data) => client.input(data), size);
    Object.assign(this, { client, id });
    client.on('output', (text) => this.write(text));
    client.on('report', (report) => {
      if (report.type === 'mark') this.write('', () => client.send({ type: 'drawn', mark: report.mark }));
      else if (report.type !== 'view') this.reports.push(report);
    });
    client.send({ type: 'attach', size: { cols: this.terminal.cols, rows: this.terminal.rows } });
  }

  get view() {
    return this.client.view;
  }

  resize(cols, rows) {
    this.terminal.resize(cols, rows);
    this.client.send({ type: 'resize', size: { cols, rows } });
  }

  command(type, fields = {}) {
    this.client.send({ type: 'command', command: { type, ...fields } });
  }

  queue(...texts) {
    for (const text of texts) this.command('enqueue', { prompts: [{ id: crypto.randomUUID(), text }] });
  }

  get queued() {
    return queueOf(this.view);
  }

  reaches(state) {
    return until(() => this.view.state === state && this.view);
  }

  notices(type) {
    return this.view.timeline.filter((entry) => entry.type === type);
  }

  told(type, count = 1) {
    return until(() => this.notices(type)[count - 1]);
  }
}
