// Claude Code as our plugin meets it: a `$` with files in memory and a clock that the test moves.
import assert from 'node:assert/strict';
import { addAbortSignal, PassThrough } from 'node:stream';
import { mock } from 'node:test';
import { setImmediate as settle } from 'node:timers/promises';

export const START = Date.parse('2027-01-10T22:00:00Z');
const INSTALLED = {
  '/plugin/claude-auto.json': JSON.stringify({ links: '/links' }),
  '/links/launcher.json': JSON.stringify({ argv: ['node', 'outside.js'], env: {} }),
};

/** Each `claude` loads the plugin anew. */
function loadPlugin() {
  for (const file of Object.keys(require.cache)) if (/src.plugin./.test(file)) delete require.cache[file];
  return require('../../src/plugin/register');
}

const matches = (matcher, value) =>
  typeof matcher === 'object'
    ? Object.keys(matcher).every((key) => matches(matcher[key], value?.[key]))
    : matcher === value;

export class FakeEngine {
  hooks = [];
  timers = new Set();
  /** What the plugin has had Claude Code do. */
  submitted = [];
  ran = [];
  bellVisits = 0;
  takenCommands = [];
  conversation = 'c1';
  model = 'opus';
  draft = '';
  hasFolder = true;
  onSubmit = () => ({});
  onRun = () => ({ exitCode: 0, stdout: '' });

  /** `installed` is the copy that Protect All Sessions writes. */
  static async start({ env = {}, installed = true, isInteractive = true, files, ...particulars } = {}) {
    mock.timers.reset();
    mock.timers.enable({ apis: ['Date'], now: START });
    const engine = Object.assign(new FakeEngine(), { env, ...particulars });
    engine.files = new Map(Object.entries({ ...(installed && INSTALLED), ...files }));
    loadPlugin().register((name, ...rest) => engine.hooks.push({ name, hook: rest.pop(), matcher: rest[0] ?? {} }));
    await engine.emit('session.start', { isInteractive });
    return engine;
  }

  static restoreClock = () => mock.timers.reset();

  $ = {
    plugin: { root: '/plugin' },
    env: { get: async (name) => this.env[name] },
    fs: {
      read: async (file) => this.contentOf(file),
      write: async (file, text) => void this.files.set(file, text),
      exists: async (file) => (file === '/links' ? this.hasFolder : this.files.has(file)),
      rename: async (from, to) => void this.files.set(to, this.contentOf(from)).delete(from),
      remove: async (file) => void this.files.delete(file),
    },
    clock: {
      after: (ms, run) => {
        const timer = { at: Date.now() + ms, run };
        this.timers.add(timer);
        return { cancel: () => this.timers.delete(timer) };
      },
      sleep: (ms) => new Promise((resolve) => this.$.clock.after(ms, resolve)),
    },
    process: { run: async (argv, options) => (this.ran.push(argv), this.onRun(argv, options)) },
    http: {
      stream: (url, init, { signal }) => {
        this.bellVisits++;
        this.bell = addAbortSignal(signal, new PassThrough({ objectMode: true }));
        if (!this.holdsAnswersBack) this.bell.write('.');
        return this.bell;
      },
    },
    state: { get: async () => ({ value: 'default' }) },
    session: {
      id: async () => this.conversation,
      root: async () => '/project',
      model: async () => this.model,
      version: async () => ({ version: '2.1.358' }),
      info: async () => ({
        transcriptPath: `/config/projects/p/${this.conversation}.jsonl`,
        state: this.statesTold?.shift(),
      }),
    },
    prompt: {
      submit: async ({ text }) => (this.submitted.push(text), this.onSubmit()),
      read: async () => ({ text: this.draft }),
      fill: async ({ text }) => ((this.draft = text), { isFilled: true }),
    },
    command: {
      run: async ({ command, args }) => (this.submitted.push(`/${command} ${args}`), this.onSubmit()),
      register: async ({ name }) => assert.ok(!this.takenCommands.includes(name)),
    },
    ui: { status: (line) => (this.statusLine = line), toast: (text) => (this.toast = text) },
  };

  contentOf(file) {
    if (!this.files.has(file)) throw new Error(`ENOENT: ${file}`);
    return this.files.get(file);
  }

  /** The plugin's last report. */
  get state() {
    const file = [...this.files.keys()].find((name) => /\/[\da-f]{8}\.json$/.test(name));
    return file && JSON.parse(this.files.get(file));
  }

  fileOf(kind) {
    return `/links/${this.state.link}.${kind}.json`;
  }

  /** Gives what the hooks answer, with `core` standing for Claude Code beneath them. */
  async emit(name, event = {}, core = () => ({ passed: true })) {
    const chain = this.hooks.filter((each) => each.name === name && matches(each.matcher, event));
    const call = async (index, passed) =>
      chain[index] ? chain[index].hook(this.$, passed, (next) => call(index + 1, next)) : core(passed);
    const answer = await call(0, event);
    await settle();
    return answer;
  }

  async pass(ms) {
    const end = Date.now() + ms;
    for (;;) {
      await settle();
      const [next] = [...this.timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
      mock.timers.setTime(next?.at ?? end);
      if (!next) return;
      this.timers.delete(next);
      next.run();
    }
  }

  /** A whole turn. One that the plugin has submitted has no `origin`, since a plugin does not hear its own prompts. */
  async turn(reason, origin = 'composer') {
    if (origin) await this.emit('prompt.submit', { text: 'a prompt', origin: { kind: origin } });
    await this.emit('session.state', { status: 'busy' });
    await this.emit('turn.start');
    await this.emit('turn.complete', { reason });
    await this.emit('session.state', { status: 'idle' });
    await this.pass(500);
  }

  /** Writes orders as a host does. */
  order(changes = {}) {
    const usual = { host: 'present', expectAt: null, statusLine: null, answer: null, dismissedTurn: 0 };
    this.orders = { ...usual, ...this.orders, ...changes, serial: (this.orders?.serial ?? 0) + 1 };
    this.files.set(this.fileOf('orders'), JSON.stringify(this.orders));
    if (this.bell?.writable && !this.holdsAnswersBack) this.bell.write('.');
  }

  offer(handover) {
    const usual = { id: 'h1', kind: 'prompt', text: 'continue', afterTurn: this.state.turn.number };
    this.files.set(this.fileOf('handover'), JSON.stringify({ ...usual, expiresAt: Date.now() + 6000, ...handover }));
    this.order();
  }
}
