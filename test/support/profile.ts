import fs from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';

export const ROOT = process.env.TEST_ROOT ?? process.cwd();
export const DIST = path.join(ROOT, 'dist');

/** `current`, `first-with-plugin` or `old`, as pinned in test/claude. */
export function claudeProgram(version = 'current') {
  const wrapper = createRequire(path.join(ROOT, 'test/claude/node_modules', `claude-${version}`, 'package.json'));
  const binaries = path.dirname(
    wrapper.resolve(`@anthropic-ai/claude-code-${process.platform}-${process.arch}/package.json`),
  );
  return path.join(binaries, process.platform === 'win32' ? 'claude.exe' : 'claude');
}

export function writeJson(file, value) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(value, null, 2));
}

export function writeScript(file, text) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text, { mode: 0o755 });
  return file;
}

export const scratchFolder = () => fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'ca-')));

/** Writes a profile that is logged in with a made-up token and trusts `folders`. Returns the whole environment for it. */
export function writeProfile(home, apiUrl, folders, claudeSettings = {}, subscriptionType = 'max') {
  const configDir = path.join(home, '.claude');
  for (const folder of folders) fs.mkdirSync(folder, { recursive: true });
  writeJson(path.join(configDir, '.claude.json'), {
    hasCompletedOnboarding: true,
    hasSeenAutoDefaultNudge: true,
    numStartups: 20,
    theme: 'dark',
    oauthAccount: {
      accountUuid: '00000000-0000-4000-8000-00000000000a',
      organizationUuid: '00000000-0000-4000-8000-00000000000b',
      emailAddress: 'test@example.com',
      organizationRole: 'admin',
      billingType: 'stripe_subscription',
    },
    projects: Object.fromEntries(
      folders.map((folder) => [folder, { hasTrustDialogAccepted: true, hasCompletedProjectOnboarding: true }]),
    ),
  });
  writeJson(path.join(configDir, 'settings.json'), { permissions: { defaultMode: 'default' }, ...claudeSettings });
  writeJson(path.join(configDir, '.credentials.json'), {
    claudeAiOauth: {
      accessToken: 'sk-ant-oat01-made-up',
      expiresAt: Date.now() + 3e10,
      scopes: ['user:inference', 'user:profile'],
      subscriptionType,
    },
  });
  return {
    HOME: home,
    PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`,
    SHELL: '/bin/bash',
    TERM: 'xterm-256color',
    LANG: 'C.UTF-8',
    TZ: 'UTC',
    CLAUDE_CONFIG_DIR: configDir,
    CLAUDE_AUTO_HOME: path.join(home, 'state'),
    ANTHROPIC_BASE_URL: apiUrl,
    // Has the CLI word its errors as it does for the real API.
    _CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL: '1',
    CLAUDE_CODE_MAX_RETRIES: '0',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_IDE_SKIP_AUTO_INSTALL: '1',
    // Otherwise a second start can open a dialog about the default.
    CLAUDE_CODE_AUTO_COMPACT_WINDOW: '400000',
    DISABLE_AUTOUPDATER: '1',
    // Marks every process that a test has started.
    TEST_OWNER: home,
  };
}
