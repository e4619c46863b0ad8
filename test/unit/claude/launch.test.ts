import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { accountOf, accountVariables, environmentOn, secretsApart, variablesAmiss } from '../../../src/claude/account';
import { findFlag, modeIn } from '../../../src/claude/args';
import { commandOf, following, narrowedTo, newLaunch } from '../../../src/claude/launch';
import { followingTheirs, launchAfter, takeoverEnvironment } from '../../../src/claude/takeover';
import { place } from '../../../src/core/placement';
import { onPosix } from '../../support/platforms';
import { scratchFolder } from '../../support/profile';
import { seeded } from '../../support/random';

const split = (line) => line.split(' ').filter(Boolean);
const RESTART = { resume: 'id', received: [] };
let home;
const restartOf = (launch) => commandOf(launch, RESTART, assert.fail).value;
const adopting = (line, { exact = true, launch = newLaunch(home, []), apart = [] } = {}) =>
  launchAfter(launch, { command: { program: 'claude', args: split(line), exact }, folder: home, secretsApart: apart });

describe('a launch', () => {
  before(() => (home = scratchFolder()));
  after(() => fs.rmSync(home, { recursive: true }));

  // prettier-ignore
  const restarts = [
    ['keeps the flags, and not the prompt', '--tools Read -c -- go', {}, '--tools Read'],
    ['has the mode that was last chosen', '--permission-mode=acceptEdits', { permissionMode: 'plan' }, '--permission-mode plan'],
    ['does not bypass once the user has left that mode', '--dangerously-skip-permissions', { permissionMode: 'plan' }, '--allow-dangerously-skip-permissions --permission-mode plan'],
    ['bypasses while the user does', '--dangerously-skip-permissions', { permissionMode: 'bypassPermissions' }, '--dangerously-skip-permissions'],
    ['has the last model', '--model opus', { model: 'claude-sonnet-5' }, '--model claude-sonnet-5'],
    ['keeps an alias for two models', '--model opusplan', { model: 'claude-sonnet-5' }, '--model opusplan'],
    ['leaves that alias with the user', '--model opusplan', { model: 'claude-haiku-5' }, '--model claude-haiku-5'],
  ];
  for (const [name, given, choices, expected] of restarts)
    it(name, () => {
      const { args } = restartOf(following(newLaunch(home, split(given)), choices));
      assert.deepEqual(args, split(`${expected} --resume id`));
    });

  it('gives the first claude its prompt, which no list of ours swallows', () => {
    const given = split('--tools Read --permission-mode auto -- go');
    const launch = newLaunch(home, given, { permissionMode: 'plan', model: 'opus' });
    const { args } = commandOf(launch, { given }, assert.fail).value;
    assert.deepEqual(args, split('--tools Read --permission-mode plan --model opus -- go'));
  });

  it('takes a mode from the transcript only where that is narrower', () => {
    const launch = newLaunch(home, split('--permission-mode acceptEdits'));
    const modes = ['plan', 'auto', undefined].map((mode) => modeIn(restartOf(narrowedTo(launch, mode)).args));
    assert.deepEqual(modes, ['plan', 'acceptEdits', 'acceptEdits']);
  });

  it('stays in its worktree, or has it made again, and never falls back to the main checkout', () => {
    const folder = path.join(home, 'tree');
    const startOf = (line, shown) =>
      commandOf(following(newLaunch(home, split(line)), { folder: shown }), RESTART, assert.fail);
    const anew = { program: '', args: split('-w x --resume id'), cwd: home };
    assert.deepEqual([startOf('-w x').value, startOf('-w x', folder).value], [anew, anew]);
    assert.match(startOf('', folder).problem, /tree does not exist/);
    fs.mkdirSync(folder);
    assert.deepEqual(startOf('-w x', folder).value, { program: '', args: split('--resume id'), cwd: folder });
  });

  describe('that refuses instead of asking', () => {
    function settingsOf(...args) {
      let kept;
      const keep = (json) => ((kept = json), 'private.json');
      const command = commandOf(newLaunch(home, args, { denyInsteadOfPrompting: true }), RESTART, keep);
      const given = command.ok && findFlag(command.value.args, '--settings').value;
      return command.problem ?? [given === 'private.json', JSON.parse(kept ?? given)];
    }
    const denying = { denyInsteadOfPrompting: true };

    it("adds to the last of the user's settings", () => {
      assert.deepEqual(settingsOf(), [false, { permissions: denying }]);
      assert.deepEqual(settingsOf('--settings', '{"a":1}', '--settings={"b":2,"permissions":{"deny":["Bash"]}}'), [
        false,
        { b: 2, permissions: { deny: ['Bash'], ...denying } },
      ]);
    });

    onPosix("keeps a file's secrets off the command line, and its rules on the same paths", () => {
      const deny = ['Edit(/secrets/**)', 'Read(//etc/**)', 'Bash(/bin/rm *)'];
      fs.writeFileSync(
        path.join(home, 'mine.json'),
        `\uFEFF${JSON.stringify({ env: { KEY: 'x' }, permissions: { deny } })}`,
      );
      assert.deepEqual(settingsOf('--settings', 'mine.json'), [
        true,
        { env: { KEY: 'x' }, permissions: { deny: deny.with(0, `Edit(/${home}/secrets/**)`), ...denying } },
      ]);
    });

    it('starts nothing without them', () => {
      assert.match(settingsOf('--settings', 'gone.json'), /gone\.json cannot be read/);
      assert.match(settingsOf('--settings', '{"a":'), /is not a JSON object/);
    });
  });

  describe("after the user's own claude", () => {
    const PANEL =
      '--output-format stream-json --verbose --input-format stream-json --max-thinking-tokens 31999 --permission-prompt-tool stdio --resume=x --mcp-config {"mcpServers":{"a":{"type":"sdk"}}} --setting-sources=user,project --permission-mode auto --include-partial-messages --debug --debug-to-stderr --enable-auth-status --no-chrome --replay-user-messages';
    // prettier-ignore
    const kept = [
      ["the panel's", PANEL, true, '--setting-sources=user,project --no-chrome --permission-mode auto'],
      ["the panel's, as macOS shows them", PANEL, false, '--setting-sources=user,project --no-chrome --permission-mode auto'],
      ['no bypass', '--dangerously-skip-permissions --disallowedTools Bash Edit', true, '--disallowedTools Bash Edit --permission-mode acceptEdits'],
      ["a mode, since the user's default may be wider", '--model sonnet[1m] fix it', false, '--model sonnet[1m] --permission-mode default'],
      ['nothing that adds and may have been split', '--add-dir /my files', false, '--permission-mode default'],
    ];
    for (const [name, line, exact, expected] of kept)
      it(`has ${name}`, () => {
        const launch = adopting(line, {
          exact,
          launch: newLaunch(home, split('--allowedTools Write'), { model: 'old' }),
        });
        assert.deepEqual([restartOf(launch).args, launch.doubt], [split(`${expected} --resume id`), null]);
      });

    const doubts = [
      ['--new-fence on', {}, 'unknown-flag', ['--new-fence']],
      ['--max-budget-usd 5', {}, 'unknown-flag', ['--max-budget-usd']],
      ['explain my -secret', { exact: false }, 'unknown-flag', ['a flag']],
      ['--disallowedTools Bash(rm *)', { exact: false }, 'inexact-flag', ['--disallowedTools']],
      ['', { apart: ['CLAUDE_CODE_OAUTH_TOKEN'] }, 'account', ['CLAUDE_CODE_OAUTH_TOKEN']],
    ];
    for (const [line, options, type, names] of doubts)
      it(`is in doubt about ${names}`, () => assert.deepEqual(adopting(line, options).doubt, { type, names }));

    it('is in doubt where the command line cannot be read', () =>
      assert.equal(launchAfter(newLaunch(home, []), { folder: home, secretsApart: [] }).doubt.type, 'unread'));

    it('has its environment, without what belongs to the one process', () => {
      const env = { ANTHROPIC_AUTH_TOKEN: 'x', ANTHROPIC_MODEL: 'opus', CLAUDE_CODE_ENTRYPOINT: 'claude-vscode' };
      assert.deepEqual(Object.keys(takeoverEnvironment(env)), ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_MODEL', 'TERM']);
    });
  });

  it('never widens permissions or changes the account, in any order of choices, crashes, takeovers and hand-backs', () => {
    const REACH = ['plan', 'dontAsk', 'default', 'acceptEdits', 'auto', 'bypassPermissions'];
    const FLAGS = ['', '--disallowedTools Write', '--tools Read', '--dangerously-skip-permissions', '--new-fence on'];
    const env = { ANTHROPIC_AUTH_TOKEN: 'work' };
    const starts = { restart: 0, takeover: 0 };
    for (let seed = 1; seed <= 300; seed++) {
      const random = seeded(seed);
      const pick = (list) => list[random.below(list.length)];
      // What the user last chose, and the `claude` of their own that is open.
      let user = { flags: pick(FLAGS.slice(0, -1)), mode: pick(REACH), model: 'opus', secrets: Object.keys(env) };
      let open = null;
      let launch = following(newLaunch(home, split(user.flags), { account: accountOf(env) }), {
        permissionMode: user.mode,
        model: user.model,
      });
      let state = { place: { in: 'ours', guest: null }, crashes: 0, behind: null };
      let now = 0;

      const apply = (event) => {
        const from = state.place.in;
        const work = pick(['none', 'none', 'sending', 'turn']);
        const step = place(state, event, { now, work, wasOpen: true, keepRunning: true, doubt: launch.doubt });
        state = step.state;
        for (const { type } of step.effects) {
          if (type === 'adopt') {
            user = open;
            const adopted = adopting(user.flags, { launch, apart: secretsApart(env, user.secrets) });
            launch = followingTheirs(adopted, { permissionMode: user.mode, model: user.model });
          }
          if (type !== 'start') continue;
          starts[from === 'vacant' ? 'takeover' : 'restart']++;
          const { args } = restartOf(launch);
          const fences = user.flags.replace('--dangerously-skip-permissions', '');
          const elsewhere = { ...env, ANTHROPIC_API_KEY: 'private', CLAUDE_CONFIG_DIR: '/other' };
          const context = `seed ${seed}: ${args.join(' ')} after ${JSON.stringify(user)}`;
          assert.equal(open, null, context);
          assert.ok(REACH.includes(modeIn(args)) && REACH.indexOf(modeIn(args)) <= REACH.indexOf(user.mode), context);
          assert.ok(args.join(' ').includes(fences), context);
          assert.equal(findFlag(args, '--model').value, user.model, context);
          assert.deepEqual([environmentOn(launch.account, elsewhere), user.secrets], [env, Object.keys(env)], context);
        }
      };
      const choose = () => {
        if (state.place.in !== 'ours' && (state.place.in !== 'theirs' || open !== user)) return;
        Object.assign(user, { mode: pick(REACH), model: pick(['opus', 'sonnet']) });
        const follow = state.place.in === 'ours' ? following : followingTheirs;
        launch = follow(launch, { permissionMode: user.mode, model: user.model });
      };
      const openTheirs = () => {
        const secrets = random.chance(0.8) ? Object.keys(env) : pick([[], ['CLAUDE_CODE_OAUTH_TOKEN']]);
        open ??= { pid: now, flags: pick(FLAGS), mode: pick(REACH), model: pick(['opus', 'haiku']), secrets };
      };
      const crash = () =>
        state.place.in === 'ours' && apply({ type: 'lost', crash: state.crashes < 5 ? 'It died' : null });
      for (let moves = 0; moves < 40; moves++) {
        now += 1 + random.below(20_000);
        pick([choose, choose, crash, openTheirs, () => (open = null), () => (open = null)])();
        const holder = open && { pid: open.pid, link: String(open.pid), hasHadTurn: false };
        apply({ type: 'surveyed', survey: { holder, fate: null }, isWanted: random.chance(0.7) });
      }
    }
    assert.ok(starts.restart > 100 && starts.takeover > 100, JSON.stringify(starts));
  });
});

describe('an account', () => {
  const env = { ANTHROPIC_AUTH_TOKEN: 'made-up-token', ANTHROPIC_BASE_URL: 'http://gateway.test', PATH: '/bin' };

  it('is stored without its values, and never twice the same', () => {
    assert.doesNotMatch(JSON.stringify(accountOf(env)), /made-up|gateway/);
    assert.notDeepEqual(accountOf(env).variables, accountOf(env).variables);
  });

  it('tells another value, or none, from its own', () => {
    const amiss = (changes) => variablesAmiss(accountOf(env), { ...env, ...changes });
    assert.deepEqual(
      [amiss({ PATH: '' }), amiss({ ANTHROPIC_AUTH_TOKEN: 'other' }), amiss({ ANTHROPIC_BASE_URL: undefined })],
      [[], ['ANTHROPIC_AUTH_TOKEN'], ['ANTHROPIC_BASE_URL']],
    );
  });

  const cases = [
    ['ANTHROPIC_FEDERATION_RULE_ID ANTHROPIC_ORGANIZATION_ID ANTHROPIC_WORKSPACE_ID', 'ANTHROPIC_MODEL AWS_PROFILE'],
    ['AWS_PROFILE CLAUDE_CODE_USE_ANTHROPIC_AWS', 'CLAUDE_CODE_USE_POWERSHELL_TOOL GOOGLE_CLOUD_PROJECT'],
    ['CLAUDE_CODE_USE_VERTEX GOOGLE_CLOUD_PROJECT', 'AWS_PROFILE'],
    ['CLAUDE_CODE_OAUTH_REFRESH_TOKEN CLAUDE_CODE_SKIP_BEDROCK_AUTH', 'CLAUDE_CODE_SKIP_PROMPT_HISTORY'],
  ];
  for (const [counted, others] of cases)
    it(`is chosen by ${counted}`, () => {
      const set = Object.fromEntries(split(`${counted} ${others}`).map((name) => [name, '1']));
      assert.deepEqual(accountVariables(set), split(counted));
    });

  it("differs from another claude's by a token that only one has, but not by a cloud that neither uses", () => {
    assert.deepEqual(secretsApart(env, ['CLAUDE_CODE_OAUTH_TOKEN']), [
      'CLAUDE_CODE_OAUTH_TOKEN',
      'ANTHROPIC_AUTH_TOKEN',
    ]);
    assert.deepEqual(secretsApart(env, ['ANTHROPIC_AUTH_TOKEN', 'GOOGLE_APPLICATION_CREDENTIALS']), []);
  });
});
