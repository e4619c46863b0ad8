import assert from 'node:assert/strict';
import { readScreen } from '../../../src/claude/screen/screen';
import { Mirror } from '../../../src/drivers/terminal/screen/mirror';
import { Observer } from '../../../src/drivers/terminal/screen/observer';
import { LAG } from '../../../src/drivers/terminal/screen/turn';
import { UserDraft } from '../../../src/drivers/terminal/screen/userDraft';
import { readingIn } from '../../support/fixtures';

const START = Date.parse('2026-03-01T12:00:00Z');
const LIMIT = "You've hit your 5-hour limit · resets 3pm (UTC)";
const WAIT = ['  ⚠ Usage limit reached · limit resets 3pm'];
const RULE = '─'.repeat(60);

function screenOf(conversation, { rows = [''], footer = [], above = 0 } = {}) {
  const mirror = new Mirror({ cols: 60, rows: 24 });
  const box = rows.map((row, index) => (index + above === 0 ? `❯\u00a0${row}` : `  ${row}`)).join('\r\n');
  const top = above ? `─── ↑ ${above} more ───` : RULE;
  mirror.write(`${[...conversation, top, `${box}\x1b7`, RULE, ...footer].join('\r\n')}\x1b8`);
  return readScreen(mirror.grid(), () => undefined);
}

/** An observer with a clock that moves a second at each step. */
class Watched {
  now = START;
  observer = new Observer(readingIn('UTC'), START);

  enter(text, by = 'us') {
    this.observer.onKey('enter', by, () => screenOf([], { rows: [text] }), (this.now += 1000));
    return this.report('working');
  }

  report(state, fields) {
    this.observer.onStatus({ state, message: '', ...fields }, (this.now += 1000));
    return this;
  }

  look(conversation, transcript = {}, options = {}) {
    const files = { conversationId: 'a', busy: false, transcript };
    return this.observer.look(screenOf(conversation, options), files, (this.now += 1000));
  }

  meetLimit() {
    return this.enter('go', 'user')
      .report('error', { message: LIMIT })
      .look(['❯ go', `  ⎿  ${LIMIT}`], {}, { footer: WAIT });
  }
}

