import assert from 'node:assert/strict';
import { FakeClaude } from '../../support/fakeClaude';
import { seeded } from '../../support/random';

const BLOCKED = 'UserPromptSubmit operation blocked by hook:\n[check.sh]: not now\n\nOriginal prompt: continue';
const LINES = 'Fix this:\nif (a) {\n  b();\n}\n}\n}\n}\n}';
const paste = (text) => `\x1b[200~${text}\x1b[201~`;

function assertLeft(claude, { submitted = [], text = '' }) {
  assert.deepEqual([claude.submitted, claude.text, claude.stash, claude.warnings], [submitted, text, null, []]);
}

function withDraft(text, ...bindings) {
  return Object.assign(new FakeClaude(...bindings), { text });
}

describe('the keyboard', () => {
  it('sends a prompt past a draft, also one whose visible end has no letter', async () => {
    const claude = withDraft('my draft');
    assert.deepEqual(await claude.submit(LINES), { type: 'accepted' });
    assertLeft(claude, { submitted: [LINES], text: 'my draft' });
  });

  it('waits out a prompt that is half drawn, but types no more at a dialog that stays', async () => {
    const afterCover = async (ms) => {
      const claude = withDraft('');
      const until = claude.time + ms;
      const look = claude.look.bind(claude);
      claude.look = () => ({
        ...look(),
        ...(claude.pressed.length > 0 && claude.time < until && { surface: 'other' }),
      });
      const { type } = await claude.submit('continue');
      return [type, claude.submitted, claude.warnings.length];
    };
    assert.deepEqual(await afterCover(1500), ['accepted', ['continue'], 0]);
    assert.deepEqual(await afterCover(60_000), ['not-sent', [], 1]);
  });

  it('does not take the last prompt for a draft, where the screen trails the transcript', async () => {
    const claude = Object.assign(new FakeClaude(), { redrawMs: 300 });
    for (const text of ['/clear', 'next']) assert.equal((await claude.submit(text)).type, 'accepted');
    assert.deepEqual(claude.pressed, [paste('next'), '\x15', paste('/clear '), '\r', paste('next'), '\r']);
  });

  it('does not keep the user waiting where their draft looks like the end of our text', async () => {
    const claude = withDraft('the tests');
    const since = claude.time;
    await claude.submit('Run the tests');
    assert.ok(claude.time - since < 1000);
  });

  for (const text of [
    '/review-all now',
    '/review-everything-that-has-changed now',
    '/add-dir ../shared',
    '@src/drivers/terminal/keyboard/keyboard.ts is slow',
    'Fix @src/parser.ts now',
    '先看。@src/parser.ts 吧',
    'Fix a/b@c now',
  ]) {
    it(`opens no list of completions, which a slow redraw would leave under Enter, for "${text}"`, async () => {
      const claude = Object.assign(withDraft('my draft'), { completionsMs: 500 });
      await claude.submit(text);
      assertLeft(claude, { submitted: [text], text: 'my draft' });
    });
  }

  for (const [pasted, text] of [
    ['👍🎉', 'continue'],
    ['→ ✓ €', 'continue'],
    ['/compact keep the notes ', '/compact'],
  ]) {
    it(`does not submit a paste of ${pasted} that a frozen Claude had not read`, async () => {
      const claude = new FakeClaude();
      claude.freeze(40_000);
      claude.input(paste(pasted));
      await claude.submit(text);
      assertLeft(claude, { text: pasted });
    });
  }

  for (const text of ['🚀\nShip it', '────\n\nFix it', '┌──┐\n│ a│\n└──┘', '▶']) {
    it(`takes all of ${JSON.stringify(text)} back out of the draft when a hook refuses it`, async () => {
      const claude = Object.assign(withDraft('my draft 👍'), { hook: () => BLOCKED });
      assert.equal((await claude.submit(text)).type, 'refused');
      assertLeft(claude, { text: 'my draft 👍' });
    });
  }

  it('leaves the limit menu by cancelling it, and any other dialog alone', async () => {
    const atMenu = Object.assign(new FakeClaude(), { surface: 'limit-menu' });
    assert.equal((await atMenu.submit('continue')).type, 'accepted');
    const atDialog = Object.assign(new FakeClaude(), { surface: 'other' });
    assert.match((await atDialog.submit('continue')).obstacle, /dialog/);
    assert.deepEqual(atDialog.pressed, []);
  });

  it('deletes nothing at a dialog that has opened while the key bindings were being reloaded', async () => {
    const claude = new FakeClaude();
    const { bindings } = claude;
    let reloadedAt = 0;
    claude.onPress = () => (reloadedAt = claude.time + 3000);
    Object.defineProperty(claude, 'bindings', {
      get() {
        if (claude.time < reloadedAt) return undefined;
        if (reloadedAt > 0) claude.surface = 'other';
        return bindings;
      },
    });
    claude.input(paste('mine '));
    assert.deepEqual(await claude.submit('continue'), { type: 'not-sent' });
    assert.deepEqual([claude.pressed.length, claude.warnings.length], [1, 1]);
  });

  it('takes its text out again when the prompt is no longer wanted', async () => {
    const claude = withDraft('my draft');
    assert.equal((await claude.submit(LINES, () => !claude.text.includes('}'))).type, 'not-sent');
    assertLeft(claude, { text: 'my draft' });
  });

  it("gives way to the user's key, which then reaches their draft", async () => {
    const claude = withDraft('my draf');
    claude.onPress = (count) => count === 2 && claude.input('t');
    assert.deepEqual(await claude.submit('continue'), { type: 'not-sent' });
    assertLeft(claude, { text: 'my draft' });
  });

  it('puts a draft back without submitting it, and only into an empty prompt', async () => {
    const claude = new FakeClaude();
    const fill = (text) => claude.run((keyboard) => keyboard.fill(text));
    assert.deepEqual([await fill(LINES), await fill('more')], [true, false]);
    assertLeft(claude, { text: LINES });
  });

  describe('and a hook', () => {
    for (const [draft, text] of [
      ['', 'continue'],
      ['my draft', LINES],
      ['continue', 'continue'],
      ['go\non', 'continue'],
    ]) {
      it(`takes back a refused ${JSON.stringify(text)} from below ${JSON.stringify(draft)}`, async () => {
        const claude = Object.assign(withDraft(draft), { hook: () => BLOCKED });
        const refusal = { reason: 'a hook refused it', words: 'not now' };
        assert.deepEqual(await claude.submit(text), { type: 'refused', ...refusal, final: false });
        assertLeft(claude, { text: draft });
      });
    }

    it('waits for a slow one, and lets the user type meanwhile', async () => {
      const claude = Object.assign(withDraft('my draf'), { hookMs: 40_000 });
      claude.onPress = () => claude.pressed.at(-1) === '\r' && claude.input('t');
      claude.hook = () => (claude.text === 'my draft' ? BLOCKED : undefined);
      assert.equal((await claude.submit('continue')).type, 'refused');
      assertLeft(claude, { text: 'my draft' });
    });

    it('takes an unknown command for a final refusal', async () => {
      const claude = Object.assign(new FakeClaude(), { hook: () => 'Unknown command: /nosuchword' });
      const reason = 'Claude Code has no command /nosuchword';
      assert.deepEqual(await claude.submit('/nosuchword'), { type: 'refused', reason, final: true });
    });
  });

  describe('and rebound keys', () => {
    it('presses what is bound, and deletes by Backspace where Ctrl+U is taken', async () => {
      const bindings = { enter: 'chat:newline', 'ctrl+s': 'chat:submit', 'alt+s': 'chat:stash', 'ctrl+u': 'app:exit' };
      const claude = withDraft('my draft', bindings);
      claude.hook = (prompt) => (prompt === LINES ? BLOCKED : undefined);
      assert.equal((await claude.submit(LINES)).type, 'refused');
      assert.equal((await claude.submit('continue')).type, 'accepted');
      assertLeft(claude, { submitted: ['continue'], text: 'my draft' });
    });

    for (const [bindings, obstacle] of [
      [{ enter: 'chat:newline' }, /chat:submit/],
      [{ 'ctrl+s': 'chat:submit' }, /chat:stash/],
      [{ backspace: 'chat:submit' }, /Backspace/],
    ]) {
      it(`presses nothing under ${JSON.stringify(bindings)}`, async () => {
        const claude = withDraft('my draft', bindings);
        assert.match((await claude.submit('continue')).obstacle, obstacle);
        assert.deepEqual(claude.pressed, []);
      });
    }

    it('tidies up where Claude Code has not loaded the binding', async () => {
      const claude = withDraft(
        'my draft',
        { enter: null, 'alt+enter': 'chat:submit' },
        { 'alt+enter': 'chat:newline' },
      );
      assert.match((await claude.submit('continue')).reason, /did not act on the key/);
      assertLeft(claude, { text: 'my draft' });
    });

    it("cancels Claude Code's own wait with the bound key, past a draft", async () => {
      const claude = withDraft('my draft', { escape: 'app:exit', 'ctrl+q': 'chat:cancel' });
      claude.waitArmed = true;
      assert.equal(await claude.run((keyboard) => keyboard.stopBuiltInWait()), undefined);
      assert.equal(claude.waitArmed, false);
      assertLeft(claude, { text: 'my draft' });
    });
  });

  describe('and a frozen claude', () => {
    it('does not submit what the user had pasted, although only the end of a long prompt is in view', async () => {
      const claude = new FakeClaude();
      claude.freeze(20_000);
      claude.input(paste('theirs'));
      assert.deepEqual(await claude.submit(LINES), { type: 'not-sent' });
      assertLeft(claude, { text: 'theirs' });
    });

    it('deletes nothing while the key that submits may be unread, though the screen has moved', async () => {
      const claude = withDraft('my draft');
      claude.onPress = () => {
        if (claude.pressed.at(-1) !== '\r') return;
        claude.text += ' ';
        claude.freeze(30_000);
      };
      assert.deepEqual(await claude.submit('continue'), { type: 'accepted' });
      assertLeft(claude, { submitted: ['continue'], text: 'my draft' });
    });

    it('reports one that stays frozen, and tidies up when it wakes', async () => {
      const claude = withDraft('my draft');
      claude.onPress = (count) => count === 3 && claude.freeze(600_000);
      assert.equal(await claude.submit(LINES), 'overdue');
      assertLeft(claude, { text: 'my draft' });
    });

    it('sends a prompt at most once, tells the truth of it, and keeps the draft, wherever it freezes', async () => {
      const random = seeded(10);
      const outcomes = new Set();
      for (let run = 0; run < 200; run++) {
        const [draft, text] = [random.pick(['', 'mine', 'a\nb\nc\nd\ne']), random.pick(['continue', 'go', LINES])];
        const claude = withDraft(draft);
        const [freezeAt, refuses] = [1 + random.below(6), random.below(3) === 0];
        claude.hook = () => (refuses ? BLOCKED : undefined);
        claude.hookMs = random.pick([50, 5000]);
        claude.onPress = (count) => count === freezeAt && claude.freeze(random.pick([500, 9000, 30_000, 90_000]));
        const lastWantedAt = claude.time + random.pick([1000, Infinity, Infinity]);
        const { type } = await claude.run(
          (keyboard) => keyboard.submit({ text, isWanted: () => claude.time < lastWantedAt }),
          (keyboard) => ({ type: keyboard.hasPressedSubmit ? 'unknown' : 'not-sent' }),
        );
        outcomes.add(type);
        const isSent = type === 'accepted' || (type === 'unknown' && !refuses);
        assertLeft(claude, { submitted: isSent ? [text] : [], text: draft });
      }
      assert.deepEqual(outcomes, new Set(['accepted', 'not-sent', 'refused', 'unknown']));
    });
  });
});
