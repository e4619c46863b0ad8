import { Keybindings } from '../../src/claude/keybindings';
import { decodeKeystrokes } from '../../src/claude/keystrokes';
import { fingerprintOf, NOTHING_SEEN } from '../../src/core/observation';
import { Keyboard } from '../../src/drivers/terminal/keyboard/keyboard';
import { KeyboardJob } from '../../src/drivers/terminal/keyboard/keyboardJob';

const VISIBLE_ROWS = 4;
const COMPLETED = /(?:^\/(?:add-dir )?|(?:^|[\s。])@)\S*$/;
const DEFAULT_ACTIONS = { enter: 'chat:submit', 'ctrl+s': 'chat:stash', escape: 'chat:cancel' };

/** Claude Code's prompt as the keyboard meets it, on a clock of its own. It reads its input in order, unless it is frozen. */
export class FakeClaude {
  time = 1_000_000;
  text = '';
  stash = null;
  surface = 'prompt';
  waitArmed = false;
  frozenUntil = 0;
  /** Gives the reason for which a hook refuses a prompt, if it does. */
  hook = () => undefined;
  hookMs = 50;
  /** How long the screen still shows a prompt that has been submitted. */
  redrawMs = 0;
  /** How long a list of completions stays open, once the text has moved past the word that it is for. */
  completionsMs = 0;
  /** Called after each of our writes, with their count. */
  onPress = () => {};
  pressed = [];
  submitted = [];
  warnings = [];
  unread = [];
  facts = { turn: 0, busy: false, startedBy: 'us', received: [], outputs: 0 };

  /** `bindings` are those of the Chat context, in canonical spelling. `loaded` is what Claude Code makes of them. */
  constructor(bindings = {}, loaded = bindings) {
    this.bindings = new Keybindings(JSON.stringify({ bindings: [{ context: 'Chat', bindings }] }));
    this.actions = { ...DEFAULT_ACTIONS, ...loaded };
  }

  freeze(ms) {
    this.frozenUntil = this.time + ms;
  }

  /** A key of the user's. */
  input(data) {
    if (!this.job?.keepsBack(data)) this.unread.push(data);
  }

  /** Runs a job to its end. Gives what its caller was told, which may have been earlier. */
  async run(work, whenOverdue = () => 'overdue') {
    const job = (this.job = new KeyboardJob({
      display: { isCramped: false },
      bindings: () => this.bindings,
      look: () => this.look(),
      press: (keys) => {
        this.unread.push(keys);
        this.onPress(this.pressed.push(keys));
      },
      pass: (data) => this.unread.push(data),
      warn: (problem) => this.warnings.push(problem),
    }));
    job.now = () => this.time;
    job.sleep = async (ms) => this.advance(ms);
    const keyboard = new Keyboard(job);
    let finished = Promise.resolve();
    const result = await job.run(
      () => (finished = work(keyboard)),
      () => whenOverdue(keyboard),
    );
    await finished;
    this.advance(Math.max(0, this.frozenUntil - this.time));
    return result;
  }

  submit(text, isWanted = () => true) {
    return this.run((keyboard) => keyboard.submit({ text, isWanted }));
  }

  look() {
    const all = (this.time < this.stale?.until ? this.stale.text : this.text).split('\n');
    const rows = all.slice(-VISIBLE_ROWS);
    const cursor = { row: rows.length - 1, column: rows.at(-1).length };
    return {
      ...NOTHING_SEEN,
      ...this.facts,
      surface: this.surface,
      waitArmed: this.waitArmed,
      draft: rows.join('\n').trim() || null,
      box: { rows: rows.map((row) => row.trimEnd()), cursor, above: all.length - rows.length, below: 0, width: 80 },
      stashed: this.stash !== null,
      conversationId: 'a',
      conversation: { ending: { type: 'unknown' }, progress: 'none', written: '' },
    };
  }

  advance(ms) {
    this.time += ms;
    if (this.time < this.frozenUntil) return;
    if (this.running && this.time >= this.running.until) this.endHook(this.running.prompt);
    for (const data of this.unread.splice(0)) {
      this.facts.outputs++;
      // oxlint-disable-next-line no-control-regex
      for (const [index, part] of data.split(/\x1b\[20[01]~/).entries()) {
        if (index % 2 === 1) this.text += part;
        else for (const stroke of decodeKeystrokes(part)) this.onKey(stroke);
      }
      if (COMPLETED.test(this.text)) this.completionsUntil = this.time + this.completionsMs;
    }
  }

  onKey(stroke) {
    const action = this.actions[stroke];
    if (this.surface === 'limit-menu' && stroke === 'escape') this.surface = 'prompt';
    else if (this.surface !== 'prompt') throw new Error(`${stroke} was pressed at a dialog`);
    else if (action === 'chat:submit' && this.time < this.completionsUntil) throw new Error('a completion was taken');
    else if (action === 'chat:submit' && this.text) this.beginHook();
    else if (action === 'chat:stash') [this.text, this.stash] = this.text ? ['', this.text] : [this.stash ?? '', null];
    else if (action === 'chat:cancel') this.waitArmed &&= this.text !== '';
    else if (action === 'chat:newline') this.text += '\n';
    else if (action) throw new Error(`${action} was run`);
    else if (stroke === 'ctrl+u') this.text = this.text.replace(/(?:[^\n]+|\n)$/, '');
    else if (stroke === 'backspace') this.text = this.text.slice(0, -1);
    else if (stroke.length === 1) this.text += stroke;
  }

  beginHook() {
    this.stale = { text: this.text, until: this.time + this.redrawMs };
    this.running = { prompt: this.text, until: this.time + this.hookMs };
    [this.text, this.stash] = [this.stash ?? '', null];
    Object.assign(this.facts, { turn: this.facts.turn + 1, busy: true });
  }

  endHook(prompt) {
    const { facts, time: at } = this;
    const reason = this.hook(prompt);
    this.running = undefined;
    facts.busy = false;
    facts.outputs++;
    if (reason) {
      facts.turn--;
      facts.refusal = { at, message: reason };
      this.text = [this.text, prompt].filter(Boolean).join('\n');
    } else {
      facts.received = [...facts.received, { at, ...fingerprintOf(prompt) }];
      this.submitted.push(prompt.trim());
    }
  }
}