describe('the observer', () => {
  for (const when of ['at once', 'late']) {
    it(`leaves the stop and the count of turns as they were if our prompt is refused, and that is written ${when}`, () => {
      const watched = new Watched();
      const { stop, turn } = watched.meetLimit();
      // Claude Code goes back to the status that it had.
      watched.enter('continue').report('error', { message: LIMIT });
      const refusal = { at: watched.now, message: 'UserPromptSubmit operation blocked by hook: no' };
      if (when === 'late') watched.look(['❯ continue']);
      const seen = watched.look([], { refusal });
      assert.deepEqual([seen.stop, seen.turn, seen.busy, seen.refusal], [stop, turn, false, refusal]);
    });
  }

  it('takes the work that claude shows as it opens a conversation for no turn, unless a key or the transcript says so', () => {
    const inherited = { promptAt: START - 2000, last: { type: 'answer', at: START - 1000 } };
    const turnsAfter = (shown, transcript = inherited) => {
      const watched = new Watched();
      watched.observer = new Observer(readingIn('UTC'), START, inherited);
      return shown(watched).look(['❯ go', '● Done.'], transcript).turn;
    };
    const works = (watched) => watched.report('working');
    assert.deepEqual(
      [
        turnsAfter((watched) => works(watched).report('idle')),
        turnsAfter((watched) => watched.enter('more')),
        turnsAfter(works, { promptAt: START + 1000, last: { type: 'under-way', at: START + 1000 } }),
      ],
      [0, 1, 1],
    );
  });

  it('takes the work that claude shows before a prompt from its command line for no interrupt, unless a key came', () => {
    const outcomeAfter = (press) => {
      const watched = new Watched().report('working');
      press(watched.observer);
      return watched.report('idle').look([]).outcome;
    };
    const escape = (observer) => observer.onKey('typing', 'user', () => screenOf([]), START);
    assert.deepEqual([outcomeAfter(() => {}), outcomeAfter(escape)], [null, 'interrupted']);
  });

  it('takes no turn of an earlier claude for its own, though the clock has been set back since', () => {
    const transcript = { promptAt: START + 4000, last: { type: 'under-way', at: START + 4000 } };
    const turnsSeen = (inherited) => {
      const watched = new Watched();
      watched.observer = new Observer(readingIn('UTC'), START, inherited);
      return watched.look(['❯ go'], transcript).turn;
    };
    assert.deepEqual([turnsSeen(transcript), turnsSeen({})], [0, 1]);
  });

  it('reads a refusal from the screen where the transcript stays silent', () => {
    const watched = new Watched().enter('/nosuchword').report('done');
    const shown = ['● Unknown command: /nosuchword', '● Args from unknown skill: now'];
    assert.equal(watched.look(shown).refusal, undefined);
    watched.now += LAG;
    assert.equal(watched.look(shown).refusal.message, 'Unknown command: /nosuchword');
  });

  const failedCompact = (watched) => {
    watched.enter('/compact', 'user').report('done');
    const last = { type: 'error', at: watched.now, message: `Error during compaction: ${LIMIT}`, command: '/compact' };
    return watched.look(['❯ /compact', `  ⎿  ${last.message}`], { last });
  };

  it('takes a limit that meets /compact for a stop, which no other command ends', () => {
    const watched = new Watched();
    const { stop } = failedCompact(watched);
    assert.deepEqual([stop.kind, stop.command], ['usage-limit', '/compact']);
    const after = (command) =>
      watched
        .enter(command)
        .report('done')
        .look([`❯ ${command}`]).stop;
    assert.deepEqual([after('/context'), after('/compact')], [stop, null]);
  });

  it('keeps the stop of a turn when /compact meets the same limit', () => {
    const watched = new Watched();
    const { stop } = watched.meetLimit();
    assert.deepEqual(failedCompact(watched).stop, stop);
  });

  it("forgets Claude Code's own wait after a resume, though its footer was slow to go", () => {
    const watched = new Watched();
    assert.equal(watched.meetLimit().waitArmed, true);
    watched.enter('continue').look(['❯ continue'], {}, { footer: WAIT });
    assert.equal(watched.report('done').look(['❯ continue', '● Done.']).waitArmed, false);
  });

  it('keeps a turn open at a permission that is drawn above a draft', () => {
    const watched = new Watched().enter('go').report('blocked', { kind: 'permission' });
    const look = () => watched.look([RULE, ' Bash command'], {}, { rows: ['my draft'] });
    look();
    watched.now += 10 * LAG;
    const { busy, surface } = look();
    assert.deepEqual([busy, surface], [true, 'other']);
  });

  it("reads a plugin's turn, past its heading and its status line", () => {
    const footer = ['  ⚠ auto-resume: Continuing automatically is off'];
    const shown = [`  ⎿  ${LIMIT}`, '› Prompt from the auto-resume plugin', '❯ continue', '● Done.'];
    const { outcome, startedBy, waitArmed } = new Watched()
      .report('working')
      .report('done')
      .look(shown, {}, { footer });
    assert.deepEqual([outcome, startedBy, waitArmed], ['finished', 'claude', false]);
    assert.equal(screenOf(shown.slice(0, 2)).conversation.ending.message, LIMIT);
    assert.match(screenOf(shown, { footer: [...footer, ...WAIT] }).builtInWait, /^Usage limit reached/);
  });

  it('marks activity on new text or a new entry, and not on spinners, timers, tips or blinking', () => {
    const watched = new Watched().enter('go');
    const transcript = {
      last: { type: 'under-way', at: watched.now },
      calls: { a: { name: 'Bash', detail: 'npm test' } },
    };
    const running = (bullet, time, spinner, ...more) => [
      `${bullet} Running npm test · ${time}`,
      `  ⎿  $ npm test (${time})`,
      ...more,
      `${spinner} Scurrying… (${time} · ↓ 9 tokens)`,
      `  ⎿  Tip: number ${spinner}`,
    ];
    const { activity } = watched.look(running('●', '5s', '✽'), transcript);
    assert.deepEqual([activity.tool, activity.detail], ['Bash', 'npm test']);
    const moves = (shown, written = transcript) => watched.look(shown, written).activity.mark !== activity.mark;
    assert.equal(moves(running(' ', '1m 6s', '·')), false);
    assert.equal(moves(running('●', '5s', '✽', '     12 passed')), true);
    assert.equal(moves(running('●', '5s', '✽'), { last: { type: 'under-way', at: watched.now } }), true);
  });
});

describe("the user's draft", () => {
  const textAfter = (draft, options, stashed = false) => {
    draft.look(screenOf([], options), stashed);
    return draft.text;
  };

  it('has its wrapped rows joined, and its line breaks kept', () => {
    const full = 'word '.repeat(11).trim();
    const rows = [full, 'more', '  indented', 'x'.repeat(56), 'xx'];
    assert.equal(textAfter(new UserDraft(), { rows: rows.slice(0, 3) }), `${full} more\n  indented`);
    assert.equal(textAfter(new UserDraft(), { rows: rows.slice(3) }), 'x'.repeat(58));
  });

  it('keeps the rows that have scrolled away', () => {
    const draft = new UserDraft();
    textAfter(draft, { rows: ['one', 'two'] });
    assert.equal(textAfter(draft, { rows: ['two', 'three'], above: 1 }), 'one\ntwo\nthree');
  });

  it('has what was pasted in place of its placeholder, and stays while it is stashed', () => {
    const draft = new UserDraft();
    draft.onInput('\x1b[200~a\rb\rc\rd\x1b[201~');
    const rows = ['see [Pasted text #1 +3 lines]'];
    const texts = [textAfter(draft, { rows }), textAfter(draft, {}, true), textAfter(draft, { rows })];
    assert.deepEqual(texts, Array(3).fill('see a\nb\nc\nd'));
    assert.equal(textAfter(draft, {}), null);
  });
});
